package ledger

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// A Write is a request in flight. The first of its methods to be called ends
// it, and later calls do nothing.
type Write struct {
	ledger *Ledger
	key    Key
	scope  Scope
	wide   bool

	// The lock of key's shard guards these.
	ended bool
	// overlapped is set if another write to the name was in flight with this one.
	overlapped bool
	// overtaken is set if doubt arose meanwhile, which this answer cannot clear.
	overtaken bool
	// outrun is set if the controller was shown a version meanwhile.
	outrun bool
}

// Begin notes that a write to the named object is about to be sent.
func (l *Ledger) Begin(key Key, scope Scope) *Write {
	w := &Write{ledger: l, key: key, scope: scope}
	s := l.lock(key)
	defer s.Unlock()
	slot := l.slot(s, key, time.Now())
	for _, other := range slot.inFlight {
		other.overlapped, w.overlapped = true, true
	}
	slot.inFlight = append(slot.inFlight, w)
	return w
}

// BeginWide is like [Ledger.Begin] for a write whose namespace is not known.
// An empty name stands for every name. Such a write always ends in doubt.
func (l *Ledger) BeginWide(key Key, scope Scope) *Write {
	l.wideWritesTo(key.Resource).Add(1)
	return &Write{ledger: l, key: Key{Resource: key.Resource, Name: key.Name}, scope: scope, wide: true}
}

// Ended reports whether the write is over.
func (w *Write) Ended() bool {
	s := w.ledger.lock(w.key)
	defer s.Unlock()
	return w.ended
}

// end calls conclude, with the shard locked, unless the write has ended before.
func (w *Write) end(conclude func(*shard, *slot)) {
	s := w.ledger.lock(w.key)
	first := !w.ended
	w.ended = true
	if first && !w.wide {
		slot := s.slots[w.key]
		if slot.inFlight = slices.DeleteFunc(slot.inFlight, func(other *Write) bool { return other == w }); len(slot.inFlight) == 0 {
			slot.inFlight = nil
		}
		if conclude != nil {
			conclude(s, slot)
		}
		s.release(w.key, slot)
	}
	s.Unlock()
	if first && w.wide {
		if conclude != nil {
			w.doubtWidely()
		}
		w.ledger.wideWritesTo(w.key.Resource).Add(-1)
	}
}

func (w *Write) doubtWidely() {
	w.ledger.doubts.add(w.key, w.scope)
	for i := range w.ledger.shards {
		s := &w.ledger.shards[i]
		s.Lock()
		for key, slot := range s.slots {
			if key.Resource == w.key.Resource && (w.key.Name == "" || w.key.Name == key.Name) {
				slot.doubt(w.scope)
			}
		}
		s.Unlock()
	}
}

// Abandon ends a write that is known to have changed nothing.
func (w *Write) Abandon() { w.end(nil) }

// Unknown ends a write whose outcome is not known. Every failure is one: even
// a refusal may follow an earlier try, inside the client, that went through.
func (w *Write) Unknown() { w.end(w.doubt) }

func (w *Write) doubt(_ *shard, slot *slot) {
	w.ledger.doubts.add(w.key, w.scope)
	slot.doubt(w.scope)
}

// Gone ends a write after which the object is gone.
func (w *Write) Gone() { w.forget(func(*record) bool { return true }) }

// Deleted ends a delete. An object with finalizers keeps its record, or a
// parent that deletes it on each pass would keep refilling its budget.
func (w *Write) Deleted() { w.forget(func(r *record) bool { return !r.hasFinalizers }) }

func (w *Write) forget(chosen func(*record) bool) {
	w.end(func(s *shard, slot *slot) {
		w.doubt(s, slot)
		w.ledger.drop(s, w.key, func(r *record) bool { return r.scope == w.scope && chosen(r) })
	})
}

// An Answer is what a successful write returned.
type Answer struct {
	UID             types.UID
	ResourceVersion string
	// Before is the newest version that the writer had seen, if any.
	Before      string
	Fingerprint Fingerprint
	// Memo is kept under MemoKey, if that has a shape.
	MemoKey MemoKey
	Memo    Memo
	// Heartbeat is set if the write carried a new heartbeat.
	Heartbeat     bool
	HasFinalizers bool
	// Read is set if the write had a baseline.
	Read bool
}

// Answered ends a write that succeeded.
func (w *Write) Answered(answer Answer) {
	if !wellFormed(answer.ResourceVersion) {
		w.Unknown()
		return
	}
	now := time.Now()
	w.end(func(_ *shard, slot *slot) {
		r := slot.record(answer.UID, w.scope)
		if r == nil {
			r = w.ledger.addRecord(w.key, slot, answer.UID, w.scope)
		}
		if r.version == "" {
			slot.doubtEarlierLives(r, answer.ResourceVersion)
		}
		r.doubted, r.lastUsed, r.read = w.overtaken, now, r.read || answer.Read
		if answer.ResourceVersion != r.version && answer.ResourceVersion != answer.Before {
			r.pace.change(now)
		}
		if older(answer.ResourceVersion, r.version) && w.overlapped {
			return // The answers crossed.
		}
		if !w.outrun {
			r.seen = "" // The answer is newer, even if storage was restored.
		}
		r.accept(answer, now)
	})
}

// doubtEarlierLives is for a write that found a new object under the name. A
// cache may still show the old one.
func (s *slot) doubtEarlierLives(current *record, version string) {
	for _, r := range s.records {
		if r != current && r.uid != "" && current.uid != "" && !AtLeast(r.version, version) {
			r.doubted = true
		}
	}
}

func (r *record) accept(answer Answer, now time.Time) {
	for _, seen := range [...]string{r.version, answer.Before} {
		if older(answer.ResourceVersion, seen) {
			// Storage was restored, so old versions will be used again.
			r.memos = nil
			if !older(seen, r.rewoundFrom) {
				r.rewoundFrom = seen
			}
		}
	}
	if older(r.rewoundFrom, answer.ResourceVersion) {
		r.rewoundFrom = ""
	}
	if answer.ResourceVersion != r.version || answer.Fingerprint.Form != 0 {
		r.fingerprint = answer.Fingerprint
	}
	r.version, r.hasFinalizers = answer.ResourceVersion, answer.HasFinalizers
	if answer.MemoKey.Shape != 0 {
		answer.Memo.ResourceVersion = answer.ResourceVersion
		r.remember(answer.MemoKey, answer.Memo, now)
	}
	if answer.Heartbeat {
		r.lastHeartbeat = now
	}
}
