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

// OverBudget reports whether this process has changed o more often than a
// budget of that many writes allows, and when it last did.
func (l *Ledger) OverBudget(o Object, budget int) (over bool, lastChange time.Time) {
	s := l.lock(o.Key)
	defer s.Unlock()
	r := s.slots[o.Key].record(o.UID, o.Scope)
	if r == nil {
		return false, time.Time{}
	}
	// Debt beyond the budget is forgiven, or a long loop would be paid for long
	// after it had ended.
	allowance := time.Duration(budget) * RefillInterval
	if limit := r.pace.lastChange.Add(allowance + RefillInterval); r.pace.paidAt.After(limit) {
		r.pace.paidAt = limit
	}
	return time.Until(r.pace.paidAt) > allowance, r.pace.lastChange
}
