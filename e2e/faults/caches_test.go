package faults

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func withTransform(transform toolscache.TransformFunc) setup {
	return setup{prepare: func(r *rig) {
		r.adjust = func(o *manager.Options) { o.Cache.DefaultTransform = transform }
	}}
}

// trimming is a cache that drops status.details and spec.settings.
var trimming = withTransform(func(obj any) (any, error) {
	if w, ok := obj.(*widget); ok {
		w.Status.Details = nil
		w.Spec.Settings = nil
	}
	return obj, nil
})

func TestAFieldThatTheCacheDropsIsStillRemoved(t *testing.T) {
	cases := map[string]func(*rig) error{
		"Update": func(r *rig) error { return r.c.Status().Update(r.ctx, r.read()) },
		"Patch": func(r *rig) error {
			return r.c.Status().Patch(r.ctx, r.read(), mergePatch(`{"status":{"details":null}}`))
		},
	}
	eachCase(t, cases, trimming, func(r *rig, write func(*rig) error) {
		// Until someone sets the field, nothing shows that the cache drops it.
		r.setStatus(updateStatus, status{Phase: "Running"})
		repeat(func() { r.must(write(r)) })
		r.foreignStatusPatch(`{"status":{"details":{"stale":"yes"}}}`)
		r.must(write(r))
		if got := r.stored().Status.Details; got != nil {
			r.t.Errorf("The server still stores %v", got)
		}
	})
}

func TestAnEmptyStatusThatTheGoTypeHidesIsStillRemoved(t *testing.T) {
	waysToEmptyIt := map[string]func(*rig){
		"OwnUpdate": func(r *rig) { r.setStatus(updateStatus, status{Details: map[string]string{}}) },
		// An apply does not own status itself, so nobody does afterwards.
		"ForeignRemoval": func(r *rig) {
			r.setStatus(applyStatus, status{Phase: "Running"})
			r.foreignStatusPatch(`{"status":{"phase":null}}`)
		},
	}
	eachCase(t, waysToEmptyIt, setup{}, func(r *rig, emptyStatus func(*rig)) {
		hasStatus := func() bool {
			stored := &unstructured.Unstructured{}
			stored.SetGroupVersionKind(harness.WidgetGVK)
			r.must(r.Client.Get(r.ctx, r.key, stored))
			return stored.Object["status"] != nil
		}
		emptyStatus(r)
		if !hasStatus() {
			r.t.Fatal("No empty status is stored, so this test shows nothing")
		}
		r.setStatus(updateStatus, status{})
		if hasStatus() {
			r.t.Error("The server still stores a status")
		}
		r.expectSkipped("The same update again", func() { r.setStatus(updateStatus, status{}) })
	})
}

func TestTheCallerGetsFieldsThatTheCacheDrops(t *testing.T) {
	eachCase(t, blindWrites, trimming, func(r *rig, write blindWrite) {
		r.settle(write)
		r.foreignPatch(`{"spec":{"settings":{"a":"1"}}}`)
		r.foreignStatusPatch(`{"status":{"details":{"b":"2"}}}`)
		repeat(func() {
			w := r.read()
			r.must(write.send(r.ctx, r.c, w))
			if w.Spec.Settings["a"] != "1" || w.Status.Details["b"] != "2" {
				r.t.Fatalf("The caller got %+v and %+v, want the whole object", w.Spec, w.Status)
			}
		})
	})
}

func TestAnApplyOwnsItsFieldAgainThoughTheCacheDropsManagedFields(t *testing.T) {
	applies := map[string]blindWrite{"Apply": blindWrites["Apply"], "StatusApply": blindWrites["StatusApply"]}
	eachCase(t, applies, withTransform(cache.TransformStripManagedFields()), func(r *rig, write blindWrite) {
		r.settle(write)
		// Someone takes the field, and leaves it at the same value.
		write.drift(r)
		r.must(write.send(r.ctx, client.WithFieldOwner(r.Client, "someone"), r.named()))
		r.must(write.send(r.ctx, r.c, r.read()))

		isOwner := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager }
		if entries := r.stored().ManagedFields; !slices.ContainsFunc(entries, isOwner) {
			r.t.Errorf("The controller owns nothing: %v", entries)
		}
	})
}

func TestAnEditOfTheInformersOwnObjectIsStored(t *testing.T) {
	cases := map[string]blindWrite{
		"StatusUpdate": writeOfCounter(updateStatus),
		"Update":       writeOfSize(updateSize),
		"StatusPatch":  writeOfCounter(mergeStatus),
		"UpdateOfACopy": writeOfCounter(func(ctx context.Context, c client.Client, w *widget, s status) error {
			w.Status = s
			return c.Status().Update(ctx, w.DeepCopy())
		}),
	}
	eachCase(t, cases, setup{}, func(r *rig, write blindWrite) {
		informer, err := r.mgr.GetCache().GetInformer(r.ctx, &widget{})
		r.must(err)
		var shared atomic.Pointer[widget]
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { shared.Store(obj.(*widget)) },
			UpdateFunc: func(_, obj any) { shared.Store(obj.(*widget)) },
		})
		r.must(err)
		r.settle(write)
		write.drift(r)
		version := r.read().ResourceVersion
		harness.Eventually(r.t, "the event", func() bool {
			w := shared.Load()
			return w != nil && w.ResourceVersion == version
		})

		r.must(write.send(r.ctx, r.c, shared.Load()))
		r.expectRepaired(write)
	})
}

var dryRunning = setup{prepare: func(r *rig) {
	r.adjust = func(o *manager.Options) { o.Client.DryRun = new(true) }
}}

func TestADryRunByTheClientsOptionsIsSentAndProvesNothing(t *testing.T) {
	eachCase(t, blindWrites, dryRunning, func(r *rig, write blindWrite) {
		dryRun := func() {
			w := r.read()
			if sent := r.sent(func() { r.must(write.send(r.ctx, r.c, w)) }); sent != 1 || write.number(w) != 3 {
				r.t.Fatalf("A dry run sent %d requests and returned %d, want 1 and 3", sent, write.number(w))
			}
		}
		repeat(dryRun)

		r.must(write.send(r.ctx, r.onHTTPClient(), r.read()))
		r.expectRepaired(write)

		// Now it would change nothing, but it still asks whether the server would accept it.
		repeat(dryRun)
	})
}

func TestASkipDoesNotHandOutATrimmedStatus(t *testing.T) {
	prepare := func(r *rig) {
		r.adjust = func(o *manager.Options) {
			o.Cache.DefaultTransform = func(obj any) (any, error) {
				if w, ok := obj.(*widget); ok {
					w.Status.Items = nil
				}
				return obj, nil
			}
		}
	}
	each(t, setup{prepare: prepare}, func(r *rig) {
		write := blindWrites["Patch"]
		r.settle(write)
		r.foreignStatusPatch(`{"status":{"items":["kept"]}}`)
		w := r.read()
		r.must(write.send(r.ctx, r.c, w))
		w.Status.Phase = "Ready"
		r.must(r.c.Status().Update(r.ctx, w))
		if got := r.stored().Status; len(got.Items) != 1 {
			r.t.Errorf("The foreign items are gone: %+v", got)
		}
	})
}
