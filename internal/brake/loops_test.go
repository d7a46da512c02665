package brake_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo"
)

var fleet = flag.Int("fleet", 50, "how many objects TestFleetBacksOff has")

const refresh = 15 * time.Minute

var specOnly = predicate.GenerationChangedPredicate{}

// limiter turns every second pass away, as Crossplane's does to each pass when it is busy.
func limiter(next reconcile.Reconciler) reconcile.Reconciler {
	var waiting sync.Map
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		if _, hasWaited := waiting.LoadAndDelete(req); hasWaited {
			return next.Reconcile(ctx, req)
		}
		waiting.Store(req, nil)
		return reconcile.Result{RequeueAfter: 20 * time.Millisecond}, nil
	})
}

// wantLogged fails unless exactly one line names the Job, and has all of words.
func (r *rig) wantLogged(words ...string) {
	r.t.Helper()
	lines := slices.DeleteFunc(r.logged(), func(line string) bool {
		return !strings.Contains(line, r.name+`" "controller"="`+r.name)
	})
	isComplete := len(lines) == 1 && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(lines[0], word) })
	if !isComplete {
		r.t.Errorf("Want one line with %q, got %q", words, r.logged())
	}
}

// wantPromptNews fails unless a spec edit, and then a deletion, are each reconciled within a second.
func (r *rig) wantPromptNews() {
	r.t.Helper()
	// The rest is for the event, and for a limiter.
	const prompt = time.Second + 50*time.Millisecond
	isPrompt := func(change func()) bool {
		before := r.passes.Load()
		change()
		time.Sleep(prompt)
		return r.passes.Load() > before
	}
	if !isPrompt(func() { r.edit(r.name, func(job *Job) { job.Spec["edited"] = true }) }) {
		r.t.Error("A spec edit was not reconciled within a second")
	}
	time.Sleep(5 * time.Minute)
	if !isPrompt(func() { r.remove(r.name) }) {
		r.t.Error("A deletion was not reconciled within a second")
	}
}

var emptyLoops = map[string]struct {
	pass pass
	// path is what the log must say.
	path string
}{
	"RestampInStatus":     {writesStatus(func(job *Job) { job.Status["lastSync"] = now() }), "status.lastSync: present time"},
	"RestampInAnnotation": {restampsAnnotation, "annotations.synced: present time"},
	"RestampFromASlowClock": {writesStatus(func(job *Job) {
		job.Status["lastSync"] = time.Now().Add(-5 * time.Second).Format(time.RFC3339Nano)
	}), "status.lastSync: present time"},
	"ListOrder": {writesStatus(func(job *Job) {
		if job.Status["zones"] == nil {
			job.Status["zones"] = []any{"a", "b", "c"}
		}
		slices.Reverse(job.Status["zones"].([]any))
	}), "status.zones: order"},
	"OwnResourceVersion": {writesStatus(func(job *Job) { job.Status["seen"] = job.ResourceVersion }), "status.seen: own resourceVersion"},
	"WorkingThenReady": {func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
		for _, phase := range []string{"Working", "Ready"} {
			job.Status["phase"] = phase
			if err := r.client.Status().Update(ctx, job); err != nil {
				return reconcile.Result{}, err
			}
		}
		return reconcile.Result{}, nil
	}, "status.phase"},
	"FailureInOtherWords": {func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
		job.Status["lastError"] = "denied" + strings.Repeat(" again", int(r.passes.Load()))
		return reconcile.Result{}, r.client.Status().Update(ctx, job)
	}, "status.lastError"},
	"StatusAndThenAnnotation": {func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
		job.Status["lastSync"] = now()
		if err := r.client.Status().Update(ctx, job); err != nil {
			return reconcile.Result{}, err
		}
		return restampsAnnotation(ctx, r, job)
	}, "present time"},
	"AnnotationAndThenStatus": {func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
		if _, err := restampsAnnotation(ctx, r, job); err != nil {
			return reconcile.Result{}, err
		}
		job.Status["lastSync"] = now()
		return reconcile.Result{}, r.client.Status().Update(ctx, job)
	}, "present time"},
	"ChildAndThenItself": {func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
		child := newJob(r.name + "-child")
		if r.client.Get(ctx, client.ObjectKeyFromObject(child), child) != nil {
			_ = r.client.Create(ctx, child)
		}
		_, _ = restampsAnnotation(ctx, r, child)
		return restampsAnnotation(ctx, r, job)
	}, "annotations.synced"},
	"ContextOfItsOwn": {func(_ context.Context, r *rig, job *Job) (reconcile.Result, error) {
		return restampsAnnotation(context.Background(), r, job)
	}, "annotations.synced"},
	"BesideWritesThatChangeNothing": {func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
		_ = r.client.Delete(ctx, newJob("absent"))
		_ = r.client.Create(ctx, newJob(r.name+"-child"))
		child := &Job{}
		if r.client.Get(ctx, client.ObjectKey{Name: r.name + "-child"}, child) == nil {
			_ = r.client.Update(ctx, child)
		}
		return restampsAnnotation(ctx, r, job)
	}, "annotations.synced"},
}

