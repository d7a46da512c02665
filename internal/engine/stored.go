package engine

import (
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// A storedObject is a copy of the object, with what the ledger knows about it.
type storedObject struct {
	*snapshot
	ledger.History
	// key is the one that LastWrite was found under.
	key ledger.RequestKey
}

// load is the first step. It returns a copy that matches the request and is no older
// than anything that this process has written or seen, or else why there is none.
func (d *Decision) load(source Source) (*storedObject, Reason) {
	req := d.req
	obj, reason := source(!d.options.ObserveOnly)
	if d.unreadable = reason == Unreadable; d.unreadable && d.options.TrustFor > 0 {
		obj, _ = d.ledger.LastResponse(req.Key, req.Scope, req.Client, d.options.TrustFor).(Object)
	}
	if obj == nil {
		return nil, reason
	}
	if !req.matches(obj) {
		return nil, OtherVersion
	}
	stored := &storedObject{snapshot: snapshotOf(obj, req.GVK)}
	if stored.snapshot == nil {
		return nil, ReadFailed
	}
	stored.key = d.judge.key(stored.snapshot)
	var doubt ledger.Doubt
	stored.History, doubt = d.ledger.Lookup(req.copyOf(obj), stored.key, req.outerWrite())
	if req.Subresource == "status" && stored.hasFingerprint() && !stored.statusIsConfirmed() {
		return nil, Misleading
	}
	if doubt == "" || req.precondition() != "" {
		// With a precondition, the write lands on this version or fails.
		d.baseline = stored
	}
	if doubt != "" {
		return nil, Reason(doubt)
	}
	return stored, ""
}

// matches reports whether stored is the object, and the version, that the request is about.
func (r *Request) matches(stored Object) bool {
	uid, version := jsontree.String(jsontree.Child(r.body, "metadata"), "uid"), r.precondition()
	if uid != "" && uid != string(stored.GetUID()) || version != "" && version != stored.GetResourceVersion() {
		return false
	}
	if r.Object == nil {
		return true
	}
	// A patch usually has no resourceVersion. If the caller's object is newer than the
	// cached copy, the cache is stale and cannot prove that the patch is a no-op.
	uid, version = string(r.Object.GetUID()), r.Object.GetResourceVersion()
	return (uid == "" || uid == string(stored.GetUID())) && (version == "" || ledger.AtLeast(stored.GetResourceVersion(), version))
}

// mayBeTrimmed reports whether a cache transform may have dropped fields from stored.
// A real write returns the whole object. After a skip the caller would hold the
// trimmed one, and its next update would delete what was dropped.
func (d *Decision) mayBeTrimmed(stored *storedObject) bool {
	req := d.req
	switch {
	case stored.hasFingerprint():
		return !stored.restIsConfirmed()
	case stored.isAtLastWrite() && stored.proof() != nil:
		return stored.proof().Rest != stored.restDigest()
	case stored.CopyWasTrimmed:
		return true // No response shows this version, so go by the last copy.
	case req.Subresource != "status" || req.Verb == Apply || req.Object == nil || req.Object.GetResourceVersion() != stored.version:
		return false
	}
	// Fields that only the caller has may be unsaved edits, but no response can tell.
	own := req.body
	if req.Verb != Update {
		var err error
		if own, err = jsontree.Of(req.Object); err != nil {
			return true
		}
	}
	return lacksFields(stored.tree, restOf(own))
}

// mayLackSubresource reports whether a write to status may be due a NotFound, because
// the kind has no such subresource. Some controllers then send the same as an update,
// with whatever else they have changed in the object.
func (d *Decision) mayLackSubresource(stored *storedObject) bool {
	req := d.req
	if req.Subresource != "status" || stored.WroteStatus || stored.hasStatusWriter() {
		return false
	}
	if HasManagedFields(stored.Object) {
		return true
	}
	// A cache has stripped them, so nothing shows it. The update would still be needless
	// if the request changes nothing outside status.
	result, err := req.resultOn(stored.tree, req.body)
	return err != nil || !jsontree.Equal(restOf(result), restOf(stored.tree))
}

// hasFingerprint reports whether the server has returned this version, in this form.
func (s *storedObject) hasFingerprint() bool { return s.Fingerprint.Form == s.form() }

// statusIsConfirmed reports whether the server returned just this status, at this version.
func (s *storedObject) statusIsConfirmed() bool {
	return s.hasFingerprint() && s.Fingerprint.Status == s.statusDigest()
}

// restIsConfirmed is like statusIsConfirmed for the rest of the object.
func (s *storedObject) restIsConfirmed() bool {
	return s.hasFingerprint() && s.Fingerprint.Rest == s.restDigest()
}

// isAtLastWrite reports whether nobody has changed the object since the last write with this key.
func (s *storedObject) isAtLastWrite() bool {
	return s.LastWrite.ResourceVersion == s.version
}

// proof returns the last write's proof for a copy in this form, or nil.
func (s *storedObject) proof() *ledger.Proof {
	if s.typed {
		return s.LastWrite.TypedProof
	}
	return s.LastWrite.Proof
}
