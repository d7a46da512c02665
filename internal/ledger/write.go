package ledger

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/jsontree"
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
	// doubtedMeanwhile is set if doubt arose meanwhile, which this response cannot clear.
	doubtedMeanwhile bool
	// seenMeanwhile is set if the controller was shown a version meanwhile.
	seenMeanwhile bool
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

// A Response is what a successful write returned.
type Response struct {
	UID             types.UID
	ResourceVersion string
	// Before is the newest version that the writer had seen, if any.
	Before      string
	Fingerprint Fingerprint
	// LastWrite is kept under RequestKey, unless that is zero.
	RequestKey RequestKey
	LastWrite  LastWrite
	// Written has a digest of each path that the write set out to change, so
	// that nothing is deferred there any more.
	Written []jsontree.Digest
	// Heartbeats has the places at which it carried a new heartbeat. The next is
	// due after HeartbeatInterval.
	Heartbeats        []jsontree.Digest
	HeartbeatInterval time.Duration
	HasFinalizers     bool
	// WroteStatus is set if the write went to the status subresource.
	WroteStatus bool
	// CopyWasTrimmed is set if the write seemed needless, but its copy was not what the server stores.
	CopyWasTrimmed bool
	// IsFailing, if set, reports whether the message with a key of [Ledger.Learn] is still a failure.
	IsFailing func(key jsontree.Digest) bool
	// HadCopy is set if the write was judged against a copy of the object.
	HadCopy bool
}

// Succeeded ends a write that succeeded.
func (w *Write) Succeeded(response Response) {
	if !wellFormed(response.ResourceVersion) {
		w.Unknown()
		return
	}
	now := time.Now()
	w.end(func(_ *shard, slot *slot) {
		r := slot.record(response.UID, w.scope)
		if r == nil {
			r = w.ledger.addRecord(w.key, slot, response.UID, w.scope)
		}
		if r.resourceVersion == "" {
			slot.doubtPredecessors(r, response.ResourceVersion)
		}
		r.doubted, r.lastUsed, r.hadCopy = w.doubtedMeanwhile, now, r.hadCopy || response.HadCopy
		if older(response.ResourceVersion, r.resourceVersion) && w.overlapped {
			return // The responses crossed.
		}
		if !w.seenMeanwhile {
			r.seen = "" // The response is newer, even if storage was restored.
		}
		r.accept(response, now)
	})
}

// doubtPredecessors is for a write that found a new object under the name. A
// cache may still show the old one.
func (s *slot) doubtPredecessors(current *record, version string) {
	for _, r := range s.records {
		if r != current && r.uid != "" && current.uid != "" && !AtLeast(r.resourceVersion, version) {
			r.doubted = true
		}
	}
}

func (r *record) accept(response Response, now time.Time) {
	for _, seen := range [...]string{r.resourceVersion, response.Before} {
		if older(response.ResourceVersion, seen) {
			// Storage was restored, so old versions will be used again.
			r.lastWrites = nil
			if !older(seen, r.rewoundFrom) {
				r.rewoundFrom = seen
			}
		}
	}
	if older(r.rewoundFrom, response.ResourceVersion) {
		r.rewoundFrom = ""
	}
	if response.ResourceVersion != r.resourceVersion || response.Fingerprint.Form != 0 {
		r.fingerprint = response.Fingerprint
	}
	r.resourceVersion, r.hasFinalizers = response.ResourceVersion, response.HasFinalizers
	if response.RequestKey != (RequestKey{}) {
		response.LastWrite.ResourceVersion = response.ResourceVersion
		r.remember(response.RequestKey, response.LastWrite, now)
	}
	r.wroteStatus, r.copyWasTrimmed = r.wroteStatus || response.WroteStatus, response.CopyWasTrimmed
	r.deferred.remove(response.Written)
	r.forgetRecovered(response)
	for _, place := range response.Heartbeats {
		r.heartbeats.set(place, now.Add(response.HeartbeatInterval))
	}
}
