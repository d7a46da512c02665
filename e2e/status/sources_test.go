package status_test

import (
	"context"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/statuswriter"
)

// These tests are of baselines that differ from what the controller itself sees.

func TestBaselineMayNotLagBehindWhatTheControllerSaw(t *testing.T) {
	t.Parallel()
	for _, saw := range []bool{false, true} {
		r := newRig(t)
		c := statuswriter.WrapClient(metadataFrom{r.cache, r.Client})
		r.settle(c, apply, phase("A"))
		r.must(update(r, r.Client, phase("drift")))
		if saw {
			partial := &metav1.PartialObjectMetadata{}
			partial.SetGroupVersionKind(r.gvk)
			r.must(c.Get(t.Context(), r.key, partial))
		}
		r.must(apply(r, c, phase("A")))
		if repaired := r.stored().Status.Phase == "A"; repaired != saw {
			t.Errorf("The controller saw the drift: %t; repaired: %t", saw, repaired)
		}
	}
}

func TestBaselineMayNotLagBehindTheAPIReader(t *testing.T) {
	t.Parallel()
	for name, read := range map[string]func(*rig, client.Reader) error{
		"None": nil,
		"Get":  func(r *rig, c client.Reader) error { return c.Get(t.Context(), r.key, &widget{}) },
		"List": func(r *rig, c client.Reader) error {
			return c.List(t.Context(), &harness.WidgetList{}, client.InNamespace(r.Namespace))
		},
	} {
		r := newRig(t)
		mgr := r.startWrapped(func(o *manager.Options) { o.Client.Cache = &client.CacheOptions{Reader: r.cache} })
		c := mgr.GetClient()
		r.settle(c, apply, phase("A"))
		r.must(update(r, r.Client, phase("drift")))
		if read != nil {
			r.must(read(r, mgr.GetAPIReader()))
		}
		r.must(apply(r, c, phase("A")))
		if repaired := r.stored().Status.Phase == "A"; repaired != (read != nil) {
			t.Errorf("The controller's read: %s; repaired: %t", name, repaired)
		}
	}
}

type metadataFrom struct {
	client.Client
	fresh client.Reader
}

func (c metadataFrom) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if _, partial := obj.(*metav1.PartialObjectMetadata); partial {
		return c.fresh.Get(ctx, key, obj, opts...)
	}
	return c.Client.Get(ctx, key, obj, opts...)
}

func TestWholeObjectIsNotSwappedForATrimmedOneAfterARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	w := r.stored()
	w.Spec.Color = "precious"
	r.must(r.Client.Update(t.Context(), w))
	r.must(update(r, r.Client, phase("A")))
	c := r.startWrapped(transformed(func(w *widget) { w.Spec.Color = "" })).GetClient()
	r.awaitCache(c)
	w = r.stored()
	if r.must(c.Status().Update(t.Context(), w)); w.Spec.Color != "precious" {
		t.Error("The caller's object lost a field, which its next update would delete")
	}
}

func readYourWrites(o *manager.Options) {
	o.Client.Cache = &client.CacheOptions{EnableReadYourWritesConsistency: new(true)}
}

func TestBaselineDoesNotWaitForTheCache(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.startWrapped(func(o *manager.Options) {
		readYourWrites(o)
		o.Cache.DefaultLabelSelector = labels.SelectorFromSet(labels.Set{"a": "b"})
	}).GetClient()
	r.must(client.IgnoreNotFound(c.Get(t.Context(), r.key, &widget{})))
	w := &widget{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "never-cached"}}
	r.must(c.Create(t.Context(), w))
	ctx, cancel := context.WithTimeout(t.Context(), harness.Timeout)
	defer cancel()
	w.Status = phase("A")
	r.must(c.Status().Update(ctx, w))
}

func TestTypedApplyIsStillReadBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.startWrapped(readYourWrites).GetClient()
	for _, want := range []string{"A", "B", "A"} {
		if r.must(applyTyped(r, c, phase(want))); r.get(c).Status.Phase != want {
			t.Errorf("A read did not wait for the apply of %s", want)
		}
	}
	if got := r.Requests.Count(harness.Watch); got != 1 {
		t.Errorf("There are %d watches, want 1", got)
	}
}

// An oddWidget is a Go type for Widgets that respells its phase, always has a
// counter, and knows no other field.
type oddWidget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Phase   *metav1.Duration `json:"phase,omitempty"`
		Counter int64            `json:"counter"`
	} `json:"status"`
}

func (w *oddWidget) DeepCopyObject() runtime.Object {
	data, _ := json.Marshal(w)
	clone := &oddWidget{}
	_ = json.Unmarshal(data, clone)
	return clone
}

func (r *rig) oddClient() (client.Client, *oddWidget) {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypeWithName(r.gvk, &oddWidget{})
	metav1.AddToGroupVersion(scheme, r.gvk.GroupVersion())
	bare, err := client.New(r.Config, client.Options{Scheme: scheme, Mapper: r.Mapper})
	r.must(err)
	c, w := statuswriter.WrapClient(bare), &oddWidget{}
	r.must(c.Get(r.t.Context(), r.key, w))
	return c, w
}

func TestGoTypeHidesNothingFromAnUnstructuredApply(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ status, drift harness.WidgetStatus }{
		"Respelt": {status: phase("5m"), drift: phase("300s")},
		"Unknown": {status: harness.WidgetStatus{LastError: "denied"}, drift: harness.WidgetStatus{LastError: "other"}},
	} {
		r := newRig(t)
		c, _ := r.oddClient()
		pass := func() {
			u := r.intent(tc.status)
			r.must(c.Status().Apply(t.Context(), client.ApplyConfigurationFromUnstructured(u), owner, client.ForceOwnership))
			if diff := cmp.Diff(r.intent(tc.status).Object["status"], u.Object["status"]); diff != "" {
				t.Errorf("%s: the caller's status (-applied +got):\n%s", name, diff)
			}
		}
		pass()
		if got := r.sentByQuick(pass); slices.ContainsFunc(got, harness.Write) {
			t.Errorf("%s: the same apply again sent %v, want no write", name, got)
		}

		// The Go type shows no difference.
		r.must(update(r, r.Client, tc.drift))
		pass()
		if diff := cmp.Diff(tc.status, r.stored().Status); diff != "" {
			t.Errorf("%s: drift was not repaired:\n%s", name, diff)
		}
	}
}

func TestNewZeroFieldIsStored(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.must(apply(r, r.Client, phase(time.Second.String())))
	for i, want := range []int{1, 0} { // An upgrade, and a restart.
		c, w := r.oddClient()
		if got := r.writes(func() { r.must(inNewProcess(c).Status().Update(t.Context(), w)) }); got != want {
			t.Errorf("Start %d sent %d requests, want %d", i+1, got, want)
		}
	}
}

func TestEmptyStatusIsRemoved(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.wrap()
	r.settle(c, apply, harness.WidgetStatus{})
	r.settle(c, update, harness.WidgetStatus{}) // The Go type omits it.
	u := r.empty()
	if r.must(r.Client.Get(t.Context(), r.key, u)); u.Object["status"] != nil {
		t.Errorf("The server still stores the status %v", u.Object["status"])
	}
}

func TestStrippedCacheDoesNotHideAFieldToDrop(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.startWrapped(transformed(func(w *widget) { w.ManagedFields = nil })).GetClient()
	r.must(apply(r, c, phase("A")))
	more := r.intent(harness.WidgetStatus{Phase: "A", Counter: 1})
	r.must(c.Status().Apply(t.Context(), client.ApplyConfigurationFromUnstructured(more), owner)) // Not forced, so of another shape.
	r.awaitCache(c)
	if r.must(apply(r, c, phase("A"))); r.stored().Status.Counter != 0 {
		t.Error("A field that the intent dropped is still stored")
	}
}
