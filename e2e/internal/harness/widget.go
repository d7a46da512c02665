package harness

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The two API versions of Widget. They share one schema; v1 is stored.
var (
	WidgetGVK   = schema.GroupVersionKind{Group: "test.statusquo.example", Version: "v1", Kind: "Widget"}
	WidgetV2GVK = WidgetGVK.GroupKind().WithVersion("v2")
)

// AddToScheme registers both versions of Widget.
func AddToScheme(s *runtime.Scheme) error {
	v1, v2 := WidgetGVK.GroupVersion(), WidgetV2GVK.GroupVersion()
	s.AddKnownTypes(v1, &Widget{}, &WidgetList{})
	s.AddKnownTypeWithName(WidgetV2GVK, &WidgetV2{})
	s.AddKnownTypeWithName(v2.WithKind("WidgetList"), &WidgetV2List{})
	metav1.AddToGroupVersion(s, v1)
	metav1.AddToGroupVersion(s, v2)
	return nil
}

// A Widget is a namespaced custom resource with a status subresource.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   WidgetSpec   `json:"spec,omitzero"`
	Status WidgetStatus `json:"status,omitzero"`
}

// WidgetSpec is a Widget's desired state. Its fields mean nothing.
type WidgetSpec struct {
	Size     int64             `json:"size,omitempty"`
	Color    string            `json:"color,omitempty"`
	Paused   bool              `json:"paused,omitempty"`
	Settings map[string]string `json:"settings,omitempty"`
}

// WidgetStatus has one field of each shape that controllers loop on.
type WidgetStatus struct {
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	Counter            int64              `json:"counter,omitempty"`
	Items              []string           `json:"items,omitempty"`
	Phase              string             `json:"phase,omitempty"`
	LastError          string             `json:"lastError,omitempty"`
	Details            map[string]string  `json:"details,omitempty"`
}

// DeepCopy returns a copy that shares no memory with w.
func (w *Widget) DeepCopy() *Widget {
	out := *w
	w.DeepCopyInto(&out.ObjectMeta)
	out.Spec.Settings = maps.Clone(w.Spec.Settings)
	out.Status.Conditions = slices.Clone(w.Status.Conditions)
	out.Status.Items = slices.Clone(w.Status.Items)
	out.Status.Details = maps.Clone(w.Status.Details)
	return &out
}

// DeepCopyObject implements [runtime.Object].
func (w *Widget) DeepCopyObject() runtime.Object { return w.DeepCopy() }

// A WidgetV2 is a [Widget] read or written through API version v2.
type WidgetV2 Widget

// DeepCopy returns a copy that shares no memory with w.
func (w *WidgetV2) DeepCopy() *WidgetV2 { return (*WidgetV2)((*Widget)(w).DeepCopy()) }

// DeepCopyObject implements [runtime.Object].
func (w *WidgetV2) DeepCopyObject() runtime.Object { return w.DeepCopy() }

// A WidgetList is a list of [Widget].
type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Widget `json:"items"`
}

// DeepCopyObject implements [runtime.Object].
func (l *WidgetList) DeepCopyObject() runtime.Object {
	out := &WidgetList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].DeepCopy())
	}
	return out
}

// A WidgetV2List is a list of [WidgetV2].
type WidgetV2List struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []WidgetV2 `json:"items"`
}

// DeepCopyObject implements [runtime.Object].
func (l *WidgetV2List) DeepCopyObject() runtime.Object {
	out := &WidgetV2List{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].DeepCopy())
	}
	return out
}
