package statusquotest

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

// A timeline holds when things happened, by key. It is safe for concurrent use.
type timeline[K comparable] struct {
	mu     sync.Mutex
	times  map[K][]time.Time
	labels map[K]string
}

// An excess is a key that came up too often, with its last label.
type excess[K comparable] struct {
	key   K
	count int
	label string
}

func (t *timeline[K]) add(key K) { t.addLabelled(key, "") }

func (t *timeline[K]) addLabelled(key K, label string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.times == nil {
		t.times, t.labels = map[K][]time.Time{}, map[K]string{}
	}
	t.times[key], t.labels[key] = append(t.times[key], time.Now()), label
}

// over returns the keys that came up more than allowed times since from, the most frequent first.
func (t *timeline[K]) over(allowed int, from time.Time) []excess[K] {
	t.mu.Lock()
	defer t.mu.Unlock()
	var excesses []excess[K]
	for key, times := range t.times {
		earlier, _ := slices.BinarySearchFunc(times, from, time.Time.Compare)
		if count := len(times) - earlier; count > allowed {
			excesses = append(excesses, excess[K]{key, count, t.labels[key]})
		}
	}
	slices.SortFunc(excesses, func(a, b excess[K]) int { return cmp.Compare(b.count, a.count) })
	return excesses
}
