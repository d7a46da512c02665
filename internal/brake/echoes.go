package brake

import (
	"slices"
	"time"

	"github.com/statusquo/statusquo/internal/ledger"
)

const (
	minRepeats = 3
	firstHold  = 250 * time.Millisecond
	// maxHeld is how many updates of an object are held apart, so that a predicate still
	// sees A, B, A. Further ones are merged into the last.
	maxHeld = 4
	// followsWithin is how soon after held echoes a pass must begin, to count as started by them.
	followsWithin = 2 * time.Second
)

// echoes is the state of the first rule: a repeating echo is delivered late.
type echoes struct {
	// repeats counts the passes in a row with a repeating echo. lastPass is the ID of the last.
	repeats  int
	lastPass uint64
	// wait is how long echoes were last held.
	wait time.Duration

	// One timer delivers all that is held, so that it starts one pass. It is nil if nothing is.
	held  []*hold
	timer *time.Timer
	// delivered is when a wait ran out, or zero if a pass has begun since.
	delivered time.Time
	// hadOtherPasses is set if events started passes during the wait. The controller
	// may then not react to its echoes at all, since predicates come after the brake.
	hadOtherPasses bool
}

// A hold is the echoes of one object that one handler has yet to get.
type hold struct {
	watch  *Watch
	key    ledger.Key
	object *object
	events []Event
}

func (e *echoes) count(pass uint64) {
	if pass > e.lastPass {
		e.lastPass = pass
		e.repeats++
	}
}

func (e *echoes) areOverBudget(limits Limits) bool {
	return e.repeats >= max(minRepeats, limits.Budget/10)
}

func (e *echoes) wereJustDelivered(now time.Time) bool { return now.Sub(e.delivered) < followsWithin }

func (e *echoes) startAfresh() {
	e.repeats = 0
	e.wait = 0
	e.release()
}

// release has all that is held delivered at once.
func (e *echoes) release() {
	if held := e.endWait(); len(held) > 0 {
		go deliver(held)
	}
}

func (e *echoes) endWait() []*hold {
	held := e.held
	e.held = nil
	if e.timer != nil {
		e.timer.Stop()
		e.timer = nil
	}
	return held
}

func deliver(held []*hold) {
	for _, h := range held {
		h.watch.due(h.key)
	}
}

// releaseIfLeftAlone is for the end of a pass.
func (r *request) releaseIfLeftAlone() {
	if slices.ContainsFunc(r.echoes.held, func(h *hold) bool { return h.object.wasLeftAlone() }) {
		r.echoes.release()
	}
}

// noteCauseForEchoes reports the loop if held echoes have started the pass that begins now.
func (r *request) noteCauseForEchoes(now time.Time, cause cause) {
	e := &r.echoes
	if e.wereJustDelivered(now) && !e.hadOtherPasses {
		reports := r.controller.brake.reports
		reports.countDelay(r, causeEmptyEcho)
		reports.loop(r, ruleEchoes)
	}
	if len(e.held) > 0 && cause == byNews {
		e.hadOtherPasses = true
	}
	echoesStartedNoPass := !e.delivered.IsZero() && !e.wereJustDelivered(now)
	if echoesStartedNoPass && cause == byNews {
		e.startAfresh()
	}
	e.delivered = time.Time{}
}

// hold keeps an echo from the handler. In observe mode it keeps only the time.
func (w *Watch) hold(o *object, e Event) {
	b := w.brake
	b.reports.countHeld(w.kind)

	h := w.held[e.Key]
	if h == nil {
		h = &hold{watch: w, key: e.Key, object: o}
		if w.held == nil {
			w.held = map[ledger.Key]*hold{}
		}
		w.held[e.Key] = h
		o.writer.addHold(h, b.config.Refresh(w.kind))
	}
	switch {
	case b.config.ObserveOnly:
	case len(h.events) < maxHeld:
		h.events = append(h.events, e)
	default:
		h.events[maxHeld-1].New = e.New
	}
}

// addHold starts the next wait, unless one is running.
func (r *request) addHold(h *hold, longest time.Duration) {
	b := r.controller.brake
	e := &r.echoes
	e.held = append(e.held, h)
	if e.timer != nil {
		return
	}
	// If events kept the controller busy anyway, a longer wait would only make news late for its other requests.
	if !e.hadOtherPasses {
		e.wait *= 2
	}
	e.hadOtherPasses = false
	e.wait = min(max(e.wait, firstHold), longest)
	e.timer = time.AfterFunc(e.wait, func() {
		b.mu.Lock()
		held := e.endWait()
		e.delivered = time.Now()
		b.mu.Unlock()
		deliver(held)
	})
}

// take removes the hold on an object, and returns its events.
func (w *Watch) take(key ledger.Key) []Event {
	h := w.held[key]
	if h == nil {
		return nil
	}
	delete(w.held, key)
	if len(w.held) == 0 {
		w.held = nil
	}
	e := &h.object.writer.echoes
	e.held = slices.DeleteFunc(e.held, func(other *hold) bool { return other == h })
	if len(e.held) == 0 {
		e.endWait()
	}
	return h.events
}
