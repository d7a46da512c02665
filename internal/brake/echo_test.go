package brake

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/statusquo/statusquo/internal/ledger"
)

func status(fields string, args ...any) string {
	return `{"status":{` + fmt.Sprintf(fields, args...) + `}}`
}

func now() string { return time.Now().Format(time.RFC3339Nano) }

func restamp() string { return status(`"lastSync":%q`, now()) }

func TestWhichEchoesAreEmpty(t *testing.T) {
	const never = 25
	one := func(patch string) []string { return []string{patch} }
	stampedAs := func(layout string) func(*rig, int) []string {
		return func(*rig, int) []string { return one(status(`"at":%q`, time.Now().Format(layout))) }
	}
	cases := map[string]struct {
		reason string
		// before is stored before the first pass, and lap is the time between passes.
		before string
		lap    time.Duration
		writes func(r *rig, pass int) []string
		passes int
	}{
		"RFC3339":    {reason: "A slow loop is a loop.", lap: 8 * time.Minute, writes: stampedAs(time.RFC3339), passes: 4},
		"RFC1123":    {lap: time.Second, writes: stampedAs(time.RFC1123), passes: 4},
		"GoString":   {writes: func(*rig, int) []string { return one(status(`"at":%q`, time.Now().String()+" m=+0.5")) }, passes: 4},
		"InText":     {writes: func(*rig, int) []string { return one(status(`"note":"synced at %s by web"`, now())) }, passes: 4},
		"Seconds":    {lap: time.Second, writes: func(*rig, int) []string { return one(status(`"at":%d`, time.Now().Unix())) }, passes: 4},
		"NanosText":  {writes: func(*rig, int) []string { return one(status(`"at":"%d"`, time.Now().UnixNano())) }, passes: 4},
		"OwnVersion": {writes: func(r *rig, _ int) []string { return one(status(`"seen":%d`, r.version)) }, passes: 4},
		"Order": {
			writes: func(_ *rig, pass int) []string { return one(status(`"nodes":[%d,%d]`, pass%2, 1-pass%2)) }, passes: 4,
		},
		"EpochInText": {
			lap: time.Second, passes: 4,
			writes: func(*rig, int) []string { return one(status(`"note":"{\"syncedAt\":%d}"`, time.Now().Unix())) },
		},
		"MillisInText": {
			writes: func(*rig, int) []string { return one(status(`"note":"synced at %d"`, time.Now().UnixMilli())) }, passes: 4,
		},
		"UnnamedElements": {
			writes: func(*rig, int) []string {
				return one(status(`"targets":[{"url":"a","at":%q},{"url":"b","at":%[1]q}]`, now()))
			}, passes: 4,
		},
		"UnnamedElementsInMapOrder": {
			reason: "The order is new in some passes, and not in others.",
			writes: func(_ *rig, pass int) []string {
				return one(status(`"targets":[{"url":"u%d","at":%q},{"url":"u%d","at":%[2]q}]`, pass/2%2, now(), 1-pass/2%2))
			}, passes: 4,
		},
		"NestedOrder": {
			writes: func(_ *rig, pass int) []string {
				return one(status(`"zones":[{"zone":"a","ips":["%d","%d"]}]`, pass%2, 1-pass%2))
			}, passes: 4,
		},
		"NewsInAnUnnamedElement": {
			writes: func(_ *rig, pass int) []string {
				return one(status(`"targets":[{"url":"u%d","at":%q},{"url":"b"}]`, pass, now()))
			}, passes: never,
		},
		"LongIDInText": {
			reason: "A number of the size of a time is none unless it is now.",
			writes: func(_ *rig, pass int) []string { return one(status(`"note":"order %d"`, int64(2e18)+int64(pass))) }, passes: never,
		},
		"ThereAndBack": {
			writes: func(*rig, int) []string { return []string{status(`"phase":"Working"`), status(`"phase":"Ready"`)} }, passes: 4,
		},
		"TwoPrecisions": {
			reason: "A time in whole seconds changes only in some passes.", lap: 400 * time.Millisecond,
			writes: func(*rig, int) []string {
				return one(status(`"fine":%q,"coarse":%q`, now(), time.Now().Format(time.RFC3339)))
			}, passes: 4,
		},
		"Counter": {
			reason: "A counter may be a state machine.",
			writes: func(_ *rig, pass int) []string { return one(status(`"step":%d,"at":%q`, pass, now())) }, passes: never,
		},
		"Cursor": {
			reason: "A time that is not now is progress.",
			writes: func(_ *rig, pass int) []string {
				return one(status(`"cursor":%q`, time.Now().Add(time.Duration(pass-100)*time.Second).Format(time.RFC3339)))
			}, passes: never,
		},
		"NewTimeAtEachStep": {
			reason: "The machine replaces the times of its last run.",
			before: status(`"t0":"2000-01-01T00:00:00Z","t1":"2000-01-01T00:00:00Z","t2":"2000-01-01T00:00:00Z"`), lap: time.Second,
			writes: func(_ *rig, pass int) []string { return one(status(`"last":%q,"t%d":%q`, now(), pass%3, now())) }, passes: never,
		},
		"TextAroundTheTime": {
			writes: func(_ *rig, pass int) []string { return one(status(`"note":"step %d at %s"`, pass, now())) }, passes: never,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			run(t, nil, func(r *rig) {
				if tc.before != "" {
					r.edit(tc.before)
				}
				r.takeDelays()
				passes := 0
				for again := true; again && passes < never; again = r.wokenWithin(joinDelay) {
					time.Sleep(max(tc.lap, time.Millisecond))
					passes++
					r.pass(tc.writes(r, passes)...)
				}
				if passes != tc.passes || (len(r.log) == 1) != (passes < never) {
					t.Errorf("Got %d passes, want %d; the log has %q\n%s", passes, tc.passes, r.log, tc.reason)
				}
			})
		})
	}
}

