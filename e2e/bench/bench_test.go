// Package bench_test measures the library beside its peers. Each benchmark
// takes turns between the contestants, so that a busy machine slows them alike,
// and reports how many times as long each peer takes.
package bench_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	fluxpatch "github.com/fluxcd/pkg/runtime/patch"
	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

var (
	rounds  = flag.Int("rounds", 1500, "how many needed writes to time on each side, at least 10")
	restamp = flag.Bool("restamp", false, "give each needed write new transition times, which the wrapper must put back")
)

func TestMain(m *testing.M) { harness.Main(m) }

// A subject is one Widget in one form, with a bare and a wrapped client on one cache.
type subject struct {
	*harness.Env
	tb            testing.TB
	typed, large  bool
	bare, wrapped client.Client
	// These are set for a wrapped config.
	bareHTTP, wrappedHTTP *http.Client
}

func (s *subject) must(err error) {
	if err != nil {
		s.tb.Fatal(err)
	}
}

func newSubject(tb testing.TB, typed, large bool) *subject {
	s := &subject{Env: harness.New(tb), tb: tb, typed: typed, large: large}
	mgr := s.NewManager(func(o *manager.Options) { o.Client.Cache = &client.CacheOptions{Unstructured: true} })
	wrapped := statusquo.Wrap(mgr)
	s.bare, s.wrapped = mgr.GetClient(), wrapped.GetClient()
	s.Start(wrapped)
	_, err := wrapped.GetCache().GetInformer(tb.Context(), s.empty()) // As a controller's For does.
	s.must(err)
	s.create("w")
	return s
}

// create makes a Widget whose status the wrapped client has written.
func (s *subject) create(name string) {
	s.must(s.Client.Create(s.tb.Context(), &harness.Widget{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name, Labels: map[string]string{"app": "w"}},
		Spec:       harness.WidgetSpec{Size: 3, Color: "red"},
	}))
	obj := s.current(name)
	s.setStatus(obj, 1)
	s.must(s.wrapped.Status().Update(s.tb.Context(), obj))
}

func forEachSubject(b *testing.B, run func(*testing.B, *subject)) {
	for _, form := range []string{"typed", "unstructured"} {
		for _, size := range []string{"small", "20KB"} {
			b.Run(form+"/"+size, func(b *testing.B) { run(b, newSubject(b, form == "typed", size != "small")) })
		}
	}
}

func (s *subject) empty() client.Object {
	if s.typed {
		return &harness.Widget{}
	}
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(harness.WidgetGVK)
	return u
}

// current returns the object from the cache, once that has caught up.
func (s *subject) current(name string) client.Object {
	obj, version := s.empty(), s.GetWidget(name).ResourceVersion
	harness.Eventually(s.tb, "the cache", func() bool {
		return s.wrapped.Get(s.tb.Context(), s.Key(name), obj) == nil && obj.GetResourceVersion() == version
	})
	return obj
}

// attributes is about 20 KB, in as many fields as a provider observes of a large resource.
var attributes = sync.OnceValue(func() map[string]string {
	m := map[string]string{}
	for i := range 250 {
		m[fmt.Sprintf("attribute%03d", i)] = "arn:aws:service:eu-west-1:111122223333:" + strings.Repeat("x", 23)
	}
	return m
})

func (s *subject) content(from any) map[string]any {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(from)
	s.must(err)
	return content
}

// smallStatus returns a status with a fresh request id.
func smallStatus(counter int) harness.WidgetStatus {
	at := metav1.Unix(1_800_000_000, 0)
	if *restamp {
		at.Time = at.Add(time.Duration(counter) * time.Second)
	}
	return harness.WidgetStatus{Counter: int64(counter), ObservedGeneration: 1, Conditions: []metav1.Condition{
		{Type: "Ready", Status: "True", Reason: "Available", LastTransitionTime: at},
		{Type: "Synced", Status: "False", Reason: "ReconcileError", LastTransitionTime: at,
			Message: "observe failed: operation error S3: HeadBucket, https response error StatusCode: 403, RequestID: " + uuid.NewString()},
	}}
}

func (s *subject) setStatus(obj client.Object, counter int) {
	status := smallStatus(counter)
	if s.large {
		status.Details = maps.Clone(attributes())
	}
	if w, typed := obj.(*harness.Widget); typed {
		w.Status = status
	} else {
		obj.(*unstructured.Unstructured).Object["status"] = s.content(&status)
	}
}

func clone(obj client.Object) client.Object { return obj.DeepCopyObject().(client.Object) }

func (s *subject) wantWrites(b *testing.B, want int) {
	if got := s.Requests.Count(harness.Write); got != want {
		b.Fatalf("%d writes were sent, want %d", got, want)
	}
}

