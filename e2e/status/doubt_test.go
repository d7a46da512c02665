package status_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/statuswriter"
)

// perCall builds a new writer for each write.
type perCall struct{ client.Client }

func (c perCall) Status() client.SubResourceWriter { return statuswriter.New(c.Client) }

func TestStaleCacheIsDoubt(t *testing.T) {
	// Each of these writes B, and returns the client that then wants A back.
	ways := map[string]func(r *rig, c client.Client, v verb) client.Client{
		"SameWrapper": func(r *rig, c client.Client, v verb) client.Client {
			r.must(v(r, c, phase("B")))
			return c
		},
		"SecondWrapper": func(r *rig, c client.Client, v verb) client.Client {
			r.must(v(r, statuswriter.WrapClient(r.NewClient()), phase("B")))
			return c
		},
		"WriterPerCall": func(r *rig, _ client.Client, _ verb) client.Client {
			r.must(update(r, perCall{r.cache}, phase("B")))
			return perCall{r.cache}
		},
		"NestedWrappers": func(r *rig, c client.Client, v verb) client.Client {
			r.must(v(r, statuswriter.WrapClient(client.WithFieldValidation(c, "Warn")), phase("B")))
			return c
		},
		"OtherAPIVersion": func(r *rig, c client.Client, _ verb) client.Client {
			w := &harness.WidgetV2{}
			r.must(c.Get(r.t.Context(), r.key, w))
			w.Status = phase("B")
			r.must(c.Status().Update(r.t.Context(), w))
			return c
		},
		"JSONPatchByName": func(r *rig, c client.Client, _ verb) client.Client {
			patch := client.RawPatch(types.JSONPatchType, []byte(`[{"op":"replace","path":"/status/phase","value":"B"}]`))
			r.must(c.Status().Patch(r.t.Context(), r.empty(), patch))
			return c
		},
		"ForgottenRecord": func(r *rig, c client.Client, v verb) client.Client {
			r.must(v(r, c, phase("B")))
			key := ledger.Key{Resource: r.gvk.GroupVersion().WithResource("widgets").GroupResource(), Namespace: r.key.Namespace, Name: r.key.Name}
			ledger.Process.Forget(ledger.Object{Key: key, UID: r.stored().UID})
			return c
		},
	}
	forEachVerb(t, func(t *testing.T, v verb) {
		for name, writeB := range ways {
			t.Run(name, func(t *testing.T) {
				r := newRig(t)
				c := r.wrap()
				r.settle(c, v, phase("A"))
				if got := r.writes(func() { r.must(v(r, c, phase("A"))) }); got != 0 {
					t.Fatalf("A fresh cache sent %d requests, so this test shows nothing", got)
				}
				c = writeB(r, c, v)
				var err error
				if got := r.writes(func() { err = v(r, c, phase("A")) }); got != 1 {
					t.Errorf("Sent %d requests, want 1", got)
				}
				wrapped := r.stored().Status.Phase
				if want := v(r, r.cache, phase("A")); apierrors.ReasonForError(err) != apierrors.ReasonForError(want) {
					t.Errorf("Got %v; unwrapped gets %v", err, want)
				}
				if unwrapped := r.stored().Status.Phase; wrapped != unwrapped {
					t.Errorf("Stored %s; unwrapped stores %s", wrapped, unwrapped)
				}
			})
		}
	})
}

func TestStaleUpdateConflictsAndWithoutTheLedgerIsLost(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.wrap()
	r.settle(c, update, phase("A"))
	r.must(update(r, c, phase("B")))
	if err := update(r, c, phase("A")); !apierrors.IsConflict(err) {
		t.Errorf("Got %v, want a Conflict", err)
	}
	if err := update(r, inNewProcess(c), phase("A")); err != nil || r.stored().Status.Phase != "B" {
		t.Errorf("A wrapper that has no record of B should lose A, but got %v", err)
	}
}

