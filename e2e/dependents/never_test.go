//go:build cluster

package dependents

import (
	"context"
	"strings"
	"testing"
	"time"

	xpmeta "github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/dependent"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/statuswriter"
)

var changedConfigMap = strings.Replace(configMap, `"1"`, `"2"`, 1)

func TestClusterNeverSkipsADryRun(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	dry := client.NewDryRunClient(r.wrapped)
	for name, write := range allWays {
		desired := r.desired(name, deployment)
		r.settle(r.wrapped, write, desired)
		if writes := r.reconcile(3, dry, write, desired); writes != 3 {
			t.Errorf("%s: 3 dry runs of a settled write sent %d", name, writes)
		}
		if writes := r.reconcile(1, r.wrapped, write, desired); writes != 0 {
			t.Errorf("%s: the dry runs unsettled the real write", name)
		}

		changed := r.desired(name, strings.Replace(deployment, "web:1", "web:2", 1))
		r.reconcile(2, dry, write, changed)
		if writes := r.reconcile(1, r.wrapped, write, changed); writes != 1 || image(r.stored(changed)) != "web:2" {
			t.Errorf("%s: after its dry run, a change sent %d writes and left the image %v", name, writes, image(r.stored(changed)))
		}
	}
}

// hidden returns a cached client whose options a wrapper cannot see.
func (r *rig) hidden(opts client.Options) client.Client {
	opts.Scheme, opts.Mapper, opts.Cache = r.Scheme, r.Mapper, &client.CacheOptions{Reader: r.mgr.GetCache()}
	c, err := client.New(r.Config, opts)
	r.must(err)
	return dependent.WrapClient(c)
}

func TestClusterHiddenDryRunVouchesForNothing(t *testing.T) {
	t.Parallel()
	for cacheName, cache := range caches {
		r := newRig(t, cache)
		dry := r.hidden(client.Options{DryRun: new(true)})
		for name, write := range allWays {
			r.reconcile(3, r.wrapped, write, r.desired(name, configMap))
			changed := r.desired(name, changedConfigMap)
			for range 3 {
				r.awaitCache(dry, changed)
				result, writes := r.send(dry, write, changed)
				var answer struct{ Data map[string]string }
				r.must(recode(result, &answer))
				if writes != 1 || answer.Data["a"] != "2" {
					t.Errorf("%s, %s: a hidden dry run sent %d writes and answered %v", cacheName, name, writes, answer.Data)
				}
			}
			if got := at(r.stored(changed), "data", "a"); got != "1" {
				t.Fatalf("%s, %s: a dry run stored %v", cacheName, name, got)
			}
			if writes := r.reconcile(1, r.wrapped, write, changed); writes != 1 || at(r.stored(changed), "data", "a") != "2" {
				t.Errorf("%s, %s: the real write after the dry runs was lost", cacheName, name)
			}
		}
	}
}

// The second manager's values are all there already. What it needs is its share of them.
func TestClusterNeverSkipsAnotherManagersFirstApply(t *testing.T) {
	t.Parallel()
	type applier struct {
		client client.Client
		apply  way
	}
	cases := map[string]func(*rig, client.FieldOwner) applier{
		"option": func(r *rig, owner client.FieldOwner) applier { return applier{r.wrapped, applyWith(owner)} },
		"client-above": func(r *rig, owner client.FieldOwner) applier {
			return applier{client.WithFieldOwner(r.wrapped, string(owner)), applyWith()}
		},
		"client-beneath": func(r *rig, owner client.FieldOwner) applier {
			return applier{dependent.WrapClient(client.WithFieldOwner(r.plain, string(owner))), applyWith()}
		},
		"hidden-option": func(r *rig, owner client.FieldOwner) applier {
			return applier{r.hidden(client.Options{FieldOwner: string(owner)}), applyWith()}
		},
	}
	for cacheName, cache := range caches {
		r := newRig(t, cache)
		for name, applierFor := range cases {
			desired := r.desired(name, configMap)
			first, second := applierFor(r, "first"), applierFor(r, "second")
			r.settle(first.client, first.apply, desired)
			if writes := r.reconcile(1, second.client, second.apply, desired); writes != 1 || !owns(r.stored(desired), "second", "f:a") {
				t.Errorf("%s, %s: the second manager sent %d writes and left %v", cacheName, name, writes, r.stored(desired))
			}
			// Neither keeps the other writing.
			r.settle(first.client, first.apply, desired)
			if writes := r.reconcile(1, second.client, second.apply, desired) + r.reconcile(1, first.client, first.apply, desired); writes != 0 {
				t.Errorf("%s, %s: two settled managers sent %d writes", cacheName, name, writes)
			}
		}
	}
}

