package brake_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

var seeds = flag.Int("seeds", 24, "how many controllers TestWorkThatEndsIsNotSlowed draws")

// A stage is a piece of work that ends. A generated controller runs several in turn.
type stage struct {
	isDone func(*Job) bool
	pass   pass
	// second, if set, is what another controller of the same process does meanwhile.
	second pass
	// outside, if set, is called every millisecond meanwhile, on a goroutine that is no pass.
	outside func(*rig)
	// slack is how much later the stage may end when wrapped. Only a loop has any.
	slack time.Duration
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func reaches(field string, n int) func(*Job) bool {
	return func(job *Job) bool { return job.Status.number(field) >= n }
}

func countsUp(field string) pass {
	return writesStatus(func(job *Job) { job.Status.setNumber(field, job.Status.number(field)+1) })
}

// every returns a function that calls f on each nth call.
func every(n int, f func(*rig)) func(*rig) {
	calls := 0
	return func(r *rig) {
		calls++
		if calls%n == 0 {
			f(r)
		}
	}
}

// parts make stages. Each is of about n steps, and keeps its state in fields that start with id.
// Fields that end in "At" hold times.
var parts = map[string]func(random *rand.Rand, id string, n int) stage{
	"StepsByOwnEvents": func(_ *rand.Rand, id string, n int) stage {
		return stage{isDone: reaches(id, n), pass: countsUp(id)}
	},
	"StepsThatEachRestampATime": func(_ *rand.Rand, id string, n int) stage {
		var done atomic.Int64
		return stage{
			isDone: func(*Job) bool { return done.Load() >= int64(n/12*12) },
			pass: func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
				// Two runs of up to 48 steps, so no path repeats within the brake's memory.
				job.Status[fmt.Sprint(id, done.Load()%int64(n/12*6), "At")] = now()
				err := r.client.Status().Update(ctx, job)
				if err == nil {
					done.Add(1)
				}
				return reconcile.Result{}, err
			},
		}
	},
	"MachineThatOthersRestart": func(_ *rand.Rand, id string, n int) stage {
		var runs atomic.Int64
		return stage{
			isDone: func(job *Job) bool { return runs.Load() >= int64(n/8) && reaches(id, 8)(job) },
			pass:   writesStatus(func(job *Job) { job.Status.setNumber(id, min(job.Status.number(id)+1, 8)) }),
			outside: func(r *rig) {
				if reaches(id, 8)(r.job()) && runs.Load() < int64(n/8) {
					r.edit(r.name, func(job *Job) { job.Status.setNumber(id, 0) })
					runs.Add(1)
				}
			},
		}
	},
	"SameStepsForEachChild": func(_ *rand.Rand, id string, n int) stage {
		const steps = 8
		var done atomic.Int64
		return stage{
			isDone: func(*Job) bool { return done.Load() >= int64(n/steps) },
			pass: func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
				job.Status.setNumber(id, job.Status.number(id)%steps+1)
				if err := r.client.Status().Update(ctx, job); err != nil || !reaches(id, steps)(job) {
					return reconcile.Result{}, err
				}
				return reconcile.Result{}, r.client.Create(ctx, newJob(fmt.Sprint(r.name, "-child-", id, done.Add(1))))
			},
		}
	},
	"CursorThatCatchesUp": func(_ *rand.Rand, id string, n int) stage {
		const apart = 100 * time.Millisecond
		var handled atomic.Int64
		first := sync.OnceValue(func() time.Time { return time.Now().Add(-time.Duration(n+20) * apart) })
		return stage{
			isDone: func(*Job) bool { return handled.Load() >= int64(n) },
			pass: writesStatus(func(job *Job) {
				job.Status[id+"At"] = first().Add(time.Duration(handled.Add(1)) * apart).Format(time.RFC3339Nano)
			}),
		}
	},
	"PagesByRequeue": func(random *rand.Rand, _ string, n int) stage {
		var pages atomic.Int64
		result := reconcile.Result{RequeueAfter: pick(random, time.Millisecond, 10*time.Millisecond, 150*time.Millisecond)}
		return stage{
			isDone: func(*Job) bool { return pages.Load() >= int64(n) },
			pass: func(context.Context, *rig, *Job) (reconcile.Result, error) {
				pages.Add(1)
				return result, nil
			},
		}
	},
	"TimerReadBackFromStatus": func(random *rand.Rand, id string, n int) stage {
		const period = 2 * time.Second
		var syncs atomic.Int64
		alwaysWrites := pick(random, true, false)
		return stage{
			isDone: func(*Job) bool { return syncs.Load() >= int64(n/10) },
			pass: func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
				last, _ := time.Parse(time.RFC3339Nano, fmt.Sprint(job.Status[id+"At"]))
				left := time.Until(last.Add(period))
				if left <= 0 {
					// The pass that this write's event starts sets the timer.
					syncs.Add(1)
					job.Status[id+"At"] = now()
					return reconcile.Result{}, r.client.Status().Update(ctx, job)
				}
				if alwaysWrites {
					return reconcile.Result{RequeueAfter: left}, r.client.Status().Update(ctx, job)
				}
				return reconcile.Result{RequeueAfter: left}, nil
			},
		}
	},
	"PollerByRestamp": func(random *rand.Rand, _ string, _ int) stage {
		var polls atomic.Int64
		needed := 2 + random.Int64N(6)
		return stage{
			isDone: func(*Job) bool { return polls.Load() >= needed },
			pass: func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
				polls.Add(1)
				return restampsAnnotation(ctx, r, job)
			},
			// This is a loop for as long as it lasts. Its echoes wait from the fourth on.
			slack: 250 * time.Millisecond * (1<<max(needed-3, 0) - 1),
		}
	},
	"BatchByRestamp": func(_ *rand.Rand, id string, n int) stage {
		var created atomic.Int64
		return stage{
			isDone: func(*Job) bool { return created.Load() >= int64(n) },
			pass: func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
				if err := r.client.Create(ctx, newJob(fmt.Sprint(r.name, "-child-", id, created.Add(1)))); err != nil {
					return reconcile.Result{}, err
				}
				return restampsAnnotation(ctx, r, job)
			},
		}
	},
	"RestampAndCopyAnAgent": func(_ *rand.Rand, id string, n int) stage {
		return stage{
			isDone: reaches(id, n/3),
			pass: writesStatus(func(job *Job) {
				job.Status[id+"At"] = now()
				job.Status.setNumber(id, job.Status.number(id+"Report"))
			}),
			outside: every(20, func(r *rig) {
				r.edit(r.name, func(job *Job) { job.Status.setNumber(id+"Report", min(job.Status.number(id)+1, n/3)) })
			}),
		}
	},
	"SpecRaisedWhenAnAgentIsDone": func(_ *rand.Rand, id string, n int) stage {
		return stage{
			isDone: reaches(id, n),
			pass: func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
				job.Spec.setNumber(id, job.Status.number(id)+1)
				return reconcile.Result{}, r.client.Update(ctx, job)
			},
			outside: every(10, func(r *rig) {
				r.edit(r.name, func(job *Job) { job.Status.setNumber(id, job.Spec.number(id)) })
			}),
		}
	},
	"ReaderOfAGoroutine": func(_ *rand.Rand, id string, n int) stage {
		return stage{
			isDone: reaches(id, n),
			pass:   doesNothing,
			outside: every(200, func(r *rig) {
				if job := r.job().clone(); !reaches(id, n)(job) {
					_, _ = countsUp(id)(context.Background(), r, job) // After a conflict, the next call tries again.
				}
			}),
		}
	},
	"TwoControllersTakeTurns": func(_ *rand.Rand, id string, n int) stage {
		turn := func(parity int) pass {
			return func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
				if job.Status.number(id)%2 != parity {
					return reconcile.Result{}, nil
				}
				return countsUp(id)(ctx, r, job)
			}
		}
		return stage{isDone: reaches(id, n), pass: turn(0), second: turn(1)}
	},
	"CopyFromAChannel": func(_ *rand.Rand, id string, n int) stage {
		var value atomic.Int64
		return stage{
			isDone: reaches(id, n),
			pass:   writesStatus(func(job *Job) { job.Status.setNumber(id, int(value.Load())) }),
			outside: every(10, func(r *rig) {
				if copied := r.job().Status.number(id); copied == int(value.Load()) && copied < n {
					value.Add(1)
					r.signal()
				}
			}),
		}
	},
}

