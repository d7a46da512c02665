package client

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/randfill"

	"github.com/statusquo/statusquo/internal/jsontree"
)

func TestWithBodyIsWhatTheConverterBuilds(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	encoded := func(obj client.Object) jsontree.Object {
		tree, err := jsontree.Encode(obj)
		must(err)
		return tree
	}
	for seed := range int64(50) {
		node := &corev1.Node{}
		randfill.NewWithSeed(seed).NumElements(1, 2).Funcs(
			func(f *metav1.FieldsV1, _ randfill.Continue) { must(f.UnmarshalJSON([]byte(`{"f:a":{}}`))) },
		).Fill(node)
		for _, obj := range []client.Object{node, &unstructured.Unstructured{Object: encoded(node)}} {
			before := obj.DeepCopyObject()
			body, err := jsontree.Of(obj)
			must(err)
			body = jsontree.With(body, "status", jsontree.With(jsontree.Child(body, "status"), "phase", "Rewritten"))
			want, err := convert(&unstructured.Unstructured{Object: body}, obj, obj.GetObjectKind().GroupVersionKind())
			must(err)
			want.SetManagedFields(obj.GetManagedFields())

			got := withBody(obj, body)
			if got == nil {
				t.Fatalf("Seed %d: %T does not carry its own body", seed, obj)
			}
			if diff := cmp.Diff(encoded(want), encoded(got)); diff != "" {
				t.Fatalf("Seed %d, %T (-want +got):\n%s", seed, obj, diff)
			}
			if u, isUnstructured := got.(runtime.Unstructured); isUnstructured {
				clear(jsontree.Child(u.UnstructuredContent(), "metadata"))
				clear(jsontree.Child(u.UnstructuredContent(), "spec"))
			}
			if diff := cmp.Diff(encoded(before.(client.Object)), encoded(obj)); diff != "" {
				t.Fatalf("Seed %d: editing the copy changed the caller's object:\n%s", seed, diff)
			}
		}
	}
}

type freeForm struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Status            map[string]any `json:"status"`
}

func (f *freeForm) DeepCopyObject() runtime.Object {
	return &freeForm{f.TypeMeta, *f.DeepCopy(), runtime.DeepCopyJSON(f.Status)}
}

func TestWithBodyCarriesWhatTheJSONDecoderAlters(t *testing.T) {
	for name, obj := range map[string]client.Object{
		"InvalidUTF8":  &corev1.Pod{Status: corev1.PodStatus{Message: "cut in a rune: \xe2\x82"}},
		"LargeInteger": &freeForm{Status: map[string]any{"offsets": map[string]any{"last": int64(1<<53 + 1)}}},
	} {
		body, err := jsontree.Of(obj)
		if err != nil {
			t.Fatal(err)
		}
		body = jsontree.With(body, "status", jsontree.With(jsontree.Child(body, "status"), "phase", "Rewritten"))
		want := jsontree.Clone(body)
		got := withBody(obj, body)
		if got == nil {
			t.Errorf("%s: the rewritten body is dropped", name)
			continue
		}
		if tree, err := jsontree.Of(got); err != nil || !jsontree.Equal(tree, want) {
			t.Errorf("%s: the copy holds %v (%v), want %v", name, tree, err, want)
		}
		if f, ok := got.(*freeForm); ok {
			if clear(jsontree.Child(f.Status, "offsets")); !jsontree.Equal(body, want) {
				t.Errorf("%s: editing the copy changed the body", name)
			}
		}
	}
}
