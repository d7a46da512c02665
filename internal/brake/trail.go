package brake

import (
	"slices"
	"time"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

const (
	// maxStates is the longest cycle of states in which a spin is recognised.
	maxStates = 16
	// maxWritten is the most objects that a spin can write to, and still be recognised.
	maxWritten = 1024
)

// A trail is what a request has written since it first came back unasked. It tells
// work that gets somewhere from a spin.
type trail struct {
	// Any time since began counts as a restamp. If only the present one did, a stamp
	// would turn into news while the request waits.
	began time.Time
	// states holds the latest that own writes have brought the objects to.
	states []jsontree.Digest
	// written holds the resourceVersion of the latest write to each object, or "" if none had one.
	written map[ledger.Key]string
	// churn follows the writes of passes that a callback has asked for.
	churn churn
}

// trail returns nil if the request does not come back unasked.
func (r *request) trail() *trail {
	if r.spin.trail == nil && r.spin.debt > 0 {
		limits := r.controller.brake.limits(r.controller.subject(r.name).kind())
		r.spin.trail = &trail{began: time.Now(), written: map[ledger.Key]string{}, churn: newChurn(limits.quietPeriod())}
	}
	return r.spin.trail
}

// endSpinIfNews ends the spin, unless e is an own write that gets nowhere.
func (r *request) endSpinIfNews(e *Event) {
	t := r.trail()
	if t == nil {
		return
	}
	if e.isMetadataOnly() || !e.origin.own {
		r.endSpin()
		return
	}
	state, err := stateOf(e, t.began)
	if err == nil && slices.Contains(t.states, state) {
		return
	}
	t.states = append(t.states[max(0, len(t.states)+1-maxStates):], state)
	// In a perpetual diff each cloud update calls back, and may bring a new etag. A
	// request that requeues itself is not suspected: that is how to run a long state machine.
	if r.spin.calledBack && t.churn.explains(e) && !r.controller.brake.movesOn(e, &t.churn) {
		return
	}
	r.endSpin()
}

// movesOn reports whether a field that churns may tell how far some work has got.
func (b *Brake) movesOn(e *Event, c *churn) bool {
	for _, changes := range c.churning() {
		switch diagnose.Explain(e.Kind, b.config.Cleaner, nil, changes).Diagnosis {
		case diagnose.Progress, diagnose.Counter, diagnose.GrowingValue:
			return true
		default:
		}
	}
	return false
}

// endSpinIfProgress ends the spin if a write that succeeded is the first to its object,
// as in a batch, or has changed an object whose events cannot show how.
func (r *request) endSpinIfProgress(key ledger.Key, outcome ledger.Outcome) {
	t := r.trail()
	if t == nil {
		return
	}
	last, known := t.written[key]
	if known && (outcome.ResourceVersion == "" || outcome.ResourceVersion == last) {
		return
	}
	if len(t.written) == maxWritten {
		clear(t.written)
	}
	t.written[key] = outcome.ResourceVersion
	if !known || !r.controller.brake.budgets.isWatched(outcome.UID) {
		r.endSpin()
	}
}
