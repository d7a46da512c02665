package brake

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/ledger"
)

// requestLife is how long an idle request is remembered. It outlasts a lap of a long queue.
const requestLife = 30 * time.Minute

// A request is what the brake remembers of one key of one controller's queue.
type request struct {
	controller *Controller
	name       types.NamespacedName

	// mu guards the rest, and the request's passes.
	mu       sync.Mutex
	removed  bool
	lastUsed time.Time
	// next holds the causes of the coming pass.
	next    causes
	running *Pass
	// echoes has an entry for each object that the latest passes wrote to.
	echoes map[ledger.Key]*echoes
	// requeueAfter is that of the latest pass that wrote, and postponed is set if the
	// latest pass of all put its work off.
	requeueAfter time.Duration
	postponed    bool
	// failing is set from a failed write until a pass ends without one.
	failing bool
	// wakeAt is when the latest echo that was withheld is due, or zero.
	wakeAt time.Time
	spin   spin
}

// causes are the reasons for a pass.
type causes struct {
	// added is set if anything else than a timer asked for the pass.
	added  bool
	prompt prompt
}

func (c causes) onlyTimer() bool { return !c.added }

// enqueue carries out add without delay.
func (r *request) enqueue(add Add) { r.enqueueAfter(add, 0) }

func (r *request) enqueueAfter(add Add, delay time.Duration) {
	r.next.added = true
	switch {
	case add.Event != nil:
		r.next.prompt = r.next.prompt.join(r.promptOf(add.Event))
	case add.FromSource:
		r.next.prompt = prompt{hops: maxHops, unprovoked: true}
	}
	add.Enqueue(delay)
}

// saw is told of each change to an object that r wrote to or is about, whether or
// not a predicate lets it through.
func (r *request) saw(e *Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if echoes := r.echoes[e.Key]; echoes != nil {
		echoes.saw(e)
	}
	r.endSpinIfNews(e)
}

func (r *request) addForEvent(add Add) {
	if !add.Event.origin.own {
		r.endSpin()
	}
	if echoes := r.echoes[add.Event.Key]; echoes != nil && add.Event.isChange() {
		echoes.add(add)
		return
	}
	r.enqueue(add)
}

// sweep frees what has expired, or everything once the brake has stopped.
func (r *request) sweep(stopped bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if stopped || r.spin.isOver() {
		r.endSpin()
	}
	if r.spin.debt == 0 && time.Since(r.lastUsed) > 2*refillInterval {
		r.spin.trail = nil
	}
	if stopped || r.running == nil && time.Since(r.lastUsed) > requestLife && time.Since(r.wakeAt) > requestLife {
		for _, echoes := range r.echoes {
			echoes.drop()
		}
		r.next = causes{}
	}
	r.removeIfBlank()
}

func (r *request) removeIfBlank() {
	if r.removed || r.running != nil || r.next.added || len(r.echoes) > 0 || r.spin.debt > 0 || r.spin.trail != nil {
		return
	}
	r.removed = true
	b := r.controller.brake
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(r.controller.requests, r.name)
	delete(b.requests, r)
}

// A Pass is one call of a controller's Reconcile.
type Pass struct {
	request *request
	began   time.Time
	cause   causes

	// request.mu guards the rest.
	ended        bool
	wrote        bool
	requeueAfter time.Duration
	inFlight     int
	failed       bool
	// didMore is set if the pass may have done something that its echoes do not show.
	didMore bool
	// withheld is set once one of its echoes has been withheld.
	withheld bool
}

// noteProgress is for a pass that turns out to have really changed an object. The
// echo of another object may have come first, and been withheld.
func (p *Pass) noteProgress() {
	p.didMore = true
	if p.withheld {
		p.withheld = false
		p.request.wakeNow()
	}
}

// wakeNow makes up for an echo that was withheld.
func (r *request) wakeNow() {
	r.wakeAt, r.next.added = time.Time{}, true
	r.controller.wake(r.name)
}

