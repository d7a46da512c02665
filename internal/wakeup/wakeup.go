// Package wakeup starts a reconcile when a write that was skipped is due to be sent.
//
// A controller may have relied on the watch event of its noisy write for its next
// try. If that write is skipped there is no event, so without a wake-up the text
// that was held back would never be stored.
package wakeup

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/ledger"
)

// A Schedule holds the wake-ups of one manager. It is safe for concurrent use.
type Schedule struct {
	deferred func(ledger.Object) (due bool, next time.Time)

	mu      sync.Mutex
	stopped bool
	timers  map[types.UID]map[Target]*timer
}

// A Target is whom to wake. It must be comparable: equal targets share one wake-up for an object.
type Target interface {
	Wake(ledger.Object)
}

type timer struct {
	*time.Timer
	at time.Time
}

// New returns an empty schedule. deferred tells whether a skipped write to an
// object is due now, and when the next one is, as [ledger.Ledger.Deferred] does.
func New(deferred func(ledger.Object) (due bool, next time.Time)) *Schedule {
	return &Schedule{deferred: deferred, timers: map[types.UID]map[Target]*timer{}}
}

// Add wakes target at the given time, and at any later time at which a skipped write
// to o falls due. It does not if the write has been sent by then.
func (s *Schedule) Add(o ledger.Object, at time.Time, target Target) {
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier := s.timers[o.UID][target]
	if s.stopped || earlier != nil && !earlier.at.After(at) {
		return // The earlier timer will ask for the next time.
	}
	if earlier != nil {
		earlier.Stop()
	}
	if s.timers[o.UID] == nil {
		s.timers[o.UID] = map[Target]*timer{}
	}
	t := &timer{at: at}
	t.Timer = time.AfterFunc(time.Until(at), func() { s.fire(o, target, t) })
	s.timers[o.UID][target] = t
}

func (s *Schedule) fire(o ledger.Object, target Target, t *timer) {
	if !s.remove(o.UID, target, t) {
		return
	}
	due, next := s.deferred(o)
	if !next.IsZero() {
		s.Add(o, next, target)
	}
	if due {
		target.Wake(o)
	}
}

// remove reports false if t has been replaced or cancelled.
func (s *Schedule) remove(uid types.UID, target Target, t *timer) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timers[uid][target] != t {
		return false
	}
	if delete(s.timers[uid], target); len(s.timers[uid]) == 0 {
		delete(s.timers, uid)
	}
	return true
}

// Cancel drops the wake-ups for an object that is gone.
func (s *Schedule) Cancel(uid types.UID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel(uid)
}

func (s *Schedule) cancel(uid types.UID) {
	for _, t := range s.timers[uid] {
		t.Stop()
	}
	delete(s.timers, uid)
}

// Stop drops all wake-ups, and any that are added later.
func (s *Schedule) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	for uid := range s.timers {
		s.cancel(uid)
	}
}
