package harness

import (
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A WidgetConfig is a typed apply configuration, shaped as a generated one is.
type WidgetConfig struct {
	metav1ac.TypeMetaApplyConfiguration    `json:",inline"`
	*metav1ac.ObjectMetaApplyConfiguration `json:"metadata,omitempty"`

	Spec   *WidgetSpec   `json:"spec,omitempty"`
	Status *WidgetStatus `json:"status,omitempty"`
}

// NewWidgetConfig returns a configuration of the Widget with this key. spec and status may be nil.
func NewWidgetConfig(key client.ObjectKey, spec *WidgetSpec, status *WidgetStatus) *WidgetConfig {
	c := &WidgetConfig{ObjectMetaApplyConfiguration: metav1ac.ObjectMeta().WithNamespace(key.Namespace).WithName(key.Name), Spec: spec, Status: status}
	c.WithKind(WidgetGVK.Kind).WithAPIVersion(WidgetGVK.GroupVersion().String())
	return c
}

// IsApplyConfiguration marks the type.
func (*WidgetConfig) IsApplyConfiguration() {}

// GetName returns the Widget's name.
func (c *WidgetConfig) GetName() *string { return c.Name }

// GetNamespace returns the Widget's namespace.
func (c *WidgetConfig) GetNamespace() *string { return c.Namespace }

// GetKind returns "Widget".
func (c *WidgetConfig) GetKind() *string { return c.Kind }

// GetAPIVersion returns the Widget's API version.
func (c *WidgetConfig) GetAPIVersion() *string { return c.APIVersion }
