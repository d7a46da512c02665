package client

import (
	"context"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/ledger"
)

// recentReads keeps what a controller has just read from the API server, for the
// write that follows. It serves kinds that are written but have no cache.
//
// Each read serves one write. Without a cache, the next read is the only way in which
// the controller could learn of a foreign change that a skip has hidden.
type recentReads struct {
	mu sync.Mutex
	// reads has the oldest first.
	reads []recentRead
}

type recentRead struct {
	key    ledger.Key
	form   form
	object client.Object
	at     time.Time
	// ctx tells which route the read took.
	ctx context.Context
}

// maxRecentReads is more than a controller has workers between a read and its write.
const maxRecentReads = 128

// maxKept is well beyond the time for which the engine trusts a read.
const maxKept = time.Minute

// keep takes over read.object.
func (r *recentReads) keep(read recentRead) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reads = slices.DeleteFunc(r.reads, func(old recentRead) bool {
		return old.key == read.key || read.at.Sub(old.at) > maxKept
	})
	if len(r.reads) == maxRecentReads {
		r.reads = slices.Delete(r.reads, 0, 1)
	}
	r.reads = append(r.reads, read)
}

// take removes and returns the read of an object in this form.
func (r *recentReads) take(key ledger.Key, f form) (recentRead, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.reads, func(read recentRead) bool { return read.key == key && read.form == f })
	if i < 0 {
		return recentRead{}, false
	}
	read := r.reads[i]
	r.reads = slices.Delete(r.reads, i, i+1)
	return read, true
}

func (r *recentReads) forget(key ledger.Key) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reads = slices.DeleteFunc(r.reads, func(read recentRead) bool { return read.key == key })
}
