//go:build cluster

package faults

import (
	"context"
	"net/http"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func deploymentSpec(pod string) string {
	return `{"selector":{"matchLabels":{"app":"a"}},"template":{"metadata":{"labels":{"app":"a"}},"spec":{` +
		pod + `"containers":[{"name":"a","image":"a:1"}]}}}`
}

func TestClusterAnApplyRepairsAnAtomicFieldThatAnotherProcessApplied(t *testing.T) {
	type drift struct {
		gvk          schema.GroupVersionKind
		own, foreign string
	}
	cases := map[string]drift{
		"NetworkPolicy": {
			gvk:     networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy"),
			own:     `{"podSelector":{},"ingress":[{"from":[{"podSelector":{}}]}]}`,
			foreign: `{"podSelector":{},"ingress":[{"from":[{"namespaceSelector":{}}]}]}`,
		},
		"PodDisruptionBudget": {
			gvk:     policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"),
			own:     `{"maxUnavailable":0,"selector":{}}`,
			foreign: `{"maxUnavailable":0}`,
		},
		"Toleration": {
			gvk:     appsv1.SchemeGroupVersion.WithKind("Deployment"),
			own:     deploymentSpec(`"tolerations":[{"operator":"Exists","effect":"NoExecute"}],`),
			foreign: deploymentSpec(`"tolerations":[{"operator":"Exists","effect":"NoExecute","tolerationSeconds":0}],`),
		},
	}
	eachCase(t, cases, setup{}, func(r *rig, tc drift) {
		// apply returns the spec that the server then stores.
		apply := func(c client.Client, spec string) any {
			obj := &unstructured.Unstructured{}
			r.must(obj.UnmarshalJSON([]byte(r.manifest(tc.gvk, `"spec":`+spec))))
			r.must(c.Apply(r.ctx, client.ApplyConfigurationFromUnstructured(obj)))
			typed, err := r.Scheme.New(tc.gvk)
			r.must(err)
			r.readInto(typed.(client.Object))
			r.must(r.Client.Get(r.ctx, r.key, obj))
			return obj.Object["spec"]
		}
		want := apply(r.c, tc.own)
		repeat(func() { apply(r.c, tc.own) })
		apply(client.WithFieldOwner(r.Client, fieldManager), tc.foreign)
		if got := apply(r.c, tc.own); !equality.Semantic.DeepEqual(got, want) {
			r.t.Errorf("The server stores %s, want %s", toJSON(got), toJSON(want))
		}
	})
}

func TestClusterAWriteThatAWebhookUndidIsSentOnceItsLabelIsGone(t *testing.T) {
	harness.New(t).InstallHoldWebhook()
	writes := map[string]blindWrite{"Apply": blindWrites["Apply"], "Patch": blindWrites["Patch"], "Update": writeOfSize(updateSize)}
	eachCase(t, writes, setup{}, func(r *rig, write blindWrite) {
		r.foreignPatch(`{"metadata":{"labels":{"` + harness.HoldLabel + `":"yes"}}}`)
		r.settle(write)
		if got := r.stored().Spec.Size; got != 0 {
			r.t.Fatalf("The size is %d, want the webhook to hold it at 0", got)
		}
		r.foreignPatch(`{"metadata":{"labels":null}}`)
		r.must(write.send(r.ctx, r.c, r.read()))
		r.expectRepaired(write)
	})
}

func TestClusterAUserWithoutRightsGetsNoSecret(t *testing.T) {
	type tenantKey struct{}
	// byRequest has one wrapper put the user into the request, and another act on that.
	byRequest := func(put func(*http.Request), isSet func(*http.Request) bool) func(*rig) {
		return func(r *rig) {
			r.above = intercept(func(next http.RoundTripper, req *http.Request) (*http.Response, error) {
				if req.Context().Value(tenantKey{}) != nil {
					req = req.Clone(req.Context())
					put(req)
				}
				return next.RoundTrip(req)
			})
			r.beneath = intercept(func(next http.RoundTripper, req *http.Request) (*http.Response, error) {
				if isSet(req) {
					next = transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{UserName: "guest"}, next)
				}
				return next.RoundTrip(req)
			})
		}
	}
	cases := map[string]func(*rig){
		"ContextBeforeWrapConfig": func(r *rig) { r.beneath = harness.ImpersonateByContext },
		"ContextAfterWrapConfig":  func(r *rig) { r.above = harness.ImpersonateByContext },
		"OwnHeader": byRequest(
			func(req *http.Request) { req.Header.Set("X-Tenant", "guest") },
			func(req *http.Request) bool { return req.Header.Get("X-Tenant") != "" }),
		"OwnParameter": byRequest(
			func(req *http.Request) { req.URL.RawQuery += "&tenant=guest" },
			func(req *http.Request) bool { return req.URL.Query().Has("tenant") }),
	}
	t.Parallel()
	for name, prepare := range cases {
		t.Run(name, func(t *testing.T) {
			each(t, setup{prepare: prepare}, func(r *rig) {
				r.must(r.Client.Create(r.ctx, &corev1.Secret{ObjectMeta: r.meta(), StringData: map[string]string{"password": "swordfish"}}))
				patch := func(ctx context.Context) (*corev1.Secret, error) {
					r.readInto(&corev1.Secret{})
					secret := &corev1.Secret{ObjectMeta: r.meta()}
					return secret, r.c.Patch(ctx, secret, mergePatch(`{"metadata":{"labels":{"team":"a"}}}`))
				}
				repeat(func() {
					_, err := patch(r.ctx)
					r.must(err)
				})

				asGuest := context.WithValue(harness.AsUser(r.ctx, "guest"), tenantKey{}, "guest")
				if secret, err := patch(asGuest); !apierrors.IsForbidden(err) || secret.Data != nil {
					r.t.Errorf("The guest got the error %v and %d keys, want Forbidden and none", err, len(secret.Data))
				}
			})
		})
	}
}

