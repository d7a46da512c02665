package ledger

import (
	"hash/maphash"
	"time"
)

// A Skip describes a write that the engine has found needless for now.
type Skip struct {
	// RefreshAfter is how long skips may last.
	RefreshAfter time.Duration
	// Repeats is the accepted request on which the skip rests, if any. It expires.
	Repeats *Accepted
	// Fingerprint is the copy's, if managedFields were needed to trust it.
	Fingerprint *Fingerprint
	// Status is set for a write to the status subresource.
	Status *SkippedStatus
	// Observing is set if the write is sent all the same.
	Observing bool
}

// SkippedStatus is the part of a [Skip] that only status has.
type SkippedStatus struct {
	Writer WriterID
	// IsCertain is set if sending the write could only confirm the copy, or end in a
	// Conflict. Such a skip needs no refresh.
	IsCertain bool
	// Late is set if the write differs in noise. It replaces the writer's last one.
	Late *LateWrite
	// KeepsLate is set for a no-op that leaves the writer's late write in place.
	KeepsLate bool
	// Displaces is set if Late takes the place of a late write to other fields.
	Displaces bool
}

// Skip has the last word on a write that was judged against o. It records the skip,
// unless there is doubt by now or a refresh is due. The write has yet to be ended.
func (w *Write) Skip(o Object, skip Skip) Doubt {
	now := time.Now()
	l := w.ledger
	s := l.lock(w.key)
	defer s.Unlock()
	slot := s.slots[w.key]
	if doubt := w.doubtAbout(o, slot); doubt != "" {
		return doubt
	}
	refresh := jitter(skip.RefreshAfter, w.key)
	if skip.Repeats != nil && now.Sub(skip.Repeats.At) >= refresh {
		return RefreshIsDue
	}

	r := l.recordOf(o, slot, now)
	defer l.resize(s, w.key, r)
	r.hadCopy = true
	if skip.Fingerprint != nil {
		r.fingerprint = *skip.Fingerprint
	}
	if skip.Status != nil {
		return l.skipStatus(s, w.key, r, skip, refresh)
	}
	if accepted := r.acceptedAs(skip.Repeats.Key); accepted != nil {
		accepted.ResourceVersion = o.ResourceVersion // This spares the next skip a look at managedFields.
	}
	return ""
}

// skipStatus keeps a deferred write in place of its writer's last one, which a no-op drops.
func (l *Ledger) skipStatus(s *shard, key Key, r *record, skip Skip, refresh time.Duration) Doubt {
	now := time.Now()
	w := r.writer(skip.Status.Writer)
	if w == nil {
		return NoRoom
	}
	late := skip.Status.Late
	if !skip.Status.IsCertain && startAndCheck(&w.skippingSince, refresh, now) {
		return RefreshIsDue
	}
	if late != nil && startAndCheck(&w.deferringSince, refresh, now) {
		return RefreshIsDue
	}
	switch {
	case skip.Observing || skip.Status.KeepsLate:
	case late == nil:
		w.dropLateWrite()
	case w.couldNotSend(late):
		return Dropped
	case !l.makeRoom(s, r, late.Size):
		return NoRoom
	default:
		w.displaced = w.displaced || skip.Status.Displaces
		l.keep(key, r, w, *late, w.deferringSince.Add(refresh))
	}
	return ""
}

// startAndCheck starts the clock if it is not running, and reports whether d has passed on it.
func startAndCheck(since *time.Time, d time.Duration, now time.Time) bool {
	if since.IsZero() {
		*since = now
	}
	return now.Sub(*since) >= d
}

// jitter spreads objects over the last tenth of d, so that d stays the limit.
func jitter(d time.Duration, key Key) time.Duration {
	return d - d/10/1024*time.Duration(maphash.Comparable(seed, key)>>54)
}
