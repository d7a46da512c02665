package upjet_test

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/crossplane/upjet/v2/pkg/config"
	upjet "github.com/crossplane/upjet/v2/pkg/controller"
	"github.com/crossplane/upjet/v2/pkg/controller/handler"
	"github.com/crossplane/upjet/v2/pkg/metrics"
	"github.com/crossplane/upjet/v2/pkg/terraform"
	"github.com/go-logr/logr/funcr"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// A cloud holds one queue, which exists from the start. It stores tiers in upper case.
type cloud struct {
	reads, updates atomic.Int64
	// denial, if set, is the error code of every update.
	denial atomic.Pointer[string]

	mu   sync.Mutex
	tier string
	tags any
}

// resource returns what a Terraform provider would have for the queue.
func (c *cloud) resource() *schema.Resource {
	read := func(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
		c.reads.Add(1)
		c.mu.Lock()
		defer c.mu.Unlock()
		if err := d.Set("tier", c.tier); err != nil {
			return diag.FromErr(err)
		}
		return diag.FromErr(d.Set("tags", c.tags))
	}
	update := func(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
		time.Sleep(100 * time.Millisecond) // The call takes a while.
		defer c.updates.Add(1)
		if code := c.denial.Load(); code != nil {
			return diag.Errorf("https response error StatusCode: 403, RequestID: %s, api error %s", rand.Text()[:16], *code)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.tier, c.tags = strings.ToUpper(d.Get("tier").(string)), d.Get("tags")
		return nil
	}
	return &schema.Resource{ReadContext: read, UpdateContext: update, Schema: map[string]*schema.Schema{
		"name": {Type: schema.TypeString, Optional: true},
		"tier": {Type: schema.TypeString, Optional: true},
		"tags": {Type: schema.TypeMap, Optional: true, Elem: &schema.Schema{Type: schema.TypeString}},
	}}
}

// A provider runs upjet's controller for one Queue.
type provider struct {
	*harness.Env
	t     *testing.T
	cloud cloud
	spins atomic.Int64
}

type setup struct {
	wrap bool
	tier string
	poll time.Duration
	// denial is the cloud's from the start.
	denial *string
}

func start(t *testing.T, s setup) *provider {
	t.Helper()
	p := &provider{Env: harness.New(t), t: t}
	p.cloud.denial.Store(s.denial)
	p.Scheme.AddKnownTypes(queueGVK.GroupVersion(), &Queue{}, &QueueList{})
	mgr := p.NewManager()
	if s.wrap {
		mgr = statusquo.Wrap(mgr, statusquo.WithLogger(funcr.New(func(_, line string) {
			if t.Log(line); strings.Contains(line, "spins") {
				p.spins.Add(1)
			}
		}, funcr.Options{})))
	}
	p.must(p.addController(mgr, s.poll))

	queue := &Queue{ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: "jobs"}}
	queue.Spec.ForProvider.Tier = s.tier
	p.must(p.Client.Create(t.Context(), queue))
	p.Start(mgr)
	return p
}

// addController has the parts and options of a controller that upjet generates.
func (p *provider) addController(mgr manager.Manager, poll time.Duration) error {
	kind, kube, log := resource.ManagedKind(queueGVK), mgr.GetClient(), logging.NewNopLogger()
	events, operations := handler.NewEventHandler(handler.WithLogger(log)), upjet.NewOperationStore(log)
	noCredentials := func(context.Context, client.Client, resource.Managed) (terraform.Setup, error) {
		return terraform.Setup{}, nil
	}

	connector := upjet.NewTerraformPluginSDKAsyncConnector(kube, operations, noCredentials,
		config.DefaultResource(terraformType, p.cloud.resource(), nil, nil),
		upjet.WithTerraformPluginSDKAsyncLogger(log),
		upjet.WithTerraformPluginSDKAsyncConnectorEventHandler(events),
		upjet.WithTerraformPluginSDKAsyncCallbackProvider(upjet.NewAPICallbacks(mgr, kind, upjet.WithEventHandler(events), upjet.WithStatusUpdates(false))),
		upjet.WithTerraformPluginSDKAsyncMetricRecorder(metrics.NewMetricRecorder(queueGVK, mgr, poll)),
	)
	reconciler := managed.NewReconciler(mgr, kind,
		managed.WithExternalConnector(connector),
		managed.WithInitializers(config.TagInitializer(kube), managed.NewNameAsExternalName(kube)),
		managed.WithPollInterval(poll),
	)
	const maxReconcileRate = 100
	return builder.ControllerManagedBy(mgr).Named(p.Namespace).
		WithOptions(controller.DefaultOptions().ForControllerRuntime()).
		WithEventFilter(resource.DesiredStateChanged()).
		Watches(&Queue{}, events).
		Complete(ratelimiter.NewReconciler(p.Namespace, reconciler, ratelimiter.NewGlobal(maxReconcileRate)))
}

func (p *provider) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *provider) stored() *Queue {
	p.t.Helper()
	queue := &Queue{}
	p.must(p.Client.Get(p.t.Context(), p.Key("jobs"), queue))
	return queue
}
