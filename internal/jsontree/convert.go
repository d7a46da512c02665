package jsontree

import (
	"errors"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
)

// Of returns obj as a tree, less its managedFields: they are often the largest
// part of an object, and callers that need them ask the object.
func Of(obj runtime.Object) (Object, error) {
	if u, ok := obj.(*unstructured.Unstructured); ok && u != nil {
		if tree := withoutManagedFields(u.Object); isTree(tree) {
			return tree, nil
		}
	}
	tree, err := Encode(shallowCopyWithoutManagedFields(obj))
	return withoutManagedFields(tree), err
}

// Encode returns the tree of v's JSON encoding, which must be an object. For an
// unstructured object the tree shares memory with v.
func Encode(v any) (Object, error) {
	value := reflect.ValueOf(v)
	isNilPointer := value.Kind() == reflect.Pointer && value.IsNil()
	if v == nil || isNilPointer {
		return nil, errors.New("the object is nil")
	}
	if u, ok := v.(runtime.Unstructured); ok {
		content := u.UnstructuredContent()
		if isTree(content) {
			return content, nil
		}
		v = content
	}
	tree, err := treeOf(v)
	if err != nil {
		return nil, fmt.Errorf("cannot encode %T as a JSON object: %w", v, err)
	}
	return tree, nil
}

// withManagedFieldsOf returns tree, which comes from [Of], with the managedFields of
// an unstructured object's content. Its getter and setter would decode and encode them.
func withManagedFieldsOf(tree, content Object) Object {
	fields := Child(content, "metadata")["managedFields"]
	if fields == nil {
		return tree
	}
	return With(tree, "metadata", With(Child(tree, "metadata"), "managedFields", fields))
}

func withoutManagedFields(tree Object) Object {
	metadata := Child(tree, "metadata")
	if _, ok := metadata["managedFields"]; !ok {
		return tree
	}
	return With(tree, "metadata", Without(metadata, "managedFields"))
}

func shallowCopyWithoutManagedFields(obj runtime.Object) runtime.Object {
	original := reflect.Indirect(reflect.ValueOf(obj))
	if original.Kind() != reflect.Struct {
		return obj
	}
	// Metadata behind a pointer would be shared with the copy.
	field, ok := original.Type().FieldByName("ObjectMeta")
	holdsMetadataItself := ok && len(field.Index) == 1 && field.Type == reflect.TypeFor[metav1.ObjectMeta]()
	if !holdsMetadataItself {
		return obj
	}
	clone := reflect.New(original.Type())
	clone.Elem().Set(original)
	metadata := clone.Elem().Field(field.Index[0]).Addr().Interface().(*metav1.ObjectMeta)
	metadata.ManagedFields = nil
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
