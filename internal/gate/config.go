package gate

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/baseline"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// configFor returns an apply configuration that sends u, and receives the whole
// answer. The caller's own would not: a typed one has no managedFields,
// and controller-runtime v0.23 does not fill it in at all.
func configFor(u *unstructured.Unstructured, typed bool) runtime.ApplyConfiguration {
	if typed && baseline.ClientsMayWait() {
		// Such a client would take an unstructured apply as a reason to start an
		// unstructured informer, and typed reads would not wait for it.
		return &typedConfig{object: u}
	}
	return client.ApplyConfigurationFromUnstructured(u)
}

// A typedConfig has the shape that the client expects of a generated configuration.
type typedConfig struct {
	// ResourceVersion is read by the client, by reflection.
	ResourceVersion *string
	object          *unstructured.Unstructured
}

func (*typedConfig) IsApplyConfiguration() {}

func (c *typedConfig) GetName() *string       { return ptr.To(c.object.GetName()) }
func (c *typedConfig) GetNamespace() *string  { return ptr.To(c.object.GetNamespace()) }
func (c *typedConfig) GetKind() *string       { return ptr.To(c.object.GetKind()) }
func (c *typedConfig) GetAPIVersion() *string { return ptr.To(c.object.GetAPIVersion()) }

func (c *typedConfig) MarshalJSON() ([]byte, error) { return json.Marshal(c.object.Object) }

func (c *typedConfig) UnmarshalJSON(data []byte) error {
	content, err := jsontree.Parse(data)
	if err == nil {
		// The fake client zeroes a configuration before it fills it in.
		c.object = &unstructured.Unstructured{Object: content}
		c.ResourceVersion = ptr.To(c.object.GetResourceVersion())
	}
	return err
}

// answerIn returns what a configuration from configFor holds after an apply of u.
func answerIn(config runtime.ApplyConfiguration, u *unstructured.Unstructured) *unstructured.Unstructured {
	if typed, ok := config.(*typedConfig); ok {
		return typed.object
	}
	return u
}
