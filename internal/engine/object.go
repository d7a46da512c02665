package engine

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/noise"
)

// judgeObject judges a write to the main resource, by repetition. The server adds
// defaults and webhooks mutate, so its result cannot be worked out.
func (d *Decision) judgeObject(stored *storedObject) proof {
	req := d.Request
	wanted := req.Patch.Fields
	if req.Verb != Apply {
		wanted = req.resultOn(stored.snapshot)
	}
	if wanted == nil {
		return mustSend(PassedThrough)
	}
	// A JSON patch that appends or removes does so each time.
	mayNotBeIdempotent := req.Patch.Type == types.JSONPatchType && !jsontree.Equal(wanted, stored.tree)

	reason := stored.changeSinceAccepted()
	if mayNotBeIdempotent || req.changesWhatDigestsOmit(stored.snapshot, wanted) {
		reason = Changed
	}
	if reason != "" {
		d.Paths = pathsChangedBy(wanted, stored.tree)
		return mustSend(reason)
	}
	if req.Verb != Apply && hasFreshStamp(wanted) {
		return mustSend(Lock)
	}
	return proof{reason: Remembered, skip: &ledger.Skip{Repeats: &stored.Accepted}, answer: d.withDeferredStatus(stored)}
}

// changeSinceAccepted returns "" if the object is as the accepted request left it, but for
// what was written through the status subresource. Otherwise it returns a reason to send.
func (s *storedObject) changeSinceAccepted() Reason {
	response, content := s.response(), s.content()
	switch {
	case response.Form == 0:
		return Unproven
	case s.isAtAcceptedVersion() && response.Rest != content.Rest:
		return Misleading
	case response.Rest != content.Rest:
		return Drifted
	case response.Status != content.Status && !s.hasStatusWriter():
		// The kind may have no such subresource, and then this request writes status too.
		return Drifted
	case s.isAtAcceptedVersion():
		return ""
	case !HasManagedFields(s.Object):
		return Unproven // Only they would show a change of ownership, or of a field that the copy lacks.
	case s.owners() != s.Accepted.Owners:
		return Drifted
	default:
		return ""
	}
}

// objectKey is the same for two requests that differ only in what the server ignores,
// and in what each merely repeats from stored. A request is filed by its response, so the
// first need not have been a no-op.
func (r *Request) objectKey(stored *snapshot) ledger.RequestKey {
	body := r.Patch
	if r.Verb == Apply || body.Fields == nil {
		return r.keyFor(body.Digest()) // An apply claims whatever it holds, so it repeats nothing in vain.
	}
	metadata := jsontree.Without(jsontree.Child(body.Fields, "metadata"), "generation")
	body.Fields = jsontree.With(body.Fields, "metadata", metadata)
	// An update without a status asks for none, and a patch without one says nothing of it.
	status, hasStatus := body.Fields["status"]
	omitsStatus := !hasStatus && r.Verb != Update
	repeatsStatus := omitsStatus || jsontree.Equal(status, stored.tree["status"])
	if repeatsStatus {
		delete(body.Fields, "status")
	}
	// A custom resource refuses an update without a resourceVersion.
	isUnconditional := r.Verb == Update && r.precondition() == ""
	return r.keyFor(body.Digest().Then(jsontree.Hash([]any{repeatsStatus, isUnconditional})))
}

// changesWhatDigestsOmit reports whether the request sets managedFields, or kubectl's copy
// of the manifest, to something else than stored has. wanted is its result, or an apply's body.
func (r *Request) changesWhatDigestsOmit(stored *snapshot, wanted jsontree.Object) bool {
	lastApplied := annotationsOf(wanted)[corev1.LastAppliedConfigAnnotation]
	storedLastApplied := annotationsOf(stored.tree)[corev1.LastAppliedConfigAnnotation]
	leavesItAlone := r.Verb == Apply && lastApplied == nil
	if !leavesItAlone && !jsontree.Equal(lastApplied, storedLastApplied) {
		return true
	}
	if r.Verb == Update {
		return HasManagedFields(r.Object) && !haveSameManagedFields(r.Object, stored.Object)
	}
	_, setsManagedFields := jsontree.Child(r.Patch.Fields, "metadata")["managedFields"]
	return setsManagedFields
}

// hasFreshStamp reports whether an annotation holds the current time. Crossplane stamps
// one before it creates a cloud resource, and relies on the Conflict if its copy is stale.
// Such stamps count whole seconds, so a quick retry repeats the same update.
func hasFreshStamp(wanted jsontree.Object) bool {
	for _, value := range annotationsOf(wanted) {
		if stamp, ok := noise.APITime(value); ok && time.Since(stamp).Abs() < 3*time.Second {
			return true
		}
	}
	return false
}

// pathsChangedBy lists where wanted holds other values than stored, for the debug log.
// What only stored has is left out, since that is mostly defaults and the fields of others.
func pathsChangedBy(wanted, stored jsontree.Object) func() []string {
	return func() []string {
		changes := fieldpath.Diff(jsontree.Strip(stored), jsontree.Strip(wanted))
		return fieldpath.Strings(slices.DeleteFunc(changes, func(change fieldpath.Change) bool {
			addsZero := change.Op == fieldpath.Added && jsontree.IsZero(change.New)
			return change.Op == fieldpath.Removed || addsZero
		}))
	}
}
