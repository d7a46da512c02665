package brake

import "time"

// timers follows the RequeueAfter results of one request. A time is zero if there is no timer.
type timers struct {
	// latest is when the last pass asked for the next.
	latest time.Time
	// earliest is the first of the timers that have yet to start a pass. A work queue
	// without priorities keeps that one, even if events start other passes meanwhile.
	earliest time.Time
	// displaced is set once the brake has put a timer of its own in that one's place.
	displaced bool
}

func isDue(timer, now time.Time) bool { return !timer.IsZero() && !now.Before(timer) }

// displace returns the RequeueAfter with which to delay a pass by wait, or until the controller's own timer.
func (t *timers) displace(now time.Time, wait time.Duration) time.Duration {
	t.displaced = true
	if t.earliest.After(now) {
		return min(wait, t.earliest.Sub(now))
	}
	return wait
}

// passBegins drops a timer that this pass serves.
func (t *timers) passBegins(now time.Time) {
	if isDue(t.earliest, now) {
		t.earliest = time.Time{}
	}
}

// passEnds notes a pass's result. It returns its RequeueAfter, or that of a displaced timer that comes first.
func (t *timers) passEnds(now time.Time, result Result) time.Duration {
	t.latest = time.Time{}
	if result.Retries {
		// A timer cannot be set beside a retry, so a displaced one waits for the pass that succeeds.
		return result.RequeueAfter
	}
	wasDisplaced := t.displaced
	t.displaced = false
	if result.RequeueAfter > 0 {
		t.latest = now.Add(result.RequeueAfter)
		if t.earliest.IsZero() || t.latest.Before(t.earliest) {
			t.earliest = t.latest
		}
	}
	if wasDisplaced && !t.earliest.IsZero() {
		// The timer may have come due during the pass.
		return max(t.earliest.Sub(now), time.Nanosecond)
	}
	return result.RequeueAfter
}
