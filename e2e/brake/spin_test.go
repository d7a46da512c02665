package brake_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	crcontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// smallBudget allows 60 quick passes.
var smallBudget = []statusquo.Option{statusquo.WithBrake(statusquo.Budget(2))}

func requeueAfter(d time.Duration) reconcileFunc {
	return func(context.Context, *run, *widget) (reconcile.Result, error) {
		return reconcile.Result{RequeueAfter: d}, nil
	}
}

func callBack(_ context.Context, r *run, w *widget) (reconcile.Result, error) {
	go (*r.queue.Load()).Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(w)})
	return reconcile.Result{RequeueAfter: time.Hour}, nil
}

func paints(color string) reconcileFunc {
	return func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
		if w.Spec.Color == color {
			return reconcile.Result{}, nil
		}
		w.Spec.Color = color
		return reconcile.Result{}, ignoreConflict(r.client.Update(ctx, w))
	}
}

func TestOtherLoopsAreBounded(t *testing.T) {
	t.Parallel()
	recreating := watchingChildren(func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
		child := &widget{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: "child"}}
		if err := r.client.Delete(ctx, child); client.IgnoreNotFound(err) != nil {
			return reconcile.Result{}, err
		}
		return reconcile.Result{}, r.client.Create(ctx, child)
	})
	for name, tc := range map[string]struct {
		controller  controller
		cause, logs string
	}{
		"RequeueAfterThatIsOver": {controller{reconcile: requeueAfter(time.Nanosecond)}, "spin", "RequeueAfter"},
		"Callback":               {controller{reconcile: callBack}, "spin", "callback"},
		"Counter":                {controller{reconcile: writingStatus(func(w *widget) { w.Status.Counter++ })}, "rate", "status.counter"},
		"DeleteAndRecreate":      {recreating, "rate", "deleted"},
		"TwoControllers": {controller{reconcile: paints("red"), setUp: func(r *run, _ *builder.Builder) {
			r.must(builder.ControllerManagedBy(r.mgr).Named("blue").For(&widget{}).
				Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
					w := &widget{}
					if err := r.client.Get(ctx, req.NamespacedName, w); err != nil {
						return reconcile.Result{}, err
					}
					return paints("blue")(ctx, r, w)
				})))
		}}, "", "two writers"},
		"UnwrappedClient": {controller{reconcile: func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
			stamp(w)
			return reconcile.Result{}, ignoreConflict(r.Client.Status().Update(ctx, w))
		}}, "rate", "not wrapped"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := tc.controller
			c.opts = smallBudget
			r := start(t, c)
			r.CreateWidget("w")
			r.awaitLogged(tc.logs)
			r.awaitLogged(r.Namespace + "/w")
			// In a fight, it may be the other controller that waits.
			if tc.cause != "" {
				r.awaitDelayed(tc.cause)
				before, began := r.passes.Load(), time.Now()
				time.Sleep(2 * time.Second)
				if passes := r.passes.Load() - before; passes > 2+int64(time.Since(began).Seconds()) {
					t.Errorf("Got %d passes in %v", passes, time.Since(began))
				}
			}
			r.stop()

			c.unwrapped = true
			asIs := start(t, c)
			asIs.CreateWidget("w")
			asIs.awaitPasses(150)
		})
	}
}

func TestObservedSpinKeepsItsPace(t *testing.T) {
	t.Parallel()
	r := start(t, controller{reconcile: requeueAfter(time.Millisecond), opts: append(smallBudget[:1:1], statusquo.ObserveOnly())})
	r.CreateWidget("w")
	if r.awaitPasses(300); r.delayed("spin") == 0 || len(r.logged()) != 1 {
		t.Errorf("Want the spin counted, and logged once; the log has %q", r.logged())
	}
}

// isChild tells the Widgets that stand for another controller's objects.
func isChild(obj client.Object) bool { return strings.HasPrefix(obj.GetName(), "child") }

// watchingChildren reconciles the Widget "w", and does so again whenever a child changes.
func watchingChildren(reconciler reconcileFunc) controller {
	return controller{
		reconcile: reconciler,
		filter:    predicate.Not(predicate.NewPredicateFuncs(isChild)),
		setUp: func(r *run, b *builder.Builder) {
			b.Watches(&widget{}, handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
				return []reconcile.Request{{NamespacedName: r.Key("w")}}
			}), builder.WithPredicates(predicate.NewPredicateFuncs(isChild)))
		},
	}
}