func BenchmarkSkipUpdate(b *testing.B) {
	for _, change := range []string{"unchanged", "noise"} {
		b.Run(change, func(b *testing.B) {
			forEachSubject(b, func(b *testing.B, s *subject) {
				stored, requests := s.current("w"), 0
				s.Requests.Reset()
				race(b, 10,
					contestant{"skip", func() func() error {
						obj := clone(stored)
						if change == "noise" {
							s.setStatus(obj, 1)
						}
						return func() error { return s.wrapped.Status().Update(b.Context(), obj) }
					}},
					contestant{"flux", func() func() error {
						obj := clone(stored)
						return func() error {
							helper, err := fluxpatch.NewHelper(obj, s.bare)
							if err != nil {
								return err
							}
							return helper.Patch(b.Context(), obj)
						}
					}},
					contestant{"request", func() func() error {
						obj := clone(stored)
						requests++
						return func() error { return s.bare.Status().Update(b.Context(), obj) }
					}},
					contestant{"deepequal", func() func() error {
						obj := clone(stored)
						return func() error {
							if !equality.Semantic.DeepEqual(stored, obj) {
								b.Fatal("A copy differs")
							}
							return nil
						}
					}})
				s.wantWrites(b, requests)
			})
		})
	}
}

// BenchmarkNeededWrite has a second bare contestant as a control: how far that
// is from 1 shows the noise.
func BenchmarkNeededWrite(b *testing.B) { forEachSubject(b, neededWrite) }

func neededWrite(b *testing.B, s *subject) {
	writes, last := 0, "w"
	// Each has an object of its own. The wrapper then finds its own last response
	// in the cache, as in a controller, and does all of its work.
	through := func(c client.Client, name string) func() func() error {
		s.create(name)
		counter := 1
		return func() func() error {
			s.current(last) // No turn pays for the watch event of the one before.
			obj := s.empty()
			s.must(c.Get(b.Context(), s.Key(name), obj))
			writes, counter, last = writes+1, counter+1, name
			s.setStatus(obj, counter)
			return func() error { return c.Status().Update(b.Context(), obj) }
		}
	}
	contestants := []contestant{{"bare", through(s.bare, "a")}, {"wrapped", through(s.wrapped, "b")}, {"control", through(s.bare, "c")}}
	s.current("c")
	s.Requests.Reset()
	closeRace(b, *rounds, contestants...)
	s.wantWrites(b, writes)
}

func BenchmarkSkipApply(b *testing.B) {
	forEachSubject(b, func(b *testing.B, s *subject) {
		spec := harness.WidgetSpec{Size: 3, Color: "red"}
		if s.large {
			spec.Settings = attributes()
		}
		requests := 0
		through := func(c client.Client) func() func() error {
			return func() func() error {
				var config runtime.ApplyConfiguration
				if s.typed {
					config = harness.NewWidgetConfig(s.Key("applied"), &(&harness.Widget{Spec: spec}).DeepCopy().Spec, nil)
				} else {
					u := s.empty().(*unstructured.Unstructured)
					u.SetNamespace(s.Namespace)
					u.SetName("applied")
					u.Object["spec"] = s.content(&spec)
					config = client.ApplyConfigurationFromUnstructured(u)
				}
				if c == s.bare {
					requests++
				}
				return func() error { return c.Apply(b.Context(), config, client.FieldOwner("bench")) }
			}
		}
		s.must(through(s.wrapped)()())
		s.current("applied")
		s.Requests.Reset()
		race(b, 10, contestant{"skip", through(s.wrapped)}, contestant{"request", through(s.bare)})
		s.wantWrites(b, requests)
	})
}

// BenchmarkWorkers skips updates of 16 objects. If the ledger made workers wait
// for each other, 16 of them would get through no more than one does.
func BenchmarkWorkers(b *testing.B) {
	const workers, skips = 16, 500
	s := newSubject(b, true, false)
	objects := make([]client.Object, workers)
	for i := range objects {
		name := s.CreateWidget(fmt.Sprint("w", i)).Name
		obj := s.current(name)
		s.setStatus(obj, 1)
		s.must(s.wrapped.Status().Update(b.Context(), obj))
		objects[i] = s.current(name)
	}
	with := func(goroutines int) func() func() error {
		return func() func() error {
			return func() error {
				var group errgroup.Group
				group.SetLimit(goroutines)
				for _, obj := range objects {
					group.Go(func() (err error) {
						for range skips {
							err = errors.Join(err, s.wrapped.Status().Update(b.Context(), obj))
						}
						return err
					})
				}
				return group.Wait()
			}
		}
	}
	s.Requests.Reset()
	race(b, 1, contestant{"sixteen", with(workers)}, contestant{"one", with(1)})
	s.wantWrites(b, 0)
}

func TestReadsAllocateNothingMore(t *testing.T) {
	for _, typed := range []bool{true, false} {
		s := newSubject(t, typed, false)
		obj := s.current("w")
		var list client.ObjectList = &harness.WidgetList{}
		if !typed {
			list = &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": harness.WidgetGVK.GroupVersion().String(), "kind": "WidgetList"}}
		}
		for name, read := range map[string]func(client.Client) error{
			"Get":  func(c client.Client) error { return c.Get(t.Context(), s.Key("w"), obj) },
			"List": func(c client.Client) error { return c.List(t.Context(), list) },
		} {
			// The server allocates in this process too, so take the quietest run.
			allocations := func(c client.Client) float64 {
				least := math.Inf(1)
				for range 20 {
					least = min(least, testing.AllocsPerRun(50, func() { s.must(read(c)) }))
				}
				return least
			}
			if bare, wrapped := allocations(s.bare), allocations(s.wrapped); wrapped > bare {
				t.Errorf("%s of %T allocates %v times wrapped, and %v bare", name, obj, wrapped, bare)
			}
		}
	}
}
