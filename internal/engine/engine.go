// Package engine decides whether a write is sent. It is the only place that does.
//
// An adapter describes a write in a [Request] and calls [Engine.Decide]. If the outcome
// is [Skipped], it hands [Decision.Answer] to its caller. Otherwise it sends the write and
// passes the result to [Decision.Record].
//
// Creates, deletes, dry runs, other subresources, touches and forced writes are always
// sent. Any other write is skipped only if it gets through three steps:
//
//  1. There is a copy of the object that can be trusted (copy.go). It is watched or has
//     just been read, it has the request's UID and resourceVersion, and it is no older
//     than anything that this process has written or seen.
//  2. One of two proofs shows that the write changes nothing. By result: an update or a
//     patch of status, applied to the copy, gives that copy (status.go). By repetition:
//     the server has accepted the same request, and the object is as that response left
//     it (object.go, and apply.go for an apply of status).
//  3. The ledger agrees that no doubt has arisen meanwhile, and that no refresh is due.
//
// A write to status that differs only in noise is deferred, if package noise allows that.
// It is answered like a skip, but is kept, and is sent unless its writer says more (late.go).
// Another write to the object may have to send it first (pending.go).
//
// The engine sees only plain data and talks to no server, so the tables in its
// tests state the library's promises.
package engine

import (
	"context"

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
	// Stopped, unless it is nil, is closed when the manager stops. Nothing is deferred
	// after that, and nothing is sent late.
	Stopped <-chan struct{}
}

// Decide says what becomes of a write. Unless the outcome is [Skipped], the write
// counts as in flight until [Decision.Record] is called.
//
// It may wait for a late write to the same object, or send one first.
func (e *Engine) Decide(ctx context.Context, req *Request, source Source) *Decision {
	d := e.begin(ctx, req)
	returned := false
	defer func() {
		if !returned && req.Outer == nil {
			d.write.Abandon() // A panic must not hold up late writes for good.
		}
	}()

	if d.Covered && req.isUnderstood() {
		req.decodeUpdate()
	}
	d.renewVersion()
	if d.Covered && req.canBeJudged() {
		d.judge(ctx, source)
	}
	if d.Outcome == Skipped {
		d.write.Abandon()
		isDeferred := d.Reason == OnlyNoise || d.Reason == Learnt
		e.Ledger.Skipping(ctx, req.Key, isDeferred)
	} else {
		d.sendLateWritesFirst(ctx)
		d.renewVersion() // One may just have gone out, or only the copy may have told the UID.
		d.start(ctx)
	}
	returned = true
	return d
}

// PassThrough is like [Engine.Decide] for a write that the adapter must send as it is.
func (e *Engine) PassThrough(ctx context.Context, req *Request) *Decision {
	d := e.begin(ctx, req)
	d.start(ctx)
	return d
}

// begin returns the decision to send, with the write entered in the ledger.
func (e *Engine) begin(ctx context.Context, req *Request) *Decision {
	d := e.newDecision(req)
	switch {
	case req.Outer != nil:
		d.write = req.Outer.write
	case req.ManyObjects:
		d.write = e.Ledger.BeginWide(req.Key, req.Scope)
	default:
		d.write = e.Ledger.Begin(ctx, ledger.Object{Key: req.Key, Scope: req.Scope, UID: req.uid()}, req.isToStatus())
	}
	return d
}

func (e *Engine) newDecision(req *Request) *Decision {
	d := &Decision{Outcome: Sent, Reason: PassedThrough, Request: req, engine: e}
	kind := req.GVK.GroupKind()
	d.Covered = e.covers(kind, req.Subresource, req.Verb)
	if !d.Covered {
		return d
	}
	if req.isToStatus() {
		options := e.Status.For(kind)
		d.options = options.Options
		d.rules = &options.Rules
	} else {
		d.options = e.Objects.For(kind).Options
	}
	return d
}

// covers reports whether the engine's options let it judge such writes.
func (e *Engine) covers(kind schema.GroupKind, subresource string, verb Verb) bool {
	switch {
	case !verb.changesInPlace():
		return false
	case subresource == "status":
		return e.Status != nil
	case subresource != "" || e.Objects == nil:
		return false
	default:
		return verb == Apply || e.Objects.For(kind).SkipUpdates
	}
}

func (e *Engine) isStopped() bool {
	select {
	case <-e.Stopped:
		return true
	default:
		return false
	}
}

// judge takes the three steps. It leaves the outcome as Sent unless all allow a skip.
func (d *Decision) judge(ctx context.Context, source Source) {
	req := d.Request
	d.Judged = true
	d.Untouched = req.Forced || d.options.ObserveOnly
	if req.Forced {
		d.Reason = Forced
		return
	}
	if req.Verb != Update && req.Patch.HoldsOnlyIdentity() {
		d.Reason = Touch
		d.Untouched = true
		return
	}
	if req.isToStatus() {
		d.mask()
	}

	stored, reason := d.findTrustedCopy(source)
	if stored == nil {
		d.Reason = reason
		return
	}
	var proof proof
	if req.isToStatus() {
		proof = d.judgeStatus(ctx, source, stored)
	} else {
		proof = d.judgeObject(stored)
	}
	d.Reason = proof.reason
	if proof.skip != nil {
		d.skipUnlessInDoubt(ctx, stored, proof)
	}
}

// A proof is the result of the second step.
type proof struct {
	reason Reason
	// skip is nil if the write must be sent.
	skip *ledger.Skip
	// answer is what the caller gets in place of a response.
	answer Object
}

func mustSend(reason Reason) proof { return proof{reason: reason} }

// skipUnlessInDoubt is the third step. The ledger repeats the checks of the first, under its lock.
func (d *Decision) skipUnlessInDoubt(ctx context.Context, stored *storedObject, proof proof) {
	if ctx.Err() != nil {
		d.Reason = PassedThrough // The caller is due the context's error.
		return
	}
	if d.Request.answerMayLackFields(stored) {
		d.Reason = Unproven
		return
	}
	proof.skip.RefreshAfter = d.options.RefreshAfter
	proof.skip.Observing = d.options.ObserveOnly
	doubt := d.write.Skip(d.Request.copyOf(stored), *proof.skip)
	switch {
	case doubt != "":
		d.Reason = Reason(doubt)
	case d.options.ObserveOnly:
		d.Outcome = WouldSkip
	default:
		d.Outcome = Skipped
		d.Answer = proof.answer
	}
}
