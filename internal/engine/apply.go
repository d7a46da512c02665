package engine

import (
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ownership"
)

// changeByApply compares an apply of status with the fields that its manager holds.
//
// An apply also claims and drops ownership, so the server must have accepted one of the
// same fields, and the manager must hold just what that gave it. Unlike any other proof,
// this one outlasts foreign changes. Otherwise two appliers would keep each other going.
func (r *Request) changeByApply(stored *storedObject) statusChange {
	var accepted, held ownership.Fields
	if stored.Accepted.Status != nil {
		accepted = stored.Accepted.Status.Applied
	}
	if stored.isAtAcceptedVersion() {
		held = accepted // A cache may have stripped managedFields.
	} else {
		held = r.appliedIn(stored.snapshot)
	}
	if held == (ownership.Fields{}) {
		return statusChange{obstacle: Unproven}
	}

	heldPart := held.In(stored.tree)
	response := stored.response()
	change := statusChange{
		before:      appliedPart(heldPart),
		after:       appliedPart(r.Patch.Fields),
		status:      func() any { return held.Overlay(stored.tree, r.Patch.Fields)["status"] },
		repeats:     true,
		isConfirmed: response.Rest == stored.content().Rest,
	}
	switch {
	case response.Form == 0:
		change.obstacle = Unproven
	case held != accepted:
		change.obstacle = Drifted
	}
	// What the server pruned or mutated it would again, but a webhook may go by the rest of the object.
	isAsLeft := change.isConfirmed && response.Status == stored.digestOf(heldPart)
	if asked, ok := r.lastAsked(stored); ok && isAsLeft {
		change.before = appliedPart(asked.Fields)
	}
	return change
}

func (r *Request) appliedIn(object *snapshot) ownership.Fields {
	return ownership.AppliedToStatus(object.managedFields(), r.FieldManager, object.apiVersion())
}

// appliedPart returns the part of an apply, or of what it holds, that a manager can own.
func appliedPart(tree jsontree.Object) jsontree.Object {
	part := writable(tree)
	part["metadata"] = jsontree.Without(jsontree.Child(part, "metadata"), "name", "namespace")
	return part
}
