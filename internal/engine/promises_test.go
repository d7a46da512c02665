package engine_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

const phaseA, phaseB = "status: {phase: A}", "status: {phase: B}"

var errNotFound = apierrors.NewNotFound(widgetKey.Resource, widgetKey.Name)

func TestAMeaningfulChangeIsWrittenAtOnce(t *testing.T) {
	stored := at("1", phaseA)
	appendJob := status(operations("{op: add, path: /status/queue/-, value: job}"))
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
		"AppendAgain": {reason: "The queue was emptied just before the first append, so its response looks like a no-op.", steps: []step{
			{cached: at("1", "status: {queue: [job]}"), write: appendJob, returns: at("3", "status: {queue: [job]}"), want: engine.Changed},
			{write: appendJob, want: engine.Changed},
		}},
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
			{cached: stripped("1", both), read: 1, write: pod(patchOf(types.StrategicMergePatchType, "{"+ready+"}")), want: engine.Unchanged},
			{write: pod(merge(ready)), want: engine.Changed},
		}},
		"PrunedField": {reason: "What the server dropped once, it would again.", steps: []step{
			{cached: at("1", phaseA), write: status(merge("status: {unknown: 1}")), want: engine.Changed},
			{write: status(merge("status: {unknown: 1}")), want: engine.Remembered},
			{after: 15 * time.Minute, write: status(merge("status: {unknown: 1}")), want: engine.Refresh},
			{cached: at("2", phaseA), write: status(merge("status: {unknown: 1}")), want: engine.Changed},
		}},
		"PrunedFieldBesideNoise": {reason: "It is compared with what was asked for last time.", steps: []step{
			{cached: at("1", phaseA), write: status(update(at("1", "status: {unknown: 1, error: $NOISE1}"))), returns: at("2", "status: {error: $NOISE1}"), want: engine.Changed},
			{write: status(update(at("2", "status: {unknown: 1, error: $NOISE2}"))), want: engine.OnlyNoise},
			{write: status(update(at("2", "status: {unknown: 2, error: $NOISE1}"))), want: engine.Changed},
		}},
		"JustRead": {reason: "Without a watch, a read counts for a second.", steps: []step{
			{cached: stripped("1", phaseA), read: 999 * time.Millisecond, write: status(update(at("1", phaseA))), want: engine.Unchanged},
			{read: time.Second, write: status(update(at("1", phaseA))), want: engine.NotWatched},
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
		"NoVersion":      one("The server may refuse it.", status(update(at("", phaseA))), engine.PassedThrough),
		"MetadataOnly":   one("The response would be metadata.", with(writeA, func(r *engine.Request) { r.Object = &metav1.PartialObjectMetadata{} }), engine.PassedThrough),
		"UnknownOptions": one("Their effect is not known.", with(writeA, func(r *engine.Request) { r.Opaque = true }), engine.PassedThrough),
		"ForcedMerge":    one("The caller is due the error.", with(writeA, func(r *engine.Request) { r.ForceOwnership = true }), engine.PassedThrough),
		"FailingTest":    one("The caller is due the error.", status(operations("{op: test, path: /status/phase, value: B}")), engine.PassedThrough),
		"MissingPath":    one("The caller is due the error.", status(operations("{op: remove, path: /status/other}")), engine.PassedThrough),
		"LockByOperation": one("The caller is due a Conflict.",
			status(operations("{op: replace, path: /metadata/resourceVersion, value: '7'}, {op: add, path: /status/phase, value: A}")), engine.OtherVersion),
		"StrategicPatchOfACustomResource": one("The server refuses it.", status(patchOf(types.StrategicMergePatchType, "{"+phaseA+"}")), engine.PassedThrough),
		"NoCopy":                          {reason: "There is nothing to compare with.", steps: []step{{unreadable: true, inFlight: true, write: writeA, want: engine.Unreadable}}},

		"TrimmedStatus": {reason: "managedFields list a field that the copy lacks, and that the update would remove.", steps: []step{
			{cached: owning(at("1", phaseA), "them", "Update", "status", `{"f:status":{"f:details":{}}}`), write: status(update(a)), want: engine.Unproven},
		}},
		"TrimmedSpec": {reason: "A skip would leave the caller without it.", steps: []step{
			{cached: owning(at("1", phaseA), "them", "Update", "", `{"f:spec":{"f:size":{}}}`), write: status(update(a)), want: engine.Unproven},
		}},
		"StrippedCache": {reason: "Only a response can show that its transform drops nothing else.", steps: []step{
			{cached: stripped("1", phaseA), write: writeA, want: engine.Unproven},
			{write: writeA, want: engine.Unchanged},
			{cached: stripped("2", phaseA), write: writeA, want: engine.Unproven},
		}},
		"Conflict": {reason: "An earlier try may have gone through, and any later copy would show that.", steps: []step{
			{cached: a, write: status(update(at("1", phaseB))), fails: apierrors.NewConflict(widgetKey.Resource, "w", errTimeout), want: engine.Changed},
			{write: status(update(a)), fails: apierrors.NewConflict(widgetKey.Resource, "w", errTimeout), want: stale},
			{cached: at("2", phaseA), write: status(update(at("2", phaseA))), want: engine.Unchanged},
		}},
		"NobodyWroteStatus": {reason: "The kind may have no such subresource, and then the caller is due a NotFound.", steps: []step{
			{cached: owning(stripped("1", phaseA), "us", "Update", "", `{"f:status":{}}`), write: writeA, want: engine.Unproven},
			{write: writeA, want: engine.Unchanged},
		}},
		"EditsBesideStatus": {reason: "After a NotFound, the caller would store them with an update.", steps: []step{
			{cached: stripped("1", "spec: {size: 1}, "+phaseA), read: 1, write: status(update(at("1", "spec: {size: 2}, "+phaseA))), want: engine.Unproven},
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
	if d := newEngine(testCase{}).Decide(ctx, &req, watching(at("1", phaseA))); d.Outcome != engine.Sent {
		t.Errorf("The write was %s", d.Outcome)
	}
}

func TestAGoTypeMayHideAChange(t *testing.T) {
	const node, nodeOwned = "status: {nodes: [{name: a}]}", `{"f:status":{"f:nodes":{"k:{\"name\":\"a\"}":{".":{},"f:name":{}%s}}}}`
	listed := func(version, fields string) engine.Object {
		return typed(owning(stripped(version, node), "us", "Update", "status", fields))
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
			{write: write("1"), want: engine.Unchanged},
			{cached: listed("2", `{"f:status":{"f:nodes":{}}}`), write: write("2"), want: engine.Unproven},
		}},
		"ZeroInAPatch": {reason: "The same goes for every verb.", steps: []step{
			{cached: listed("1", without), write: status(merge("status: {nodes: [{name: a, ready: false}]}")), want: engine.Unproven},
			{write: status(operations("{op: add, path: /status/nodes/0/ready, value: false}")), want: engine.Unproven},
		}},
		"RemovalOfAnUnknownField": {reason: "The type cannot show whether it is there.", steps: []step{
			{cached: typed(at("1", "status: {phase: A, unknown: 1}")), write: status(merge("status: {unknown: null}")), want: engine.Unproven},
			{write: status(merge("status: {unknown: null}")), want: engine.Unchanged},
		}},
		"OmittedStatus": {reason: "Someone has stored a status that the type does not show.", steps: []step{
			{cached: typed(owning(at("1", ""), "them", "Update", "status", `{"f:status":{}}`)), write: status(update(typed(at("1", "")))), want: engine.Unproven},
		}},
	})
}

