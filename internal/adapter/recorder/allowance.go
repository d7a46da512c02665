package recorder

import "time"

const (
	// burst and refill mirror the spam filter of client-go's core recorder. That
	// one refills every 5 minutes, but sees each Event a little later.
	burst  = 25
	refill = 5*time.Minute + 10*time.Second
)

// A reserve is the number of requests that an Event must leave for more urgent ones.
type reserve int

const (
	newCause    reserve = 0
	latestState reserve = 4
	routine     reserve = 10
)

// An allowance is a token bucket of requests for one channel of one object.
type allowance struct {
	channel channel
	// full is when all that was spent has been earned back.
	full time.Time
}

// wait returns how long it is until a request can be spent that leaves r.
func (a *allowance) wait(r reserve, now time.Time) time.Duration {
	return max(0, a.full.Add(-time.Duration(burst-1-r)*refill).Sub(now))
}

// spend takes one request and returns true, unless that would leave less than r.
func (a *allowance) spend(r reserve, now time.Time) bool {
	if a.wait(r, now) > 0 {
		return false
	}
	if a.full.Before(now) {
		a.full = now
	}
	a.full = a.full.Add(refill)
	return true
}
