package ledger

import "k8s.io/apimachinery/pkg/types"

// Saw notes that the controller has been shown o, by an event or a read. A write
// may be judged against another informer's copy, which must not lag behind that:
// no later event would tell the controller that its repair had been skipped.
func (l *Ledger) Saw(o Object) { l.Read(o, Reconcile{}) }

// Read is like [Ledger.Saw] for a copy that a pass has asked for. It reports whether
// the ledger has a fingerprint of that version, or of a later one.
func (l *Ledger) Read(o Object, pass Reconcile) (hasFingerprint bool) {
	s := l.lock(o.Key)
	defer s.Unlock()
	slot := s.slots[o.Key]
	r := slot.record(o)
	if r == nil {
		return false
	}
	if isNew := r.noteSeen(o.ResourceVersion); isNew {
		for _, w := range slot.writes {
			w.seenMeanwhile = true
		}
	}
	for _, w := range r.writers {
		w.noteRead(pass)
	}
	return AtLeast(r.fingerprint.ResourceVersion, o.ResourceVersion)
}

// noteSeen keeps version if it is the newest that the controller has been shown.
func (r *record) noteSeen(version string) (isNew bool) {
	isNew = wellFormed(version) && !AtLeast(r.seen, version)
	if isNew {
		r.seen = version
	}
	return isNew
}

// SetFingerprint notes what a cached copy holds before the controller can edit it.
func (l *Ledger) SetFingerprint(o Object, content Content) {
	if !wellFormed(o.ResourceVersion) {
		return
	}
	l.edit(o, func(r *record) {
		if !AtLeast(r.fingerprint.ResourceVersion, o.ResourceVersion) {
			r.fingerprint = Fingerprint{Content: content, ResourceVersion: o.ResourceVersion}
		}
		r.noteSeen(o.ResourceVersion)
	})
}

// CompareWithServer voids the cached copy o if the server has shown something else: another
// object, none at all (an empty UID), or another resourceVersion. Even an older one counts,
// since storage may have been restored.
func (l *Ledger) CompareWithServer(o Object, uid types.UID, version string) {
	if uid == o.UID && version == o.ResourceVersion {
		return
	}
	l.edit(o, func(r *record) {
		if uid == o.UID && older(o.ResourceVersion, version) {
			r.noteSeen(version)
		} else {
			r.doubted = true
		}
	})
}

// Forget frees the record of an object that a watch has shown as deleted.
func (l *Ledger) Forget(o Object) {
	s := l.lock(o.Key)
	defer s.Unlock()
	l.dropMissing(s, o.Key, func(r *record) bool { return r.is(o.target()) })
}

// NotFound notes that a read in scope found no object of this name. live is set
// if the read went to the API server, and not to a cache.
func (l *Ledger) NotFound(key Key, scope Scope, live bool) {
	s := l.lock(key)
	defer s.Unlock()
	l.dropMissing(s, key, func(r *record) bool {
		if r.scope != scope {
			return false
		}
		r.missing = true
		return live || r.hadCopy
	})
}

// dropMissing is like drop, but spares a record with a late write. The object may only
// have left one informer's selector, and a delete may have been a dry run or have gone to
// another cluster. So the late write looks for the object soon, and gives up if it is gone.
func (l *Ledger) dropMissing(s *shard, key Key, chosen func(*record) bool) {
	l.drop(s, key, func(r *record) bool {
		if !chosen(r) {
			return false
		}
		r.doubted = true
		for _, w := range r.writers {
			if w.late != nil && !w.late.objectIsMissing {
				w.late.objectIsMissing = true
				w.late.timer.Reset(minWait)
			}
		}
		return !r.hasLateWrite()
	})
}
