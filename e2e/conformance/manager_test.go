package conformance_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/dependent"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// control starts a controller that hands each pass the object as the manager's client reads it.
func control[T client.Object](r *run, empty func() T, pass func(context.Context, T) error, predicates ...predicate.Predicate) {
	reconciler := func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		obj := empty()
		if err := r.mgr.GetClient().Get(ctx, req.NamespacedName, obj); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		return reconcile.Result{}, pass(ctx, obj)
	}
	r.must(builder.ControllerManagedBy(r.mgr).For(empty(), builder.WithPredicates(predicates...)).Complete(reconcile.Func(reconciler)))
}

func newWidget() *harness.Widget { return &harness.Widget{} }

// storedLate is a controller that has no reason to write again after a write that is deferred.
func storedLate(filter predicate.Predicate) scenario {
	return scenario{
		reason:  "Text that was deferred is stored in the end, whatever the controller's predicates.",
		subject: widgets,
		steps: func(r *run) {
			text := func(size int64) string { return failure("denied", int(size)) }
			control(r, newWidget, func(ctx context.Context, w *harness.Widget) error {
				if w.Status.ObservedGeneration == w.Generation {
					return nil
				}
				w.Status.ObservedGeneration = w.Generation
				if err := r.mgr.GetClient().Status().Update(ctx, w); err != nil {
					return err
				}
				// Until the cache shows that write, the next is in doubt and would be sent at once.
				r.catchUp()
				w.Status.LastError = text(w.Spec.Size)
				return r.mgr.GetClient().Status().Update(ctx, w)
			}, filter)
			awaitText := func(size int64) {
				harness.Eventually(r.t, "the text to be stored", func() bool { return stored(r, newWidget()).Status.LastError == text(size) })
			}
			awaitText(1)
			r.foreignWrite(fields{"spec": fields{"size": 2}})
			awaitText(2)
			if got := r.wire.lateWrites(); r.mode == wrapped && got != 1 {
				r.t.Errorf("Sent %d late writes, want 1", got)
			}
		},
	}
}

var smallBudget = []statusquo.Option{statusquo.WithBrake(statusquo.Budget(5), statusquo.MaxDelay(time.Hour))}

// countTo writes a counter once a pass, and reads it back with no wait for the cache.
func countTo(r *run, c client.Client, n int) {
	for range n {
		w := newWidget()
		r.must(c.Get(r.ctx, r.key, w))
		w.Status.Counter++
		r.succeeded("count", w, c.Status().Update(r.ctx, w))
	}
}

// applyWithoutNamespace leaves it to c to say where the object is.
func applyWithoutNamespace(r *run, c client.Client) {
	config := func(spec *harness.WidgetSpec, status *harness.WidgetStatus) *harness.WidgetConfig {
		r.catchUp()
		config := harness.NewWidgetConfig(r.key, spec, status)
		config.Namespace, config.Kind = nil, new(doodads.gvk.Kind)
		return config
	}
	for _, n := range []int64{5, 5, 5, 6} {
		spec := config(&harness.WidgetSpec{Size: n}, nil)
		r.succeeded("apply", spec, c.Apply(r.ctx, spec, owner, client.ForceOwnership))
		status := config(nil, &harness.WidgetStatus{Counter: n})
		r.succeeded("apply status", status, c.Status().Apply(r.ctx, status, owner))
	}
}

