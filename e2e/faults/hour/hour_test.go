package hour

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
	"github.com/statusquo/statusquo/examples/provider/crds"
)

func TestMain(m *testing.M) { harness.Main(m, crds.Bucket()) }

// A provider is Crossplane's managed reconciler, with its rate limiters, and one Bucket.
type provider struct {
	name                        string
	wrapped, predicate, failing bool
	// least and most bound what the hour may cost.
	least, most costs

	env        *harness.Env
	connection *connection
	observed   atomic.Int64
}

func TestWhatAResourceCostsInAnHour(t *testing.T) {
	const many = 1000
	providers := []*provider{
		{name: "failing", failing: true, wrapped: true, least: costs{1, 1}, most: costs{8, 1}},
		{name: "failing, with a predicate", failing: true, predicate: true, wrapped: true, least: costs{1, 1}, most: costs{8, 1}},
		{name: "healthy", wrapped: true},
		{name: "healthy, with a predicate", predicate: true, wrapped: true},
		// Without the predicate, it would loop as fast as its rate limiter allows.
		{name: "unwrapped and failing, with a predicate", failing: true, predicate: true, least: costs{50, 9}, most: costs{many, many}},
		{name: "unwrapped and healthy", least: costs{50, 0}, most: costs{many, 0}},
	}
	for _, p := range providers {
		p.env = harness.New(t)
		must(t, v1alpha1.AddToScheme(p.env.Scheme))
		must(t, p.env.Client.Create(t.Context(), &v1alpha1.Bucket{ObjectMeta: metav1.ObjectMeta{Namespace: p.env.Namespace, Name: "photos"}}))
	}
	server, err := rest.TransportFor(providers[0].env.UnrecordedConfig())
	must(t, err)
	b := startBridge(t.Context(), server)

	synctest.Test(t, func(t *testing.T) {
		for _, p := range providers {
			defer p.start(t, b)()
		}
		// A healthy resource has to become Ready once. A failing one is counted from its start.
		const startUp = 10 * time.Second
		time.Sleep(startUp)
		before := map[*provider]costs{}
		for _, p := range providers {
			if !p.failing {
				before[p] = p.connection.spent()
			}
		}
		time.Sleep(time.Hour)
		for _, p := range providers {
			p.check(t, before[p])
		}
	})
}

func (p *provider) check(t *testing.T, before costs) {
	got := p.connection.spent()
	got.statusWrites -= before.statusWrites
	got.events -= before.events
	t.Logf("%s: %d status writes and %d Events, for %d calls of Observe", p.name, got.statusWrites, got.events, p.observed.Load())
	if got.statusWrites < p.least.statusWrites || got.statusWrites > p.most.statusWrites {
		t.Errorf("%s: want %d to %d status writes", p.name, p.least.statusWrites, p.most.statusWrites)
	}
	if got.events < p.least.events || got.events > p.most.events {
		t.Errorf("%s: want %d to %d Events", p.name, p.least.events, p.most.events)
	}
	// Both the poll and the longest backoff take a minute.
	if p.observed.Load() < 55 {
		t.Errorf("%s: want the cloud to be observed once a minute", p.name)
	}
}

func (p *provider) start(t *testing.T, b *bridge) (stop func()) {
	p.connection = &connection{bridge: b, events: make(chan []byte, 100)}
	p.env.Config = &rest.Config{Host: p.env.Config.Host, Transport: p.connection, QPS: -1}
	mgr := p.env.NewManager()
	if p.wrapped {
		mgr = statusquo.Wrap(mgr)
	}

	cloud := managed.ExternalClientFns{ObserveFn: p.observe, DisconnectFn: func(context.Context) error { return nil }}
	connect := func(context.Context, resource.Managed) (managed.ExternalClient, error) { return cloud, nil }
	recorder := mgr.GetEventRecorderFor("provider") //nolint:staticcheck // Crossplane takes only the older recorder.
	reconciler := managed.NewReconciler(mgr, resource.ManagedKind(v1alpha1.BucketGVK),
		managed.WithExternalConnector(managed.ExternalConnectorFn(connect)),
		managed.WithManagementPolicies(),
		managed.WithPollInterval(time.Minute),
		managed.WithRecorder(event.NewAPIRecorder(recorder)),
	)
	build := builder.ControllerManagedBy(mgr).Named(p.env.Namespace).WithOptions(controller.DefaultOptions().ForControllerRuntime()).For(&v1alpha1.Bucket{})
	if p.predicate {
		build = build.WithEventFilter(resource.DesiredStateChanged())
	}
	must(t, build.Complete(ratelimiter.NewReconciler(p.env.Namespace, reconciler, ratelimiter.NewGlobal(10))))
	return p.env.Start(mgr)
}

func (p *provider) observe(_ context.Context, mg resource.Managed) (managed.ExternalObservation, error) {
	p.observed.Add(1)
	if p.failing {
		const denial = "operation error S3: HeadBucket, https response error StatusCode: 403, RequestID: %s, HostID: %s, api error Forbidden: Forbidden"
		host := make([]byte, 56)
		rand.Read(host)
		return managed.ExternalObservation{}, fmt.Errorf(denial, rand.Text()[:16], base64.StdEncoding.EncodeToString(host))
	}
	mg.SetConditions(xpv2.Available())
	return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: true}, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