func TestEmptyLoopsBackOffToTheRefresh(t *testing.T) {
	for name, loop := range emptyLoops {
		for variant, s := range map[string]setup{
			"EchoFirst":     {lag: latency / 2},
			"ResponseFirst": {lag: 2 * latency, plainQueue: true},
			"Limiter":       {lag: latency / 2, before: limiter},
			"OnlyTheBrake":  {opts: []statusquo.Option{statusquo.Disable(statusquo.StatusSkipping, statusquo.DependentSkipping)}},
		} {
			t.Run(name+"/"+variant, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					s.pass = loop.pass
					r := start(t, s)
					first := r.passesIn(time.Hour)
					later := r.passesIn(4 * refresh)
					// Two echoes of one pass may start a pass each.
					most := 5
					if strings.Contains(name, "Then") {
						most = 10
					}
					if t.Logf("%d passes in the first hour, %d in the second", first, later); first > 8*most || later < 3 || later > most {
						t.Errorf("Want one pass in each refresh period")
					}
					r.wantLogged("repeating echo", loop.path)
					r.wantPromptNews()
				})
			})
		}
		t.Run(name+"/AsIs", func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, setup{pass: loop.pass, unwrapped: true})
				if passes := r.passesIn(time.Second); passes < 100 {
					t.Errorf("It is no loop: %d passes in a second", passes)
				}
			})
		})
	}
}

func TestFleetBacksOff(t *testing.T) {
	for _, name := range []string{"RestampInStatus", "RestampInAnnotation"} {
		t.Run(name, func(t *testing.T) { testFleet(t, emptyLoops[name].pass, name == "RestampInAnnotation") })
	}
}

func testFleet(t *testing.T, p pass, isAllBraked bool) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, setup{pass: p, before: limiter})
		for i := range *fleet - 1 {
			r.create(fmt.Sprint(r.name, "-", i))
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Hour)
		first := r.allPasses.Load()
		// A late write, which ends a quick loop in status, comes up to a tenth before the refresh.
		time.Sleep(refresh * 9 / 10)
		later := int(r.allPasses.Load() - first)
		if t.Logf("%d objects had %d passes in an hour, and %d in the next 13.5 minutes", *fleet, first, later); later > *fleet {
			t.Error("Want one pass each")
		}
		if lines := len(r.logged()); lines > 20+*fleet/4 {
			t.Errorf("The log has %d lines", lines)
		}
		if braked := r.metric("statusquo_braked_objects", "on"); isAllBraked && int(braked) != *fleet {
			t.Errorf("%v objects count as braked", braked)
		}
		if r.stop(); r.metric("statusquo_braked_objects", "on") != 0 {
			t.Error("Objects count as braked after the manager has stopped")
		}
	})
}

