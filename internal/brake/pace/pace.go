// Package pace keeps a request from being reconciled flat out for ever.
//
// A request may run [BurstPerBudget] times its budget ahead of one pass a second: 900
// passes by default. Beyond that it gets one pass a second, so no pass ever waits longer
// than a second. After [Rest] without a pass it starts afresh, so that each piece of
// work has the whole allowance.
package pace

import (
	"time"

	"golang.org/x/time/rate"
)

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
	tokens   *rate.Limiter
	lastPass time.Time
}

// Take counts a pass that starts now. With another budget, the count starts again.
func (b *Bucket) Take(now time.Time, budget int) {
	burst := budget * BurstPerBudget
	if b.HasRested(now) || b.tokens.Burst() != burst {
		b.tokens = rate.NewLimiter(rate.Every(Interval), burst)
	}
	b.tokens.ReserveN(now, 1)
	b.lastPass = now
}

// Wait returns how long the next pass must wait: between 0 and [Interval].
func (b *Bucket) Wait(now time.Time) time.Duration {
	if b.HasRested(now) {
		return 0
	}
	missing := 1 - b.tokens.TokensAt(now)
	return min(max(time.Duration(missing*float64(Interval)), 0), Interval)
}

// IsHalfEmpty reports whether half of the allowance has been used.
func (b *Bucket) IsHalfEmpty(now time.Time) bool {
	return !b.HasRested(now) && b.tokens.TokensAt(now) < float64(b.tokens.Burst())/2
}

// HasRested reports whether b is as good as a new Bucket, and so can be dropped.
func (b *Bucket) HasRested(now time.Time) bool { return now.Sub(b.lastPass) >= Rest }
