package jsontree

import (
	"errors"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
)

// Of returns obj as a tree, less its managedFields: they are often the largest
// part of an object, and callers that need them ask the object. For an
// unstructured object the tree shares memory with obj.
func Of(obj runtime.Object) (tree Object, err error) {
	defer func() {
		// Conversion runs the type's own marshalling code, on whatever it holds.
		if r := recover(); r != nil {
			tree, err = nil, fmt.Errorf("cannot convert %T to JSON: %v", obj, r)
		}
	}()
	if u, ok := obj.(runtime.Unstructured); ok {
		tree = withoutManagedFields(u.UnstructuredContent())
		if isTree(tree) {
			return tree, nil
		}
		return Encode(tree)
	}
	if meta, ok := obj.(metav1.Object); ok && len(meta.GetManagedFields()) > 0 {
		obj = shallowCopyWithoutManagedFields(obj)
	}
	if tree, err = runtime.DefaultUnstructuredConverter.ToUnstructured(obj); err != nil {
		return nil, err
	}
	return withoutManagedFields(tree), nil
}

func withoutManagedFields(tree Object) Object {
	metadata := Child(tree, "metadata")
	if _, ok := metadata["managedFields"]; !ok {
		return tree
	}
	return With(tree, "metadata", Without(metadata, "managedFields"))
}

func shallowCopyWithoutManagedFields(obj runtime.Object) runtime.Object {
	original := reflect.ValueOf(obj).Elem()
	// Metadata behind a pointer would be shared with the copy.
	field, ok := original.Type().FieldByName("ObjectMeta")
	if !ok || len(field.Index) != 1 || field.Type != reflect.TypeFor[metav1.ObjectMeta]() {
		return obj
	}
	clone := reflect.New(original.Type())
	clone.Elem().Set(original)
	clone.Elem().Field(field.Index[0]).Addr().Interface().(*metav1.ObjectMeta).ManagedFields = nil
	return clone.Interface().(runtime.Object)
}

// isTree is false for what people put into unstructured objects by hand and
// the JSON encoder accepts, such as an int, a []string or a nil slice.
func isTree(v any) bool {
	switch v := v.(type) {
	case Object:
		for _, child := range v {
			if !isTree(child) {
				return false
			}
		}
		return v != nil
	case []any:
		for _, item := range v {
			if !isTree(item) {
				return false
			}
		}
		return v != nil
	case string, bool, int64, float64, nil:
		return true
	default:
		return false
	}
}

// Encode returns the tree of v's JSON encoding, which must be an object.
func Encode(v any) (Object, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// Parse decodes a JSON object.
func Parse(data []byte) (Object, error) {
	var tree Object
	if err := json.Unmarshal(data, &tree); err != nil {
		return nil, err
	}
	if tree == nil {
		return nil, errors.New("not a JSON object")
	}
	return tree, nil
}
