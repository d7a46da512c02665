package engine_test

import (
	"context"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/engine"
)

const phaseA, phaseB = "status: {phase: A}", "status: {phase: B}"

var errNotFound = apierrors.NewNotFound(widgetKey.Resource, widgetKey.Name)

func TestAMeaningfulChangeIsWrittenAtOnce(t *testing.T) {
	stored := at("1", phaseA)
	one := func(reason string, write engine.Request) testCase {
		return testCase{reason: reason, steps: []step{{cached: stored, write: status(write), want: engine.Changed}}}
	}
	run(t, map[string]testCase{
		"Update":     one("The phase differs.", update(at("1", phaseB))),
		"MergePatch": one("The phase differs.", merge(phaseB)),
		"JSONPatch":  one("The phase differs.", operations("{op: replace, path: /status/phase, value: B}")),
		"Removal":    one("A null removes the field.", merge("status: {phase: null}")),
		"Metadata":   one("Built-in kinds take metadata through status.", merge("metadata: {labels: {a: b}}")),
		"Zero":       one("Absent and empty differ.", merge("status: {count: 0}")),
		"NewCause": {reason: "Only noise is masked.", steps: []step{
			{cached: at("1", "status: {message: $NOISE1}"), write: status(merge("status: {message: denied}")), want: engine.Changed},
		}},
		"GrowingList": {reason: "A generated name may be news, so one more is not the same text once more.", steps: []step{{
			cached: at("1", "status: {message: 'pod web-7d9f8b6c5d-x7k2q is down; pod web-7d9f8b6c5d-b9m4z is down'}"),
			write:  status(merge("status: {message: 'pod web-7d9f8b6c5d-x7k2q is down; pod web-7d9f8b6c5d-b9m4z is down; pod web-7d9f8b6c5d-t5w8c is down'}")),
			want:   engine.Changed,
		}}},
		"History": {reason: "In conditions with a repeated type, the order tells the latest state.", steps: []step{{
			cached: at("1", "status: {conditions: [{type: Failed}, {type: Running}, {type: Failed}, {type: Running}]}"),
			write:  status(merge("status: {conditions: [{type: Running}, {type: Failed}, {type: Running}, {type: Failed}]}")),
			want:   engine.Changed,
		}}},
		"SameOperationAgain": {reason: "The first removal did not land on the stale copy.", steps: []step{
			{cached: at("1", "status: {queue: [a, b]}"), write: status(merge("status: {queue: [z, a, b]}")), returns: at("2", "status: {queue: [z, a, b]}"), want: engine.Changed},
			{cached: at("1", "status: {queue: [a, b]}"), write: status(operations("{op: remove, path: /status/queue/0}")), returns: at("3", "status: {queue: [a, b]}"), want: stale},
			{write: status(operations("{op: remove, path: /status/queue/0}")), want: engine.Changed},
		}},
		"ObservedGeneration": {
			reason: "Others wait on it, so no option hides it.",
			status: func(o *engine.StatusOptions) { o.Rules.Ignored = paths("status.*") },
			steps:  []step{{cached: stored, write: status(merge("status: {observedGeneration: 2}")), want: engine.Changed}},
		},
	})
}

func TestAWriteThatChangesNothingMeaningfulIsSkipped(t *testing.T) {
	stored := at("1", "status: {phase: A, message: $NOISE1}")
	one := func(write engine.Request, want engine.Reason) testCase {
		return testCase{reason: "No earlier write is needed, so this holds after a restart.", steps: []step{{cached: stored, write: status(write), want: want}}}
	}
	pod := func(req engine.Request) engine.Request {
		req.GVK.Group, req.GVK.Kind = "", "Pod"
		return status(req)
	}
	const ready, both = "status: {conditions: [{type: Ready, status: 'True'}]}", "status: {conditions: [{type: Ready, status: 'True'}, {type: Other}]}"
	run(t, map[string]testCase{
		"Update":         one(update(stored), engine.Unchanged),
		"MergePatch":     one(merge(phaseA), engine.Unchanged),
		"EmptyPatch":     one(merge(""), engine.Unchanged),
		"JSONPatch":      one(operations("{op: test, path: /status/phase, value: A}, {op: add, path: /status/phase, value: A}"), engine.Unchanged),
		"NoisyUpdate":    one(update(at("1", "status: {phase: A, message: $NOISE2}")), engine.OnlyNoise),
		"NoisyJSONPatch": one(operations("{op: replace, path: /status/message, value: $NOISE2}"), engine.OnlyNoise),
		"StrategicPatch": {reason: "It merges conditions by type, where a merge patch replaces the list.", steps: []step{
			{cached: at("1", both), write: pod(patchOf(types.StrategicMergePatchType, "{"+ready+"}")), want: engine.Unchanged},
			{write: pod(merge(ready)), want: engine.Changed},
		}},
		"PrunedField": {reason: "What the server dropped once, it would again.", steps: []step{
			{cached: at("1", phaseA), write: status(merge("status: {unknown: 1}")), want: engine.Changed},
			{write: status(merge("status: {unknown: 1}")), want: engine.Remembered},
			{cached: at("2", phaseA), write: status(merge("status: {unknown: 1}")), want: engine.Changed},
		}},
		"SelfQuoting": {reason: "The message only wraps the stored one once more.", steps: []step{
			{cached: at("1", "status: {message: 'still failing: x'}"), write: status(merge("status: {message: 'still failing: still failing: x'}")), want: engine.OnlyNoise},
		}},
	})
}

