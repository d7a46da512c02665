// Package brake_test checks on a real API server that the brake ends loops, and that
// it does no harm. Package internal/brake follows its waits for hours, on the virtual clock.
package brake_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

type (
	widget = harness.Widget
	queue  = workqueue.TypedRateLimitingInterface[reconcile.Request]
)

// A controller describes one for Widgets, and its manager.
type controller struct {
	reconcile func(context.Context, *run, *widget) (reconcile.Result, error)
	// filter, if set, is the predicate of the controller's main watch.
	filter predicate.Predicate
	// setUp, if set, may add watches, and other controllers to the manager.
	setUp       func(*run, *builder.Builder)
	unwrapped   bool
	opts        []statusquo.Option
	managerOpts []func(*manager.Options)
}

// A run is a manager with such a controller.
type run struct {
	*harness.Env
	t      *testing.T
	name   string
	mgr    manager.Manager
	client client.Client
	stop   func()
	passes atomic.Int64
	// queue is the controller's, as its sources get it.
	queue atomic.Pointer[queue]

	mu  sync.Mutex
	log []string
}

func start(t *testing.T, c controller) *run {
	t.Helper()
	r := &run{Env: harness.New(t), t: t}
	r.name, r.mgr = r.Namespace, r.NewManager(c.managerOpts...)
	if !c.unwrapped {
		logger := funcr.New(func(_, line string) { r.locked(func() { r.log = append(r.log, line) }) }, funcr.Options{})
		r.mgr = statusquo.Wrap(r.mgr, append(slices.Clip(c.opts), statusquo.WithLogger(logger))...)
	}
	r.client = r.mgr.GetClient()

	var filters []predicate.Predicate
	if c.filter != nil {
		filters = append(filters, c.filter)
	}
	b := builder.ControllerManagedBy(r.mgr).Named(r.name).For(&widget{}, builder.WithPredicates(filters...)).
		WatchesRawSource(source.Func(func(_ context.Context, q queue) error { r.queue.Store(&q); return nil }))
	if c.setUp != nil {
		c.setUp(r, b)
	}
	r.must(b.Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		defer r.passes.Add(1)
		w := &widget{}
		if err := r.client.Get(ctx, req.NamespacedName, w); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		return c.reconcile(ctx, r, w)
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

// logged returns the library's lines at info level.
func (r *run) logged() (log []string) {
	r.locked(func() { log = slices.Clone(r.log) })
	return log
}

func (r *run) awaitPasses(want int64) {
	r.t.Helper()
	harness.Eventually(r.t, fmt.Sprint(want, " passes"), func() bool { return r.passes.Load() >= want })
}

func (r *run) awaitLogged(text string) {
	r.t.Helper()
	harness.Eventually(r.t, "the log to say "+text, func() bool { return strings.Contains(strings.Join(r.logged(), "\n"), text) })
}

// awaitLull returns the number of passes once there has been none for a while. On a
// slow machine it may return early, which cannot break an upper bound.
func (r *run) awaitLull() (passes int64) {
	r.t.Helper()
	harness.Eventually(r.t, "the controller to be idle", func() bool {
		passes = r.passes.Load()
		time.Sleep(700 * time.Millisecond)
		return passes == r.passes.Load()
	})
	return passes
}

// delayed returns how many of the controller's requests were delayed for this cause, in any mode.
func (r *run) delayed(cause string) float64 {
	return harness.Metric(r.t, "statusquo_delayed_requests_total", map[string]string{"controller": r.name, "cause": cause})
}

func (r *run) awaitDelayed(cause string) {
	r.t.Helper()
	harness.Eventually(r.t, "a delay for "+cause, func() bool { return r.delayed(cause) > 0 })
}
