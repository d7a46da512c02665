package brake_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// startStepping runs a wrapped controller that writes status if step, which edits it, returns true.
func startStepping(t *testing.T, step func(*widget) bool, opts ...statusquo.Option) *run {
	t.Helper()
	return start(t, controller{opts: opts, reconcile: func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
		if !step(w) {
			return reconcile.Result{}, nil
		}
		return reconcile.Result{}, r.client.Status().Update(ctx, w)
	}})
}

func (r *run) patch(c client.Writer, name, patch string) {
	r.t.Helper()
	w := r.GetWidget(name)
	r.must(c.Patch(r.t.Context(), w, client.RawPatch("application/merge-patch+json", []byte(patch))))
}

func countTo(steps int64) func(*widget) bool {
	return func(w *widget) bool {
		w.Status.Counter++
		return w.Status.Counter <= steps
	}
}

func (r *run) awaitCounter(name string, want int64) {
	r.t.Helper()
	harness.Eventually(r.t, fmt.Sprint("step ", want), func() bool { return r.GetWidget(name).Status.Counter == want })
}

func TestStateMachineIsNotSlowed(t *testing.T) {
	t.Parallel()
	const steps = 100
	r := startStepping(t, countTo(steps))
	r.CreateWidget("w")
	if r.awaitCounter("w", steps); r.delayed("rate") > 0 || len(r.logged()) > 0 {
		t.Errorf("The brake engaged: %q", r.logged())
	}
	// This shows that the test can fail.
	tight := startStepping(t, countTo(1_000_000), statusquo.WithBrake(statusquo.BrakeForKind(harness.WidgetGVK.GroupKind(), statusquo.Budget(1))))
	tight.CreateWidget("w")
	tight.awaitLogged("status.counter")
}

func TestManyHealthyObjectsNeverEngageIt(t *testing.T) {
	t.Parallel()
	const count = 200
	r := startStepping(t, countTo(2))
	for i := range count {
		r.CreateWidget(fmt.Sprint("w", i))
	}
	for i := range count {
		r.awaitCounter(fmt.Sprint("w", i), 2)
	}
	if log := r.logged(); len(log) > 0 {
		t.Errorf("The brake engaged: %q", log)
	}
}

func brakedObjects(t *testing.T, mode string) float64 {
	t.Helper()
	return harness.Metric(t, "statusquo_braked_objects", map[string]string{"mode": mode})
}

// This is not parallel, so that it has the gauge and the goroutines to itself.
func TestStopLeavesNothingBehind(t *testing.T) {
	r := start(t, controller{reconcile: stampAnnotation})
	r.CreateWidget("w")
	r.awaitDelayed("empty_echo")
	if braked := brakedObjects(t, "on"); braked != 1 {
		t.Errorf("%v objects count as braked, want 1", braked)
	}
	if r.stop(); brakedObjects(t, "on") != 0 {
		t.Error("The object still counts as braked")
	}
	harness.Eventually(t, "the brake's goroutines to end", func() bool {
		stacks := make([]byte, 16<<20)
		return !strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "statusquo/internal/brake")
	})
}

func TestFallbackFromStatusToUpdateIsBraked(t *testing.T) {
	t.Parallel()
	r := start(t, controller{opts: smallBudget, reconcile: func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
		w.Spec.Size++
		// Like status on a kind that lacks it, this subresource is not found.
		if err := r.client.SubResource("absent").Update(ctx, w.DeepCopy()); !apierrors.IsNotFound(err) {
			return reconcile.Result{}, err
		}
		return reconcile.Result{}, ignoreConflict(r.client.Update(ctx, w))
	}})
	r.CreateWidget("w")
	r.awaitLogged("spec.size")
}
