package reconciler

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/perkind"
)

func newAdapter() (*Adapter, *[]string) {
	var log []string
	return &Adapter{
		Brake:  brake.New(brake.Config{Limits: perkind.Resolve(brake.Defaults, nil)}),
		Logger: funcr.New(func(_, line string) { log = append(log, line) }, funcr.Options{}),
	}, &log
}

var addsOnce = source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	queue.Add(reconcile.Request{})
	return nil
})

func TestSpinOfARealController(t *testing.T) {
	for name, tc := range map[string]struct {
		priorities  bool
		attachments int
		least, most int64
	}{
		"AsIs":              {priorities: true, least: 1000, most: 1201},
		"PriorityQueue":     {priorities: true, attachments: 1, least: 59, most: 61},
		"WithoutPriorities": {attachments: 1, least: 59, most: 61},
		"AttachedTwice":     {priorities: true, attachments: 2, least: 59, most: 61},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var passes atomic.Int64
				var isStopping atomic.Bool
				c, err := controller.NewUnmanaged("test", controller.Options{
					SkipNameValidation: ptr.To(true), UsePriorityQueue: &tc.priorities,
					Reconciler: reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
						if isStopping.Load() {
							return reconcile.Result{}, nil
						}
						passes.Add(1)
						return reconcile.Result{RequeueAfter: 50 * time.Millisecond}, nil
					}),
				})
				if err != nil {
					t.Fatal(err)
				}
				adapter, _ := newAdapter()
				var attached manager.Runnable = c
				for range tc.attachments {
					attached = adapter.Attach(attached)
				}
				_ = c.Watch(addsOnce)
				go func() { _ = attached.Start(t.Context()) }()

				time.Sleep(time.Minute)
				before := passes.Load()
				time.Sleep(time.Minute)
				if got := passes.Load() - before; got < tc.least || got > tc.most {
					t.Errorf("Got %d passes in a minute, want %d to %d", got, tc.least, tc.most)
				}

				// The priority queue may leak a goroutine if it is shut down while it hands out a request.
				isStopping.Store(true)
				time.Sleep(time.Minute)
			})
		})
	}
}

// A panic ends its pass like an error, and still reaches the controller.
func TestPanicIsRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var passes atomic.Int64
		c, err := controller.NewUnmanaged("test", controller.Options{
			SkipNameValidation: ptr.To(true),
			Reconciler: reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
				if passes.Add(1) == 1 {
					panic("broken")
				}
				return reconcile.Result{}, nil
			}),
		})
		if err != nil {
			t.Fatal(err)
		}
		adapter, log := newAdapter()
		attached := adapter.Attach(c)
		_ = c.Watch(addsOnce)
		go func() { _ = attached.Start(t.Context()) }()

		time.Sleep(time.Minute)
		if passes.Load() != 2 || len(*log) > 0 {
			t.Errorf("Got %d passes and the log %q, want one retry and no line", passes.Load(), *log)
		}
	})
}

func TestWhatCannotBeWrappedIsLeftAlone(t *testing.T) {
	adapter, log := newAdapter()
	adapter.Attach(manager.RunnableFunc(func(context.Context) error { return nil }))
	if len(*log) > 0 {
		t.Errorf("A runnable that is no controller was logged: %q", *log)
	}

	typed, err := controller.NewTypedUnmanaged("typed", controller.TypedOptions[string]{
		SkipNameValidation: ptr.To(true),
		Reconciler:         reconcile.TypedFunc[string](func(context.Context, string) (reconcile.Result, error) { return reconcile.Result{}, nil }),
	})
	if err != nil {
		t.Fatal(err)
	}
	adapter.Attach(typed)
	adapter.Attach(typed)
	if len(*log) != 1 || !strings.Contains((*log)[0], "request type") {
		t.Errorf("Want one line that names the cause, got %q", *log)
	}
}
