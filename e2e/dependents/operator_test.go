//go:build cluster

package dependents

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/examples/operator/site"
)

// An operator is the example's controller, running with one site named "hello".
type operator struct {
	*rig
	site *unstructured.Unstructured

	mu     sync.Mutex
	starts []time.Time // Of each reconcile.
}

// siteReads notes each reconcile, which starts by getting the site.
type siteReads struct {
	client.Client
	operator *operator
}

func (c siteReads) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if _, isSite := obj.(*corev1.ConfigMap); isSite {
		c.operator.mu.Lock()
		c.operator.starts = append(c.operator.starts, time.Now())
		c.operator.mu.Unlock()
	}
	return c.Client.Get(ctx, key, obj, opts...)
}

func startOperator(t *testing.T, wrap bool, poll time.Duration, data string) *operator {
	o := &operator{}
	o.rig = unstartedRig(t, func(opts *manager.Options) {
		opts.NewClient = func(cfg *rest.Config, opts client.Options) (client.Client, error) {
			c, err := client.New(cfg, opts)
			return siteReads{c, o}, err
		}
	})
	mgr := o.mgr
	if wrap {
		mgr = statusquo.Wrap(mgr)
	}
	o.must(site.Setup(mgr, poll))
	o.site = o.desired("hello", siteWith(data))
	o.must(o.Client.Create(o.ctx, o.site))
	o.Start(mgr)
	return o
}

func (o *operator) reconciles() []time.Time {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.starts)
}

func TestClusterOperatorThatAppliesEverySecond(t *testing.T) {
	t.Parallel()
	// The first reconciles answer the creation of the site and of its two dependents.
	const warmUp, measured = 4, 20
	operators := map[int]*operator{
		2 * measured: startOperator(t, false, time.Second, `{image: "web:1"}`),
		0:            startOperator(t, true, time.Second, `{image: "web:1"}`),
	}
	for want, o := range operators {
		harness.Eventually(t, "the reconciles", func() bool { return len(o.reconciles()) > warmUp+measured })
		from, to := o.reconciles()[warmUp], o.reconciles()[warmUp+measured]
		got := o.Requests.List(func(req harness.Request) bool { return req.Time.After(from) && req.Time.Before(to) })
		t.Logf("%d requests of any kind in %d reconciles, over %v", len(got), measured, to.Sub(from).Round(100*time.Millisecond))
		if len(got) != want || to.Sub(from) < measured*time.Second {
			t.Errorf("Want %d requests, over at least %d seconds; got %v", want, measured, got)
		}
		if o.stored(o.desired("hello", deployment)) == nil || o.stored(o.desired("hello", service)) == nil {
			t.Error("The operator did not create its dependents")
		}
	}
}

// Nothing polls here: each repair follows from an event that the predicate passed.
func TestClusterOperatorWritesOnlyWhatNeedsRepair(t *testing.T) {
	t.Parallel()
	o := startOperator(t, true, 0, `{image: "web:1", host: a.example.com}`)
	ourDeployment, ourService := o.desired("hello", deployment), o.desired("hello", service)
	ourIngress := o.desired("hello", `{apiVersion: networking.k8s.io/v1, kind: Ingress}`)
	host := func() any { return at(o.stored(ourIngress), "spec", "rules", 0, "host") }
	harness.Eventually(t, "the Ingress", func() bool { return host() == "a.example.com" })

	steps := []struct {
		name, resource string
		do             func()
		done           func() bool
	}{
		{"an edited image", "deployments", func() { o.edit(ourDeployment, editImage) }, func() bool { return image(o.stored(ourDeployment)) == "web:1" }},
		{"a deleted Service", "services", func() { o.must(o.Client.Delete(o.ctx, named(ourService))) }, func() bool { return o.stored(ourService) != nil }},
		{
			"a new host", "ingresses",
			func() { o.edit(o.site, `[{"op":"replace","path":"/data/host","value":"b.example.com"}]`) },
			func() bool { return host() == "b.example.com" },
		},
		{"no host", "ingresses", func() { o.edit(o.site, `[{"op":"remove","path":"/data/host"}]`) }, func() bool { return o.stored(ourIngress) == nil }},
	}
	for _, step := range steps {
		o.awaitQuiet(ourDeployment, ourService, ourIngress)
		o.Requests.Reset()
		step.do()
		harness.Eventually(t, "the answer to "+step.name, step.done)
		// A reconcile that runs before the cache shows the repair may repeat it.
		if writes := o.Requests.List(harness.Write); len(writes) != o.Requests.Count(harness.Write, harness.Resource(step.resource)) {
			t.Errorf("After %s the operator sent %v, want writes to %s only", step.name, writes, step.resource)
		}
	}
}

// awaitQuiet waits until the cache is up to date, and a second has passed without a reconcile.
func (o *operator) awaitQuiet(dependents ...*unstructured.Unstructured) {
	for _, u := range dependents {
		o.awaitCache(o.plain, u)
	}
	harness.Eventually(o.t, "the operator to rest", func() bool {
		starts := o.reconciles()
		return time.Since(starts[len(starts)-1]) > time.Second
	})
}

// The loop itself: each apply raises an event, and each event starts an apply.
func TestClusterWrapEndsAnApplyLoop(t *testing.T) {
	t.Parallel()
	for _, wrap := range []bool{false, true} {
		r := unstartedRig(t)
		r.mutateDeployments(stamp)
		mgr := r.mgr
		if wrap {
			// The brake would slow the loop too. This is about ending it.
			mgr = statusquo.Wrap(mgr, statusquo.Disable(statusquo.Brake))
		}
		r.must(site.Setup(mgr, 0))
		r.must(r.Client.Create(r.ctx, r.desired("hello", siteWith(`{image: "web:1"}`))))
		stop := r.Start(mgr)
		applies := func() int { return r.Requests.Count(harness.Write, harness.Resource("deployments")) }
		if wrap {
			harness.Eventually(t, "two seconds without an apply", func() bool {
				before := applies()
				time.Sleep(2 * time.Second)
				return before > 0 && applies() == before
			})
		} else {
			harness.Eventually(t, "the loop to run", func() bool { return applies() > 50 })
		}
		stop()
		t.Logf("Wrapped: %t, applies: %d", wrap, applies())
	}
}

func siteWith(data string) string {
	return `{apiVersion: v1, kind: ConfigMap, metadata: {labels: {` + site.Label + `: ""}}, data: ` + data + `}`
}
