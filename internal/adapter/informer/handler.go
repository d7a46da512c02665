package informer

import (
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/goroutine"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/metrics"
)

var delivering goroutine.Local[brake.Event]

// CurrentEvent returns the event whose handler the calling goroutine runs, or nil.
func CurrentEvent() *brake.Event { return delivering.Get() }

// A handler stands between an informer and one of its handlers.
type handler struct {
	cache  *Cache
	form   form
	next   toolscache.ResourceEventHandler
	holder *brake.Holder
	// registration is guarded by cache.mu.
	registration registration

	// order is held from the decision about an event until next has returned, which
	// keeps events in order and one at a time. Closing does not need it, so next may
	// remove its own registration.
	order           sync.Mutex
	started, closed atomic.Bool
}

func newHandler(c *Cache, f form, next toolscache.ResourceEventHandler) *handler {
	h := &handler{cache: c, form: f, next: next}
	h.holder = c.config.Brake.NewHolder(func(uid types.UID) {
		h.order.Lock()
		defer h.order.Unlock()
		h.deliverUpdates(h.holder.Take(uid))
	})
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
func (h *handler) handle(oldObj, newObj any, passOn func()) {
	h.order.Lock()
	defer h.order.Unlock()
	h.started.Store(true)

	admitted := []*brake.Event{nil} // What the brake cannot make sense of is passed on.
	h.guard(func() {
		if e := h.eventOf(oldObj, newObj); e != nil {
			h.tellLedger(e)
			admitted = h.holder.Admit(e)
		}
	})
	if last := len(admitted) - 1; last >= 0 {
		h.deliverUpdates(admitted[:last])
		deliver(admitted[last], passOn)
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

// eventOf returns nil unless each argument is an object or nil.
func (h *handler) eventOf(oldObj, newObj any) *brake.Event {
	before, oldOK := oldObj.(brake.Object)
	after, newOK := newObj.(brake.Object)
	if !oldOK && oldObj != nil || !newOK && newObj != nil || !oldOK && !newOK {
		return nil
	}
	named := after
	if named == nil {
		named = before
	}
	key := ledger.Key{Resource: h.form.resource, Namespace: named.GetNamespace(), Name: named.GetName()}
	return &brake.Event{Key: key, Kind: h.form.gvk.GroupKind(), Old: before, New: after}
}

func (h *handler) tellLedger(e *brake.Event) {
	config := h.cache.config
	copyOf := func(obj client.Object) ledger.Object {
		return ledger.Object{Key: e.Key, Scope: ledger.ScopeOf(config.Mapper), UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion()}
	}
	if gone := e.Gone(); gone != nil {
		config.Wakeups.Cancel(gone.GetUID())
		config.Ledger.Forget(copyOf(gone))
	}
	if e.New != nil {
		config.Ledger.Saw(copyOf(e.New))
	}
}

// deliverUpdates needs h.order.
func (h *handler) deliverUpdates(events []*brake.Event) {
	for _, e := range events {
		if !h.closed.Load() {
			deliver(e, func() { h.next.OnUpdate(e.Old, e.New) })
		}
	}
}

func deliver(e *brake.Event, passOn func()) {
	defer delivering.Set(e)()
	passOn()
}

// resync raises an event for o that changes nothing.
func (h *handler) resync(o ledger.Object) {
	h.order.Lock()
	defer h.order.Unlock()
	if h.closed.Load() {
		return // Reading could start the informer again.
	}
	var events []*brake.Event
	h.guard(func() {
		if obj := h.cache.get(h.form, o); obj != nil {
			e := h.eventOf(obj, obj)
			e.Wakeup = true
			events = h.holder.Admit(e)
		}
	})
	h.deliverUpdates(events)
}

// close is for a handler that has been removed, and wants no more events.
func (h *handler) close() {
	h.closed.Store(true)
	h.holder.Close()
}
