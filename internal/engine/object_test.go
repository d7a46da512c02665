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
	withSubresource := func(version, text string) engine.Object {
		return owning(at(version, text), "them", "Update", "status", `{"f:status":{}}`)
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
			step{cached: at("2", "spec: {size: 2}, "+phaseA), write: update(at("2", wanted+", "+phaseA)), want: engine.Unproven}),
		"OtherBody":   proved("It has no proof of its own.", write, step{write: update(at("1", "spec: {size: 2}, "+phaseA)), want: engine.Unproven}),
		"OtherUser":   proved("A webhook may treat that user differently.", write, step{write: with(write, func(r *engine.Request) { r.User = 1 }), want: engine.Unproven}),
		"Refresh":     proved("Webhooks and CRDs change without touching the object.", write, step{after: 15 * time.Minute, write: write, want: engine.Refresh}),
		"OtherStatus": proved("The kind may have no status subresource.", write, step{write: update(at("1", wanted+", "+phaseB)), want: engine.Unproven}),
		"TwoPatches": proved("Each keeps its proof.", merge(wanted),
			step{write: merge(""), want: engine.Unproven}, step{write: merge(wanted), want: engine.Remembered}, step{write: merge(""), want: engine.Remembered}),
		"FailingTest": proved("The caller is due the error.", operations("{op: test, path: /status/phase, value: A}"),
			step{cached: at("2", defaulted+", "+phaseB), write: operations("{op: test, path: /status/phase, value: A}"), want: engine.PassedThrough}),
		"CopiesFromStatus": proved("It now copies another value.", operations("{op: copy, from: /status/phase, path: /spec/color}"),
			step{cached: at("2", defaulted+", "+phaseB), write: operations("{op: copy, from: /status/phase, path: /spec/color}"), want: engine.Unproven}),
		"ClearsManagedFields": proved("Any write adds to them.", merge("metadata: {managedFields: [{}]}"),
			step{cached: at("2", defaulted+", "+phaseB), write: merge("metadata: {managedFields: [{}]}"), want: engine.Unproven}),
		"RemovesLastApplied": proved("The annotation is back.", merge(lastApplied+"null}}"),
			step{cached: at("2", lastApplied+"x}}, "+defaulted+", "+phaseA), write: merge(lastApplied + "null}}"), want: engine.Unproven}),

		"ChangeProvesNothing": {reason: "Only a response without a change is a proof.", steps: []step{
			{cached: stored, write: merge("spec: {size: 2}"), returns: at("2", "spec: {size: 2}"), want: engine.Unproven},
			{write: merge("spec: {size: 2}"), want: engine.Unproven},
			{write: merge("spec: {size: 2}"), want: engine.Remembered},
		}},
		"ProofWithoutACopy": {reason: "The response has the request's own resourceVersion.", steps: []step{
			{cached: stored, unreadable: true, write: write, want: engine.Unreadable},
			{write: write, want: engine.Remembered},
		}},
		"StatusSubresource": {reason: "The server ignores the status in such a write.", steps: []step{
			{cached: withSubresource("1", defaulted+", "+phaseA), write: write, want: engine.Unproven},
			{write: update(at("1", wanted+", "+phaseB)), want: engine.Remembered},
		}},
		"ManagedFields": {reason: "The server honours those that differ from the stored ones.", steps: []step{
			{cached: managed(at("1", defaulted), "us"), write: update(at("1", wanted)), want: engine.Unproven},
			{write: update(managed(at("1", wanted), "us")), want: engine.Remembered},
			{write: update(managed(at("1", wanted), "them")), want: engine.Unproven},
		}},
		"TypedCache": {reason: "The Go type shows all of the response, so it can stand in.", steps: []step{
			{cached: typed(at("1", wanted)), write: update(at("", wanted)), returns: at("1", wanted), want: engine.Unproven},
			{cached: typed(at("1", wanted)), write: update(at("", wanted)), want: engine.Remembered},
		}},
		"TypedCacheLacksAField": {reason: "A skip would hand the caller an object without the color.", steps: []step{
			{cached: typed(at("1", defaulted)), write: update(at("", wanted)), returns: at("1", defaulted), want: engine.Unproven},
			{cached: typed(at("1", defaulted)), write: update(at("", wanted)), want: engine.Unproven},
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

func TestAnApplyIsSkippedWhileItStillOwnsItsValues(t *testing.T) {
	const wanted = "spec: {size: 1}"
	ours := func(version, text string) *unstructured.Unstructured {
		return owning(at(version, text), "us", "Apply", "", `{"f:spec":{"f:size":{}}}`)
	}
	const label = "metadata: {labels: {a: b}}"
	labelled := func(version, text string) *unstructured.Unstructured {
		return owning(at(version, label+", "+text), "us", "Apply", "", `{"f:metadata":{"f:labels":{"f:a":{}}}}`)
	}
	write, dropped := apply("us", wanted), apply("us", "spec: {size: 1, gated: 1}")
	applied := func(reason string, write engine.Request, steps ...step) testCase {
		return testCase{reason: reason, steps: append([]step{{cached: at("1", wanted), write: write, returns: ours("2", wanted), want: engine.Unproven}}, steps...)}
	}
	trusting := applied("The response stands in for a minute.", write)
	trusting.object, trusting.steps[0].unreadable, trusting.steps[0].want = func(o *engine.ObjectOptions) { o.TrustFor = time.Minute }, true, engine.Unreadable
	trusting.steps = append(trusting.steps,
		step{unreadable: true, write: write, want: engine.Remembered}, step{after: time.Minute, unreadable: true, write: write, want: engine.Unreadable})
	run(t, map[string]testCase{
		"Repeat":       applied("Nothing has changed.", write, step{write: write, want: engine.Remembered}),
		"ForeignField": applied("It is not ours.", write, step{cached: ours("3", "spec: {size: 1, color: red}"), write: write, want: engine.Remembered}),
		"TypedCache":   applied("Either form will do.", write, step{cached: typed(ours("3", wanted)), write: write, want: engine.Remembered}),
		"NewIntent":    applied("The controller wants something else.", write, step{write: apply("us", "spec: {size: 2}"), want: engine.Changed}),
		"Drift":        applied("Someone has changed our value.", write, step{cached: ours("3", "spec: {size: 2}"), write: write, want: engine.Drifted}),
		"Taken": applied("Someone has taken our field.", write,
			step{cached: owning(at("3", wanted), "them", "Apply", "", `{"f:spec":{"f:size":{}}}`), write: write, want: engine.Drifted}),
		"OtherManager": applied("It has yet to claim its share.", write, step{write: apply("them", wanted), want: engine.Unproven}),
		"StrippedCache": applied("Another write of ours may have claimed more, and nothing would show it.", write,
			step{write: merge(phaseA), returns: at("3", wanted), want: engine.Unproven}, step{write: write, want: engine.Unproven}),
		"DroppedField": applied("Only status may change, since the field may have gone anywhere else.", dropped,
			step{cached: ours("3", wanted+", "+phaseA), write: dropped, want: engine.Remembered},
			step{cached: ours("4", "spec: {size: 1, color: red}"), write: dropped, want: engine.Drifted}),
		"TrustFor": trusting,
		"TrimmedCache": {reason: "A skip would hand the caller an object without its size, until a copy has proved whole again.", steps: []step{
			{cached: typed(at("1", "")), write: apply("us", label), returns: labelled("2", wanted), want: engine.Unproven},
			{cached: typed(labelled("2", "")), write: apply("us", label), returns: labelled("2", wanted), want: engine.Misleading},
			{cached: typed(labelled("3", phaseB)), write: apply("us", label), returns: labelled("3", wanted+", "+phaseB), want: engine.Misleading},
			{cached: typed(labelled("4", wanted)), write: apply("us", label), want: engine.Misleading},
			{cached: typed(labelled("5", wanted+", "+phaseB)), write: apply("us", label), want: engine.Remembered},
		}},
	})
}

func TestAnApplyOfStatusIsJudgedLessItsNoise(t *testing.T) {
	text := func(message, heartbeat string) string {
		return "status: {messages: [" + message + "], lastHeartbeatTime: " + heartbeat + "}"
	}
	ours := func(version, text string) engine.Object {
		return owning(at(version, text), "us", "Apply", "status", `{"f:status":{"f:messages":{},"f:lastHeartbeatTime":{}}}`)
	}
	write := func(message, heartbeat string) engine.Request { return status(apply("us", text(message, heartbeat))) }
	run(t, map[string]testCase{"Steps": {reason: "It is remembered as other applies are.", steps: []step{
		{cached: at("1", ""), write: write("$NOISE1", "$T1"), returns: ours("2", text("$NOISE1", "$T1")), want: engine.Unproven},
		{write: write("$NOISE1", "$T1"), want: engine.Unchanged},
		{write: write("$NOISE2", "$T2"), want: engine.OnlyNoise},
		{after: 5 * time.Second, write: write("$NOISE1", "$T2"), returns: ours("3", text("$NOISE1", "$T2")), want: engine.Heartbeat},
		{after: 15*time.Minute - 5*time.Second, write: write("$NOISE2", "$T2"), returns: ours("4", text("$NOISE2", "$T2")), want: engine.Refresh},
		{write: write("$NOISE1", "$T2"), want: engine.OnlyNoise},
		{write: write("denied", "$T2"), want: engine.Changed},
	}}})
}
