package brake

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/statusquo/statusquo/internal/ledger"
)

// spin runs a pass that writes nothing and is then added again. It returns
// the delay of that add, without waiting for it.
func (r *rig) spin(add Add) time.Duration {
	r.pass()
	r.takeDelays()
	add.Request, add.Enqueue = subjectName, r.enqueue
	r.controller.Add(add)
	return max(slices.Min(r.takeDelays()), add.After)
}

func TestWhatSpins(t *testing.T) {
	for name, tc := range map[string]struct {
		add   Add
		patch func(pass int) string
		// work is how long each pass takes to be added again.
		work  time.Duration
		spins bool
	}{
		"Callback":           {spins: true},
		"SlowCallback":       {work: 2 * time.Second, spins: true},
		"OverdueRequeue":     {add: Add{ByWorker: true, After: time.Nanosecond}, spins: true},
		"Restamp":            {patch: func(int) string { return restamp() }, spins: true},
		"StateThatComesBack": {patch: func(pass int) string { return status(`"phase":%d`, pass%3) }, spins: true},
		"Progress":           {patch: func(pass int) string { return status(`"step":%d`, pass) }},
		"RareCallback":       {work: refillInterval},
		"Poll":               {add: Add{ByWorker: true, After: 100 * time.Millisecond}},
		"Backoff":            {add: Add{ByWorker: true, RateLimited: true}},
		"Channel":            {add: Add{FromSource: true}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, nil, func(r *rig) {
				r.filtered = true
				var delays []time.Duration
				for i := range 100 {
					var patches []string
					if tc.patch != nil {
						patches = append(patches, tc.patch(i))
					}
					r.pass(patches...)
					time.Sleep(max(tc.work, time.Millisecond))
					add := tc.add
					add.Request, add.Enqueue = subjectName, r.enqueue
					r.controller.Add(add)
					delays = append(delays, r.takeDelays()...)
					time.Sleep(delays[len(delays)-1])
				}
				if slices.Max(delays[:Defaults.Budget]) > 0 {
					t.Errorf("A pass within budget was delayed: %v", delays)
				}
				if tc.spins && slices.Min(delays[70:]) != Defaults.MaxDelay || !tc.spins && slices.Max(delays) > 0 {
					t.Errorf("Got the delays %v", delays)
				}
				if reported := strings.Count(strings.Join(r.log, ""), "spins") == 1 && r.braked() == 1; reported != tc.spins {
					t.Errorf("The gauge is %v, and the log has %q", r.braked(), r.log)
				}
			})
		})
	}
}

func TestWhichWritesKeepThePaceOfASpin(t *testing.T) {
	const passes = 150
	requeue := Add{ByWorker: true, After: 10 * time.Millisecond}
	// A pass writes patches to its own object, or has a write to an object that nothing watches end in outcome.
	own := func(patches func(i int) []string) func(*rig, *Pass, int) {
		return func(r *rig, p *Pass, i int) {
			for _, patch := range patches(i) {
				r.raise(r.send(p, patch))
			}
		}
	}
	ownStatus := func(fields func(i int) string) func(*rig, *Pass, int) {
		return own(func(i int) []string { return []string{status("%s", fields(i))} })
	}
	elsewhere := func(objects int, outcome ledger.Outcome) func(*rig, *Pass, int) {
		return func(r *rig, p *Pass, i int) { r.brake.Sending(p, keyOf(fmt.Sprint("other", i%objects)))(outcome) }
	}
	etag := func(i int) string { return fmt.Sprintf(`"etag":"W/%x"`, uint32(i)*2654435761) }
	stored := ledger.Outcome{UID: "other", ResourceVersion: "7"}

	for name, tc := range map[string]struct {
		reason string
		add    Add
		pass   func(r *rig, p *Pass, i int)
		spins  bool
	}{
		"TwoStampsInTwoWrites": {
			reason: "The stamp that waits for its turn is no news.", spins: true,
			pass: own(func(int) []string {
				return []string{fmt.Sprintf(`{"metadata":{"annotations":{"at":%q}}}`, now()), restamp()}
			}),
		},
		"TwoStampsInTurn": {pass: ownStatus(func(i int) string { return fmt.Sprintf(`"t%d":%q`, i%2, now()) }), spins: true},
		"StampFromTheStartOfASlowPass": {spins: true, pass: func(r *rig, p *Pass, _ int) {
			patch := restamp()
			time.Sleep(slackBefore + time.Millisecond)
			r.raise(r.send(p, patch))
		}},
		"CursorBesideAStamp": {add: requeue, pass: ownStatus(func(i int) string {
			return fmt.Sprintf(`"note":"up to %s at %s"`, time.Unix(int64(i), 0).Format(time.RFC3339), now())
		})},

		"Etag":             {reason: "This is a perpetual diff.", pass: ownStatus(etag), spins: true},
		"EtagAndAStep":     {pass: ownStatus(func(i int) string { return fmt.Sprintf(`%s,"phase":"p%x"`, etag(i), i) })},
		"EtagAndACounter":  {pass: ownStatus(func(i int) string { return fmt.Sprintf(`%s,"rows":%d`, etag(i), i) })},
		"EtagAndARequeue":  {reason: "A state machine may keep any token.", add: requeue, pass: ownStatus(etag)},
		"BatchOfDeletes":   {add: requeue, pass: elsewhere(passes, ledger.Outcome{})},
		"BatchOfCreates":   {add: requeue, pass: elsewhere(passes, stored)},
		"BatchThatFails":   {add: requeue, pass: elsewhere(passes, ledger.Outcome{Failed: true}), spins: true},
		"SameNoOp":         {add: requeue, pass: elsewhere(1, stored), spins: true},
		"SameNoOpsInTurn":  {add: requeue, pass: elsewhere(2*maxStates, stored), spins: true},
		"SameDeleteOrPost": {reason: "A finalizer keeps the object, or this is a subresource.", add: requeue, pass: elsewhere(1, ledger.Outcome{}), spins: true},
		"UnwatchedChanges": {add: requeue, pass: func(r *rig, p *Pass, i int) {
			r.brake.Sending(p, keyOf("other"))(ledger.Outcome{UID: "other", ResourceVersion: fmt.Sprint(i + 1)})
		}},
		"RestampElsewhere": {add: requeue, spins: true, pass: func(r *rig, p *Pass, _ int) {
			r.other("other").write(p, restamp())
		}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, nil, func(r *rig) {
				r.filtered = true
				var delays []time.Duration
				for i := range passes {
					pass := r.controller.Begin(subjectName)
					tc.pass(r, pass, i)
					pass.End()
					r.takeDelays()
					add := tc.add
					add.Request, add.Enqueue = subjectName, r.enqueue
					r.controller.Add(add)
					delays = append(delays, slices.Min(r.takeDelays()))
					time.Sleep(max(delays[i], 10*time.Millisecond))
				}
				if tc.spins && slices.Min(delays[100:]) != Defaults.MaxDelay || !tc.spins && slices.Max(delays) > 0 {
					t.Errorf("Got the delays %v\n%s", delays, tc.reason)
				}
				r.pass()
				time.Sleep(2 * requestLife)
				r.wantNothingKept()
			})
		})
	}
}

