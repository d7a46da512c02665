// Package ledger remembers what this process wrote to each object. It is the
// library's one piece of shared state.
//
// Its first job is to answer one question: may a write be judged against this copy
// of the object? Without it, a controller that writes A to B, and then wants A
// while its cache still shows A, would find no change, and B would stay.
//
// A [Write] is entered with [Ledger.Begin]. It is then either skipped (lookup.go and
// skip.go), or marked as in flight and ended with its result (write.go and response.go).
//
// The ledger also keeps the requests that the server has accepted (accepted.go), what each
// writer of status has tried (writer.go), and the writes that are to be sent late (late.go).
//
// Records belong to a UID, which is unique across clusters. They are filed
// under the object's name, because applies, patches and deletes may carry no
// UID, and must raise doubt about whichever object has that name (target.go).
package ledger

import (
	"hash/maphash"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// Process is the ledger that all wrappers share.
var Process = &Ledger{}

// A Ledger is ready for use as its zero value, and safe for concurrent use.
type Ledger struct {
	shards [shardCount]shard
	// doubts holds the names about which there was doubt at some time. It speaks
	// for objects without a record, and so tells a forgotten record from one
	// that never was.
	doubts nameFilter
	// wideWrites counts writes in flight whose objects are not known by name.
	// Collections share counters, which can only add doubt.
	wideWrites [256]atomic.Int32
	migrations migrations

	// bytes is the size of all records, and limit the process's budget, or 0 for the default.
	bytes, limit atomic.Int64

	listeners sync.Map // *Listener to nil
}

const shardCount = 64

var seed = maphash.MakeSeed()

// lock returns key's shard, locked.
func (l *Ledger) lock(key Key) *shard {
	s := &l.shards[maphash.Comparable(seed, key)%shardCount]
	s.Lock()
	return s
}

// eachSlot visits all slots, each with its shard locked.
func (l *Ledger) eachSlot(visit func(Key, *slot)) {
	for i := range l.shards {
		s := &l.shards[i]
		s.Lock()
		for key, slot := range s.slots {
			visit(key, slot)
		}
		s.Unlock()
	}
}

// wideWritesTo takes an empty namespace for all of them.
func (l *Ledger) wideWritesTo(resource schema.GroupResource, namespace string) *atomic.Int32 {
	collection := Key{Resource: resource, Namespace: namespace}
	return &l.wideWrites[maphash.Comparable(seed, collection)%uint64(len(l.wideWrites))]
}

// older reports whether version a is known to come before b.
func older(a, b string) bool {
	return a != b && AtLeast(b, a)
}

// AtLeast reports whether version a is known to be b or later.
func AtLeast(a, b string) bool {
	if a == "" || b == "" {
		return false // The comparison would allocate an error.
	}
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order >= 0
}

func wellFormed(version string) bool { return AtLeast(version, version) }
