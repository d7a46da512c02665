package ledger

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// A Write is a request from the moment that it is judged. No late write to its object
// starts until it has ended. Only the first method that ends it counts.
type Write struct {
	ledger   *Ledger
	key      Key
	scope    Scope
	toStatus bool
	wide     bool
	// epoch is the one in which the write began.
	epoch epoch
	// uid is that of the object that the writer has in mind, if it is known.
	uid types.UID
	// done is set for the entry that stands for one attempt at a late write, and is closed at its end.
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
	key := o.Key
	w := &Write{ledger: l, key: key, scope: o.Scope, uid: o.UID, toStatus: toStatus, epoch: l.migrations.current.Load()}
	s := l.lock(key)
	defer s.Unlock()
	slot := l.slot(s, key, time.Now())
	slot.writes = append(slot.writes, w)
	w.awaitLateWrites(ctx, s, slot)
	return w
}

// awaitLateWrites unlocks s while it waits.
func (w *Write) awaitLateWrites(ctx context.Context, s *shard, slot *slot) {
	for ctx.Err() == nil {
		i := slices.IndexFunc(slot.writes, func(other *Write) bool {
			return other.done != nil && w.mayMeet(other.uid, other.scope)
		})
		if i < 0 {
			return
		}
		done := slot.writes[i].done
		s.Unlock()
		select {
		case <-done:
		case <-ctx.Done():
		}
		s.Lock()
	}
}

// mayMeet is false if w is known to be about a namesake of the given object.
func (w *Write) mayMeet(uid types.UID, scope Scope) bool {
	if w.uid != "" && uid != "" {
		return w.uid == uid
	}
	return !w.scope.isOtherServerThan(scope)
}

// BeginWide is like [Ledger.Begin] for a write whose object is not known. An empty name
// or namespace stands for every one. Such a write is never judged, and ends in doubt.
func (l *Ledger) BeginWide(key Key, scope Scope) *Write {
	l.wideWritesTo(key.Resource, key.Namespace).Add(1)
	return &Write{ledger: l, key: key, scope: scope, wide: true}
}

// Send notes that the write is about to go out.
func (w *Write) Send() {
	s := w.ledger.lock(w.key)
	defer s.Unlock()
	if !w.wide && !w.ended {
		w.send(s.slots[w.key])
	}
}

func (w *Write) send(slot *slot) {
	for _, other := range slot.writes {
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
	w.end(func(s *shard, slot *slot) {
		r := w.ledger.recordOf(Object{Key: w.key, Scope: w.scope, UID: w.uid}, slot, time.Now())
		if !AtLeast(r.conflicted, version) {
			r.conflicted = version
		}
		w.ledger.resize(s, w.key, r)
	})
}

// Gone ends a write after which the object is gone, or is being deleted.
func (w *Write) Gone() {
	w.end(func(s *shard, slot *slot) {
		w.doubt(s, slot)
		w.ledger.dropMissing(s, w.key, func(r *record) bool { return r.scope == w.scope && w.mayMeet(r.uid, r.scope) })
	})
}

func (w *Write) doubt(_ *shard, slot *slot) {
	w.ledger.doubts.add(w.key, w.scope)
	slot.doubt(func(r *record) bool { return r.mayBeIn(w.scope) })
}

// end calls conclude, with the shard locked, unless the write has ended before.
func (w *Write) end(conclude func(*shard, *slot)) {
	if w.wide {
		w.endWide(conclude != nil)
		return
	}
	s := w.ledger.lock(w.key)
	defer s.Unlock()
	if !w.ended {
		w.endLocked(s, conclude)
	}
}

func (w *Write) endLocked(s *shard, conclude func(*shard, *slot)) {
	w.ended = true
	slot := s.slots[w.key]
	// The write stays in its slot meanwhile, so that the slot stays too.
	if conclude != nil {
		conclude(s, slot)
	}
	slot.writes = slices.DeleteFunc(slot.writes, func(other *Write) bool { return other == w })
	if len(slot.writes) == 0 {
		slot.writes = nil
	}
	s.release(w.key, slot)
	if w.done != nil {
		close(w.done)
	}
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
				slot.doubt(func(r *record) bool { return r.mayBeIn(w.scope) && !r.scope.isOtherServerThan(w.scope) })
			}
		})
	}
	l.wideWritesTo(w.key.Resource, w.key.Namespace).Add(-1)
}

