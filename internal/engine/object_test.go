package engine_test

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/statusquo/statusquo/internal/engine"
)

func TestAnUpdateIsSkippedOnlyAsARepeat(t *testing.T) {
	// The controller wants a size. The server adds a default.
	const wanted, defaulted = "spec: {size: 1}", "spec: {size: 1, color: red}"
	stored := at("1", defaulted+", "+phaseA)
	write := update(at("1", wanted+", "+phaseA))
	proved := func(reason string, write engine.Request, steps ...step) testCase {
		return testCase{reason: reason, steps: append([]step{{cached: stored, write: write, want: engine.Unproven}}, steps...)}
	}
	repeated := func(write engine.Request) testCase {
		return proved("The first is the proof, and may be a storage migration's.", write,
			step{write: write, want: engine.Remembered},
			step{cached: at("2", defaulted+", "+phaseB), write: write, want: engine.Remembered})
	}
	managed := func(u *unstructured.Unstructured, manager string) *unstructured.Unstructured {
		return owning(u, manager, "Update", "", `{"f:spec":{}}`)
	}
	withManagedFields := func(u *unstructured.Unstructured) engine.Request {
		return with(request(engine.Update), func(r *engine.Request) { r.Object = u })
	}
	const stamped = "metadata: {annotations: {pending: '2000-01-01T00:00:00Z'}}" // The virtual clock starts then.
	const lastApplied = "metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: "
	run(t, map[string]testCase{
		"MergePatch":  repeated(merge(wanted)),
		"EmptyPatch":  repeated(merge("")),
		"JSONPatch":   repeated(operations("{op: replace, path: /spec/size, value: 1}")),
		"BlindUpdate": repeated(update(at("", wanted))),
		"StatusMoves": proved("Status changes all day, and does not end the proof.", write,
			step{cached: at("2", defaulted+", "+phaseB), write: update(at("2", wanted+", "+phaseB)), want: engine.Remembered}),
		"OldVersion": proved("The caller is due a Conflict.", write, step{cached: at("2", defaulted+", "+phaseB), write: write, want: engine.OtherVersion}),
		"Drift": proved("Someone has changed the spec.", write,
			step{cached: at("2", "spec: {size: 2}, "+phaseA), write: update(at("2", wanted+", "+phaseA)), want: engine.Drifted}),
		"Unconditional": proved("A custom resource refuses that.", write, step{write: update(at("", wanted+", "+phaseA)), want: engine.Unproven}),
		"OtherBody":     proved("It has no proof of its own.", write, step{write: update(at("1", "spec: {size: 2}, "+phaseA)), want: engine.Unproven}),
		"OtherUser":     proved("A webhook may treat that user differently.", write, step{write: with(write, func(r *engine.Request) { r.User = 1 }), want: engine.Unproven}),
		"Refresh":       proved("Webhooks and CRDs change without touching the object.", write, step{after: 15 * time.Minute, write: write, want: engine.Refresh}),
		"OtherStatus": proved("The kind may have no status subresource.", write,
			step{write: update(at("1", wanted+", "+phaseB)), want: engine.Unproven}, step{write: update(at("1", wanted)), want: engine.Unproven}),
		"StrippedCache": proved("Only managedFields show that nothing but status was written.", write,
			step{cached: stripped("2", defaulted+", "+phaseA), write: update(at("2", wanted+", "+phaseA)), want: engine.Unproven}),
		"TwoPatches": proved("Each keeps its proof.", merge(wanted),
			step{write: merge(""), want: engine.Unproven}, step{write: merge(wanted), want: engine.Remembered}, step{write: merge(""), want: engine.Remembered}),
		"FailingTest": proved("The caller is due the error.", operations("{op: test, path: /status/phase, value: A}"),
			step{cached: at("2", defaulted+", "+phaseB), write: operations("{op: test, path: /status/phase, value: A}"), want: engine.PassedThrough}),
		"ClearsManagedFields": {reason: "Any write adds to them.", steps: []step{
			{cached: stored, write: merge("metadata: {managedFields: [{}]}"), want: engine.Changed},
			{write: merge("metadata: {managedFields: [{}]}"), want: engine.Changed},
		}},
		"RemovesLastApplied": proved("The annotation is back.", merge(lastApplied+"null}}"),
			step{cached: at("2", lastApplied+"x}}, "+defaulted+", "+phaseA), write: merge(lastApplied + "null}}"), want: engine.Changed}),

		"AfterAChange": {reason: "The first need not have been a no-op.", steps: []step{
			{cached: stored, write: merge("spec: {size: 2}"), returns: at("2", "spec: {size: 2}"), want: engine.Unproven},
			{write: merge("spec: {size: 2}"), want: engine.Remembered},
		}},
		"UpdateAfterAChange": {reason: "The generation has moved, and the server ignores the request's.", steps: []step{
			{
				cached: at("1", "metadata: {generation: 1}, "+phaseA), write: update(at("1", "metadata: {generation: 1}, "+wanted+", "+phaseA)),
				returns: at("2", "metadata: {generation: 2}, "+defaulted+", "+phaseA), want: engine.Unproven,
			},
			{write: update(at("2", "metadata: {generation: 2}, "+wanted+", "+phaseA)), want: engine.Remembered},
			{write: write, want: engine.OtherVersion},
		}},
		"Append": {reason: "A JSON patch may not be idempotent.", steps: []step{
			{cached: at("1", "spec: {items: []}"), write: operations("{op: add, path: /spec/items/-, value: a}"), returns: at("2", "spec: {items: [a]}"), want: engine.Changed},
			{write: operations("{op: add, path: /spec/items/-, value: a}"), want: engine.Changed},
		}},
		"ProofWithoutACopy": {reason: "A request is filed by its response.", steps: []step{
			{cached: stored, unreadable: true, write: write, want: engine.Unreadable},
			{write: write, want: engine.Remembered},
		}},
		"NoStatusSubresource": {reason: "The request writes status too, whether or not that moves the generation.", steps: []step{
			{cached: managed(stripped("1", wanted), "us"), write: update(at("", wanted+", status: {}")), want: engine.Unproven},
			{cached: managed(stripped("2", wanted+", "+phaseB), "us"), write: update(at("", wanted+", status: {}")), want: engine.Drifted},
		}},
		"ManagedFields": {reason: "The server honours those that differ from the stored ones.", steps: []step{
			{cached: managed(stripped("1", defaulted), "us"), write: update(at("1", wanted)), want: engine.Unproven},
			{write: withManagedFields(managed(stripped("1", wanted), "us")), want: engine.Remembered},
			{write: withManagedFields(managed(stripped("1", wanted), "them")), want: engine.Changed},
		}},
		"TypedCache": {reason: "The Go type shows all of the response, so it can stand in.", steps: []step{
			{cached: typed(at("1", wanted)), write: update(at("", wanted)), returns: at("1", wanted), want: engine.Unproven},
			{cached: typed(at("1", wanted)), write: update(at("", wanted)), want: engine.Remembered},
		}},
		"TypedCacheLacksAField": {reason: "The caller must get the color too, so only the response itself will do.", steps: []step{
			{cached: typed(at("1", defaulted)), write: update(at("", wanted)), returns: at("1", defaulted), want: engine.Unproven},
			{cached: typed(at("1", defaulted)), write: update(at("", wanted)), want: engine.Remembered},
			{cached: typed(at("2", defaulted)), write: update(at("", wanted)), want: engine.Unproven},
		}},
		"TypedCacheLacksAStatusField": {reason: "It was written after the response, and the caller is due it.", steps: []step{
			{cached: typed(at("1", wanted)), write: merge(wanted), returns: at("1", wanted), want: engine.Unproven},
			{cached: typed(at("2", wanted+", "+phaseA)), write: merge(wanted), want: engine.Remembered},
			{cached: typed(at("3", wanted+", status: {phase: A, unknown: 1}")), write: merge(wanted), want: engine.Unproven},
		}},
		"TrimmedCache": {reason: "The copy is not what the server returned.", steps: []step{
			{cached: at("1", wanted), write: merge(""), returns: at("1", defaulted), want: engine.Unproven},
			{cached: at("1", wanted), write: merge(""), want: engine.Misleading},
		}},
		"Lock": {reason: "A retry within the second repeats the stamp, and still needs its Conflict.", steps: []step{
			{cached: at("1", stamped), write: update(at("1", stamped)), want: engine.Unproven},
			{write: update(at("1", stamped)), want: engine.Lock},
			{after: time.Minute, write: update(at("1", stamped)), want: engine.Remembered},
		}},
		"SwitchedOff": {
			reason: "SkipUpdates(false) leaves only applies.", object: func(o *engine.ObjectOptions) { o.SkipUpdates = false },
			steps: []step{{cached: stored, write: write, want: engine.PassedThrough}, {write: write, want: engine.PassedThrough}},
		},
	})
}

