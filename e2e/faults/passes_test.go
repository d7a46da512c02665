package faults

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// quiet outlasts the late write of tries that are under two seconds apart.
const quiet = 10 * time.Second

// runPasses runs each function as one pass of a controller, and returns after the last.
func (r *rig) runPasses(passes ...func(context.Context) error) {
	r.t.Helper()
	next := 0
	done := make(chan error, 1)
	r.control(&widget{}, func(ctx context.Context) (reconcile.Result, error) {
		if next == len(passes) {
			return reconcile.Result{}, nil
		}
		err := passes[next](ctx)
		if next++; err != nil || next == len(passes) {
			next = len(passes)
			done <- err
			return reconcile.Result{}, nil
		}
		return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, nil
	})
	r.eventually("the passes", func() bool { return len(done) > 0 })
	r.must(<-done)
}

// getInPass reads with the pass's context, once the cache has caught up.
func (r *rig) getInPass(ctx context.Context) *widget {
	// A pass may outlive its test, and so must not fail it. Nor may it then write an object
	// without a name, which raises doubt about the Widgets of all other tests.
	stored, w := &widget{}, r.named()
	for r.Client.Get(ctx, r.key, stored) == nil && r.c.Get(ctx, r.key, w) == nil && w.ResourceVersion != stored.ResourceVersion {
		time.Sleep(5 * time.Millisecond)
	}
	return w
}

func (r *rig) expectMessageWhenQuiet(want string) {
	r.t.Helper()
	time.Sleep(quiet)
	if got := messageOf(r.stored()); got != want {
		r.t.Errorf("The server stores %q, want %q", got, want)
	}
}

func TestAPatchThatTestsWhatItReadSucceeds(t *testing.T) {
	swap := func(ctx context.Context, c client.Client, w *widget, s status) error {
		body := toJSON([]map[string]any{
			{"op": "test", "path": "/status/conditions", "value": w.Status.Conditions},
			{"op": "replace", "path": "/status/conditions", "value": s.Conditions},
		})
		return c.Status().Patch(ctx, w, client.RawPatch(types.JSONPatchType, []byte(body)))
	}
	each(t, setup{}, func(r *rig) {
		r.setStatus(updateStatus, failing("starting"))
		pass := func(s status) func(context.Context) error {
			return func(ctx context.Context) error { return swap(ctx, r.c, r.getInPass(ctx), s) }
		}
		r.runPasses(pass(failing(denial())), pass(failing(denial())), pass(failing(denial())), pass(healthy("recovered")))
	})
}

// editStatus is the usual helper: read, edit and update, under RetryOnConflict.
func (r *rig) editStatus(ctx context.Context, edit func(*status)) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		w := r.getInPass(ctx)
		edit(&w.Status)
		return r.c.Status().Update(ctx, w)
	})
}

func TestAHandlerWithTwoStatusWritesRecovers(t *testing.T) {
	t.Parallel()
	t.Run("ReadAndUpdateTwice", func(t *testing.T) {
		// Only Wrap knows passes. Elsewhere the second update looks like the next try.
		each(t, setup{ways: []way{wrap}}, recoversByItsOwnEvents(func(ctx context.Context, r *rig, next status) error {
			_ = r.editStatus(ctx, func(s *status) { s.Conditions = next.Conditions })
			return r.editStatus(ctx, func(s *status) { s.ObservedGeneration = 1 })
		}))
	})
	t.Run("PatchTwoFields", func(t *testing.T) {
		each(t, setup{}, recoversByItsOwnEvents(func(ctx context.Context, r *rig, next status) error {
			w := r.getInPass(ctx)
			_ = patchStatus(ctx, r.c, w, next)
			return patchStatus(ctx, r.c, w, status{ObservedGeneration: 1})
		}))
	})
}

// recoversByItsOwnEvents returns the scenario of a controller that never asks for a retry.
func recoversByItsOwnEvents(write func(context.Context, *rig, status) error) func(*rig) {
	return func(r *rig) {
		var recovered atomic.Bool
		var tries atomic.Int64
		r.control(&widget{}, func(ctx context.Context) (reconcile.Result, error) {
			next := failing(denial())
			if recovered.Load() {
				next = healthy("recovered")
			}
			tries.Add(1)
			time.Sleep(100 * time.Millisecond)
			_ = write(ctx, r, next)
			return reconcile.Result{}, nil
		})
		r.eventually("two tries", func() bool { return tries.Load() >= 2 })
		time.Sleep(2 * time.Second)
		recovered.Store(true)
		r.awaitMessage("recovered")
	}
}

var failedBuilds = []string{
	"build of commit 9fceb02d0ae598e95dc970b74767f19372d61af8 failed",
	"build of commit 1a410efbd13591db07496601ebc7a059dd55cfe9 failed",
	"build of commit cac0cab538b970a37ea1e769cbbde608743bc96d failed",
	"build of commit fdf4fc3344e67ab068f836878b6c4951e3b15f3d failed",
	"build of commit 3c4e9cd789d88d8d89c1073707c3585e41b0e614 failed",
	"build of commit 0155eb4229851634a0f03eb265b69f5a2d56f341 failed",
	"build of commit d8329fc1cc938780ffdd9f94e0d364e0ea74f579 failed",
	"build of commit 83baae61804e65cc73a7201a7252750c76066a30 failed",
	"build of commit 1f7a7a472abf3dd9643fd615f6da379c4acb3e3a failed",
	"build of commit fa49b077972391ad58037050f2a75f74e3671e92 failed",
}