// perpetualDiff does what upjet does: each pass starts an update in the cloud, whose
// callback changes status and adds to the queue. The next pass changes status back.
func perpetualDiff(poll, update time.Duration) pass {
	var updating atomic.Bool
	return func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
		if job.Name != r.name {
			return reconcile.Result{}, nil
		}
		if updating.CompareAndSwap(false, true) {
			time.AfterFunc(update, func() {
				if stored := r.job(); stored != nil {
					_, _ = writesStatus(func(job *Job) { job.Status["async"] = "Finished" })(context.Background(), r, stored.clone())
				}
				updating.Store(false)
				r.queue.Add(reconcile.Request{NamespacedName: client.ObjectKey{Name: r.name}})
			})
		}
		return requeuing(poll, writesStatus(func(job *Job) { job.Status["async"] = "Ongoing" }))(ctx, r, job)
	}
}

func TestPerpetualDiffGetsOneUpdateInMaxDelay(t *testing.T) {
	for name, tc := range map[string]struct {
		setup       setup
		poll        time.Duration
		update      time.Duration
		neighbours  int
		least, most int
	}{
		"AsIs":        {setup: setup{unwrapped: true}, poll: time.Hour, least: 900, most: 1000},
		"Wrapped":     {poll: time.Hour, least: 9, most: 11},
		"PlainQueue":  {setup: setup{plainQueue: true}, poll: time.Hour, least: 9, most: 11},
		"Limiter":     {setup: setup{before: limiter}, poll: time.Hour, least: 9, most: 11},
		"Neighbours":  {poll: time.Hour, neighbours: 500, least: 9, most: 11},
		"SlowCloud":   {poll: time.Hour, update: 5 * time.Second, least: 9, most: 11},
		"ShortPoll":   {poll: 20 * time.Second, least: 14, most: 16},
		"OwnMaxDelay": {setup: setup{opts: []statusquo.Option{statusquo.WithBrake(statusquo.BrakeForKind(jobGVK.GroupKind(), statusquo.MaxDelay(time.Minute)))}}, poll: time.Hour, least: 4, most: 6},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tc.setup.pass = perpetualDiff(tc.poll, cmp.Or(tc.update, 300*time.Millisecond))
				tc.setup.filter = specOnly
				r := start(t, tc.setup)
				for i := range tc.neighbours {
					r.create(fmt.Sprint(r.name, "-", i))
				}
				go func() {
					for i := 0; tc.neighbours > 0 && t.Context().Err() == nil; i++ {
						r.edit(fmt.Sprint(r.name, "-", i%tc.neighbours), func(job *Job) { job.Spec.setNumber("size", i) })
						time.Sleep(200 * time.Millisecond)
					}
				}()
				time.Sleep(2*time.Minute + 30*tc.update)
				if passes := r.passesIn(5 * time.Minute); passes < tc.least || passes > tc.most {
					t.Errorf("Got %d passes in five minutes, want %d to %d", passes, tc.least, tc.most)
				}
				if !tc.setup.unwrapped {
					r.wantLogged("spins", "unasked passes")
					r.wantPromptNews()
				}
			})
		})
	}
}

func setsFinalizers(finalizers ...string) pass {
	return func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
		if slices.Equal(job.Finalizers, finalizers) {
			return reconcile.Result{}, nil
		}
		job.Finalizers = finalizers
		return reconcile.Result{}, r.client.Update(ctx, job)
	}
}

