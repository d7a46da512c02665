package brake

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/ledger"
)

// A Watch is the brake's view of one event handler. Its methods must not be called concurrently.
type Watch struct {
	brake *Brake
	// controller is nil if the handler is not known to be any controller's. Its events are then never held.
	controller *Controller
	kind       schema.GroupKind
	due        func(ledger.Key)

	held map[ledger.Key]*hold
}

// NewWatch returns the view of a handler that is not known to be any controller's.
func (b *Brake) NewWatch() *Watch { return &Watch{brake: b} }

// NewWatch returns the view of one of c's handlers. When the held echoes of an object are
// to be delivered, due is called on another goroutine, and should call [Watch.Take].
func (c *Controller) NewWatch(resource schema.GroupResource, kind schema.GroupKind, due func(ledger.Key)) *Watch {
	c.brake.mu.Lock()
	defer c.brake.mu.Unlock()

	if len(c.watched) == 0 {
		// This is a guess, until a pass gets the object that its request names.
		c.subject = resource
	}
	c.watched[resource] = kind
	return &Watch{brake: c.brake, controller: c, kind: kind, due: due}
}

// Admit decides whether e is held. If it is not, the caller must deliver the updates in
// earlier, which were held before, and then e.
func (w *Watch) Admit(e Event) (earlier []Event, isHeld bool) {
	b := w.brake
	// The comparison is slow, so it runs between two turns of the lock, and e is attributed in each.
	var compared *change
	if past, needsComparison := w.claim(e); needsComparison {
		compared = changeOf(e, w.kind, b.config.Noise(w.kind), past)
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.off {
		return w.take(e.Key), false
	}
	o, echoOf := w.attribute(e)
	if echoOf != nil && !echoOf.isJudged {
		o.judge(echoOf, compared)
	}
	if echoOf == nil || !echoOf.repeats {
		b.noteNews(w.controller, e.Key)
	}
	if e.Gone() != nil {
		w.forget(e.Key)
	}

	isRepeatingEcho := echoOf != nil && echoOf.repeats && echoOf.pass != 0
	if isRepeatingEcho && o.writer.echoes.areOverBudget(b.limits(w.kind)) {
		w.hold(o, e)
		return nil, !b.config.ObserveOnly
	}
	return w.take(e.Key), false
}

// claim ties e to its write, and reports whether it is an echo that no handler has
// judged. If so, it returns what the comparison needs.
func (w *Watch) claim(e Event) (past history, needsComparison bool) {
	w.brake.mu.Lock()
	defer w.brake.mu.Unlock()

	o, echoOf := w.attribute(e)
	if echoOf == nil || echoOf.isJudged {
		return history{}, false
	}
	return history{versions: o.versions(), passBefore: o.passBefore}, true
}

// written returns the record of an object that the watch's own controller writes, or nil.
func (w *Watch) written(key ledger.Key) *object {
	if o := w.brake.objects[key]; o != nil && o.writer.controller == w.controller {
		return o
	}
	return nil
}

// attribute returns the write that e is the echo of, if the first two rules are to judge
// it, and the record of its object. If someone else made the change, it ends the series.
func (w *Watch) attribute(e Event) (*object, *write) {
	o := w.written(e.Key)
	if o == nil || e.isResync() || e.isMetadataOnly() {
		return nil, nil
	}
	var echoOf *write
	if e.isUpdate() {
		echoOf = o.claim(e.New.GetResourceVersion())
	}
	switch {
	case echoOf == nil:
		o.changedByOthers()
		return nil, nil
	case echoOf.isLate:
		return nil, nil
	case o.wasLeftAlone() && echoOf.pass < o.writer.since:
		// The series has ended since that write.
		return nil, nil
	default:
		return o, echoOf
	}
}

// judge notes whether the echo of a write repeats. compared is nil if that cannot be told.
func (o *object) judge(echoOf *write, compared *change) {
	r := o.writer
	o.hasEchoes = true
	echoOf.isJudged = true
	echoOf.repeats = compared != nil && o.remember(compared.digest)

	r.change = nil
	if echoOf.repeats || r.rate.IsHalfEmpty(time.Now()) {
		r.change = compared
	}
	switch {
	case !echoOf.repeats:
		r.startAfresh()
		// Earlier echoes can now only be delivered, so their writes need not take up memory.
		o.writes = slices.DeleteFunc(o.writes, func(w *write) bool { return w.isJudged && w != echoOf })
	case echoOf.pass == 0:
		// To the first rule, a write from outside the passes is someone else's.
		r.echoes.startAfresh()
	default:
		r.echoes.count(echoOf.pass)
	}
}

// forget lets go of what is remembered about a deleted object.
func (w *Watch) forget(key ledger.Key) {
	b := w.brake
	if w.written(key) != nil {
		delete(b.objects, key)
	}
	if w.controller == nil || w.controller.subject != key.Resource {
		return
	}
	request := requestKey{w.controller, nameOf(key)}
	delete(b.polls, request.digest())
	if r := b.requests[request]; r != nil {
		r.timers.earliest = time.Time{}
	}
}

// Take returns the held updates of an object, oldest first, for the caller to deliver.
func (w *Watch) Take(key ledger.Key) []Event {
	w.brake.mu.Lock()
	defer w.brake.mu.Unlock()
	return w.take(key)
}