func TestNoSkipLasts(t *testing.T) {
	a := at("1", phaseA)
	run(t, map[string]testCase{
		"NoResourceVersion": {reason: "The watch may have stalled.", steps: []step{
			{cached: at("1", ""), write: status(merge(phaseA)), returns: at("2", phaseA), want: engine.Changed},
			{after: time.Hour, write: status(merge(phaseA)), want: engine.Unchanged},
			{after: 13 * time.Minute, write: status(merge(phaseA)), want: engine.Unchanged},
			{after: 2 * time.Minute, write: status(merge(phaseA)), want: engine.Refresh},
			{write: status(merge(phaseA)), want: engine.Unchanged},
		}},
		"UnconfirmedCopy": {reason: "A transform may have changed a value. After a response, the resourceVersion says it all.", steps: []step{
			{cached: a, write: status(update(a)), want: engine.Unchanged},
			{after: 15 * time.Minute, write: status(update(a)), want: engine.Refresh},
			{after: time.Hour, write: status(update(a)), want: engine.Unchanged},
			{after: time.Hour, write: status(update(a)), want: engine.Unchanged},
		}},
	})
}

func TestAStorageMigrationNeedsNoOption(t *testing.T) {
	e, a := newEngine(testCase{}), at("1", phaseA)
	sent := func() (count int) {
		for _, write := range []engine.Request{update(a), update(a), status(update(a)), status(update(a))} {
			if d := e.Decide(t.Context(), &write, watching(a)); d.Outcome == engine.Sent {
				d.Record(engine.Response{Object: a})
				count++
			}
		}
		return count
	}
	sent()
	for _, crd := range []struct {
		version, storage, stored string
		want                     int
	}{{"1", "v1", "v1", 0}, {"2", "v2", "v1, v2", 2}, {"2", "v2", "v1, v2", 0}, {"1", "v1", "v1", 0}, {"3", "v1", "v1, v2", 2}, {"4", "v1", "v1", 0}} {
		u := stripped(crd.version, "spec: {versions: [{name: v0}, {name: "+crd.storage+", storage: true}]}, status: {storedVersions: ["+crd.stored+"]}")
		u.SetName("widgets.example.com")
		e.SawDefinition(u)
		if got := sent(); got != crd.want {
			t.Errorf("After the definition %+v, %d writes were sent", crd, got)
		}
	}
}

