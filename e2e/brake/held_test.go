package brake_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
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

func (r *run) saw(matches func(*widget) bool) (saw bool) {
	r.locked(func() {
		saw = slices.ContainsFunc(r.updates, func(e event.UpdateEvent) bool { return matches(e.ObjectNew.(*widget)) })
	})
	return saw
}

func (r *run) patch(c client.Writer, name, patch string) *widget {
	r.t.Helper()
	w := r.GetWidget(name)
	r.must(c.Patch(r.t.Context(), w, client.RawPatch("application/merge-patch+json", []byte(patch))))
	return w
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

func TestShortStateMachineIsNotSlowed(t *testing.T) {
	t.Parallel()
	r := startStepping(t, countTo(25))
	r.CreateWidget("w")
	if r.awaitCounter("w", 25); len(r.logged()) > 0 {
		t.Errorf("The brake engaged: %q", r.logged())
	}
	tight := startStepping(t, countTo(25), statusquo.WithBrake(statusquo.Budget(10)))
	tight.CreateWidget("w")
	harness.Eventually(t, "a smaller budget to engage the brake", func() bool { return len(tight.logged()) > 0 })
}

// With the default delay this takes minutes, which internal/brake measures on a virtual clock.
func TestLongStateMachineFinishes(t *testing.T) {
	t.Parallel()
	r := startStepping(t, countTo(100), statusquo.WithBrake(statusquo.BrakeForKind(harness.WidgetGVK.GroupKind(), statusquo.MaxDelay(50*time.Millisecond))))
	r.CreateWidget("w")
	if r.awaitCounter("w", 100); len(r.logged()) == 0 {
		t.Error("The brake never engaged")
	}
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

// churn writes the counter through the wrapped client, and returns the new version.
func (r *run) churn(counter int) string {
	r.t.Helper()
	w := r.GetWidget("w")
	w.Status.Counter = int64(counter)
	r.must(r.mgr.GetClient().Status().Update(r.t.Context(), w))
	return w.ResourceVersion
}

func atVersion(version string) func(*widget) bool {
	return func(w *widget) bool { return w.ResourceVersion == version }
}

// startHeld returns a run whose Widget "w" is deep into an episode, so that its
// next event is held for the longest delay: longer than any test waits.
func startHeld(t *testing.T, opts ...statusquo.Option) *run {
	t.Helper()
	opts = append(opts, statusquo.WithBrake(statusquo.Budget(1), statusquo.MaxDelay(time.Hour)))
	r := startStepping(t, func(*widget) bool { return false }, opts...)
	r.CreateWidget("w")
	r.CreateWidget("other")
	r.patch(r.Client, "w", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	r.awaitHandler()
	for i := range 30 {
		// Each new key flushes what is held, and the delay doubles without being waited for.
		r.churn(100 + i)
		flush := r.patch(r.Client, "w", fmt.Sprintf(`{"metadata":{"labels":{"round-%d":""}}}`, i))
		harness.Eventually(t, "a new label", func() bool { return r.saw(atVersion(flush.ResourceVersion)) })
	}
	return r
}

// awaitHandler returns once all earlier events have reached the brake. It shows,
// too, that other objects are not held.
func (r *run) awaitHandler() {
	r.t.Helper()
	harness.Eventually(r.t, "another object's event", func() bool {
		version := r.patch(r.Client, "other", fmt.Sprintf(`{"spec":{"color":%q}}`, uuid.NewString())).ResourceVersion
		for range 100 {
			if time.Sleep(10 * time.Millisecond); r.saw(atVersion(version)) {
				return true
			}
		}
		return false // The controller may not have been watching yet.
	})
}

func TestOtherChangesReachAHeldObjectAtOnce(t *testing.T) {
	t.Parallel()
	r := startHeld(t)
	for _, change := range []struct {
		name string
		make func() *widget
	}{
		{"a spec edit", func() *widget { return r.patch(r.Client, "w", `{"spec":{"size":3}}`) }},
		{"a pause", func() *widget {
			return r.patch(r.Client, "w", `{"metadata":{"annotations":{"crossplane.io/paused":"true"}}}`)
		}},
		{"another status field", func() *widget {
			w := r.GetWidget("w")
			w.Status.Phase = "Failover"
			r.must(r.Client.Status().Update(t.Context(), w))
			return w
		}},
		{"a deletion", func() *widget {
			r.must(r.Client.Delete(t.Context(), r.GetWidget("w")))
			return r.GetWidget("w")
		}},
	} {
		r.churn(1)
		b, a := r.churn(2), r.churn(1)
		if r.awaitHandler(); r.saw(atVersion(b)) {
			t.Fatalf("Before %s, nothing was held", change.name)
		}
		version := change.make().ResourceVersion
		harness.Eventually(t, change.name, func() bool { return r.saw(atVersion(version)) })
		var got []string
		r.locked(func() {
			for _, e := range r.updates[len(r.updates)-3:] {
				got = append(got, e.ObjectNew.GetResourceVersion())
			}
		})
		if want := []string{b, a, version}; !slices.Equal(got, want) {
			t.Errorf("With %s, the predicate saw versions %v, want %v", change.name, got, want)
		}
	}
	if log := r.logged(); len(log) != 1 || !strings.Contains(log[0], "status.counter") || !strings.Contains(log[0], `"advice"="`) {
		t.Errorf("Want one line with the field and advice, but got %q", log)
	}
}

func brakedObjects(t *testing.T, mode string) float64 {
	t.Helper()
	return metric(t, "statusquo_braked_objects", map[string]string{"mode": mode})
}

// This is not parallel, so that it has the gauge to itself.
func TestObserveOnlyReportsWithoutHolding(t *testing.T) {
	r := startHeld(t, statusquo.ObserveOnly())
	version := r.churn(1)
	if r.awaitHandler(); !r.saw(atVersion(version)) || len(r.logged()) != 1 || brakedObjects(t, "observe") != 1 {
		t.Errorf("Want the event passed, and the object logged and counted; the log has %q", r.logged())
	}
}

// This is not parallel, so that it has the gauge and the goroutines to itself.
func TestRemovalAndStopLeaveNothingBehind(t *testing.T) {
	r := startHeld(t)
	informer, err := statusquo.Wrap(struct{ manager.Manager }{r.mgr}).GetCache().GetInformer(t.Context(), &widget{})
	r.must(err)
	handle, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{})
	r.must(err)
	r.must(informer.RemoveEventHandler(handle))
	last := r.churn(1)
	if r.awaitHandler(); r.saw(atVersion(last)) || brakedObjects(t, "on") != 1 {
		t.Fatal("Nothing is held")
	}
	if r.stop(); !r.saw(atVersion(last)) || brakedObjects(t, "on") != 0 {
		t.Error("The last event was lost, or the object still counts as braked")
	}
	harness.Eventually(t, "the brake's goroutines to end", func() bool {
		stacks := make([]byte, 16<<20)
		return !strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "statusquo/internal/brake")
	})
}

func TestFallbackFromStatusToUpdateIsBraked(t *testing.T) {
	t.Parallel()
	r := start(t, controller{opts: strict, reconcile: func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
		w.Spec.Size++
		// Like status on a kind that lacks it, this subresource is not found.
		if err := r.client.SubResource("absent").Update(ctx, w.DeepCopy()); !apierrors.IsNotFound(err) {
			return reconcile.Result{}, err
		}
		return reconcile.Result{}, ignoreConflict(r.client.Update(ctx, w))
	}})
	r.CreateWidget("w")
	harness.Eventually(t, "the brake to engage", func() bool { return len(r.logged()) > 0 })
}