func TestTheLastFailureIsStoredWhateverFollowsInItsPass(t *testing.T) {
	cases := map[string]func(ctx context.Context, r *rig, message string, isLast bool) error{
		"APatchOfOtherNoise": func(ctx context.Context, r *rig, message string, _ bool) error {
			w := r.getInPass(ctx)
			r.must(patchStatus(ctx, r.c, w, failing(message)))
			return patchStatus(ctx, r.c, w, status{LastError: message})
		},
		"AnApplyOfAnotherManager": func(ctx context.Context, r *rig, message string, _ bool) error {
			w := r.getInPass(ctx)
			r.must(applyStatus(ctx, client.WithFieldOwner(r.mgr.GetClient(), "errors"), w, status{LastError: message}))
			time.Sleep(50 * time.Millisecond)
			return applyStatus(ctx, r.c, r.getInPass(ctx), failing(message))
		},
		"ANoOpAndThenNews": func(ctx context.Context, r *rig, message string, isLast bool) error {
			w := r.getInPass(ctx)
			r.must(mergeStatus(ctx, r.c, w, failing(message)))
			if !isLast {
				return nil
			}
			if r.way != wrapConfig { // It does not know passes, and takes an empty patch for the next try.
				r.must(mergeStatus(ctx, r.c, w, w.Status))
			}
			if got := messageOf(w); got != message {
				r.t.Errorf("The caller's object holds %q, want %q", got, message)
			}
			w.Status.Phase = "GivenUp"
			return r.c.Status().Update(ctx, w)
		},
	}
	eachCase(t, cases, setup{ways: []way{wrap, wrapConfig}}, func(r *rig, write func(context.Context, *rig, string, bool) error) {
		var passes []func(context.Context) error
		for i, message := range failedBuilds {
			passes = append(passes, func(ctx context.Context) error { return write(ctx, r, message, i == len(failedBuilds)-1) })
		}
		r.runPasses(passes...)
		last := failedBuilds[len(failedBuilds)-1]
		r.expectMessageWhenQuiet(last)
		if got := r.stored().Status.LastError; got != "" && got != last {
			r.t.Errorf("lastError is %q, want %q", got, last)
		}
	})
}

func TestTheLateWriteKeepsAForeignFieldThoughTheCacheDropsManagedFields(t *testing.T) {
	prepare := func(r *rig) {
		r.adjust = func(o *manager.Options) { o.Cache.DefaultTransform = cache.TransformStripManagedFields() }
	}
	each(t, setup{prepare: prepare}, func(r *rig) {
		r.createTask(appsv1.DeploymentCondition{Type: "Ready", Status: "False", Reason: "Failed"})
		for range 4 {
			own := &task{}
			r.readInto(own)
			own.Status.Conditions[0].Message = denial()
			r.must(r.c.Status().Update(r.ctx, own))
		}
		whole := &unstructured.Unstructured{}
		whole.SetGroupVersionKind(taskGVK)
		whole.SetNamespace(r.key.Namespace)
		whole.SetName(r.key.Name)
		r.must(r.Client.Status().Patch(r.ctx, whole, mergePatch(`{"status":{"approvedBy":"someone"}}`)))
		time.Sleep(quiet)
		r.must(r.Client.Get(r.ctx, r.key, whole))
		if _, found, _ := unstructured.NestedString(whole.Object, "status", "approvedBy"); !found {
			r.t.Errorf("The foreign field is gone: %v", whole.Object["status"])
		}
	})
}

func TestTheLateUpdateSurvivesAChangeOutsideStatus(t *testing.T) {
	cases := map[string]func(*rig){
		"LabelOnAndOff": func(r *rig) {
			r.foreignPatch(`{"metadata":{"labels":{"a":"b"}}}`)
			r.foreignPatch(`{"metadata":{"labels":null}}`)
		},
		"ApplyOfTheSameSpec": func(r *rig) {
			r.must(r.Client.Patch(r.ctx, r.named(), applyPatch(r.manifest(harness.WidgetGVK, `"spec":{"color":"red"}`)), client.FieldOwner("flux")))
		},
	}
	eachCase(t, cases, setup{}, func(r *rig, change func(*rig)) {
		r.setStatus(updateStatus, failing(denial()))
		last := denial()
		r.setStatus(updateStatus, failing(last))
		change(r)
		r.expectMessageWhenQuiet(last)
	})
}

func TestALoopOfTwoStatusPatchesEnds(t *testing.T) {
	stamp := func(field string) status {
		return status{Details: map[string]string{field: time.Now().Format(time.RFC3339Nano)}}
	}
	cases := map[string]func() status{
		"TwoStamps":         func() status { return stamp("lastCheck") },
		"StampAndRequestID": func() status { return failing(denial()) },
	}
	eachCase(t, cases, setup{ways: []way{wrap, wrapConfig}}, func(r *rig, second func() status) {
		r.control(&widget{}, func(ctx context.Context) (reconcile.Result, error) {
			_ = patchStatus(ctx, r.c, r.getInPass(ctx), stamp("lastSync"))
			_ = patchStatus(ctx, r.c, r.getInPass(ctx), second())
			return reconcile.Result{}, nil
		})
		r.expectSettles(2*quickLoopWrites, r.writes)
	})
}
