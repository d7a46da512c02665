package client

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/adapter"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

// write is the path of every write: describe it, let the engine decide, send it, record the result.
func (c *Client) write(ctx context.Context, call *call) error {
	if call.Verb == engine.Create {
		ctx = adapter.CountOnce(ctx)
	}
	var named bool
	c.guard(ctx, func() { named = c.describe(ctx, call) })
	if !named {
		return c.sendUnnamed(ctx, call)
	}
	isDecided := call.Outer != nil && call.Outer.Judged
	if isDecided && !call.DryRun {
		return call.send(ctx)
	}

	d, send := c.decide(ctx, call)
	defer c.report(ctx, d)
	if d.Outcome == engine.Skipped {
		return nil
	}
	return c.sendAndRecord(ctx, call, d, send)
}

// sendAndRecord sends the write again, with shorter messages, if the server refuses its size.
func (c *Client) sendAndRecord(ctx context.Context, call *call, d *engine.Decision, send sendFunc) error {
	defer d.Record(engine.Response{}) // This counts only after a panic.
	sendCtx := c.copies.routes.Record(adapter.Sending(ctx, d))
	var err error
	for send != nil {
		err = send(sendCtx)
		send = nil
		c.guard(ctx, func() {
			if d.Shorten(err) {
				send = call.senderOf(*d.Body)
			}
		})
	}
	if err == nil && d.IsSending(call.Key) {
		c.copies.routes.learnt.Store(true)
	}
	c.guard(ctx, func() { c.record(ctx, call, d, err) })
	return err
}

func (c *Client) report(ctx context.Context, d *engine.Decision) {
	c.guard(ctx, func() { c.Reporter.Report(ctx, d.Request, d) })
}

// sendUnnamed records a create once the response has told the object's name.
func (c *Client) sendUnnamed(ctx context.Context, call *call) error {
	err := call.send(ctx)
	c.guard(ctx, func() {
		if err != nil && call.Key.Resource.Resource != "" {
			adapter.CountSent(ctx, &call.Request, engine.EffectFailed, engine.PassedThrough)
		}
		if err == nil && call.Verb == engine.Create && c.describe(ctx, call) {
			call.Object = nil // It holds the response now, and not what the caller had seen.
			d := c.Engine.PassThrough(ctx, &call.Request)
			c.record(ctx, call, d, nil)
			c.report(ctx, d)
		}
	})
	return err
}

// describe fills in which object the call names, and who makes it. It returns false for
// what the client beneath will refuse too, and for a create that the server is to name.
func (c *Client) describe(ctx context.Context, call *call) bool {
	if call.typed != nil {
		var err error
		if call.object, err = call.typed.asObject(); err != nil {
			return false
		}
	}
	target := call.object
	if call.parent != nil {
		target = call.parent
		call.Opaque = true
	}
	gvk, err := c.GroupVersionKindFor(target)
	if err != nil || gvk.Kind == "" {
		return false
	}
	resource, scope := ledger.MappingOf(c.RESTMapper(), gvk)
	call.GVK = gvk
	call.Object = call.object
	call.CallerIsTyped = call.typed != nil || formOf(call.object, gvk).typed
	call.Scope = c.copies.scope()
	if call.Verb == engine.Delete && call.ManyObjects {
		call.Key = keyOf(resource, scope, client.ObjectKey{Namespace: call.Key.Namespace})
	} else {
		call.Key = keyOf(resource, scope, client.ObjectKeyFromObject(target))
		// Without a namespace, a client beneath this one supplies it.
		call.ManyObjects = scope == meta.RESTScopeNameNamespace && call.Key.Namespace == ""
	}

	call.Client = c.identity()
	call.User, call.routeIsKnown = c.copies.routes.Of(ctx)
	call.Opaque = call.Opaque || c.copies.routes.mayBeDryRun
	call.Pass = ledger.ReconcileOf(ctx)
	call.Forced = adapter.IsForced(ctx)
	call.Outer = adapter.Outer(ctx, call.Key)

	isNamedByServer := call.Key.Name == "" || call.ManyObjects
	return call.Verb != engine.Create || !isNamedByServer
}

// decide returns the engine's decision, and how to send the write. After a skip,
// the caller's object has been filled in.
func (c *Client) decide(ctx context.Context, call *call) (d *engine.Decision, send sendFunc) {
	filled := false
	c.guard(ctx, func() {
		if call.readPatch != nil {
			if p, err := call.readPatch(); err == nil {
				call.Patch = p
			}
		}
		if call.Subresource == "status" {
			c.copies.usesOf(formOf(call.object, call.GVK)).statusIsWritten.Store(true)
		}
		d = c.Engine.Decide(ctx, &call.Request, source{c, ctx, call})
		switch {
		case d.Outcome == engine.Skipped:
			filled = call.fill(d.Answer) == nil
		case d.Body != nil:
			send = call.senderOf(*d.Body)
		case call.typed != nil && d.Judged && !d.Untouched:
			send = call.senderOf(call.Patch) // Only a stand-in gets the whole response.
		}
	})
	// After a panic, or if the answer does not fit the caller's Go type, the write is sent as it is.
	if d != nil && d.Outcome == engine.Skipped && !filled {
		d = nil
		call.Outer = nil // The skip has ended that one's entry in the ledger.
	}
	if d == nil {
		d = c.Engine.PassThrough(ctx, &call.Request)
	}
	if send == nil {
		send = call.send
	}
	return d, send
}

// record ends a write that has been sent, and learns what it can from the response.
func (c *Client) record(ctx context.Context, call *call, d *engine.Decision, err error) {
	// A transport of this library that lies beneath may have answered without a request.
	wasRequest := d.IsSending(call.Key)
	resp := engine.Response{Err: err, Object: call.object, Rerouted: !c.copies.routes.takes(ctx, call.User)}
	if call.typed != nil {
		resp.Object = call.typed.response(call.object)
	}
	if call.takesTypedCopy() {
		resp.AsTyped = func() engine.Object { return c.copies.asTyped(resp.Object, call.GVK) }
	}

	isStored := err == nil && resp.Object != nil && call.Verb != engine.Delete && !call.DryRun && !call.Opaque
	if isStored && call.Key.Resource == engine.Definitions {
		c.Engine.SawDefinition(resp.Object)
	}
	tookCachesRoute := wasRequest && !resp.Rerouted && call.User == defaultRoute
	if isStored && call.isStatusApply() && tookCachesRoute {
		clone := resp.Object.DeepCopyObject().(client.Object)
		c.copies.applied.keep(recentRead{key: call.Key, form: formOf(clone, call.GVK), object: clone, at: time.Now()})
	}
	d.Record(resp)
}
