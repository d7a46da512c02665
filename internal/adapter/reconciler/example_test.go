package reconciler_test

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/statusquo/statusquo/internal/adapter/reconciler"
	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/perkind"
)

func ExampleAdapter_Attach() {
	ctx, stop := context.WithCancel(context.Background())
	c, _ := controller.NewUnmanaged("widget", controller.Options{
		SkipNameValidation: ptr.To(true),
		Reconciler: reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			defer stop()
			fmt.Println("the context of", req, "names a pass:", ledger.ReconcileOf(ctx).ID != 0)
			return reconcile.Result{}, nil
		}),
	})
	adapter := &reconciler.Adapter{Brake: brake.New(brake.Config{Limits: perkind.Resolve(brake.Defaults, nil)})}
	attached := adapter.Attach(c)

	_ = c.Watch(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		queue.Add(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: "default", Name: "web"}})
		return nil
	}))
	_ = attached.Start(ctx)
	// Output: the context of default/web names a pass: true
}
