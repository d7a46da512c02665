package conformance_test

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestStoppedManagerIsFreed(t *testing.T) {
	t.Parallel()
	for _, m := range []mode{unwrapped, observing, wrapped} {
		var cached atomic.Int64
		count := toolscache.TransformFunc(func(obj any) (any, error) {
			cached.Add(1)
			runtime.AddCleanup(obj.(*harness.Widget), func(c *atomic.Int64) { c.Add(-1) }, &cached)
			return obj, nil
		})
		s := scenario{subject: widgets, manager: func(_ *run, o *manager.Options) { o.Cache.DefaultTransform = count }}
		// The end of the subtest stops the manager, and drops all that refers to it.
		t.Run(string(m), func(t *testing.T) {
			r := start(t, s, typedCached, m)
			r.env.CreateWidget("never-written")
			for try := range 3 {
				r.catchUp()
				r.must(r.client.Apply(r.ctx, harness.NewWidgetConfig(r.key, &harness.WidgetSpec{Size: 5}, nil), owner, client.ForceOwnership))
				// This leaves a late write pending, for the text that is deferred.
				updateStatus(r, newWidget(), func(w *harness.Widget) { w.Status.LastError = failure("denied", try) })
			}
			if cached.Load() == 0 {
				t.Error("The running manager caches nothing")
			}
		})
		harness.Eventually(t, "the cache of the "+string(m)+" manager to be freed", func() bool {
			time.Sleep(100 * time.Millisecond)
			runtime.GC()
			return cached.Load() == 0
		})
	}
}
