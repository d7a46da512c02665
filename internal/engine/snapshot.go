package engine

import (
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

// withStatus returns a new object of the same Go type, with another status.
func (s *snapshot) withStatus(status any) (Object, error) {
	return jsontree.Like(s.Object, jsontree.With(s.tree, "status", status))
}

func (s *snapshot) apiVersion() string { return s.gvk.GroupVersion().String() }

// form is never 0, which stands for a content that is not known.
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

// ContentOf returns what [ledger.Ledger.SetFingerprint] takes, or false if obj cannot be read.
func ContentOf(obj Object, gvk schema.GroupVersionKind) (ledger.Content, bool) {
	s := snapshotOf(obj, gvk)
	if s == nil {
		return ledger.Content{}, false
	}
	return s.content(), true
}

// restOf returns all of an object but its status and its resourceVersion. It also
// leaves out kubectl's copy of the manifest, which many caches strip.
func restOf(tree jsontree.Object) jsontree.Object {
	rest := jsontree.Strip(tree, "resourceVersion")
	delete(rest, "status")
	jsontree.Child(rest, "metadata")["annotations"] = jsontree.Without(annotationsOf(tree), corev1.LastAppliedConfigAnnotation)
	return rest
}

// withLastApplied returns tree as if no cache had stripped kubectl's copy of the manifest.
func withLastApplied(tree jsontree.Object) jsontree.Object {
	annotations := jsontree.With(annotationsOf(tree), corev1.LastAppliedConfigAnnotation, "")
	metadata := jsontree.With(jsontree.Child(tree, "metadata"), "annotations", annotations)
	return jsontree.With(tree, "metadata", metadata)
}

func annotationsOf(tree jsontree.Object) jsontree.Object {
	return jsontree.Child(jsontree.Child(tree, "metadata"), "annotations")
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