// A program is a controller that is drawn from parts.
type program struct {
	names  []string
	stages []stage
	setup  setup
}

func draw(seed int) program {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	p := program{setup: setup{plainQueue: pick(random, true, false), lag: pick(random, latency/2, 2*latency)}}
	names := slices.Sorted(maps.Keys(parts))
	for i := range 1 + random.IntN(3) {
		name := pick(random, names...)
		if i == 0 {
			name = names[seed%len(names)] // So a few seeds have every part.
		}
		steps := 40 + random.IntN(61)
		p.names = append(p.names, fmt.Sprintf("%s(%d)", name, steps))
		p.stages = append(p.stages, parts[name](random, string(rune('a'+i)), steps))
	}
	return p
}

// current returns the stage that job is in, or nil after the last.
func (p program) current(job *Job) *stage {
	if index := job.Status.number("stage"); index < len(p.stages) {
		return &p.stages[index]
	}
	return nil
}

type outcome struct {
	// State is that of the Job, without its times.
	State    fields
	Children int

	took time.Duration
	log  []string
}

// run gives up after limit.
func (p program) run(t *testing.T, unwrapped bool, limit time.Duration) (o outcome) {
	s := p.setup
	s.unwrapped = unwrapped
	s.pass = func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
		switch current := p.current(job); {
		case current == nil:
			return reconcile.Result{}, nil
		case current.isDone(job):
			return countsUp("stage")(ctx, r, job)
		default:
			return current.pass(ctx, r, job)
		}
	}
	s.second = func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
		if current := p.current(job); current != nil && current.second != nil && !current.isDone(job) {
			return current.second(ctx, r, job)
		}
		return reconcile.Result{}, nil
	}
	synctest.Test(t, func(t *testing.T) {
		r := start(t, s)
		began := time.Now()
		for current := p.current(r.job()); current != nil && time.Since(began) < limit; current = p.current(r.job()) {
			if current.outside != nil {
				current.outside(r)
			}
			time.Sleep(time.Millisecond)
		}
		o = outcome{State: r.job().clone().Status, Children: r.count() - 1, took: time.Since(began), log: r.logged()}
		maps.DeleteFunc(o.State, func(name string, _ any) bool { return strings.HasSuffix(name, "At") })
	})
	return o
}

