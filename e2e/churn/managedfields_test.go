//go:build cluster

package churn_test

import (
	"context"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/statusquotest"
)

// TestClusterAdviceOnManagedFieldsEndsItsLoop applies null and empty fields. The
// server drops them, but gives each such apply a new time in managedFields.
func TestClusterAdviceOnManagedFieldsEndsItsLoop(t *testing.T) {
	keepApplying := func(t *testing.T, fixed bool) *harness.Env {
		env := harness.New(t)
		mgr := env.NewManager()
		if fixed {
			mgr = statusquo.Wrap(mgr)
		}
		env.Start(mgr)
		repeat(t, 2*pace, func(ctx context.Context, _ int) error {
			if err := mgr.GetClient().Get(ctx, env.Key("a"), &harness.Widget{}); client.IgnoreNotFound(err) != nil {
				return err
			}
			widget := &unstructured.Unstructured{Object: map[string]any{
				"metadata": map[string]any{"namespace": env.Namespace, "name": "a", "creationTimestamp": nil, "labels": map[string]any{}},
				"spec":     map[string]any{"size": int64(1)},
			}}
			widget.SetGroupVersionKind(harness.WidgetGVK)
			return mgr.GetClient().Apply(ctx, client.ApplyConfigurationFromUnstructured(widget), client.FieldOwner("operator"))
		})
		harness.Eventually(t, "the Widget", func() bool { return env.Client.Get(t.Context(), env.Key("a"), &harness.Widget{}) == nil })
		return env
	}
	together(t, map[string]func(*testing.T){
		"Named": func(t *testing.T) {
			got := top(t, observeUntil(t, keepApplying(t, false), harness.WidgetGVK, "a loop", func(tracker *diagnose.Tracker) bool {
				changes, _ := tracker.Changes()
				return changes > diagnose.ChurnsAfter+1
			}))
			if got.Diagnosis != diagnose.ManagedFieldsOnly || got.Fix != diagnose.FixWrap {
				t.Errorf("got %+v", got)
			}
		},
		"Fixed": func(t *testing.T) {
			env := keepApplying(t, true)
			statusquotest.AssertSettles(t, env.Config, harness.WidgetGVK, statusquotest.InNamespace(env.Namespace), statusquotest.Within(30*time.Second))
		},
	})
}
