package jsontree_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/statusquo/statusquo/internal/jsontree"
)

func TestLikeIsTheReverseOfOf(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web", ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "us"}}}}
	content, err := jsontree.Encode(pod)
	if err != nil {
		t.Fatal(err)
	}
	for _, model := range []jsontree.KubeObject{pod, &unstructured.Unstructured{Object: content}} {
		tree, _ := jsontree.Of(model)
		tree = jsontree.With(tree, "status", jsontree.Object{"phase": "Failed"})
		got, err := jsontree.ExactlyLike(model, tree)
		if err != nil {
			t.Fatal(err)
		}
		again, _ := jsontree.Of(got)
		if !jsontree.Equal(again, tree) || len(got.GetManagedFields()) != 1 {
			t.Errorf("%T: got %v", model, got)
		}
		if got.SetName("edited"); model.GetName() != "web" {
			t.Errorf("%T: editing the result changed the model", model)
		}
	}
	if _, err := jsontree.ExactlyLike(pod, parse(t, `{"metadata":{},"spec":{"containers":null},"status":{"unknown":1}}`)); err == nil {
		t.Error("A field that the Go type drops went unnoticed")
	}
}