func TestWhenInDoubtItWrites(t *testing.T) {
	a := at("1", phaseA)
	writeA, writeB := status(merge(phaseA)), status(merge(phaseB))
	then := func(reason string, first step, want engine.Reason) testCase {
		first.cached = a
		return testCase{reason: reason, steps: []step{first, {cached: a, write: writeA, want: want}}}
	}
	one := func(reason string, write engine.Request, want engine.Reason) testCase {
		return testCase{reason: reason, steps: []step{{cached: a, write: write, want: want}}}
	}
	run(t, map[string]testCase{
		"StaleCache":    then("The cache still shows A, but B is stored.", step{write: writeB, returns: at("2", phaseB), want: engine.Changed}, stale),
		"WriteInFlight": then("B may land at any moment.", step{write: writeB, inFlight: true, want: engine.Changed}, inFlight),
		"FailedWrite":   then("B may have landed.", step{write: writeB, fails: errTimeout, want: engine.Changed}, unknown),
		"Delete":        then("The caller is due a NotFound.", step{write: request(engine.Delete), want: engine.PassedThrough}, unknown),
		"DeleteAll": then("It may have deleted this object.",
			step{write: with(request(engine.Delete), func(r *engine.Request) { r.Key.Name, r.ManyObjects = "", true }), want: engine.PassedThrough}, unknown),
		"OtherSubresource": then("Its response is not the object.",
			step{write: with(merge(""), func(r *engine.Request) { r.Subresource = "scale" }), want: engine.PassedThrough}, unknown),
		"LastFinalizer": then("Removing it deletes the object.",
			step{write: merge("metadata: {finalizers: null}"), returns: at("2", "metadata: {deletionTimestamp: $T1}"), want: engine.Unproven}, unknown),
		"Recreated": then("The cache shows the object's predecessor.",
			step{write: request(engine.Create), returns: at("5", "metadata: {uid: next}"), want: engine.PassedThrough}, stale),
		"RefusedCreate": then("That one changed nothing.",
			step{write: request(engine.Create), fails: apierrors.NewAlreadyExists(widgetKey.Resource, "w"), want: engine.PassedThrough}, engine.Unchanged),
		"DryRun": then("A dry run is always sent, and changes nothing.",
			step{write: with(writeB, func(r *engine.Request) { r.DryRun = true }), returns: at("1", phaseB), want: engine.PassedThrough}, engine.Unchanged),
		"EditedCache": then("The server returned another status for this version.", step{write: writeB, returns: at("1", phaseB), want: engine.Changed}, engine.Misleading),
		"TrimmedCache": then("A skip would leave the caller without the spec.",
			step{write: with(writeA, func(r *engine.Request) { r.Forced = true }), returns: at("1", "spec: {size: 1}, "+phaseA), want: engine.Forced}, engine.Misleading),

		"OtherVersion":   one("The caller is due a Conflict.", status(update(at("2", phaseA))), engine.OtherVersion),
		"OtherUID":       one("The caller is due a Conflict.", status(merge("metadata: {uid: other}, "+phaseA)), engine.OtherVersion),
		"CallerSawMore":  one("The cache is behind the caller.", with(writeA, func(r *engine.Request) { r.Object = at("2", phaseB) }), engine.OtherVersion),
		"CallerHasMore":  one("The cache may have trimmed the spec.", status(update(at("1", "spec: {size: 1}, "+phaseA))), engine.Misleading),
		"NoVersion":      one("The server may refuse it.", status(update(at("", phaseA))), engine.PassedThrough),
		"MetadataOnly":   one("The response would be metadata.", with(writeA, func(r *engine.Request) { r.Object = &metav1.PartialObjectMetadata{} }), engine.PassedThrough),
		"UnknownOptions": one("Their effect is not known.", with(writeA, func(r *engine.Request) { r.Opaque = true }), engine.PassedThrough),
		"ForcedMerge":    one("The caller is due the error.", with(writeA, func(r *engine.Request) { r.ForceOwnership = true }), engine.PassedThrough),
		"FailingTest":    one("The caller is due the error.", status(operations("{op: test, path: /status/phase, value: B}")), engine.PassedThrough),
		"MissingPath":    one("The caller is due the error.", status(operations("{op: remove, path: /status/other}")), engine.PassedThrough),
		"LockByOperation": one("The caller is due a Conflict.",
			status(operations("{op: replace, path: /metadata/resourceVersion, value: '7'}, {op: add, path: /status/phase, value: A}")), engine.PassedThrough),
		"StrategicPatchOfACustomResource": one("The server refuses it.", status(patchOf(types.StrategicMergePatchType, "{"+phaseA+"}")), engine.PassedThrough),
		"NoCopy":                          {reason: "There is nothing to compare with.", steps: []step{{unreadable: true, inFlight: true, write: writeA, want: engine.Unreadable}}},

		"NobodyWroteStatus": {reason: "The kind may have no such subresource, and then the caller is due a NotFound.", steps: []step{
			{cached: owning(at("1", phaseA), "us", "Update", "", `{"f:status":{}}`), write: writeA, want: engine.Unproven},
			{write: writeA, want: engine.Unchanged},
		}},
		"EditsBesideStatus": {reason: "After a NotFound, the caller would store them with an update.", steps: []step{
			{cached: at("1", "spec: {size: 1}, "+phaseA), write: status(update(at("1", "spec: {size: 2}, "+phaseA))), want: engine.Unproven},
		}},
		"StricterValidation": {reason: "The server would now refuse the field that it dropped.", steps: []step{
			{cached: a, write: status(merge("status: {unknown: 1}")), want: engine.Changed},
			{write: with(status(merge("status: {unknown: 1}")), func(r *engine.Request) { r.FieldValidation = "Strict" }), want: engine.Changed},
			{write: merge("unknown: 1"), want: engine.Unproven},
			{write: with(merge("unknown: 1"), func(r *engine.Request) { r.FieldValidation = "Strict" }), want: engine.Unproven},
		}},
		"GracePeriod": {reason: "A Pod that is being deleted is not gone yet.", steps: []step{
			{cached: a, write: merge("metadata: {labels: {}}"), returns: at("2", "metadata: {deletionTimestamp: $T1, deletionGracePeriodSeconds: 30}, "+phaseA), want: engine.Unproven},
			{write: writeA, want: engine.Unchanged},
		}},
		"NoStatusSubresource": {reason: "Its NotFound does not mean that the object is gone, so what is remembered stays.", steps: []step{
			{cached: a, write: merge(""), want: engine.Unproven},
			{write: writeB, fails: errNotFound, want: engine.Changed},
			{write: merge(phaseA), want: unknown},
			{write: merge(""), want: engine.Remembered},
		}},
	})
}

