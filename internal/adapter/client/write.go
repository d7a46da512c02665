package client

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/adapter"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

// write is the path of every write: describe it, let the engine decide, send it, record the result.
func (c *Client) write(ctx context.Context, call *call) error {
	var named bool
	c.guard(ctx, func() { named = c.identify(call) })
	if !named {
		return c.sendUnnamed(ctx, call)
	}
	call.Forced, call.Outer = adapter.IsForced(ctx), adapter.Outer(ctx, call.Key)
	if call.Outer != nil && call.Outer.Judged && !call.DryRun {
		return call.send(ctx)
	}

	d, send := c.decide(ctx, call)
	c.guard(ctx, func() { c.Reporter.Report(ctx, &call.Request, d) })
	if d.Outcome == engine.Skipped {
		return nil
	}

	defer d.Record(engine.Response{}) // This counts only after a panic.
	err := send(adapter.Sending(ctx, d))
	c.guard(ctx, func() { d.Record(c.responseTo(call, err)) })
	return err
}

// sendUnnamed records a create once the response has told the object's name, so that
// the brake sees it as progress.
func (c *Client) sendUnnamed(ctx context.Context, call *call) error {
	err := call.send(ctx)
	c.guard(ctx, func() {
		if err == nil && call.Verb == engine.Create && c.identify(call) {
			call.Object = nil // It holds the response now, and not what the caller had seen.
			c.Engine.Pass(ctx, &call.Request).Record(c.responseTo(call, nil))
		}
	})
	return err
}

// identify fills in which object the call names. It returns false for what the
// client beneath will refuse too, and for a create that the server is to name.
func (c *Client) identify(call *call) bool {
	if call.typed != nil {
		var err error
		if call.object, err = call.typed.asObject(); err != nil {
			return false
		}
	}
	gvk, err := c.GroupVersionKindFor(call.object)
	if err != nil || gvk.Kind == "" {
		return false
	}
	resource, scope := ledger.MappingOf(c.RESTMapper(), gvk)
	call.GVK, call.Object, call.Scope, call.Key = gvk, call.object, c.copies.scope(), ledger.Key{Resource: resource}
	if !call.ManyObjects {
		call.Key = keyOf(resource, scope, client.ObjectKeyFromObject(call.object))
		// Without a namespace, a client beneath this one supplies it.
		call.ManyObjects = scope == meta.RESTScopeNameNamespace && call.Key.Namespace == ""
	}
	var isPointer bool
	if call.Client, isPointer = ledger.IdentityOf(c.Client); !isPointer {
		call.Client, _ = ledger.IdentityOf(c.copies)
	}
	return call.Verb != engine.Create || call.Key.Name != "" && !call.ManyObjects
}

// decide returns the engine's decision, and how to send the write. After a skip,
// the caller's object has been filled in.
func (c *Client) decide(ctx context.Context, call *call) (d *engine.Decision, send sendFunc) {
	var fillErr error
	returned := c.guard(ctx, func() {
		if call.readPatch != nil && !call.Opaque && c.Engine.Covers(call.GVK.GroupKind(), call.Subresource, call.Verb) {
			if p, err := call.readPatch(); err == nil {
				call.Patch = p
			}
		}
		if call.Subresource == "status" {
			call.Pass = c.passOf(ctx, call)
		}
		d = c.Engine.Decide(ctx, &call.Request, func(mayRequest bool) (engine.Object, engine.Reason) {
			return c.find(ctx, call, mayRequest)
		})
		switch {
		case d.Outcome == engine.Skipped:
			fillErr = call.fill(d.Stored)
		case d.Body != nil:
			send = call.sendInstead(d.Body)
		case call.typed != nil && d.Judged && !d.Untouched:
			send = call.sendInstead(call.Patch.Fields)
		}
	})
	if d == nil || d.Outcome == engine.Skipped && (!returned || fillErr != nil) {
		call.Outer = nil // A skip has ended that one's entry in the ledger.
		d = c.Engine.Pass(ctx, &call.Request)
	}
	if send == nil {
		send = call.send
	}
	return d, send
}

func (c *Client) responseTo(call *call, err error) engine.Response {
	resp := engine.Response{Err: err, Object: call.object, CallerIsTyped: call.typed != nil}
	if call.typed != nil {
		resp.Object = call.typed.response(call.object)
	}
	resp.AsTyped = func() engine.Object {
		like := c.copies.empty(form{gvk: call.GVK, typed: true})
		if like == nil {
			return nil
		}
		typed, err := convert(resp.Object, like, call.GVK)
		if err != nil {
			return nil
		}
		return typed
	}
	return resp
}
