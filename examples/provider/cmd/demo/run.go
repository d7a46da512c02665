package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
	"github.com/statusquo/statusquo/examples/provider/internal/bucket"
	"github.com/statusquo/statusquo/internal/testservers/apiserver"
	"github.com/statusquo/statusquo/internal/testservers/s3server"
)

// maxReconcileRate is the default of the provider's flag of that name.
const maxReconcileRate = 100

// A variant is one way to run the controller.
type variant string

const (
	asIs          variant = "as is"
	withPredicate variant = "predicate"
	withStatusquo variant = "statusquo"
)

type counts struct{ reconciles, cloudCalls, statusRequests, versions int64 }

func (c counts) minus(o counts) counts {
	return counts{c.reconciles - o.reconciles, c.cloudCalls - o.cloudCalls, c.statusRequests - o.statusRequests, c.versions - o.versions}
}

// A run is one scenario in one variant, with a namespace, a manager and an S3 endpoint of its own.
type run struct {
	scenario  scenario
	variant   variant
	namespace string
	s3        *s3server.Server
	client    client.Client
	stop      func()
	// queue is the controller's. It is set before the first reconcile.
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]

	reconciles, otherCloudCalls, statusRequests, versions atomic.Int64
	stored                                                atomic.Pointer[v1alpha1.Bucket] // As the watch last showed it.
}

func startRun(ctx context.Context, server *apiserver.Server, namespace string, s scenario, v variant) (*run, error) {
	r := &run{scenario: s, variant: v, namespace: namespace}
	r.stored.Store(&v1alpha1.Bucket{})
	mgr, err := r.newManager(server)
	if err != nil {
		return nil, err
	}
	// Both use the plain manager, so that they see all that the server does.
	r.client = mgr.GetClient()
	if err := r.watchVersions(ctx, mgr.GetCache()); err != nil {
		return nil, err
	}

	r.s3 = s3server.Start()
	if s.denial != nil {
		r.s3.Deny(s.denial)
	}
	if err := r.addController(mgr); err != nil {
		r.s3.Stop()
		return nil, err
	}

	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	// A manager that fails shows as a Bucket that never becomes Ready.
	running.Go(func() { _ = mgr.Start(ctx) })
	r.stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		r.s3.Stop()
	})
	return r, nil
}

func (r *run) newManager(server *apiserver.Server) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	cfg := server.Config()
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return statusCounter{next, &r.statusRequests} })
	return manager.New(cfg, manager.Options{
		Scheme:         scheme,
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return server.Mapper(), nil },
		Metrics:        metricsserver.Options{BindAddress: "0"},
		Cache:          cache.Options{DefaultNamespaces: map[string]cache.Config{r.namespace: {}}},
		// Tests start a run of the same name more than once in a process.
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
}

// addController is bucket.Setup with the run's variant and a count of reconciles.
func (r *run) addController(mgr manager.Manager) error {
	if r.variant == withStatusquo {
		mgr = statusquo.Wrap(mgr)
	}
	o := controller.DefaultOptions()
	b := builder.ControllerManagedBy(mgr).Named(r.namespace).WithOptions(o.ForControllerRuntime()).For(&v1alpha1.Bucket{})
	if r.variant == withPredicate {
		b = b.WithEventFilter(resource.DesiredStateChanged())
	}
	b = b.WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		r.queue = queue
		return nil
	}))

	var changes []managed.ReconcilerOption
	if r.scenario.change != nil {
		changes = append(changes, r.scenario.change(r, mgr))
	}
	reconciler := bucket.NewReconciler(mgr, o, r.s3.Client(), changes...)
	counted := reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		r.reconciles.Add(1)
		return reconciler.Reconcile(ctx, req)
	})
	return b.Complete(ratelimiter.NewReconciler(r.namespace, counted, ratelimiter.NewGlobal(maxReconcileRate)))
}

func (r *run) watchVersions(ctx context.Context, informers cache.Informers) error {
	informer, err := informers.GetInformer(ctx, &v1alpha1.Bucket{})
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{UpdateFunc: func(old, obj any) {
		b := obj.(*v1alpha1.Bucket)
		if r.stored.Store(b); old.(*v1alpha1.Bucket).ResourceVersion != b.ResourceVersion {
			r.versions.Add(1)
		}
	}})
	return err
}

func (r *run) createBuckets(ctx context.Context) error {
	for i := range max(r.scenario.buckets, 1) {
		name := metav1.ObjectMeta{Namespace: r.namespace, Name: fmt.Sprint("photos-", i)}
		if err := r.client.Create(ctx, &v1alpha1.Bucket{ObjectMeta: name}); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) counts() counts {
	return counts{r.reconciles.Load(), r.s3.Calls() + r.otherCloudCalls.Load(), r.statusRequests.Load(), r.versions.Load()}
}

func (r *run) condition(t xpv2.ConditionType) xpv2.Condition { return r.stored.Load().GetCondition(t) }

// A statusCounter counts the requests that go to a status subresource.
type statusCounter struct {
	next  http.RoundTripper
	count *atomic.Int64
}

func (c statusCounter) RoundTrip(req *http.Request) (*http.Response, error) {
	if strings.HasSuffix(req.URL.Path, "/status") {
		c.count.Add(1)
	}
	return c.next.RoundTrip(req)
}