func TestACancelledContextIsDueItsError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	req := status(merge(phaseA))
	if d := newEngine(testCase{}).Decide(ctx, &req, func(bool) (engine.Object, engine.Reason) { return at("1", phaseA), "" }); d.Outcome != engine.Sent {
		t.Errorf("The write was %s", d.Outcome)
	}
}

func TestAGoTypeMayHideAChange(t *testing.T) {
	const node, nodeOwned = "status: {nodes: [{name: a}]}", `{"f:status":{"f:nodes":{"k:{\"name\":\"a\"}":{".":{},"f:name":{}%s}}}}`
	listed := func(version, fields string) engine.Object {
		return typed(owning(at(version, node), "us", "Update", "status", fields))
	}
	without, withReady := strings.Replace(nodeOwned, "%s", "", 1), strings.Replace(nodeOwned, "%s", `,"f:ready":{}`, 1)
	write := func(version string) engine.Request { return status(update(typed(at(version, node)))) }
	run(t, map[string]testCase{
		"ZeroInAnElement": {reason: "Nobody owns ready, so the server does not store it yet.", steps: []step{
			{cached: listed("1", without), write: write("1"), returns: listed("2", withReady), want: engine.Unproven},
			{write: write("2"), want: engine.Unchanged},
		}},
		"OwnedZero": {reason: "Someone has written it.", steps: []step{{cached: listed("1", withReady), write: write("1"), want: engine.Unchanged}}},
		"ZeroInAnAtomicList": {reason: "Only a write of our own can show that it is stored.", steps: []step{
			{cached: listed("1", `{"f:status":{"f:nodes":{}}}`), write: write("1"), want: engine.Unproven},
			{cached: listed("2", `{"f:status":{"f:nodes":{}}}`), write: write("2"), want: engine.Unchanged},
		}},
		"ZeroInAPatch": {reason: "The same goes for every verb.", steps: []step{
			{cached: listed("1", without), write: status(merge("status: {nodes: [{name: a, ready: false}]}")), want: engine.Unproven},
			{write: status(operations("{op: add, path: /status/nodes/0/ready, value: false}")), want: engine.Unproven},
		}},
		"RemovalOfAnUnknownField": {reason: "The type cannot show whether it is there.", steps: []step{
			{cached: typed(at("1", phaseA)), write: status(merge("status: {unknown: null}")), want: engine.Unproven},
			{write: status(merge("status: {unknown: null}")), want: engine.Unchanged},
		}},
		"OmittedStatus": {reason: "Someone has stored a status that the type does not show.", steps: []step{
			{cached: typed(owning(at("1", ""), "them", "Update", "status", `{"f:status":{}}`)), write: status(update(typed(at("1", "")))), want: engine.Unproven},
		}},
	})
}

