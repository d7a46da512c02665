package recorder

import (
	"hash/maphash"
	"sync"
	"time"
)

const (
	// generationBytes is half of the memory. It holds about 40,000 Warnings of 300 bytes.
	generationBytes = 16 << 20
	// generationAge outlasts the longest backoff of a controller-runtime queue.
	generationAge = 30 * time.Minute
	// entryBytes is about what a map spends on an entry besides its text.
	entryBytes = 64
)

var seed = maphash.MakeSeed()

// A memory holds texts in two generations. A text that is used moves to the current one,
// and the previous one is dropped whenever the current one is full or old. The zero value is empty.
type memory struct {
	mu                sync.Mutex
	current, previous map[uint64]string
	bytes             int
	// timer runs while the memory holds anything.
	timer *time.Timer
}

// loadOrStore returns the text that is remembered under k. If there is none, that is text from now on.
func (m *memory) loadOrStore(k key, text string) string {
	digest := maphash.Comparable(seed, k)
	m.mu.Lock()
	defer m.mu.Unlock()
	if known, ok := m.current[digest]; ok {
		return known
	}
	if known, ok := m.previous[digest]; ok {
		text = known
	}
	if m.current == nil || m.bytes >= generationBytes {
		m.startGeneration()
	}
	m.current[digest] = text
	m.bytes += entryBytes + len(text)
	return text
}

func (m *memory) startGeneration() {
	m.previous = m.current
	m.current = map[uint64]string{}
	m.bytes = 0
	if m.timer == nil {
		m.timer = time.AfterFunc(generationAge, m.age)
	} else {
		m.timer.Reset(generationAge)
	}
}

func (m *memory) age() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.current) > 0 {
		m.startGeneration()
		return
	}
	m.current = nil
	m.previous = nil
}
