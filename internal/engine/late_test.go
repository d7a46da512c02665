package engine_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

const first, noisy = "status: {error: $NOISE1}", "status: {error: $NOISE2}"

func guarded(version string) string { return "metadata: {resourceVersion: " + version + "}, " }

func TestNoiseIsLateNotLost(t *testing.T) {
	stored, write := at("1", first), status(merge(noisy))
	deferred := func(reason string, write engine.Request, steps ...step) testCase {
		return testCase{reason: reason, steps: append([]step{{cached: stored, write: write, want: engine.OnlyNoise, answer: noisy}}, steps...)}
	}
	failing := func(tc testCase, errs ...error) testCase {
		tc.lateFails = errs
		return tc
	}
	sentAt := func(when, version string) string { return when + ": " + guarded(version) + noisy }
	afterAnHour := func(late ...string) step { return step{after: time.Hour, late: late} }
	const label = "metadata: {labels: {a: b}}, "
	inPass := func(controller uint64, write engine.Request) engine.Request {
		return with(write, func(r *engine.Request) { r.Pass = ledger.Reconcile{Controller: controller, ID: controller} })
	}
	holding := func(text string, write engine.Request) engine.Request {
		return with(write, func(r *engine.Request) { r.Object = at("1", text) })
	}
	onAPod := func(write engine.Request) engine.Request {
		return with(write, func(r *engine.Request) { r.GVK = schema.GroupVersionKind{Version: "v1", Kind: "Pod"} })
	}
	const nodes, reversed = "status: {nodes: [{name: a, up: true}, {name: b, up: false}]}", "status: {nodes: [{name: b, up: false}, {name: a, up: true}]}"
	reordered := func(reason string, next step) testCase {
		return testCase{
			reason: reason,
			status: func(o *engine.StatusOptions) { o.Rules.Unordered = paths("status.nodes") },
			steps:  []step{{cached: at("1", nodes), write: inPass(1, status(merge(reversed))), want: engine.OnlyNoise}, next},
		}
	}
	setFirstNode := func(up string) engine.Request {
		return status(operations("{op: replace, path: /status/nodes/0/up, value: " + up + "}"))
	}
	conflict := apierrors.NewConflict(widgetKey.Resource, "w", errTimeout)
	run(t, map[string]testCase{
		"Patch":  deferred("It is guarded, and sent once.", write, afterAnHour(sentAt("3s", "1"))),
		"Update": deferred("It is sent once.", status(update(at("1", noisy))), afterAnHour(sentAt("3s", "1"))),
		"JSONPatch": deferred("Its guard is one more operation.", status(operations("{op: replace, path: /status/error, value: $NOISE2}")),
			afterAnHour("3s: {op: replace, path: /status/error, value: $NOISE2}, {op: replace, path: /metadata/resourceVersion, value: 1}")),
		"Retries": deferred("The wait is four times the gap, and never shrinks.", write,
			step{after: 2 * time.Second, write: status(merge("status: {error: bad pointer 0xc000fedcba}")), want: engine.OnlyNoise},
			step{after: time.Second, write: write, want: engine.OnlyNoise},
			afterAnHour(sentAt("11s", "1"))),
		"NoOp": deferred("The writer has changed its mind.", write, step{write: status(merge(first)), want: engine.Unchanged}, afterAnHour()),
		"TwoPatchesInAStrippedCache": {reason: "Each moves the version that the other has left.", steps: []step{
			{cached: stripped("1", ""), write: status(merge(first)), returns: stripped("2", first), want: engine.Changed},
			{write: status(merge(phaseA)), returns: stripped("3", "status: {error: $NOISE1, phase: A}"), want: engine.Changed},
			{write: write, want: engine.OnlyNoise},
		}},
		"TwoMergePatches": {
			reason: "They are joined, so that the values of both are stored.",
			status: func(o *engine.StatusOptions) { o.Rules.Ignored = paths("status.*") },
			steps: []step{
				{cached: at("1", "status: {a: 1, b: 1}"), write: status(merge("status: {a: 2}")), want: engine.OnlyNoise},
				{write: status(merge("status: {b: 2}")), want: engine.OnlyNoise, answer: "status: {a: 2, b: 2}"},
				{write: status(merge("status: {a: 3}")), want: engine.OnlyNoise},
				afterAnHour("3s: " + guarded("1") + "status: {a: 3, b: 2}"),
			},
		},
		"PatchesThatCannotBeJoined": {
			reason: "No one patch removes an object and fills it anew, so both go out.",
			status: func(o *engine.StatusOptions) { o.Rules.Ignored = paths("status.*") },
			steps: []step{
				{cached: at("1", "status: {a: {b: 1}}"), write: status(merge("status: {a: null}")), want: engine.OnlyNoise},
				{write: status(merge("status: {a: {c: 1}}")), want: engine.Changed, late: []string{"0s: " + guarded("1") + "status: {a: null}"}},
			},
		},
		"NoOpOfSomeOfItsFields": {
			reason: "It takes back one value and not the other, so both go out.",
			status: func(o *engine.StatusOptions) { o.Rules.Ignored = paths("status.*") },
			steps: []step{
				{cached: at("1", "status: {a: 1, b: 1}"), write: status(merge("status: {a: 2, b: 2}")), want: engine.OnlyNoise},
				{write: status(merge("status: {a: 1}")), want: engine.Changed, late: []string{"0s: " + guarded("1") + "status: {a: 2, b: 2}"}},
			},
		},
		"NoOpOfAnotherField": {reason: "It says nothing of the deferred values, which its caller keeps.", steps: []step{
			{cached: at("1", "status: {error: $NOISE1, phase: A}"), write: write, want: engine.OnlyNoise},
			{write: status(merge(phaseA)), want: engine.Unchanged, answer: "status: {error: $NOISE2, phase: A}"},
			afterAnHour(sentAt("3s", "1")),
		}},
		"EmptyPatch": deferred("It was made from a fresh copy, and asks for what is stored.", write,
			step{write: status(merge("")), want: engine.Unchanged}, afterAnHour()),
		"TestOfTheStoredValue": deferred("The late write would make that patch fail.", write,
			step{write: status(operations("{op: test, path: /status/error, value: $NOISE1}, {op: remove, path: /status/error}")), returns: at("2", "status: {}"), want: engine.Changed},
			afterAnHour()),
		"NoOpThatIsSent": {reason: "The writer has read the object again, and wants it as it is.", steps: []step{
			{cached: stripped("1", first), write: status(merge(first)), want: engine.Unproven},
			{write: write, want: engine.OnlyNoise},
			{write: status(merge("")), want: engine.Unproven},
			afterAnHour(),
		}},
		"News": deferred("The writer has said more.", write,
			step{write: status(merge("status: {error: denied}")), returns: at("2", "status: {error: denied}"), want: engine.Changed}, afterAnHour()),
		"OtherField": deferred("That patch would cancel it without taking its place.", write,
			step{write: status(merge(guarded("'1'") + phaseB)), want: engine.Changed, late: []string{sentAt("0s", "1")}, sends: guarded("2") + phaseB}),
		"OtherManager": deferred("Its no-op says nothing of our values.", write,
			step{write: with(status(merge(first)), func(r *engine.Request) { r.FieldManager = "them" }), want: engine.Unchanged}, afterAnHour(sentAt("3s", "1"))),
		"OtherController": deferred("It has the same field manager, and its no-op says nothing of our values.", write,
			step{write: inPass(2, status(merge(first))), want: engine.Unchanged}, afterAnHour(sentAt("3s", "1"))),
		"ClosingPatch": deferred("The pass has nothing to add.", inPass(1, write),
			step{write: inPass(1, status(merge(""))), want: engine.Unchanged}, afterAnHour(sentAt("3s", "1"))),
		"PositionInTheSamePass": reordered("The pass means node b. Only in the stored order is its patch a no-op.",
			step{write: inPass(1, setFirstNode("true")), want: engine.Changed, late: []string{"0s: " + guarded("1") + reversed}}),
		"PositionInAnotherPass": reordered("That pass has read the stored order, and means node a.",
			step{write: inPass(2, setFirstNode("false")), want: engine.Changed}),
		"NoPositionInTheSamePass": reordered("The order does not matter to that patch.",
			step{write: inPass(1, status(operations("{op: test, path: /metadata/name, value: w}"))), want: engine.Unchanged}),
		"UpdateOfTheSameObject": deferred("Its response would put the stored status back into the caller's object.", write,
			step{write: update(at("1", noisy)), want: engine.Unproven, late: []string{sentAt("0s", "1")}, sends: guarded("2") + noisy}),
		"SkippedUpdateOfTheSameObject": {reason: "So would a skip.", steps: []step{
			{cached: stored, write: holding(first, merge("")), want: engine.Unproven},
			{write: write, want: engine.OnlyNoise},
			{write: holding(noisy, merge("")), want: engine.Remembered, answer: noisy},
			// After a foreign status, the deferred one will never be stored, and must not hide that.
			{cached: at("2", phaseA), write: holding(noisy, merge("")), want: engine.Remembered, answer: phaseA},
		}},
		"LabelInAPatch": {reason: "A Pod takes labels through status, so it would undo the change.", steps: []step{
			{cached: stripped("1", label+first), read: 1, write: onAPod(status(merge(label + noisy))), want: engine.OnlyNoise},
			{cached: stripped("5", "metadata: {labels: {a: c}}, "+first)}, afterAnHour(),
		}},
		"FieldThatTheTypeLacks": {
			reason: "Someone has written status, and the update would remove their field.",
			status: func(o *engine.StatusOptions) { o.Rules.Ignored = paths("status.phase") },
			steps: []step{
				{cached: typed(at("1", phaseA)), write: status(update(typed(at("1", phaseB)))), want: engine.OnlyNoise},
				{cached: typed(at("5", "status: {phase: A, unknown: 1}"))}, afterAnHour(),
			},
		},
		"ForeignLabel": deferred("It renews the guard.", write, step{cached: at("5", label+first)}, afterAnHour(sentAt("3s", "5"))),
		"ForeignLabelUnderAnUpdate": deferred("The update must not undo it.", status(update(at("1", noisy))), step{cached: at("5", label+first)},
			afterAnHour("3s: metadata: {labels: {a: b}, resourceVersion: 5}, "+noisy)),
		"ForeignStatus": {
			reason: "It is dropped, and the same values are not deferred again.",
			status: func(o *engine.StatusOptions) { o.Rules.Ignored = paths("status.error") },
			steps: []step{
				{cached: stored, write: write, want: engine.OnlyNoise},
				{cached: at("5", "status: {error: $NOISE1, phase: A}")},
				{after: time.Minute, write: write, want: engine.Reason(ledger.Dropped)},
			},
		},
		"Successor": deferred("That is another object.", write, step{cached: at("5", "metadata: {uid: next}, "+first)}, afterAnHour()),
		"Delete": deferred("There is nothing to write to.", write,
			step{write: request(engine.Delete), want: engine.PassedThrough}, step{unreadable: true}, afterAnHour()),
		"PassUnderWay": deferred("The pass read the object before the late write.", write,
			step{after: time.Minute, late: []string{sentAt("3s", "1")}},
			step{write: update(at("1", "spec: {size: 1}")), want: engine.Unproven, sends: guarded("2") + "spec: {size: 1}", inFlight: true}),
		"WriteInFlight": deferred("It would make that write fail.", write,
			step{write: update(at("1", "spec: {size: 1}")), want: engine.Unproven, inFlight: true}, step{after: time.Minute}),
		"PassingError": failing(deferred("It is tried again.", write, afterAnHour(sentAt("3s", "1"), sentAt("4s", "1"), sentAt("6s", "1"))),
			errTimeout, apierrors.NewServiceUnavailable("")),
		"Refusal": failing(deferred("It is dropped, and the next write gets the error.", write,
			step{after: time.Minute, write: write, want: unknown, late: []string{sentAt("3s", "1")}}), apierrors.NewBadRequest("")),
		"Conflict": failing(deferred("The watch shows nothing that would renew the guard.", write, afterAnHour(sentAt("3s", "1"))), conflict),
		"ConflictUnderASlowWatch": failing(deferred("It sends nothing until the watch has shown the label.", write,
			step{after: 2 * time.Minute, cached: at("5", label+first), late: []string{sentAt("3s", "1")}}, afterAnHour(sentAt("2m10s", "5"))), conflict),
		"ConflictWithALabel": failing(deferred("The watch had yet to show the label.", write,
			step{after: 3 * time.Second, cached: at("5", label+first), late: []string{sentAt("3s", "1")}}, afterAnHour(sentAt("4s", "5"))), conflict),
		"Observed": {reason: "Observe mode has sent it already.", status: func(o *engine.StatusOptions) { o.ObserveOnly = true }, steps: []step{
			{cached: stored, write: write, want: engine.OnlyNoise}, afterAnHour(),
		}},
	})
}

