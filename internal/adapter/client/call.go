package client

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/patch"
)

type sendFunc = func(context.Context) error

// A bodySender sends body to the object that into names, and decodes the response into that.
// For an update, into holds the body already.
type bodySender = func(ctx context.Context, body patch.Patch, into client.Object) error

// A call is any of the client's writes, in one shape.
type call struct {
	engine.Request
	// object is what the caller sends, and holds the response once the write has been sent.
	object client.Object
	// parent names the target if object is a subresource's own body, such as a Scale. Otherwise it is nil.
	parent client.Object
	// routeIsKnown is false if the context may choose a cluster or a user that cannot be told from others.
	routeIsKnown bool
	// send sends the caller's own arguments.
	send sendFunc

	// These are set for an update, a patch and an apply.

	// readPatch returns what send would send. It is nil for an update, and if that cannot be read.
	readPatch func() (patch.Patch, error)
	// sendBody sends a body in place of the caller's, with the caller's options. It holds
	// none of the caller's objects, so it also serves a late write.
	sendBody bodySender
	// isApplyConfig is set for a call of Apply, whose body is its object.
	isApplyConfig bool
	// typed is set for a typed apply configuration, which is no object.
	typed *typedApply
}

func (c *call) isStatusApply() bool { return c.Verb == engine.Apply && c.Subresource == "status" }

func updateCall(obj client.Object, options *client.UpdateOptions, update func(context.Context, client.Object) error) *call {
	return &call{
		Request: engine.Request{
			Verb: engine.Update, DryRun: len(options.DryRun) > 0, Opaque: options.Raw != nil,
			FieldManager: options.FieldManager, FieldValidation: options.FieldValidation,
		},
		object:   obj,
		send:     func(ctx context.Context) error { return update(ctx, obj) },
		sendBody: func(ctx context.Context, _ patch.Patch, into client.Object) error { return update(ctx, into) },
	}
}

func patchCall(obj client.Object, p client.Patch, options *client.PatchOptions, send func(context.Context, client.Object, client.Patch) error) *call {
	c := &call{
		Request: engine.Request{
			Verb: engine.Patch, DryRun: len(options.DryRun) > 0, Opaque: options.Raw != nil,
			FieldManager: options.FieldManager, FieldValidation: options.FieldValidation, ForceOwnership: ptr.Deref(options.Force, false),
		},
		object: obj,
		send:   func(ctx context.Context) error { return send(ctx, obj, p) },
		readPatch: func() (patch.Patch, error) {
			// What counts is the bytes: a raw patch takes no notice of the object.
			data, err := p.Data(obj)
			if err != nil {
				return patch.Patch{}, err
			}
			return patch.Parse(p.Type(), data)
		},
		sendBody: func(ctx context.Context, body patch.Patch, into client.Object) error {
			data, err := body.Encode()
			if err != nil {
				return err
			}
			return send(ctx, into, client.RawPatch(body.Type, data))
		},
	}
	if p == nil {
		c.readPatch = nil // The client beneath decides what that means.
	} else if p.Type() == types.ApplyPatchType {
		c.Verb = engine.Apply
	}
	return c
}

// senderOf returns a function that sends body in place of the caller's, or nil if it cannot.
func (c *call) senderOf(body patch.Patch) sendFunc {
	into := c.object
	if c.Verb == engine.Update || c.isApplyConfig {
		// A copy goes out, so that a failure leaves the caller's object alone.
		var err error
		if into, err = c.objectHolding(body); err != nil {
			return nil
		}
	}
	return func(ctx context.Context) error {
		err := c.sendBody(ctx, body, into)
		switch {
		case err != nil || into == c.object:
			return err
		case c.typed != nil:
			c.typed.whole = into
			return c.typed.fill(into, c.GVK)
		default:
			assign(c.object, into)
			return nil
		}
	}
}

// objectHolding returns a new object of the caller's Go type that holds body.
func (c *call) objectHolding(body patch.Patch) (client.Object, error) {
	if formOf(c.object, c.GVK).typed {
		// Often only the resourceVersion is new, and not every Go type decodes all that it encodes.
		clone := c.object.DeepCopyObject().(client.Object)
		clone.SetResourceVersion(body.ResourceVersion())
		if tree, err := jsontree.Of(clone); err == nil && jsontree.Equal(tree, body.Fields) {
			return clone, nil
		}
	}
	return jsontree.ExactlyLike(c.object, body.Fields)
}

// fill leaves the caller's argument as a response would: holding a copy of stored.
func (c *call) fill(stored engine.Object) error {
	if c.typed != nil {
		return c.typed.fill(stored, c.GVK)
	}
	clone, err := convert(stored, c.object, c.GVK)
	if err != nil {
		return err
	}
	isSameVersion := c.object.GetResourceVersion() == stored.GetResourceVersion()
	if isSameVersion && !engine.HasManagedFields(clone) && engine.HasManagedFields(c.object) {
		// The cache strips them, and the caller has them from a response.
		clone.SetManagedFields(c.object.GetManagedFields())
	}
	assign(c.object, clone)
	return nil
}