// restampUntilWithheld leaves the request one whose echoes are withheld.
func (r *rig) restampUntilWithheld() {
	r.t.Helper()
	for range 4 {
		r.takeDelays()
		time.Sleep(time.Millisecond)
		r.pass(restamp())
	}
	if got := r.takeDelays(); !slices.Equal(got, []time.Duration{refresh}) {
		r.t.Fatalf("The fourth pass's echo was added with the delays %v, want the refresh period", got)
	}
	time.Sleep(time.Millisecond)
}

func TestWhatStillWakesTheWriter(t *testing.T) {
	other := keyOf("other")
	// during runs a pass that restamps, and calls also within it.
	during := func(also func(*rig, *Pass)) func(*rig) {
		return func(r *rig) {
			pass := r.controller.Begin(subjectName)
			r.raise(r.send(pass, restamp()))
			also(r, pass)
			pass.End()
		}
	}
	for name, tc := range map[string]struct {
		act  func(*rig)
		want bool
	}{
		"AnotherRestamp": {act: func(r *rig) { r.pass(restamp()) }},
		"EchoBeforeTheResponse": {act: func(r *rig) {
			pass := r.controller.Begin(subjectName)
			done, e := r.brake.Sending(pass, key), r.store(restamp())
			r.raise(e)
			done(outcomeOf(e))
			pass.End()
		}},
		"RealChange":        {func(r *rig) { r.pass(status(`"lastSync":%q,"phase":"Failed"`, now())) }, true},
		"ForeignRestamp":    {func(r *rig) { r.edit(restamp()) }, true},
		"UntiedRestamp":     {func(r *rig) { r.write(restamp()) }, true},
		"Resync":            {func(r *rig) { r.raise(&Event{Old: r.object, New: r.object}) }, true},
		"Deletion":          {func(r *rig) { r.raise(&Event{Old: r.object}) }, true},
		"EditDuringThePass": {during(func(r *rig, _ *Pass) { r.edit(`{"spec":{"size":1}}`) }), true},
		"EditMergedIntoTheEcho": {func(r *rig) {
			pass := r.controller.Begin(subjectName)
			edit, echo := r.store(`{"spec":{"size":1}}`), r.send(pass, restamp())
			pass.End()
			r.raise(&Event{Old: edit.Old, New: echo.New})
		}, true},
		"FailedWrite": {func(r *rig) {
			pass := r.controller.Begin(subjectName)
			r.brake.Sending(pass, key)(ledger.Outcome{Failed: true})
			pass.End()
		}, true},
		"ProgressElsewhere": {during(func(r *rig, p *Pass) { r.brake.Sending(p, other)(ledger.Outcome{UID: "o", ResourceVersion: "7"}) }), true},
		"DeleteElsewhere":   {during(func(r *rig, p *Pass) { r.brake.Sending(p, other)(ledger.Outcome{}) }), true},
		"FailureElsewhere":  {during(func(r *rig, p *Pass) { r.brake.Sending(p, other)(ledger.Outcome{Failed: true}) }), true},
		"AlreadyDoneElsewhere": {act: during(func(r *rig, p *Pass) {
			r.brake.Sending(p, other)(ledger.Outcome{Failed: true, AlreadyDone: true})
		})},
		"LastEchoNeverComes": {func(r *rig) {
			pass := r.controller.Begin(subjectName)
			r.raise(r.send(pass, status(`"phase":"Working"`)))
			r.send(pass, status(`"phase":null`))
			pass.End()
			time.Sleep(echoWait)
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, nil, func(r *rig) {
				r.restampUntilWithheld()
				if tc.act(r); r.woken() != tc.want {
					t.Errorf("Want woken to be %v", tc.want)
				}
			})
		})
	}
}

