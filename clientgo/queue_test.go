package clientgo_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	"k8s.io/client-go/util/workqueue"

	"github.com/statusquo/statusquo/clientgo"
)

type queue = workqueue.TypedRateLimitingInterface[string]

func newQueue() queue {
	return workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
}

// work runs one worker until the test ends, and counts its passes.
func work(t *testing.T, q queue, pass func(key string)) *atomic.Int64 {
	t.Cleanup(q.ShutDown)
	passes := &atomic.Int64{}
	go func() {
		for {
			key, shutdown := q.Get()
			if shutdown {
				return
			}
			passes.Add(1)
			pass(key)
			q.Done(key)
		}
	}()
	return passes
}

func sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestALoopIsBounded(t *testing.T) {
	wrap := func(opts ...clientgo.Option) func(queue) queue {
		return func(q queue) queue { return clientgo.WrapQueue(q, opts...) }
	}
	cases := map[string]struct {
		reason, mode      string
		wrap              func(queue) queue
		least, most, logs int64
	}{
		"Unwrapped": {"It runs every millisecond.", "", func(q queue) queue { return q }, 10_000, 10_001, 0},
		"Wrapped":   {"900 are quick, and the rest one a second.", "", wrap(), 908, 911, 1},
		"Budget":    {"It scales the 900.", "", wrap(clientgo.Budget(2)), 68, 71, 1},
		"Twice":     {"The later options count.", "", func(q queue) queue { return wrap()(wrap(clientgo.Budget(2))(q)) }, 908, 911, 1},
		"Observe":   {"It only reports.", "observe", wrap(), 10_000, 10_001, 1},
		"Off":       {"It does nothing.", "off", wrap(), 10_000, 10_001, 0},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Setenv("STATUSQUO_MODE", tc.mode)
			synctest.Test(t, func(t *testing.T) {
				var logs atomic.Int64
				logToKlog(t, funcr.New(func(_, _ string) { logs.Add(1) }, funcr.Options{}))
				q := tc.wrap(newQueue())
				passes := work(t, q, func(key string) { q.AddAfter(key, time.Millisecond) })
				q.Add("a")
				sleep(10 * time.Second)
				if got := passes.Load(); got < tc.least || got > tc.most || logs.Load() != tc.logs {
					t.Errorf("%d passes and %d log lines, want %d to %d and %d\n%s", got, logs.Load(), tc.least, tc.most, tc.logs, tc.reason)
				}
			})
		})
	}
}

// exhausted returns a queue in which the key "a" has used up its quick passes, and waits.
func exhausted(t *testing.T) (queue, *atomic.Int64) {
	q := clientgo.WrapQueue(newQueue(), clientgo.Budget(1))
	passes := work(t, q, func(string) {})
	for range 40 {
		q.Add("a")
		synctest.Wait()
	}
	if got := passes.Swap(0); got != 30 {
		t.Fatalf("%d quick passes, want 30", got)
	}
	return q, passes
}

func TestADelayLosesNothing(t *testing.T) {
	cases := map[string]struct {
		reason string
		then   func(queue)
		want   int64
	}{
		"News":     {"The adds get one pass, within a second.", func(queue) { sleep(time.Second) }, 1},
		"NoMore":   {"The delay causes no pass of its own.", func(queue) { sleep(time.Hour) }, 1},
		"OtherKey": {"It does not wait behind the loop.", func(q queue) { q.Add("b") }, 1},
		"OwnTimer": {"It outlasts a delay.", func(q queue) { q.AddAfter("a", time.Minute); q.Add("a"); sleep(time.Hour) }, 2},
		"ShutDown": {"Workers still get what was added.", func(q queue) { q.ShutDown() }, 1},
		"Drain":    {"Workers still get what was added.", func(q queue) { q.ShutDownWithDrain() }, 1},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q, passes := exhausted(t)
				tc.then(q)
				synctest.Wait()
				if got := passes.Load(); got != tc.want {
					t.Errorf("%d more passes, want %d\n%s", got, tc.want, tc.reason)
				}
			})
		})
	}
}

type urgentQueue struct{ queue }

func (urgentQueue) AddUrgently(string) {}

func TestAQueueKeepsItsOtherInterfaces(t *testing.T) {
	q := newQueue()
	defer q.ShutDown()
	if _, ok := clientgo.WrapQueue[string](urgentQueue{q}).(interface{ AddUrgently(string) }); !ok {
		t.Error("The queue has lost a method")
	}
}
