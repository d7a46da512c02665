package reconciler

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo/internal/adapter/informer"
	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/goroutine"
	"github.com/statusquo/statusquo/internal/methods"
	"github.com/statusquo/statusquo/internal/metrics"
)

type priorityQueue = priorityqueue.PriorityQueue[reconcile.Request]

// sourcePackages deliver events. An add from within one of them is a reaction to an
// event, also if that has not passed through the brake.
var sourcePackages = []string{
	"sigs.k8s.io/controller-runtime/pkg/source",
	"sigs.k8s.io/controller-runtime/pkg/internal/source",
	"k8s.io/client-go/tools/cache",
}

// A queue shows the brake what goes into a work queue, and what comes out.
type queue struct {
	plainQueue
	adapter    *Adapter
	controller *brake.Controller
	// ends holds a function for each request that a worker has taken, which ends its pass.
	ends sync.Map
}

// queueWithPriorities is for a real queue that has them. A controller checks for that.
type queueWithPriorities struct {
	*queue
	real priorityQueue
}

func (a *Adapter) wrapQueue(name string, real plainQueue, throttled bool) plainQueue {
	q := &queue{plainQueue: real, adapter: a}
	q.controller = a.Brake.NewController(name, func(name types.NamespacedName) { real.Add(reconcile.Request{NamespacedName: name}) })
	q.controller.Throttled = throttled
	prioritised, ok := real.(priorityQueue)
	if !ok {
		return q // The controller hides any other queue from its sources anyway.
	}
	wrapper := &queueWithPriorities{q, prioritised}
	if len(methods.Hidden(real, wrapper)) > 0 {
		a.reportUnsupported("a wrapper would hide some methods of its queue", real)
		return real
	}
	return wrapper
}

func (q *queue) Add(req reconcile.Request) { q.AddAfter(req, 0) }

func (q *queue) AddAfter(req reconcile.Request, after time.Duration) {
	q.add(req, after, false, func(atLeast time.Duration) {
		if delay := max(after, atLeast); delay > 0 {
			q.plainQueue.AddAfter(req, delay)
		} else {
			q.plainQueue.Add(req)
		}
	})
}

func (q *queue) AddRateLimited(req reconcile.Request) {
	q.add(req, 0, true, func(time.Duration) { q.plainQueue.AddRateLimited(req) })
}

func (q *queueWithPriorities) AddWithOpts(opts priorityqueue.AddOpts, requests ...reconcile.Request) {
	for _, req := range requests {
		q.add(req, opts.After, opts.RateLimited, func(atLeast time.Duration) {
			delayed := opts
			delayed.After = max(opts.After, atLeast)
			q.real.AddWithOpts(delayed, req)
		})
	}
}

func (q *queue) add(req reconcile.Request, after time.Duration, rateLimited bool, enqueue func(atLeast time.Duration)) {
	add := brake.Add{Request: req.NamespacedName, Event: informer.CurrentEvent(), After: after, RateLimited: rateLimited, Enqueue: enqueue}
	if add.Event == nil {
		pass := running.Get()
		add.ByWorker = pass != nil && pass.Controller() == q.controller && pass.Request() == add.Request
		add.FromSource = pass == nil && goroutine.CalledFrom(sourcePackages...)
	}
	if !q.guard(func() { q.controller.Add(add) }) {
		enqueue(0)
	}
}

func (q *queue) Get() (req reconcile.Request, shutdown bool) {
	if req, shutdown = q.plainQueue.Get(); !shutdown {
		q.begin(req)
	}
	return req, shutdown
}

func (q *queueWithPriorities) GetWithPriority() (req reconcile.Request, priority int, shutdown bool) {
	if req, priority, shutdown = q.real.GetWithPriority(); !shutdown {
		q.begin(req)
	}
	return req, priority, shutdown
}

func (q *queue) begin(req reconcile.Request) {
	q.guard(func() {
		pass := q.controller.Begin(req.NamespacedName)
		restore := running.Set(pass)
		q.ends.Store(req, func() {
			restore()
			pass.End()
		})
	})
}

func (q *queue) Done(req reconcile.Request) {
	if end, found := q.ends.LoadAndDelete(req); found && !q.guard(end.(func())) {
		q.plainQueue.Add(req) // An add may have been waiting for the end of the pass.
	}
	q.plainQueue.Done(req)
}

// guard reports whether f returned. It keeps a panic of the library's from ending the controller.
func (q *queue) guard(f func()) (returned bool) {
	defer func() {
		if r := recover(); r != nil {
			metrics.Recovered(q.adapter.Logger, "reconciler", r)
		}
	}()
	f()
	return true
}
