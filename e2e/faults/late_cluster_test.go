//go:build cluster

package faults

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo/clientgo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// A guardedCall carries the resourceVersion of scale elsewhere than in the object's own metadata. It
// reports whether it has had its effect.
type guardedCall func(ctx context.Context, c appsclient.DeploymentInterface, scale *autoscalingv1.Scale) (bool, error)

func scaleUp(ctx context.Context, c appsclient.DeploymentInterface, scale *autoscalingv1.Scale) (bool, error) {
	scale.Spec.Replicas = 3
	scale, err := c.UpdateScale(ctx, scale.Name, scale, metav1.UpdateOptions{})
	return err == nil && scale.Spec.Replicas == 3, err
}

// deleteInForeground leaves the object with a finalizer, which shows that its other options have arrived.
func deleteInForeground(ctx context.Context, c appsclient.DeploymentInterface, scale *autoscalingv1.Scale) (bool, error) {
	err := c.Delete(ctx, scale.Name, metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: &scale.UID, ResourceVersion: &scale.ResourceVersion},
		PropagationPolicy: new(metav1.DeletePropagationForeground),
	})
	if err != nil {
		return false, err
	}
	d, err := c.Get(ctx, scale.Name, metav1.GetOptions{})
	return err == nil && slices.Contains(d.Finalizers, metav1.FinalizerDeleteDependents), err
}

func TestClusterALateWriteCausesNoConflictForAScaleOrADelete(t *testing.T) {
	for name, tc := range map[string]struct {
		call        guardedCall
		contentType string
		othersWrite bool
	}{
		"ScaleInJSON":             {call: scaleUp, contentType: runtime.ContentTypeJSON},
		"ScaleInProtobuf":         {call: scaleUp, contentType: runtime.ContentTypeProtobuf},
		"ScaleAfterForeignWrite":  {call: scaleUp, contentType: runtime.ContentTypeProtobuf, othersWrite: true},
		"DeleteInJSON":            {call: deleteInForeground, contentType: runtime.ContentTypeJSON},
		"DeleteInProtobuf":        {call: deleteInForeground, contentType: runtime.ContentTypeProtobuf},
		"DeleteAfterForeignWrite": {call: deleteInForeground, contentType: runtime.ContentTypeProtobuf, othersWrite: true},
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

			hadEffect, err := tc.call(ctx, wrapped, scale)
			if tc.othersWrite {
				if !apierrors.IsConflict(err) {
					t.Errorf("Got the error %v, want a Conflict", err)
				}
				return
			}
			if must(err); !hadEffect {
				t.Error("The call succeeded, and the server does not show it")
			}
		})
	}
}

func TestClusterTheLateWriteKeepsAnAnnotationThatTheCacheDrops(t *testing.T) {
	prepare := func(r *rig) {
		r.adjust = func(o *manager.Options) {
			o.Cache.DefaultTransform = func(obj any) (any, error) {
				delete(obj.(client.Object).GetAnnotations(), corev1.LastAppliedConfigAnnotation)
				return obj, nil
			}
		}
	}
	each(t, setup{prepare: prepare}, func(r *rig) {
		labels := map[string]string{"app": "web"}
		stored := &appsv1.Deployment{ObjectMeta: r.meta(), Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web"}}},
			},
		}}
		r.must(r.Client.Create(r.ctx, stored))
		for range 4 {
			d := &appsv1.Deployment{}
			r.readInto(d)
			d.Status.Conditions = []appsv1.DeploymentCondition{{Type: "Ready", Status: "False", Reason: "Failed", Message: denial()}}
			r.must(r.c.Status().Update(r.ctx, d))
		}
		r.must(r.Client.Patch(r.ctx, stored, mergePatch(fmt.Sprintf(`{"metadata":{"annotations":{%q:"{}"}}}`, corev1.LastAppliedConfigAnnotation))))
		time.Sleep(quiet)
		got := &appsv1.Deployment{}
		r.must(r.Client.Get(r.ctx, r.key, got))
		if got.Annotations[corev1.LastAppliedConfigAnnotation] == "" {
			r.t.Errorf("The annotations are %v, want kubectl's", got.Annotations)
		}
	})
}

func TestClusterTheLateUpdateSurvivesALabelBesideEmptyAnnotations(t *testing.T) {
	each(t, setup{}, func(r *rig) {
		obj := &unstructured.Unstructured{}
		r.must(obj.UnmarshalJSON([]byte(r.manifest(appsv1.SchemeGroupVersion.WithKind("Deployment"), `"spec":`+deploymentSpec("")))))
		obj.Object["metadata"].(map[string]any)["annotations"] = map[string]any{}
		r.must(r.Client.Apply(r.ctx, client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner("helm")))
		var last string
		for range 2 {
			d := &appsv1.Deployment{}
			r.readInto(d)
			last = denial()
			d.Status.Conditions = failedWith(last)
			r.must(r.c.Status().Update(r.ctx, d))
		}
		d := &appsv1.Deployment{ObjectMeta: r.meta()}
		r.must(r.Client.Patch(r.ctx, d, mergePatch(`{"metadata":{"labels":{"team":"a"}}}`)))
		time.Sleep(quiet)
		r.must(r.Client.Get(r.ctx, r.key, d))
		if got := d.Status.Conditions[0].Message; got != last {
			r.t.Errorf("The server stores %q, want %q", got, last)
		}
	})
}
