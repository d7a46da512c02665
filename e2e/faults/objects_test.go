package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

const fieldManager = "operator"

type (
	widget = harness.Widget
	status = harness.WidgetStatus
)

var longAgo = metav1.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func (r *rig) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.key.Namespace, Name: r.key.Name}
}

// named returns a Widget that holds only its name.
func (r *rig) named() *widget { return &widget{ObjectMeta: r.meta()} }

func healthy(message string) status {
	return status{Conditions: []metav1.Condition{{Type: "Ready", Status: "True", Reason: "Available", Message: message, LastTransitionTime: longAgo}}}
}

func failing(message string) status {
	return status{Conditions: []metav1.Condition{{Type: "Ready", Status: "False", Reason: "ReconcileError", Message: message, LastTransitionTime: longAgo}}}
}

// denial returns the same failure each time, with a new request id.
func denial() string { return fmt.Sprintf("access denied, RequestID: %016X", rand.Uint64()) }

func messageOf(w *widget) string {
	if len(w.Status.Conditions) == 0 {
		return ""
	}
	return w.Status.Conditions[0].Message
}

// A statusVerb gives w the status s. Like the client, it leaves the response in w.
type statusVerb func(ctx context.Context, c client.Client, w *widget, s status) error

var statusVerbs = map[string]statusVerb{
	"Update": updateStatus,
	"Patch":  patchStatus,
	"Apply":  applyStatus,
}

func updateStatus(ctx context.Context, c client.Client, w *widget, s status) error {
	w.Status = s
	return c.Status().Update(ctx, w)
}

// patchStatus sends all of s, and no resourceVersion.
func patchStatus(ctx context.Context, c client.Client, w *widget, s status) error {
	return c.Status().Patch(ctx, w, mergePatch(toJSON(map[string]any{"status": s})))
}

// mergeStatus sends only what differs from w.
func mergeStatus(ctx context.Context, c client.Client, w *widget, s status) error {
	patch := client.MergeFrom(w.DeepCopy())
	w.Status = s
	return c.Status().Patch(ctx, w, patch)
}

func applyStatus(ctx context.Context, c client.Client, w *widget, s status) error {
	config := harness.NewWidgetConfig(client.ObjectKeyFromObject(w), nil, &s)
	return c.Status().Patch(ctx, w, applyPatch(toJSON(config)), client.ForceOwnership)
}

// setStatus is a pass that reads the Widget and writes s. It returns the caller's object.
func (r *rig) setStatus(verb statusVerb, s status) *widget {
	r.t.Helper()
	w := r.read()
	r.must(verb(r.ctx, r.c, w, s))
	return w
}

// A blindWrite sets one number of a Widget to 3.
type blindWrite struct {
	send func(ctx context.Context, c client.Client, w *widget) error
	// number returns that number, and drift changes it as someone else.
	number func(*widget) int64
	drift  func(*rig)
}

func writeOfSize(send func(context.Context, client.Client, *widget) error) blindWrite {
	return blindWrite{
		send:   send,
		number: func(w *widget) int64 { return w.Spec.Size },
		drift:  func(r *rig) { r.foreignPatch(`{"spec":{"size":9}}`) },
	}
}

func writeOfCounter(verb statusVerb) blindWrite {
	return blindWrite{
		send: func(ctx context.Context, c client.Client, w *widget) error {
			return verb(ctx, c, w, status{Counter: 3})
		},
		number: func(w *widget) int64 { return w.Status.Counter },
		drift:  func(r *rig) { r.foreignStatusPatch(`{"status":{"counter":9}}`) },
	}
}

func updateSize(ctx context.Context, c client.Client, w *widget) error {
	w.Spec.Size = 3
	return c.Update(ctx, w)
}

// blindWrites carry no resourceVersion, and send the same whatever the caller's object holds.
var blindWrites = map[string]blindWrite{
	"StatusPatch": writeOfCounter(patchStatus),
	"StatusApply": writeOfCounter(applyStatus),
	"Patch": writeOfSize(func(ctx context.Context, c client.Client, w *widget) error {
		return c.Patch(ctx, w, mergePatch(`{"spec":{"size":3}}`))
	}),
	"Apply": writeOfSize(func(ctx context.Context, c client.Client, w *widget) error {
		config := harness.NewWidgetConfig(client.ObjectKeyFromObject(w), &harness.WidgetSpec{Size: 3}, nil)
		return c.Patch(ctx, w, applyPatch(toJSON(config)), client.ForceOwnership)
	}),
}

// settle repeats write until the library should skip it.
func (r *rig) settle(write blindWrite) {
	r.t.Helper()
	repeat(func() { r.must(write.send(r.ctx, r.c, r.read())) })
}

func (r *rig) expectRepaired(write blindWrite) {
	r.t.Helper()
	if got := write.number(r.stored()); got != 3 {
		r.t.Errorf("The server stores %d, want the controller's 3", got)
	}
}

func applyPatch(patch string) client.Patch {
	return client.RawPatch(types.ApplyPatchType, []byte(patch))
}

// manifest returns an object of this kind under the rig's name, with these top-level fields.
func (r *rig) manifest(gvk schema.GroupVersionKind, fields string) string {
	return fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"namespace":%q,"name":%q},%s}`,
		gvk.GroupVersion(), gvk.Kind, r.key.Namespace, r.key.Name, fields)
}

func toJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

var taskGVK = harness.WidgetGVK.GroupVersion().WithKind("Task")

// A task is a custom resource whose conditions have a lastUpdateTime, and whose messages have no limit.
type task struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Status taskStatus `json:"status,omitzero"`
}

type taskStatus struct {
	Conditions []appsv1.DeploymentCondition `json:"conditions,omitempty"`
	Attempts   int64                        `json:"attempts,omitempty"`
}

func (t *task) DeepCopyObject() runtime.Object {
	out := *t
	t.DeepCopyInto(&out.ObjectMeta)
	out.Status.Conditions = slices.Clone(t.Status.Conditions)
	return &out
}

// taskCRD takes any status, except a negative number of attempts.
func taskCRD() *apiextensionsv1.CustomResourceDefinition {
	crd := harness.WidgetCRDNamed(taskGVK.Kind)
	crd.Spec.Versions = crd.Spec.Versions[:1]
	crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"] = apiextensionsv1.JSONSchemaProps{
		Type:                   "object",
		XPreserveUnknownFields: new(true),
		Properties:             map[string]apiextensionsv1.JSONSchemaProps{"attempts": {Type: "integer", Minimum: new(0.0)}},
	}
	return crd
}

// createTask creates a task with this condition, and returns it as the controller reads it.
func (r *rig) createTask(condition appsv1.DeploymentCondition) *task {
	r.t.Helper()
	created := &task{ObjectMeta: r.meta()}
	r.must(r.Client.Create(r.ctx, created))
	created.Status.Conditions = []appsv1.DeploymentCondition{condition}
	r.must(r.Client.Status().Update(r.ctx, created))
	read := &task{}
	r.readInto(read)
	return read
}

func (r *rig) storedTask() *task {
	r.t.Helper()
	stored := &task{}
	r.must(r.Client.Get(r.ctx, r.key, stored))
	return stored
}
