package faults

import (
	"context"
	"flag"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/dependent"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/statuswriter"
)

func TestMain(m *testing.M) {
	if os.Getenv(applierVariable) != "" {
		runApplier()
		return
	}
	// The scenarios mostly wait, so many more can run at once than there are cores.
	if err := flag.Set("test.parallel", "128"); err != nil {
		panic(err)
	}
	harness.Main(m, taskCRD())
}

// A way is how a controller uses the library.
type way string

const (
	unwrapped  way = "Unwrapped"
	wrap       way = "Wrap"
	wrapConfig way = "WrapConfig"
	wrapClient way = "WrapClient"
)

var allWays = []way{wrap, wrapConfig, wrapClient}

// A setup describes the controller of a scenario. The zero value watches Widgets, with no options.
type setup struct {
	// ways defaults to allWays. The unwrapped control always runs.
	ways    []way
	refresh time.Duration
	// prepare runs before the manager is built. It may set the rig's beneath, above and adjust.
	prepare func(*rig)
	// noWatch leaves Widgets out of the cache.
	noWatch bool
	// alone keeps the other tests waiting.
	alone bool
}

// A rig is a running manager, and a Widget for it to write.
type rig struct {
	*harness.Env
	t   *testing.T
	ctx context.Context
	way way
	key client.ObjectKey

	// beneath and above are the program's own wrappers, added before and after WrapConfig.
	beneath, above transport.WrapperFunc
	adjust         func(*manager.Options)

	mgr manager.Manager
	// c is the controller's client. Env.Client plays everyone else.
	c client.Client
	// cache is the manager's, as it is without the library.
	cache   client.Reader
	watches sync.Locker
	stop    func()
}

// each runs scenario unwrapped and in each way, all at once.
func each(t *testing.T, s setup, scenario func(*rig)) {
	if !s.alone {
		t.Parallel()
	}
	if s.ways == nil {
		s.ways = allWays
	}
	for _, w := range slices.Concat([]way{unwrapped}, s.ways) {
		t.Run(string(w), func(t *testing.T) {
			t.Parallel()
			scenario(newRig(t, w, s))
		})
	}
}

// eachCase runs a scenario as each does, for every entry of a table.
func eachCase[T any](t *testing.T, cases map[string]T, s setup, scenario func(*rig, T)) {
	t.Parallel()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { each(t, s, func(r *rig) { scenario(r, tc) }) })
	}
}

func newRig(t *testing.T, w way, s setup) *rig {
	r := &rig{Env: harness.New(t), t: t, ctx: t.Context(), way: w, adjust: func(*manager.Options) {}}
	r.key = r.Key("a")
	harness.AddKind[task](r.Scheme, taskGVK)
	r.must(r.Client.Create(r.ctx, &widget{ObjectMeta: r.meta(), Spec: harness.WidgetSpec{Color: "red"}}))
	r.watches = r.PausableWatches()
	if s.prepare != nil {
		s.prepare(r)
	}

	var statusOptions []statuswriter.Option
	var dependentOptions []dependent.Option
	if s.refresh > 0 {
		statusOptions = append(statusOptions, statuswriter.RefreshAfter(s.refresh))
		dependentOptions = append(dependentOptions, dependent.RefreshAfter(s.refresh))
	}
	options := []statusquo.Option{statusquo.WithStatus(statusOptions...), statusquo.WithDependents(dependentOptions...)}

	r.Config.Wrap(r.beneath)
	if w == wrapConfig {
		r.Config = statusquo.WrapConfig(r.Config, options...)
	}
	r.Config.Wrap(r.above)
	r.mgr = r.NewManager(r.adjust, func(o *manager.Options) {
		if s.noWatch {
			o.Client.Cache = &client.CacheOptions{DisableFor: []client.Object{&widget{}}}
		}
	})
	r.cache = r.mgr.GetCache()
	if w == wrap {
		r.mgr = statusquo.Wrap(r.mgr, options...)
	}
	r.c = r.mgr.GetClient()
	if w == wrapClient {
		r.c = statuswriter.WrapClient(dependent.WrapClient(r.c, dependentOptions...), statusOptions...)
	}
	r.c = client.WithFieldOwner(r.c, fieldManager)
	r.stop = r.Start(r.mgr)
	if !s.noWatch {
		r.read()
	}
	return r
}

