package brake

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/metrics"
	"github.com/statusquo/statusquo/internal/perkind"
)

func phase(p string) string { return status(`"phase":%q`, p) }

// want checks the phases before and after each event that the handler has had since the last call.
func (r *rig) want(when string, transitions ...string) {
	r.t.Helper()
	phaseOf := func(obj Object) string {
		if obj == nil {
			return "gone"
		}
		p, _, _ := unstructured.NestedString(obj.(*unstructured.Unstructured).Object, "status", "phase")
		return p
	}
	var got []string
	for _, e := range r.takeEvents() {
		got = append(got, phaseOf(e.Old)+">"+phaseOf(e.New))
	}
	if !slices.Equal(got, transitions) {
		r.t.Errorf("%s, the handler saw %q, want %q", when, got, transitions)
	}
}

// exhaust uses up the budget and the three events that show churn, ending on A.
func (r *rig) exhaust() {
	r.t.Helper()
	const free = 30 + churnsAfter
	for i := range free - 1 {
		r.write(phase(fmt.Sprint(i)))
	}
	r.write(phase("A"))
	if got := len(r.takeEvents()); got != free {
		r.t.Fatalf("%d of the first %d events passed at once", got, free)
	}
}

func TestHeldEventsArriveInOrder(t *testing.T) {
	run(t, nil, func(r *rig) {
		r.exhaust()
		r.write(phase("B"))
		r.write(phase("A"))
		time.Sleep(firstDelay - 1)
		r.want("Before the delay")
		time.Sleep(time.Nanosecond)
		r.want("After the delay", "A>B", "B>A")
	})
}

func TestOverflowMergesAndKeepsTheLastEvent(t *testing.T) {
	run(t, nil, func(r *rig) {
		r.exhaust()
		for i := range 100 {
			r.write(phase(fmt.Sprint("n", i)))
		}
		time.Sleep(firstDelay)
		if got := r.takeEvents(); len(got) != maxHeld || got[maxHeld-1].New != r.object {
			t.Errorf("Got %d events, want %d that end on the stored object", len(got), maxHeld)
		}
	})
}

func TestOtherChangesPassAtOnceAfterWhatWasHeld(t *testing.T) {
	for name, tc := range map[string]struct {
		act  func(*rig)
		want string
	}{
		"Spec":             {func(r *rig) { r.edit(`{"spec":{"size":1}}`) }, "B>B"},
		"Pause":            {func(r *rig) { r.edit(`{"metadata":{"annotations":{"crossplane.io/paused":"true"}}}`) }, "B>B"},
		"OwnOtherField":    {func(r *rig) { r.write(status(`"phase":"C","ready":true`)) }, "B>C"},
		"OwnNewCondition":  {func(r *rig) { r.write(status(`"conditions":[{"type":"Ready"}]`)) }, "B>B"},
		"TheChurningField": {func(r *rig) { r.edit(phase("C")) }, "B>C"},
		"Recreation":       {func(r *rig) { r.edit(`{"metadata":{"uid":"another"}}`) }, "B>B"},
		"Resync":           {func(r *rig) { r.raise(&Event{Old: r.object, New: r.object}) }, "B>B"},
		"Deletion":         {func(r *rig) { r.raise(&Event{Old: r.object}) }, "B>gone"},
		"EditBesideAWrite": {func(r *rig) {
			done, edit, own := r.brake.Sending(nil, key), r.store(phase("C")), r.store(phase("D"))
			time.AfterFunc(time.Millisecond, func() { done(outcomeOf(own)) })
			r.raise(edit)
		}, "B>C"},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, nil, func(r *rig) {
				r.exhaust()
				r.write(phase("B"))
				tc.act(r)
				r.want("At once", "A>B", tc.want)
			})
		})
	}
}

// passes reports whether the event of a write, or of an edit, reaches the handler at once.
func (r *rig) passes(change func(string), patch string) bool {
	r.takeEvents()
	change(patch)
	return len(r.takeEvents()) > 0
}

