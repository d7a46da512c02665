package status_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/statuswriter"
)

func TestNoiseIsDeferredAndNewsIsSent(t *testing.T) {
	forEachVerb(t, func(t *testing.T, v verb) {
		r := newRig(t)
		c := r.wrap()
		repeat := func(c client.Client) int {
			return r.writes(func() {
				for range 4 {
					r.settle(c, v, failing("access denied"))
				}
			})
		}
		first := failing("access denied")
		r.settle(c, v, first)
		if got := repeat(c); got != 0 {
			t.Errorf("Noise sent %d requests, want 0", got)
		}
		if diff := cmp.Diff(first, r.stored().Status); diff != "" {
			t.Errorf("The original text is not what is stored:\n%s", diff)
		}

		news := failing("no such bucket")
		if got := r.writes(func() { r.settle(c, v, news) }); got != 1 {
			t.Errorf("A new cause sent %d requests, want 1", got)
		}
		if diff := cmp.Diff(news, r.stored().Status); diff != "" {
			t.Errorf("A new cause is not stored as it was written:\n%s", diff)
		}
		if got := r.Requests.Count(harness.Read); got != 0 {
			t.Errorf("A cached client sent %d reads", got)
		}
		if got := repeat(r.cache); got != 4 {
			t.Errorf("Unwrapped, noise sent %d requests, want 4", got)
		}
	})
}

func TestRestampedConditionsAreDeferred(t *testing.T) {
	cases := map[string]struct {
		reason string
		change func(conditions []metav1.Condition, try int)
		want   []int
	}{
		"BesideARequestID": {
			reason: "The time of the condition that holds the id is deferred with it.",
			change: func(conditions []metav1.Condition, _ int) { conditions[1].LastTransitionTime = nextSecond() },
			want:   []int{0, 0, 0, 0},
		},
		"Rebuilt": {
			reason: "Another condition's time, and the order, are deferred from the third try.",
			change: func(conditions []metav1.Condition, try int) {
				conditions[0].LastTransitionTime = nextSecond()
				if try%2 == 0 {
					slices.Reverse(conditions)
				}
			},
			want: []int{1, 1, 0, 0},
		},
	}
	forEachVerb(t, func(t *testing.T, v verb) {
		for name, tc := range cases {
			var got []int
			// A gap of two seconds between tries may be a backoff that reads the time, which is then sent.
			harness.Eventually(t, "a series of quick tries", func() bool {
				r := newRig(t)
				c := r.wrap()
				areQuick := isQuick(func() { r.settle(c, v, failing("access denied")) })
				got = nil
				for try := range tc.want {
					status := failing("access denied")
					tc.change(status.Conditions, try)
					wasQuick := isQuick(func() { got = append(got, r.writes(func() { r.settle(c, v, status) })) })
					areQuick = areQuick && wasQuick
				}
				return areQuick
			})
			if !slices.Equal(got, tc.want) {
				t.Errorf("%s: the tries sent %v requests, want %v\n%s", name, got, tc.want, tc.reason)
			}
		}
	})
}

// The verbs go in step, so that they share one wait.
func TestLastNoiseIsStoredLate(t *testing.T) {
	t.Parallel()
	rigs := map[string]*rig{}
	last := failing("access denied")
	for name, v := range verbs {
		r := newRig(t)
		c := r.wrap()
		r.settle(c, v, failing("access denied"))
		r.settle(c, v, failing("access denied"))
		r.settle(c, v, last)
		if got := r.Requests.Count(harness.StatusWrite); got != 1 {
			t.Errorf("%s: three tries sent %d requests, want 1", name, got)
		}
		r.allowLateWrites()
		rigs[name] = r
	}
	for name, r := range rigs {
		harness.Eventually(t, "the late write of "+name, func() bool { return r.stored().Status.LastError == last.LastError })
		if diff := cmp.Diff(last, r.stored().Status); diff != "" {
			t.Errorf("%s: not stored as written:\n%s", name, diff)
		}
		if got := r.Requests.List(); len(got) != 2 {
			t.Errorf("%s: sent %v, want the first write and the late one", name, got)
		}
	}
}

func TestObservedGenerationIsAlwaysNews(t *testing.T) {
	forEachVerb(t, func(t *testing.T, v verb) {
		r := newRig(t)
		c := r.wrap(statuswriter.IgnorePaths("status.*"))
		r.settle(c, v, harness.WidgetStatus{ObservedGeneration: 1, Counter: 1})
		r.settle(c, v, harness.WidgetStatus{ObservedGeneration: 1, Counter: 2})
		if got := r.stored().Status.Counter; got != 1 {
			t.Errorf("An ignored field was written: %d", got)
		}
		r.settle(c, v, harness.WidgetStatus{ObservedGeneration: 2, Counter: 3})
		if got := r.stored().Status; got.ObservedGeneration != 2 || got.Counter != 3 {
			t.Errorf("Stored %+v, want generation 2 with the ignored field beside it", got)
		}
	})
}

