package learning_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/statuswriter"
)

const broken = "instance i-%s is broken"

func TestWritesWithNoReadBetweenThemAreOneTry(t *testing.T) {
	cases := map[string]func(context.Context, client.Client, client.ObjectKey) error{
		"Get": func(ctx context.Context, c client.Client, key client.ObjectKey) error {
			return c.Get(ctx, key, &harness.Widget{})
		},
		"List": func(ctx context.Context, c client.Client, key client.ObjectKey) error {
			return c.List(ctx, &harness.WidgetList{}, client.InNamespace(key.Namespace))
		},
	}
	for name, read := range cases {
		t.Run(name, func(t *testing.T) {
			env := harness.New(t)
			w := env.CreateWidget("w")
			mgr := statusquo.Wrap(env.NewManager())
			env.Start(mgr)
			c := mgr.GetClient()
			// pass reads, and then returns how many of the messages are written.
			pass := func(messages ...string) int {
				if err := read(t.Context(), c, env.Key("w")); err != nil {
					t.Fatal(err)
				}
				env.Requests.Reset()
				for _, message := range messages {
					harness.Eventually(t, "the cache to catch up", func() bool {
						cached := &harness.Widget{}
						return mgr.GetCache().Get(t.Context(), env.Key("w"), cached) == nil && cached.ResourceVersion == w.ResourceVersion
					})
					w.Status.Conditions = condition(metav1.ConditionFalse, "ReconcileError", message)
					if err := c.Status().Update(t.Context(), w); err != nil {
						t.Fatal(err)
					}
				}
				return env.Requests.Count(harness.StatusWrite)
			}
			ids := withIDs(broken, 9)
			for i, step := range []struct {
				messages []string
				want     int
			}{{ids[:6], 6}, {ids[6:7], 1}, {ids[7:8], 1}, {[]string{ids[8], ids[8]}, 0}, {ids[8:], 1}} {
				if got := pass(step.messages...); got != step.want {
					t.Errorf("Pass %d sent %d writes, want %d", i+1, got, step.want)
				}
			}
		})
	}
}

// The controller reads where no wrapper can see it, and writes its error twice in each pass.
func TestALoopEndsAndTheRefreshStoresTheLatestText(t *testing.T) {
	for name, wrap := range map[string]bool{"AsIs": false, "Wrapped": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := harness.New(t)
			mgr := env.NewManager()
			reader := mgr.GetCache()
			if wrap {
				mgr = statusquo.Wrap(mgr, statusquo.WithStatus(statuswriter.RefreshAfter(3*time.Second)))
			}
			// Nothing but a watch event or the refresh starts a pass.
			var passes, skipped, writtenAfterSkip atomic.Int64
			err := builder.ControllerManagedBy(mgr).For(&harness.Widget{}).Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
				w := &harness.Widget{}
				if err := reader.Get(ctx, req.NamespacedName, w); err != nil {
					return reconcile.Result{}, err
				}
				message, version := withIDs(broken, 1)[0], w.ResourceVersion
				write := func() error {
					w.Status.Conditions = condition(metav1.ConditionFalse, "ReconcileError", message)
					return mgr.GetClient().Status().Update(ctx, w)
				}
				err := errors.Join(write(), write())
				switch n := passes.Add(1); {
				case err != nil:
				case w.ResourceVersion == version:
					skipped.CompareAndSwap(0, n)
				case skipped.Load() > 0:
					writtenAfterSkip.Add(1)
				}
				return reconcile.Result{}, nil
			}))
			if err != nil {
				t.Fatal(err)
			}
			env.Start(mgr)
			env.CreateWidget("w")
			if !wrap {
				harness.Eventually(t, "the loop", func() bool { return passes.Load() > 20 })
				if skipped.Load() != 0 {
					t.Error("A write changed nothing")
				}
				return
			}
			harness.Eventually(t, "the refresh", func() bool { return writtenAfterSkip.Load() > 0 })
			// A pass that starts from a stale cache fails, and teaches nothing.
			if first := skipped.Load(); first < 4 || first > 10 {
				t.Errorf("Pass %d was the first to write nothing", first)
			}
		})
	}
}
