package engine

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/patch"
)

// accepted returns what a later request needs for a proof by repetition. asTyped is as in a [Response].
func (d *Decision) accepted(response *snapshot, asTyped func() Object) ledger.Accepted {
	req := d.Request
	var typed *snapshot
	if !response.typed && asTyped != nil {
		typed = snapshotOf(asTyped(), req.GVK)
	}
	// A skip fills in the caller's object from the typed copy. An unstructured caller
	// would lose the fields that the Go type drops, and its next update would delete them.
	typeAltersAnswer := false
	if typed != nil && !req.CallerIsTyped {
		typeAltersAnswer = typed.digestOf(jsontree.Strip(typed.tree)) != typed.digestOf(jsontree.Strip(response.tree))
		if lacksFields(typed.tree, jsontree.Strip(response.tree)) {
			typed = nil
		}
	}

	accepted := ledger.Accepted{Key: req.key(response)}
	if req.isToStatus() {
		accepted.Status = req.acceptedStatus(response, typed)
	} else {
		accepted.Owners = response.owners()
	}
	accepted.AsReturned = req.contentLeft(response, accepted.Status)
	accepted.AsTyped = req.contentLeft(typed, accepted.Status)

	// While the object stays at this version, the response itself is the exact answer.
	cacheMayBeTyped := d.offered == nil || d.offered.typed
	if d.trustsResponses() || (typeAltersAnswer && cacheMayBeTyped) {
		const bytesInMemoryPerByte = 6
		data, _ := json.Marshal(response.Object) // It has come from JSON or protobuf.
		accepted.Kept = &ledger.KeptResponse{
			Object: response.DeepCopyObject(),
			User:   req.User,
			Size:   bytesInMemoryPerByte * len(data),
		}
	}
	return accepted
}

// contentLeft returns what must stay as response has it, if that is not nil. For an apply
// of status that is only its own fields: those of other managers may change.
func (r *Request) contentLeft(response *snapshot, status *ledger.AcceptedStatus) ledger.Content {
	if response == nil {
		return ledger.Content{}
	}
	content := response.content()
	if status != nil && r.Verb == Apply {
		content.Status = response.digestOf(status.Applied.In(response.tree))
	}
	return content
}

// acceptedStatus returns what to remember of a write to status. typed is its response in another form, or nil.
func (r *Request) acceptedStatus(response, typed *snapshot) *ledger.AcceptedStatus {
	accepted := &ledger.AcceptedStatus{Body: r.statusBody()}
	if r.Patch.Type == types.JSONPatchType {
		return accepted // It may not be idempotent, so only its result can prove anything.
	}
	if r.Verb == Apply {
		accepted.Applied = r.appliedIn(response)
	}
	asked := patch.Patch{Type: r.Patch.Type, Fields: writable(r.Patch.Fields)}
	// The server may prune or default a field, and a Go type may spell a value differently.
	showsOtherValues := func(s *snapshot) bool {
		if r.Verb == Apply {
			return !jsontree.Equal(appliedPart(asked.Fields), appliedPart(accepted.Applied.In(s.tree)))
		}
		result, err := asked.ApplyTo(s.tree, r.GVK)
		return err == nil && !jsontree.Equal(writable(result), writable(s.tree))
	}
	if showsOtherValues(response) || (typed != nil && showsOtherValues(typed)) {
		accepted.Asked, _ = asked.Encode() // Without it, the next write is sent.
	}
	return accepted
}

// differsFromAsked reports whether the accepted write to status gave other values than it asked for.
func (s *storedObject) differsFromAsked() bool {
	return s.Accepted.Status != nil && s.Accepted.Status.Asked != nil
}

// lastAsked returns the accepted request's body, if the copy shows something else for it.
func (r *Request) lastAsked(stored *storedObject) (patch.Patch, bool) {
	if !stored.differsFromAsked() {
		return patch.Patch{}, false
	}
	asked, err := patch.Parse(r.Patch.Type, stored.Accepted.Status.Asked)
	return asked, err == nil
}
