package engine

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// This file says how a write treats the late writes to its object that are still waiting.

// sendLateWritesFirst sends the late writes that this write would otherwise cancel
// without taking their place. The server then gets both in the order that they were made.
func (d *Decision) sendLateWritesFirst(ctx context.Context) {
	req := d.Request
	if !req.Verb.changesInPlace() || req.DryRun || d.options.ObserveOnly {
		return
	}
	for _, pending := range d.write.Pending(d.uid()) {
		if d.mustFollow(requestOf(pending)) {
			d.write.SendFirst(ctx, pending)
		}
	}
}

func requestOf(late *ledger.LateWrite) *lateRequest { return late.Request.(*lateRequest) }

// mustFollow reports whether late is to be sent before this write.
func (d *Decision) mustFollow(late *lateRequest) bool {
	req := d.Request
	switch {
	case !req.isToStatus():
		// Without a watch, late would never learn the new resourceVersion. And the
		// response would take the deferred values out of the caller's object.
		return !late.watched || req.holdsValuesOf(late)
	case !d.Judged:
		return false // An adapter further down may yet defer this write too.
	case req.dependsOnOrderOf(late):
		// The pass that made late counts positions in its own order, and any other in the stored one.
		return req.isInSamePassAs(late)
	default:
		return !d.replaces(late)
	}
}

// dependsOnOrderOf reports whether late may move the elements that the request names by
// position. It is false where passes are not known, since nothing then tells which order is meant.
func (r *Request) dependsOnOrderOf(late *lateRequest) bool {
	return late.reorders && r.Pass.ID != 0 && r.Patch.NamesPosition()
}

// meansAnotherOrder reports whether the request names positions in an order that its own pass has deferred.
func (d *Decision) meansAnotherOrder() bool {
	return slices.ContainsFunc(d.write.Pending(d.uid()), func(pending *ledger.LateWrite) bool {
		late := requestOf(pending)
		return d.Request.dependsOnOrderOf(late) && d.Request.isInSamePassAs(late)
	})
}

// ownLateWrite returns the late write of this write's own writer, if it is still to be sent, or nil.
func (d *Decision) ownLateWrite() *ledger.LateWrite {
	for _, pending := range d.write.Pending(d.uid()) {
		late := requestOf(pending)
		if late.request.writer() == d.Request.writer() && d.showsStatusBefore(late) {
			return pending
		}
	}
	return nil
}

// showsStatusBefore reports whether the copy still has the status that late is to replace.
func (d *Decision) showsStatusBefore(late *lateRequest) bool {
	return late.content.Status == d.offered.content().Status
}

// leavesAlone reports whether this write would change none of the values that late brings.
func (d *Decision) leavesAlone(late *lateRequest) bool {
	wanted := late.wantedStatus()
	result, err := d.Request.Patch.Approximation().ApplyTo(jsontree.With(d.offered.tree, "status", wanted), d.Request.GVK)
	return err == nil && jsontree.Equal(result["status"], wanted)
}

func (r *Request) isInSamePassAs(late *lateRequest) bool {
	return r.Pass.ID != 0 && r.Pass == late.request.Pass
}

// withDeferredStatus returns the answer to a skipped write of the main resource. A
// caller that still holds a deferred status keeps it, as if that had been stored.
func (d *Decision) withDeferredStatus(stored *storedObject) Object {
	for _, pending := range d.write.Pending(stored.GetUID()) {
		late := requestOf(pending)
		if d.showsStatusBefore(late) && d.Request.holdsValuesOf(late) {
			return late.appliedTo(stored)
		}
	}
	return stored.Object
}

// appliedTo returns stored as l will leave it, or as it is if its Go type cannot hold that.
func (l *lateRequest) appliedTo(stored *storedObject) Object {
	answer, err := stored.withStatus(l.wantedStatus())
	if err != nil {
		return stored.Object
	}
	return answer
}

// uid returns the UID that the request or else the copy tells, if any.
func (d *Decision) uid() types.UID {
	uid := d.Request.uid()
	if uid == "" && d.offered != nil {
		return d.offered.GetUID()
	}
	return uid
}

// holdsValuesOf reports whether the caller's object has the status that late asks for.
func (r *Request) holdsValuesOf(late *lateRequest) bool {
	own := snapshotOf(r.Object, r.GVK)
	return own != nil && jsontree.Equal(own.tree["status"], late.wantedStatus())
}

// replaces reports whether this write to status makes late needless. An empty patch in
// a later try of late's own writer does: it was made from a fresh copy, and asks for what is stored.
func (d *Decision) replaces(late *lateRequest) bool {
	req := d.Request
	isLaterTry := req.writer() == late.request.writer() && !req.isInSamePassAs(late)
	return d.overwrites(late) || (isLaterTry && req.Patch.IsEmpty())
}

// overwrites reports whether this write to status gives the same with or without late before it.
func (d *Decision) overwrites(late *lateRequest) bool {
	req := d.Request
	switch {
	case req.Verb == Update:
		return true
	case req.Verb == Apply:
		return late.request.Verb == Apply && late.request.FieldManager == req.FieldManager
	case d.offered == nil:
		return false
	}
	without, withoutErr := req.Patch.ApplyTo(d.offered.tree, req.GVK)
	with, withErr := req.Patch.ApplyTo(jsontree.With(d.offered.tree, "status", late.wantedStatus()), req.GVK)
	// A patch that would fail after late, as by a test of the stored values, must take its place.
	return withoutErr == nil && (withErr != nil || jsontree.Equal(with["status"], without["status"]))
}

func (l *lateRequest) wantedStatus() any {
	data := l.wanted
	if l.request.Verb == Update {
		data = l.body
	}
	wanted, _ := jsontree.Parse(data) // It was encoded from a tree.
	return wanted["status"]
}