func TestNoSkipLasts(t *testing.T) {
	const first, noisy = "status: {message: $NOISE1}", "status: {message: $NOISE2}"
	counted := func(n string) string { return "status: {message: $NOISE1, count: " + n + "}" }
	noisyAt := func(version, n string) engine.Request {
		return status(update(at(version, strings.Replace(counted(n), "NOISE1", "NOISE2", 1))))
	}
	run(t, map[string]testCase{
		"Noise": {reason: "A wrong mask delays news, and does not hide it.", steps: []step{
			{cached: at("1", first), write: status(merge(noisy)), want: engine.OnlyNoise},
			{after: 13 * time.Minute, write: status(merge(noisy)), want: engine.OnlyNoise},
			{after: 2 * time.Minute, write: status(merge(noisy)), returns: at("2", noisy), want: engine.Refresh},
			{write: status(merge(first)), want: engine.OnlyNoise},
		}},
		"UnconfirmedCopy": {reason: "A cache transform may hide a difference.", steps: []step{
			{cached: at("1", phaseA), write: status(merge(phaseA)), want: engine.Unchanged},
			{after: 15 * time.Minute, write: status(merge(phaseA)), want: engine.Refresh},
			{after: 24 * time.Hour, write: status(merge(phaseA)), want: engine.Unchanged},
		}},
		"BesideAChange": {reason: "A write to another field does not restart the message's clock.", steps: []step{
			{cached: at("1", counted("1")), write: noisyAt("1", "1"), want: engine.OnlyNoise},
			{after: 10 * time.Minute, write: status(update(at("1", counted("2")))), returns: at("2", counted("2")), want: engine.Changed},
			{after: 5 * time.Minute, write: noisyAt("2", "2"), want: engine.Refresh},
		}},
		"BesideANoOp": {reason: "Nor does a write of what is stored.", steps: []step{
			{cached: at("1", ""), write: status(update(at("1", counted("1")))), returns: at("2", counted("1")), want: engine.Changed},
			{write: noisyAt("2", "1"), want: engine.OnlyNoise},
			{after: 10 * time.Minute, write: status(update(at("2", counted("1")))), want: engine.Unchanged},
			{after: 5 * time.Minute, write: noisyAt("2", "1"), want: engine.Refresh},
		}},
		"WrittenMeanwhile": {reason: "A write that carries the text does restart it.", steps: []step{
			{cached: at("1", counted("1")), write: noisyAt("1", "1"), want: engine.OnlyNoise},
			{after: 10 * time.Minute, write: noisyAt("1", "2"), returns: at("2", counted("2")), want: engine.Changed},
			{after: 5 * time.Minute, write: noisyAt("2", "2"), want: engine.OnlyNoise},
		}},
	})
}

func TestEachHeartbeatHasItsOwnClock(t *testing.T) {
	members := func(a, b string) string {
		return "status: {members: [{id: a, lastHeartbeatTime: " + a + "}, {id: b, lastHeartbeatTime: " + b + "}]}"
	}
	run(t, map[string]testCase{"TwoMembers": {reason: "One member must not use up the other's turn.", steps: []step{
		{cached: at("1", members("$T1", "$T1")), write: status(merge(members("$T2", "$T1"))), returns: at("2", members("$T2", "$T1")), want: engine.Heartbeat},
		{write: status(merge(members("$T2", "$T2"))), returns: at("3", members("$T2", "$T2")), want: engine.Heartbeat},
		{after: 4 * time.Second, write: status(merge(members("$T3", "$T2"))), want: engine.OnlyNoise},
		{after: time.Second, write: status(merge(members("$T3", "$T2"))), want: engine.Heartbeat},
	}}})
}

