package client

import (
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// withBody returns an object like obj that holds body, or nil if obj's type does
// not carry it faithfully.
func withBody(obj client.Object, body jsontree.Object) client.Object {
	if u, isUnstructured := obj.(runtime.Unstructured); isUnstructured {
		return &unstructured.Unstructured{Object: jsontree.Clone(jsontree.WithManagedFieldsOf(body, u.UnstructuredContent()))}
	}
	clone := emptyLike(obj)
	if jsontree.Decode(body, clone) != nil || !carries(clone, body) {
		// JSON decoding replaces invalid UTF-8, and rounds a large integer in a field
		// of type any. The converter is slower, but does neither.
		clone = emptyLike(obj)
		if runtime.DefaultUnstructuredConverter.FromUnstructured(jsontree.Clone(body), clone) != nil || !carries(clone, body) {
			return nil
		}
	}
	clone.SetManagedFields(obj.GetManagedFields())
	return clone
}

func carries(obj client.Object, body jsontree.Object) bool {
	tree, err := jsontree.Of(obj)
	return err == nil && jsontree.Equal(tree, body)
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
