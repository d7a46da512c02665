package brake_test

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"
	"weak"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// A snapshotCache stands for a controller's own kind of cache, which it asserts.
type snapshotCache struct{ cache.Cache }

func (*snapshotCache) Snapshot() {}

func withSnapshotCache(o *manager.Options) {
	o.NewCache = func(cfg *rest.Config, opts cache.Options) (cache.Cache, error) {
		c, err := cache.New(cfg, opts)
		return &snapshotCache{c}, err
	}
}

// internalMethods reach the default cache from an internal type that it embeds.
var internalMethods = []string{"Peek", "Remove"}

func TestWrappedValuesKeepTheirMethods(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		adjust func(*manager.Options)
		braked bool
	}{
		"AllNamespaces":  {func(o *manager.Options) { o.Cache.DefaultNamespaces = nil }, true},
		"SomeNamespaces": {func(o *manager.Options) { o.Cache.DefaultNamespaces["other"] = cache.Config{} }, true},
		"OwnCache":       {withSnapshotCache, false},
	} {
		t.Run(name, func(t *testing.T) {
			valuesOf := func(mgr manager.Manager) map[string]any {
				informer, err := mgr.GetCache().GetInformer(t.Context(), &widget{})
				if err != nil {
					t.Fatal(err)
				}
				forKind, _ := mgr.GetCache().GetInformerForKind(t.Context(), harness.WidgetGVK)
				handle, _ := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{})
				return map[string]any{"cache": mgr.GetCache(), "informer": informer, "informer for a kind": forKind, "registration": handle}
			}
			env := harness.New(t)
			mgr := env.NewManager(tc.adjust)
			real, wrapped := valuesOf(mgr), valuesOf(statusquo.Wrap(mgr))
			env.Start(mgr)
			for what, value := range real {
				for method := range reflect.TypeOf(value).Methods() {
					if slices.Contains(internalMethods, method.Name) {
						continue
					}
					if kept := reflect.ValueOf(wrapped[what]).MethodByName(method.Name); !kept.IsValid() || kept.Type() != reflect.ValueOf(value).Method(method.Index).Type() {
						t.Errorf("The wrapped %s lacks the method %s", what, method.Name)
					}
				}
			}
			if braked := reflect.TypeOf(wrapped["informer"]) != reflect.TypeOf(real["informer"]); braked != tc.braked {
				t.Errorf("The informer is a %T", wrapped["informer"])
			}
		})
	}
}

// A client with read-your-writes adds a handler of its own on its first read, which may
// have the context of a controller's source. Later reads wait for that handler.
func TestReadYourWritesDoesNotWaitForHeldEchoes(t *testing.T) {
	t.Parallel()
	var consistent client.Client
	r := start(t, controller{
		reconcile: func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
			if err := consistent.Get(ctx, r.Key("w"), w); err != nil {
				return reconcile.Result{}, err
			}
			metav1.SetMetaDataAnnotation(&w.ObjectMeta, "example.com/synced", time.Now().String())
			return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, consistent.Update(ctx, w)
		},
		setUp: func(r *run, b *builder.Builder) {
			var err error
			consistent, err = client.New(r.mgr.GetConfig(), client.Options{
				Scheme: r.Scheme, Mapper: r.Mapper,
				Cache: &client.CacheOptions{Reader: r.mgr.GetCache(), EnableReadYourWritesConsistency: new(true)},
			})
			r.must(err)
			b.WatchesRawSource(source.Func(func(ctx context.Context, _ queue) error {
				return client.IgnoreNotFound(consistent.Get(ctx, r.Key("w"), &widget{}))
			}))
		},
	})
	r.CreateWidget("w")
	r.awaitDelayed("empty_echo")
	r.awaitPasses(r.passes.Load() + 30)
}

func TestDroppedManagerIsFreed(t *testing.T) {
	for name, started := range map[string]bool{"Stopped": true, "NeverStarted": false} {
		t.Run(name, func(t *testing.T) {
			env := harness.New(t)
			env.CreateWidget("w")
			cached := useAndDrop(t, env, started)
			harness.Eventually(t, "the cache to be freed", func() bool {
				runtime.GC()
				return cached.Value() == nil
			})
		})
	}
}

// plainCache adds no method, so it is wrapped.
type plainCache struct{ cache.Cache }

// useAndDrop leaves a late write pending if it starts the manager.
func useAndDrop(t *testing.T, env *harness.Env, start bool) (cached weak.Pointer[plainCache]) {
	mgr := statusquo.Wrap(env.NewManager(func(o *manager.Options) {
		o.NewCache = func(cfg *rest.Config, opts cache.Options) (cache.Cache, error) {
			c, err := cache.New(cfg, opts)
			made := &plainCache{c}
			cached = weak.Make(made)
			return made, err
		}
	}))
	ctx, stop := context.WithTimeout(t.Context(), harness.Timeout)
	defer stop()
	c := mgr.GetClient()
	err := builder.ControllerManagedBy(mgr).For(&widget{}).Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		w := &widget{}
		err := c.Get(ctx, req.NamespacedName, w)
		before := w.ResourceVersion
		w.Status.LastError = "access denied, RequestID: " + uuid.NewString()
		if err == nil && c.Status().Update(ctx, w) == nil && w.ResourceVersion == before {
			stop()
		}
		return reconcile.Result{RequeueAfter: time.Second}, err
	}))
	if err == nil && start {
		err = mgr.Start(ctx)
	}
	if err != nil {
		t.Fatal(err)
	}
	return cached
}