func TestWhichLoopsAreHeld(t *testing.T) {
	var manyFields []string
	for i := range 3000 {
		manyFields = append(manyFields, fmt.Sprintf(`"f%d":%%[1]d`, i))
	}
	list := func(elements string, args ...any) string {
		return `{"spec":{"list":[` + fmt.Sprintf(elements, args...) + `]}}`
	}
	for name, tc := range map[string]struct {
		own func(i int) string
		// foreign, if set, follows each own write.
		foreign func(i int) string
		// news is a change by a user that must pass in the middle of the loop.
		news string
	}{
		"ManyFields":     {own: func(i int) string { return status(strings.Join(manyFields, ","), i) }},
		"NamedElement":   {own: func(i int) string { return list(`{"name":"a"}%s`, []string{"", `,{"name":"b"}`}[i%2]) }, news: list(`{"name":"a"},{"name":"b"},{"name":"user"}`)},
		"PlainElement":   {own: func(i int) string { return list(`"a"%s`, []string{"", `,"b"`}[i%2]) }, news: list(`"a","b","user"`)},
		"FreshElements":  {own: func(i int) string { return list(`{"name":"n%d"}`, i) }, news: list(`{"name":"n49"},{"name":"user"}`)},
		"FightOverAList": {own: func(int) string { return list(`"a"`) }, foreign: func(int) string { return list(`"a","b"`) }, news: list(`"a","b","user"`)},
		"FightOverAField": {
			own: func(int) string { return `{"spec":{"color":"red"}}` }, foreign: func(int) string { return `{"spec":{"color":"blue"}}` },
		},
		"NonceAndItsRollout": {
			own: func(i int) string { return fmt.Sprintf(`{"spec":{"nonce":%d}}`, i) }, foreign: func(i int) string { return status(`"observed":%d`, i) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, nil, func(r *rig) {
				var passed bool
				for i := range 50 {
					passed = r.passes(r.write, tc.own(i))
					passed = tc.foreign != nil && r.passes(r.edit, tc.foreign(i)) || passed
				}
				if passed {
					t.Error("The loop's events still pass")
				}
				if tc.news != "" && !r.passes(r.edit, tc.news) {
					t.Error("The user's change was held")
				}
			})
		})
	}
}

func TestEditsThatTheControllerReportsAreNoLoop(t *testing.T) {
	run(t, nil, func(r *rig) {
		for i := range 200 {
			r.edit(fmt.Sprintf(`{"spec":{"size":%d}}`, i))
			r.pass(status(`"observed":%d,"ready":%d`, i, i%2))
			r.pass()
		}
		if got := len(r.takeEvents()); got != 400 || len(r.log) > 0 {
			t.Errorf("%d of 400 events passed, and the log has %q", got, r.log)
		}
	})
}

func TestResponsesToSomeoneElse(t *testing.T) {
	const (
		size       = `{"spec":{"size":%d}}`
		ready      = `{"status":{"ready":%d}}`
		annotation = `{"metadata":{"annotations":{"applied":"%d"}}}`
	)
	for name, tc := range map[string]struct {
		reason string
		// A pass responds to each foreign change with own.
		foreign, own string
		isLoop       bool
	}{
		"SpecInAnAnnotation":  {foreign: size, own: annotation},
		"GenerationInTheSpec": {foreign: `{"metadata":{"generation":1%d},"spec":{"size":%[1]d}}`, own: `{"spec":{"bytes":%d}}`},
		"DataInAnAnnotation":  {foreign: `{"data":{"key":"%d"}}`, own: annotation},
		"StatusInStatus":      {foreign: ready, own: `{"status":{"percent":%d}}`},
		"FightOverTheSpec":    {foreign: size, own: `{"spec":{"size":"not %d"}}`, isLoop: true},
		"FightOverTheStatus":  {foreign: ready, own: `{"status":{"ready":"not %d"}}`, isLoop: true},
		"NonceAndItsRollout": {
			reason:  "Each nonce starts a rollout, whose status and revision start the next pass.",
			foreign: `{"metadata":{"annotations":{"revision":"%d"}},"status":{"observed":%[1]d}}`, own: `{"spec":{"nonce":%d}}`, isLoop: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, nil, func(r *rig) {
				respond := func(patch string) { r.pass(patch) }
				held := 0
				for i := range 80 {
					if !r.passes(r.edit, fmt.Sprintf(tc.foreign, i)) {
						held++
						time.Sleep(r.holder.episodes["uid"].delay)
					}
					if i%10 == 9 {
						r.controller.Begin(subjectName).End() // A stale cache keeps the response for the next pass.
					}
					if !r.passes(respond, fmt.Sprintf(tc.own, i)) {
						held++
					}
				}
				if (held > 0) != tc.isLoop || (len(r.log) > 0) != tc.isLoop {
					t.Errorf("%d events were held, and the log has %q\n%s", held, r.log, tc.reason)
				}
			})
		})
	}
}

