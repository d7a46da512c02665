package churn_test

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/e2e/internal/looping"
	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/statusquotest"
	"github.com/statusquo/statusquo/statuswriter"
)

// A syncFunc is the body of a controller that nothing wakes but the events of its Widget.
type syncFunc func(context.Context, client.Client, *harness.Widget) error

func editStatus(edit func(*harness.Widget)) syncFunc {
	return func(ctx context.Context, c client.Client, w *harness.Widget) error {
		edit(w)
		return c.Status().Update(ctx, w)
	}
}

func editObject(edit func(*harness.Widget)) syncFunc {
	return func(ctx context.Context, c client.Client, w *harness.Widget) error {
		edit(w)
		return c.Update(ctx, w)
	}
}

func setDetail(key string, value func(*harness.Widget) string) syncFunc {
	return editStatus(func(w *harness.Widget) { w.Status.Details = map[string]string{key: value(w)} })
}

func now(*harness.Widget) string { return time.Now().Format(time.RFC3339Nano) }

// runController reconciles one Widget, and returns the count of reconciles.
func runController(t *testing.T, env *harness.Env, mgr manager.Manager, sync syncFunc) *atomic.Int64 {
	t.Helper()
	var reconciles atomic.Int64
	must(t, builder.ControllerManagedBy(mgr).For(&harness.Widget{}).Complete(
		reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			reconciles.Add(1)
			w := &harness.Widget{}
			err := mgr.GetClient().Get(ctx, req.NamespacedName, w)
			if err == nil {
				err = sync(ctx, mgr.GetClient(), w)
			}
			if apierrors.IsConflict(err) {
				err = nil // The newer version's event brings the next try.
			}
			return reconcile.Result{}, client.IgnoreNotFound(err)
		})))
	createWidget(t, env, "a")
	env.Start(mgr)
	harness.Eventually(t, "a reconcile", func() bool { return reconciles.Load() > 0 })
	return &reconciles
}

// wantEnded fails unless the loop has stopped, and sooner than the brake's budget would have slowed it.
func wantEnded(t *testing.T, env *harness.Env, reconciles *atomic.Int64) {
	t.Helper()
	statusquotest.AssertSettles(t, env.Config, harness.WidgetGVK, statusquotest.InNamespace(env.Namespace), statusquotest.Within(30*time.Second))
	if n := reconciles.Load(); n > 10 {
		t.Errorf("it took %d reconciles to settle", n)
	}
}

// diagnoseController runs a controller as it is, and returns the top finding.
func diagnoseController(t *testing.T, sync syncFunc) diagnose.Finding {
	t.Helper()
	env := harness.New(t)
	runController(t, env, env.NewManager(), sync)
	return top(t, observe(t, env, harness.WidgetGVK))
}

// TestEachLineOfGoEndsItsLoop has the fixes that the project's own loops do not call for.
func TestEachLineOfGoEndsItsLoop(t *testing.T) {
	type fix struct {
		line    string
		options []statusquo.Option
	}
	wrap := fix{line: diagnose.FixWrap}
	withStatus := func(name string, option func(...string) statuswriter.Option, path string) fix {
		return fix{
			fmt.Sprintf("mgr = statusquo.Wrap(mgr, statusquo.WithStatus(statuswriter.%s(%q)))", name, path),
			[]statusquo.Option{statusquo.WithStatus(option(path))},
		}
	}
	fixed := map[string]func(*testing.T){}
	for name, tc := range map[string]struct {
		sync      syncFunc
		diagnosis diagnose.Diagnosis
		fix       fix
	}{
		"Restamp":         {setDetail("lastSyncTime", now), diagnose.RestampedTime, wrap},
		"RacingHeartbeat": {setDetail("lastHeartbeatTime", now), diagnose.RestampedTime, wrap},
		"RestampedAnnotation": {editObject(func(w *harness.Widget) { w.Annotations = map[string]string{"synced": now(w)} }),
			diagnose.RestampedTime, wrap},
		"OwnResourceVersion": {setDetail("observedResourceVersion", (*harness.Widget).GetResourceVersion), diagnose.Counter, wrap},
		"ReorderedFinalizers": {editObject(func(w *harness.Widget) {
			if slices.Reverse(w.Finalizers); len(w.Finalizers) == 0 {
				w.Finalizers = []string{"example.com/a", "example.com/b"}
			}
		}), diagnose.ReorderedList, wrap},
		"QuotingMessage": {editStatus(func(w *harness.Widget) { w.Status.LastError = "cannot sync: " + w.Status.LastError }),
			diagnose.GrowingValue, wrap},
		"RandomIDInAFailure": {editStatus(func(w *harness.Widget) {
			w.Status.LastError = fmt.Sprintf("instance i-0%016x failed", mathrand.Uint64())
		}), diagnose.NoisyMessage, wrap},
		"Deadline": {setDetail("nextRun", func(*harness.Widget) string { return time.Now().Add(time.Hour).Format(time.RFC3339Nano) }),
			diagnose.RestampedTime, withStatus("IgnorePaths", statuswriter.IgnorePaths, "status.details.nextRun")},
		"Nonce": {setDetail("nonce", func(*harness.Widget) string { return rand.Text() }),
			diagnose.ChangingValue, withStatus("IgnorePaths", statuswriter.IgnorePaths, "status.details.nonce")},
		"MessageByAnotherName": {setDetail("note", func(*harness.Widget) string { return "denied, RequestID: " + rand.Text()[:16] }),
			diagnose.NoisyMessage, withStatus("MessagePaths", statuswriter.MessagePaths, "status.details.note")},
	} {
		t.Run("Named/"+name, func(t *testing.T) {
			if got := diagnoseController(t, tc.sync); got.Diagnosis != tc.diagnosis || got.Fix != tc.fix.line {
				t.Errorf("got %+v\nwant %s and %s", got, tc.diagnosis, tc.fix.line)
			}
		})
		fixed["Fixed/"+name] = func(t *testing.T) {
			env := harness.New(t)
			wantEnded(t, env, runController(t, env, statusquo.Wrap(env.NewManager(), tc.fix.options...), tc.sync))
		}
	}
	together(t, fixed)
}