func TestSkipLeavesWhatAWriteLeaves(t *testing.T) {
	t.Parallel()
	first := failing("access denied")
	for name, status := range map[string]harness.WidgetStatus{"Unchanged": first, "Noise": failing("access denied")} {
		r := newRig(t)
		c := r.wrap()
		r.settle(c, update, first)
		before := r.stored()
		unsaved := func() *widget {
			w := r.get(c)
			w.Spec.Color = "unsaved"
			w.Status = status
			return w.DeepCopy()
		}
		skipped := unsaved()
		if got := r.writes(func() { r.must(c.Status().Update(t.Context(), skipped)) }); got != 0 {
			t.Errorf("%s: sent %d requests, want 0", name, got)
		}
		written := unsaved()
		r.must(r.Client.Status().Update(t.Context(), written))
		// Only a write that is stored can move these.
		written.ResourceVersion = before.ResourceVersion
		written.ManagedFields = before.ManagedFields
		if diff := cmp.Diff(written, skipped); diff != "" {
			t.Errorf("%s: a real write (-) and a skip (+) leave different objects:\n%s", name, diff)
		}
	}
}

func TestUncachedClientReadsInPlaceOfTheWrite(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	writer := statuswriter.New(r.NewClient())
	w := r.stored()
	write := func() {
		w.Status = failing("access denied")
		r.must(writer.Update(t.Context(), w))
	}
	write()
	if got := r.sentByQuick(write); len(got) != 1 || !harness.Read(got[0]) {
		t.Errorf("Sent %v, want one read", got)
	}
}

func TestRestartSendsNothing(t *testing.T) {
	t.Parallel()
	const count = 1000
	env := harness.New(t)
	for i := range count {
		w := &widget{Spec: harness.WidgetSpec{Size: 1}}
		w.Namespace = env.Namespace
		w.Name = fmt.Sprint("w", i)
		if err := env.Client.Create(t.Context(), w); err != nil {
			t.Fatal(err)
		}
		w.Status = failing("access denied")
		if err := env.Client.Status().Update(t.Context(), w); err != nil {
			t.Fatal(err)
		}
	}
	mgr := env.NewManager()
	env.Start(mgr)
	pass := func(c client.Client, limit int, change func(*widget)) int {
		var list harness.WidgetList
		if err := c.List(t.Context(), &list); err != nil || len(list.Items) != count {
			t.Fatalf("Listed %d Widgets: %v", len(list.Items), err)
		}
		env.Requests.Reset()
		for i := range list.Items[:limit] {
			change(&list.Items[i])
			if err := c.Status().Update(t.Context(), &list.Items[i]); err != nil {
				t.Fatal(err)
			}
		}
		return env.Requests.Count(notWatch)
	}
	noise := func(w *widget) { w.Status = failing("access denied") }
	for name, change := range map[string]func(*widget){"Unchanged": func(*widget) {}, "Noise": noise} {
		c := inNewProcess(statuswriter.WrapClient(mgr.GetClient()))
		c.Engine.Stopped = t.Context().Done() // This drops the late writes at the end.
		for i := range count {
			env.HoldLateWrites(c.Engine.Ledger, harness.WidgetGVK, env.Key(fmt.Sprint("w", i)))
		}
		if got := pass(c, count, change); got != 0 {
			t.Errorf("%s: after a restart, %d objects sent %d requests, want 0", name, count, got)
		}
	}
	if got := pass(mgr.GetClient(), 10, noise); got != 10 {
		t.Errorf("Unwrapped, 10 objects sent %d requests", got)
	}
}

const shortRefresh = 2 * time.Second