func TestFailedWriteIsDoubt(t *testing.T) {
	faults := map[string]func(next http.RoundTripper, req *http.Request) (*http.Response, error){
		"AnswerLost": func(next http.RoundTripper, req *http.Request) (*http.Response, error) {
			resp, err := next.RoundTrip(req)
			if err == nil {
				err = errors.Join(resp.Body.Close(), errors.New("the answer was lost"))
			}
			return nil, err
		},
		"TooManyRequests": func(_ http.RoundTripper, req *http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusTooManyRequests, Request: req, Body: io.NopCloser(strings.NewReader("slow down"))}, nil
		},
	}
	forEachVerb(t, func(t *testing.T, v verb) {
		for name, fault := range faults {
			for _, next := range []string{"A", "B"} {
				t.Run(name+"Then"+next, func(t *testing.T) {
					var armed atomic.Bool
					r := newRig(t, func(env *harness.Env) {
						env.Config.Wrap(func(next http.RoundTripper) http.RoundTripper {
							return harness.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
								if armed.CompareAndSwap(true, false) {
									return fault(next, req)
								}
								return next.RoundTrip(req)
							})
						})
					})
					c := r.wrap()
					r.settle(c, v, phase("A"))
					armed.Store(true)
					if err := v(r, c, phase("B")); err == nil {
						t.Fatal("The fault did not show")
					}
					if got := r.writes(func() { _ = v(r, c, phase(next)) }); got != 1 {
						t.Errorf("Sent %d requests, want 1", got)
					}
					r.catchUp()
					r.settle(c, v, phase(next))
					if got := r.writes(func() { r.must(v(r, c, phase(next))) }); got != 0 || r.stored().Status.Phase != next {
						t.Errorf("Afterwards: %d requests and phase %s", got, r.stored().Status.Phase)
					}
				})
			}
		}
	})
}

func TestDryRunIsNoBaseline(t *testing.T) {
	forEachVerb(t, func(t *testing.T, v verb) {
		for name, dry := range map[string]func(r *rig, c client.Client) client.Client{
			"Above": func(_ *rig, c client.Client) client.Client { return client.NewDryRunClient(c) },
			"Beneath": func(r *rig, _ client.Client) client.Client {
				return statuswriter.WrapClient(client.NewDryRunClient(r.cache))
			},
		} {
			t.Run(name, func(t *testing.T) {
				r := newRig(t)
				c := r.wrap()
				r.settle(c, v, phase("A"))
				dry := dry(r, c)
				if got := r.writes(func() { r.settle(dry, v, phase("B")); r.settle(dry, v, phase("B")) }); got != 2 || r.stored().Status.Phase != "A" {
					t.Errorf("Two dry runs sent %d requests and stored %s", got, r.stored().Status.Phase)
				}
				if r.settle(c, v, phase("B")); r.stored().Status.Phase != "B" {
					t.Error("B was lost")
				}
			})
		}
	})
}

func TestPatchesAreJudgedByTheirBytes(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		patch client.Patch
		want  string
		sent  int
	}{
		"JSONPatch":     {client.RawPatch(types.JSONPatchType, []byte(`[{"op":"replace","path":"/status/phase","value":"B"}]`)), "B", 1},
		"NoOpJSONPatch": {client.RawPatch(types.JSONPatchType, []byte(`[{"op":"test","path":"/status/phase","value":"A"}]`)), "A", 0},
		"MergePatch":    {client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"B"}}`)), "B", 1},
		"Removal":       {client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":null}}`)), "", 1},
		"NoOpRemoval":   {client.RawPatch(types.MergePatchType, []byte(`{"status":{"counter":null}}`)), "A", 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			c := r.wrap()
			r.settle(c, update, phase("A"))
			got := r.writes(func() { r.must(c.Status().Patch(t.Context(), r.get(c), tc.patch)) })
			if stored := r.stored().Status.Phase; got != tc.sent || stored != tc.want {
				t.Errorf("Sent %d requests and stored %q, want %d and %q", got, stored, tc.sent, tc.want)
			}
		})
	}
}

// The Go type cannot show that the server holds an explicit zero.
func TestHiddenZeroIsRemoved(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.wrap()
	r.settle(c, update, phase("A"))
	r.must(r.Client.Status().Patch(t.Context(), r.empty(), client.RawPatch(types.MergePatchType, []byte(`{"status":{"counter":0}}`))))
	r.catchUp()
	r.must(c.Status().Patch(t.Context(), r.get(c), client.RawPatch(types.MergePatchType, []byte(`{"status":{"counter":null}}`))))
	u := r.empty()
	r.must(r.Client.Get(t.Context(), r.key, u))
	if status := u.Object["status"].(map[string]any); status["counter"] != nil {
		t.Errorf("The server still stores %v", status)
	}
}