// spinUntilWaiting leaves the request in the middle of a long wait.
func (r *rig) spinUntilWaiting() {
	for delay := time.Duration(0); delay < Defaults.MaxDelay; {
		time.Sleep(delay)
		delay = r.spin(Add{})
	}
}

func TestWhatEndsTheWait(t *testing.T) {
	for name, act := range map[string]func(*rig){
		"Edit":         func(r *rig) { r.edit(`{"spec":{"size":1}}`) },
		"FilteredEdit": func(r *rig) { r.filtered = true; r.edit(`{"spec":{"size":1}}`) },
		"Deletion":     func(r *rig) { r.raise(&Event{Old: r.object}) },
		"OwnProgress":  func(r *rig) { r.write(status(`"phase":"Done"`)) },
		"SecondAdd":    func(r *rig) { r.controller.Add(Add{Request: subjectName, Enqueue: r.enqueue}) },
		"Channel":      func(r *rig) { r.controller.Add(Add{Request: subjectName, FromSource: true, Enqueue: r.enqueue}) },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, nil, func(r *rig) {
				r.spinUntilWaiting()
				if act(r); !r.woken() || r.braked() != 0 {
					t.Error("The wait goes on")
				}
				for range Defaults.Budget {
					if r.spin(Add{}) > 0 {
						t.Fatal("The budget was not refilled")
					}
				}
			})
		})
	}
}

func TestRequeueBesideACallbackDoesNotEndTheWait(t *testing.T) {
	run(t, nil, func(r *rig) {
		r.spinUntilWaiting()
		r.spin(Add{ByWorker: true, After: time.Nanosecond})
		if r.controller.Add(Add{Request: subjectName, Enqueue: r.enqueue}); r.woken() {
			t.Error("A loop that feeds itself in two ways was taken for an add from outside")
		}
	})
}

func TestSpinThatStopsIsForgotten(t *testing.T) {
	run(t, nil, func(r *rig) {
		r.spinUntilWaiting()
		r.pass()
		time.Sleep(4 * refillInterval)
		r.wantNothingKept()
	})
}

func TestObservedSpinIsNotDelayed(t *testing.T) {
	run(t, func(c *Config) { c.ObserveOnly = true }, func(r *rig) {
		for range 50 {
			if r.spin(Add{}) > 0 {
				t.Fatal("An add was delayed")
			}
		}
		if r.edit(`{"spec":{"size":1}}`); len(r.takeDelays()) != 1 || len(r.log) != 1 {
			t.Errorf("Want no add but the edit's own, and one line; the log has %q", r.log)
		}
	})
}