func TestProgressOnAnObjectThatWasRestamped(t *testing.T) {
	for name, otherFirst := range map[string]bool{"ItsEventComesFirst": true, "ItsEventComesLast": false} {
		t.Run(name, func(t *testing.T) {
			run(t, nil, func(r *rig) {
				other := r.other("other")
				wakes := func(patch string) bool {
					r.takeDelays()
					pass := r.controller.Begin(subjectName)
					elsewhere, echo := other.send(pass, patch), r.send(pass, restamp())
					pass.End()
					if otherFirst {
						other.raise(elsewhere)
					}
					if r.raise(echo); !otherFirst {
						other.raise(elsewhere)
					}
					time.Sleep(time.Millisecond)
					return r.woken()
				}
				for range 4 {
					wakes(restamp())
				}
				if wakes(restamp()) {
					t.Error("A pass that only restamped two objects was woken")
				}
				if !wakes(`{"spec":{"step":1}}`) {
					t.Error("The pass really changed another object, yet its echo was withheld")
				}
			})
		})
	}
}

// requeue runs a pass that writes nothing, and returns a RequeueAfter.
func (r *rig) requeue(after time.Duration) {
	pass := r.controller.Begin(subjectName)
	r.controller.Add(Add{Request: subjectName, ByWorker: true, After: after, Enqueue: func(time.Duration) {}})
	pass.End()
	time.Sleep(after)
}

func TestOnlyEmptyEchoesWaitToBeJoined(t *testing.T) {
	run(t, nil, func(r *rig) {
		for _, want := range []time.Duration{0, joinDelay} {
			r.pass(status(`"phase":"Working"`), status(`"phase":"Ready"`))
			if got := r.takeDelays(); !slices.Equal(got, []time.Duration{want, want}) {
				t.Errorf("The echoes were added with the delays %v, want %v", got, want)
			}
		}
	})
}

func TestPassThatWritesNothing(t *testing.T) {
	// Behind a limiter such a pass may not have run the reconciler. Elsewhere it may
	// have acted on the stamp, so the next stamp's echo is needed too.
	for _, throttled := range []bool{true, false} {
		run(t, nil, func(r *rig) {
			r.controller.Throttled = throttled
			for range 4 {
				r.requeue(time.Second)
				r.takeDelays()
				r.pass(restamp())
			}
			if r.woken() == throttled {
				t.Errorf("With Throttled = %v, want woken to be %v", throttled, !throttled)
			}
		})
	}
}

func TestPollsThatRestampAreNeverHeld(t *testing.T) {
	run(t, nil, func(r *rig) {
		r.restampUntilWithheld()
		r.takeEvents()
		for range 200 {
			time.Sleep(150 * time.Millisecond)
			if r.pass(restamp()); len(r.takeEvents()) != 1 || r.woken() {
				t.Fatal("Want the event at the handler at once, and the writer not woken")
			}
		}
	})
}

func TestEmptyEchoIsReportedUntilItEnds(t *testing.T) {
	for name, end := range map[string]func(*rig){
		"PassWithoutAWrite": func(r *rig) { r.pass() },
		"NoFurtherPass":     func(*rig) { time.Sleep(refresh + requestLife) },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, nil, func(r *rig) {
				r.restampUntilWithheld()
				if len(r.log) != 1 || !strings.Contains(r.log[0], `"path"="status.lastSync"`) || r.braked() != 1 {
					t.Errorf("The gauge is %v, and the log has %q", r.braked(), r.log)
				}
				end(r)
				time.Sleep(2 * budgetLife)
				r.wantNothingKept()
			})
		})
	}
}
