package ledger

import (
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// These bound the ledger. Forgetting is always safe: it costs one write.
const (
	maxSlotsPerShard  = 4096
	maxRecordsPerSlot = 256
	// An object with more than manyClocks deferred paths keeps none that is overdue.
	manyClocks = 256
	// judgedLife outlasts controller-runtime's default resync period of 10 hours.
	judgedLife = 24 * time.Hour
	// unjudgedLife is for objects that were written, but never in a way that
	// can be skipped, such as the Pods that a controller creates.
	unjudgedLife  = 10 * time.Minute
	sweepInterval = time.Minute
)

type shard struct {
	sync.Mutex
	slots     map[Key]*slot
	peak      int
	lastSweep time.Time
}

// slot returns key's slot, which it makes if need be. Expiry is driven from
// here, so that the ledger needs no goroutine.
func (l *Ledger) slot(s *shard, key Key, now time.Time) *slot {
	if now.Sub(s.lastSweep).Abs() >= sweepInterval {
		s.lastSweep = now
		for key, slot := range s.slots {
			for _, r := range slot.records {
				r.heartbeats.removeBefore(now) // A heartbeat without a clock is due too.
				r.deferred.removeBefore(now.Add(-judgedLife))
			}
			l.drop(s, key, func(r *record) bool { return r.expired(now) })
		}
	}
	if found := s.slots[key]; found != nil {
		return found
	}
	if len(s.slots) >= maxSlotsPerShard {
		l.evict(s)
	}
	if s.slots == nil {
		s.slots = map[Key]*slot{}
	}
	made := &slot{}
	s.slots[key] = made
	s.peak = max(s.peak, len(s.slots))
	return made
}

func (r *record) expired(now time.Time) bool {
	if len(r.lastWrites) == 0 || r.missing && !r.hadCopy {
		return now.Sub(r.lastUsed) > unjudgedLife
	}
	return now.Sub(r.lastUsed) > judgedLife && len(r.deferred) == 0
}

// evict drops the least recently used of a few slots, taken at random.
func (l *Ledger) evict(s *shard) {
	var victim Key
	var victimUsed time.Time
	sampled := 0
	for key, slot := range s.slots {
		if len(slot.inFlight) > 0 || len(slot.records) == 0 {
			continue
		}
		if used := slot.records[len(slot.records)-1].lastUsed; sampled == 0 || used.Before(victimUsed) {
			victim, victimUsed = key, used
		}
		if sampled++; sampled == 8 {
			break
		}
	}
	l.drop(s, victim, func(*record) bool { return true })
}

func (l *Ledger) addRecord(key Key, slot *slot, uid types.UID, scope Scope) *record {
	if len(slot.records) == maxRecordsPerSlot {
		l.doubts.add(key, slot.records[0].scope)
		slot.records = slices.Delete(slot.records, 0, 1)
	}
	r := &record{uid: uid, scope: scope}
	slot.records = append(slot.records, r)
	return r
}

// drop forgets the chosen records under key, and the slot once it is empty.
func (l *Ledger) drop(s *shard, key Key, chosen func(*record) bool) {
	slot := s.slots[key]
	if slot == nil {
		return
	}
	slot.records = slices.DeleteFunc(slot.records, func(r *record) bool {
		if !chosen(r) {
			return false
		}
		l.doubts.add(key, r.scope)
		return true
	})
	s.release(key, slot)
}

func (s *shard) release(key Key, emptied *slot) {
	if len(emptied.records)+len(emptied.inFlight) > 0 {
		return
	}
	delete(s.slots, key)
	// A map keeps its room after deletes, and so does maps.Clone.
	if s.peak > 8 && len(s.slots) < s.peak/4 {
		s.slots, s.peak = maps.Collect(maps.All(s.slots)), len(s.slots)
	}
}

// Forget frees the record of an object that is gone.
func (l *Ledger) Forget(o Object) {
	s := l.lock(o.Key)
	defer s.Unlock()
	l.drop(s, o.Key, func(r *record) bool { return r.is(o.UID, o.Scope) })
}

// NotFound notes that a read in scope found no object of this name. live is set
// if the read went to the API server, and not to a cache.
func (l *Ledger) NotFound(key Key, scope Scope, live bool) {
	s := l.lock(key)
	defer s.Unlock()
	l.drop(s, key, func(r *record) bool {
		r.missing = r.missing || r.scope == scope
		return r.scope == scope && (live || r.hadCopy)
	})
}
