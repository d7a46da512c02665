package brake

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/ledger"
)

// maxReads is how many objects of a pass are told apart. Further reads count as lists.
const maxReads = 16

// A Pass is one call of Reconcile.
type Pass struct {
	controller *Controller
	id         uint64
	began      time.Time

	// request is nil if the brake does not follow this pass.
	request *request
	// reads holds what the pass has read. The key of a list has no name.
	reads []ledger.Key
	wrote bool
}

// A Result is what a pass has asked of the work queue.
type Result struct {
	RequeueAfter time.Duration
	// Retries is set if the queue's rate limiter brings the next pass, as after an error.
	Retries bool
}

// NewPass returns a pass, and the context that ties reads and writes to it.
func (c *Controller) NewPass(ctx context.Context) (*Pass, context.Context) {
	p := &Pass{controller: c, id: lastID.Add(1)}
	return p, ledger.WithReconcile(ctx, ledger.Reconcile{Controller: c.id, ID: p.id})
}

// Begin returns 0 if the pass may run for the named request, and [Pass.End] must then
// follow. Otherwise it returns the RequeueAfter to answer with.
func (p *Pass) Begin(name types.NamespacedName) time.Duration {
	b := p.controller.brake
	defer b.reports.flush()
	b.mu.Lock()
	defer b.mu.Unlock()

	r := b.requestFor(requestKey{p.controller, name})
	if r == nil {
		return 0
	}
	now := time.Now()
	cause := r.causeOfPass(now)
	if cause == byNews {
		r.retries = 0
	}
	isOnSchedule := r.isOnSchedule(now)

	wait := r.waitForRate(now, cause)
	if wait == 0 {
		wait = r.waitIfUnasked(now, cause)
	}
	if wait > 0 {
		return r.timers.displace(now, wait)
	}

	if isOnSchedule {
		// All that earlier passes wrote now counts as left alone.
		r.since = p.id
		r.startAfresh()
	}
	r.countForRate(now)
	r.noteCauseForEchoes(now, cause)
	r.timers.passBegins(now)
	p.began = now
	r.isRunning = true
	p.request = r
	b.running[p.id] = p
	return 0
}

// requestFor returns nil if the request is not to be followed.
func (b *Brake) requestFor(key requestKey) *request {
	if r := b.requests[key]; r != nil {
		return r
	}
	poll := b.polls[key.digest()]
	delete(b.polls, key.digest())
	if b.off || len(b.requests)+len(b.polls) >= maxRecords {
		return nil
	}
	r := &request{requestKey: key, sinceWrite: writesWithin, timers: timers{earliest: poll}}
	b.requests[key] = r
	return r
}

// End returns the RequeueAfter to answer with. It differs from the result's only to
// restore a timer that an earlier delay has displaced.
func (p *Pass) End(result Result) time.Duration {
	b := p.controller.brake
	b.mu.Lock()
	defer b.mu.Unlock()

	r := p.request
	if r == nil {
		return result.RequeueAfter
	}
	delete(b.running, p.id)
	r.isRunning = false
	r.ended = time.Now()
	if result.Retries {
		r.retries++
	} else {
		r.retries = 0
	}

	r.wasTurnedAway = r.read && len(p.reads) == 0 && !p.wrote
	if !r.wasTurnedAway {
		r.began = p.began
		r.read = len(p.reads) > 0
		r.sinceWrite = min(r.sinceWrite+1, writesWithin)
		if p.wrote {
			r.sinceWrite = 0
		}
		r.topics = p.topics()
		r.since = p.id
		r.releaseIfLeftAlone()
	}
	return r.timers.passEnds(r.ended, result)
}

// Reading notes a get, or a list if key has no name.
func (b *Brake) Reading(ctx context.Context, key ledger.Key) {
	id := ledger.ReconcileOf(ctx).ID
	b.mu.Lock()
	defer b.mu.Unlock()

	p := b.passOf(id, key)
	if p == nil {
		return
	}
	getsSubject := len(p.reads) == 0 && nameOf(key) == p.request.name
	if getsSubject && p.controller.watches(key.Resource) {
		p.controller.subject = key.Resource
	}
	if len(p.reads) >= maxReads && !slices.Contains(p.reads, key) {
		key = ledger.Key{Resource: key.Resource}
	}
	if !slices.Contains(p.reads, key) {
		p.reads = append(p.reads, key)
	}
}

// passOf returns the running pass that reads or writes key, or nil. id is 0 if the call's context names no pass.
func (b *Brake) passOf(id uint64, key ledger.Key) *Pass {
	if id != 0 {
		return b.running[id]
	}
	var found *Pass
	for _, p := range b.running {
		if p.request.name != nameOf(key) {
			continue
		}
		if found != nil {
			return nil
		}
		found = p
	}
	return found
}
