package ledger

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
	"unsafe"
)

// DefaultLimit is the budget, in bytes, for all that the library holds in one process.
const DefaultLimit = 64_000_000

// These bound the ledger. Forgetting is always safe: it costs one write.
const (
	// maxRecordsPerSlot keeps the search through one name's records short.
	maxRecordsPerSlot = 4096
	// judgedLife outlasts controller-runtime's default resync period of 10 hours.
	judgedLife = 24 * time.Hour
	// unjudgedLife is for objects that were never written in a way that can be
	// skipped, such as the Pods that a controller creates.
	unjudgedLife  = 10 * time.Minute
	sweepInterval = time.Minute
	// recordOverhead is for a record's slot, its place in a map, its UID and its versions.
	// It allows for a map whose keys keep changing, which has more room than it uses.
	recordOverhead = 600
)

// SetLimit sets the process's budget. The ledger takes up to three quarters of it, and
// leaves the rest for copies of objects.
func (l *Ledger) SetLimit(bytes int) { l.limit.Store(int64(bytes)) }

// Bytes returns about how much memory the ledger's records take.
func (l *Ledger) Bytes() int { return int(l.bytes.Load()) }

// room returns how many more bytes the ledger may take. It is negative if it has too many.
func (l *Ledger) room() int {
	return int(cmp.Or(l.limit.Load(), DefaultLimit))/4*3 - l.Bytes()
}

type shard struct {
	sync.Mutex
	slots     map[Key]*slot
	peak      int
	lastSweep time.Time
}

// ensureSlot returns key's slot, which it makes if need be. Expiry is driven from
// here, so that the ledger needs no goroutine.
func (l *Ledger) ensureSlot(s *shard, key Key) *slot {
	now := time.Now()
	if now.Sub(s.lastSweep).Abs() >= sweepInterval {
		s.lastSweep = now
		for key := range s.slots {
			l.drop(s, key, (*record).hasExpired)
		}
	}
	if found := s.slots[key]; found != nil {
		return found
	}
	if s.slots == nil {
		s.slots = map[Key]*slot{}
	}
	made := &slot{}
	s.slots[key] = made
	s.peak = max(s.peak, len(s.slots))
	return made
}

func (r *record) hasExpired() bool {
	idle := r.lastUsed.age()
	wasJudged := len(r.accepted)+len(r.writers) > 0
	neverAppeared := r.missing && !r.hadCopy
	switch {
	case r.hasLateWrite():
		return false
	case !wasJudged || neverAppeared:
		return idle > unjudgedLife
	default:
		return idle > judgedLife
	}
}

// edit changes o's record, which it makes if need be.
func (l *Ledger) edit(o Object, change func(*record)) {
	s := l.lock(o.Key)
	defer s.Unlock()
	l.editLocked(s, o, change)
}

// editLocked is the only place that makes a record. It forgets others if the ledger has grown too large.
func (l *Ledger) editLocked(s *shard, o Object, change func(*record)) {
	slot := l.ensureSlot(s, o.Key)
	r := slot.record(o)
	if r == nil {
		// A new record must not hide the doubt that there was without one.
		r = &record{target: o.target(), doubted: l.doubts.has(o) || slot.hasSuccessor(o)}
		slot.records = append(slot.records, r)
	}
	r.lastUsed = currentInstant()
	change(r)
	l.recount(o.Key, r)

	oldest := slot.records[0]
	if len(slot.records) > maxRecordsPerSlot && oldest != r && !oldest.hasLateWrite() {
		l.dropRecord(s, o.Key, oldest)
	}
	l.makeRoom(s, r, 0)
}

// recount brings the ledger's bytes up to date after a change to r.
func (l *Ledger) recount(key Key, r *record) {
	size := r.measure() + len(key.Namespace) + len(key.Name)
	l.bytes.Add(int64(size - r.size))
	r.size = size
}

func (r *record) measure() int {
	size := recordOverhead + int(unsafe.Sizeof(*r)) + cap(r.accepted)*int(unsafe.Sizeof(Accepted{}))
	for _, a := range r.accepted {
		if a.Status != nil {
			size += int(unsafe.Sizeof(*a.Status)) + cap(a.Status.Asked)
		}
		if a.Kept != nil {
			size += a.Kept.Size
		}
	}
	for _, w := range r.writers {
		size += int(unsafe.Sizeof(*w)) + len(w.id.Manager)
		if w.runs != nil {
			size += w.runs.Size()
		}
		if w.late != nil {
			size += w.late.Size
		}
	}
	return size
}

// makeRoom evicts records of one shard, but never keep, and reports whether there is
// room for size more bytes. The other shards evict in their turn.
func (l *Ledger) makeRoom(s *shard, keep *record, size int) bool {
	for l.room() < size {
		key, victim := s.leastUsed(keep)
		if victim == nil {
			return false
		}
		l.dropRecord(s, key, victim)
	}
	return true
}

// leastUsed returns the least recently used of a few records, taken at random, or nil.
func (s *shard) leastUsed(except *record) (victimKey Key, victim *record) {
	const sampleSize, maxVisits = 8, 256
	sampled, visited := 0, 0
	for key, slot := range s.slots {
		for _, r := range slot.records {
			if r == except || r.hasLateWrite() {
				continue
			}
			sampled++
			if victim == nil || r.lastUsed < victim.lastUsed {
				victimKey = key
				victim = r
			}
		}
		visited++
		if sampled >= sampleSize || visited >= maxVisits {
			break
		}
	}
	return victimKey, victim
}

func (l *Ledger) dropRecord(s *shard, key Key, victim *record) {
	l.drop(s, key, func(r *record) bool { return r == victim })
}

// drop forgets the chosen records under key, and the slot once it is empty. None of them may have a late write.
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
		l.bytes.Add(-int64(r.size))
		return true
	})
	s.release(key, slot)
}

// release frees a slot if it holds nothing.
func (s *shard) release(key Key, emptied *slot) {
	if len(emptied.records)+len(emptied.writes) > 0 {
		return
	}
	delete(s.slots, key)
	// A map keeps its room after deletes, and so does maps.Clone.
	if s.peak > 8 && len(s.slots) < s.peak/4 {
		s.slots = maps.Collect(maps.All(s.slots))
		s.peak = len(s.slots)
	}
}