func TestAnApplyIsNoSpecialCase(t *testing.T) {
	const wanted = "spec: {size: 1, from: [{podSelector: {}}]}"
	ownedBy := func(manager, version, text string) *unstructured.Unstructured {
		return owning(stripped(version, text), manager, "Apply", "", `{"f:spec":{"f:size":{},"f:from":{}}}`)
	}
	withStatus := owning(ownedBy("us", "3", wanted+", "+phaseA), "them", "Update", "status", `{"f:status":{}}`)
	write := apply("us", wanted)
	applied := func(reason string, steps ...step) testCase {
		first := step{cached: at("1", ""), write: write, returns: ownedBy("us", "2", wanted), want: engine.Unproven}
		return testCase{reason: reason, steps: append([]step{first}, steps...)}
	}
	after := func(reason string, cached engine.Object, want engine.Reason) testCase {
		return applied(reason, step{cached: cached, write: write, want: want}, step{write: write, want: engine.Remembered})
	}
	run(t, map[string]testCase{
		"Repeat":       applied("Nothing has changed.", step{write: write, want: engine.Remembered}),
		"NewIntent":    applied("The controller wants something else.", step{write: apply("us", "spec: {size: 2}"), want: engine.Unproven}),
		"OtherManager": applied("It has yet to claim its share.", step{write: apply("them", wanted), want: engine.Unproven}),
		"StatusMoves":  after("That ends no proof.", withStatus, engine.Remembered),
		"Label":        after("A webhook may go by it.", ownedBy("us", "3", "metadata: {labels: {a: b}}, "+wanted), engine.Drifted),
		"OtherZero":    after("Two empty selectors mean different things.", ownedBy("us", "3", "spec: {size: 1, from: [{namespaceSelector: {}}]}"), engine.Drifted),
		"Taken":        after("Someone has taken our fields.", ownedBy("them", "3", wanted), engine.Drifted),
		"TrustFor": {reason: "The response stands in for a minute.", object: func(o *engine.ObjectOptions) { o.TrustFor = time.Minute }, steps: []step{
			{unreadable: true, write: write, returns: ownedBy("us", "2", wanted), want: engine.Unreadable},
			{unreadable: true, write: write, want: engine.Remembered},
			{unreadable: true, write: with(write, func(r *engine.Request) { r.User = 1 }), inFlight: true, want: engine.Unreadable},
			{after: time.Minute, unreadable: true, write: write, inFlight: true, want: engine.Unreadable},
		}},
	})
}