func TestUntilRoutesAreKnownOnlyAWholeObjectIsJudged(t *testing.T) {
	const content = "spec: {size: 1}, " + phaseA
	for name, tc := range map[string]struct {
		write engine.Request
		want  engine.Reason
	}{
		"Update":        {update(at("1", content)), engine.Unchanged},
		"PartialUpdate": {update(at("1", phaseA)), engine.OtherRoute},
		"Patch":         {merge("metadata: {uid: uid}, " + phaseA), engine.OtherRoute},
	} {
		src, write := watching(at("1", content)), status(tc.write)
		src.copy.RouteIsUnproven = true
		if d := newEngine(testCase{}).Decide(t.Context(), &write, src); d.Reason != tc.want {
			t.Errorf("%s: it was %s because %s", name, d.Outcome, d.Reason)
		}
	}
}

func TestAnEditedCacheProvesNothing(t *testing.T) {
	e := newEngine(testCase{})
	content, _ := engine.ContentOf(at("1", phaseA), widgetKind)
	e.Ledger.SetFingerprint(ledger.Object{Key: widgetKey, UID: "uid", ResourceVersion: "1"}, content)
	write := status(update(at("1", phaseB)))
	if d := e.Decide(t.Context(), &write, watching(at("1", phaseB))); d.Reason != engine.Misleading {
		t.Errorf("The write was %s because %s", d.Outcome, d.Reason)
	}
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
	condition := func(phase, time string) string {
		return "status: {phase: " + phase + ", conditions: [{type: Ready, status: 'False', reason: Failed, lastTransitionTime: " + time + "}]}"
	}
	stored, noisy := at("1", condition("A", "$T1")), status(merge("status: {error: $NOISE1}"))
	storeMasked := func(o *engine.StatusOptions) { o.Rules.StoreMasked = true }
	run(t, map[string]testCase{
		"TransitionTime": {reason: "The controller may use it as a timer.", steps: []step{
			{cached: stored, write: status(update(at("1", condition("B", "$T2")))), want: engine.Changed},
		}},
		"LongMessage": {reason: "The kind may have no limit.", steps: []step{
			{cached: stored, write: status(merge("status: {conditions: [{type: Ready, message: " + strings.Repeat("é", 40000) + "}]}")), want: engine.Changed},
		}},
		"StoreMasked": {reason: "The user has asked for that, except under Force.", status: storeMasked, steps: []step{
			{cached: stored, write: noisy, want: engine.Changed, sends: `status: {error: bad pointer \u003cpointer\u003e}`},
			{write: with(noisy, func(r *engine.Request) { r.Forced = true }), want: engine.Forced},
		}},
	})
}

func TestAMessageIsCutOnlyAfterARefusal(t *testing.T) {
	tooLong := apierrors.NewInvalid(widgetKind.GroupKind(), "w", field.ErrorList{field.TooLong(field.NewPath("status", "message"), "", 4000)})
	for name, tc := range map[string]struct {
		err  error
		want []int
	}{
		"TooLong":      {tooLong, []int{4000, 1000}},
		"TooLarge":     {apierrors.NewRequestEntityTooLargeError("limit is 3145728"), []int{32768, 1024}},
		"Etcd":         {apierrors.NewInternalError(errors.New("etcdserver: request is too large")), []int{32768, 1024}},
		"OtherInvalid": {apierrors.NewInvalid(widgetKind.GroupKind(), "w", field.ErrorList{field.Required(field.NewPath("status"), "")}), nil},
		"OtherError":   {apierrors.NewInternalError(errTimeout), nil},
	} {
		write := status(merge("status: {message: " + strings.Repeat("x", 40000) + "}"))
		d := newEngine(testCase{}).Decide(t.Context(), &write, watching(at("1", phaseA)))
		var got []int
		for d.Shorten(tc.err) {
			got = append(got, len(jsontree.String(jsontree.Child(d.Body.Fields, "status"), "message")))
		}
		if !slices.Equal(got, tc.want) {
			t.Errorf("%s: the message is cut to %v, want %v", name, got, tc.want)
		}
	}
}

type passiveSource struct {
	*source
	t *testing.T
}

func (s passiveSource) Copy(mayRequest bool) (engine.Copy, engine.Reason) {
	if mayRequest {
		s.t.Error("The source may send a request")
	}
	return s.source.Copy(false)
}

func TestObserveModeSendsTheWriteAndNoRead(t *testing.T) {
	req := status(merge(phaseA))
	e := newEngine(testCase{status: func(o *engine.StatusOptions) { o.ObserveOnly = true }})
	d := e.Decide(t.Context(), &req, passiveSource{watching(at("1", phaseA)), t})
	if d.Outcome != engine.WouldSkip || !d.Untouched || !d.IsSending(widgetKey) {
		t.Errorf("Got %+v, want a write that is sent untouched", d)
	}
}