// managerScenarios need the manager's cache or its controllers.
var managerScenarios = map[string]scenario{
	"LateWrite/GenerationChanged":      storedLate(predicate.GenerationChangedPredicate{}),
	"LateWrite/ResourceVersionChanged": storedLate(predicate.ResourceVersionChangedPredicate{}),
	"LateWrite/DependentChanged":       storedLate(dependent.Changed()),
	"ApplyInANamespaceThatIsNotRead": {
		reason:  "The library starts no informer: in a namespace where the controller may only write, it would never sync.",
		subject: widgets,
		manager: func(r *run, o *manager.Options) {
			o.Cache.DefaultNamespaces[r.key.Namespace+"-b"] = cache.Config{}
		},
		steps: func(r *run) {
			r.create(gadgets)
			r.must(r.client.Get(r.ctx, r.key, &gadget{}))
			elsewhere := client.ObjectKey{Namespace: r.key.Namespace + "-b", Name: "a"}
			for range 3 {
				obj := gadgets.object(elsewhere, fields{"spec": sized(1)})
				r.succeeded("apply", obj, r.client.Apply(r.ctx, client.ApplyConfigurationFromUnstructured(obj), owner))
			}
		},
	},
	"KindThatIsOnlyWritten": {
		reason:  "The library neither reads nor watches a kind that the controller only writes.",
		subject: widgets,
		steps: func(r *run) {
			r.create(gadgets)
			for range 3 {
				g := &gadget{}
				g.Namespace, g.Name, g.Status.Message = r.key.Namespace, r.key.Name, "up"
				r.succeeded("patch", g, r.client.Status().Patch(r.ctx, g, client.Merge))
			}
		},
	},
	"NamespacedClientBeneath": {
		reason:  "A namespaced client sets the namespace of the caller's own apply configuration.",
		subject: doodads,
		manager: func(r *run, o *manager.Options) {
			o.NewClient = func(cfg *rest.Config, options client.Options) (client.Client, error) {
				c, err := client.New(cfg, options)
				return client.NewNamespacedClient(c, r.key.Namespace), err
			}
		},
		steps: func(r *run) { applyWithoutNamespace(r, r.client) },
	},
	"NamespacedClientAbove": {
		reason:  "Other wrappers work on top of the wrapped client.",
		subject: doodads,
		steps:   func(r *run) { applyWithoutNamespace(r, client.NewNamespacedClient(r.client, r.key.Namespace)) },
	},
	"ReadYourWrites/ManagersClient": {
		reason:  "A read that waits for the controller's own write does not wait for the brake.",
		subject: widgets, options: smallBudget,
		manager: func(_ *run, o *manager.Options) { o.Client.Cache.EnableReadYourWritesConsistency = new(true) },
		steps:   func(r *run) { countTo(r, r.client, 30) },
	},
	"ReadYourWrites/OnTheWrappedCache": {
		reason:  "A read that waits for the controller's own write does not wait for the brake.",
		subject: widgets, options: smallBudget,
		steps: func(r *run) {
			c, err := client.New(r.mgr.GetConfig(), client.Options{
				Scheme: r.env.Scheme, Mapper: r.env.Mapper,
				Cache: &client.CacheOptions{Reader: r.mgr.GetCache(), EnableReadYourWritesConsistency: new(true)},
			})
			r.must(err)
			countTo(r, c, 30)
		},
	},
	"HandlerSeesEveryVersion": {
		reason:  "Only the controller that wrote misses an event. Any other handler gets each version, in order.",
		subject: widgets,
		steps: func(r *run) {
			var mu sync.Mutex
			var seen []string
			see := func(obj any) {
				mu.Lock()
				defer mu.Unlock()
				seen = append(seen, obj.(client.Object).GetResourceVersion())
			}
			hasSeenTheStored := func() bool {
				version := stored(r, newWidget()).ResourceVersion
				mu.Lock()
				defer mu.Unlock()
				return slices.Contains(seen, version)
			}
			informer, err := r.mgr.GetCache().GetInformer(r.ctx, newWidget())
			r.must(err)
			_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: see, UpdateFunc: func(_, obj any) { see(obj) }})
			r.must(err)
			harness.Eventually(r.t, "the first event", hasSeenTheStored)
			for at := range 8 {
				updateStatus(r, newWidget(), func(w *harness.Widget) {
					w.Status.Details = map[string]string{"lastSyncTime": minute(at).Format(time.RFC3339)}
				})
			}
			harness.Eventually(r.t, "the last event", hasSeenTheStored)
			r.note("versions", seen)
		},
	},
	"StateMachineWithoutAStatusSubresource": {
		reason:  "A controller that falls back from Status().Update to Update takes every step, and no event of it is held.",
		subject: gizmos,
		steps: func(r *run) {
			const last = 10
			held := heldEvents(r)
			control(r, func() *gizmo { return &gizmo{} }, func(ctx context.Context, g *gizmo) error {
				if g.Status.Counter == last {
					return nil
				}
				g.Status.Counter++
				if err := r.mgr.GetClient().Status().Update(ctx, g); !apierrors.IsNotFound(err) {
					return fmt.Errorf("a Gizmo should have no status subresource: %w", err)
				}
				return r.mgr.GetClient().Update(ctx, g)
			})
			harness.Eventually(r.t, "the last step", func() bool { return stored(r, &gizmo{}).Status.Counter == last })
			if heldEvents(r) != held {
				r.t.Error("The brake held an event")
			}
		},
	},
}

// heldEvents returns how many events of the subject's kind the brake has delayed in this process.
func heldEvents(r *run) float64 {
	return harness.Metric(r.t, "statusquo_held_events_total", map[string]string{"kind": r.scenario.subject.gvk.Kind, "mode": "on"})
}

func TestManager(t *testing.T) { check(t, managerScenarios, typedCached) }
