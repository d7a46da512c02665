package jsontree

import (
	"errors"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// A KubeObject is a Kubernetes object: typed, unstructured, or only its metadata.
type KubeObject interface {
	metav1.Object
	runtime.Object
}

// Empty returns a new object of the same Go type as obj, which is a pointer. For any
// unstructured object that is the plain type, since others may embed a pointer to it.
func Empty(obj KubeObject) KubeObject {
	if _, isUnstructured := obj.(runtime.Unstructured); isUnstructured {
		return &unstructured.Unstructured{}
	}
	return reflect.New(reflect.TypeOf(obj).Elem()).Interface().(KubeObject)
}

// Like is the reverse of [Of]. It returns an object that holds tree, with the Go type
// and the managedFields of model. A Go type drops the fields that it does not know.
func Like(model KubeObject, tree Object) (KubeObject, error) {
	if u, isUnstructured := model.(runtime.Unstructured); isUnstructured {
		content := withManagedFieldsOf(tree, u.UnstructuredContent())
		return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(content)}, nil
	}
	obj := Empty(model)
	decode := Decode
	if isPlain(reflect.TypeOf(obj)) {
		decode = runtime.DefaultUnstructuredConverter.FromUnstructured
	}
	if err := decode(tree, obj); err != nil {
		return nil, err
	}
	obj.SetManagedFields(model.GetManagedFields())
	return obj, nil
}

// ExactlyLike is like [Like], but fails if the Go type does not carry tree faithfully.
func ExactlyLike(model KubeObject, tree Object) (KubeObject, error) {
	obj, err := Like(model, tree)
	if err != nil {
		return nil, err
	}
	if again, err := Of(obj); err != nil || !Equal(again, tree) {
		return nil, errors.New("the Go type does not carry the body faithfully")
	}
	return obj, nil
}
