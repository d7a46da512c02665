package brake

import (
	"maps"
	"slices"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/ledger"
)

// A Controller is the brake's view of one controller and its work queue.
type Controller struct {
	// Throttled may be set before the first pass, if a rate limiter in front of the
	// reconciler answers some passes with a RequeueAfter of its own, as Crossplane's does.
	Throttled bool

	brake *Brake
	name  string
	wake  func(types.NamespacedName)
	// requests is guarded by brake.mu. It holds only those of which something must be remembered.
	requests map[types.NamespacedName]*request
}

// NewController returns the view of a controller. wake must add a request to its
// queue at once, without telling the brake.
func (b *Brake) NewController(name string, wake func(types.NamespacedName)) *Controller {
	if b.config.ObserveOnly {
		wake = func(types.NamespacedName) {}
	}
	return &Controller{brake: b, name: name, wake: wake, requests: map[types.NamespacedName]*request{}}
}

// An Add is a call that adds a request to a work queue.
type Add struct {
	Request types.NamespacedName
	// Event is the event whose handler makes the call, or nil.
	Event *Event
	// FromSource is set if the call stands for an event that the brake has not
	// seen, such as that of a channel or of another cluster's informer.
	FromSource bool
	// ByWorker is set if the request's own pass makes the call, or returned it as its result.
	ByWorker    bool
	After       time.Duration
	RateLimited bool
	// Enqueue carries out the call, and delays it by at least the given time.
	Enqueue func(atLeast time.Duration)
}

// keptDelay is the shortest delay that counts as a controller's own schedule.
const keptDelay = 100 * time.Millisecond

// Add calls add.Enqueue once: at once, or at the latest soon after the request's
// current pass has ended. Only a wake-up that the controller has had already is dropped.
func (c *Controller) Add(add Add) {
	b := c.brake
	if e := add.Event; e != nil && e.New != nil && !e.outlived && e.name() == add.Request {
		if known := c.noteSubject(e); known && e.Wakeup {
			return // See [Brake.WakeReconcilersOf].
		}
	}
	scheduled := add.Event == nil && (add.RateLimited || add.After >= keptDelay)
	if !b.active() || scheduled && !add.ByWorker {
		add.Enqueue(0)
		return
	}
	if b.config.ObserveOnly {
		add.Enqueue(0)
		add.Enqueue = func(time.Duration) {}
	}
	r := c.lock(add.Request)
	defer r.mu.Unlock()
	if add.ByWorker && r.running != nil {
		r.running.requeueAfter = add.After
	}
	switch {
	case scheduled:
		add.Enqueue(0)
	case add.Event != nil:
		r.addForEvent(add)
	case add.FromSource:
		r.endSpin()
		r.enqueue(add)
	default:
		r.addUnasked(add)
	}
}

// lock returns the named request, locked.
func (c *Controller) lock(name types.NamespacedName) *request {
	b := c.brake
	for {
		b.mu.Lock()
		r := c.requests[name]
		if r == nil {
			r = &request{controller: c, name: name}
			c.requests[name], b.requests[r] = r, true
		}
		b.mu.Unlock()

		r.mu.Lock()
		if !r.removed {
			r.lastUsed = time.Now()
			return r
		}
		r.mu.Unlock()
	}
}

// A subject is an object that a controller has been asked to reconcile under its own name.
type subject struct {
	controller *Controller
	uid        types.UID
	// of is shared, because there is a subject for every object.
	of unique.Handle[resourceKind]
}

type resourceKind struct {
	resource schema.GroupResource
	kind     schema.GroupKind
}

func (s subject) kind() schema.GroupKind { return s.of.Value().kind }

// noteSubject reports whether e's object was known to be c's subject before.
func (c *Controller) noteSubject(e *Event) (known bool) {
	b, s := c.brake, subject{c, e.New.GetUID(), unique.Make(resourceKind{e.Key.Resource, e.Kind})}
	if owner := metav1.GetControllerOfNoCopy(e.New); owner != nil && owner.Name == e.Key.Name && c.hasSubject(e.name(), owner.UID) {
		return false // The request is for its owner, which has the same name.
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if known = slices.Contains(b.subjects[e.name()], s); !known {
		b.subjects[e.name()] = append(b.subjects[e.name()], s)
	}
	return known
}

func (c *Controller) hasSubject(name types.NamespacedName, uid types.UID) bool {
	return slices.ContainsFunc(c.brake.subjectsNamed(name), func(s subject) bool { return s.controller == c && s.uid == uid })
}

// subject returns the object that a request is about. Without one, its UID and kind are empty.
func (c *Controller) subject(name types.NamespacedName) subject {
	for _, s := range c.brake.subjectsNamed(name) {
		if s.controller == c {
			return s
		}
	}
	return subject{controller: c, of: unique.Make(resourceKind{})}
}

func (b *Brake) subjectsNamed(name types.NamespacedName) []subject {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.subjects[name])
}

// WakeReconcilersOf adds o to the queue of each controller that reconciles it. An
// [Event] marked as a wake-up, raised afterwards, does not add it there again.
func (b *Brake) WakeReconcilersOf(o ledger.Object) {
	name := types.NamespacedName{Namespace: o.Namespace, Name: o.Name}
	for _, s := range b.subjectsNamed(name) {
		if s.uid == o.UID {
			s.controller.wake(name)
		}
	}
}

// forget frees what is known of an object that is gone.
func (b *Brake) forget(name types.NamespacedName, uid types.UID) {
	b.budgets.forget(uid)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.subjects[name] = slices.DeleteFunc(b.subjects[name], func(s subject) bool { return s.uid == uid }); len(b.subjects[name]) == 0 {
		delete(b.subjects, name)
	}
}

// requestsAffectedBy returns the requests that wrote to e's object, or are about it.
func (b *Brake) requestsAffectedBy(e *Event) []*request {
	b.mu.Lock()
	defer b.mu.Unlock()
	affected := slices.Collect(maps.Keys(b.writers[e.Key]))
	for _, s := range b.subjects[e.name()] {
		if r := s.controller.requests[e.name()]; r != nil && s.uid == e.New.GetUID() && !b.writers[e.Key][r] {
			affected = append(affected, r)
		}
	}
	return affected
}

// setWriter notes whether r's latest passes wrote to the named object.
func (b *Brake) setWriter(key ledger.Key, r *request, writes bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !writes {
		if delete(b.writers[key], r); len(b.writers[key]) == 0 {
			delete(b.writers, key)
		}
		return
	}
	if b.writers[key] == nil {
		b.writers[key] = map[*request]bool{}
	}
	b.writers[key][r] = true
}
