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
	"github.com/statusquo/statusquo/internal/perkind"
	"github.com/statusquo/statusquo/internal/wakeup"
)

var podKey = ledger.Key{Resource: schema.GroupResource{Resource: "pods"}, Name: "p"}

func podAt(version int) *corev1.Pod {
	text := fmt.Sprint(version)
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: podKey.Name, UID: "uid", ResourceVersion: text}, Status: corev1.PodStatus{Reason: "r" + text}}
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

func (f *fakeInformer) AddEventHandler(h toolscache.ResourceEventHandler) (registration, error) {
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

func (fakeCache) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	podAt(5).DeepCopyInto(obj.(*corev1.Pod))
	return nil
}

type nobody struct{}

func (nobody) InformerStarted(client.Object) {}
func (nobody) InformerRemoved(client.Object) {}

// brokenPod panics when the library asks for its UID.
type brokenPod struct{ *corev1.Pod }

func (brokenPod) GetUID() types.UID { panic("broken") }

// A rig has one handler, from which the event of version 5 is held.
type rig struct {
	cache    *Cache
	informer cache.Informer
	handle   registration
	entry    toolscache.ResourceEventHandler
}

func TestWhatFollowsAHeldEvent(t *testing.T) {
	for name, tc := range map[string]struct {
		act  func(rig)
		want []string
	}{
		"Nothing":         {func(rig) {}, []string{"4>5"}},
		"Tombstone":       {func(r rig) { r.entry.OnDelete(toolscache.DeletedFinalStateUnknown{Obj: podAt(5)}) }, []string{"4>5", "delete"}},
		"Wakeup":          {func(r rig) { r.cache.Wake(ledger.Object{Key: podKey, UID: "uid"}) }, []string{"4>5", "5>5"}},
		"NamesakesWakeup": {func(r rig) { r.cache.Wake(ledger.Object{Key: podKey, UID: "other"}) }, []string{"4>5"}},
		"NoObject":        {func(r rig) { r.entry.OnDelete("text") }, []string{"delete", "4>5"}},
		"Panic":           {func(r rig) { r.entry.OnDelete(brokenPod{podAt(5)}) }, []string{"delete", "4>5"}},
		"HandlerRemoved":  {func(r rig) { _ = r.informer.RemoveEventHandler(r.handle) }, nil},
		"InformerRemoved": {func(r rig) { _ = r.cache.WithInterfaces().RemoveInformer(t.Context(), &corev1.Pod{}) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l, fake := &ledger.Ledger{}, &fakeInformer{}
				config := Config{
					Brake:  brake.New(brake.Config{Limits: perkind.Resolve(brake.Limits{Budget: 1, MaxDelay: time.Minute}, nil)}),
					Ledger: l, Wakeups: wakeup.New(l.Deferred), Observer: nobody{}, Scheme: scheme.Scheme,
				}
				// The cache is wrapped twice, which must change nothing.
				r := rig{cache: New(New(fakeCache{informer: fake}, config).WithInterfaces(), config)}
				r.informer, _ = r.cache.WithInterfaces().GetInformer(t.Context(), &corev1.Pod{})
				events := make(chan string, 10)
				take := func() (seen []string) {
					for synctest.Wait(); len(events) > 0; {
						seen = append(seen, <-events)
					}
					return seen
				}
				r.handle, _ = r.informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
					UpdateFunc: func(any, any) {
						e := CurrentEvent()
						events <- e.Old.GetResourceVersion() + ">" + e.New.GetResourceVersion()
					},
					DeleteFunc: func(any) { events <- "delete" },
				})
				r.entry = fake.entry
				for version := 1; version <= 5; version++ {
					take()
					config.Brake.Sending(nil, podKey)(ledger.Outcome{UID: "uid", ResourceVersion: fmt.Sprint(version)})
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
