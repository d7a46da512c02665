package status_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/statuswriter"
)

func (r *rig) startWrapped(adjust func(*manager.Options)) manager.Manager {
	if adjust == nil {
		adjust = func(*manager.Options) {}
	}
	mgr := statusquo.Wrap(r.NewManager(adjust))
	r.Start(mgr)
	return mgr
}

// awaitCache waits until c shows what the server stores.
func (r *rig) awaitCache(c client.Reader) {
	r.t.Helper()
	harness.Eventually(r.t, "the cache", func() bool { return r.get(c).ResourceVersion == r.stored().ResourceVersion })
}

func notWatch(r harness.Request) bool { return !harness.Watch(r) }

func TestNoInformerIsStarted(t *testing.T) {
	t.Parallel()
	for name, read := range map[string]func(r *rig, mgr manager.Manager){
		"NeverRead": func(*rig, manager.Manager) {},
		"MetadataOnly": func(r *rig, mgr manager.Manager) {
			partial := &metav1.PartialObjectMetadata{}
			partial.SetGroupVersionKind(r.gvk)
			r.must(mgr.GetClient().Get(r.t.Context(), r.key, partial))
		},
		"OtherForm": func(r *rig, mgr manager.Manager) { r.must(mgr.GetClient().Get(r.t.Context(), r.key, r.empty())) },
		"InformerRemoved": func(r *rig, mgr manager.Manager) {
			r.get(mgr.GetClient())
			r.must(mgr.GetCache().RemoveInformer(r.t.Context(), &widget{}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			mgr := r.startWrapped(nil)
			read(r, mgr)
			r.Requests.Reset()
			w := r.stored()
			for range 2 {
				w.Status = phase("A")
				r.must(mgr.GetClient().Status().Update(t.Context(), w))
			}
			if got := r.Requests.List(); len(got) != 2 || r.Requests.Count(harness.StatusWrite) != 2 {
				t.Errorf("Sent %v, want just the two writes", got)
			}
			// New says that it reads what it writes, which shows that an informer would be seen.
			r.must(statuswriter.New(mgr.GetClient()).Update(t.Context(), w))
			harness.Eventually(t, "New to start an informer", func() bool { return r.Requests.Count(harness.Watch) > 0 })
		})
	}
}

func TestListedFormIsNotFetched(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := statuswriter.WrapClient(r.NewClient())
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(r.gvk.GroupVersion().WithKind("WidgetList"))
	r.must(c.List(t.Context(), list, client.InNamespace(r.Namespace)))
	r.Requests.Reset()
	r.must(c.Status().Update(t.Context(), &list.Items[0]))
	if got := r.Requests.List(); len(got) != 1 || !harness.StatusWrite(got[0]) {
		t.Errorf("A controller that only lists sent %v, want just the write", got)
	}
}

func TestWatchedFormIsABaseline(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	mgr := r.startWrapped(nil)
	_, err := mgr.GetCache().GetInformer(t.Context(), r.empty())
	r.must(err)
	u := r.empty()
	write := func() {
		harness.Eventually(t, "the cache", func() bool {
			r.must(mgr.GetCache().Get(t.Context(), r.key, u))
			return u.GetResourceVersion() == r.stored().ResourceVersion
		})
		u.Object["status"] = r.intent(failing("access denied")).Object["status"]
		r.must(mgr.GetClient().Status().Update(t.Context(), u))
	}
	write()
	r.Requests.Reset()
	if write(); r.Requests.Count(notWatch) != 0 {
		t.Errorf("Sent %v, want nothing", r.Requests.List(notWatch))
	}
}

func TestObjectOutsideAFilteredCacheIsWritten(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	mgr := r.startWrapped(func(o *manager.Options) { o.Cache.DefaultLabelSelector = labels.SelectorFromSet(labels.Set{"a": "b"}) })
	if err := mgr.GetClient().Get(t.Context(), r.key, &widget{}); err == nil {
		t.Fatal("The cache holds the object")
	}
	r.Requests.Reset()
	w := r.stored()
	for range 2 {
		r.must(mgr.GetClient().Status().Update(t.Context(), w))
	}
	if got := r.Requests.List(notWatch); len(got) != 2 {
		t.Errorf("Sent %v, want just the two writes", got)
	}
}

func transformed(change func(*widget)) func(*manager.Options) {
	return func(o *manager.Options) {
		o.Cache.DefaultTransform = func(obj any) (any, error) {
			if w, ok := obj.(*widget); ok {
				change(w)
			}
			return obj, nil
		}
	}
}

func TestHiddenFieldIsCleared(t *testing.T) {
	t.Parallel()
	for name, isOwn := range map[string]bool{"OwnWrite": true, "ForeignWrite": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			c := r.startWrapped(transformed(func(w *widget) { w.Status.Counter = 0 })).GetClient()
			r.awaitCache(c)
			setter := r.Client
			if isOwn {
				setter = c
			}
			r.must(update(r, setter, harness.WidgetStatus{Phase: "A", Counter: 5}))
			r.awaitCache(c)
			r.must(update(r, c, phase("A")))
			if r.stored().Status.Counter != 0 {
				t.Error("The field that the cache drops is still stored")
			}
		})
	}
}

