package conformance_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// fields is a JSON object.
type fields = map[string]any

// A subject is a kind that scenarios write to.
type subject struct {
	gvk schema.GroupVersionKind
	// spec returns a valid spec, another for each n.
	spec func(n int64) fields
	// hasDefaults is set if the server adds fields to that spec.
	hasDefaults bool
	// applyConfiguration returns an empty typed apply configuration, if the kind has one.
	applyConfiguration func() runtime.ApplyConfiguration
}

func (s *subject) object(key client.ObjectKey, content fields) *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: maps.Clone(content)}
	u.SetGroupVersionKind(s.gvk)
	u.SetNamespace(key.Namespace)
	u.SetName(key.Name)
	return u
}

func (s *subject) list() *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(s.gvk.GroupVersion().WithKind(s.gvk.Kind + "List"))
	return list
}

func sized(n int64) fields { return fields{"size": n + 1} }

var (
	widgets = &subject{
		gvk: harness.WidgetGVK, spec: sized,
		applyConfiguration: func() runtime.ApplyConfiguration { return &harness.WidgetConfig{} },
	}
	// gadgets have a status of any shape and length.
	gadgets = &subject{gvk: harness.WidgetGVK.GroupVersion().WithKind("Gadget"), spec: sized}
	// gizmos are Widgets without a status subresource.
	gizmos = &subject{gvk: harness.WidgetGVK.GroupVersion().WithKind("Gizmo"), spec: sized}
	// doodads are Widgets for writes that do not name one object. Such a write makes
	// the library send the next write to any object of the kind, in other scenarios too.
	doodads = &subject{gvk: harness.WidgetGVK.GroupVersion().WithKind("Doodad"), spec: sized}
)

func gadgetCRD() *apiextensionsv1.CustomResourceDefinition {
	crd := harness.WidgetCRDNamed(gadgets.gvk.Kind)
	crd.Spec.Versions = crd.Spec.Versions[:1]
	crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"] = apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	return crd
}

func gizmoCRD() *apiextensionsv1.CustomResourceDefinition {
	crd := harness.WidgetCRDNamed(gizmos.gvk.Kind)
	crd.Spec.Versions = crd.Spec.Versions[:1]
	crd.Spec.Versions[0].Subresources = nil
	return crd
}

type gadget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   harness.WidgetSpec `json:"spec,omitzero"`
	Status struct {
		Message    string             `json:"message,omitempty"`
		Members    []member           `json:"members,omitempty"`
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

type member struct {
	Name              string      `json:"name"`
	Ready             bool        `json:"ready"`
	LastHeartbeatTime metav1.Time `json:"lastHeartbeatTime,omitzero"`
}

func (g *gadget) DeepCopyObject() runtime.Object {
	out := *g
	g.DeepCopyInto(&out.ObjectMeta)
	out.Spec.Settings = maps.Clone(g.Spec.Settings)
	out.Status.Members, out.Status.Conditions = slices.Clone(g.Status.Members), slices.Clone(g.Status.Conditions)
	return &out
}

type gizmo harness.Widget

func (g *gizmo) DeepCopyObject() runtime.Object { return (*gizmo)((*harness.Widget)(g).DeepCopy()) }

type doodad harness.Widget

func (d *doodad) DeepCopyObject() runtime.Object { return (*doodad)((*harness.Widget)(d).DeepCopy()) }

func addSubjects(s *runtime.Scheme) {
	harness.AddKind[doodad](s, doodads.gvk)
	harness.AddKind[gadget](s, gadgets.gvk)
	harness.AddKind[gizmo](s, gizmos.gvk)
}

// scenarioYear marks the times that scenarios choose, which are compared, from those that a clock gave.
const scenarioYear = 2020

func minute(n int) metav1.Time {
	return metav1.NewTime(time.Date(scenarioYear, time.January, 1, 0, n, 0, 0, time.UTC))
}

// failure returns an error text whose request id is another for each try, but the same in every run.
func failure(cause string, try int) string {
	id := sha256.Sum256(fmt.Append(nil, try))
	return fmt.Sprintf("%s, RequestID: %X", cause, id[:8])
}

// failedStatus returns a status that is valid for most kinds. Tries differ only in a request id.
func failedStatus(cause string, try int) fields {
	return fields{"conditions": []any{fields{
		"type": "Synced", "status": "False", "reason": "Failed",
		"message": failure(cause, try), "lastTransitionTime": minute(0).Format(time.RFC3339),
	}}}
}
