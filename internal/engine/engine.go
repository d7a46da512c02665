// Package engine decides whether a write is sent. It is the only place that does.
//
// A write goes one way. An adapter describes it in a [Request] and calls
// [Engine.Decide]. If the outcome is [Skipped], the adapter hands the stored object
// to its caller. Otherwise it sends the write and passes the result to [Decision.Record].
//
// A write is skipped only if it gets through all three steps of [Decision.evaluate]:
//
//  1. There is a copy of the object that can be trusted (stored.go).
//  2. A comparison with that copy finds the write needless (status*.go, object.go, apply.go).
//  3. The caller is due no error and no more than the copy, and the ledger agrees that
//     nothing in the write is due ([Decision.skip]).
//
// The engine sees only plain data and talks to no server, so the tables in its
// tests state the library's promises.
package engine

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/perkind"
)

// An Engine is safe for concurrent use, and cheap to copy.
type Engine struct {
	Ledger *ledger.Ledger
	// Status and Objects are the options for writes to the status subresource and
	// to the main resource. Where one is nil, those writes are only recorded.
	Status  *perkind.Settings[StatusOptions]
	Objects *perkind.Settings[ObjectOptions]
}

// A Source returns the adapter's best copy of the object that a request names, or
// the reason why it has none. The engine does not change the copy. mayRequest is
// false if the source must not send a request for it.
type Source func(mayRequest bool) (Object, Reason)

// MaxReadAge is how long a read from the API server may serve as the copy for a
// request without a resourceVersion. A request that has one names its own copy.
const MaxReadAge = time.Second

// Decide says what becomes of a write. Unless the outcome is [Skipped], the write
// counts as in flight until [Decision.Record] is called.
func (e *Engine) Decide(ctx context.Context, req *Request, source Source) *Decision {
	d := e.passThrough(req)
	if d.Covered && req.canBeJudged() {
		d.evaluate(ctx, source)
	}
	d.begin(ctx)
	return d
}

// Pass is like [Engine.Decide] for a write that the adapter must send as it is.
func (e *Engine) Pass(ctx context.Context, req *Request) *Decision {
	d := e.passThrough(req)
	d.begin(ctx)
	return d
}

func (e *Engine) passThrough(req *Request) *Decision {
	d := &Decision{Outcome: Sent, Reason: PassedThrough, ledger: e.Ledger, req: req}
	switch kind := req.GVK.GroupKind(); {
	case !e.Covers(kind, req.Subresource, req.Verb):
	case req.Subresource == "status":
		options := e.Status.For(kind)
		status := newStatusJudge(req, options)
		if d.Covered, d.options, d.judge = true, options.Options, status; !options.Rules.Exact {
			d.judge = learningJudge{status, e.Ledger, req, options}
		}
	default:
		options := e.Objects.For(kind)
		d.Covered, d.options, d.judge = true, options.Options, newObjectJudge(req)
	}
	return d
}

// Covers reports whether the engine's options let it judge such writes.
func (e *Engine) Covers(kind schema.GroupKind, subresource string, verb Verb) bool {
	switch {
	case verb != Update && verb != Patch && verb != Apply:
		return false
	case subresource == "status":
		return e.Status != nil
	default:
		return subresource == "" && e.Objects != nil && (verb == Apply || e.Objects.For(kind).SkipUpdates)
	}
}

// evaluate takes the three steps. It leaves the outcome as Sent unless all allow a skip.
func (d *Decision) evaluate(ctx context.Context, source Source) {
	d.Judged = true
	d.Untouched = d.req.Forced || d.options.ObserveOnly
	switch {
	case d.req.Forced:
		d.Reason = Forced
		return
	case d.req.Patch.HoldsOnlyIdentity():
		d.Reason, d.Untouched = Touch, true
		return
	}

	stored, reason := d.load(source)
	if d.Reason = reason; stored != nil {
		result := d.judge.compare(stored)
		if d.Reason, d.Paths = result.reason, result.paths; result.skip {
			d.skip(ctx, stored, result)
		}
	}
	if d.Outcome == Sent && !d.Untouched {
		d.Body = d.judge.rewrite(d.baseline)
	}
}

// skip is the third step.
func (d *Decision) skip(ctx context.Context, stored *storedObject, result comparison) {
	switch {
	case ctx.Err() != nil:
		d.Reason = PassedThrough // The caller is due the context's error.
		return
	case d.mayBeTrimmed(stored):
		d.Reason = Misleading
		return
	case d.mayLackSubresource(stored):
		d.Reason = Unproven
		return
	case d.options.ObserveOnly:
		result.write.Deferred = nil // The write is sent, so nobody needs waking for it.
	}
	result.write.Key, result.write.RefreshAfter = stored.key, d.options.RefreshAfter
	doubt := d.ledger.Skip(ctx, d.req.copyOf(stored), result.write, d.req.outerWrite())
	switch {
	case doubt != "":
		d.Reason = Reason(doubt)
	case d.options.ObserveOnly:
		d.Outcome, d.Noise = WouldSkip, result.noise
	default:
		d.Outcome, d.Stored, d.Noise = Skipped, stored.Object, result.noise
	}
}
