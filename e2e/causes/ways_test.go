package causes_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/clientgo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

const columns = 5

type queue = workqueue.TypedRateLimitingInterface[string]

// A way is one of the table's columns.
type way struct {
	name     string
	hasBrake bool
	start    func(*run)
}

var ways = [columns]way{
	{"Manager as is", false, func(r *run) { r.startManager(r.NewManager(), predicate.Funcs{}) }},
	{"GenerationChangedPredicate", false, func(r *run) { r.startManager(r.NewManager(), predicate.GenerationChangedPredicate{}) }},
	{"Wrap", true, func(r *run) { r.startManager(statusquo.Wrap(r.NewManager()), predicate.Funcs{}) }},
	{"client-go as is", false, func(r *run) { r.startClientGo(r.Config, func(q queue) queue { return q }) }},
	{"WrapConfig and WrapQueue", true, func(r *run) {
		r.startClientGo(clientgo.WrapConfig(r.Config), func(q queue) queue { return clientgo.WrapQueue(q) })
	}},
}

// A run is one cause by one way.
type run struct {
	*harness.Env
	t            *testing.T
	cause        cause
	passes       atomic.Int64
	delaysBefore float64
}

// start returns after the first pass.
func start(t *testing.T, w way, c cause) *run {
	r := &run{Env: harness.New(t), t: t, cause: c, delaysBefore: delays(t)}
	r.CreateWidget("w")
	w.start(r)
	harness.Eventually(t, "the first pass", func() bool { return r.passes.Load() > 0 })
	return r
}

func (r *run) count() int {
	if r.cause.countsPasses {
		return int(r.passes.Load())
	}
	return r.Requests.Count(harness.Write)
}

// reconcile runs a pass. After a conflict, the newer version's event brings the next one.
func (r *run) reconcile(ctx context.Context, p pass, c writer, w *harness.Widget) {
	r.passes.Add(1)
	if err := p(ctx, c, w); err != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
		r.t.Error(err)
	}
}

type managerWriter struct{ client.Client }

func (c managerWriter) update(ctx context.Context, w *harness.Widget) error { return c.Update(ctx, w) }

func (c managerWriter) updateStatus(ctx context.Context, w *harness.Widget) error {
	return c.Status().Update(ctx, w)
}

func (r *run) startManager(mgr ctrl.Manager, filter predicate.Predicate) {
	c := managerWriter{mgr.GetClient()}
	for _, p := range r.cause.controllers {
		err := ctrl.NewControllerManagedBy(mgr).For(&harness.Widget{}).WithEventFilter(filter).
			Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
				w := &harness.Widget{}
				if err := c.Get(ctx, req.NamespacedName, w); err != nil {
					return reconcile.Result{}, err
				}
				r.reconcile(ctx, p, c, w)
				return reconcile.Result{RequeueAfter: r.cause.requeueAfter}, nil
			}))
		if err != nil {
			r.t.Fatal(err)
		}
	}
	r.Start(mgr)
}

type dynamicWriter struct{ dynamic.ResourceInterface }

func (c dynamicWriter) update(ctx context.Context, w *harness.Widget) error { return c.put(ctx, w) }

func (c dynamicWriter) updateStatus(ctx context.Context, w *harness.Widget) error {
	return c.put(ctx, w, "status")
}

func (c dynamicWriter) put(ctx context.Context, w *harness.Widget, subresource ...string) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(w)
	if err == nil {
		_, err = c.Update(ctx, &unstructured.Unstructured{Object: content}, metav1.UpdateOptions{}, subresource...)
	}
	return err
}

// startClientGo runs an informer, and a work queue for each controller.
func (r *run) startClientGo(cfg *rest.Config, wrapQueue func(queue) queue) {
	ctx, widgets := r.t.Context(), harness.WidgetGVK.GroupVersion().WithResource("widgets")
	dyn := dynamic.NewForConfigOrDie(cfg)
	informer := dynamicinformer.NewFilteredDynamicInformer(dyn, widgets, r.Namespace, 0, nil, nil).Informer()
	var running sync.WaitGroup
	r.t.Cleanup(running.Wait)
	for _, p := range r.cause.controllers {
		queue := wrapQueue(workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]()))
		r.t.Cleanup(queue.ShutDown)
		key := r.Key("w").String()
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: func(any) { queue.Add(key) }, UpdateFunc: func(_, _ any) { queue.Add(key) },
		}); err != nil {
			r.t.Fatal(err)
		}
		running.Go(func() {
			for _, stop := queue.Get(); !stop; _, stop = queue.Get() {
				cached, _, _ := informer.GetStore().GetByKey(key)
				w := &harness.Widget{}
				if err := runtime.DefaultUnstructuredConverter.FromUnstructured(cached.(*unstructured.Unstructured).Object, w); err != nil {
					r.t.Error(err)
				}
				if r.reconcile(ctx, p, dynamicWriter{dyn.Resource(widgets).Namespace(r.Namespace)}, w); r.cause.requeueAfter > 0 {
					queue.AddAfter(key, r.cause.requeueAfter)
				}
				queue.Done(key)
			}
		})
	}
	running.Go(func() { informer.RunWithContext(ctx) })
}