func TestPrunedAndDefaultedFieldsSettleUntilTheCRDIsUpgraded(t *testing.T) {
	t.Parallel()
	for name, v := range map[string]func(context.Context, client.Client, *unstructured.Unstructured, *unstructured.Unstructured) error{
		"Update": func(ctx context.Context, c client.Client, read, intent *unstructured.Unstructured) error {
			read.Object["status"] = intent.Object["status"]
			return c.Status().Update(ctx, read)
		},
		"Merge": func(ctx context.Context, c client.Client, read, intent *unstructured.Unstructured) error {
			return c.Status().Patch(ctx, intent, client.Merge)
		},
		"Apply": func(ctx context.Context, c client.Client, _, intent *unstructured.Unstructured) error {
			// A server refuses to apply a field that it does not know, so only the default is in play.
			unstructured.RemoveNestedField(intent.Object, "status", "counter")
			return c.Status().Apply(ctx, client.ApplyConfigurationFromUnstructured(intent), owner)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kind := "Pruner" + name
			old := harness.WidgetCRDNamed(kind)
			for _, version := range old.Spec.Versions {
				fields := version.Schema.OpenAPIV3Schema.Properties["status"].Properties
				delete(fields, "counter")
				fields["phase"] = apiextensionsv1.JSONSchemaProps{Type: "string", Default: &apiextensionsv1.JSON{Raw: []byte(`"Pending"`)}}
			}
			r := newRig(t)
			r.switchKind(old)
			pass := func(c client.Client) *unstructured.Unstructured {
				r.catchUp()
				read, status := r.empty(), failing("access denied")
				status.Counter = 7
				r.must(c.Get(t.Context(), r.key, read))
				r.must(v(t.Context(), c, read, r.intent(status)))
				r.must(r.Client.Get(t.Context(), r.key, read))
				return read
			}
			for want, c := range map[int]client.Client{1: r.wrap(), 5: r.cache} {
				r.must(r.Client.Status().Patch(t.Context(), r.empty(), client.RawPatch("application/merge-patch+json", []byte(`{"status":null}`))))
				if got := r.writes(func() {
					for range 5 {
						pass(c)
					}
				}); got != want {
					t.Errorf("Five passes with %T sent %d requests, want %d", c, got, want)
				}
			}
			if name == "Apply" {
				return
			}
			c := r.wrap(statuswriter.RefreshAfter(shortRefresh))
			pass(c)
			r.InstallCRDs(harness.WidgetCRDNamed(kind))
			// The upgrade takes hold at some point, and the first write after the refresh time must store the field.
			probe := r.empty()
			probe.SetName("probe")
			r.must(r.Client.Create(t.Context(), probe))
			harness.Eventually(t, "the upgrade", func() bool {
				r.must(r.Client.Status().Patch(t.Context(), probe, client.RawPatch("application/merge-patch+json", []byte(`{"status":{"counter":1}}`))))
				_, found, _ := unstructured.NestedInt64(probe.Object, "status", "counter")
				return found
			})
			time.Sleep(shortRefresh)
			if got, _, _ := unstructured.NestedInt64(pass(c).Object, "status", "counter"); got != 7 {
				t.Errorf("After the upgrade and the refresh time, the field is %d, want 7", got)
			}
		})
	}
}

func TestOverlongMessageIsCutOnceRefused(t *testing.T) {
	forEachVerb(t, func(t *testing.T, v verb) {
		r := newRig(t)
		long := func() harness.WidgetStatus {
			status := failing("access denied")
			status.Conditions[1].Message += strings.Repeat(" ошибка", 6000)
			return status
		}
		if err := v(r, r.cache, long()); !apierrors.IsInvalid(err) {
			t.Errorf("Unwrapped: got %v, want Invalid", err)
		}
		c := r.wrap()
		if usesVerb(t, "JSONPatch") {
			if err := v(r, c, long()); !apierrors.IsInvalid(err) {
				t.Errorf("Operations are never rewritten: got %v, want Invalid", err)
			}
			return
		}
		if got := r.writes(func() { r.settle(c, v, long()) }); got != 2 {
			t.Errorf("Sent %d requests, want the whole message and then the cut one", got)
		}
		if got := r.stored().Status.Conditions[1].Message; utf8.RuneCountInString(got) != 32768 || !utf8.ValidString(got) || !strings.HasSuffix(got, "[truncated]") {
			t.Errorf("Stored %d bytes, ending in %q", len(got), got[len(got)-20:])
		}
		if got := r.writes(func() { r.settle(c, v, long()) }); got != 0 {
			t.Errorf("The same long message sent %d requests, want 0", got)
		}
	})
}

func TestSelfQuotingErrorStopsGrowing(t *testing.T) {
	t.Parallel()
	for name, format := range map[string]string{"Prefix": "still failing: %s", "Suffix": "%s; tried again", "Quoted": "last error was %q"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			c := r.wrap()
			r.settle(c, update, failing("access denied"))
			quote := func(c client.Client) {
				status := r.stored().Status
				status.LastError = fmt.Sprintf(format, status.LastError)
				status.Conditions[1].Message = fmt.Sprintf(format, status.Conditions[1].Message)
				r.settle(c, update, status)
			}
			for range 30 {
				quote(c)
			}
			before := r.stored().Status
			quote(c)
			after := r.stored().Status
			if len(after.LastError) > 32768 || name != "Quoted" && len(after.LastError) != len(before.LastError) {
				t.Errorf("The error grew from %d to %d bytes", len(before.LastError), len(after.LastError))
			}
			if name != "Quoted" {
				if quote(r.cache); len(r.stored().Status.LastError) <= len(after.LastError) {
					t.Error("Unwrapped, the error did not grow")
				}
			}
		})
	}
}

func TestObserveOnlyChangesNothing(t *testing.T) {
	forEachVerb(t, func(t *testing.T, v verb) {
		r := newRig(t)
		c := r.wrap(statuswriter.ObserveOnly(), statuswriter.StoreMasked())
		for _, cause := range []string{"denied", "denied", "missing"} {
			want := failing(cause)
			r.settle(c, v, want)
			if diff := cmp.Diff(want, r.stored().Status); diff != "" {
				t.Errorf("Not stored as written:\n%s", diff)
			}
		}
	})
}
