package ledger

import "time"

// RefillInterval is how long an object takes to earn back one write.
const RefillInterval = 5 * time.Second

// A pace counts the writes that changed an object, as a debt that time pays off.
type pace struct{ paidAt, lastChange time.Time }

func (p *pace) change(now time.Time) {
	if p.paidAt.Before(now) {
		p.paidAt = now
	}
	p.paidAt, p.lastChange = p.paidAt.Add(RefillInterval), now
}

// A Pace is how fast this process has been changing an object.
type Pace struct {
	OverBudget bool
	LastChange time.Time
	// Own is set if the version that was asked about is, or may well be, the
	// result of this process's own write.
	Own bool
}

// Pace measures o against a budget of that many writes. It also does the work of [Ledger.Saw].
func (l *Ledger) Pace(o Object, budget int) Pace {
	s := l.lock(o.Key)
	defer s.Unlock()
	slot := s.slots[o.Key]
	r := slot.saw(o)
	if r == nil {
		return Pace{}
	}
	// Debt beyond the budget is forgiven, or a long loop would be paid for long
	// after it had ended.
	allowance := time.Duration(budget) * RefillInterval
	if limit := r.pace.lastChange.Add(allowance + RefillInterval); r.pace.paidAt.After(limit) {
		r.pace.paidAt = limit
	}
	return Pace{
		OverBudget: time.Until(r.pace.paidAt) > allowance,
		LastChange: r.pace.lastChange,
		// An event can overtake the response to its write.
		Own: o.ResourceVersion == r.resourceVersion || len(slot.inFlight) > 0,
	}
}
