//go:build cluster

package dependents

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// stamp makes every write a change.
func stamp(d *appsv1.Deployment) {
	metav1.SetMetaDataAnnotation(&d.ObjectMeta, "stamp", time.Now().Format(time.RFC3339Nano))
}

// mutateDeployments installs a webhook for the rig's namespace, and waits until the server calls it.
func (r *rig) mutateDeployments(mutate func(*appsv1.Deployment)) {
	r.t.Helper()
	var called atomic.Bool
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, req admission.Request) admission.Response {
		called.Store(true)
		var d appsv1.Deployment
		if err := json.Unmarshal(req.Object.Raw, &d); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		mutate(&d)
		mutated, err := json.Marshal(d)
		if err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		return admission.PatchResponseFromRaw(req.Object.Raw, mutated)
	})})
	r.t.Cleanup(server.Close)

	r.must(r.Client.Create(r.ctx, &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: r.Namespace},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "mutate.statusquo.example",
			ClientConfig: admissionv1.WebhookClientConfig{
				URL:      &server.URL,
				CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"deployments"}},
			}},
			NamespaceSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: r.Namespace}},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
			TimeoutSeconds:          new(int32(30)),
		}},
	}))
	harness.Eventually(r.t, "the webhook to be called", func() bool {
		r.must(r.Client.Create(r.ctx, r.desired("probe", deployment), client.DryRunAll))
		return called.Load()
	})
}