// covers takes an empty name or namespace in k for every one.
func (k Key) covers(other Key) bool {
	inNamespace := k.Namespace == "" || k.Namespace == other.Namespace || other.Namespace == ""
	hasName := k.Name == "" || k.Name == other.Name
	return k.Resource == other.Resource && inNamespace && hasName
}

// A Response is what a successful write returned.
type Response struct {
	UID             types.UID
	ResourceVersion string
	// Before is the newest version that the writer had seen, if any.
	Before string
	// Content is zero unless the whole object was returned and read.
	Content Content
	// Accepted is kept unless its key is zero.
	Accepted Accepted
	// HadCopy is set if the write was judged against a copy of the object.
	HadCopy bool
	// Status is set for a write to the status subresource.
	Status *SentStatus
}

// Succeeded ends a write that succeeded. It reports whether this process had had the
// response's resourceVersion before, so that the write changed nothing.
func (w *Write) Succeeded(response Response) (knewVersion bool) {
	if !wellFormed(response.ResourceVersion) {
		w.Unknown()
		return false
	}
	now := time.Now()
	w.end(func(s *shard, slot *slot) {
		r := w.ledger.recordOf(Object{Key: w.key, Scope: w.scope, UID: response.UID}, slot, now)
		defer w.ledger.resize(s, w.key, r)
		knewVersion = r.resourceVersion == response.ResourceVersion
		if r.resourceVersion == "" {
			slot.doubtPredecessors(r, response.ResourceVersion)
		}
		r.doubted = w.doubtedMeanwhile
		r.hadCopy = r.hadCopy || response.HadCopy
		if response.Status != nil {
			r.noteSentStatus(*response.Status, response.ResourceVersion, now)
		}
		if w.overlapped && older(response.ResourceVersion, r.resourceVersion) {
			return // The responses crossed.
		}
		if !w.seenMeanwhile {
			r.seen = "" // The response is newer, even if storage was restored.
		}
		if w.toStatus {
			r.statusEpoch = w.epoch
		} else {
			r.objectEpoch = w.epoch
		}
		r.accept(response, now)
	})
	return knewVersion
}

// doubtPredecessors is for a write that found a new object under the name. A
// cache may still show the old one.
func (s *slot) doubtPredecessors(current *record, version string) {
	for _, r := range s.records {
		mayBeInSameCluster := r.uid != "" && current.uid != "" && !r.scope.isOtherServerThan(current.scope)
		if r != current && mayBeInSameCluster && !AtLeast(r.resourceVersion, version) {
			r.doubted = true
		}
	}
}

func (r *record) accept(response Response, now time.Time) {
	version := response.ResourceVersion
	for _, seen := range [...]string{r.resourceVersion, response.Before} {
		if older(version, seen) {
			// Storage was restored, so old versions will be used again.
			r.accepted = nil
			r.renewal = nil
			if !older(seen, r.rewoundFrom) {
				r.rewoundFrom = seen
			}
		}
	}
	if older(r.rewoundFrom, version) {
		r.rewoundFrom = ""
	}
	r.resourceVersion = version
	r.conflicted = ""
	if response.Content != (Content{}) {
		r.fingerprint = Fingerprint{Content: response.Content, ResourceVersion: version, Returned: true}
	}
	if accepted := response.Accepted; accepted.Key != (RequestKey{}) {
		accepted.At = now
		accepted.ResourceVersion = version
		r.remember(accepted)
	}
}