func TestAnApplyOfStatusIsJudgedAcrossForeignChanges(t *testing.T) {
	ours := func(message string) string {
		return "{type: A, status: 'False', reason: Failed, message: " + message + "}"
	}
	const theirs = "{type: B, status: 'True'}"
	const fields = `{"f:status":{"f:conditions":{"k:{\"type\":\"A\"}":{".":{},"f:type":{},"f:status":{},"f:reason":{},"f:message":{}}}}}`
	conditions := func(list string) string { return "status: {conditions: [" + list + "]}" }
	ownedBy := func(manager, version, text string) engine.Object {
		return owning(stripped(version, text), manager, "Apply", "status", fields)
	}
	write := func(message string) engine.Request { return status(apply("us", conditions(ours(message)))) }
	applied := func(reason string, steps ...step) testCase {
		first := step{cached: at("1", ""), write: write("$NOISE1"), returns: ownedBy("us", "2", conditions(ours("$NOISE1"))), want: engine.Unproven}
		return testCase{reason: reason, steps: append([]step{first}, steps...)}
	}
	both := conditions(theirs + ", " + ours("$NOISE1"))
	run(t, map[string]testCase{
		"Repeat":   applied("Nothing has changed.", step{write: write("$NOISE1"), want: engine.Unchanged}),
		"NewCause": applied("That is news.", step{write: write("denied"), want: engine.Changed}),
		"Refresh":  applied("It has no resourceVersion.", step{after: 15 * time.Minute, write: write("$NOISE1"), want: engine.Refresh}),
		"OtherApplier": applied("Two appliers must not keep each other going.",
			step{cached: ownedBy("us", "3", both), write: write("$NOISE1"), want: engine.Unchanged},
			step{write: write("$NOISE2"), want: engine.OnlyNoise, answer: conditions(theirs + ", " + ours("$NOISE2"))}),
		"Drift": applied("Another process has our name.", step{cached: ownedBy("us", "3", conditions(ours("denied"))), write: write("$NOISE1"), want: engine.Changed}),
		"Taken": applied("Someone has taken our fields.", step{cached: ownedBy("them", "3", both), write: write("$NOISE1"), want: engine.Unproven}),
		"Webhook": {reason: "It replaces the message only while a label is set.", steps: []step{
			{cached: at("1", ""), write: write("mine"), returns: ownedBy("us", "2", "metadata: {labels: {a: b}}, "+conditions(ours("held"))), want: engine.Unproven},
			{write: write("mine"), want: engine.Remembered},
			{cached: ownedBy("us", "3", conditions(ours("held"))), write: write("mine"), want: engine.Changed},
		}},
	})
}
