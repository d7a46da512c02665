package brake

import "time"

const (
	firstSpacing = time.Second
	// maxDoublings raises the budget to about where the third rule begins.
	maxDoublings = 5
	// waitsBeforeReport tells a loop from a steady outside source, whose next add cuts the second wait short.
	waitsBeforeReport = 2
)

// unasked is the state of the second rule: passes that nothing asked for are spaced out.
type unasked struct {
	count int
	// last is when the last of those passes began, and spacing is how long after that the next may.
	last    time.Time
	spacing time.Duration
	// isWaiting is set while a pass is being delayed.
	isWaiting bool
	// fullWaits counts the waits of this series that no add has ended.
	fullWaits uint8
	// doublings counts the waits that an add has ended. It outlasts the series.
	doublings uint8
}

func (u *unasked) next() time.Time { return u.last.Add(u.spacing) }

func (u *unasked) startAfresh() { *u = unasked{doublings: u.doublings} }

// waitIfUnasked counts a pass that would begin now, and returns how long it must wait.
func (r *request) waitIfUnasked(now time.Time, cause cause) time.Duration {
	u := &r.unasked
	b := r.controller.brake
	switch {
	case cause == byNews:
		u.startAfresh()
		return 0
	case u.isWaiting:
		u.endWait(now, cause)
		return 0
	case cause != byNothing:
		return 0
	}

	if !r.mayBeCalledBack(now) {
		u.startAfresh()
	}
	wait := u.add(now, r.controller.limits())
	if wait == 0 {
		return 0
	}
	b.reports.countDelay(r, causeSpin)
	if u.fullWaits == waitsBeforeReport {
		b.reports.loop(r, ruleUnasked)
	}
	if b.config.ObserveOnly {
		u.endWait(now, byTimer)
		return 0
	}
	return wait
}

// mayBeCalledBack reports whether the last pass may have caused an unasked one that
// would begin now. Without a sign of that, it is more likely an event of a channel source.
func (r *request) mayBeCalledBack(now time.Time) bool {
	followsAtOnce := now.Sub(r.ended) < firstSpacing
	return followsAtOnce || r.hasHeardOf(callbackTopic(r.subject()))
}

// add counts an unasked pass, and returns how long it must wait.
func (u *unasked) add(now time.Time, limits Limits) time.Duration {
	u.count++
	if u.count > limits.Budget<<u.doublings {
		u.spacing = min(max(2*u.spacing, firstSpacing), limits.MaxDelay)
	}
	if wait := u.next().Sub(now); wait > 0 {
		u.isWaiting = true
		return wait
	}
	u.last = now
	return 0
}

// endWait is for the pass after a delayed one. If it comes early and nothing explains it,
// something else adds to the queue, so this is no loop.
func (u *unasked) endWait(now time.Time, cause cause) {
	hasAnotherSource := cause == byNothing && now.Before(u.next())
	if hasAnotherSource {
		u.doublings = min(u.doublings+1, maxDoublings)
		u.startAfresh()
		return
	}
	u.fullWaits = min(u.fullWaits+1, waitsBeforeReport)
	u.isWaiting = false
	u.last = now
}
