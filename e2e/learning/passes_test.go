package learning_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

const broken = "instance i-%s is broken"

// The controller reads where no wrapper can see it, and writes its error twice in each pass.
func TestTheWritesOfOnePassAreOneTry(t *testing.T) {
	t.Parallel()
	for name, wrap := range map[string]bool{"AsIs": false, "Wrapped": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := harness.New(t)
			mgr := env.NewManager()
			reader := mgr.GetCache()
			if wrap {
				mgr = statusquo.Wrap(mgr)
			}
			// Nothing but a watch event starts a pass.
			var passes, skipped atomic.Int64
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
				if n := passes.Add(1); err == nil && w.ResourceVersion == version {
					skipped.CompareAndSwap(0, n)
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
			harness.Eventually(t, "a pass that writes nothing", func() bool { return skipped.Load() > 0 })
			// A pass that starts from a stale cache fails, and teaches nothing.
			if first := skipped.Load(); first < 4 || first > 10 {
				t.Errorf("Pass %d was the first to write nothing", first)
			}
		})
	}
}
