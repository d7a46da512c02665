package brake_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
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
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/statuswriter"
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

func TestEmptyEchoesEnd(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]controller{
		"Status":      {reconcile: writingStatus(stamp)},
		"EpochNumber": {reconcile: writingStatus(func(w *widget) { w.Status.Counter = time.Now().UnixMicro() })},
		"Annotation": {reconcile: func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
			metav1.SetMetaDataAnnotation(&w.ObjectMeta, "example.com/synced", time.Now().String())
			return reconcile.Result{}, r.client.Update(ctx, w)
		}},
		"ListOrder": {reconcile: writingStatus(func(w *widget) {
			if slices.Reverse(w.Status.Items); w.Status.Items == nil {
				w.Status.Items = []string{"a", "b", "c"}
			}
		})},
		"OwnResourceVersion": {reconcile: writingStatus(func(w *widget) { w.Status.Phase = "Seen at " + w.ResourceVersion })},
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
			r := start(t, c)
			r.CreateWidget("w")
			r.awaitDelayed("empty_echo", 1)
			if passes, log := r.awaitQuiet(), r.logged(); passes > 4 || len(log) != 1 {
				t.Errorf("Got %d passes and the log %q; want at most 4, and one line", passes, log)
			}
			before := r.passes.Load()
			r.patch(r.Client, "w", `{"spec":{"size":3}}`)
			r.awaitPasses(before + 1)

			c.unwrapped = true
			asIs := start(t, c)
			asIs.CreateWidget("w")
			asIs.awaitPasses(20)
		})
	}
}

func TestEmptyEchoesOfAFleetEnd(t *testing.T) {
	t.Parallel()
	const objects = 300
	r := start(t, controller{reconcile: writingStatus(stamp)})
	for i := range objects {
		r.CreateWidget(fmt.Sprint("w", i))
	}
	r.awaitDelayed("empty_echo", objects)
	passes, lines := r.awaitQuiet(), len(r.logged())
	if t.Logf("%d objects took %d passes and %d lines of the log", objects, passes, lines); passes > 4*objects || lines >= objects/2 {
		t.Error("Want at most four passes each, and a log that is not flooded")
	}
}

func TestEchoesAreKeptOnRequest(t *testing.T) {
	t.Parallel()
	for name, opt := range map[string]statusquo.Option{
		"Disabled":     statusquo.Disable(statusquo.Brake),
		"LargerBudget": statusquo.WithBrake(statusquo.Budget(31)),
		"ObserveOnly":  statusquo.ObserveOnly(),
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, controller{reconcile: writingStatus(stamp), opts: []statusquo.Option{opt}})
			r.CreateWidget("w")
			if r.awaitPasses(20); (r.delayed("empty_echo") > 0) != (name == "ObserveOnly") {
				t.Errorf("%v delays were counted; only observe mode should count any", r.delayed("empty_echo"))
			}
		})
	}
}

func TestOnlyTheWriterMissesItsEcho(t *testing.T) {
	t.Parallel()
	const polls = 50 // That is more than the budget.
	var writes, otherController, otherRequest atomic.Int64
	named := func(name string) predicate.Predicate {
		return predicate.NewPredicateFuncs(func(obj client.Object) bool { return obj.GetName() == name })
	}
	r := start(t, controller{
		opts: []statusquo.Option{statusquo.WithBrake(statusquo.MaxDelay(time.Hour))},
		reconcile: func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
			if w.Name == "dependent" {
				source := &widget{}
				err := r.client.Get(ctx, r.Key("w"), source)
				version, _ := strconv.ParseInt(source.ResourceVersion, 10, 64)
				otherRequest.Store(version)
				return reconcile.Result{}, client.IgnoreNotFound(err)
			}
			if writes.Load() == polls {
				return reconcile.Result{}, nil
			}
			if stamp(w); r.client.Status().Update(ctx, w) == nil {
				writes.Add(1)
			}
			return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, nil
		},
		setUp: func(r *run, b *builder.Builder) {
			b.Watches(&widget{}, handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
				return []reconcile.Request{{NamespacedName: r.Key("dependent")}}
			}), builder.WithPredicates(named("w")))
			r.must(builder.ControllerManagedBy(r.mgr).Named("other").For(&widget{}, builder.WithPredicates(predicate.Funcs{
				UpdateFunc: func(event.UpdateEvent) bool { otherController.Add(1); return true },
			})).Complete(reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) { return reconcile.Result{}, nil })))
		},
	})
	r.CreateWidget("dependent")
	r.awaitQuiet()
	r.CreateWidget("w")
	harness.Eventually(t, "the polls", func() bool { return writes.Load() == polls })
	last := r.GetWidget("w").ResourceVersion
	harness.Eventually(t, "the other request to see the last write", func() bool { return strconv.FormatInt(otherRequest.Load(), 10) == last })
	// The other controller may have started to watch after the first writes.
	harness.Eventually(t, "the other controller's events", func() bool { return otherController.Load() >= polls-3 })
	if r.delayed("empty_echo") == 0 {
		t.Error("No echo was withheld")
	}
}

func TestWithheldEchoComesAtTheRefresh(t *testing.T) {
	t.Parallel()
	r := start(t, controller{reconcile: writingStatus(stamp), opts: []statusquo.Option{statusquo.WithStatus(statuswriter.RefreshAfter(time.Second))}})
	r.CreateWidget("w")
	r.awaitDelayed("empty_echo", 3)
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
