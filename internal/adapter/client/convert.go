package client

import (
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// convert returns a deep copy of obj in the same form as like.
func convert(obj runtime.Object, like client.Object, gvk schema.GroupVersionKind) (client.Object, error) {
	if reflect.TypeOf(obj) == reflect.TypeOf(like) {
		if u, isUnstructured := obj.(*unstructured.Unstructured); isUnstructured {
			return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(u.Object)}, nil
		}
		return obj.DeepCopyObject().(client.Object), nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	content = withKind(content, gvk)
	if _, isUnstructured := like.(runtime.Unstructured); isUnstructured {
		return &unstructured.Unstructured{Object: content}, nil
	}
	typed := jsontree.Empty(like)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(content, typed)
}

// asTyped returns obj in the Go type of its kind, or nil if there is none that can hold it.
func (c *copies) asTyped(obj runtime.Object, gvk schema.GroupVersionKind) client.Object {
	like := c.empty(form{gvk: gvk, typed: true})
	if like == nil {
		return nil
	}
	typed, err := convert(obj, like, gvk)
	if err != nil {
		return nil
	}
	return typed
}

// withKind returns a copy of tree that states its kind, which a typed object may not.
func withKind(tree jsontree.Object, gvk schema.GroupVersionKind) jsontree.Object {
	tree = jsontree.With(tree, "apiVersion", gvk.GroupVersion().String())
	tree["kind"] = gvk.Kind
	return tree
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
