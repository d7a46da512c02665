package client

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/patch"
)

type sendFunc = func(context.Context) error

// A call is any of the client's writes, in one shape.
type call struct {
	engine.Request
	// object names the target, and holds the response once the write has been sent.
	object client.Object
	// send sends the caller's own arguments.
	send sendFunc

	// These are set for the verbs that can be judged.

	// readPatch returns what send would send. It is nil for an update.
	readPatch func() (patch.Patch, error)
	// sendInstead returns a function that sends body, or nil if it cannot.
	sendInstead func(body jsontree.Object) sendFunc
	// typed is set for a typed apply configuration, which is no object.
	typed *typedApply
}

func updateCall(obj client.Object, options *client.UpdateOptions, update func(context.Context, client.Object) error) *call {
	return &call{
		Request: engine.Request{
			Verb: engine.Update, DryRun: len(options.DryRun) > 0, Opaque: options.Raw != nil,
			FieldManager: options.FieldManager, FieldValidation: options.FieldValidation,
		},
		object: obj,
		send:   func(ctx context.Context) error { return update(ctx, obj) },
		sendInstead: func(body jsontree.Object) sendFunc {
			// A copy goes out, so that a failure leaves the caller's object alone.
			clone := withBody(obj, body)
			if clone == nil {
				return nil
			}
			return func(ctx context.Context) error {
				err := update(ctx, clone)
				if err == nil {
					assign(obj, clone)
				}
				return err
			}
		},
	}
}

func patchCall(obj client.Object, p client.Patch, options *client.PatchOptions, send func(context.Context, client.Patch) error) *call {
	c := &call{
		Request: engine.Request{
			Verb: engine.Patch, DryRun: len(options.DryRun) > 0, Opaque: options.Raw != nil || p == nil,
			FieldManager: options.FieldManager, FieldValidation: options.FieldValidation, ForceOwnership: ptr.Deref(options.Force, false),
		},
		object: obj,
		send:   func(ctx context.Context) error { return send(ctx, p) },
		readPatch: func() (patch.Patch, error) {
			// What counts is the bytes: a raw patch takes no notice of the object.
			data, err := p.Data(obj)
			if err != nil {
				return patch.Patch{}, err
			}
			return patch.Parse(p.Type(), data)
		},
		sendInstead: func(body jsontree.Object) sendFunc {
			data, err := json.Marshal(body)
			if err != nil {
				return nil
			}
			return func(ctx context.Context) error { return send(ctx, client.RawPatch(p.Type(), data)) }
		},
	}
	if p != nil && p.Type() == types.ApplyPatchType {
		c.Verb = engine.Apply
	}
	return c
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
	if c.object.GetResourceVersion() == stored.GetResourceVersion() && !engine.HasManagedFields(clone) && engine.HasManagedFields(c.object) {
		// The cache strips them, and the caller has them from a response.
		clone.SetManagedFields(c.object.GetManagedFields())
	}
	assign(c.object, clone)
	return nil
}
