package upjet_test

import (
	"encoding/json"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

const terraformType = "cloud_queue"

var queueGVK = harness.WidgetGVK.GroupVersion().WithKind("Queue")

// A Queue is a managed resource with the methods that upjet generates for one.
type Queue struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec struct {
		ForProvider fields `json:"forProvider"`
	} `json:"spec"`
	Status struct {
		xpv2.ManagedResourceStatus `json:",inline"`

		AtProvider fields `json:"atProvider,omitzero"`
	} `json:"status,omitzero"`
}

// fields have the same names in Kubernetes and in Terraform.
type fields struct {
	ID   string            `json:"id,omitempty"`
	Tier string            `json:"tier,omitempty"`
	Tags map[string]string `json:"tags,omitempty"`
}

// A QueueList is a list of [Queue].
type QueueList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Queue `json:"items"`
}

// convert goes through JSON, which all of these types survive.
func convert[T any](from any) (to T) {
	data, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(data, &to)
	}
	if err != nil {
		panic(err)
	}
	return to
}

func (q *Queue) DeepCopyObject() runtime.Object     { return convert[*Queue](q) }
func (l *QueueList) DeepCopyObject() runtime.Object { return convert[*QueueList](l) }

func (q *Queue) GetCondition(t xpv2.ConditionType) xpv2.Condition { return q.Status.GetCondition(t) }
func (q *Queue) SetConditions(c ...xpv2.Condition)                { q.Status.SetConditions(c...) }
func (*Queue) GetManagementPolicies() xpv2.ManagementPolicies {
	return xpv2.ManagementPolicies{xpv2.ManagementActionAll}
}
func (*Queue) SetManagementPolicies(xpv2.ManagementPolicies)                   {}
func (*Queue) GetWriteConnectionSecretToReference() *xpv2.LocalSecretReference { return nil }
func (*Queue) SetWriteConnectionSecretToReference(*xpv2.LocalSecretReference)  {}

func (*Queue) GetTerraformResourceType() string                   { return terraformType }
func (*Queue) GetTerraformSchemaVersion() int                     { return 0 }
func (*Queue) GetConnectionDetailsMapping() map[string]string     { return nil }
func (*Queue) LateInitialize([]byte) (bool, error)                { return false, nil }
func (*Queue) GetInitParameters() (map[string]any, error)         { return nil, nil }
func (q *Queue) GetID() string                                    { return q.Status.AtProvider.ID }
func (q *Queue) GetMergedParameters(bool) (map[string]any, error) { return q.GetParameters() }

func (q *Queue) GetParameters() (map[string]any, error) {
	return convert[map[string]any](q.Spec.ForProvider), nil
}

func (q *Queue) SetParameters(from map[string]any) error {
	q.Spec.ForProvider = convert[fields](from)
	return nil
}

func (q *Queue) GetObservation() (map[string]any, error) {
	return convert[map[string]any](q.Status.AtProvider), nil
}

func (q *Queue) SetObservation(from map[string]any) error {
	q.Status.AtProvider = convert[fields](from)
	return nil
}

func queueCRD() *apiextensionsv1.CustomResourceDefinition {
	crd := harness.WidgetCRDNamed(queueGVK.Kind)
	crd.Spec.Versions = crd.Spec.Versions[:1]
	crd.Spec.Versions[0].Schema.OpenAPIV3Schema = &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	return crd
}