// relay has a controller of its own respond to e, by a write to the named object.
func (r *rig) relay(controller *Controller, e *Event, name, patch string) *Event {
	request := types.NamespacedName{Name: name}
	controller.Add(Add{Request: request, Event: e, Enqueue: func(time.Duration) {}})
	pass := controller.Begin(request)
	defer pass.End()
	return r.other(name).write(pass, patch)
}

func TestChangesThatArePassedOn(t *testing.T) {
	for name, tc := range map[string]struct {
		patch string
		// Someone else changes the first object, and a controller passes that on to each of the others.
		objects []string
	}{
		"SpecToAChild":      {`{"spec":{"replicas":%d}}`, []string{"parent", "child"}},
		"SpecToAGrandchild": {`{"spec":{"replicas":%d}}`, []string{"cluster", "deployment", "set"}},
		"StatusToAParent":   {`{"status":{"ready":%d}}`, []string{"pod", "set", "deployment", "cluster"}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, nil, func(r *rig) {
				controller := r.brake.NewController("relay", func(types.NamespacedName) {})
				for i := range 80 {
					patch := fmt.Sprintf(tc.patch, i)
					e := r.other(tc.objects[0]).edit(patch)
					for _, name := range tc.objects[1:] {
						e = r.relay(controller, e, name, patch)
					}
				}
				if len(r.log) > 0 {
					t.Errorf("The log has %q", r.log)
				}
			})
		})
	}
}

func TestChangeThatGoesRoundIsHeld(t *testing.T) {
	for _, patch := range []string{`{"spec":{"n":%d}}`, `{"status":{"n":%d}}`} {
		run(t, nil, func(r *rig) {
			controller := r.brake.NewController("relay", func(types.NamespacedName) {})
			e := r.other("b").edit(fmt.Sprintf(patch, -1))
			for i := range 40 {
				e = r.relay(controller, r.relay(controller, e, "a", fmt.Sprintf(patch, i)), "b", fmt.Sprintf(patch, i))
			}
			if r.other("a").held == 0 || r.other("b").held == 0 {
				t.Errorf("The loop of %s was not held", patch)
			}
		})
	}
}

func TestResponsesToAChannelAreNoLoop(t *testing.T) {
	run(t, nil, func(r *rig) {
		r.filtered = true
		for i := range 80 {
			r.controller.Add(Add{Request: subjectName, FromSource: true, Enqueue: r.enqueue})
			r.pass(status(`"lastMessage":"order %d"`, i))
		}
		if got := len(r.takeEvents()); got != 80 || len(r.log) > 0 {
			t.Errorf("%d of 80 events passed, and the log has %q", got, r.log)
		}
	})
}

func TestLogNamesAFieldThatSomeoneElseChurns(t *testing.T) {
	run(t, nil, func(r *rig) {
		for i := range 40 {
			r.write(fmt.Sprintf(`{"spec":{"nonce":%d}}`, i))
			r.edit(status(`"observed":%d`, i))
			r.pass(status(`"reported":%d`, i))
		}
		if len(r.log) != 1 || !strings.Contains(r.log[0], "status.observed") {
			t.Errorf("The log has %q", r.log)
		}
	})
}

