package brake

import "time"

// A delay's RequeueAfter resets the controller's backoff, so a request that keeps failing
// would be retried every second for ever. These retries in a row are therefore let
// through. The default backoff doubles from 5 ms, and is over a second well before the last.
const (
	firstFreeRetry = 2
	lastFreeRetry  = 12
)

// writesWithin is how many passes ago a request must have written, for its delay to be reported
// as a loop. In a fight, each pass that writes is followed by one for its echo.
const writesWithin = 4

// shortestPoll is the shortest RequeueAfter that counts as the controller's own schedule.
const shortestPoll = 100 * time.Millisecond

func (r *request) askedForNextAtOnce() bool {
	return !r.timers.latest.IsZero() && r.timers.latest.Sub(r.ended) < shortestPoll
}

// isFreeOfRate reports whether a pass that begins now is paced by the controller itself.
func (r *request) isFreeOfRate(now time.Time) bool {
	isPoll := isDue(r.timers.latest, now) && !r.askedForNextAtOnce()
	isFreeRetry := r.retries >= firstFreeRetry && r.retries <= lastFreeRetry
	return isPoll || isFreeRetry
}

// waitForRate is the third rule: no request runs flat out for ever. It returns how long a
// pass that would begin now must wait.
func (r *request) waitForRate(now time.Time, cause cause) time.Duration {
	b := r.controller.brake
	wait := r.rate.Wait(now)
	if wait == 0 || r.isFreeOfRate(now) {
		return 0
	}

	requeuesItself := cause == byRetry || r.askedForNextAtOnce()
	switch {
	case requeuesItself:
		b.reports.countDelay(r, causeSpin)
		b.reports.loop(r, ruleRequeues)
	case r.sinceWrite < writesWithin:
		b.reports.countDelay(r, causeRate)
		b.reports.loop(r, ruleWrites)
	default:
		b.reports.countDelay(r, causeRate)
		b.reports.mention(r, ruleReads)
	}
	if b.config.ObserveOnly {
		return 0
	}
	return wait
}

// countForRate counts a pass that begins now. In observe mode it may be one that should
// have waited, whose debt would outlast the loop.
func (r *request) countForRate(now time.Time) {
	if r.rate.Wait(now) == 0 && !r.isFreeOfRate(now) {
		r.rate.Take(now, r.controller.limits().Budget)
	}
}