func TestWorkThatEndsIsNotSlowed(t *testing.T) {
	for seed := range *seeds {
		p := draw(seed)
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			asIs := p.run(t, true, time.Hour)
			if asIs.State.number("stage") != len(p.stages) {
				t.Fatalf("%v does not end when it is not wrapped", p.names)
			}
			// Goroutines that wake at the same instant run in any order, which can cost a conflict.
			allowed := asIs.took + asIs.took/10 + 50*time.Millisecond
			var slack time.Duration
			for _, s := range p.stages {
				slack += s.slack
			}

			// Stages keep state of their own, so they are drawn again.
			wrapped := draw(seed).run(t, false, allowed+slack+10*time.Second)
			if diff := cmp.Diff([]any{asIs.State, asIs.Children}, []any{wrapped.State, wrapped.Children}); diff != "" {
				t.Errorf("%v is in another state after %v (-as is +wrapped):\n%s", p.names, wrapped.took, diff)
			}
			if wrapped.took > allowed+slack {
				t.Errorf("%v takes %v as is, and %v wrapped", p.names, asIs.took, wrapped.took)
			}
			if slack == 0 && len(wrapped.log) > 0 {
				t.Errorf("%v is called a loop: %q", p.names, wrapped.log)
			}
		})
	}
}

func TestAnotherControllerGetsEveryEcho(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen sync.Map
		r := start(t, setup{
			pass: requeuing(150*time.Millisecond, restampsAnnotation),
			second: func(_ context.Context, _ *rig, job *Job) (reconcile.Result, error) {
				seen.Store(job.ResourceVersion, nil)
				return reconcile.Result{}, nil
			},
		})
		time.Sleep(time.Second)
		for range 100 {
			version := r.job().ResourceVersion
			time.Sleep(latency)
			if _, found := seen.Load(version); !found {
				t.Fatalf("The other controller has not seen version %s", version)
			}
			time.Sleep(100 * time.Millisecond)
		}
		if passes := r.passesIn(30 * time.Second); passes < 195 || passes > 205 {
			t.Errorf("The writer had %d passes in 30 seconds, want those of its poll", passes)
		}
	})
}

func TestPollKeepsItsPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, setup{pass: requeuing(150*time.Millisecond, doesNothing)})
		if passes := r.passesIn(15 * time.Minute); passes < 5999 || len(r.logged()) > 0 {
			t.Errorf("Got %d polls of 6000, and the log %q", passes, r.logged())
		}
	})
}

func TestChannelSourceKeepsItsPace(t *testing.T) {
	// A quick source looks like a callback until an event cuts a wait short. Each time, that doubles its budget.
	for period, mostLate := range map[time.Duration]int{
		50 * time.Millisecond:  3,
		900 * time.Millisecond: 6,
		time.Second:            0,
		3 * time.Second:        0,
		15 * time.Second:       0,
	} {
		t.Run(period.String(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const events = 400
				r := start(t, setup{pass: writesStatus(func(job *Job) { job.Status["phase"] = "Ready" })})
				time.Sleep(time.Second) // The first pass writes, and its echo starts a second.
				late := 0
				for range events {
					before := r.passes.Load()
					r.signal()
					time.Sleep(time.Millisecond)
					if r.passes.Load() == before {
						late++
					}
					time.Sleep(period)
				}
				if t.Logf("%d of %d events were late", late, events); late > mostLate || len(r.logged()) > 0 {
					t.Errorf("Want at most %d, and nothing logged. The log has %q", mostLate, r.logged())
				}
			})
		})
	}
}