// createDeployment returns the spec that it sent, without the server's defaults.
func (r *rig) createDeployment() appsv1.DeploymentSpec {
	labels := map[string]string{"app": "a"}
	spec := appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "a:1"}}},
		},
	}
	r.must(r.Client.Create(r.ctx, &appsv1.Deployment{ObjectMeta: r.meta(), Spec: *spec.DeepCopy()}))
	return spec
}

func TestClusterTheFirstUpdateAfterARealOneIsSkippedThoughItDropsDefaults(t *testing.T) {
	each(t, setup{}, func(r *rig) {
		desired := r.createDeployment()
		desired.Replicas = new(int32(3))
		update := func() {
			d := &appsv1.Deployment{}
			r.readInto(d)
			d.Spec = *desired.DeepCopy()
			r.must(r.c.Update(r.ctx, d))
		}
		update()
		r.expectSkipped("The second update", update)
	})
}

// Built-in kinds accept metadata through /status, so a late update could put old annotations back.
func TestClusterTheLateWriteKeepsAForeignAnnotation(t *testing.T) {
	each(t, setup{}, func(r *rig) {
		r.createDeployment()
		fail := func(message string) {
			d := &appsv1.Deployment{}
			r.readInto(d)
			d.Status.Conditions = failedWith(message)
			r.must(r.c.Status().Update(r.ctx, d))
		}
		message := denial()
		fail(denial())
		r.expectSkipped("A new request id", func() { fail(message) })
		stored := &appsv1.Deployment{ObjectMeta: r.meta()}
		r.must(r.Client.Patch(r.ctx, stored, mergePatch(`{"metadata":{"annotations":{"team":"a"}}}`)))

		r.eventually("the late write", func() bool {
			r.must(r.cache.Get(r.ctx, r.key, stored))
			return stored.Status.Conditions[0].Message == message
		})
		stored = &appsv1.Deployment{}
		r.must(r.Client.Get(r.ctx, r.key, stored))
		if stored.Annotations["team"] != "a" {
			r.t.Errorf("The annotations are %v, want the foreign one", stored.Annotations)
		}
	})
}