func TestAnyOtherLoopGetsOnePassASecond(t *testing.T) {
	for name, tc := range map[string]struct {
		setup setup
		// logs is what the log must say, and isLoop whether the gauge counts the object.
		logs   string
		isLoop bool
	}{
		"Counter":          {setup{pass: countsUp("count")}, "status.count", true},
		"CounterWithAPoll": {setup{pass: requeuing(time.Second, countsUp("count"))}, "status.count", true},
		"TwoControllers":   {setup{pass: setsFinalizers("example.com/a"), second: setsFinalizers()}, "metadata.finalizers", true},
		"TinyRequeue":      {setup{pass: requeuing(time.Millisecond, doesNothing)}, "RequeueAfter", true},
		"TwoWriters": {setup{pass: func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
			if len(job.Finalizers) == 0 {
				time.AfterFunc(2*latency, func() {
					if r.job() != nil {
						r.edit(r.name, func(job *Job) { job.Finalizers = nil })
					}
				})
			}
			return setsFinalizers("example.com/a")(ctx, r, job)
		}}, "two writers", true},
		"CounterThatFails": {setup{pass: func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
			_, _ = countsUp("count")(ctx, r, job)
			return reconcile.Result{}, errors.New("denied")
		}}, "status.count", true},
		"DeleteAndRecreate": {setup{pass: func(ctx context.Context, r *rig, _ *Job) (reconcile.Result, error) {
			_ = r.client.Delete(ctx, newJob(r.name+"-child"))
			defer r.signal() // This stands for the child's event.
			return reconcile.Result{}, r.client.Create(ctx, newJob(r.name+"-child"))
		}}, "deleted", true},
		"UnwrappedClient": {setup{pass: func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
			job.Status["lastSync"] = now()
			return reconcile.Result{}, r.direct.Status().Update(ctx, job)
		}}, "not wrapped", false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tc.setup.lag = latency / 2
				if name != "Counter" {
					tc.setup.opts = []statusquo.Option{statusquo.WithBrake(statusquo.Budget(5))} // This only shortens the first burst.
				}
				r := start(t, tc.setup)
				time.Sleep(time.Minute)
				if passes := r.passesIn(time.Minute); passes < 58 || passes > 61 {
					t.Errorf("Got %d passes in a minute", passes)
				}
				r.wantLogged("one pass a second", tc.logs)
				if r.metric("statusquo_delayed_requests_total", r.name) == 0 {
					t.Error("No delay was counted")
				}
				if braked := r.metric("statusquo_braked_objects", "on"); (braked == 1) != tc.isLoop {
					t.Errorf("%v objects count as braked", braked)
				}
				r.wantPromptNews()
				time.Sleep(2 * time.Minute)
				if r.metric("statusquo_braked_objects", "on") != 0 {
					t.Error("A deleted object counts as braked")
				}
			})
		})
	}
}

func feedsItsChannel(_ context.Context, r *rig, _ *Job) (reconcile.Result, error) {
	time.AfterFunc(latency, r.signal)
	return reconcile.Result{}, nil
}

func TestObserveModeAndDisableDelayNothing(t *testing.T) {
	for rule, p := range map[string]pass{
		"repeating echo":    restampsAnnotation,
		"unasked passes":    feedsItsChannel,
		"one pass a second": requeuing(latency, doesNothing),
	} {
		for mode, opt := range map[string]statusquo.Option{"Observe": statusquo.ObserveOnly(), "Disabled": statusquo.Disable(statusquo.Brake)} {
			t.Run(rule+"/"+mode, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					r := start(t, setup{pass: p, opts: []statusquo.Option{opt}})
					if passes := r.passesIn(1100 * latency); passes < 1099 {
						t.Errorf("Got %d passes, want 1100", passes)
					}
					log := strings.Join(r.logged(), "\n")
					isReported := strings.Contains(log, rule) && strings.Contains(log, "would be") && r.metric("statusquo_braked_objects", "observe") == 1
					if isReported != (mode == "Observe") {
						t.Errorf("Only observe mode should report the loop. The log has %q", log)
					}
				})
			})
		}
	}
}

func TestBudgetScalesEachRule(t *testing.T) {
	for name, tc := range map[string]struct {
		pass pass
		want int
	}{
		"Echoes":  {restampsAnnotation, 2 + 10},
		"Unasked": {feedsItsChannel, 100},
		"Rate":    {requeuing(time.Microsecond, doesNothing), 3000},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, setup{pass: tc.pass, opts: []statusquo.Option{statusquo.WithBrake(statusquo.Budget(100))}})
				time.Sleep(240 * time.Millisecond)
				// The creation explains up to two passes.
				if passes := int(r.passes.Load()); passes < tc.want || passes > tc.want+2 {
					t.Errorf("Got %d passes before the first wait, want %d", passes, tc.want)
				}
			})
		})
	}
}