func TestPollerByRestampInStatusFinishes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var polls atomic.Int64
		r := start(t, setup{pass: writesStatus(func(job *Job) {
			if polls.Add(1) < 8 {
				job.Status["polledAt"] = now()
			} else {
				job.Status["phase"] = "Done"
			}
		})})
		time.Sleep(5 * time.Minute)
		if r.job().Status["phase"] != "Done" {
			t.Errorf("It stopped after %d polls", polls.Load())
		}
	})
}

func TestEchoesThatAPredicateDropsAreNoLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, setup{pass: requeuing(time.Second, restampsAnnotation), filter: specOnly})
		if passes := r.passesIn(5 * time.Minute); passes < 295 || len(r.logged()) > 0 {
			t.Errorf("Got %d polls in 300 seconds, and the log %q", passes, r.logged())
		}
	})
}

// A child flaps, and each pass flips the status. Other requests may depend on those echoes.
func TestEchoesThatStartNoPassStayPrompt(t *testing.T) {
	for _, period := range []time.Duration{100 * time.Millisecond, 5 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			var delivered sync.Map
			r := start(t, setup{
				pass: func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
					child := &Job{}
					if err := r.client.Get(ctx, client.ObjectKey{Name: r.name + "-child"}, child); err != nil {
						return reconcile.Result{}, client.IgnoreNotFound(err)
					}
					job.Status = child.Spec
					return reconcile.Result{}, r.client.Status().Update(ctx, job)
				},
				filter: predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
					delivered.Store(e.ObjectNew.GetResourceVersion(), nil)
					return false
				}},
			})
			r.create(r.name + "-child")
			for flap := range 200 {
				r.edit(r.name+"-child", func(child *Job) { child.Spec = fields{"state": []string{"up", "down"}[flap%2]} })
				time.Sleep(2 * latency)
				r.signal()
				time.Sleep(period)
			}
			time.Sleep(time.Second)
			if _, found := delivered.Load(r.job().ResourceVersion); !found || r.job().Status["state"] != "down" {
				t.Errorf("With a flap every %v, the last status, %v, is over a second late", period, r.job().Status)
			}
		})
	}
}

func TestDelayKeepsTheControllersTimer(t *testing.T) {
	const lastDelayed = 35
	for name, tc := range map[string]struct {
		failure error
		// rest is the time between the pass that sets the timer and the passes that are delayed.
		rest time.Duration
	}{
		"Success":       {},
		"AfterARest":    {rest: 30 * time.Minute},
		"Error":         {failure: errors.New("denied")},
		"TerminalError": {failure: reconcile.TerminalError(errors.New("invalid"))},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, setup{plainQueue: true, pass: func(_ context.Context, r *rig, _ *Job) (reconcile.Result, error) {
					switch passes := r.passes.Load(); {
					case passes == 1:
						return reconcile.Result{RequeueAfter: time.Hour}, nil
					case passes < lastDelayed:
						time.AfterFunc(latency, r.signal)
					case passes == lastDelayed:
						return reconcile.Result{}, tc.failure
					}
					return reconcile.Result{}, nil
				}})
				time.Sleep(tc.rest)
				r.signal()
				time.Sleep(time.Hour - time.Second - tc.rest)
				if r.metric("statusquo_delayed_requests_total", r.name) == 0 {
					t.Fatal("No pass was delayed")
				}
				if passes := r.passesIn(2 * time.Second); passes != 1 {
					t.Errorf("The timer started %d passes", passes)
				}
			})
		})
	}
}

func TestBackoffTakesOverFromTheRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, setup{pass: func(ctx context.Context, r *rig, job *Job) (reconcile.Result, error) {
			if r.passes.Load() > 950 {
				return reconcile.Result{}, r.client.Get(ctx, client.ObjectKey{Name: "absent"}, job)
			}
			return reconcile.Result{RequeueAfter: time.Millisecond}, nil
		}})
		time.Sleep(10 * time.Minute)
		if passes := r.passesIn(10 * time.Minute); passes == 0 || passes > 2 {
			t.Errorf("A request that keeps failing had %d passes in ten minutes", passes)
		}
	})
}