// TestEachRewriteEndsItsLoop follows the advice that comes without a line of Go.
func TestEachRewriteEndsItsLoop(t *testing.T) {
	setPhase := func(phase string) syncFunc { return editStatus(func(w *harness.Widget) { w.Status.Phase = phase }) }
	setSetting := func(value func(*harness.Widget) string) syncFunc {
		return editObject(func(w *harness.Widget) { w.Spec.Settings = map[string]string{"key": value(w)} })
	}
	unlessSet := func(sync syncFunc) syncFunc {
		return func(ctx context.Context, c client.Client, w *harness.Widget) error {
			if w.Spec.Settings != nil {
				return nil
			}
			return sync(ctx, c, w)
		}
	}
	nonce := func(*harness.Widget) string { return rand.Text() }

	fixed := map[string]func(*testing.T){
		"Fixed/TwoPainters": func(t *testing.T) {
			env, kind := scene{loops: []looping.Loop{looping.Painter("blue")}}.start(t, false)
			statusquotest.AssertSettles(t, env.Config, kind, statusquotest.InNamespace(env.Namespace), statusquotest.Within(30*time.Second))
		},
	}
	for name, tc := range map[string]struct {
		advice          string
		sync, rewritten syncFunc
	}{
		"FlipFlop": {"Work out the final value and write it once", func(ctx context.Context, c client.Client, w *harness.Widget) error {
			if err := setPhase("Working")(ctx, c, w); err != nil {
				return err
			}
			return setPhase("Ready")(ctx, c, w)
		}, setPhase("Ready")},
		"RandomWords": {"Leave the part that varies out", editStatus(func(w *harness.Widget) {
			w.Status.LastError = "denied, says " + strings.Map(func(r rune) rune { return 'a' + r%26 }, rand.Text()[:8])
		}), editStatus(func(w *harness.Widget) { w.Status.LastError = "denied" })},
		"GrowingList": {"Build it anew", editStatus(func(w *harness.Widget) { w.Status.Items = append(w.Status.Items, "synced") }),
			editStatus(func(w *harness.Widget) { w.Status.Items = []string{"synced"} })},
		"UnknownCount": {"keep it in a metric or in memory", setDetail("laps", func(w *harness.Widget) string {
			laps, _ := strconv.Atoi(w.Status.Details["laps"])
			return strconv.Itoa(laps + 1)
		}), editStatus(func(*harness.Widget) {})},
		"RestampedSpec": {"Set it only when something else changes", setSetting(now), unlessSet(setSetting(now))},
		"NonceInSpec":   {"keep the stored one until its inputs change", setSetting(nonce), unlessSet(setSetting(nonce))},
		"Recreated": {"update it in place", func(ctx context.Context, c client.Client, w *harness.Widget) error {
			if err := c.Delete(ctx, w); err != nil {
				return err
			}
			w.ResourceVersion, w.Spec.Color = "", "blue"
			return c.Create(ctx, w)
		}, editObject(func(w *harness.Widget) { w.Spec.Color = "blue" })},
	} {
		t.Run("Named/"+name, func(t *testing.T) {
			got := diagnoseController(t, tc.sync)
			if wantText(t, got.Advice, tc.advice); got.Fix != "" {
				t.Errorf("the fix %s is not tried", got.Fix)
			}
		})
		fixed["Fixed/"+name] = func(t *testing.T) {
			env := harness.New(t)
			wantEnded(t, env, runController(t, env, env.NewManager(), tc.rewritten))
		}
	}
	together(t, fixed)
}

// TestCreateBackoffIsNoLoop watches Crossplane retry a failing create. With a predicate,
// as in most providers, only the backoff starts a try: after 1, 3, 7 and 15 seconds.
func TestCreateBackoffIsNoLoop(t *testing.T) {
	t.Parallel()
	env, kind := scenes()["CreateRequestID"].start(t, false, predicate.GenerationChangedPredicate{})
	report := observeUntil(t, env, kind, "a backoff", func(tracker *diagnose.Tracker) bool {
		return len(tracker.Report(diagnose.Criteria{MinChanges: diagnose.ChurnsAfter}).Retries) > 0
	})
	if len(report.Loops) > 0 || report.Retries[0].Findings[0].Fix != "" {
		t.Errorf("want no loop and no fix, got %+v", report)
	}
}