func TestDeletionIsDoubt(t *testing.T) {
	ways := map[string]func(r *rig, c client.Client, v verb){
		"Delete": func(r *rig, c client.Client, _ verb) { r.must(c.Delete(r.t.Context(), r.empty())) },
		"LastFinalizer": func(r *rig, c client.Client, v verb) {
			w := r.stored()
			w.Finalizers = []string{"example.com/hold"}
			r.must(r.Client.Update(r.t.Context(), w))
			r.must(r.Client.Delete(r.t.Context(), w))
			r.catchUp()
			r.settle(c, v, phase("A"))
			w = r.get(c)
			w.Finalizers = nil
			r.must(c.Update(r.t.Context(), w))
		},
	}
	forEachVerb(t, func(t *testing.T, v verb) {
		for name, remove := range ways {
			t.Run(name, func(t *testing.T) {
				r := newRig(t)
				c := r.wrap()
				r.settle(c, v, phase("A"))
				remove(r, c, v)
				got, want := v(r, c, phase("A")), v(r, r.cache, phase("A"))
				if want == nil || fmt.Sprint(got) != fmt.Sprint(want) {
					t.Errorf("Got %v; unwrapped gets %v", got, want)
				}
			})
		}
	})
}

func TestDeleteAllOfIsDoubt(t *testing.T) {
	r := newRig(t)
	c := inNewProcess(r.wrap())
	r.settle(c, update, phase("A"))
	r.must(c.DeleteAllOf(t.Context(), &widget{}, client.InNamespace(r.Namespace)))
	if err := update(r, c, phase("A")); !apierrors.IsNotFound(err) {
		t.Errorf("Got %v, want NotFound", err)
	}
}

func TestRecreatedObjectStartsAfresh(t *testing.T) {
	forEachVerb(t, func(t *testing.T, v verb) {
		r := newRig(t)
		c := r.wrap()
		r.settle(c, v, phase("A"))
		recreate := func() {
			r.must(r.Client.Delete(t.Context(), r.empty()))
			r.create()
		}
		recreate()
		r.catchUp()
		if r.settle(c, v, phase("A")); r.stored().Status.Phase != "A" {
			t.Error("The old object's record held back the new one's status")
		}

		// The cache still shows the old object with A while B reaches the new one.
		recreate()
		r.must(apply(r, c, phase("B")))
		if got := r.writes(func() { _ = v(r, c, phase("A")) }); got != 1 {
			t.Errorf("Judged against an earlier life: sent %d requests, want 1", got)
		}
	})
}

func TestSecondManagerCoOwns(t *testing.T) {
	t.Parallel()
	for name, as := range map[string]func(r *rig, manager string) (client.Client, []client.SubResourceApplyOption){
		"Option": func(r *rig, manager string) (client.Client, []client.SubResourceApplyOption) {
			return r.wrap(), []client.SubResourceApplyOption{client.FieldOwner(manager)}
		},
		"Beneath": func(r *rig, manager string) (client.Client, []client.SubResourceApplyOption) {
			return statuswriter.WrapClient(client.WithFieldOwner(r.cache, manager)), nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			for _, manager := range []string{"first", "second"} {
				c, opts := as(r, manager)
				got := r.writes(func() {
					for range 3 {
						r.get(c)
						r.must(c.Status().Apply(t.Context(), client.ApplyConfigurationFromUnstructured(r.intent(phase("A"))), opts...))
						r.catchUp()
					}
				})
				if got != 1 {
					t.Errorf("Three applies by %s sent %d requests, want 1", manager, got)
				}
			}
			owners := 0
			for _, entry := range r.stored().ManagedFields {
				if entry.Operation == metav1.ManagedFieldsOperationApply {
					owners++
				}
			}
			if owners != 2 {
				t.Errorf("The phase has %d owners, want 2", owners)
			}
		})
	}
}

func TestForeignChangeIsRepaired(t *testing.T) {
	forEachVerb(t, func(t *testing.T, v verb) {
		r := newRig(t)
		c := r.wrap()
		r.settle(c, v, phase("A"))
		r.settle(r.Client, update, phase("foreign"))
		if r.settle(c, v, phase("A")); r.stored().Status.Phase != "A" {
			t.Error("A foreign change was left in place")
		}
	})
}

func TestForceShowsAConflictThatASkipHides(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.wrap()
	r.settle(c, update, phase("A"))
	r.must(update(r, r.Client, phase("foreign")))
	r.must(c.Status().Update(t.Context(), r.get(c)))
	if err := c.Status().Update(statuswriter.Force(t.Context()), r.get(c)); !apierrors.IsConflict(err) {
		t.Errorf("Got %v, want a Conflict", err)
	}
}