func TestObjectThatIsDeletedWhileHeldIsForgotten(t *testing.T) {
	run(t, nil, func(r *rig) {
		r.exhaust()
		r.write(phase("B"))
		r.raise(&Event{Old: r.object})
		r.pass()
		if r.wantNothingKept(); len(r.brake.subjects) > 0 {
			t.Errorf("The brake keeps the subjects %v", r.brake.subjects)
		}
	})
}

func TestTimerBetweenEventAndWrite(t *testing.T) {
	const poll = 150 * time.Millisecond
	for name, tc := range map[string]struct {
		// afterEcho is the RequeueAfter of the pass that the echo starts, which writes nothing.
		afterEcho time.Duration
		isLoop    bool
	}{
		"PollThatFindsNews":  {afterEcho: poll},
		"LoopBehindALimiter": {afterEcho: 200 * time.Millisecond, isLoop: true},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, nil, func(r *rig) {
				for i := range 50 {
					pass := r.controller.Begin(subjectName)
					e := r.send(pass, status(`"count":%d`, i))
					r.controller.Add(Add{Request: subjectName, ByWorker: true, After: poll, Enqueue: func(time.Duration) {}})
					pass.End()
					r.raise(e)
					r.requeue(tc.afterEcho)
				}
				if (r.braked() == 1) != tc.isLoop {
					t.Errorf("The gauge is %v, and the log has %q", r.braked(), r.log)
				}
			})
		})
	}
}

// advance runs a controller that takes one step for each event, and returns how long that took.
func (r *rig) advance(steps int) (took, longestWait time.Duration) {
	start := time.Now()
	for i := range steps {
		r.pass(phase(fmt.Sprint("step", i)))
		sent := time.Now()
		for len(r.takeEvents()) == 0 {
			time.Sleep(50 * time.Millisecond)
		}
		longestWait = max(longestWait, time.Since(sent))
	}
	return time.Since(start), longestWait
}

func TestStateMachines(t *testing.T) {
	run(t, nil, func(r *rig) {
		if took, _ := r.advance(33); took != 0 {
			t.Errorf("33 steps were slowed by %v", took)
		}
	})
	run(t, nil, func(r *rig) {
		took, longest := r.advance(100)
		t.Logf("100 steps took %v", took)
		// The steps beyond the budget go at the rate at which it refills.
		if took > 70*refillInterval || longest != Defaults.MaxDelay {
			t.Errorf("100 steps took %v, and the longest wait was %v", took, longest)
		}
	})
}

func TestEpisodeIsReportedOnceAndEnds(t *testing.T) {
	run(t, nil, func(r *rig) {
		r.advance(60)
		if len(r.log) != 1 || !strings.Contains(r.log[0], "status.phase") || r.braked() != 1 {
			t.Errorf("The gauge is %v, and the log has %q", r.braked(), r.log)
		}
		if time.Sleep(Defaults.quietPeriod() + sweepInterval); r.braked() != 0 {
			t.Error("The episode did not end")
		}
		time.Sleep(time.Hour)
		r.wantNothingKept()
		r.exhaust()
		r.write(phase("B"))
		time.Sleep(firstDelay)
		r.want("In a new episode, after the first delay", "A>B")
		if len(r.log) != 2 {
			t.Errorf("Two episodes logged %d lines", len(r.log))
		}
	})
}

func TestLogTellsProgressFromALoop(t *testing.T) {
	const rollout = `"updatedReplicas":%d,"readyReplicas":%d,"conditions":[{"type":"Available","status":"%t"}]`
	for fields, isLoop := range map[string]bool{rollout: false, rollout + `,"attempts":%[1]d`: true} {
		run(t, nil, func(r *rig) {
			for i := range 40 {
				r.write(status(fields, i, 9+i%2, i%2 == 0))
			}
			if log := strings.Join(r.log, ""); log == "" || strings.Contains(log, "keeps changing") != isLoop || strings.Contains(log, `(\"status.conditions`) {
				t.Errorf("For %s the log has %s", fields, log)
			}
		})
	}
}

