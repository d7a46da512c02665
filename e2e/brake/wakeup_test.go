package brake_test

import (
	"context"
	"testing"
	"time"

	"github.com/google/uuid"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/dependent"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/statuswriter"
)

func deny(w *widget) { w.Status.LastError = "access denied, RequestID: " + uuid.NewString() }

func TestWakeupPassesNoPredicate(t *testing.T) {
	t.Parallel()
	// This one requeues until its write is skipped, and would then sleep for ever.
	untilSkipped := func(ctx context.Context, r *run, w *widget) (reconcile.Result, error) {
		before := w.ResourceVersion
		deny(w)
		if err := r.client.Status().Update(ctx, w); err != nil || w.ResourceVersion == before {
			return reconcile.Result{}, err
		}
		harness.Eventually(r.t, "the cache", func() bool { return r.saw(atVersion(w.ResourceVersion)) || ctx.Err() != nil })
		return reconcile.Result{RequeueAfter: time.Millisecond}, nil
	}
	untied := func(_ context.Context, r *run, w *widget) (reconcile.Result, error) {
		done := make(chan error)
		go func() { _, err := writingStatus(deny)(context.Background(), r, w); done <- err }()
		return reconcile.Result{}, <-done
	}
	for name, c := range map[string]controller{
		"NoPredicate":            {reconcile: writingStatus(deny)},
		"GenerationChanged":      {reconcile: untilSkipped, filter: predicate.GenerationChangedPredicate{}},
		"ResourceVersionChanged": {reconcile: writingStatus(deny), filter: predicate.ResourceVersionChangedPredicate{}},
		"DependentChanged":       {reconcile: untilSkipped, filter: dependent.Changed()},
		"WriteOutsideThePass":    {reconcile: untied, filter: predicate.ResourceVersionChangedPredicate{}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			asleep := start(t, c)
			asleep.CreateWidget("w")
			c.opts = []statusquo.Option{statusquo.WithStatus(statuswriter.RefreshAfter(time.Second))}
			woken := start(t, c)
			woken.CreateWidget("w")
			harness.Eventually(t, "several refreshes", func() bool { return woken.Requests.Count(harness.StatusWrite) >= 4 })
			if writes := asleep.Requests.Count(harness.StatusWrite); writes > 2 {
				t.Errorf("Before its refresh time, a controller wrote %d times", writes)
			}
		})
	}
}
