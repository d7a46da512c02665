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

func TestNoiseIsSkippedAndNewsIsSent(t *testing.T) {
	forEachVerb(t, func(t *testing.T, v verb) {
		r := newRig(t)
		c := r.wrap()
		repeat := func(c client.Client) int {
			return r.writes(func() {
				for i := range 4 {
					status := failing("access denied")
					if i%2 == 0 {
						slices.Reverse(status.Conditions)
					}
					r.settle(c, v, status)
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
		news.Conditions[0].Status = metav1.ConditionUnknown
		if got := r.writes(func() { r.settle(c, v, news) }); got != 1 {
			t.Errorf("A new cause sent %d requests, want 1", got)
		}
		if usesVerb(t, "Update", "UpdateUnstructured", "LockedMerge") {
			// Its status and reason stayed, and these verbs carry the stored resourceVersion.
			news.Conditions[1].LastTransitionTime = first.Conditions[1].LastTransitionTime
		}
		if diff := cmp.Diff(news, r.stored().Status); diff != "" {
			t.Errorf("Stored after a new cause:\n%s", diff)
		}
		if got := r.Requests.Count(harness.Read); got != 0 {
			t.Errorf("A cached client sent %d reads", got)
		}
		if got := repeat(r.cache); got != 4 {
			t.Errorf("Unwrapped, noise sent %d requests, want 4", got)
		}
	})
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
	r := newRig(t)
	c := r.wrap()
	r.settle(c, update, failing("access denied"))
	unsaved := func() *widget {
		w := r.get(c)
		w.Spec.Color = "unsaved"
		return w
	}
	skipped, written := unsaved(), unsaved()
	skipped.Status = failing("access denied")
	if got := r.writes(func() { r.must(c.Status().Update(t.Context(), skipped)) }); got != 0 {
		t.Errorf("Sent %d requests, want 0", got)
	}
	r.must(r.Client.Status().Update(t.Context(), written))
	if diff := cmp.Diff(written, skipped); diff != "" {
		t.Errorf("A real write (-) and a skip (+) leave different objects:\n%s", diff)
	}
}

func TestUncachedClientReadsInPlaceOfTheWrite(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	writer := statuswriter.New(r.NewClient())
	w := r.stored()
	w.Status = failing("access denied")
	r.must(writer.Update(t.Context(), w))
	r.Requests.Reset()
	w.Status = failing("access denied")
	r.must(writer.Update(t.Context(), w))
	if got := r.Requests.List(); len(got) != 1 || !harness.Read(got[0]) {
		t.Errorf("Sent %v, want one read", got)
	}
}

func TestRestartSendsNothing(t *testing.T) {
	t.Parallel()
	const count = 1000
	env := harness.New(t)
	for i := range count {
		w := env.CreateWidget(fmt.Sprint("w", i))
		w.Status = failing("access denied")
		if err := env.Client.Status().Update(t.Context(), w); err != nil {
			t.Fatal(err)
		}
	}
	mgr := env.NewManager()
	env.Start(mgr)
	pass := func(c client.Client, limit int) int {
		var list harness.WidgetList
		if err := c.List(t.Context(), &list); err != nil || len(list.Items) != count {
			t.Fatalf("Listed %d Widgets: %v", len(list.Items), err)
		}
		env.Requests.Reset()
		for i := range list.Items[:limit] {
			list.Items[i].Status = failing("access denied")
			if err := c.Status().Update(t.Context(), &list.Items[i]); err != nil {
				t.Fatal(err)
			}
		}
		return env.Requests.Count(func(r harness.Request) bool { return !harness.Watch(r) })
	}
	if got := pass(inNewProcess(statuswriter.WrapClient(mgr.GetClient())), count); got != 0 {
		t.Errorf("After a restart, %d objects sent %d requests, want 0", count, got)
	}
	if got := pass(mgr.GetClient(), 10); got != 10 {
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
			r.InstallCRDs(old)
			r.gvk.Kind = kind
			r.must(r.Client.Create(t.Context(), r.empty()))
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

func TestOverlongMessageIsCut(t *testing.T) {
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
		r.settle(c, v, long())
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
