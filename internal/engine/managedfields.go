package engine

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// A typed object holds its managedFields as structs, and an unstructured one as a tree.
// To convert them takes longer than the rest of a skip, so this file avoids it where it can.

// HasManagedFields is false for an object from a cache that strips them.
func HasManagedFields(obj Object) bool {
	if u, isUnstructured := obj.(runtime.Unstructured); isUnstructured {
		return jsontree.Child(u.UnstructuredContent(), "metadata")["managedFields"] != nil
	}
	return len(obj.GetManagedFields()) > 0
}

// managedFields converts them at most once.
func (s *snapshot) managedFields() []metav1.ManagedFieldsEntry {
	if s.entries == nil {
		s.entries = s.GetManagedFields()
	}
	return s.entries
}

// managedFieldsTree is the same for a typed and an unstructured object, although the
// bytes of their field sets may be in another order.
func managedFieldsTree(obj Object) []any {
	u, isUnstructured := obj.(runtime.Unstructured)
	if !isUnstructured {
		return encodeManagedFields(obj)
	}
	entries, _ := jsontree.Child(u.UnstructuredContent(), "metadata")["managedFields"].([]any)
	return entries
}

func encodeManagedFields(obj Object) []any {
	metadata, _ := jsontree.Encode(&metav1.ObjectMeta{ManagedFields: obj.GetManagedFields()})
	entries, _ := metadata["managedFields"].([]any)
	return entries
}

func haveSameManagedFields(a, b Object) bool {
	_, isUnstructured := a.(runtime.Unstructured)
	if !isUnstructured && reflect.DeepEqual(a.GetManagedFields(), b.GetManagedFields()) {
		return true // This is the usual case, and needs no decoding.
	}
	if jsontree.Equal(managedFieldsTree(a), managedFieldsTree(b)) {
		return true
	}
	// The clients for Python and JavaScript spell the times in their own way.
	return jsontree.Equal(encodeManagedFields(a), encodeManagedFields(b))
}

// hasStatusWriter reports whether managedFields show a write through the status
// subresource, and so that there is one in this API version.
func (s *snapshot) hasStatusWriter() bool {
	apiVersion := s.apiVersion()
	if s.typed {
		return slices.ContainsFunc(s.managedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Subresource == "status" && entry.APIVersion == apiVersion
		})
	}
	return slices.ContainsFunc(managedFieldsTree(s.Object), func(element any) bool {
		entry, _ := element.(jsontree.Object)
		return entry["subresource"] == "status" && entry["apiVersion"] == apiVersion
	})
}

// owners returns a digest of the managedFields of all but status. It is 0 only if there are
// no managedFields at all, as in a cache that strips them.
func (s *snapshot) owners() jsontree.Digest {
	if !HasManagedFields(s.Object) {
		return 0
	}
	var digest jsontree.Digest
	for _, entry := range managedFieldsTree(s.Object) {
		if entry, _ := entry.(jsontree.Object); entry["subresource"] != "status" {
			digest += jsontree.Hash(entry)
		}
	}
	return digest | 1
}

// statusOwners returns a digest of the managedFields of a typed object's status. They show
// a write to a field that its Go type lacks.
func (s *snapshot) statusOwners() (digest jsontree.Digest) {
	if !s.typed {
		return 0
	}
	for _, entry := range s.managedFields() {
		if entry.Subresource == "status" && entry.FieldsV1 != nil {
			fields, _ := entry.FieldsV1.MarshalJSON() // It returns the bytes that it holds.
			digest += jsontree.HashString(entry.Manager).Then(jsontree.HashBytes(fields))
		}
	}
	return digest
}
