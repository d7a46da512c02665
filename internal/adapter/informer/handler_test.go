package informer

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/noise"
	"github.com/statusquo/statusquo/internal/perkind"
)

var podKey = ledger.Key{Resource: schema.GroupResource{Resource: "pods"}, Name: "p"}

func podAt(version int) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: podKey.Name, UID: "uid", ResourceVersion: fmt.Sprint(version)},
		Status:     corev1.PodStatus{Reason: []string{"Working", "Ready"}[version%2]},
	}
}

// A fakeInformer keeps its handler, so that the test can raise events.
type fakeInformer struct {
	cache.Informer
	entry toolscache.ResourceEventHandler
}

// manyHandles is like the handle of a cache with several namespaces: == panics on it.
type manyHandles struct {
	registration
	handles map[string]int
}

func (f *fakeInformer) AddEventHandlerWithOptions(h toolscache.ResourceEventHandler, _ toolscache.HandlerOptions) (registration, error) {
	f.entry = h
	return manyHandles{handles: map[string]int{}}, nil
}

func (*fakeInformer) RemoveEventHandler(registration) error { return nil }

type fakeCache struct {
	cache.Cache
	informer *fakeInformer
}

func (f fakeCache) GetInformer(context.Context, client.Object, ...cache.InformerGetOption) (cache.Informer, error) {
	return f.informer, nil
}

func (fakeCache) RemoveInformer(context.Context, client.Object) error { return nil }

type nobody struct{}

func (nobody) InformerStarted(client.Object) {}
func (nobody) InformerRemoved(client.Object) {}
func (nobody) Delivered(client.Object)       {}

// brokenPod panics when the library asks for its UID.
type brokenPod struct{ *corev1.Pod }

func (brokenPod) GetUID() types.UID { panic("broken") }

// A rig has one handler of a controller, from which the echo of version 7 is held.
type rig struct {
	cache    *Cache
	informer cache.Informer
	handle   registration
	entry    toolscache.ResourceEventHandler
}

func TestWhatFollowsAHeldEcho(t *testing.T) {
	for name, tc := range map[string]struct {
		act  func(rig)
		want []string
	}{
		"Nothing":         {func(rig) {}, []string{"6>7"}},
		"ForeignChange":   {func(r rig) { r.entry.OnUpdate(podAt(7), podAt(8)) }, []string{"6>7", "7>8"}},
		"Resync":          {func(r rig) { r.entry.OnUpdate(podAt(7), podAt(7)) }, []string{"6>7", "7>7"}},
		"Tombstone":       {func(r rig) { r.entry.OnDelete(toolscache.DeletedFinalStateUnknown{Obj: podAt(7)}) }, []string{"6>7", "delete"}},
		"NoObject":        {func(r rig) { r.entry.OnDelete("text") }, []string{"delete", "6>7"}},
		"Panic":           {func(r rig) { r.entry.OnDelete(brokenPod{podAt(7)}) }, []string{"delete", "6>7"}},
		"HandlerRemoved":  {func(r rig) { _ = r.informer.RemoveEventHandler(r.handle) }, nil},
		"InformerRemoved": {func(r rig) { _ = r.cache.WithInterfaces().RemoveInformer(t.Context(), &corev1.Pod{}) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := brake.New(brake.Config{
					Limits:  perkind.Resolve(brake.Defaults, nil),
					Refresh: func(schema.GroupKind) time.Duration { return time.Minute },
					Noise:   func(schema.GroupKind) noise.Rules { return noise.Rules{} },
				})
				controller := b.NewController("pods")
				fake := &fakeInformer{}
				config := Config{Brake: b, Ledger: &ledger.Ledger{}, Observer: nobody{}, Scheme: scheme.Scheme}
				// The cache is wrapped twice, which must change nothing.
				r := rig{cache: New(New(fakeCache{informer: fake}, config).WithInterfaces(), config)}
				r.informer, _ = r.cache.WithInterfaces().GetInformer(brake.WithController(t.Context(), controller), &corev1.Pod{})
				events := make(chan string, 10)
				take := func() (seen []string) {
					for synctest.Wait(); len(events) > 0; {
						seen = append(seen, <-events)
					}
					return seen
				}
				r.handle, _ = r.informer.AddEventHandlerWithOptions(toolscache.ResourceEventHandlerFuncs{
					UpdateFunc: func(before, after any) {
						events <- before.(*corev1.Pod).ResourceVersion + ">" + after.(*corev1.Pod).ResourceVersion
					},
					DeleteFunc: func(any) { events <- "delete" },
				}, toolscache.HandlerOptions{})
				r.entry = fake.entry
				for version := 3; version <= 7; version++ {
					take()
					pass, ctx := controller.NewPass(t.Context())
					pass.Begin(types.NamespacedName{Name: podKey.Name})
					b.Sending(ctx, podKey)(ledger.Outcome{UID: "uid", ResourceVersion: fmt.Sprint(version)})
					pass.End(brake.Result{})
					r.entry.OnUpdate(podAt(version-1), podAt(version))
				}
				if len(take()) > 0 {
					t.Fatal("Nothing is held")
				}
				tc.act(r)
				time.Sleep(time.Hour)
				if seen := take(); !slices.Equal(seen, tc.want) {
					t.Errorf("The handler saw %q, want %q", seen, tc.want)
				}
			})
		})
	}
}
