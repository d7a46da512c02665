//go:build cluster

package churn_test

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/statusquotest"
)

var (
	configMapGVK = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	// A Mirror's status holds a copy of the ConfigMap that it applies, as an Object of provider-kubernetes does.
	mirrorGVK = harness.WidgetGVK.GroupVersion().WithKind("Mirror")
)

// mutateConfigMaps installs a webhook for env's namespace, and waits until the server calls it.
func mutateConfigMaps(t *testing.T, env *harness.Env, mutation func() webhook.JSONPatchOp) {
	t.Helper()
	var called atomic.Bool
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		called.Store(true)
		return admission.Patched("", mutation())
	})})
	t.Cleanup(server.Close)
	hook := admissionv1.MutatingWebhook{
		Name: "mutate.statusquo.example", AdmissionReviewVersions: []string{"v1"},
		SideEffects: new(admissionv1.SideEffectClassNone), TimeoutSeconds: new(int32(30)),
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: env.Namespace}},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
		}},
	}
	hook.ClientConfig.URL = &server.URL
	hook.ClientConfig.CABundle = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	must(t, env.Client.Create(t.Context(), &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: env.Namespace}, Webhooks: []admissionv1.MutatingWebhook{hook},
	}))
	harness.Eventually(t, "the webhook to be called", func() bool {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "probe"}}
		must(t, env.Client.Create(t.Context(), probe, client.DryRunAll))
		return called.Load()
	})
}

func stampAnnotation() webhook.JSONPatchOp {
	return webhook.JSONPatchOp{Operation: "add", Path: "/metadata/annotations", Value: map[string]string{"stamp": rand.Text()}}
}

// A writeFunc brings a ConfigMap into the desired state. stored is empty if there is none yet.
type writeFunc func(ctx context.Context, c client.Client, key client.ObjectKey, stored *unstructured.Unstructured) error

func applyConfigMap(ctx context.Context, c client.Client, key client.ObjectKey, _ *unstructured.Unstructured) error {
	return c.Apply(ctx, corev1ac.ConfigMap(key.Name, key.Namespace).WithData(map[string]string{"color": "blue"}),
		client.FieldOwner("mirror"), client.ForceOwnership)
}

func updateConfigMap(ctx context.Context, c client.Client, key client.ObjectKey, stored *unstructured.Unstructured) error {
	desired := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Data: map[string]string{"color": "blue"}}
	if stored.GetUID() == "" {
		return c.Create(ctx, desired)
	}
	return c.Update(ctx, desired)
}

func updateConfigMapIfItDiffers(ctx context.Context, c client.Client, key client.ObjectKey, stored *unstructured.Unstructured) error {
	if color, _, _ := unstructured.NestedString(stored.Object, "data", "color"); color == "blue" {
		return nil
	}
	return updateConfigMap(ctx, c, key, stored)
}

// runMirror reconciles one Mirror. Its ConfigMap is read and written through remote.
func runMirror(t *testing.T, env *harness.Env, mgr manager.Manager, remote client.Client, write writeFunc) *atomic.Int64 {
	t.Helper()
	newMirror := func() *unstructured.Unstructured {
		mirror := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"size": int64(1)}}}
		mirror.SetGroupVersionKind(mirrorGVK)
		mirror.SetNamespace(env.Namespace)
		mirror.SetName("a")
		return mirror
	}
	var reconciles atomic.Int64
	must(t, builder.ControllerManagedBy(mgr).For(newMirror()).Watches(&corev1.ConfigMap{}, &handler.EnqueueRequestForObject{}).Complete(
		reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			defer reconciles.Add(1)
			stored := &unstructured.Unstructured{}
			stored.SetGroupVersionKind(configMapGVK)
			if err := remote.Get(ctx, req.NamespacedName, stored); client.IgnoreNotFound(err) != nil {
				return reconcile.Result{}, err
			}
			if err := write(ctx, remote, req.NamespacedName, stored); err != nil {
				return reconcile.Result{}, err
			}
			mirror := newMirror()
			mirror.Object["status"] = map[string]any{"manifest": stored.Object}
			return reconcile.Result{}, mgr.GetClient().Status().Patch(ctx, mirror, client.Merge)
		})))
	must(t, env.Client.Create(t.Context(), newMirror()))
	env.Start(mgr)
	harness.Eventually(t, "two reconciles", func() bool { return reconciles.Load() >= 2 })
	return &reconciles
}

func TestClusterAdviceOnAWebhookEndsItsLoop(t *testing.T) {
	crd := harness.WidgetCRDNamed(mirrorGVK.Kind)
	for i := range crd.Spec.Versions {
		crd.Spec.Versions[i].Schema.OpenAPIV3Schema = &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	}
	harness.New(t).InstallCRDs(crd)
	newEnv := func(t *testing.T) *harness.Env {
		env := harness.New(t)
		mutateConfigMaps(t, env, stampAnnotation)
		return env
	}

	for name, tc := range map[string]struct {
		write       writeFunc
		advice, fix string
	}{
		"Apply":  {applyConfigMap, "Do not repeat an apply", diagnose.FixWrap},
		"Update": {updateConfigMap, "Write only when a field that you set differs", ""},
	} {
		t.Run("Named/"+name, func(t *testing.T) {
			env := newEnv(t)
			runMirror(t, env, env.NewManager(), env.NewClient(), tc.write)
			original := top(t, observe(t, env, configMapGVK))
			if wantText(t, original.Advice, "mutating webhook", tc.advice); original.Fix != tc.fix {
				t.Errorf("the ConfigMap's finding is %+v, want the fix %q", original, tc.fix)
			}
			copied := observe(t, env, mirrorGVK).Loops[0].Findings
			if slices.ContainsFunc(copied, func(f diagnose.Finding) bool { return f.Fix != diagnose.FixWrapConfig }) || len(copied) != 1 {
				t.Errorf("the Mirror's findings are %+v, want one with WrapConfig", copied)
			}
		})
	}

	ends := func(run func(*testing.T, *harness.Env) *atomic.Int64) func(*testing.T) {
		return func(t *testing.T) {
			env := newEnv(t)
			reconciles := run(t, env)
			statusquotest.AssertSettles(t, env.Config, configMapGVK, statusquotest.InNamespace(env.Namespace), statusquotest.Within(30*time.Second))
			if n := reconciles.Load(); n > 15 {
				t.Errorf("it took %d reconciles to settle", n)
			}
		}
	}
	together(t, map[string]func(*testing.T){
		"Fixed/Wrap": ends(func(t *testing.T, env *harness.Env) *atomic.Int64 {
			mgr := statusquo.Wrap(env.NewManager())
			return runMirror(t, env, mgr, mgr.GetClient(), applyConfigMap)
		}),
		"Fixed/WrapConfig": ends(func(t *testing.T, env *harness.Env) *atomic.Int64 {
			remote, err := client.New(statusquo.WrapConfig(env.Config), client.Options{Scheme: env.Scheme, Mapper: env.Mapper})
			must(t, err)
			return runMirror(t, env, env.NewManager(), remote, applyConfigMap)
		}),
		"Fixed/Compare": ends(func(t *testing.T, env *harness.Env) *atomic.Int64 {
			return runMirror(t, env, env.NewManager(), env.NewClient(), updateConfigMapIfItDiffers)
		}),
	})
}
