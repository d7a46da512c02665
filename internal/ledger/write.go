package ledger

import (
	"context"
	"slices"
)

// A Write is a request from the moment that it is judged. No late write to its object
// starts until it has ended. Only the first method that ends it counts.
type Write struct {
	ledger *Ledger
	key    Key
	// target is the object that the writer has in mind.
	target
	toStatus bool
	// wide is set for a write whose object is not known by name. It is in no slot.
	wide bool
	// epoch is the one in which the write began.
	epoch epoch
	// done is set only for the entry that stands for an attempt at a late write, and is closed at its end.
	done chan struct{}

	// The lock of key's shard guards these.
	inFlight, ended bool
	// overlapped is set if another write to the name was in flight with this one.
	overlapped bool
	// doubtedMeanwhile is set if doubt arose meanwhile, which this response cannot clear.
	doubtedMeanwhile bool
	// seenMeanwhile is set if the controller was shown a version meanwhile.
	seenMeanwhile bool
}

// Begin notes a write to o, whose UID may not be known. It first waits for a late write that is in
// flight, unless ctx ends, since that one would make this one fail with a Conflict.
func (l *Ledger) Begin(ctx context.Context, o Object, toStatus bool) *Write {
	s := l.lock(o.Key)
	defer s.Unlock()
	w := l.beginLocked(s, o.Key, o.target(), toStatus)
	w.awaitLateWrites(ctx, s)
	return w
}

func (l *Ledger) beginLocked(s *shard, key Key, t target, toStatus bool) *Write {
	w := &Write{ledger: l, key: key, target: t, toStatus: toStatus, epoch: l.migrations.current.Load()}
	slot := l.ensureSlot(s, key)
	slot.writes = append(slot.writes, w)
	return w
}

// BeginWide is like [Ledger.Begin] for a write whose object is not known. An empty name
// or namespace stands for every one. Such a write is never judged, and ends in doubt.
func (l *Ledger) BeginWide(key Key, scope Scope) *Write {
	l.wideWritesTo(key.Resource, key.Namespace).Add(1)
	return &Write{ledger: l, key: key, target: target{scope: scope}, wide: true}
}

// isInSlot needs the shard's lock.
func (w *Write) isInSlot() bool { return !w.wide && !w.ended }

// MarkInFlight notes that the write is about to go out.
func (w *Write) MarkInFlight() {
	s := w.ledger.lock(w.key)
	defer s.Unlock()
	if !w.isInSlot() {
		return
	}
	for _, other := range s.slots[w.key].writes {
		if other != w && other.inFlight {
			other.overlapped = true
			w.overlapped = true
		}
	}
	w.inFlight = true
}

// Ended reports whether the write is over.
func (w *Write) Ended() bool {
	s := w.ledger.lock(w.key)
	defer s.Unlock()
	return w.ended
}

// Abandon ends a write that is known to have changed nothing.
func (w *Write) Abandon() { w.end(nil) }

// Unknown ends a write whose outcome is not known. Even a refusal is one,
// since it may follow an earlier try, inside the client, that went through.
func (w *Write) Unknown() { w.end(w.doubt) }

// Conflicted ends a write that was refused because the object has left the version that it
// required. Even if an earlier try went through, any later copy shows that.
func (w *Write) Conflicted(version string) {
	if w.uid == "" || !wellFormed(version) {
		w.Unknown()
		return
	}
	w.end(func(s *shard, _ *slot) {
		w.ledger.editLocked(s, Object{Key: w.key, Scope: w.scope, UID: w.uid}, func(r *record) {
			if !AtLeast(r.conflicted, version) {
				r.conflicted = version
			}
		})
	})
}

// Gone ends a write after which the object is gone, or is being deleted.
func (w *Write) Gone() {
	w.end(func(s *shard, slot *slot) {
		w.doubt(s, slot)
		w.ledger.dropMissing(s, w.key, func(r *record) bool { return r.is(w.target) })
	})
}

func (w *Write) doubt(_ *shard, slot *slot) {
	w.ledger.doubts.add(w.key, w.scope)
	slot.doubt(w.scope)
}

// end calls conclude, with the shard locked, unless the write has ended before.
// conclude is nil if the write has changed nothing.
func (w *Write) end(conclude func(*shard, *slot)) {
	if w.wide {
		w.endWide(conclude != nil)
		return
	}
	s := w.ledger.lock(w.key)
	defer s.Unlock()
	if w.ended {
		return
	}
	if conclude != nil {
		conclude(s, s.slots[w.key])
	}
	w.leaveSlot(s)
}

// leaveSlot comes last, since a slot without writes may be freed.
func (w *Write) leaveSlot(s *shard) {
	w.ended = true
	slot := s.slots[w.key]
	slot.writes = slices.DeleteFunc(slot.writes, func(other *Write) bool { return other == w })
	if len(slot.writes) == 0 {
		slot.writes = nil
	}
	s.release(w.key, slot)
}

func (w *Write) endWide(mayHaveChanged bool) {
	l := w.ledger
	s := l.lock(w.key)
	hadEnded := w.ended
	w.ended = true
	s.Unlock()
	if hadEnded {
		return
	}
	if mayHaveChanged {
		l.doubts.add(w.key, w.scope)
		l.eachSlot(func(key Key, slot *slot) {
			if w.key.covers(key) {
				slot.doubt(w.scope)
			}
		})
	}
	l.wideWritesTo(w.key.Resource, w.key.Namespace).Add(-1)
}
