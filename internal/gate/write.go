package gate

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/ledger"
)

// A target is the object that a call names.
type target struct {
	gvk   schema.GroupVersionKind
	key   ledger.Key
	scope ledger.Scope
	// wide is set if a client beneath this one supplies the namespace.
	wide bool
}

// identify returns false for what the client beneath will refuse too, and for
// mock clients that cannot tell an object's kind.
func (c *Client) identify(obj client.Object, name client.ObjectKey) (t target, ok bool) {
	defer func() { _ = recover() }()
	gvk, err := c.GroupVersionKindFor(obj)
	if err != nil || gvk.Kind == "" {
		return target{}, false
	}
	mapper := c.RESTMapper()
	resource, scope := ledger.MappingOf(mapper, gvk)
	t = target{gvk: gvk, key: ledger.Key{Resource: resource, Namespace: name.Namespace, Name: name.Name}, scope: ledger.ScopeOf(mapper)}
	if scope == meta.RESTScopeNameRoot {
		t.key.Namespace = "" // The client ignores it.
	}
	t.wide = scope == meta.RESTScopeNameNamespace && t.key.Namespace == ""
	return t, true
}

func (c *Client) targetOf(call *call) (t target, ok bool) {
	defer func() { _ = recover() }() // The object may be nil, for the client beneath to deal with.
	return c.identify(call.object, client.ObjectKeyFromObject(call.object))
}

// A flight tells gates further down, through the context, that a write is
// entered in the ledger. They would otherwise take it for someone else's.
type flight struct {
	key   ledger.Key
	write *ledger.Write
	// judged is set if the decision to send has been made.
	judged bool
}

type (
	flightKey struct{}
	forceKey  struct{}
)

// Force returns a context whose writes are never skipped.
func Force(ctx context.Context) context.Context { return context.WithValue(ctx, forceKey{}, true) }

func flightOf(ctx context.Context, t target) flight {
	if f, ok := ctx.Value(flightKey{}).(flight); ok && f.key == t.key && !f.write.Ended() {
		return f
	}
	return flight{key: t.key}
}

func (c *Client) write(ctx context.Context, call *call) (result error) {
	t, ok := c.targetOf(call)
	if !ok || call.creates && (t.key.Name == "" || t.wide) {
		// A new object has no earlier copy that could mislead.
		return call.send(ctx)
	}
	f := flightOf(ctx, t)
	switch {
	case call.dryRun:
		if f.write != nil {
			f.write.Abandon()
		}
		c.report(ctx, call, t, sent, Verdict{Reason: PassedThrough})
		return call.send(ctx)
	case f.judged:
		return call.send(ctx)
	case t.wide:
		defer c.ledger.BeginWide(t.key, t.scope).Unknown()
		c.report(ctx, call, t, sent, Verdict{Reason: PassedThrough})
		return call.send(ctx)
	}

	h := c.hear(ctx, call, t, f.write)
	if h.outcome == skipped {
		if f.write != nil {
			f.write.Abandon()
		}
		c.report(ctx, call, t, skipped, h.verdict)
		return call.finish()
	}
	c.report(ctx, call, t, h.outcome, h.verdict)

	if f.write == nil {
		f.write = c.ledger.Begin(t.key, t.scope)
		done := c.ledger.Sending(ctx, t.key)
		defer func() {
			if result != nil || call.deletes || call.opaque {
				done(ledger.Outcome{Failed: result != nil})
			} else {
				done(ledger.Outcome{UID: call.object.GetUID(), ResourceVersion: call.object.GetResourceVersion()})
			}
		}()
	}
	defer f.write.Unknown() // Unless it is ended below: the client beneath may panic.
	f.judged = h.kase != nil
	ctx = context.WithValue(ctx, flightKey{}, f)

	before := call.object.GetResourceVersion()
	if h.kase == nil || h.terms.ObserveOnly {
		err := call.send(ctx)
		conclude(f.write, call, h, before, err)
		return err
	}
	err := call.sendBody(ctx, h.outgoing)
	if conclude(f.write, call, h, before, err); err != nil {
		return err
	}
	return call.finish()
}

func (c *call) finish() error {
	if c.handBack == nil {
		return nil
	}
	return c.handBack()
}

// conclude enters the outcome of a write that was sent.
func conclude(write *ledger.Write, call *call, h *hearing, before string, err error) {
	obj := call.object
	switch {
	case call.creates && apierrors.IsAlreadyExists(err):
		write.Abandon()
	case call.deletes && err == nil:
		write.Deleted()
	case apierrors.IsNotFound(err):
		write.Gone()
	case err != nil, call.opaque:
		write.Unknown()
	case obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0:
		// Removing the last finalizer deletes the object, but answers with it.
		write.Gone()
	default:
		answer := ledger.Answer{UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion(), Before: before, HasFinalizers: len(obj.GetFinalizers()) > 0}
		h.learn(&answer)
		write.Answered(answer)
	}
}
