package ledger

import (
	"context"
	"hash/maphash"
	"time"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// A SkippedWrite describes a write that a comparison has found needless.
type SkippedWrite struct {
	Key RequestKey
	// RefreshAfter is how long skips may last.
	RefreshAfter time.Duration
	// Confirmed is set if the server itself returned exactly what the caller wants
	// to write. Such a skip is as good as a write, and needs no refresh.
	Confirmed bool
	// Deferred has a digest of each path at which the write would have stored another value.
	Deferred []jsontree.Digest
	// Heartbeats has the places at which it would have stored a new heartbeat.
	Heartbeats []jsontree.Digest
}

// Skip has the last word on a skip of a write that was judged against o. It
// records the skip, unless there is doubt by now or something in the write is due.
func (l *Ledger) Skip(ctx context.Context, o Object, write SkippedWrite, own *Write) Doubt {
	refreshAt, doubt := l.recordSkip(o, write, own)
	if doubt == "" && len(write.Deferred) > 0 {
		l.eachListener(func(listener Listener) { listener.Deferred(ctx, o, refreshAt) })
	}
	return doubt
}

func (l *Ledger) recordSkip(o Object, write SkippedWrite, own *Write) (refreshAt time.Time, doubt Doubt) {
	now := time.Now()
	s := l.lock(o.Key)
	defer s.Unlock()
	slot := l.slot(s, o.Key, now)
	defer s.release(o.Key, slot)
	if doubt := l.doubtAbout(o, slot, own); doubt != "" {
		return refreshAt, doubt
	}
	r := slot.record(o.UID, o.Scope)
	if r == nil {
		r = l.addRecord(o.Key, slot, o.UID, o.Scope)
	}
	r.lastUsed, r.hadCopy = now, true
	for _, place := range write.Heartbeats {
		if !now.Before(r.heartbeats[place]) {
			return refreshAt, HeartbeatIsDue
		}
	}
	if r.lastWrite(write.Key) == nil {
		if len(r.lastWrites) == maxLastWrites {
			// There is no room for this write's clock, so it counts as due. Making room
			// would restart another write's clock, time and again.
			return refreshAt, RefreshIsDue
		}
		r.remember(write.Key, LastWrite{}, now)
	}
	last := r.lastWrite(write.Key)
	if write.Confirmed {
		last.since = now
	}
	// A path keeps the time that it was first given, whatever else is written meanwhile.
	limit := last.since.Add(jitter(write.RefreshAfter, o.Key))
	if refreshAt = r.deferred.earliest(write.Deferred, limit); !write.Confirmed && !now.Before(refreshAt) {
		return refreshAt, RefreshIsDue
	}
	if len(r.deferred) > manyClocks {
		// None of these is this write's. An ignored map with ever new keys would pile them up.
		r.deferred.removeBefore(now)
	}
	for _, path := range write.Deferred {
		if _, running := r.deferred[path]; !running {
			r.deferred.set(path, limit)
		}
	}
	return refreshAt, ""
}

// jitter spreads objects over the last tenth of d, so that d stays the limit.
func jitter(d time.Duration, key Key) time.Duration {
	return d - d/10/1024*time.Duration(maphash.Comparable(seed, key)>>54)
}

// Deferred reports whether a value that a skip left unwritten in o is due to be
// written, and when the next one is, if any.
func (l *Ledger) Deferred(o Object) (due bool, next time.Time) {
	now := time.Now()
	s := l.lock(o.Key)
	defer s.Unlock()
	r := s.slots[o.Key].record(o.UID, o.Scope)
	if r == nil {
		return true, next // It may have been evicted.
	}
	for _, at := range r.deferred {
		if !at.After(now) {
			due = true
		} else if next.IsZero() || at.Before(next) {
			next = at
		}
	}
	return due, next
}
