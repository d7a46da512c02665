//go:build cluster

package churn_test

import (
	"context"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/statusquotest"
)

// TestClusterAdviceOnManagedFieldsEndsItsLoop applies a StatefulSet's maxUnavailable.
// Before Kubernetes 1.35 the server drops that field, but gives each such apply a new time.
func TestClusterAdviceOnManagedFieldsEndsItsLoop(t *testing.T) {
	kind := appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	keepApplying := func(t *testing.T, fixed bool) *harness.Env {
		env := harness.New(t)
		mgr := env.NewManager()
		if fixed {
			mgr = statusquo.Wrap(mgr)
		}
		_, err := mgr.GetCache().GetInformer(t.Context(), &appsv1.StatefulSet{}) // As Owns would.
		must(t, err)
		env.Start(mgr)
		labels := map[string]string{"app": "db"}
		repeat(t, 2*pace, func(ctx context.Context, _ int) error {
			return mgr.GetClient().Apply(ctx, appsv1ac.StatefulSet("db", env.Namespace).WithSpec(appsv1ac.StatefulSetSpec().
				WithSelector(metav1ac.LabelSelector().WithMatchLabels(labels)).
				WithUpdateStrategy(appsv1ac.StatefulSetUpdateStrategy().WithType(appsv1.RollingUpdateStatefulSetStrategyType).
					WithRollingUpdate(appsv1ac.RollingUpdateStatefulSetStrategy().WithMaxUnavailable(intstr.FromInt32(2)))).
				WithTemplate(corev1ac.PodTemplateSpec().WithLabels(labels).
					WithSpec(corev1ac.PodSpec().WithContainers(corev1ac.Container().WithName("db").WithImage("db"))))),
				client.FieldOwner("operator"))
		})
		return env
	}
	together(t, map[string]func(*testing.T){
		"Named": func(t *testing.T) {
			got := top(t, observeUntil(t, keepApplying(t, false), kind, "a loop", func(tracker *diagnose.Tracker) bool {
				changes, _ := tracker.Changes()
				return changes > diagnose.ChurnsAfter+1
			}))
			if got.Diagnosis != diagnose.ManagedFieldsOnly || got.Fix != diagnose.FixWrap {
				t.Errorf("got %+v", got)
			}
		},
		"Fixed": func(t *testing.T) {
			env := keepApplying(t, true)
			statusquotest.AssertSettles(t, env.Config, kind, statusquotest.InNamespace(env.Namespace), statusquotest.Within(30*time.Second))
		},
	})
}
