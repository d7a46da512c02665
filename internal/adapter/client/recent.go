package client

import (
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/engine"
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
}

// maxRecentReads is more than a controller has workers between a read and its write.
const maxRecentReads = 128

func (r *recentReads) keep(key ledger.Key, f form, obj client.Object) {
	read := recentRead{key: key, form: f, object: obj.DeepCopyObject().(client.Object), at: time.Now()}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reads = slices.DeleteFunc(r.reads, func(old recentRead) bool { return old.key == key })
	if len(r.reads) == maxRecentReads {
		r.reads = slices.Delete(r.reads, 0, 1)
	}
	r.reads = append(r.reads, read)
}

// take returns the object that was read in this form, or nil.
func (r *recentReads) take(key ledger.Key, f form, hasPrecondition bool) client.Object {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.reads, func(read recentRead) bool { return read.key == key && read.form == f })
	if i < 0 {
		return nil
	}
	read := r.reads[i]
	r.reads = slices.Delete(r.reads, i, i+1)
	if !hasPrecondition && time.Since(read.at) >= engine.MaxReadAge {
		return nil
	}
	return read.object
}

func (r *recentReads) forget(key ledger.Key) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reads = slices.DeleteFunc(r.reads, func(read recentRead) bool { return read.key == key })
}
