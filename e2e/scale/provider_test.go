//go:build cluster

package scale_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
	"github.com/statusquo/statusquo/internal/ledger"
)

// cause says why Bucket i fails in an era of the cloud, or is empty. Each era
// gives half of the failing Buckets a new cause, heals the rest and breaks others.
func cause(i int, era int64) string {
	if i%20 == 0 || i%20 == 10+int(era) {
		return fmt.Sprint("AccessDenied", string(rune('A'+era)))
	}
	return ""
}

func failure(i int, era int64) error {
	if cause(i, era) == "" {
		return nil
	}
	return fmt.Errorf("https response error StatusCode: 403, RequestID: %s, api error %s", rand.Text()[:16], cause(i, era))
}

type mode string

const (
	asIs          mode = "as is"
	withPredicate mode = "predicate"
	wrapped       mode = "wrapped"
	// both is a provider that adds Wrap and keeps its predicate.
	both mode = "both"
)

// A provider is one run of the controller, as if in a process of its own.
type provider struct {
	requests   harness.Requests
	lateWrites atomic.Int64
	reconciles atomic.Int64
	visited    sync.Map
	stop       func()
}

// startProvider runs Crossplane's reconciler. rate is the limit of reconciles a second.
func (c *cluster) startProvider(m mode, poll time.Duration, rate int, era *atomic.Int64) *provider {
	return c.start(m, func(p *provider, mgr ctrl.Manager, _ *ctrl.Builder) reconcile.Reconciler {
		return ratelimiter.NewReconciler("bucket", p.managedReconciler(mgr, poll, era), ratelimiter.NewGlobal(rate))
	})
}

func (p *provider) managedReconciler(mgr ctrl.Manager, poll time.Duration, era *atomic.Int64) reconcile.Reconciler {
	cloud := managed.ExternalClientFns{
		ObserveFn: func(_ context.Context, mg resource.Managed) (managed.ExternalObservation, error) {
			p.reconciles.Add(1)
			p.visited.Store(indexOf(mg), nil)
			if err := failure(indexOf(mg), era.Load()); err != nil {
				return managed.ExternalObservation{}, err
			}
			mg.SetConditions(xpv2.Available())
			return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: true}, nil
		},
		DisconnectFn: func(context.Context) error { return nil },
	}
	return managed.NewReconciler(mgr, resource.ManagedKind(v1alpha1.BucketGVK),
		managed.WithExternalConnector(managed.ExternalConnectorFn(func(context.Context, resource.Managed) (managed.ExternalClient, error) { return cloud, nil })),
		managed.WithManagementPolicies(),
		managed.WithPollInterval(poll),
		managed.WithRecorder(event.NewAPIRecorder(mgr.GetEventRecorderFor("provider"))), //nolint:staticcheck // Crossplane takes only the older recorder.
	)
}

func (p *provider) countLateWrites(next http.RoundTripper) http.RoundTripper {
	return harness.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
		if ledger.IsLate(req.Context()) {
			p.lateWrites.Add(1)
		}
		return next.RoundTrip(req)
	})
}

// start runs a controller of Buckets. setUp may add watches, and returns its reconciler.
func (c *cluster) start(m mode, setUp func(*provider, ctrl.Manager, *ctrl.Builder) reconcile.Reconciler) *provider {
	p := &provider{}
	cfg := rest.CopyConfig(c.config)
	cfg.Wrap(p.requests.Transport)
	cfg.Wrap(p.countLateWrites)
	mgr, err := ctrl.NewManager(cfg, ctrl.Options{
		Scheme:     c.newScheme(),
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	c.must(err)
	if m == wrapped || m == both {
		ledger.Process = &ledger.Ledger{}
		mgr = statusquo.Wrap(mgr)
	}
	builder := ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.Bucket{}).WithOptions(controller.Options{MaxConcurrentReconciles: 10}.ForControllerRuntime())
	if m == withPredicate || m == both {
		builder = builder.WithEventFilter(resource.DesiredStateChanged())
	}
	c.must(builder.Complete(setUp(p, mgr, builder)))

	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- mgr.Start(ctx) }()
	p.stop = sync.OnceFunc(func() {
		cancel()
		c.must(<-done)
	})
	c.t.Cleanup(p.stop)
	return p
}
