// Package brake_test checks, on a real API server, that the brake does no harm.
// What it does to loops is in package loops.
package brake_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/google/uuid"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/statuswriter"
)

func TestMain(m *testing.M) { harness.Main(m) }

type widget = harness.Widget

// A run is a wrapped manager with one controller, whose predicate keeps what it sees.
type run struct {
	*harness.Env
	t    *testing.T
	mgr  manager.Manager
	stop func()

	mu      sync.Mutex
	updates []event.UpdateEvent
	log     []string
}

// start runs a controller that writes status if step, which edits it, returns true.
func start(t *testing.T, step func(*widget) bool, opts ...statusquo.Option) *run {
	t.Helper()
	r := &run{Env: harness.New(t), t: t}
	r.mgr = statusquo.Wrap(r.NewManager(func(o *manager.Options) {
		o.Logger = funcr.New(func(name, line string) {
			if name == "statusquo" {
				r.locked(func() { r.log = append(r.log, line) })
			}
		}, funcr.Options{})
	}), opts...)
	c := r.mgr.GetClient()
	r.must(ctrl.NewControllerManagedBy(r.mgr).For(&widget{}).
		WithEventFilter(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
			r.locked(func() { r.updates = append(r.updates, e) })
			return true
		}}).
		Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			w := &widget{}
			if err := c.Get(ctx, req.NamespacedName, w); err != nil || !step(w) {
				return reconcile.Result{}, client.IgnoreNotFound(err)
			}
			return reconcile.Result{}, c.Status().Update(ctx, w)
		})))
	r.stop = r.Start(r.mgr)
	return r
}

func (r *run) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *run) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *run) episodes() (log []string) {
	r.locked(func() { log = slices.Clone(r.log) })
	return log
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
	r := start(t, countTo(25))
	r.CreateWidget("w")
	if r.awaitCounter("w", 25); len(r.episodes()) > 0 {
		t.Errorf("The brake engaged: %q", r.episodes())
	}
	tight := start(t, countTo(25), statusquo.WithBrake(statusquo.Budget(10)))
	tight.CreateWidget("w")
	harness.Eventually(t, "a smaller budget to engage the brake", func() bool { return len(tight.episodes()) > 0 })
}

// With the default delay this takes minutes, which internal/brake measures on a virtual clock.
func TestLongStateMachineFinishes(t *testing.T) {
	t.Parallel()
	r := start(t, countTo(100), statusquo.WithBrake(statusquo.BrakeForKind(harness.WidgetGVK.GroupKind(), statusquo.MaxDelay(50*time.Millisecond))))
	r.CreateWidget("w")
	if r.awaitCounter("w", 100); len(r.episodes()) == 0 {
		t.Error("The brake never engaged")
	}
}

func TestThousandHealthyObjectsNeverEngageIt(t *testing.T) {
	t.Parallel()
	const count = 1000
	r := start(t, countTo(2))
	for i := range count {
		r.CreateWidget(fmt.Sprint("w", i))
	}
	for i := range count {
		r.awaitCounter(fmt.Sprint("w", i), 2)
	}
	if log := r.episodes(); len(log) > 0 {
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
	r := start(t, func(*widget) bool { return false }, opts...)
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
	if log := r.episodes(); len(log) != 1 || !strings.Contains(log[0], "status.counter") || !strings.Contains(log[0], "IgnorePaths") {
		t.Errorf("Want one line with the field and the fix, but got %q", log)
	}
}

func brakedObjects(t *testing.T, mode string) (objects float64) {
	t.Helper()
	families, err := metrics.Registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			if family.GetName() == "statusquo_braked_objects" && m.GetLabel()[2].GetValue() == mode {
				objects += m.GetGauge().GetValue()
			}
		}
	}
	return objects
}

func TestObserveOnlyReportsWithoutHolding(t *testing.T) {
	t.Parallel()
	r := startHeld(t, statusquo.ObserveOnly())
	version := r.churn(1)
	if r.awaitHandler(); !r.saw(atVersion(version)) || len(r.episodes()) != 1 || brakedObjects(t, "observe") != 1 {
		t.Errorf("Want the event passed, and the object logged and counted; the log has %q", r.episodes())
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

func TestControllerWithoutRequeueIsWoken(t *testing.T) {
	t.Parallel()
	fail := func(w *widget) bool {
		w.Status.LastError = "access denied, RequestID: " + uuid.NewString()
		return true
	}
	woken := start(t, fail, statusquo.WithStatus(statuswriter.RefreshAfter(2*time.Second)))
	asleep := start(t, fail)
	for _, r := range []*run{asleep, woken} {
		r.CreateWidget("w")
		harness.Eventually(t, "the error", func() bool { return r.GetWidget("w").Status.LastError != "" })
	}
	harness.Eventually(t, "two refreshes", func() bool { return woken.Requests.Count(harness.StatusWrite) >= 3 })
	if asleep.Requests.Count(harness.StatusWrite) != 1 {
		t.Errorf("Before its refresh time, a controller wrote %d times", asleep.Requests.Count(harness.StatusWrite))
	}
	woken.locked(func() {
		if !slices.ContainsFunc(woken.updates, func(e event.UpdateEvent) bool {
			return e.ObjectOld.GetResourceVersion() == e.ObjectNew.GetResourceVersion()
		}) {
			t.Error("No resync event was raised")
		}
	})
}
