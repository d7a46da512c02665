package brake

import (
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/ledger"
)

const (
	// maxVersions is how many of an object's latest own writes can be recognised.
	maxVersions = 16
	// responseWait bounds the wait for a response that its watch event has overtaken.
	responseWait = 250 * time.Millisecond
	// budgetLife is how long a paid-off budget is kept, to recognise late events.
	budgetLife = time.Minute
)

// budgets counts, for each object, the writes of this process that changed it.
type budgets struct {
	mu       sync.Mutex
	objects  map[types.UID]*budget
	inFlight map[ledger.Key][]*write
	// clock orders writes and events.
	clock uint64
}

// A budget is a debt that each write adds to, and that time pays off.
type budget struct {
	paidAt, lastChange time.Time
	// versions holds the latest own writes, oldest first.
	versions []version
	// seen is the resourceVersion of the newest event, which came at seenAt on the clock.
	seen   string
	seenAt uint64
}

// A version is the result of a write of this process.
type version struct {
	resourceVersion string
	prompt          prompt
}

// A write is in flight until ended is closed.
type write struct {
	causes causes
	sentAt uint64
	ended  chan struct{}
}

// An origin is what the budgets know about an event.
type origin struct {
	// own is set if this process made the change, or may have.
	own bool
	// prompt is that of an own write.
	prompt prompt
	// written is set if this process has lately written to the object.
	written    bool
	overBudget bool
}

func (bs *budgets) sending(key ledger.Key, causes causes) func(ledger.Outcome) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	bs.clock++
	w := &write{causes: causes, sentAt: bs.clock, ended: make(chan struct{})}
	bs.inFlight[key] = append(bs.inFlight[key], w)
	return func(outcome ledger.Outcome) {
		bs.mu.Lock()
		defer bs.mu.Unlock()
		defer close(w.ended)
		if bs.inFlight[key] = slices.DeleteFunc(bs.inFlight[key], func(other *write) bool { return other == w }); len(bs.inFlight[key]) == 0 {
			delete(bs.inFlight, key)
		}
		if outcome.ResourceVersion == "" {
			return
		}
		if bs.objects[outcome.UID] == nil {
			bs.objects[outcome.UID] = &budget{}
		}
		bs.objects[outcome.UID].charge(w, outcome.ResourceVersion)
	}
}

func (b *budget) charge(w *write, resourceVersion string) {
	if _, repeated := b.find(resourceVersion); repeated || resourceVersion == b.seen && b.seenAt < w.sentAt {
		return // The write changed nothing.
	}
	if len(b.versions) == maxVersions {
		b.versions = slices.Delete(b.versions, 0, 1)
	}
	b.versions = append(b.versions, version{resourceVersion, w.causes.prompt})
	now := time.Now()
	b.lastChange = now
	if b.paidAt.Before(now) {
		b.paidAt = now
	}
	// A pass that only a timer started is the controller's own schedule, not a loop.
	if !w.causes.onlyTimer() {
		b.paidAt = b.paidAt.Add(refillInterval)
	}
}

func (b *budget) find(resourceVersion string) (version, bool) {
	for _, v := range b.versions {
		if v.resourceVersion == resourceVersion {
			return v, true
		}
	}
	return version{}, false
}

// originOf tells who made the change in e. An event can overtake the response to its
// write. If mayWait is set and the object is over budget, where a mistake could hold
// a user's edit, originOf waits a moment for that response.
func (bs *budgets) originOf(e *Event, limits Limits, mayWait bool) origin {
	o, unanswered := bs.lookUp(e, limits)
	if unanswered == nil || !o.overBudget || !mayWait {
		return o
	}
	timeout := time.NewTimer(responseWait)
	defer timeout.Stop()
	for _, w := range unanswered {
		select {
		case <-w.ended:
		case <-timeout.C:
			return o
		}
	}
	if o, unanswered = bs.lookUp(e, limits); unanswered != nil {
		o.own, o.prompt = false, prompt{} // These writes began after the event.
	}
	return o
}

// lookUp also returns the writes in flight, if one of them may have caused e.
func (bs *budgets) lookUp(e *Event, limits Limits) (o origin, unanswered []*write) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	resourceVersion := e.New.GetResourceVersion()
	if b := bs.objects[e.New.GetUID()]; b != nil {
		if !ledger.AtLeast(b.seen, resourceVersion) {
			bs.clock++
			b.seen, b.seenAt = resourceVersion, bs.clock
		}
		// Debt beyond the budget is forgiven, or a long loop would be paid for long after it had ended.
		if limit := b.lastChange.Add(limits.allowance() + refillInterval); b.paidAt.After(limit) {
			b.paidAt = limit
		}
		o.written, o.overBudget = true, time.Until(b.paidAt) > limits.allowance()
		if v, found := b.find(resourceVersion); found {
			o.own, o.prompt = true, v.prompt
			return o, nil
		}
	}
	if writes := bs.inFlight[e.Key]; len(writes) > 0 {
		o.own, o.prompt = true, writes[0].causes.prompt
		return o, slices.Clone(writes)
	}
	return o, nil
}

// lastChange returns when this process last changed the object, or the zero time.
func (bs *budgets) lastChange(uid types.UID) time.Time {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	if b := bs.objects[uid]; b != nil {
		return b.lastChange
	}
	return time.Time{}
}

// isWatched reports whether an event has come of an object that this process has written.
func (bs *budgets) isWatched(uid types.UID) bool {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	b := bs.objects[uid]
	return b != nil && b.seen != ""
}

func (bs *budgets) forget(uid types.UID) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	delete(bs.objects, uid)
}

func (bs *budgets) sweep() {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	maps.DeleteFunc(bs.objects, func(_ types.UID, b *budget) bool {
		// Only an event caps the debt, so one that nothing watches must not count.
		return time.Since(b.lastChange) > budgetLife && (b.seen == "" || time.Since(b.paidAt) > 0)
	})
}