// failAgain makes one more try with a new request id, and returns what became of it.
func failAgain(t *testing.T, e *engine.Engine, src *source, try int) *engine.Decision {
	current, _ := src.Copy(false)
	text := fmt.Sprintf("status: {error: 'denied, RequestID: 4442587FB7D0%04X'}", try)
	write := status(update(at(current.Object.GetResourceVersion(), text)))
	return e.Decide(t.Context(), &write, src)
}

func failingSource() *source {
	return watching(at("1", "status: {error: 'denied, RequestID: 0A49CE4060975EAC'}"))
}

func TestAnHourOfFailures(t *testing.T) {
	for name, tc := range map[string]struct {
		retriesItself, hearsItsEvents bool
		atMost                        int
	}{
		"BackoffAndEvents": {true, true, 5},
		"BackoffAlone":     {true, false, 5},
		"EventsAlone":      {false, true, 8},
	} {
		synctest.Test(t, func(t *testing.T) {
			e, src := newEngine(testCase{}), failingSource()
			var late []string
			backoff, nextRetry, hasEvent := time.Second, time.Now(), true
			for try := 0; time.Since(src.start) < time.Hour; try++ {
				if hasEvent || tc.retriesItself && !time.Now().Before(nextRetry) {
					if d := failAgain(t, e, src, try); d.Outcome != engine.Skipped {
						t.Fatalf("%s: a try was sent because %s", name, d.Reason)
					}
					nextRetry = time.Now().Add(backoff)
					backoff = min(2*backoff, time.Minute)
				}
				time.Sleep(time.Second)
				synctest.Wait()
				sent := src.takeLate()
				late = append(late, sent...)
				hasEvent = tc.hearsItsEvents && len(sent) > 0
			}
			// Fewer than three would mean that a value has waited for longer than the refresh.
			if len(late) < 3 || len(late) > tc.atMost {
				t.Errorf("%s: sent %q, want 3 to %d writes", name, late, tc.atMost)
			}
		})
	}
}

func TestNothingIsKeptOrSentAfterAStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, src, stopped := newEngine(testCase{}), failingSource(), make(chan struct{})
		e.Stopped = stopped
		before := failAgain(t, e, src, 1).Outcome
		held := e.Ledger.Bytes()
		close(stopped)
		e.Ledger.DropStopped()
		if freed := held - e.Ledger.Bytes(); freed < 1000 {
			t.Errorf("The stop freed %d bytes", freed)
		}
		time.Sleep(time.Hour)
		got := []engine.Outcome{before, failAgain(t, e, src, 2).Outcome}
		if late := src.takeLate(); len(late) > 0 || !slices.Equal(got, []engine.Outcome{engine.Skipped, engine.Sent}) {
			t.Errorf("The tries were %v, and %q were sent late", got, late)
		}
	})
}

func TestALateWriteToAClusterThatIsGoneIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, src := newEngine(testCase{}), failingSource()
		src.fails = slices.Repeat([]error{errTimeout}, 1000)
		failAgain(t, e, src, 1)
		time.Sleep(30 * time.Minute)
		early := len(src.takeLate())
		time.Sleep(time.Hour)
		later := len(src.takeLate())
		time.Sleep(24 * time.Hour)
		if last := len(src.takeLate()); early == 0 || later == 0 || last > 0 {
			t.Errorf("It was tried %d times, then %d, and then %d", early, later, last)
		}
	})
}

func TestAWriteThatCannotBeKeptIsSent(t *testing.T) {
	e := newEngine(testCase{})
	e.Ledger.SetLimit(2000)
	if d := failAgain(t, e, failingSource(), 1); d.Reason != engine.Reason(ledger.NoRoom) {
		t.Errorf("The write was %s because %s", d.Outcome, d.Reason)
	}
}
