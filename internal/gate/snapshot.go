package gate

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/ownership"
)

// A Snapshot is one version of an object, for one hearing. It must not be changed.
type Snapshot struct {
	Object  client.Object
	Tree    jsontree.Object
	Version string
	// Typed is set if Tree has been through a Go type, which drops the fields
	// that it does not know and cannot tell a zero value from an absent one.
	Typed bool
	gvk   schema.GroupVersionKind
	// digests has the parts of the fingerprint that have been asked for.
	digests ledger.Fingerprint
}

func snapshotOf(obj client.Object, gvk schema.GroupVersionKind) (*Snapshot, error) {
	tree, err := jsontree.Of(obj)
	if err != nil {
		return nil, err
	}
	_, isUnstructured := obj.(runtime.Unstructured)
	return &Snapshot{Object: obj, Tree: tree, Version: obj.GetResourceVersion(), Typed: !isUnstructured, gvk: gvk}, nil
}

// Applied returns the snapshot as package applied takes it.
func (s *Snapshot) Applied() ownership.Object {
	return ownership.Object{Tree: s.Tree, Version: s.Version, ManagedFields: s.Object.GetManagedFields()}
}

func (s *Snapshot) form() jsontree.Digest {
	if s.digests.Form == 0 {
		s.digests.Form = jsontree.HashString(s.gvk.Version).Then(jsontree.Hash(s.Typed)) | 1
	}
	return s.digests.Form
}

func (s *Snapshot) statusDigest() jsontree.Digest {
	if s.digests.Status == 0 {
		s.digests.Status = jsontree.Hash(s.Tree["status"])
	}
	return s.digests.Status
}

func (s *Snapshot) restDigest() jsontree.Digest {
	if s.digests.Rest == 0 {
		s.digests.Rest = jsontree.Hash(rest(s.Tree))
	}
	return s.digests.Rest
}

// rest returns all of an object but its status. Typed objects come with and
// without their kind, and many caches strip kubectl's copy of the manifest.
func rest(tree jsontree.Object) jsontree.Object {
	tree = jsontree.Without(tree, "apiVersion", "kind", "status")
	metadata := jsontree.Child(tree, "metadata")
	if annotations := jsontree.Child(metadata, "annotations"); annotations != nil {
		if annotations = jsontree.Without(annotations, corev1.LastAppliedConfigAnnotation); len(annotations) > 0 {
			tree["metadata"] = jsontree.With(metadata, "annotations", annotations)
		} else {
			tree["metadata"] = jsontree.Without(metadata, "annotations")
		}
	}
	return tree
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

func (s *Snapshot) fingerprint() ledger.Fingerprint {
	return ledger.Fingerprint{Form: s.form(), Status: s.statusDigest(), Rest: s.restDigest()}
}

// StatusIsAnswered reports whether the server is known to have answered with
// just this status, at this version.
func (b *Baseline) StatusIsAnswered() bool {
	return b.Fingerprint.Form == b.form() && b.Fingerprint.Status == b.statusDigest()
}

// RestIsAnswered is like [Baseline.StatusIsAnswered] for the rest of the object.
func (b *Baseline) RestIsAnswered() bool {
	return b.Fingerprint.Form == b.form() && b.Fingerprint.Rest == b.restDigest()
}

// fill leaves the call's object as the answer to a write would: holding a copy of from.
func (c *call) fill(from *Snapshot) error {
	obj := c.object
	if c.handBack != nil {
		// The object only carries the answer to a typed configuration, so it needs no copy.
		content := jsontree.Without(from.Tree)
		content["apiVersion"], content["kind"] = from.gvk.ToAPIVersionAndKind()
		assign(obj, &unstructured.Unstructured{Object: content})
		return nil
	}
	clone, err := convert(from.Object, obj, from.gvk)
	if err != nil {
		return err
	}
	if obj.GetResourceVersion() == from.Version && !hasManagedFields(clone) && hasManagedFields(obj) {
		// The cache strips them, and the caller has them from an answer.
		clone.SetManagedFields(obj.GetManagedFields())
	}
	assign(obj, clone)
	return nil
}

// hasManagedFields avoids the getter of an unstructured object, which decodes them.
func hasManagedFields(obj client.Object) bool {
	if u, isUnstructured := obj.(runtime.Unstructured); isUnstructured {
		return jsontree.Child(u.UnstructuredContent(), "metadata")["managedFields"] != nil
	}
	return len(obj.GetManagedFields()) > 0
}

// convert returns a deep copy of obj in the same form as like.
func convert(obj runtime.Object, like client.Object, gvk schema.GroupVersionKind) (client.Object, error) {
	if reflect.TypeOf(obj) == reflect.TypeOf(like) {
		if u, isUnstructured := obj.(*unstructured.Unstructured); isUnstructured {
			return &unstructured.Unstructured{Object: jsontree.Clone(u.Object)}, nil
		}
		return obj.DeepCopyObject().(client.Object), nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	content["apiVersion"], content["kind"] = gvk.ToAPIVersionAndKind()
	if _, isUnstructured := like.(runtime.Unstructured); isUnstructured {
		return &unstructured.Unstructured{Object: content}, nil
	}
	typed := emptyLike(like)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(content, typed)
}

func emptyLike(typed client.Object) client.Object {
	return reflect.New(reflect.TypeOf(typed).Elem()).Interface().(client.Object)
}

// assign moves src into dst, which is in the same form. As in a real write, a
// typed object keeps the kind that it had, or its lack of one.
func assign(dst, src client.Object) {
	if u, isUnstructured := dst.(runtime.Unstructured); isUnstructured {
		u.SetUnstructuredContent(src.(runtime.Unstructured).UnstructuredContent())
		return
	}
	gvk := dst.GetObjectKind().GroupVersionKind()
	reflect.ValueOf(dst).Elem().Set(reflect.ValueOf(src).Elem())
	dst.GetObjectKind().SetGroupVersionKind(gvk)
}

// sharesMemory reports whether one object is a shallow copy of the other. Then
// the caller's edits may have changed the cache's object as well.
func sharesMemory(a, b client.Object) bool {
	return reflect.TypeOf(a) == reflect.TypeOf(b) && sameMemory(reflect.ValueOf(a).Elem(), reflect.ValueOf(b).Elem())
}

func sameMemory(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Slice, reflect.Map:
		return a.Len() > 0 && a.UnsafePointer() == b.UnsafePointer()
	case reflect.Pointer:
		return !a.IsNil() && a.Type().Elem().Size() > 0 && a.UnsafePointer() == b.UnsafePointer()
	case reflect.Struct:
		for i := range a.NumField() {
			// Deep copies share some unexported fields, such as a time's location.
			if field := a.Field(i); field.CanInterface() && sameMemory(field, b.Field(i)) {
				return true
			}
		}
	}
	return false
}
