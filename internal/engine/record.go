package engine

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// A Response is the result of a write that was sent.
type Response struct {
	Err error
	// Object is what the server returned. It is nil if that is not known.
	Object Object
	// AsTyped, if set, returns an unstructured Object in the kind's Go type, or nil.
	// Later writes may be judged against a typed copy.
	AsTyped func() Object
	// CallerIsTyped is set if the caller gets the response in a Go type, although
	// Object is unstructured.
	CallerIsTyped bool
}

// begin tells the ledger that a write is about to be sent.
func (d *Decision) begin(ctx context.Context) {
	req := d.req
	if req.Object != nil {
		d.seenVersion = req.Object.GetResourceVersion()
	}
	switch {
	case d.Outcome == Skipped || req.DryRun:
		if req.Outer != nil {
			req.Outer.write.Abandon()
		}
	case req.Outer != nil:
		d.write = req.Outer.write
	case req.ManyObjects:
		d.write, d.notify = d.ledger.BeginWide(req.Key, req.Scope), d.ledger.Sending(ctx, req.Key)
	default:
		d.write, d.notify = d.ledger.Begin(req.Key, req.Scope), d.ledger.Sending(ctx, req.Key)
	}
}

// IsSending reports whether d is about a write to this object that is still in flight.
func (d *Decision) IsSending(key ledger.Key) bool {
	return d.write != nil && d.req.Key == key && !d.write.Ended()
}

// Record ends a write that was sent. Only the first call counts, so an adapter can
// defer one with the zero Response, which stands for an unknown outcome.
func (d *Decision) Record(resp Response) {
	if d.write == nil {
		return
	}
	req := d.req
	if resp.Err != nil || req.Opaque || req.Verb == Delete || req.Subresource != "" && req.Subresource != "status" {
		resp.Object = nil // The response, if any, is not the object as it is stored.
	}
	if notify := d.notify; notify != nil {
		d.notify = nil
		outcome := ledger.Outcome{Failed: resp.Err != nil}
		outcome.AlreadyDone = req.Subresource == "" &&
			(req.Verb == Delete && apierrors.IsNotFound(resp.Err) || req.Verb == Create && apierrors.IsAlreadyExists(resp.Err))
		if resp.Object != nil {
			outcome.UID, outcome.ResourceVersion = resp.Object.GetUID(), resp.Object.GetResourceVersion()
		}
		defer notify(outcome)
	}
	switch {
	case req.ManyObjects:
		d.write.Unknown()
	case req.Verb == Create && req.Subresource == "" && apierrors.IsAlreadyExists(resp.Err):
		d.write.Abandon()
	case req.Verb == Delete && resp.Err == nil:
		d.write.Deleted()
	case req.Subresource == "" && (apierrors.IsNotFound(resp.Err) || isGone(resp.Object)):
		// From a subresource, NotFound may only mean that the kind has none.
		d.write.Gone()
	case resp.Object == nil:
		d.write.Unknown()
	default:
		d.write.Succeeded(d.entryFor(resp))
	}
}

// isGone is for a write that removes the last finalizer. That deletes the object,
// but returns it. A Pod stays until its grace period is over.
func isGone(obj Object) bool {
	return obj != nil && obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0 &&
		ptr.Deref(obj.GetDeletionGracePeriodSeconds(), 0) == 0
}

func (d *Decision) entryFor(resp Response) ledger.Response {
	obj := resp.Object
	entry := ledger.Response{
		UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion(), HasFinalizers: len(obj.GetFinalizers()) > 0,
		Before: d.seenVersion, HadCopy: d.baseline != nil, WroteStatus: d.req.Subresource == "status",
	}
	if d.baseline != nil && !ledger.AtLeast(entry.Before, d.baseline.version) {
		entry.Before = d.baseline.version
	}
	if !d.Judged {
		return entry
	}
	if whole := snapshotOf(obj, d.req.GVK); whole != nil {
		entry.Fingerprint, entry.LastWrite.Status = whole.fingerprint(), whole.statusDigest()
		d.judge.remember(&entry, d.baseline, &response{whole, resp})
		if d.Reason == Misleading && d.baseline != nil {
			rest, typed := d.baseline.restDigest(), entry.LastWrite.TypedProof
			entry.CopyWasTrimmed = rest != entry.Fingerprint.Rest && (typed == nil || rest != typed.Rest)
		}
		if d.unreadable && d.options.TrustFor > 0 {
			entry.LastWrite.Response = obj.DeepCopyObject()
		}
	}
	return entry
}

// A response is a successful write's whole object.
type response struct {
	*snapshot
	raw Response
}

// proofs calls prove for each form in which a later copy may be compared with r.
func (r *response) proofs(prove func(*snapshot) *ledger.Proof) (proof, typedProof *ledger.Proof) {
	if proof = prove(r.snapshot); r.typed {
		return proof, proof
	}
	if r.raw.AsTyped == nil {
		return proof, nil
	}
	// A skip fills in the caller's object from the typed copy. An unstructured caller
	// would lose the fields that the Go type lacks, and its next update would delete them.
	typed := snapshotOf(r.raw.AsTyped(), r.gvk)
	if typed == nil || !r.raw.CallerIsTyped && lacksFields(typed.tree, jsontree.Strip(r.tree)) {
		return proof, nil
	}
	return proof, prove(typed)
}
