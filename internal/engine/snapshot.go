package engine

import (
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
	// digests has the parts of the fingerprint that have been asked for.
	digests ledger.Fingerprint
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
	apiVersion := s.gvk.GroupVersion().String()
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

func (s *snapshot) form() jsontree.Digest {
	if s.digests.Form == 0 {
		s.digests.Form = jsontree.HashString(s.gvk.Version).Then(jsontree.Hash(s.typed)) | 1
	}
	return s.digests.Form
}

func (s *snapshot) statusDigest() jsontree.Digest {
	if s.digests.Status == 0 {
		s.digests.Status = jsontree.Hash(s.tree["status"])
	}
	return s.digests.Status
}

func (s *snapshot) restDigest() jsontree.Digest {
	if s.digests.Rest == 0 {
		s.digests.Rest = jsontree.Hash(builtin.Portable(s.gvk, restOf(s.tree)))
	}
	return s.digests.Rest
}

func (s *snapshot) fingerprint() ledger.Fingerprint {
	return ledger.Fingerprint{Form: s.form(), Status: s.statusDigest(), Rest: s.restDigest()}
}

// restOf returns all of an object but its status and its resourceVersion. It also
// leaves out kubectl's copy of the manifest, which many caches strip.
func restOf(tree jsontree.Object) jsontree.Object {
	rest := jsontree.Strip(tree, "resourceVersion")
	delete(rest, "status")
	metadata := jsontree.Child(rest, "metadata")
	annotations := jsontree.Without(jsontree.Child(metadata, "annotations"), corev1.LastAppliedConfigAnnotation)
	if metadata["annotations"] = annotations; len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	return rest
}

// HasManagedFields avoids the getter of an unstructured object, which decodes them.
func HasManagedFields(obj Object) bool {
	if u, isUnstructured := obj.(runtime.Unstructured); isUnstructured {
		return jsontree.Child(u.UnstructuredContent(), "metadata")["managedFields"] != nil
	}
	return len(obj.GetManagedFields()) > 0
}

// lacksFields reports whether whole has a value where part has none.
func lacksFields(part, whole any) bool {
	switch whole := whole.(type) {
	case jsontree.Object:
		part, _ := part.(jsontree.Object)
		for name, value := range whole {
			if lacksFields(part[name], value) {
				return true
			}
		}
		return false
	case []any:
		part, _ := part.([]any)
		for i, element := range whole {
			if i >= len(part) || lacksFields(part[i], element) {
				return true
			}
		}
		return false
	default:
		return jsontree.IsZero(part) && !jsontree.IsZero(whole)
	}
}
