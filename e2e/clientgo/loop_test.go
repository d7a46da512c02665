package clientgo_test

import (
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/statusquo/statusquo/clientgo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

type queue = workqueue.TypedRateLimitingInterface[string]

// takeTurns starts a controller that stores A while B is stored, and B while A is. It counts its passes.
func takeTurns(t *testing.T, wrap func(queue) queue) *atomic.Int64 {
	r := newRig(t, wrapped)
	q := wrap(workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]()))
	informer := r.inform("")
	r.must(informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { q.Add("w") },
		UpdateFunc: func(_, _ any) { q.Add("w") },
	}))
	t.Cleanup(q.ShutDown)
	passes := &atomic.Int64{}
	go func() {
		for key, shutdown := q.Get(); !shutdown; key, shutdown = q.Get() {
			stored, _, _ := unstructured.NestedString(r.cached(informer).Object, "status", "phase")
			next := "A"
			if stored == "A" {
				next = "B"
			}
			if _, err := r.setPhase(t.Context(), next); err != nil {
				q.AddRateLimited(key)
			}
			passes.Add(1)
			q.Done(key)
		}
	}()
	return passes
}

func TestTwoErrorsThatTakeTurnsAreBounded(t *testing.T) {
	t.Parallel()
	const quickPasses = 30
	start := time.Now()
	bounded := takeTurns(t, func(q queue) queue { return clientgo.WrapQueue(q, clientgo.Budget(1)) })
	unbounded := takeTurns(t, func(q queue) queue { return q })
	allowed := func() int64 { return quickPasses + 1 + int64(time.Since(start).Seconds()) }

	harness.Eventually(t, "the bare queue to run far ahead", func() bool { return unbounded.Load() > 3*allowed() })
	harness.Eventually(t, "the wrapped queue to go on", func() bool { return bounded.Load() > quickPasses })
	if got, want := bounded.Load(), allowed(); got > want {
		t.Errorf("%d passes, want at most %d", got, want)
	}
}