func TestObserveOnlyReportsWithoutHolding(t *testing.T) {
	run(t, func(c *Config) { c.ObserveOnly = true }, func(r *rig) {
		counter := metrics.HeldEvents.WithLabelValues(kind.Group, kind.Kind, "observe")
		before := value(t, counter)
		if took, _ := r.advance(40); took != 0 || value(t, counter)-before != 7 || len(r.log) != 1 {
			t.Errorf("Took %v, counted %v events and logged %q", took, value(t, counter)-before, r.log)
		}
	})
}

func TestLimitsAreByKind(t *testing.T) {
	limits := perkind.For("test", kind, []perkind.Option[Limits]{perkind.Set(func(l *Limits) { *l = Limits{Budget: 2, MaxDelay: 100 * time.Millisecond} })})
	run(t, func(c *Config) { c.Limits = perkind.Resolve(Defaults, []perkind.Option[Limits]{limits}) }, func(r *rig) {
		if took, _ := r.advance(10); took != 500*time.Millisecond {
			t.Errorf("Took %v, want five waits of 100ms", took)
		}
	})
}

func TestNothingIsHeldUnlessThisProcessChurns(t *testing.T) {
	run(t, nil, func(r *rig) {
		for i := range 100 {
			e := r.store(phase(fmt.Sprint(i)))
			r.raise(e)
			r.brake.Sending(nil, key)(outcomeOf(e)) // A write that changes nothing.
		}
		if got := len(r.takeEvents()); got != 100 {
			t.Errorf("%d of 100 foreign changes passed", got)
		}
	})
	run(t, func(c *Config) { c.Disabled = true }, func(r *rig) {
		if took, _ := r.advance(100); took != 0 {
			t.Errorf("A disabled brake took %v", took)
		}
	})
}

func TestMetadataWatchHoldsOnlyOwnWrites(t *testing.T) {
	run(t, nil, func(r *rig) {
		raise := func(e *Event) {
			metadataOf := func(obj Object) Object {
				return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion()}}
			}
			r.raise(&Event{Old: metadataOf(e.Old), New: metadataOf(e.New)})
		}
		for i := range 40 {
			raise(r.send(nil, phase(fmt.Sprint(i))))
		}
		own := len(r.takeEvents())
		if raise(r.store(phase("foreign"))); own != 33 || len(r.takeEvents()) != 8 {
			t.Errorf("%d own events passed; want 33, and the rest with the foreign one", own)
		}
		if log := strings.Join(r.log, "\n"); strings.Contains(log, "IgnorePaths") || !strings.Contains(log, "kubectl churn") {
			t.Errorf("Want no option that ignores everything, and a way to learn more; got %s", log)
		}
	})
}

func TestNothingIsLeftBehind(t *testing.T) {
	for name, tc := range map[string]struct {
		end  func(*rig)
		want []string
	}{
		"HandlerRemoved": {end: func(r *rig) { r.holder.Close() }},
		"ManagerStopped": {end: func(r *rig) { r.stop() }, want: []string{"A>B"}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, nil, func(r *rig) {
				r.exhaust()
				r.write(phase("B"))
				timer := r.holder.episodes["uid"].timer
				tc.end(r)
				r.want("At the end", tc.want...)
				if timer.Stop() || r.braked() != 0 {
					t.Error("A timer still runs, or the object still counts as braked")
				}
			})
		})
	}
}

// Ten times the elements should take about ten times as long.
func BenchmarkEventOverBudget(b *testing.B) {
	for _, size := range []int{1000, 10000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			withCount := func(count int64) Object {
				var list []any
				for i := range size {
					list = append(list, map[string]any{"name": fmt.Sprint("n", i), "count": count})
				}
				return &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"nodes": list}}}
			}
			c, e := newChurn(time.Hour), &Event{Old: withCount(1), New: withCount(2), origin: origin{own: true}}
			for b.Loop() {
				c.explains(e)
			}
		})
	}
}
