package ledger

// A Doubt says why a write must be sent. The empty Doubt allows a skip.
type Doubt string

// These are also the values of a metric's label.
const (
	InFlight       Doubt = "write_in_flight"
	Unknown        Doubt = "last_write_unknown"
	Stale          Doubt = "stale_baseline"
	RefreshIsDue   Doubt = "refresh"
	HeartbeatIsDue Doubt = "heartbeat"
)

// A History is what the ledger can add to a copy of an object.
type History struct {
	// LastWrite is zero if no write with the key has succeeded.
	LastWrite LastWrite
	// Fingerprint is zero unless the newest response had the copy's resourceVersion.
	Fingerprint Fingerprint
	// NewestResponse is the resourceVersion that the newest write of any kind returned.
	NewestResponse string
	// WroteStatus is set if a write to the status subresource has succeeded.
	WroteStatus bool
	// CopyWasTrimmed is as in the newest [Response].
	CopyWasTrimmed bool
	// HasDeferred is set if an earlier skip has left a value unwritten.
	HasDeferred bool
}

// Lookup reports whether a write may be judged against o, a copy that has been
// read just before. own is the write in question if it has begun, or nil.
func (l *Ledger) Lookup(o Object, key RequestKey, own *Write) (History, Doubt) {
	s := l.lock(o.Key)
	defer s.Unlock()
	slot := s.slots[o.Key]
	r, doubt := slot.record(o.UID, o.Scope), l.doubtAbout(o, slot, own)
	if r == nil {
		return History{}, doubt
	}
	history := History{HasDeferred: len(r.deferred) > 0, WroteStatus: r.wroteStatus, CopyWasTrimmed: r.copyWasTrimmed}
	if doubt != "" {
		return history, doubt
	}
	r.hadCopy, history.NewestResponse = true, r.resourceVersion
	if r.resourceVersion == o.ResourceVersion {
		history.Fingerprint = r.fingerprint
	}
	if last := r.lastWrite(key); last != nil {
		history.LastWrite = last.LastWrite
	}
	return history, ""
}

func (l *Ledger) doubtAbout(o Object, slot *slot, own *Write) Doubt {
	if l.wideWritesTo(o.Resource).Load() > 0 {
		return InFlight
	}
	if !wellFormed(o.ResourceVersion) {
		return Stale
	}
	if slot != nil {
		for _, w := range slot.inFlight {
			if w != own && (o.UID != "" || w.scope == o.Scope) {
				return InFlight
			}
		}
	}
	switch r := slot.record(o.UID, o.Scope); {
	case r == nil && l.doubts.has(o), r != nil && r.doubted:
		return Unknown
	case r == nil && slot.hasSuccessor(o):
		return Stale
	case r != nil && (older(o.ResourceVersion, r.resourceVersion) || older(o.ResourceVersion, r.seen)), r != nil && r.rewoundFrom != "" && o.ResourceVersion != r.resourceVersion:
		return Stale
	default:
		return ""
	}
}

// Saw notes that the controller has been shown o, by an event or a read. A write
// may be judged against another informer's copy, which must not lag behind that:
// no later event would tell the controller that its repair had been skipped.
func (l *Ledger) Saw(o Object) {
	s := l.lock(o.Key)
	defer s.Unlock()
	s.slots[o.Key].saw(o)
}

// saw returns o's record, or nil.
func (s *slot) saw(o Object) *record {
	r := s.record(o.UID, o.Scope)
	if r != nil && wellFormed(o.ResourceVersion) && !AtLeast(r.seen, o.ResourceVersion) {
		r.seen = o.ResourceVersion
		for _, w := range s.inFlight {
			w.seenMeanwhile = true
		}
	}
	return r
}

// hasSuccessor reports whether this process wrote to what may be o's successor.
func (s *slot) hasSuccessor(o Object) bool {
	if s == nil || o.UID == "" {
		return false
	}
	for _, r := range s.records {
		if r.uid != "" && older(o.ResourceVersion, r.resourceVersion) {
			return true
		}
	}
	return false
}
