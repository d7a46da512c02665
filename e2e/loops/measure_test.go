// Package loops_test measures looping controllers on a real API server, with and
// without statusquo.Wrap. Run it with -v to see the figures.
package loops_test

import (
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/e2e/internal/looping"
	"github.com/statusquo/statusquo/examples/provider/crds"
)

const (
	warmUp     = 3 * time.Second
	window     = 20 * time.Second
	objectName = "subject"
)

var fullWindow = flag.Bool("full-window", false, "run each unwrapped loop alone for the whole window, for figures to publish")

func TestMain(m *testing.M) { harness.Main(m, crds.Bucket()) }

// figures count what a run did. Writes are requests to change its objects,
// status writes included and Events left out.
type figures struct{ reconciles, writes int64 }

func (f figures) String() string {
	return fmt.Sprintf("%d reconciles, %d writes", f.reconciles, f.writes)
}

// A run is one object, and a manager for each loop that reconciles it.
type run struct {
	env         *harness.Env
	controllers []*looping.Controller
	stops       []func()
	started     time.Time
}

// A setup says how to run the loops.
type setup struct {
	wrap    bool
	options []statusquo.Option
	filters []predicate.Predicate
	// prepare, if set, is called for each controller before it starts.
	prepare func(*harness.Env, *looping.Controller)
}

func start(t *testing.T, s setup, loops ...looping.Loop) *run {
	t.Helper()
	r := &run{env: harness.New(t)}
	var managers []manager.Manager
	for _, loop := range loops {
		mgr := r.env.NewManager()
		if s.wrap {
			mgr = statusquo.Wrap(mgr, s.options...)
		}
		c, err := loop.AddTo(mgr, s.filters...)
		if err != nil {
			t.Fatal(err)
		}
		if s.prepare != nil {
			s.prepare(r.env, c)
		}
		r.controllers, managers = append(r.controllers, c), append(managers, mgr)
	}
	if err := r.env.Client.Create(t.Context(), loops[0].Object(r.env.Key(objectName))); err != nil {
		t.Fatal(err)
	}
	for _, mgr := range managers {
		r.stops = append(r.stops, r.env.Start(mgr))
	}
	harness.Eventually(t, "the first reconcile", func() bool { return r.total().reconciles > 0 })
	r.started = time.Now()
	return r
}

// settling is held by the one run that is settling.
var settling sync.Mutex

// startAlone is start for a run that should settle, and returns when it has. A loop
// may first have a burst of 900 passes, which would upset the others' timing.
func startAlone(t *testing.T, s setup, loops ...looping.Loop) *run {
	t.Helper()
	settling.Lock()
	defer settling.Unlock()
	r := start(t, s, loops...)
	r.waitForLull(r.started.Add(3 * harness.Timeout))
	return r
}

// waitForLull returns when the controllers have been idle for a moment, or at deadline.
func (r *run) waitForLull(deadline time.Time) {
	const lull = 400 * time.Millisecond
	for last := (figures{}); r.total() != last && time.Now().Before(deadline); {
		last = r.total()
		time.Sleep(min(lull, time.Until(deadline)))
	}
}

// waitUntilEachIsBraked is for a fight. Once one side is braked the fight is slow, but the other
// side has a pass for each event until its own allowance is used up. If it needs
// no more than one pass a second, that never happens, so the wait has a limit.
func waitUntilEachIsBraked(t *testing.T, loops []looping.Loop) {
	isFree := func(l looping.Loop) bool {
		return harness.Metric(t, "statusquo_delayed_requests_total", map[string]string{"controller": l.FieldManager}) == 0
	}
	for deadline := time.Now().Add(harness.Timeout); slices.ContainsFunc(loops, isFree) && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
}

func (r *run) stop() {
	for _, stop := range r.stops {
		stop()
	}
}

func notEvent(r harness.Request) bool { return !harness.Resource("events")(r) }

func (r *run) total() figures {
	f := figures{writes: int64(r.env.Requests.Count(harness.Write, notEvent))}
	for _, c := range r.controllers {
		f.reconciles += c.Reconciles()
	}
	return f
}

// measure waits out the warm-up, and then counts until the window ends or enough
// is true. It also returns how long it counted.
func (r *run) measure(enough func(figures) bool) (figures, time.Duration) {
	time.Sleep(time.Until(r.started.Add(warmUp)))
	before, begin := r.total(), time.Now()
	for {
		time.Sleep(min(100*time.Millisecond, window-time.Since(begin)))
		now, elapsed := r.total(), time.Since(begin)
		f := figures{now.reconciles - before.reconciles, now.writes - before.writes}
		if elapsed >= window || enough(f) {
			return f, elapsed.Round(100 * time.Millisecond)
		}
	}
}

func never(figures) bool { return false }

// together runs a subtest for each case, all at once. They mostly sleep, and
// t.Parallel would run only as many as there are cores.
func together[C any](t *testing.T, cases map[string]C, test func(*testing.T, C)) {
	var running sync.WaitGroup
	for name, tc := range cases {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(t, tc) }) })
	}
	running.Wait()
}