func TestClusterRepairsDriftUnderAHiddenFieldOwner(t *testing.T) {
	t.Parallel()
	for cacheName, cache := range caches {
		r := newRig(t, cache)
		c, apply, desired := r.hidden(client.Options{FieldOwner: "hidden"}), applyWith(client.ForceOwnership), r.desired("a", deployment)
		r.settle(c, apply, desired)
		r.editStatus(desired, available)
		want := 0
		if cacheName == strippedCache {
			want = 1 // Only managedFields show that nothing but status has changed.
		}
		if writes := r.reconcile(2, c, apply, desired); writes != want {
			t.Errorf("%s: a foreign status write cost %d writes, want %d", cacheName, writes, want)
		}
		r.send(r.Client, applyWith(stranger, client.ForceOwnership), r.desired("a", strings.Replace(deployment, "web:1", "web:2", 1)))
		if writes := r.reconcile(2, c, apply, desired); writes != 1 || image(r.stored(desired)) != "web:1" {
			t.Errorf("%s: a takeover was followed by %d writes, which left the image %v", cacheName, writes, image(r.stored(desired)))
		}
	}
}

func TestClusterNeverSkipsAForcedWrite(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for name, write := range allWays {
		desired := r.desired(name, deployment)
		r.settle(r.wrapped, write, desired)
		forced := func(ctx context.Context, c client.Client, desired *unstructured.Unstructured) (any, error) {
			return write(statuswriter.Force(ctx), c, desired)
		}
		if writes := r.reconcile(2, r.wrapped, forced, desired); writes != 2 {
			t.Errorf("%s: 2 forced writes sent %d", name, writes)
		}
	}
}

// Crossplane stamps a managed resource and updates it before it creates the cloud
// resource, so that a Conflict stops a reconcile that has read a stale copy. Within
// one second the stamp repeats, and the update is a no-op.
func TestClusterWrapKeepsCrossplanesLock(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		opts []statusquo.Option
		// age is that of the stamp.
		age   time.Duration
		locks bool
	}{
		"Wrap":          {locks: true},
		"NoSkipUpdates": {[]statusquo.Option{statusquo.WithDependents(dependent.SkipUpdates(false))}, time.Hour, true},
		// The broken variant: with an old stamp, it is a repeat like any other.
		"OldStamp": {age: time.Hour},
	}
	for name, tc := range cases {
		r := unstartedRig(t)
		c := statusquo.Wrap(r.mgr, tc.opts...).GetClient()
		r.Start(r.mgr)
		r.CreateWidget("a")
		widget, now := r.desired("a", customResource("Widget")), time.Now()
		lock := func() error {
			managed := &harness.Widget{}
			r.must(c.Get(r.ctx, r.Key("a"), managed))
			if tc.age == 0 {
				now = time.Now()
			}
			xpmeta.SetExternalCreatePending(managed, now.Add(-tc.age))
			return c.Update(r.ctx, managed)
		}
		const passes = 4
		for range passes {
			r.awaitCache(c, widget)
			r.must(lock())
		}
		var err error
		r.withStaleCache(func() {
			r.edit(widget, `[{"op":"add","path":"/metadata/annotations/crossplane.io~1external-name","value":"created"}]`)
			err = lock()
		})
		if writes := r.Requests.Count(harness.Write); apierrors.IsConflict(err) != tc.locks || (writes == passes+1) != tc.locks {
			t.Errorf("%s: %d of %d updates were sent, and the stale one returned %v", name, writes, passes+1, err)
		}
	}
}
