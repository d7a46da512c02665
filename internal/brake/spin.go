package brake

import "time"

// reportedDelay is the wait from which a spin is reported. A stream of adds from
// outside may look like a spin at first, but its next add ends the wait.
const reportedDelay = time.Second

// A spin counts the adds of a request that no event asked for, as a debt that time pays off.
type spin struct {
	debt time.Duration
	// servedAt is when the first pass after the latest such add began. It is zero until then.
	servedAt time.Time
	// waiting is set while that add is delayed, and delay is by how much.
	waiting bool
	delay   time.Duration
	// calledBack is set if something else than the worker made that add, or one that joined it.
	calledBack bool
	// endReport is set once the spin has been reported.
	endReport func()
	// trail outlasts a refill of the budget. It is nil until the request has written.
	trail *trail
}

func (s *spin) served() {
	if s.waiting = false; s.servedAt.IsZero() {
		s.servedAt = time.Now()
	}
}

// isOver reports whether the request has been left alone for so long that its next add would not wait.
func (s *spin) isOver() bool {
	if s.servedAt.IsZero() {
		return false
	}
	idle := time.Since(s.servedAt)
	return idle >= s.debt || s.delay > 0 && idle > 2*refillInterval
}

// addUnasked deals with an add that stands for no event, and that has no delay to speak of.
func (r *request) addUnasked(add Add) {
	s := &r.spin
	if s.waiting && !add.ByWorker && s.calledBack {
		// A loop feeds itself once a pass, so a second add comes from someone else.
		r.endSpin()
		r.enqueue(add)
		return
	}
	subject := r.controller.subject(r.name)
	limits := r.controller.brake.limits(subject.kind())
	if first := s.debt == 0; first || !s.servedAt.IsZero() {
		// Adds before one pass are one, as they are in the queue.
		if !first {
			s.debt = max(0, s.debt-time.Since(s.servedAt))
		}
		s.debt += refillInterval
		s.servedAt, s.calledBack = time.Time{}, false
		if s.waiting = s.debt > limits.allowance(); s.waiting {
			s.debt, s.delay = limits.allowance(), limits.nextDelay(s.delay)
			r.reportSpin(subject, limits)
		} else {
			s.calmDown()
		}
	}
	s.calledBack = s.calledBack || !add.ByWorker
	if !s.waiting {
		r.enqueue(add)
		return
	}
	r.next.added = true
	add.Enqueue(s.delay)
}

func (r *request) reportSpin(subject subject, limits Limits) {
	s, reports := &r.spin, r.controller.brake.reports
	if s.delay < min(reportedDelay, limits.MaxDelay) {
		return
	}
	if s.endReport == nil {
		s.endReport = reports.spin(subject, r.name)
	}
	reports.countDelayed(r.controller.name, causeSpin)
}

func (s *spin) calmDown() {
	if s.endReport != nil {
		s.endReport()
	}
	s.delay, s.endReport = 0, nil
}

// endSpin refills the budget, and ends the wait if there is one.
func (r *request) endSpin() {
	if r.spin.waiting {
		r.controller.wake(r.name)
	}
	r.spin.calmDown()
	r.spin = spin{trail: r.spin.trail}
}
