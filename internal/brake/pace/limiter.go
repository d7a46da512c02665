package pace

import (
	"sync"
	"time"
)

// maxKeys bounds a Limiter's memory. A key beyond it is not slowed.
const maxKeys = 100_000

// A Limiter has a [Bucket] for each key that has had a recent pass, and frees the others
// by itself. Its zero value is ready for use, and it is safe for concurrent use.
type Limiter[K comparable] struct {
	mu sync.Mutex
	// buckets is nil while no sweep is scheduled.
	buckets map[K]Bucket
}

// Admit returns 0 and counts a pass if key may have one now. Otherwise it counts
// nothing, and returns the time after which to ask again: at most [Interval].
func (l *Limiter[K]) Admit(key K, budget int) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()

	now := time.Now()
	bucket, known := l.buckets[key]
	if wait := bucket.Wait(now); wait > 0 {
		return wait
	}
	if !known && len(l.buckets) >= maxKeys {
		return 0
	}
	if l.buckets == nil {
		l.buckets = map[K]Bucket{}
		time.AfterFunc(Rest, l.sweep)
	}
	bucket.Take(now, budget)
	l.buckets[key] = bucket
	return 0
}

// sweep builds a new map, because deleting from one frees no memory.
func (l *Limiter[K]) sweep() {
	l.mu.Lock()
	defer l.mu.Unlock()

	now := time.Now()
	kept := map[K]Bucket{}
	for key, bucket := range l.buckets {
		if !bucket.HasRested(now) {
			kept[key] = bucket
		}
	}
	if len(kept) == 0 {
		l.buckets = nil
		return
	}
	l.buckets = kept
	time.AfterFunc(Rest, l.sweep)
}
