package churn_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/statusquotest"
)

// A fakeTest takes the place of a test that is meant to fail.
type fakeTest struct {
	testing.TB
	failure string
}

func (v *fakeTest) Errorf(format string, args ...any) { v.failure += fmt.Sprintf(format, args...) }

// settleFailure returns what AssertSettles says about env's Widgets, or "" if it passes.
func settleFailure(t *testing.T, env *harness.Env, opts ...statusquotest.SettleOption) string {
	v := &fakeTest{TB: t}
	statusquotest.AssertSettles(v, env.Config, harness.WidgetGVK,
		append([]statusquotest.SettleOption{statusquotest.InNamespace(env.Namespace), statusquotest.QuietFor(2 * time.Second)}, opts...)...)
	return v.failure
}

func setCounter(ctx context.Context, c client.Client, w *harness.Widget, n int) error {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"counter":%d}}`, n))
	return c.Status().Patch(ctx, w.DeepCopy(), patch, client.FieldOwner("counting"))
}

func TestAssertSettles(t *testing.T) {
	now := statusquotest.Within(0)
	together(t, map[string]func(*testing.T){
		"WaitsForTheEndOfABurst": func(t *testing.T) {
			env := harness.New(t)
			w := createWidget(t, env, "a")
			repeat(t, 100*time.Millisecond, func(ctx context.Context, n int) error { return setCounter(ctx, env.Client, w, min(n, 8)) })
			if failure := settleFailure(t, env); failure != "" {
				t.Error(failure)
			}
			if got := env.GetWidget("a").Status.Counter; got != 8 {
				t.Errorf("it passed with the counter at %d of 8", got)
			}
		},
		"RateAndName": func(t *testing.T) {
			env := harness.New(t)
			w := createWidget(t, env, "busy")
			createWidget(t, env, "calm")
			repeat(t, 100*time.Millisecond, func(ctx context.Context, n int) error { return setCounter(ctx, env.Client, w, n) })
			together(t, map[string]func(*testing.T){
				"Over": func(t *testing.T) {
					wantText(t, settleFailure(t, env, now, statusquotest.AtMost(2, 2*time.Second)),
						"exceeds the limit of 2 in 2s", "/busy", "status.counter", "manager counting")
				},
				"Under": func(t *testing.T) {
					if failure := settleFailure(t, env, statusquotest.AtMost(25, 2*time.Second)); failure != "" {
						t.Error(failure)
					}
				},
				"Named": func(t *testing.T) {
					if failure := settleFailure(t, env, statusquotest.Named("calm")); failure != "" {
						t.Error(failure)
					}
				},
			})
		},
		"NoOpRequests": func(t *testing.T) {
			env := harness.New(t)
			w := createWidget(t, env, "a")
			createWidget(t, env, "b")
			config, writes := statusquotest.RecordWrites(env.Config)
			c, err := client.New(config, client.Options{Scheme: env.Scheme, Mapper: env.Mapper})
			must(t, err)
			must(t, setCounter(t.Context(), c, w, 1))
			repeat(t, 100*time.Millisecond, func(ctx context.Context, _ int) error { return setCounter(ctx, c, w, 1) })
			together(t, map[string]func(*testing.T){
				"InvisibleToAWatch": func(t *testing.T) {
					if failure := settleFailure(t, env); failure != "" {
						t.Error(failure)
					}
				},
				"Counted": func(t *testing.T) {
					wantText(t, settleFailure(t, env, now, statusquotest.CountingWrites(writes)),
						"write requests, such as PATCH", "/widgets/a/status", "statusquo.Wrap(mgr)")
				},
				"OfAnotherObject": func(t *testing.T) {
					if failure := settleFailure(t, env, statusquotest.CountingWrites(writes), statusquotest.Named("b")); failure != "" {
						t.Error(failure)
					}
				},
			})
		},
		"Recreated": func(t *testing.T) {
			env := harness.New(t)
			w := createWidget(t, env, "a")
			repeat(t, 100*time.Millisecond, func(ctx context.Context, _ int) error {
				if err := env.Client.Delete(ctx, w); err != nil {
					return err
				}
				w.ResourceVersion = ""
				return env.Client.Create(ctx, w)
			})
			wantText(t, settleFailure(t, env, now), "metadata.uid", "deleted and recreated")
		},
		"NoObject": func(t *testing.T) {
			wantText(t, settleFailure(t, harness.New(t)), "nothing was tested")
		},
		"UnusedRecorder": func(t *testing.T) {
			env := harness.New(t)
			createWidget(t, env, "a")
			var writes *statusquotest.Writes
			env.Config, writes = statusquotest.RecordWrites(env.Config)
			wantText(t, settleFailure(t, env, statusquotest.CountingWrites(writes)), "build the manager with that config")
		},
		"LaggingWatch": func(t *testing.T) {
			env := harness.New(t)
			w := createWidget(t, env, "a")
			delayWatches(env.Config, 3*time.Second)
			repeat(t, 100*time.Millisecond, func(ctx context.Context, n int) error { return setCounter(ctx, env.Client, w, n) })
			wantText(t, settleFailure(t, env, now), "did not settle")
		},
		"UnknownKind": func(t *testing.T) {
			for kind, want := range map[schema.GroupVersionKind]string{
				harness.WidgetGVK.GroupVersion().WithKind("Gizmo"): `no kind "Gizmo"`,
				{}: "lacks a kind or a version",
			} {
				v := &fakeTest{TB: t}
				statusquotest.AssertSettles(v, harness.New(t).Config, kind)
				wantText(t, v.failure, want)
			}
		},
	})
}

// delayWatches makes each watch silent at first.
func delayWatches(config *rest.Config, delay time.Duration) {
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return harness.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
			resp, err := next.RoundTrip(req)
			if err == nil && req.URL.Query().Has("watch") {
				resp.Body = lateBody{resp.Body, time.Now().Add(delay)}
			}
			return resp, err
		})
	})
}

type lateBody struct {
	io.ReadCloser
	from time.Time
}

func (b lateBody) Read(p []byte) (int, error) {
	time.Sleep(time.Until(b.from))
	return b.ReadCloser.Read(p)
}