func TestATouchIsSent(t *testing.T) {
	cases := map[string]testCase{}
	for name, touch := range map[string]engine.Request{
		"UID":        merge("metadata: {uid: uid}"),
		"Version":    merge("metadata: {resourceVersion: '1'}"),
		"Apply":      apply("migrator", "apiVersion: example.com/v1, kind: Widget, metadata: {name: w, uid: uid, resourceVersion: '1'}"),
		"FromGoType": merge("metadata: {uid: uid, creationTimestamp: null}, spec: {}, status: {}"),
		"JSONPatch":  operations("{op: test, path: /metadata/uid, value: uid}"),
	} {
		for prefix, write := range map[string]engine.Request{"Object": touch, "Status": status(touch)} {
			cases[prefix+name] = testCase{reason: "A storage migration needs the server to store the object anew.", steps: []step{
				{cached: at("1", phaseA), write: write, want: engine.Touch},
				{write: write, want: engine.Touch},
			}}
		}
	}
	run(t, cases)
}

func TestNothingIsRewrittenOnAGuess(t *testing.T) {
	condition := func(phase, reason, time string) string {
		return "status: {phase: " + phase + ", conditions: [{type: Ready, status: 'False', reason: " + reason + ", lastTransitionTime: " + time + "}]}"
	}
	stored, restamped := at("1", condition("A", "Failed", "$T1")), condition("B", "Failed", "$T2")
	long := func(text string) string { return "status: {conditions: [{type: Ready, message: '" + text + "'}]}" }
	overlong := status(merge(long(strings.Repeat("é", 32769))))
	force := func(r *engine.Request) { r.Forced = true }
	one := func(reason string, write engine.Request, want engine.Reason, sends string) testCase {
		return testCase{reason: reason, steps: []step{{cached: stored, write: write, want: want, sends: sends}}}
	}
	run(t, map[string]testCase{
		"SameCondition":  one("Its stored time is kept.", status(update(at("1", restamped))), engine.Changed, condition("B", "Failed", "$T1")),
		"LockedPatch":    one("It lands on the stored version too.", status(merge("metadata: {resourceVersion: '1'}, "+restamped)), engine.Changed, condition("B", "Failed", "$T1")),
		"NoPrecondition": one("The condition may have flipped twice, unseen.", status(merge(restamped)), engine.Changed, ""),
		"NewReason":      one("The controller may use the time as a timer.", status(update(at("1", condition("A", "Waiting", "$T2")))), engine.Changed, ""),
		"Forced":         one("It goes out byte for byte.", with(status(update(at("1", restamped))), force), engine.Forced, ""),
		"Overlong":       one("The server would refuse the whole status.", overlong, engine.Changed, long(strings.Repeat("é", 32753)+"... [truncated]")),
		"ForcedOverlong": one("It goes out byte for byte.", with(overlong, force), engine.Forced, ""),
		"SelfQuoting": {reason: "That the text says nothing new is a guess, and no refresh would correct it.", steps: []step{{
			cached: at("1", "status: {count: 1, message: 'still failing: x'}"),
			write:  status(update(at("1", "status: {count: 2, message: 'still failing: still failing: x'}"))), want: engine.Changed,
		}}},
		"Observed": {
			reason: "Observe mode changes nothing, and says what it would skip.",
			status: func(o *engine.StatusOptions) { o.ObserveOnly = true },
			steps: []step{
				{cached: stored, write: status(update(at("1", restamped))), want: engine.Changed},
				{write: overlong, want: engine.Changed},
				{write: status(update(stored)), want: engine.Unchanged},
			},
		},
	})
}

func TestObserveModeSendsTheWriteAndNoRead(t *testing.T) {
	req := status(merge(phaseA))
	d := newEngine(testCase{status: func(o *engine.StatusOptions) { o.ObserveOnly = true }}).Decide(t.Context(), &req, func(mayRequest bool) (engine.Object, engine.Reason) {
		if mayRequest {
			t.Error("The source may send a request")
		}
		return at("1", phaseA), ""
	})
	if d.Outcome != engine.WouldSkip || !d.Untouched || !d.IsSending(widgetKey) {
		t.Errorf("Got %+v, want a write that is sent untouched", d)
	}
}
