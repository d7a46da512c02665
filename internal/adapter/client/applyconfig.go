package client

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/patch"
)

type applyFunc = func(context.Context, runtime.ApplyConfiguration) error

func applyCall(config runtime.ApplyConfiguration, options *client.ApplyOptions, apply applyFunc) *call {
	c := &call{
		Request: engine.Request{
			Verb: engine.Apply, DryRun: len(options.DryRun) > 0,
			FieldManager: options.FieldManager, ForceOwnership: ptr.Deref(options.Force, false),
		},
		send: func(ctx context.Context) error { return apply(ctx, config) },
	}
	c.readPatch = func() (patch.Patch, error) {
		fields, err := jsontree.Encode(c.object)
		return patch.Patch{Type: types.ApplyPatchType, Fields: fields}, err
	}
	c.isApplyConfig = true
	u, isUnstructured := config.(interface {
		client.Object
		runtime.Unstructured
	})
	if isUnstructured {
		c.object = u
	} else {
		c.typed = &typedApply{config: config}
	}
	// An older client fills in only unstructured configurations. A newer one would take
	// one of those as a reason to start an unstructured informer.
	needsStandIn := !isUnstructured && readsMayWait
	c.sendBody = func(ctx context.Context, _ patch.Patch, into client.Object) error {
		body := into.(*unstructured.Unstructured)
		if !needsStandIn {
			return apply(ctx, client.ApplyConfigurationFromUnstructured(body))
		}
		standIn := &standInConfig{object: body}
		if err := apply(ctx, standIn); err != nil {
			return err
		}
		body.Object = standIn.object.Object
		return nil
	}
	return c
}

// A typedApply is an apply of a typed configuration. That cannot receive the whole
// response: it has no managedFields, and controller-runtime v0.23 does not fill it
// in at all. So a judged apply is sent with a stand-in.
type typedApply struct {
	config runtime.ApplyConfiguration
	// whole is the stand-in's response, once there is one.
	whole client.Object
}

// asObject returns what the configuration holds now.
func (a *typedApply) asObject() (*unstructured.Unstructured, error) {
	content, err := jsontree.Encode(a.config)
	return &unstructured.Unstructured{Object: content}, err
}

// response returns what is known of the response to an apply of sent, or nil.
func (a *typedApply) response(sent client.Object) engine.Object {
	if a.whole != nil {
		return a.whole
	}
	if filled, err := a.asObject(); err == nil && filled.GetResourceVersion() != sent.GetResourceVersion() {
		return filled
	}
	return nil
}

func (a *typedApply) fill(stored engine.Object, gvk schema.GroupVersionKind) error {
	tree, err := jsontree.Of(stored)
	if err != nil {
		return err
	}
	return jsontree.Decode(withKind(tree, gvk), a.config)
}

// A standInConfig has all that controller-runtime's clients ask of a generated
// configuration, by interface or by reflection.
type standInConfig struct {
	ResourceVersion *string
	object          *unstructured.Unstructured
}

func (*standInConfig) IsApplyConfiguration() {}

func (c *standInConfig) GetName() *string       { return ptr.To(c.object.GetName()) }
func (c *standInConfig) GetNamespace() *string  { return ptr.To(c.object.GetNamespace()) }
func (c *standInConfig) GetKind() *string       { return ptr.To(c.object.GetKind()) }
func (c *standInConfig) GetAPIVersion() *string { return ptr.To(c.object.GetAPIVersion()) }

func (c *standInConfig) WithNamespace(namespace string) *standInConfig {
	c.object.SetNamespace(namespace)
	return c
}

func (c *standInConfig) MarshalJSON() ([]byte, error) { return json.Marshal(c.object.Object) }

func (c *standInConfig) UnmarshalJSON(data []byte) error {
	content, err := jsontree.Parse(data)
	if err == nil {
		// The fake client zeroes a configuration before it fills it in.
		c.object = &unstructured.Unstructured{Object: content}
		c.ResourceVersion = ptr.To(c.object.GetResourceVersion())
	}
	return err
}
