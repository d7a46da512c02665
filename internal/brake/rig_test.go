package brake_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/statusquo/statusquo"
)

func init() { log.SetLogger(logr.Discard()) }

// A pass is the body of a reconciler, which has got its Job.
type pass func(context.Context, *rig, *Job) (reconcile.Result, error)

// A setup describes a manager with one controller of Jobs.
type setup struct {
	pass pass
	// second, if set, is another controller of the same manager.
	second pass
	filter predicate.Predicate
	// before, if set, is put in front of the reconciler.
	before     func(reconcile.Reconciler) reconcile.Reconciler
	plainQueue bool
	lag        time.Duration
	unwrapped  bool
	opts       []statusquo.Option
}

// A rig runs a real manager, informer and controller against a server in memory. It
// uses only the library's public API, and must be started in a synctest bubble.
type rig struct {
	*server
	t *testing.T
	// name is that of the controller, and of the first Job.
	name string
	// client is the manager's. direct is one that is never wrapped.
	client, direct client.Client
	channel        chan event.GenericEvent
	queue          workqueue.TypedRateLimitingInterface[reconcile.Request]
	// passes counts those for the first Job, and allPasses those for any.
	passes, allPasses atomic.Int64
	isStopping        atomic.Bool
	stop              func()

	logMu sync.Mutex
	log   []string
}

// rigs makes names unique, since the library's ledger and metrics are one for the process.
var rigs atomic.Int64

func start(t *testing.T, s setup) *rig {
	t.Helper()
	r := &rig{
		server:  &server{lag: s.lag, version: 1000, jobs: map[string]*Job{}},
		t:       t,
		name:    fmt.Sprint("job", rigs.Add(1)),
		channel: make(chan event.GenericEvent, 1),
	}
	mgr := r.newManager(s)
	r.direct = mgr.GetClient()
	if !s.unwrapped {
		logger := funcr.New(func(_, line string) {
			r.logMu.Lock()
			defer r.logMu.Unlock()
			r.log = append(r.log, line)
		}, funcr.Options{})
		mgr = statusquo.Wrap(mgr, append(slices.Clip(s.opts), statusquo.WithLogger(logger))...)
	}
	r.client = mgr.GetClient()

	reconciler := r.reconciler(s.pass, true)
	if s.before != nil {
		reconciler = s.before(reconciler)
	}
	if s.filter == nil {
		s.filter = predicate.Funcs{}
	}
	r.must(builder.ControllerManagedBy(mgr).Named(r.name).
		For(&Job{}, builder.WithPredicates(s.filter)).
		WatchesRawSource(source.Channel(r.channel, &handler.EnqueueRequestForObject{})).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			r.queue = queue
			return nil
		})).
		Complete(reconciler))
	if s.second != nil {
		r.must(builder.ControllerManagedBy(mgr).Named("second").For(&Job{}).Complete(r.reconciler(s.second, false)))
	}

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := mgr.Start(ctx); err != nil {
			t.Error(err)
		}
	})
	r.stop = func() {
		// The priority queue may leak a goroutine if it is shut down while it hands out a request.
		r.isStopping.Store(true)
		time.Sleep(2 * time.Second)
		synctest.Wait()
		cancel()
		running.Wait()
		time.Sleep(time.Minute) // The bubble's clock stops with the test, so whatever sleeps must end first.
	}
	t.Cleanup(r.stop)
	time.Sleep(time.Second) // The controllers start.
	r.create(r.name)
	for r.allPasses.Load() == 0 {
		time.Sleep(latency / 2)
	}
	return r
}

func (r *rig) newManager(s setup) manager.Manager {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(jobGVK.GroupVersion(), &Job{}, &JobList{})
	metav1.AddToGroupVersion(scheme, jobGVK.GroupVersion())
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(jobGVK, meta.RESTScopeRoot)

	mgr, err := manager.New(&rest.Config{Host: "http://localhost/" + r.name, Transport: r.server, QPS: -1}, manager.Options{
		Scheme:         scheme,
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return mapper, nil },
		Metrics:        metricsserver.Options{BindAddress: "0"},
		Controller:     config.Controller{SkipNameValidation: ptr.To(true), UsePriorityQueue: ptr.To(!s.plainQueue)},
	})
	r.must(err)
	return mgr
}

func isChild(name string) bool { return strings.Contains(name, "-child") }

func (r *rig) reconciler(p pass, counts bool) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		if isChild(req.Name) || r.isStopping.Load() {
			return reconcile.Result{}, nil
		}
		if counts {
			r.allPasses.Add(1)
		}
		if counts && req.Name == r.name {
			r.passes.Add(1)
		}
		job := &Job{}
		if err := r.client.Get(ctx, req.NamespacedName, job); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		result, err := p(ctx, r, job)
		if apierrors.IsConflict(err) {
			return result, nil // The newer version's event brings the next try.
		}
		return result, err
	})
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) job() *Job { return r.get(r.name) }

// signal sends an event through the controller's channel source.
func (r *rig) signal() { r.channel <- event.GenericEvent{Object: newJob(r.name)} }

// passesIn lets time go by, and returns how many passes the first Job got.
func (r *rig) passesIn(d time.Duration) int {
	before := r.passes.Load()
	time.Sleep(d)
	return int(r.passes.Load() - before)
}

// logged returns the library's lines at info level.
func (r *rig) logged() []string {
	r.logMu.Lock()
	defer r.logMu.Unlock()
	return slices.Clone(r.log)
}

// metric sums the series of a metric that have a label with this value.
func (r *rig) metric(name, labelValue string) (sum float64) {
	families, err := metrics.Registry.Gather()
	r.must(err)
	for _, family := range families {
		for _, m := range family.GetMetric() {
			for _, label := range m.GetLabel() {
				if family.GetName() == name && label.GetValue() == labelValue {
					sum += m.GetGauge().GetValue() + m.GetCounter().GetValue()
				}
			}
		}
	}
	return sum
}

func now() string { return time.Now().Format(time.RFC3339Nano) }

// writesStatus returns a pass that edits status and updates it.
func writesStatus(edit func(*Job)) pass {
	return func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
		edit(job)
		return reconcile.Result{}, r.client.Status().Update(ctx, job)
	}
}

func restampsAnnotation(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
	metav1.SetMetaDataAnnotation(&job.ObjectMeta, "synced", now())
	return reconcile.Result{}, r.client.Update(ctx, job)
}

func doesNothing(context.Context, *rig, *Job) (reconcile.Result, error) {
	return reconcile.Result{}, nil
}

// requeuing adds a RequeueAfter to a pass.
func requeuing(d time.Duration, p pass) pass {
	return func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
		_, err := p(ctx, r, job)
		return reconcile.Result{RequeueAfter: d}, err
	}
}