func TestCancelledContextFailsAsUnwrapped(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.wrap()
	r.settle(c, update, phase("A"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := c.Status().Update(ctx, r.get(c)); !errors.Is(err, context.Canceled) {
		t.Errorf("Got %v, want context.Canceled", err)
	}
}

// A restore is played by a client that shows higher versions until then.
func TestVersionsGoBackwards(t *testing.T) {
	t.Parallel()
	var shift atomic.Bool
	shift.Store(true)
	r := newRig(t)
	before := &futureVersions{Client: r.cache, active: &shift}
	c := statuswriter.WrapClient(before)
	r.settle(c, update, phase("A"))
	if got := r.writes(func() { r.must(update(r, c, phase("A"))) }); got != 0 {
		t.Fatalf("Before the restore, sent %d requests", got)
	}
	shift.Store(false)
	for i, want := range []int{1, 0, 0} {
		if got := r.writes(func() { r.settle(c, update, phase("A")) }); got != want {
			t.Errorf("Write %d after the restore sent %d requests, want %d", i+1, got, want)
		}
	}

	// A cache from before the restore has a higher version, and is still stale.
	r.must(rawMerge(r, c, phase("B")))
	oldCache := statuswriter.WrapClient(readsFrom{r.cache, &futureVersions{Client: r.cache}})
	if r.must(rawMerge(r, oldCache, phase("A"))); r.stored().Status.Phase != "A" {
		t.Error("A was lost to a cache from before the restore")
	}
}

type readsFrom struct {
	client.Client
	reader client.Reader
}

func (c readsFrom) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	return c.reader.Get(ctx, key, obj, opts...)
}

// futureVersions shows the server's versions with digits in front while it is
// active, or always if active is nil. When that ends, they go backwards.
type futureVersions struct {
	client.Client
	active *atomic.Bool
}

const future = "9000000"

func (c *futureVersions) shift(obj client.Object) {
	if c.active == nil || c.active.Load() {
		obj.SetResourceVersion(future + obj.GetResourceVersion())
	}
}

func (c *futureVersions) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	defer c.shift(obj)
	return c.Client.Get(ctx, key, obj, opts...)
}

func (c *futureVersions) Status() client.SubResourceWriter { return futureWriter{c.Client.Status(), c} }

type futureWriter struct {
	client.SubResourceWriter
	versions *futureVersions
}

func (w futureWriter) Update(ctx context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	obj.SetResourceVersion(strings.TrimPrefix(obj.GetResourceVersion(), future))
	defer w.versions.shift(obj)
	return w.SubResourceWriter.Update(ctx, obj, opts...)
}

func TestManyGoroutinesWriteOneObject(t *testing.T) {
	t.Parallel()
	const workers, increments = 8, 5
	for name, wrap := range map[string]func(client.Client, ...statuswriter.Option) client.Client{
		"Wrapped":   statuswriter.WrapClient,
		"Unwrapped": func(c client.Client, _ ...statuswriter.Option) client.Client { return c },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			mgr := r.NewManager()
			r.Start(mgr)
			c := wrap(mgr.GetClient())
			patient := retry.DefaultRetry
			patient.Steps = 10000
			var wg sync.WaitGroup
			for worker := range workers {
				wg.Go(func() {
					key := fmt.Sprint("worker", worker)
					for range increments {
						err := retry.RetryOnConflict(patient, func() error {
							w := &widget{}
							if err := c.Get(t.Context(), r.key, w); err != nil {
								return err
							}
							w.Status.Counter++
							return c.Status().Update(t.Context(), w)
						})
						// On and off again, faster than the cache follows.
						for _, value := range []string{"on", "off"} {
							patch := fmt.Appendf(nil, `{"status":{"details":{%q:%q}}}`, key, value)
							w := &widget{ObjectMeta: metav1.ObjectMeta{Namespace: r.key.Namespace, Name: r.key.Name}}
							err = errors.Join(err, c.Status().Patch(t.Context(), w, client.RawPatch(types.MergePatchType, patch)))
						}
						stored := &widget{}
						if err = errors.Join(err, r.Client.Get(t.Context(), r.key, stored)); err != nil || stored.Status.Details[key] != "off" {
							t.Errorf("%s is %q: %v", key, stored.Status.Details[key], err)
						}
					}
				})
			}
			wg.Wait()
			if got := r.stored().Status.Counter; got != workers*increments {
				t.Errorf("The counter is %d, want %d", got, workers*increments)
			}
		})
	}
}
