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
		return !d.overwrites(late) && !d.takesBack(late)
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

// otherLateWrite returns the writer's own late write, if this one would leave its values unwritten.
func (d *Decision) otherLateWrite() *lateRequest {
	for _, pending := range d.write.Pending(d.uid()) {
		late := requestOf(pending)
		if late.request.writer() == d.Request.writer() && !d.overwrites(late) {
			return late
		}
	}
	return nil
}

func (r *Request) isInSamePassAs(late *lateRequest) bool {
	return r.Pass.ID != 0 && r.Pass == late.request.Pass
}

// withDeferredStatus returns the answer to a skipped write of the main resource. A
// caller that still holds a deferred status keeps it, as if that had been stored.
func (d *Decision) withDeferredStatus(stored *storedObject) Object {
	for _, pending := range d.write.Pending(stored.GetUID()) {
		late := requestOf(pending)
		isStillToBeSent := late.content.Status == d.offered.content().Status
		if !isStillToBeSent || !d.Request.holdsValuesOf(late) {
			continue
		}
		if answer, err := stored.withStatus(late.wantedStatus()); err == nil {
			return answer
		}
	}
	return stored.Object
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

// takesBack reports whether late's own writer has tried again, and now asks for what is
// stored. A patch that was made from a fresh copy then names none of the deferred fields.
func (d *Decision) takesBack(late *lateRequest) bool {
	req := d.Request
	if req.writer() != late.request.writer() || req.isInSamePassAs(late) || d.offered == nil {
		return false
	}
	result := req.resultOn(d.offered)
	return result != nil && jsontree.Equal(result["status"], d.offered.tree["status"])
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
	return withoutErr == nil && withErr == nil && jsontree.Equal(with["status"], without["status"])
}

func (l *lateRequest) wantedStatus() any {
	data := l.wanted
	if l.request.Verb == Update {
		data = l.body
	}
	wanted, _ := jsontree.Parse(data) // It was encoded from a tree.
	return wanted["status"]
}