func TestHealthyWorkKeepsItsPace(t *testing.T) {
	t.Parallel()
	const steps = 80
	// inStep makes a change at a time, and waits for the controller to report it.
	inStep := func(change func(r *run, step int)) func(*run) {
		return func(r *run) {
			for step := 1; step <= steps; step++ {
				change(r, step)
				r.awaitCounter("w", int64(step))
			}
		}
	}
	passes := func(want int64) func(*run) { return func(r *run) { r.awaitPasses(want) } }
	var outside atomic.Int64
	channel := make(chan event.GenericEvent)

	for name, tc := range map[string]struct {
		controller controller
		drive      func(*run)
	}{
		"Poll": {controller{reconcile: requeueAfter(150 * time.Millisecond)}, passes(25)},
		"Backoff": {controller{
			reconcile: func(context.Context, *run, *widget) (reconcile.Result, error) {
				return reconcile.Result{}, errors.New("denied")
			},
			setUp: func(_ *run, b *builder.Builder) {
				b.WithOptions(crcontroller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](time.Millisecond, time.Millisecond)})
			},
		}, passes(steps)},
		"Channel": {controller{
			reconcile: writingStatus(func(w *widget) { w.Status.Counter = outside.Load() }),
			filter:    predicate.GenerationChangedPredicate{},
			setUp: func(_ *run, b *builder.Builder) {
				b.WatchesRawSource(source.Channel(channel, &handler.EnqueueRequestForObject{}))
			},
		}, func(r *run) {
			for range steps {
				before := r.passes.Load()
				outside.Add(1)
				channel <- event.GenericEvent{Object: &widget{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "w"}}}
				r.awaitPasses(before + 1)
			}
		}},
		"StateMachineThatRequeues": {controller{
			reconcile: func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
				if w.Status.Counter >= steps {
					return reconcile.Result{}, nil
				}
				w.Status.Counter++
				w.Status.Details = withEntry(w.Status.Details, fmt.Sprint("step", w.Status.Counter, "At"), time.Now().Format(time.RFC3339))
				// The backoff waits for the cache.
				return reconcile.Result{RequeueAfter: 5 * time.Millisecond}, r.client.Status().Update(ctx, w)
			},
			filter: predicate.GenerationChangedPredicate{},
		}, func(r *run) { r.awaitCounter("w", steps) }},
		"BatchOfGeneratedNames": {controller{
			reconcile: func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
				if r.passes.Load() >= steps {
					return reconcile.Result{}, nil
				}
				child := &widget{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, GenerateName: "child-"}}
				return reconcile.Result{RequeueAfter: time.Millisecond}, r.client.Create(ctx, child)
			},
			filter: predicate.NewPredicateFuncs(func(obj client.Object) bool { return obj.GetName() == "w" }),
		}, passes(steps)},
		"SpecEdits": {
			controller{reconcile: writingStatus(func(w *widget) { w.Status.Counter = w.Spec.Size })},
			inStep(func(r *run, step int) { r.patch(r.Client, "w", fmt.Sprintf(`{"spec":{"size":%d}}`, step)) }),
		},
		"RollingUpdate": {
			watchingChildren(func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
				child := &widget{}
				if err := r.client.Get(ctx, r.Key("child"), child); err != nil {
					return reconcile.Result{}, client.IgnoreNotFound(err)
				}
				return writingStatus(func(w *widget) { w.Status.Counter, w.Status.Phase = child.Status.Counter, child.Status.Phase })(ctx, r, w)
			}),
			inStep(func(r *run, step int) {
				if step == 1 {
					r.CreateWidget("child")
				}
				child := r.GetWidget("child")
				child.Status.Counter, child.Status.Phase = int64(step), []string{"Ready", "Restarting"}[step%2]
				r.must(r.Client.Status().Update(r.t.Context(), child))
			}),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, tc.controller)
			r.CreateWidget("w")
			harness.Eventually(t, "the controller to start", func() bool { return r.passes.Load() > 0 })
			if tc.drive(r); r.delayed("spin")+r.delayed("rate") > 0 || len(r.logged()) > 0 {
				t.Errorf("This was slowed, or called a loop: %q", r.logged())
			}
		})
	}
}
