package engine

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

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
	// Rerouted is set if the request has turned out to go elsewhere, or as someone else,
	// than [Request.User] says. Its response then proves nothing.
	Rerouted bool
}

// start tells the ledger that the write is about to be sent.
func (d *Decision) start(ctx context.Context) {
	req := d.Request
	d.requiredVersion = req.precondition()
	if req.Object != nil {
		d.seenVersion = req.Object.GetResourceVersion()
	}
	if req.DryRun {
		d.write.Abandon()
		return
	}
	if req.Outer == nil {
		d.write.MarkInFlight()
		d.notify = d.engine.Ledger.Sending(ctx, req.Key)
	}
}

// IsSending reports whether d is about a write to this object that is still in flight.
func (d *Decision) IsSending(key ledger.Key) bool {
	return d.Request.Key == key && !d.write.Ended()
}

// Record ends a write that was sent. Only the first call counts, so an adapter can
// defer one with the zero Response, which stands for an unknown outcome.
func (d *Decision) Record(resp Response) {
	req := d.Request
	if resp.Err != nil || req.Verb == Delete || !req.isUnderstood() {
		resp.Object = nil // The response, if any, is not the object as it is stored.
	}
	effect := d.effectOf(resp)
	if !d.write.Ended() {
		d.err = resp.Err
		if knewVersion := d.end(resp); knewVersion {
			effect = EffectUnchanged
		}
		d.Effect = effect
	}
	if notify := d.notify; notify != nil {
		d.notify = nil
		notify(req.outcomeOf(resp, effect))
	}
}

// end ends the write in the ledger. It reports whether the ledger had the response's resourceVersion already.
func (d *Decision) end(resp Response) (knewVersion bool) {
	req := d.Request
	isToObject := req.Subresource == ""
	isRefusedCreate := req.Verb == Create && apierrors.IsAlreadyExists(resp.Err)
	// From a subresource, NotFound may only mean that the kind has none.
	isMissing := apierrors.IsNotFound(resp.Err) || isGone(resp.Object)
	switch {
	case req.ManyObjects:
		d.write.Unknown()
	case isToObject && isRefusedCreate:
		d.write.Abandon()
	case req.Verb == Delete && resp.Err == nil, isToObject && isMissing:
		d.write.Gone()
	case apierrors.IsConflict(resp.Err) && req.Verb.changesInPlace() && req.isUnderstood():
		d.write.Conflicted(d.requiredVersion)
	case resp.Object == nil:
		d.write.Unknown()
	default:
		return d.write.Succeeded(d.entryFor(resp))
	}
	return false
}

// isGone is for a write that removes the last finalizer. That deletes the object,
// but returns it. A Pod stays until its grace period is over.
func isGone(obj Object) bool {
	if obj == nil || obj.GetDeletionTimestamp() == nil {
		return false
	}
	return len(obj.GetFinalizers()) == 0 && ptr.Deref(obj.GetDeletionGracePeriodSeconds(), 0) == 0
}

func (d *Decision) effectOf(resp Response) Effect {
	req := d.Request
	createsOrDeletes := req.Subresource == "" && !req.ManyObjects && !req.Verb.changesInPlace()
	switch {
	case resp.Err != nil:
		return EffectFailed
	case createsOrDeletes || isGone(resp.Object):
		return EffectChanged
	case resp.Object == nil:
		return EffectUnknown
	}
	version := resp.Object.GetResourceVersion()
	isAtCopysVersion := d.offered != nil && version == d.offered.version
	switch {
	case version == d.requiredVersion || version == d.seenVersion || isAtCopysVersion:
		return EffectUnchanged
	case d.requiredVersion != "" || d.isTrusted:
		return EffectChanged
	default:
		return EffectUnknown
	}
}

// outcomeOf returns what the ledger's listeners are told.
func (r *Request) outcomeOf(resp Response, effect Effect) ledger.Outcome {
	wasAbsent := r.Verb == Delete && apierrors.IsNotFound(resp.Err)
	wasPresent := r.Verb == Create && apierrors.IsAlreadyExists(resp.Err)
	outcome := ledger.Outcome{
		Failed:      resp.Err != nil,
		AlreadyDone: r.Subresource == "" && (wasAbsent || wasPresent),
		Unchanged:   effect == EffectUnchanged,
	}
	if resp.Object != nil {
		outcome.UID = resp.Object.GetUID()
		outcome.ResourceVersion = resp.Object.GetResourceVersion()
	}
	return outcome
}

// entryFor returns what the ledger is to remember of a successful write.
func (d *Decision) entryFor(resp Response) ledger.Response {
	req := d.Request
	entry := ledger.Response{
		UID:             resp.Object.GetUID(),
		ResourceVersion: resp.Object.GetResourceVersion(),
		Before:          d.seenVersion,
		HadCopy:         d.isTrusted,
	}
	sawSameObject := d.offered != nil && d.offered.GetUID() == entry.UID
	if sawSameObject && !ledger.AtLeast(entry.Before, d.offered.version) {
		entry.Before = d.offered.version
	}
	if req.isToStatus() {
		entry.Status = &ledger.SentStatus{
			Writer:      req.writer(),
			Pass:        req.Pass,
			WasTried:    d.Before != nil,
			HadOnlyNews: d.Reason == Changed && len(d.Noise) == 0,
		}
		if d.Reason == Late {
			entry.Status.Guard = d.requiredVersion
		}
	}
	if !d.Judged {
		return entry
	}
	if response := snapshotOf(resp.Object, req.GVK); response != nil {
		entry.Content = response.content()
		if !resp.Rerouted {
			entry.Accepted = d.accepted(response, resp.AsTyped)
		}
	}
	return entry
}
