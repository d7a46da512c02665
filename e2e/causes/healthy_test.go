package causes_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// steps is well past the counts at which the brake's first two rules begin.
const steps = 100

// A job is work that ends, by setting the Widget's phase to "Done".
type job struct {
	name         string
	requeueAfter time.Duration
	// passes returns new controllers, since some keep state.
	passes func() []pass
	// needsStatusEvents is set if a predicate on the generation stops it.
	needsStatusEvents bool
}

// takesStep returns a pass that counts up in status, whenever isItsTurn.
func takesStep(isItsTurn func(counter int64) bool) pass {
	return func(ctx context.Context, c writer, w *harness.Widget) error {
		if w.Status.Counter == steps || !isItsTurn(w.Status.Counter) {
			return nil
		}
		w.Status.Counter++
		w.Status.Details = map[string]string{"lastStepTime": time.Now().Format(time.RFC3339Nano)}
		if w.Status.Counter == steps {
			w.Status.Phase = "Done"
		}
		return c.updateStatus(ctx, w)
	}
}

var jobs = []job{
	{
		name: "A state machine of 100 steps runs on its own events", needsStatusEvents: true,
		passes: func() []pass { return []pass{takesStep(func(int64) bool { return true })} },
	},
	{
		name: "Two controllers take 100 steps in turns", needsStatusEvents: true,
		passes: func() []pass {
			return []pass{
				takesStep(func(counter int64) bool { return counter%2 == 0 }),
				takesStep(func(counter int64) bool { return counter%2 == 1 }),
			}
		},
	},
	{
		name: "A batch of 100 pages requeues after 10 ms", requeueAfter: 10 * time.Millisecond,
		passes: func() []pass {
			var pages atomic.Int64
			return writesStatus(func(s *harness.WidgetStatus) {
				s.Phase = "Working"
				if pages.Add(1) >= steps {
					s.Phase = "Done"
				}
			})
		},
	},
}

// delays returns how many events and passes the process has held back, by either way in.
func delays(t *testing.T) float64 {
	return harness.Metric(t, "statusquo_held_events_total", nil) + harness.Metric(t, "statusquo_delayed_requests_total", nil)
}

// pace watches a job until it is done, has been delayed, or has gone without a pass for too long.
// It does not time the job, because a busy machine slows every pass.
func (r *run) pace() verdict {
	const longestPause = 10 * time.Second
	var passes int64
	var lastPass time.Time
	for ; ; time.Sleep(50 * time.Millisecond) {
		isDone := r.GetWidget("w").Status.Phase == "Done"
		switch {
		case delays(r.t) > r.delaysBefore:
			return slowed
		case isDone:
			return fullPace
		case r.passes.Load() > passes:
			passes = r.passes.Load()
			lastPass = time.Now()
		case time.Since(lastPass) > longestPause:
			return stalled
		}
	}
}

func TestHealthyWork(t *testing.T) {
	var table strings.Builder
	for _, j := range jobs {
		fmt.Fprintf(&table, "\n| %s |", j.name)
		for _, way := range ways {
			t.Run(way.name+"/"+j.name, func(t *testing.T) {
				want := fullPace
				if j.needsStatusEvents && way.name == "GenerationChangedPredicate" {
					want = stalled
				}
				got := start(t, way, cause{controllers: j.passes(), requeueAfter: j.requeueAfter}).pace()
				if got != want {
					t.Errorf("Got %s, want %s", got, want)
				}
				fmt.Fprintf(&table, " %s |", got)
			})
		}
	}
	t.Log(table.String())
}

// This shows that the test above can fail.
func TestBudgetThatIsTooSmallSlowsHealthyWork(t *testing.T) {
	tight := way{start: func(r *run) {
		r.startManager(statusquo.Wrap(r.NewManager(), statusquo.WithBrake(statusquo.Budget(1))), predicate.Funcs{})
	}}
	if got := start(t, tight, cause{controllers: jobs[0].passes()}).pace(); got != slowed {
		t.Errorf("Got %s, want %s", got, slowed)
	}
}