func TestSkipDoesNotHandOutATrimmedObject(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	w := r.stored()
	w.Spec.Color = "precious"
	r.must(r.Client.Update(t.Context(), w))
	c := r.startWrapped(transformed(func(w *widget) { w.Spec.Color = "" })).GetClient()
	for range 2 {
		r.awaitCache(c)
		w.Status = phase("A")
		if r.must(c.Status().Update(t.Context(), w)); w.Spec.Color != "precious" {
			t.Fatal("The caller's object lost a field, which its next update would delete")
		}
	}
}

func stripManagedFields(o *manager.Options) {
	o.Cache.DefaultTransform = cache.TransformStripManagedFields()
}

func TestStrippedManagedFieldsStillSkip(t *testing.T) {
	forEachVerb(t, func(t *testing.T, v verb) {
		r := newRig(t)
		c := r.startWrapped(stripManagedFields).GetClient()
		got := r.writes(func() {
			for range 4 {
				r.awaitCache(c)
				r.must(v(r, c, failing("access denied")))
			}
		})
		if got != 1 {
			t.Errorf("Sent %d requests, want 1", got)
		}
	})
}

// Only managedFields, or the response to a write, show that a cache hides no field.
func TestWithoutManagedFieldsTheFirstNoOpIsSent(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		cache func(*manager.Options)
		want  []int
	}{
		"WholeCache":    {want: []int{0, 0, 0}},
		"StrippedCache": {cache: stripManagedFields, want: []int{1, 0, 0}},
	} {
		r := newRig(t)
		r.must(update(r, r.Client, phase("A")))
		c := r.startWrapped(tc.cache).GetClient()
		check := func(after string) {
			for i, want := range tc.want {
				r.awaitCache(c)
				if got := r.writes(func() { r.must(update(r, c, phase("A"))) }); got != want {
					t.Errorf("%s: no-op %d after %s sent %d requests, want %d", name, i+1, after, got, want)
				}
			}
		}
		check("the start")
		w := r.stored()
		w.Spec.Size++
		r.must(r.Client.Update(t.Context(), w))
		check("a foreign change")
	}
}

func TestMutatedInformerObjectIsStored(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ afterOwnWrite, copied bool }{
		"ShallowCopy":        {},
		"CopiedAfterOwn":     {afterOwnWrite: true, copied: true},
		"CopiedAfterForeign": {copied: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			c := r.startWrapped(func(o *manager.Options) { o.Cache.DefaultUnsafeDisableDeepCopy = new(true) }).GetClient()
			r.awaitCache(c)
			setter := r.Client
			if tc.afterOwnWrite {
				setter = c
			}
			r.must(update(r, setter, failing("access denied")))
			r.awaitCache(c)
			w := r.get(c)
			w.Status.Conditions[0].Reason = "Mutated"
			if tc.copied {
				w = w.DeepCopy()
			}
			r.must(c.Status().Update(t.Context(), w))
			if got := r.stored().Status.Conditions[0].Reason; got != "Mutated" {
				t.Errorf("The server stores the reason %q, want the edited one", got)
			}
		})
	}
}
