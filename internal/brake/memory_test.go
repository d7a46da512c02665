package brake_test

import (
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/noise"
	"github.com/statusquo/statusquo/internal/perkind"
)

func liveHeap() int {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryIsSmallAndComesBack(t *testing.T) {
	const objects = 1500
	for _, steps := range []int{1, 20} {
		t.Run(fmt.Sprint(steps, "Steps"), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := brake.New(brake.Config{
					Limits: perkind.Resolve(brake.Defaults, nil),
					Noise:  func(schema.GroupKind) noise.Rules { return noise.Rules{} },
				})
				go b.Run(t.Context())
				resource := schema.GroupResource{Group: jobGVK.Group, Resource: "jobs"}
				controller := b.NewController("jobs")
				watch := controller.NewWatch(resource, jobGVK.GroupKind(), nil)
				before := liveHeap()

				// The worst case is a last pass that has written, and set a timer.
				for i := range objects {
					job := newJob(fmt.Sprint("job-", i))
					key := ledger.Key{Resource: resource, Name: job.Name}
					for step := range steps {
						next := job.clone()
						next.Status.setNumber("step", step)
						next.ResourceVersion = fmt.Sprint(1_000_000 + step)
						pass, ctx := controller.NewPass(t.Context())
						pass.Begin(types.NamespacedName{Name: job.Name})
						b.Reading(ctx, key)
						b.Sending(ctx, key)(ledger.Outcome{ResourceVersion: next.ResourceVersion})
						pass.End(brake.Result{RequeueAfter: time.Minute})
						watch.Admit(brake.Event{Key: key, Old: job, New: next})
						job = next
					}
				}
				each := (liveHeap() - before) / objects
				time.Sleep(time.Hour)
				left := (liveHeap() - before) / objects
				if t.Logf("%d bytes for each object, and %d after an hour", each, left); each >= 1024 || left > 50 {
					t.Error("Want under 1 KB, and then nothing")
				}
				runtime.KeepAlive(watch)
			})
		})
	}
}
