package ledger

import (
	"cmp"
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
}

// Skip has the last word on a write that was judged against o. It records the skip,
// unless there is doubt by now or a refresh is due. The write has yet to be ended.
func (w *Write) Skip(o Object, skip Skip) Doubt {
	l := w.ledger
	s := l.lock(w.key)
	defer s.Unlock()
	doubt := w.doubtAbout(o, s.slots[w.key])
	if doubt != "" {
		return doubt
	}
	refresh := jitter(skip.RefreshAfter, w.key)
	if skip.Repeats != nil && time.Since(skip.Repeats.At) >= refresh {
		return RefreshIsDue
	}

	l.editLocked(s, o, func(r *record) {
		r.hadCopy = true
		if skip.Fingerprint != nil {
			r.fingerprint = *skip.Fingerprint
		}
		if skip.Status != nil {
			doubt = l.skipStatus(s, w.key, r, skip, refresh)
		} else if accepted := r.acceptedAs(skip.Repeats.Key); accepted != nil {
			accepted.ResourceVersion = o.ResourceVersion // This spares the next skip a look at managedFields.
		}
	})
	return doubt
}

// skipStatus keeps a deferred write in place of its writer's last one, which a no-op drops.
func (l *Ledger) skipStatus(s *shard, key Key, r *record, skip Skip, refresh time.Duration) Doubt {
	w := r.ensureWriter(skip.Status.Writer)
	if w == nil {
		return NoRoom
	}
	if !skip.Status.IsCertain {
		w.skippingSince = cmp.Or(w.skippingSince, currentInstant())
		if w.skippingSince.age() >= refresh {
			return RefreshIsDue
		}
	}
	late := skip.Status.Late
	if late != nil {
		w.deferringSince = cmp.Or(w.deferringSince, currentInstant())
		if w.deferringSince.age() >= refresh {
			return RefreshIsDue
		}
	}
	switch {
	case skip.Observing || skip.Status.KeepsLate:
		// Whatever late write there is stays as it is.
	case late == nil:
		w.dropLateWrite()
	case w.couldNotSend(late):
		return Dropped
	case !l.makeRoom(s, r, late.Size):
		return NoRoom
	default:
		l.keep(key, r, w, late, refresh-w.deferringSince.age())
	}
	return ""
}

// jitter spreads objects over the last tenth of d, so that d stays the limit.
func jitter(d time.Duration, key Key) time.Duration {
	const steps = 1024
	step := time.Duration(maphash.Comparable(seed, key) % steps)
	return d - d/10/steps*step
}
