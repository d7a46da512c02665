package wakeup

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/statusquo/statusquo/internal/ledger"
)

// A sleeper plays both the ledger and the controller, which sends what is due when it is woken.
type sleeper struct {
	start time.Time
	mu    sync.Mutex
	// due holds when each skipped write is due, and woken when the controller was woken.
	due, woken []time.Duration
}

func (s *sleeper) deferred(ledger.Object) (due bool, next time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, at := range s.due {
		if at > time.Since(s.start) {
			return due, s.start.Add(at)
		}
		due = true
	}
	return due, next
}

func (s *sleeper) Wake(ledger.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.woken = append(s.woken, time.Since(s.start))
	s.due = slices.DeleteFunc(s.due, func(at time.Duration) bool { return at <= time.Since(s.start) })
}

func TestSchedule(t *testing.T) {
	type minutes = []time.Duration
	o := ledger.Object{UID: "uid"}
	for name, tc := range map[string]struct {
		added, due, want minutes
		then             func(*Schedule)
	}{
		"OncePerRefresh":   {added: minutes{15, 15, 15}, due: minutes{15}, want: minutes{15}},
		"EarlierAddedLast": {added: minutes{15, 5}, due: minutes{5, 15}, want: minutes{5, 15}},
		"SentMeanwhile":    {added: minutes{15}},
		"Postponed":        {added: minutes{5, 15}, due: minutes{15}, want: minutes{15}},
		"ObjectGone":       {added: minutes{15}, due: minutes{15}, then: func(s *Schedule) { s.Cancel(o.UID) }},
		"Stopped":          {added: minutes{15}, due: minutes{15}, then: (*Schedule).Stop},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				for _, list := range []minutes{tc.added, tc.due, tc.want} {
					for i := range list {
						list[i] *= time.Minute
					}
				}
				target := &sleeper{start: time.Now(), due: tc.due}
				s := New(target.deferred)
				for _, at := range tc.added {
					s.Add(o, target.start.Add(at), target)
				}
				if tc.then != nil {
					tc.then(s)
				}
				time.Sleep(24 * time.Hour)
				if synctest.Wait(); !slices.Equal(target.woken, tc.want) || len(s.timers) > 0 {
					t.Errorf("Woken at %v, want %v; %d timers are left", target.woken, tc.want, len(s.timers))
				}
			})
		})
	}
}
