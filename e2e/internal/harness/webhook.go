package harness

import (
	"context"
	"encoding/pem"
	"net/http"
	"net/http/httptest"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// HoldLabel is the label that [Env.InstallHoldWebhook] goes by.
const HoldLabel = "hold"

// InstallHoldWebhook installs a webhook that holds a Widget's size and a Deployment's replicas
// at 0 while the object has [HoldLabel]. It applies to all namespaces, and needs a kube-apiserver.
func (e *Env) InstallHoldWebhook() {
	e.t.Helper()
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(holdAtZero)})
	e.t.Cleanup(server.Close)

	config := &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: e.Namespace},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "hold.statusquo.example",
			ClientConfig: admissionv1.WebhookClientConfig{
				URL:      &server.URL,
				CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
				Rule: admissionv1.Rule{
					APIGroups:   []string{"apps", WidgetGVK.Group},
					APIVersions: []string{"v1"},
					Resources:   []string{"deployments", "widgets"},
				},
			}},
			ObjectSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: HoldLabel, Operator: metav1.LabelSelectorOpExists},
			}},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
			TimeoutSeconds:          new(int32(30)),
		}},
	}
	e.must("install the webhook", e.Client.Create(e.t.Context(), config))
	e.t.Cleanup(func() { e.must("remove the webhook", e.Client.Delete(context.Background(), config)) })

	Eventually(e.t, "the webhook to take effect", func() bool {
		probe := &Widget{
			ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "probe", Labels: map[string]string{HoldLabel: "yes"}},
			Spec:       WidgetSpec{Size: 1},
		}
		e.must("probe the webhook", e.Client.Create(e.t.Context(), probe, client.DryRunAll))
		return probe.Spec.Size == 0
	})
}

func holdAtZero(_ context.Context, req admission.Request) admission.Response {
	var obj unstructured.Unstructured
	if err := obj.UnmarshalJSON(req.Object.Raw); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	// The selector also matches the write that removes the label.
	if _, held := obj.GetLabels()[HoldLabel]; !held {
		return admission.Allowed("")
	}
	field := "replicas"
	if obj.GetKind() == WidgetGVK.Kind {
		field = "size"
	}
	if err := unstructured.SetNestedField(obj.Object, int64(0), "spec", field); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	held, err := obj.MarshalJSON()
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(req.Object.Raw, held)
}
