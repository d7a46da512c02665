package informer

import (
	"sync"
	"sync/atomic"

	toolscache "k8s.io/client-go/tools/cache"

	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/metrics"
)

// A handler stands between an informer and one of its handlers.
type handler struct {
	cache *Cache
	form  form
	next  toolscache.ResourceEventHandler
	watch *brake.Watch
	// registration is guarded by cache.mu.
	registration registration

	// order is held from the decision about an event until next has returned, which
	// keeps events in order and one at a time. Setting removed does not need it, so next
	// may remove its own registration.
	order   sync.Mutex
	removed atomic.Bool
}

// newHandler takes a nil controller if next is not known to be any controller's.
func newHandler(c *Cache, f form, controller *brake.Controller, next toolscache.ResourceEventHandler) *handler {
	h := &handler{cache: c, form: f, next: next}
	if controller == nil {
		h.watch = c.config.Brake.NewWatch()
	} else {
		h.watch = controller.NewWatch(f.resource, f.gvk.GroupKind(), h.deliverHeld)
	}
	return h
}

func (h *handler) OnAdd(obj any, isInInitialList bool) {
	h.handle(nil, obj, func() { h.next.OnAdd(obj, isInInitialList) })
}

func (h *handler) OnUpdate(oldObj, newObj any) {
	h.handle(oldObj, newObj, func() { h.next.OnUpdate(oldObj, newObj) })
}

func (h *handler) OnDelete(obj any) {
	last := obj
	if tombstone, ok := obj.(toolscache.DeletedFinalStateUnknown); ok {
		last = tombstone.Obj
	}
	h.handle(last, nil, func() { h.next.OnDelete(obj) })
}

// handle calls passOn unless the event is held. Events that were held before come first.
// What the library cannot make sense of is passed on.
func (h *handler) handle(oldObj, newObj any, passOn func()) {
	h.order.Lock()
	defer h.order.Unlock()

	var earlier []brake.Event
	var isHeld bool
	h.guard(func() {
		if e, ok := h.eventOf(oldObj, newObj); ok {
			h.announce(e)
			earlier, isHeld = h.watch.Admit(e)
		}
	})
	if !isHeld {
		h.deliverUpdates(earlier)
		passOn()
	}
}

// guard keeps a panic of the library's from ending the informer. The wrapped handler never runs under it.
func (h *handler) guard(f func()) {
	defer func() {
		if r := recover(); r != nil {
			metrics.Recovered(h.cache.config.Logger, "informer", r)
		}
	}()
	f()
}

// eventOf fails unless each argument is an object or nil, and one is an object.
func (h *handler) eventOf(oldObj, newObj any) (brake.Event, bool) {
	before, oldIsObject := oldObj.(brake.Object)
	after, newIsObject := newObj.(brake.Object)
	if oldIsObject != (oldObj != nil) || newIsObject != (newObj != nil) {
		return brake.Event{}, false
	}
	named := after
	if named == nil {
		named = before
	}
	if named == nil {
		return brake.Event{}, false
	}
	key := ledger.Key{Resource: h.form.resource, Namespace: named.GetNamespace(), Name: named.GetName()}
	return brake.Event{Key: key, Old: before, New: after}, true
}

// announce tells the ledger and the observer of an event as it arrives, even if it is then held.
func (h *handler) announce(e brake.Event) {
	config := h.cache.config
	copyOf := func(obj brake.Object) ledger.Object {
		return ledger.Object{Key: e.Key, Scope: ledger.ScopeOf(config.Mapper), UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion()}
	}
	if gone := e.Gone(); gone != nil {
		config.Ledger.Forget(copyOf(gone))
	}
	if e.New != nil {
		config.Observer.Delivered(e.New)
	}
}

func (h *handler) deliverHeld(key ledger.Key) {
	h.order.Lock()
	defer h.order.Unlock()
	h.deliverUpdates(h.watch.Take(key))
}

// deliverUpdates needs h.order.
func (h *handler) deliverUpdates(events []brake.Event) {
	for _, e := range events {
		if !h.removed.Load() {
			h.next.OnUpdate(e.Old, e.New)
		}
	}
}
