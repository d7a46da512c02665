package engine

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/builtin"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// A snapshot is one version of an object, as a tree. It must not be changed.
type snapshot struct {
	Object
	version string
	// tree lacks managedFields.
	tree jsontree.Object
	// typed is set if tree has been through a Go type, which drops the fields that
	// it does not know and cannot tell a zero value from an absent one.
	typed bool
	gvk   schema.GroupVersionKind
	// digests is zero until it has been asked for.
	digests ledger.Content
	// entries has the managedFields once they have been asked for.
	entries []metav1.ManagedFieldsEntry
}

// snapshotOf returns nil unless obj is a whole object that encodes as JSON.
func snapshotOf(obj Object, gvk schema.GroupVersionKind) *snapshot {
	if obj == nil || isMetadataOnly(obj) {
		return nil
	}
	tree, err := jsontree.Of(obj)
	if err != nil {
		return nil
	}
	_, isUnstructured := obj.(runtime.Unstructured)
	return &snapshot{Object: obj, version: obj.GetResourceVersion(), tree: tree, typed: !isUnstructured, gvk: gvk}
}

// managedFields decodes them once, which is slow for an unstructured object.
func (s *snapshot) managedFields() []metav1.ManagedFieldsEntry {
	if s.entries == nil {
		s.entries = s.GetManagedFields()
	}
	return s.entries
}

// hasStatusWriter reports whether managedFields show a write through the status
// subresource, and so that there is one in this API version.
func (s *snapshot) hasStatusWriter() bool {
	apiVersion := s.apiVersion()
	if u, isUnstructured := s.Object.(runtime.Unstructured); isUnstructured {
		entries, _ := jsontree.Child(u.UnstructuredContent(), "metadata")["managedFields"].([]any)
		return slices.ContainsFunc(entries, func(element any) bool {
			entry, _ := element.(jsontree.Object)
			return entry["subresource"] == "status" && entry["apiVersion"] == apiVersion
		})
	}
	return slices.ContainsFunc(s.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "status" && entry.APIVersion == apiVersion
	})
}

func (s *snapshot) apiVersion() string { return s.gvk.GroupVersion().String() }

func (s *snapshot) form() jsontree.Digest {
	return jsontree.HashString(s.gvk.Version).Then(jsontree.Hash(s.typed)) | 1
}

func (s *snapshot) content() ledger.Content {
	if s.digests.Form == 0 {
		s.digests = ledger.Content{Form: s.form(), Status: s.digestOf(s.tree["status"]), Rest: s.digestOf(restOf(s.tree))}
	}
	return s.digests
}

func (s *snapshot) digestOf(part any) jsontree.Digest {
	if s.typed {
		part = builtin.Portable(s.gvk, part)
	}
	return jsontree.Hash(part)
}

// ContentOf returns what [ledger.Ledger.Fingerprint] takes, or false if obj cannot be read.
func ContentOf(obj Object, gvk schema.GroupVersionKind) (ledger.Content, bool) {
	s := snapshotOf(obj, gvk)
	if s == nil {
		return ledger.Content{}, false
	}
	return s.content(), true
}

// owners returns a digest of the managedFields of all but status. It is 0 if there are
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

// managedFieldsTree is the same for a typed and an unstructured object, although the
// bytes of their field sets may be in another order.
func managedFieldsTree(obj Object) []any {
	var metadata jsontree.Object
	if u, isUnstructured := obj.(runtime.Unstructured); isUnstructured {
		metadata = jsontree.Child(u.UnstructuredContent(), "metadata")
	} else {
		metadata, _ = jsontree.Encode(&metav1.ObjectMeta{ManagedFields: obj.GetManagedFields()})
	}
	entries, _ := metadata["managedFields"].([]any)
	return entries
}

func haveSameManagedFields(a, b Object) bool {
	_, isUnstructured := a.(runtime.Unstructured)
	if !isUnstructured && reflect.DeepEqual(a.GetManagedFields(), b.GetManagedFields()) {
		return true // This is the usual case, and needs no decoding.
	}
	return jsontree.Equal(managedFieldsTree(a), managedFieldsTree(b))
}

// restOf returns all of an object but its status and its resourceVersion. It also
// leaves out kubectl's copy of the manifest, which many caches strip.
func restOf(tree jsontree.Object) jsontree.Object {
	rest := jsontree.Strip(tree, "resourceVersion")
	delete(rest, "status")
	metadata := jsontree.Child(rest, "metadata")
	annotations := jsontree.Without(jsontree.Child(metadata, "annotations"), corev1.LastAppliedConfigAnnotation)
	metadata["annotations"] = annotations
	return rest
}

// withLastApplied returns tree as if no cache had stripped kubectl's copy of the manifest.
func withLastApplied(tree jsontree.Object) jsontree.Object {
	metadata := jsontree.Child(tree, "metadata")
	annotations := jsontree.With(jsontree.Child(metadata, "annotations"), corev1.LastAppliedConfigAnnotation, "")
	return jsontree.With(tree, "metadata", jsontree.With(metadata, "annotations", annotations))
}

// HasManagedFields avoids the getter of an unstructured object, which decodes them.
func HasManagedFields(obj Object) bool {
	if u, isUnstructured := obj.(runtime.Unstructured); isUnstructured {
		return jsontree.Child(u.UnstructuredContent(), "metadata")["managedFields"] != nil
	}
	return len(obj.GetManagedFields()) > 0
}

// lacksFields reports whether whole has a field, even an empty one, that part lacks. A null
// counts as absent, since built-in kinds have some in JSON and none in protobuf.
func lacksFields(part, whole any) bool {
	if part == nil {
		return whole != nil
	}
	switch whole := whole.(type) {
	case jsontree.Object:
		part, _ := part.(jsontree.Object)
		for name, value := range whole {
			if lacksFields(part[name], value) {
				return true
			}
		}
	case []any:
		part, _ := part.([]any)
		for i, element := range whole {
			if i >= len(part) || lacksFields(part[i], element) {
				return true
			}
		}
	}
	return false
}
