package brake

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// maxHeld keeps enough transitions for a predicate to see A, B, A.
const maxHeld = 16

// A Holder stands in front of one event handler, and holds the events of objects
// that are over budget and churn. Events of one object leave it in order.
type Holder struct {
	brake *Brake
	due   func(types.UID)

	mu       sync.Mutex
	episodes map[types.UID]*episode
}

// An episode is one handler's view of an object that has gone over its budget.
type episode struct {
	limits Limits
	churn  churn
	// endReport is set from the first event that is held.
	endReport func()
	held      []*Event
	delay     time.Duration
	// timer runs while events are held.
	timer *time.Timer
}

// NewHolder returns a holder, which calls due when an object's events have been
// held long enough. The caller then collects them with [Holder.Take].
func (b *Brake) NewHolder(due func(types.UID)) *Holder {
	h := &Holder{brake: b, due: due, episodes: map[types.UID]*episode{}}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.holders[h] = true
	return h
}

// Admit returns the events to deliver now: none if e is held, and otherwise those
// that were held of the same object, followed by e.
func (h *Holder) Admit(e *Event) []*Event {
	b := h.brake
	if gone := e.Gone(); gone != nil {
		b.forget(e.name(), gone.GetUID())
		held := h.end(gone.GetUID())
		for _, earlier := range held {
			earlier.outlived = true
		}
		return append(held, e)
	}
	if b.active() && e.isChange() {
		e.origin = b.budgets.originOf(e, b.limits(e.Kind), !b.config.ObserveOnly)
		for _, r := range b.requestsAffectedBy(e) {
			r.saw(e)
		}
		if e.origin.overBudget && h.holds(e) {
			return nil
		}
	}
	return append(h.Take(e.New.GetUID()), e)
}

func (h *Holder) holds(e *Event) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	b, uid := h.brake, e.New.GetUID()
	if !b.active() {
		return false // It stopped meanwhile, so nothing would release the event.
	}
	ep := h.episodes[uid]
	if ep == nil {
		limits := b.limits(e.Kind)
		ep = &episode{limits: limits, churn: newChurn(limits.quietPeriod())}
		h.episodes[uid] = ep
	}
	if !ep.churn.explains(e) {
		return false
	}
	if ep.endReport == nil {
		ep.endReport = b.reports.churn(e, ep.churn.takeSamples())
	}
	b.reports.countHeld(e.Kind)
	if b.config.ObserveOnly {
		return false
	}
	switch len(ep.held) {
	case 0:
		ep.delay = ep.limits.nextDelay(ep.delay)
		ep.timer = time.AfterFunc(ep.delay, func() { h.due(uid) })
		ep.held = []*Event{e}
	case maxHeld:
		ep.held[maxHeld-1].New = e.New
	default:
		ep.held = append(ep.held, e)
	}
	return true
}

// Take returns the events that are held of an object, oldest first.
func (h *Holder) Take(uid types.UID) []*Event {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.episodes[uid].take()
}

// take accepts a nil episode.
func (ep *episode) take() []*Event {
	if ep == nil || len(ep.held) == 0 {
		return nil
	}
	held := ep.held
	ep.timer.Stop()
	ep.held, ep.timer = nil, nil
	return held
}

// end ends an object's episode, if it has one, and returns what was held.
func (h *Holder) end(uid types.UID) []*Event {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.endLocked(uid)
}

func (h *Holder) endLocked(uid types.UID) []*Event {
	ep := h.episodes[uid]
	if ep != nil && ep.endReport != nil {
		ep.endReport()
	}
	delete(h.episodes, uid)
	return ep.take()
}

// Close drops what is held, for a handler that has been removed.
func (h *Holder) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for uid := range h.episodes {
		h.endLocked(uid)
	}
	h.brake.mu.Lock()
	defer h.brake.mu.Unlock()
	delete(h.brake.holders, h)
}

// sweep ends the episodes of objects that have become quiet. Once the brake has
// stopped it ends them all, after their events have been collected.
func (h *Holder) sweep(stopped bool) {
	var holding []types.UID
	h.mu.Lock()
	for uid, ep := range h.episodes {
		switch {
		case len(ep.held) > 0:
			holding = append(holding, uid)
		case stopped || time.Since(h.brake.budgets.lastChange(uid)) > ep.limits.quietPeriod():
			h.endLocked(uid)
		}
	}
	h.mu.Unlock()
	if stopped {
		for _, uid := range holding {
			h.due(uid)
			h.end(uid)
		}
	}
}
