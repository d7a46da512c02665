package harness

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AddKind registers T as gvk, together with a list type, which a cache needs.
func AddKind[T any, P pointerTo[T]](s *runtime.Scheme, gvk schema.GroupVersionKind) {
	s.AddKnownTypeWithName(gvk, P(new(T)))
	s.AddKnownTypeWithName(gvk.GroupVersion().WithKind(gvk.Kind+"List"), &listOf[T, P]{})
	metav1.AddToGroupVersion(s, gvk.GroupVersion())
}

type pointerTo[T any] interface {
	*T
	runtime.Object
}

type listOf[T any, P pointerTo[T]] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []T `json:"items"`
}

func (l *listOf[T, P]) DeepCopyObject() runtime.Object {
	out := &listOf[T, P]{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *P(&l.Items[i]).DeepCopyObject().(P))
	}
	return out
}