// Begin notes that a worker has taken a request from the queue.
func (c *Controller) Begin(name types.NamespacedName) *Pass {
	r := c.lock(name)
	defer r.mu.Unlock()
	r.running = &Pass{request: r, began: time.Now(), cause: r.next}
	r.next = causes{}
	r.spin.served()
	return r.running
}

// End notes that the pass is over, and its result is in the queue.
func (p *Pass) End() {
	r := p.request
	r.mu.Lock()
	defer r.mu.Unlock()
	p.ended, r.running, r.failing, r.lastUsed = true, nil, p.failed, time.Now()
	if r.noteIfPostponed(p) && r.controller.Throttled {
		return // The reconciler has not run, so the pass says nothing about its loop.
	}
	p.didMore = p.didMore || p.inFlight > 0
	for _, echoes := range r.echoes {
		p.didMore = p.didMore || echoes.showProgressOf(p)
	}
	for _, echoes := range r.echoes {
		echoes.passEnded(p)
	}
	if p.failed && r.wakeAt.After(p.began) {
		// After a conflict, a controller may count on the newer version's event for
		// its next try. That event may be the echo that was withheld.
		r.wakeNow()
	}
	r.removeIfBlank()
}

// noteIfPostponed reports whether p only put its work off until the next pass, which
// then inherits its causes. That shows in a pass that follows one that wrote, writes
// nothing itself, and asks for another delay than the controller's usual one.
func (r *request) noteIfPostponed(p *Pass) bool {
	r.postponed = !r.postponed && len(r.echoes) > 0 && !p.wrote && p.requeueAfter > 0 && p.requeueAfter != r.requeueAfter
	if r.postponed {
		r.next = causes{added: r.next.added || p.cause.added, prompt: r.next.prompt.join(p.cause.prompt)}
	} else if p.wrote {
		r.requeueAfter = p.requeueAfter
	}
	return r.postponed
}

// Ended reports whether the pass is over.
func (p *Pass) Ended() bool {
	p.request.mu.Lock()
	defer p.request.mu.Unlock()
	return p.ended
}

// Request returns the name of what the pass reconciles.
func (p *Pass) Request() types.NamespacedName { return p.request.name }

// Controller returns the controller that runs the pass.
func (p *Pass) Controller() *Controller { return p.request.controller }

// A Waker adds one request to one controller's queue, past all predicates. It is comparable.
type Waker struct {
	controller *Controller
	request    types.NamespacedName
}

// Waker returns the waker of the pass's request.
func (p *Pass) Waker() Waker { return Waker{p.request.controller, p.request.name} }

// Wake adds the request, whichever object it is to write to.
func (w Waker) Wake(ledger.Object) { w.controller.wake(w.request) }

// Owns reports whether p is a pass of one of b's controllers. p may be nil.
func (b *Brake) Owns(p *Pass) bool { return p != nil && p.request.controller.brake == b }

// causes accepts a nil pass. A write outside any pass may be part of a loop.
func (p *Pass) causes() causes {
	if p == nil {
		return causes{added: true}
	}
	return p.cause
}

func (p *Pass) sending(key ledger.Key) func(ledger.Outcome) {
	r := p.request
	r.mu.Lock()
	defer r.mu.Unlock()
	if p.ended {
		return func(ledger.Outcome) {} // A goroutine has outlived the pass that started it.
	}
	p.wrote = true
	p.inFlight++
	written := r.echoesOf(key).writesOf(p)
	return func(outcome ledger.Outcome) {
		r.mu.Lock()
		defer r.mu.Unlock()
		p.inFlight--
		switch {
		case p.ended, outcome.AlreadyDone:
		case outcome.Failed:
			p.failed, r.failing = true, true
		case outcome.ResourceVersion == "":
			p.didMore = true // It deleted the object, or used another subresource.
			r.endSpinIfProgress(key, outcome)
		default:
			written.uid, written.versions = outcome.UID, append(written.versions, outcome.ResourceVersion)
			r.endSpinIfProgress(key, outcome)
		}
	}
}
