package ledger

import "slices"

// A Doubt says why a write must be sent. The empty Doubt allows a skip.
type Doubt string

// These are also the values of a metric's label.
const (
	InFlight     Doubt = "write_in_flight"
	Unknown      Doubt = "last_write_unknown"
	Stale        Doubt = "stale_baseline"
	RefreshIsDue Doubt = "refresh"
	Migrating    Doubt = "storage_migration"
	NoRoom       Doubt = "no_room"
	Dropped      Doubt = "late_write_dropped"
)

// A History is what the ledger can add to a copy of an object.
type History struct {
	// Accepted is zero if no write with the key has succeeded.
	Accepted Accepted
	// Fingerprint is zero unless one is known for the copy's resourceVersion.
	Fingerprint Fingerprint
	// WroteStatus is set if a write to the status subresource has succeeded.
	WroteStatus bool
}

// Lookup reports whether w may be judged against o, a copy that has been read just before.
func (w *Write) Lookup(o Object, key RequestKey) (History, Doubt) {
	s := w.ledger.lock(w.key)
	defer s.Unlock()
	slot := s.slots[w.key]
	if doubt := w.doubtAbout(o, slot); doubt != "" {
		return History{}, doubt
	}
	r := slot.record(o)
	if r == nil {
		return History{}, ""
	}
	history := History{WroteStatus: r.wroteStatus}
	if r.fingerprint.ResourceVersion == o.ResourceVersion {
		history.Fingerprint = r.fingerprint
	}
	if accepted := r.acceptedAs(key); accepted != nil {
		history.Accepted = *accepted
	}
	return history, ""
}

// doubtAbout returns the first reason not to trust o.
func (w *Write) doubtAbout(o Object, slot *slot) Doubt {
	if w.ended || w.hasRival(o, slot) {
		return InFlight
	}
	if !wellFormed(o.ResourceVersion) {
		return Stale
	}
	r := slot.record(o)
	if r == nil {
		r = &record{doubted: w.ledger.doubts.has(o)}
		if !r.doubted && slot.hasSuccessor(o) {
			return Stale
		}
	}
	switch {
	case r.doubted:
		return Unknown
	case r.isAheadOf(o.ResourceVersion):
		return Stale
	case r.epochOf(w.toStatus) < w.ledger.migrations.latest(o.Resource):
		return Migrating
	default:
		return ""
	}
}

// hasRival reports whether another write that may reach o is in flight.
func (w *Write) hasRival(o Object, slot *slot) bool {
	l := w.ledger
	if l.wideWritesTo(o.Resource, "").Load() > 0 || l.wideWritesTo(o.Resource, o.Namespace).Load() > 0 {
		return true
	}
	return slices.ContainsFunc(slot.writes, func(other *Write) bool {
		return other != w && other.inFlight && o.target().isReachableFrom(other.scope)
	})
}

// isAheadOf reports whether this process knows of a later state than a copy at version.
func (r *record) isAheadOf(version string) bool {
	if r.rewoundFrom != "" && version != r.resourceVersion {
		return true
	}
	return older(version, r.resourceVersion) || older(version, r.seen) || AtLeast(r.conflicted, version)
}

// hasSuccessor reports whether this process wrote to what may be o's successor.
func (s *slot) hasSuccessor(o Object) bool {
	return slices.ContainsFunc(s.records, func(r *record) bool {
		return r.mayShareStorageWith(o.target()) && older(o.ResourceVersion, r.resourceVersion)
	})
}
