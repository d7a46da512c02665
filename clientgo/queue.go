package clientgo

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"

	"github.com/statusquo/statusquo/internal/brake/pace"
	"github.com/statusquo/statusquo/internal/metrics"
	"github.com/statusquo/statusquo/internal/rollout"
)

// WrapQueue returns a queue from which no key is handed out flat out for ever. After 900
// passes at more than one a second (see [Budget]), a key gets one a second, until it has had
// none for five seconds. That bounds a loop of any cause, such as two errors that take turns,
// and delays no news by more than a second. Other keys are not slowed, and no add is lost.
//
// Take keys from the result and shut it down, in place of q. Adds may go to either.
//
// If q has methods beyond its interface, as controller-runtime's priority queue has, a wrapper
// would hide them. WrapQueue then logs that and returns q. If q is wrapped already, opts
// replace its options.
func WrapQueue[T comparable](q workqueue.TypedRateLimitingInterface[T], opts ...Option) workqueue.TypedRateLimitingInterface[T] {
	if q == nil {
		panic("clientgo.WrapQueue: the queue is nil")
	}
	mode := rollout.FromEnvironment()
	if mode == rollout.Off {
		return q
	}
	if earlier, ok := q.(*queue[T]); ok {
		q = earlier.TypedRateLimitingInterface
	}
	s := resolve(opts, mode)
	wrapper := &queue[T]{
		TypedRateLimitingInterface: q,

		budget:  s.budget,
		mode:    s.mode,
		logger:  s.reporter.LoggerFor(context.Background()),
		waiting: map[T]*time.Timer{},
	}
	if queueType := reflect.TypeOf(q); queueType.NumMethod() > reflect.TypeOf(wrapper).NumMethod() {
		wrapper.logger.Info("statusquo does not bound this queue, because a wrapper would hide some of its methods", "type", queueType.String())
		return q
	}
	return wrapper
}

// logInterval is the least time between two log lines about one queue.
const logInterval = time.Minute

// queue embeds the upstream interface, which may grow between releases.
type queue[T comparable] struct {
	workqueue.TypedRateLimitingInterface[T]
	budget  int
	mode    rollout.Mode
	logger  logr.Logger
	limiter pace.Limiter[T]

	mu sync.Mutex
	// waiting has the timers that add delayed keys again. AddAfter would not do: a queue
	// keeps only the earliest time for a key, so the controller's own would be lost.
	waiting  map[T]*time.Timer
	stopping bool
	loggedAt time.Time
}

// Get returns the next key that need not wait.
func (q *queue[T]) Get() (key T, shutdown bool) {
	for {
		key, shutdown = q.TypedRateLimitingInterface.Get()
		if shutdown || q.admit(key) {
			return key, shutdown
		}
		q.Done(key)
	}
}

// admit reports whether a pass may start. If not, it sees to it that the key comes back.
func (q *queue[T]) admit(key T) bool {
	wait := q.limiter.Admit(key, q.budget)
	q.mu.Lock()
	defer q.mu.Unlock()
	timer, isWaiting := q.waiting[key]
	switch {
	case wait == 0 || q.stopping || q.ShuttingDown():
		if isWaiting {
			timer.Stop() // This pass covers the add that was delayed.
			delete(q.waiting, key)
		}
		return true
	case q.mode == rollout.Observe:
		q.report(key)
		return true
	case !isWaiting:
		q.report(key)
		q.waiting[key] = time.AfterFunc(wait, func() { q.release(key) })
	}
	return false
}

func (q *queue[T]) release(key T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if _, isWaiting := q.waiting[key]; isWaiting {
		delete(q.waiting, key)
		q.Add(key)
	}
}

func (q *queue[T]) report(key T) {
	metrics.DelayedRequests.WithLabelValues("workqueue", "rate", q.mode.String()).Inc()
	if time.Since(q.loggedAt) >= logInterval {
		q.loggedAt = time.Now()
		q.logger.Info("statusquo limits a key that never rests to one pass a second; it may be in a loop",
			"key", fmt.Sprint(key), "mode", q.mode.String())
	}
}

// ShutDown first puts back the keys that wait, since workers still get what is in the queue.
func (q *queue[T]) ShutDown() {
	q.stopDelaying()
	q.TypedRateLimitingInterface.ShutDown()
}

// ShutDownWithDrain is like ShutDown.
func (q *queue[T]) ShutDownWithDrain() {
	q.stopDelaying()
	q.TypedRateLimitingInterface.ShutDownWithDrain()
}

func (q *queue[T]) stopDelaying() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopping = true
	for key, timer := range q.waiting {
		timer.Stop()
		q.Add(key)
	}
	clear(q.waiting)
}
