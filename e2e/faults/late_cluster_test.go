//go:build cluster

package faults

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/statusquo/statusquo/clientgo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestClusterALateWriteCausesNoConflictForAScale(t *testing.T) {
	for name, tc := range map[string]struct {
		contentType string
		othersWrite bool
	}{
		"JSON":         {contentType: runtime.ContentTypeJSON},
		"Protobuf":     {contentType: runtime.ContentTypeProtobuf},
		"ForeignWrite": {contentType: runtime.ContentTypeProtobuf, othersWrite: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, env := t.Context(), harness.New(t)
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			cfg := rest.CopyConfig(env.Config)
			cfg.ContentType = tc.contentType
			clientset := kubernetes.NewForConfigOrDie(clientgo.WrapConfig(cfg))
			wrapped := clientset.AppsV1().Deployments(env.Namespace)
			direct := kubernetes.NewForConfigOrDie(cfg).AppsV1().Deployments(env.Namespace)

			labels := map[string]string{"app": "web"}
			d, err := direct.Create(ctx, &appsv1.Deployment{
				ObjectMeta: metav1.ObjectMeta{Name: "web"},
				Spec: appsv1.DeploymentSpec{
					Selector: &metav1.LabelSelector{MatchLabels: labels},
					Template: corev1.PodTemplateSpec{
						ObjectMeta: metav1.ObjectMeta{Labels: labels},
						Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web"}}},
					},
				},
			}, metav1.CreateOptions{})
			must(err)
			factory := informers.NewSharedInformerFactoryWithOptions(clientset, 0, informers.WithNamespace(env.Namespace))
			factory.Apps().V1().Deployments().Informer()
			factory.Start(ctx.Done())
			factory.WaitForCacheSync(ctx.Done())

			// The watch may open a moment after the cache has synced, and nothing is deferred before.
			harness.Eventually(t, "a deferred write", func() bool {
				before := d.ResourceVersion
				d.Status.Conditions = []appsv1.DeploymentCondition{{Type: "Ready", Status: "False", Reason: "Failed", Message: denial()}}
				d, err = wrapped.UpdateStatus(ctx, d, metav1.UpdateOptions{})
				must(err)
				return d.ResourceVersion == before
			})
			scale, err := wrapped.GetScale(ctx, d.Name, metav1.GetOptions{})
			must(err)
			harness.Eventually(t, "the late write", func() bool {
				stored, err := direct.Get(ctx, d.Name, metav1.GetOptions{})
				return err == nil && stored.ResourceVersion != d.ResourceVersion
			})
			if tc.othersWrite {
				_, err = direct.Patch(ctx, d.Name, types.MergePatchType, []byte(`{"spec":{"replicas":9}}`), metav1.PatchOptions{})
				must(err)
			}

			scale.Spec.Replicas = 3
			scale, err = wrapped.UpdateScale(ctx, d.Name, scale, metav1.UpdateOptions{})
			if tc.othersWrite {
				if !apierrors.IsConflict(err) {
					t.Errorf("Got the error %v, want a Conflict", err)
				}
				return
			}
			if must(err); scale.Spec.Replicas != 3 {
				t.Errorf("The server stores %d replicas, want 3", scale.Spec.Replicas)
			}
		})
	}
}
