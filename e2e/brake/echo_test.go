package brake_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

type reconcileFunc = func(context.Context, *run, *widget) (reconcile.Result, error)

func ignoreConflict(err error) error {
	if apierrors.IsConflict(err) {
		return nil // The newer version's event brings the next try.
	}
	return err
}

func writingStatus(edit func(*widget)) reconcileFunc {
	return func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
		edit(w)
		return reconcile.Result{}, ignoreConflict(r.client.Status().Update(ctx, w))
	}
}

func stamp(w *widget) {
	w.Status.Details = map[string]string{"lastSyncTime": time.Now().Format(time.RFC3339Nano)}
}

func stampAnnotation(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
	metav1.SetMetaDataAnnotation(&w.ObjectMeta, "example.com/synced", time.Now().String())
	return reconcile.Result{}, ignoreConflict(r.client.Update(ctx, w))
}

// onlyTheBrake keeps the status writer from ending a loop first.
var onlyTheBrake = statusquo.Disable(statusquo.StatusSkipping)

func TestRepeatingEchoesBackOff(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]controller{
		"Status":      {reconcile: writingStatus(stamp)},
		"EpochNumber": {reconcile: writingStatus(func(w *widget) { w.Status.Counter = time.Now().UnixMicro() })},
		"Annotation":  {reconcile: stampAnnotation},
		"ListOrder": {reconcile: writingStatus(func(w *widget) {
			if slices.Reverse(w.Status.Items); w.Status.Items == nil {
				w.Status.Items = []string{"a", "b", "c"}
			}
		})},
		"OwnResourceVersion": {reconcile: writingStatus(func(w *widget) { w.Status.Phase = w.ResourceVersion })},
		"WorkingThenReady": {reconcile: func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
			phases := []string{"Working", "Ready"}
			if w.Status.Phase == "" {
				phases = phases[1:] // Two writes that are news may start a pass each, as they do unwrapped.
			}
			for _, phase := range phases {
				w.Status.Phase = phase
				if err := r.client.Status().Update(ctx, w); err != nil {
					return reconcile.Result{}, ignoreConflict(err)
				}
			}
			return reconcile.Result{}, nil
		}},
		"ClientFromGetConfig": {reconcile: func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
			c, err := client.New(r.mgr.GetConfig(), client.Options{Scheme: r.Scheme, Mapper: r.Mapper})
			if stamp(w); err != nil {
				return reconcile.Result{}, err
			}
			return reconcile.Result{}, c.Status().Update(ctx, w)
		}},
		"ContextOfItsOwn": {reconcile: func(_ context.Context, r *run, w *widget) (reconcile.Result, error) {
			return writingStatus(stamp)(context.Background(), r, w)
		}},
		"BesideADeleteOfNothing": {reconcile: func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
			if err := r.client.Delete(ctx, &widget{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: "absent"}}); !apierrors.IsNotFound(err) {
				return reconcile.Result{}, err
			}
			return writingStatus(stamp)(ctx, r, w)
		}},
		"BesideACreateOfWhatExists": {reconcile: func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
			if err := r.client.Create(ctx, &widget{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}}); !apierrors.IsAlreadyExists(err) {
				return reconcile.Result{}, err
			}
			return writingStatus(stamp)(ctx, r, w)
		}},
		"QueueWithoutPriorities": {reconcile: writingStatus(stamp), managerOpts: []func(*manager.Options){func(o *manager.Options) {
			o.Controller = config.Controller{SkipNameValidation: new(true), UsePriorityQueue: new(false)}
		}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.opts = []statusquo.Option{onlyTheBrake}
			r := start(t, c)
			r.CreateWidget("w")
			r.awaitDelayed("empty_echo")
			// A pass with two writes may be followed by one on a stale cache.
			if passes, log := r.awaitLull(), r.logged(); passes > 20 || len(log) != 1 {
				t.Errorf("Got %d passes and the log %q; want a few, and one line", passes, log)
			}
			r.stop()

			c.unwrapped = true
			asIs := start(t, c)
			asIs.CreateWidget("w")
			asIs.awaitPasses(40)
		})
	}
}

func TestEchoesAreKeptOnRequest(t *testing.T) {
	t.Parallel()
	for name, opt := range map[string]statusquo.Option{
		"Disabled":     statusquo.Disable(statusquo.Brake),
		"LargerBudget": statusquo.WithBrake(statusquo.Budget(100_000)),
		"ObserveOnly":  statusquo.ObserveOnly(),
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, controller{reconcile: stampAnnotation, opts: []statusquo.Option{opt}})
			r.CreateWidget("w")
			r.awaitPasses(40)
			if name == "ObserveOnly" {
				r.awaitDelayed("empty_echo")
			} else if r.delayed("empty_echo") > 0 {
				t.Error("A delay was counted")
			}
		})
	}
}

func TestOnlyTheWriterWaitsForItsEcho(t *testing.T) {
	t.Parallel()
	var seenByOther, seenByWriter atomic.Int64
	counting := func(seen *atomic.Int64) predicate.Predicate {
		return predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { seen.Add(1); return true }}
	}
	r := start(t, controller{
		reconcile: func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
			_, err := stampAnnotation(ctx, r, w)
			return reconcile.Result{RequeueAfter: 200 * time.Millisecond}, err
		},
		filter: counting(&seenByWriter),
		setUp: func(r *run, _ *builder.Builder) {
			r.must(builder.ControllerManagedBy(r.mgr).Named("other").For(&widget{}, builder.WithPredicates(counting(&seenByOther))).
				Complete(reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) { return reconcile.Result{}, nil })))
		},
	})
	r.CreateWidget("w")
	harness.Eventually(t, "the other controller to be ahead", func() bool { return seenByOther.Load() >= seenByWriter.Load()+5 })
}

func TestNewTimeAtEachStepIsNoEcho(t *testing.T) {
	t.Parallel()
	const steps = 12
	// Each run of the machine replaces the times of the run before.
	r := start(t, controller{reconcile: func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
		for i := range steps {
			field := fmt.Sprint("step", i, "At")
			if at, _ := time.Parse(time.RFC3339, w.Status.Details[field]); at.Before(time.UnixMicro(w.Spec.Size)) && w.Spec.Size > 0 {
				w.Status.Details = withEntry(w.Status.Details, field, time.Now().Format(time.RFC3339Nano))
				return reconcile.Result{}, ignoreConflict(r.client.Status().Update(ctx, w))
			}
		}
		return reconcile.Result{}, nil
	}})
	r.CreateWidget("w")
	for range 2 {
		began := time.Now()
		r.patch(r.Client, "w", fmt.Sprintf(`{"spec":{"size":%d}}`, began.UnixMicro()))
		harness.Eventually(t, "the last step", func() bool {
			at, _ := time.Parse(time.RFC3339, r.GetWidget("w").Status.Details[fmt.Sprint("step", steps-1, "At")])
			return at.After(began)
		})
	}
	if log := strings.Join(r.logged(), "\n"); log != "" {
		t.Errorf("The machine was called a loop: %s", log)
	}
}

func withEntry(m map[string]string, key, value string) map[string]string {
	if m == nil {
		m = map[string]string{}
	}
	m[key] = value
	return m
}
