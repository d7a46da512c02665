//go:build cluster

package scale_test

import (
	"context"
	"flag"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
)

var fleetSize = flag.Int("fleet", 30, "how many objects each of the plain controllers has")

// A fleet is a plain controller of Buckets that wastes writes in one way.
type fleet struct {
	owns         client.Object
	requeueAfter time.Duration
	pass         func(context.Context, client.Client, *v1alpha1.Bucket) error
	// warmUp is how many write requests each Bucket may cost before the library ends the waste.
	warmUp int
}

func restamp(ctx context.Context, c client.Client, b *v1alpha1.Bucket) error {
	metav1.SetMetaDataAnnotation(&b.ObjectMeta, "last-sync", time.Now().Format(time.RFC3339Nano))
	return c.Update(ctx, b)
}

func updateThreeOwned(ctx context.Context, c client.Client, b *v1alpha1.Bucket) error {
	for i := range 3 {
		owned := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: b.Namespace, Name: fmt.Sprint(b.Name, "-", i)}, Data: map[string]string{"bucket": b.Name}}
		err := ctrl.SetControllerReference(b, owned, c.Scheme())
		if err == nil {
			err = c.Update(ctx, owned)
		}
		if apierrors.IsNotFound(err) {
			err = c.Create(ctx, owned)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// settledRequests returns the write requests in one window, once the fleet has warmed up or gone quiet.
func (c *cluster) settledRequests(m mode, f fleet) int {
	p := c.start(m, func(p *provider, mgr ctrl.Manager, builder *ctrl.Builder) reconcile.Reconciler {
		if f.owns != nil {
			builder.Owns(f.owns)
		}
		return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			b := &v1alpha1.Bucket{}
			err := mgr.GetClient().Get(ctx, req.NamespacedName, b)
			if err == nil {
				err = f.pass(ctx, mgr.GetClient(), b)
			}
			return reconcile.Result{RequeueAfter: f.requeueAfter}, err
		})
	})
	defer p.stop()
	writes := func() int { return p.requests.Count(harness.Write) }
	harness.Eventually(c.t, "the first write", func() bool { return writes() > 0 })
	if m != wrapped {
		f.warmUp = 2 // These runs learn nothing after their first pass.
	}
	for last := 0; last < writes() && last < f.warmUp*c.size; time.Sleep(2*time.Second + f.requeueAfter) {
		last = writes()
	}
	before := writes()
	time.Sleep(*window / 2)
	return writes() - before
}

func TestClusterFleets(t *testing.T) {
	c := startCluster(t, *fleetSize)
	t.Logf("Write requests of %d objects in %v, once settled: %s, %s, %s", c.size, *window/2, asIs, withPredicate, wrapped)
	for name, f := range map[string]fleet{
		"Restamps a time":             {pass: restamp, warmUp: 10},
		"Updates three owned objects": {pass: updateThreeOwned, warmUp: 15, owns: &corev1.ConfigMap{}, requeueAfter: *window / 20},
	} {
		after, filtered, before := c.settledRequests(wrapped, f), c.settledRequests(withPredicate, f), c.settledRequests(asIs, f)
		t.Logf("| %s | %d | %d | %d |", name, before, filtered, after)
		if before < c.size || after > before/10 {
			t.Errorf("%s: want every object written as is, and 90%% fewer requests wrapped", name)
		}
	}
}
