package ledger

import (
	"context"
	"hash/maphash"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
)

// A Doubt says why a write must be sent. The empty Doubt allows a skip.
type Doubt string

// These are also the values of a metric's label.
const (
	InFlight     Doubt = "write_in_flight"
	Unknown      Doubt = "last_write_unknown"
	Stale        Doubt = "stale_baseline"
	RefreshIsDue Doubt = "refresh"
)

// Knowledge is what the ledger can add to a copy of an object.
type Knowledge struct {
	// Memo is zero if no write of this shape has been answered.
	Memo Memo
	// Fingerprint is zero unless the server answered with the copy's version.
	Fingerprint Fingerprint
	// LastAnswered is the version of the newest answer to a write of any shape.
	LastAnswered string
	// LastHeartbeat is when this process last sent a new heartbeat.
	LastHeartbeat time.Time
}

// Look reports whether a write may be judged against o, a copy that has been
// read just before. own is the write in question if it has begun, or nil.
func (l *Ledger) Look(o Object, key MemoKey, own *Write) (Knowledge, Doubt) {
	s := l.lock(o.Key)
	defer s.Unlock()
	slot := s.slots[o.Key]
	if doubt := l.doubtAbout(o, slot, own); doubt != "" {
		return Knowledge{}, doubt
	}
	var known Knowledge
	if r := slot.record(o.UID, o.Scope); r != nil {
		r.read = true
		known.LastAnswered, known.LastHeartbeat = r.version, r.lastHeartbeat
		if r.version == o.ResourceVersion {
			known.Fingerprint = r.fingerprint
		}
		if m := r.memo(key); m != nil {
			known.Memo = m.Memo
		}
	}
	return known, ""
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
	case r == nil && slot.hasLaterLife(o):
		return Stale
	case r != nil && (older(o.ResourceVersion, r.version) || older(o.ResourceVersion, r.seen)), r != nil && r.rewoundFrom != "" && o.ResourceVersion != r.version:
		return Stale
	default:
		return ""
	}
}

// Saw notes that the controller has been shown o, by an event or a read. The
// baseline may come from another informer, and must not lag behind that: no
// later event would tell the controller that its repair had been skipped.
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
			w.outrun = true
		}
	}
	return r
}

// hasLaterLife reports whether this process wrote to what may be o's successor.
func (s *slot) hasLaterLife(o Object) bool {
	if s == nil || o.UID == "" {
		return false
	}
	for _, r := range s.records {
		if r.uid != "" && older(o.ResourceVersion, r.version) {
			return true
		}
	}
	return false
}

// Terms describe a skip.
type Terms struct {
	Key MemoKey
	// Refresh is how long skips may last.
	Refresh time.Duration
	// Confirmed is set if the server itself answered exactly what the caller wants
	// to write. Such a skip is as good as a write.
	Confirmed bool
	// Defers is set if the write would have stored something else.
	Defers bool
}

// Skip enters a skip of a write that was judged against o, unless there is
// doubt by now, or skips have lasted long enough.
func (l *Ledger) Skip(ctx context.Context, o Object, terms Terms, own *Write) Doubt {
	refreshAt, doubt := l.enterSkip(o, terms, own)
	if doubt == "" && terms.Defers {
		l.eachListener(func(listener Listener) { listener.Deferred(ctx, o, refreshAt) })
	}
	return doubt
}

func (l *Ledger) enterSkip(o Object, terms Terms, own *Write) (time.Time, Doubt) {
	now := time.Now()
	s := l.lock(o.Key)
	defer s.Unlock()
	slot := l.slot(s, o.Key, now)
	defer s.release(o.Key, slot)
	if doubt := l.doubtAbout(o, slot, own); doubt != "" {
		return time.Time{}, doubt
	}
	r := slot.record(o.UID, o.Scope)
	if r == nil {
		r = l.addRecord(o.Key, slot, o.UID, o.Scope)
	}
	r.lastUsed, r.read = now, true
	if r.memo(terms.Key) == nil {
		if len(r.memos) == maxMemos {
			// Making room would restart another shape's clock, time and again.
			return time.Time{}, RefreshIsDue
		}
		r.remember(terms.Key, Memo{}, now)
	}
	m := r.memo(terms.Key)
	if terms.Confirmed {
		m.since = now
	}
	refreshAt := m.since.Add(jitter(terms.Refresh, o.Key))
	if !terms.Confirmed && !now.Before(refreshAt) {
		return time.Time{}, RefreshIsDue
	}
	m.refreshAt = time.Time{}
	if terms.Defers {
		m.refreshAt = refreshAt
	}
	return refreshAt, ""
}

// jitter spreads objects over the last tenth of d, so that d stays the limit.
func jitter(d time.Duration, key Key) time.Duration {
	return d - d/10/1024*time.Duration(maphash.Comparable(seed, key)>>54)
}

// Deferred reports whether something held back from o is due to be written, and
// when the next thing is, if any.
func (l *Ledger) Deferred(o Object) (due bool, next time.Time) {
	now := time.Now()
	s := l.lock(o.Key)
	defer s.Unlock()
	r := s.slots[o.Key].record(o.UID, o.Scope)
	if r == nil {
		return true, next // It may have been evicted.
	}
	for _, m := range r.memos {
		switch {
		case m.refreshAt.IsZero():
		case !m.refreshAt.After(now):
			due = true
		case next.IsZero() || m.refreshAt.Before(next):
			next = m.refreshAt
		}
	}
	return due, next
}

// LastAnswer returns the kept answer to a write of this shape, if it is younger
// than maxAge and this process has not changed the object since. It serves
// where the object cannot be read; [Ledger.Look] must still be asked.
func (l *Ledger) LastAnswer(key Key, scope Scope, shape MemoKey, maxAge time.Duration) runtime.Object {
	s := l.lock(key)
	defer s.Unlock()
	slot := s.slots[key]
	if slot == nil {
		return nil
	}
	for _, r := range slot.records {
		if m := r.memo(shape); m != nil && r.scope == scope && !r.doubted && m.ResourceVersion == r.version && time.Since(m.since) < maxAge {
			return m.Answer
		}
	}
	return nil
}
