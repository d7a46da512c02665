package brake

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/ledger"
)

// A handler stands between an informer and one of its handlers.
type handler struct {
	brake  *Brake
	next   toolscache.ResourceEventHandler
	kind   schema.GroupKind
	limits Limits
	source *source
	// registration is guarded by brake.mu.
	registration toolscache.ResourceEventHandlerRegistration

	// delivering is held from the decision about an event until next has
	// returned, which keeps events in order and one at a time.
	delivering sync.Mutex
	// mu is never held while next runs, so next may remove its own registration.
	mu       sync.Mutex
	episodes map[types.UID]*episode
	// released is set once nothing is held any more, and closed once nothing is delivered.
	released, closed bool
}

func (h *handler) ledgerObject(obj client.Object) ledger.Object {
	key := ledger.Key{Resource: h.source.resource, Namespace: obj.GetNamespace(), Name: obj.GetName()}
	return ledger.Object{Key: key, Scope: h.brake.Scope, UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion()}
}

func (h *handler) OnAdd(obj any, isInInitialList bool) {
	h.delivering.Lock()
	defer h.delivering.Unlock()
	h.next.OnAdd(obj, isInInitialList)
}

func (h *handler) OnUpdate(oldObj, newObj any) {
	h.delivering.Lock()
	defer h.delivering.Unlock()
	before, isObject := oldObj.(client.Object)
	if after, ok := newObj.(client.Object); ok && isObject {
		if before.GetUID() != after.GetUID() {
			// A new list shows a delete and a create as one update.
			h.gone(before)
		} else if h.holds(update{before, after}) {
			return
		}
	}
	h.next.OnUpdate(oldObj, newObj)
}

func (h *handler) OnDelete(obj any) {
	h.delivering.Lock()
	defer h.delivering.Unlock()
	last := obj
	if tombstone, ok := obj.(toolscache.DeletedFinalStateUnknown); ok {
		last = tombstone.Obj
	}
	if last, ok := last.(client.Object); ok {
		h.gone(last)
	}
	h.next.OnDelete(obj)
}

// gone delivers what is held of an object, and frees all that is known of it.
func (h *handler) gone(obj client.Object) {
	h.mu.Lock()
	held := h.end(h.episodes[obj.GetUID()])
	h.mu.Unlock()
	h.deliver(held)
	o := h.ledgerObject(obj)
	h.brake.clearAlarm(o.UID)
	h.brake.Ledger.Forget(o)
}

// holds either holds u, or delivers what must come before it.
func (h *handler) holds(u update) bool {
	o := h.ledgerObject(u.new)
	pace := h.brake.Ledger.Pace(o, h.limits.Budget)
	if h.brake.Disabled {
		return false
	}
	isResync := u.old.GetResourceVersion() == u.new.GetResourceVersion()

	h.mu.Lock()
	e := h.episodes[o.UID]
	if pace.OverBudget && !isResync && !h.released {
		if e == nil {
			e = &episode{kind: h.kind, object: o, paths: map[string]history{}, quietPeriod: h.quietPeriod()}
			h.episodes[o.UID] = e
			h.schedule(e, h.quietPeriod())
		}
		if e.onlyChurn(u, pace.Own) && h.hold(e, u) {
			h.mu.Unlock()
			return true
		}
	}
	held := h.take(e)
	h.mu.Unlock()
	h.deliver(held)
	return false
}

// The methods from here to end need h.mu.

func (h *handler) hold(e *episode, u update) bool {
	if !e.engaged {
		h.brake.engage(e)
	}
	h.brake.countHeld(h.kind)
	if h.brake.ObserveOnly {
		return false
	}
	if len(e.held) == 0 {
		h.schedule(e, e.nextDelay(h.limits.MaxDelay))
	}
	e.hold(u)
	return true
}

// quietPeriod is how long an object must go unchanged for its episode to end.
func (h *handler) quietPeriod() time.Duration { return 2 * h.limits.MaxDelay }

func (h *handler) schedule(e *episode, after time.Duration) {
	if e.timer != nil {
		e.timer.Stop()
	}
	var timer *time.Timer
	timer = time.AfterFunc(after, func() { h.expire(e, &timer) })
	e.timer = timer
}

// take returns what e holds, for delivery. e may be nil.
func (h *handler) take(e *episode) []update {
	if e == nil || len(e.held) == 0 {
		return nil
	}
	held := e.held
	e.held = nil
	h.schedule(e, h.quietPeriod())
	return held
}

// end returns what e holds, for delivery. e may be nil.
func (h *handler) end(e *episode) []update {
	if e == nil {
		return nil
	}
	e.timer.Stop()
	e.timer = nil
	delete(h.episodes, e.object.UID)
	if e.engaged {
		h.brake.disengage(e)
	}
	return e.held
}

// expire takes a pointer to the timer, which is only set once it has started.
func (h *handler) expire(e *episode, timer **time.Timer) {
	h.delivering.Lock()
	defer h.delivering.Unlock()
	h.mu.Lock()
	var held []update
	switch {
	case e.timer != *timer: // It was replaced while it waited for the locks.
	case len(e.held) > 0:
		held = h.take(e)
	default:
		lastChange := h.brake.Ledger.Pace(e.object, h.limits.Budget).LastChange
		if left := h.quietPeriod() - time.Since(lastChange); left > 0 {
			h.schedule(e, left)
		} else {
			h.end(e)
		}
	}
	h.mu.Unlock()
	h.deliver(held)
}

// deliver needs h.delivering.
func (h *handler) deliver(updates []update) {
	for _, u := range updates {
		h.mu.Lock()
		closed := h.closed
		h.mu.Unlock()
		if closed {
			return
		}
		h.next.OnUpdate(u.old, u.new)
	}
}

// resync raises an event that changes nothing, as an informer's resync does.
func (h *handler) resync(o ledger.Object) {
	h.delivering.Lock()
	defer h.delivering.Unlock()
	h.mu.Lock()
	closed := h.closed // Then reading could start the informer again.
	h.mu.Unlock()
	if closed {
		return
	}
	// In a process with several clusters, the object may be another's.
	obj, ok := h.source.get(o.Key)
	if !ok || obj.GetUID() != o.UID {
		return
	}
	h.mu.Lock()
	held := h.take(h.episodes[o.UID])
	h.mu.Unlock()
	h.deliver(append(held, update{obj, obj}))
}

// endAll returns all that is held.
func (h *handler) endAll(closed bool) (held []update) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.released, h.closed = true, h.closed || closed
	for _, e := range h.episodes {
		held = append(held, h.end(e)...)
	}
	return held
}

// release delivers what is held, and holds nothing from then on.
func (h *handler) release() {
	h.delivering.Lock()
	defer h.delivering.Unlock()
	h.deliver(h.endAll(false))
}

// close is for a handler that has been removed, and wants no more events.
func (h *handler) close() { h.endAll(true) }
