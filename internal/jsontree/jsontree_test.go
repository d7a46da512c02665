package jsontree_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/statusquo/statusquo/internal/jsontree"
)

func parse(t *testing.T, text string) jsontree.Object {
	t.Helper()
	tree, err := jsontree.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestEqualAndHashAgree(t *testing.T) {
	distinct := []string{
		`{}`, `{"a":null}`, `{"a":{}}`, `{"a":[]}`, `{"a":""}`, `{"a":0}`, `{"a":false}`, `{"a":true}`, `{"a":"0"}`, `{"a":0.5}`,
		`{"a":[1,2]}`, `{"a":[2,1]}`, `{"a":[[1],2]}`, `{"a":1,"b":2}`, `{"a":2,"b":1}`, `{"a":{"b":1}}`, `{"b":{"a":1}}`,
		`{"a":9007199254740993}`, `{"a":9007199254740992}`,
	}
	for i, x := range distinct {
		for j, y := range distinct {
			a, b := parse(t, x), parse(t, y)
			if equal, sameHash := jsontree.Equal(a, b), jsontree.Hash(a) == jsontree.Hash(b); equal != (i == j) || sameHash != (i == j) {
				t.Errorf("%s and %s: Equal is %t, and same digest is %t", x, y, equal, sameHash)
			}
		}
	}
	if !jsontree.Equal(int64(3), 3.0) || !jsontree.Equal(3.0, int64(3)) || jsontree.Hash(3.0) != jsontree.Hash(int64(3)) {
		t.Error("JSON has one kind of number")
	}
}

func TestOfLeavesItsArgumentAlone(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p", ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "m"}}}}
	u := &unstructured.Unstructured{Object: jsontree.Object{
		"metadata": jsontree.Object{"name": "p", "managedFields": []any{}},
		"status":   jsontree.Object{"count": 1, "names": []string{"a"}, "none": []any(nil)},
	}}
	tree, err := jsontree.Of(pod)
	if err != nil || jsontree.Child(tree, "metadata")["managedFields"] != nil || len(pod.ManagedFields) != 1 {
		t.Errorf("Of(pod) = %v, %v", tree, err)
	}
	tree, err = jsontree.Of(u)
	if err != nil || !jsontree.Equal(tree, parse(t, `{"metadata":{"name":"p"},"status":{"count":1,"names":["a"],"none":null}}`)) || len(jsontree.Child(u.Object, "metadata")) != 2 {
		t.Errorf("Of(unstructured) = %v, %v", tree, err)
	}
	if _, err := jsontree.Of((*corev1.Pod)(nil)); err == nil {
		t.Error("A nil object is no error")
	}
}

func ExampleMerge() {
	target := jsontree.Object{"status": jsontree.Object{"phase": "A", "error": "denied"}}
	fmt.Println(jsontree.Merge(target, jsontree.Object{"status": jsontree.Object{"phase": "B", "error": nil}}), target)
	// Output: map[status:map[phase:B]] map[status:map[error:denied phase:A]]
}
