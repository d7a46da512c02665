// Package pace keeps a request from being reconciled flat out for ever.
//
// A request may run [BurstPerBudget] times its budget ahead of one pass a second: 900
// passes by default. Beyond that it gets one pass a second, so no pass ever waits longer
// than a second. After [Rest] without a pass it starts afresh, so that each piece of
// work has the whole allowance.
package pace

import "time"

const (
	// DefaultBudget is the budget of a user who has set none.
	DefaultBudget = 30
	// BurstPerBudget is how many quick passes each unit of a budget allows.
	BurstPerBudget = 30
	// Interval is the time between the passes of a request that has used up its allowance.
	Interval = time.Second
	// Rest is how long a request must go without a pass to get its whole allowance back.
	Rest = 5 * time.Second
)

// A Bucket is the allowance of one request. Its zero value is full. It is not safe
// for concurrent use.
type Bucket struct {
	lastPass time.Time
	// ahead is how far the request was ahead of one pass in each Interval, at lastPass.
	ahead time.Duration
}

// Wait returns how long the next pass must wait: between 0 and [Interval].
func (b *Bucket) Wait(now time.Time, budget int) time.Duration {
	allowed := time.Duration(budget) * BurstPerBudget * Interval
	wait := b.aheadAt(now) + Interval - allowed
	return min(max(wait, 0), Interval)
}

// Take counts a pass that starts now.
func (b *Bucket) Take(now time.Time) {
	b.ahead = b.aheadAt(now) + Interval
	b.lastPass = now
}

// IsFull reports whether b is as good as a new Bucket, and so can be dropped.
func (b *Bucket) IsFull(now time.Time) bool { return b.aheadAt(now) == 0 }

func (b *Bucket) aheadAt(now time.Time) time.Duration {
	idle := now.Sub(b.lastPass)
	if idle >= Rest {
		return 0
	}
	return max(b.ahead-idle, 0)
}