// onHTTPClient returns a second client of the controller's, which has no cache.
func (r *rig) onHTTPClient() client.Client {
	r.t.Helper()
	options := client.Options{Scheme: r.Scheme, Mapper: r.Mapper, HTTPClient: r.mgr.GetHTTPClient(), FieldOwner: fieldManager}
	c, err := client.New(r.mgr.GetConfig(), options)
	r.must(err)
	return c
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) eventually(what string, done func() bool) {
	r.t.Helper()
	harness.Eventually(r.t, what, func() bool {
		if done() {
			return true
		}
		// Many scenarios poll at once, and most of them ask the server.
		time.Sleep(100 * time.Millisecond)
		return false
	})
}

// stored returns the Widget that the server holds.
func (r *rig) stored() *widget {
	r.t.Helper()
	return r.GetWidget(r.key.Name)
}

// read returns the Widget as the controller reads it, once its cache has caught up.
func (r *rig) read() *widget {
	r.t.Helper()
	w := &widget{}
	r.readInto(w)
	return w
}

// readInto is read for any kind. obj must be empty.
func (r *rig) readInto(obj client.Object) {
	r.t.Helper()
	stored := obj.DeepCopyObject().(client.Object)
	cached := obj.DeepCopyObject().(client.Object)
	isCurrent := func() bool {
		return r.cache.Get(r.ctx, r.key, cached) == nil && cached.GetResourceVersion() == stored.GetResourceVersion()
	}
	harness.Eventually(r.t, "the cache to catch up", func() bool {
		if isCurrent() {
			return true
		}
		r.must(r.Client.Get(r.ctx, r.key, stored))
		return isCurrent()
	})
	r.must(r.c.Get(r.ctx, r.key, obj))
}

// stall keeps events from the cache until resume is called, or the test ends.
func (r *rig) stall() (resume func()) {
	r.watches.Lock()
	resume = sync.OnceFunc(r.watches.Unlock)
	r.t.Cleanup(resume)
	return resume
}

func (r *rig) writes() int { return r.Requests.Count(harness.Write) }

// sent returns how many writes reached the server while do ran.
func (r *rig) sent(do func()) int {
	before := r.writes()
	do()
	return r.writes() - before
}

// expectSkipped checks that write sends one request unwrapped, and none through the library.
func (r *rig) expectSkipped(what string, write func()) {
	r.t.Helper()
	want := 0
	if r.way == unwrapped {
		want = 1
	}
	if got := r.sent(write); got != want {
		r.t.Fatalf("%s sent %d requests, want %d", what, got, want)
	}
}

// repeat writes often enough for the library to have learnt that the write changes nothing.
func repeat(write func()) {
	for range 3 {
		write()
	}
}

// foreignPatch sends a merge patch as someone else.
func (r *rig) foreignPatch(patch string) {
	r.t.Helper()
	r.must(r.Client.Patch(r.ctx, r.named(), mergePatch(patch), client.FieldOwner("someone")))
}

// foreignStatusPatch sends a merge patch of status as someone else.
func (r *rig) foreignStatusPatch(patch string) {
	r.t.Helper()
	r.must(r.Client.Status().Patch(r.ctx, r.named(), mergePatch(patch), client.FieldOwner("someone")))
}

func mergePatch(patch string) client.Patch {
	return client.RawPatch(types.MergePatchType, []byte(patch))
}

// control starts a controller that watches obj's kind, with no predicate.
func (r *rig) control(obj client.Object, pass func(context.Context) (reconcile.Result, error)) {
	r.t.Helper()
	reconciler := reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) { return pass(ctx) })
	r.must(builder.ControllerManagedBy(r.mgr).Named(r.Namespace).For(obj).Complete(reconciler))
}
