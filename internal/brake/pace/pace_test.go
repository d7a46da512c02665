package pace

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func ExampleLimiter() {
	var limiter Limiter[string]
	passes := 0
	for limiter.Admit("default/web", DefaultBudget) == 0 {
		passes++
	}
	fmt.Println("waits after about", passes/100*100, "passes")
	fmt.Println("another key waits", limiter.Admit("default/db", DefaultBudget))
	// Output:
	// waits after about 900 passes
	// another key waits 0s
}

func TestWaits(t *testing.T) {
	cases := map[string]struct {
		reason         string
		bursts, passes int
		gap, pause     time.Duration
		want           time.Duration
	}{
		"FiniteWork":   {reason: "The allowance is 900 passes.", bursts: 1, passes: 900},
		"Loop":         {reason: "Each further pass waits a second.", bursts: 1, passes: 960, want: time.Minute},
		"RepeatedWork": {reason: "A rest restores the allowance.", bursts: 3, passes: 900, pause: Rest},
		"StalledLoop":  {reason: "A short stall earns only its own length.", bursts: 2, passes: 900, pause: 2 * time.Second, want: 898 * time.Second},
		"Poll":         {reason: "One pass a second is never too many.", bursts: 1, passes: 5000, gap: time.Second},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var limiter Limiter[int]
				var waited time.Duration
				for range tc.bursts {
					for range tc.passes {
						for wait := limiter.Admit(0, DefaultBudget); wait > 0; wait = limiter.Admit(0, DefaultBudget) {
							if wait > Interval {
								t.Fatalf("A pass waits %v", wait)
							}
							waited += wait
							time.Sleep(wait)
						}
						time.Sleep(tc.gap)
					}
					time.Sleep(tc.pause)
				}
				if waited != tc.want {
					t.Errorf("Waited %v, want %v\n%s", waited, tc.want, tc.reason)
				}
			})
		})
	}
}

func TestMemoryIsBoundedAndFreed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var limiter Limiter[int]
		size := func() int {
			limiter.mu.Lock()
			defer limiter.mu.Unlock()
			return len(limiter.buckets)
		}
		for key := range maxKeys + 10 {
			limiter.Admit(key, DefaultBudget)
		}
		if size() != maxKeys {
			t.Errorf("Holds %d keys, want %d", size(), maxKeys)
		}
		time.Sleep(2 * Rest)
		if size() != 0 {
			t.Errorf("Holds %d keys after a rest", size())
		}
	})
}
