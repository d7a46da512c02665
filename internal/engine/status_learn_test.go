package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/normalize/learn"
)

const failing = `conditions: [{type: Ready, status: "False", reason: ReconcileError, message: "vm-$ID is broken"}]`

func withID(content string, letter rune) string {
	return strings.ReplaceAll(content, "$ID", fmt.Sprintf("%016x", rand.New(rand.NewPCG(1, uint64(letter))).Uint64()))
}

// A statusVerb returns the write that stores content over the given version.
type statusVerb func(version, content string) engine.Request

func byUpdate(version, content string) engine.Request {
	return status(update(at(version, "status: {"+content+"}")))
}

// tries returns a step for each letter of ids, which stands for the $ID in content.
// A capital is written, and a small letter is skipped as learnt noise.
func tries(verb statusVerb, content, ids string) []step {
	steps, version := make([]step, len(ids)), 1
	steps[0].cached = at("1", "")
	for i, letter := range ids {
		s, filled := &steps[i], withID(content, letter|0x20)
		s.write, s.want = verb(strconv.Itoa(version), filled), engine.Learnt
		if letter < 'a' {
			version++
			s.want, s.returns = engine.Changed, at(strconv.Itoa(version), "status: {"+filled+"}")
			if s.write.Verb == engine.Apply {
				s.returns = owning(at(strconv.Itoa(version), "status: {"+filled+"}"), "m", metav1.ManagedFieldsOperationApply, "status", `{"f:status":{"f:conditions":{}}}`)
			}
		}
	}
	return steps
}

func edited(steps []step, edit func([]step)) []step {
	edit(steps)
	return steps
}

func TestNoiseIsLearntForEveryVerb(t *testing.T) {
	const reason = "Three tries show the noise, and text that stays is written on its second try."
	run(t, map[string]testCase{
		"Update": {reason: reason, steps: tries(byUpdate, failing, "ABCdeE")},
		"MergePatch": {reason: reason, steps: tries(func(_, content string) engine.Request {
			return status(merge("status: {" + content + "}"))
		}, failing, "ABCdeE")},
		"JSONPatch": {reason: reason, steps: tries(func(_, content string) engine.Request {
			return status(operations("{op: add, path: /status, value: {" + content + "}}"))
		}, failing, "ABCdeE")},
		"Apply": {reason: reason, steps: edited(tries(func(_, content string) engine.Request {
			return status(apply("m", "status: {"+content+"}"))
		}, failing, "ABCdeE"), func(s []step) { s[0].want = engine.Unproven })},
	})
}

func TestOnlyFailuresAreLearnt(t *testing.T) {
	cases := map[string]testCase{}
	for content, ids := range map[string]string{
		`conditions: [{type: Ready, status: "True", reason: Succeeded, message: "saved $ID"}]`:       "ABCDE",
		`conditions: [{type: Installed, status: "True", reason: Done, message: "saved $ID"}]`:        "ABCDE",
		`conditions: [{type: Degraded, status: "False", reason: AsExpected, message: "saved $ID"}]`:  "ABCDE",
		`conditions: [{type: Ready, status: "False", reason: Progressing, message: "moving $ID"}]`:   "ABCDE",
		`conditions: [{type: Ready, status: "Unknown", reason: SyncInProgress, message: "at $ID"}]`:  "ABCDE",
		`conditions: [{type: Stalled, status: "True", reason: NoRoom, message: "vm-$ID is broken"}]`: "ABCde",
		`conditions: [{type: Ready, status: "False", reason: DiskMissing, message: "no disk-$ID"}]`:  "ABCde",
		`conditions: [{type: Ready, status: "False", message: "vm-$ID is broken"}]`:                  "ABCde",
		`lastError: "vm-$ID is broken"`:                     "ABCde",
		`phase: Failed, message: "vm-$ID is broken"`:        "ABCde",
		`message: "cannot start vm-$ID"`:                    "ABCde",
		`phase: Running, message: "saved $ID"`:              "ABCDE",
		`lastError: "vm-$ID is broken", instance: "vm-$ID"`: "ABCDE",
	} {
		cases[content] = testCase{reason: "Only the message of a failure may be noise.", steps: tries(byUpdate, content, ids)}
	}
	run(t, cases)
}

func TestLearning(t *testing.T) {
	const pod = `conditions: [{type: Ready, status: "False", reason: ReconcileError, message: "pods web-%s is forbidden"}]`
	inPasses := func(passes ...jsontree.Digest) func([]step) {
		return func(steps []step) {
			for i := range steps {
				steps[i].write.Pass = ledger.Pass{ID: passes[i]}
			}
		}
	}
	run(t, map[string]testCase{
		"DoubtfulMask": {
			reason: "A generated name never hides a single change.",
			steps: []step{{
				cached: at("1", "status: {"+fmt.Sprintf(pod, "x7k2q")+"}"), write: byUpdate("1", fmt.Sprintf(pod, "9fz4m")), want: engine.Changed,
			}},
		},
		"CompareExactly": {
			reason: "It switches learning off.",
			status: func(o *engine.StatusOptions) { o.Rules.Exact = true },
			steps:  tries(byUpdate, failing, "ABCDE"),
		},
		"ObserveOnly": {
			reason: "It reports what would be skipped.",
			status: func(o *engine.StatusOptions) { o.ObserveOnly = true },
			steps:  edited(tries(byUpdate, failing, "ABCDE"), func(s []step) { s[3].want, s[4].want = engine.Learnt, engine.Learnt }),
		},
		"OnePass": {
			reason: "Its writes are one try, so they teach nothing, and a repeat within it has not stayed.",
			steps:  edited(tries(byUpdate, failing, "ABCDEFggG"), inPasses(1, 1, 1, 1, 2, 3, 4, 4, 5)),
		},
		"Refresh": {
			reason: "Learnt noise is written at the refresh, and stays learnt.",
			steps:  edited(tries(byUpdate, failing, "ABCdEf"), func(s []step) { s[4].after, s[4].want = 15*time.Minute, engine.Refresh }),
		},
		"NewCause": {
			reason: "A new word is written at once.",
			steps:  append(tries(byUpdate, failing, "ABCd"), step{write: byUpdate("4", withID(strings.Replace(failing, "broken", "gone", 1), 'e')), want: engine.Changed}),
		},
		"NewReason": {
			reason: "So is a change beside the message.",
			steps:  append(tries(byUpdate, failing, "ABCd"), step{write: byUpdate("4", withID(failing, 'e')+", phase: Gone"), want: engine.Changed}),
		},
		"Heartbeat": {
			reason: "A message that is sent must not make the heartbeat beside it look overdue.",
			steps: edited(tries(byUpdate, strings.Replace(failing, "type:", "lastHeartbeatTime: $T1, type:", 1), "ABCd"), func(s []step) {
				s[3].write = byUpdate("4", withID(strings.Replace(failing, "type:", "lastHeartbeatTime: $T2, type:", 1), 'd'))
			}),
		},
	})
}

// decide sends content as a status update over *stored, unless it is skipped.
func decide(t *testing.T, e *engine.Engine, stored *engine.Object, content string) *engine.Decision {
	version := (*stored).GetResourceVersion()
	req := byUpdate(version, content)
	d := e.Decide(t.Context(), &req, func(bool) (engine.Object, engine.Reason) { return *stored, "" })
	if d.Outcome == engine.Sent {
		*stored = at(version+"0", "status: {"+content+"}")
		d.Record(engine.Response{Object: *stored})
	}
	return d
}

func TestWhatWasLearntGoesWhenTheConditionRecovers(t *testing.T) {
	e, stored := newEngine(testCase{}), engine.Object(at("1", ""))
	explains := func() bool {
		difference := learn.Compare(nil, withID("vm-$ID is broken", 'x'), withID("vm-$ID is broken", 'y'))
		return e.Ledger.Explains(widgetKind.Group, types.NamespacedName{Name: widgetKey.Name}, "uid", difference)
	}
	for i, letter := range "abc" {
		if decide(t, e, &stored, withID(failing, letter)); explains() != (i == 2) {
			t.Fatalf("After %d tries, learnt is %t", i+1, explains())
		}
	}
	if decide(t, e, &stored, `conditions: [{type: Ready, status: "True"}]`); explains() {
		t.Error("The template is still there")
	}
}

func TestASkipSaysWhatWasNoise(t *testing.T) {
	e, stored := newEngine(testCase{}), engine.Object(at("1", ""))
	content := strings.Replace(failing, "broken", "broken: $NOISE1", 1)
	for _, letter := range "abc" {
		decide(t, e, &stored, withID(content, letter))
	}
	const path = "status.conditions[Ready].message: "
	d := decide(t, e, &stored, withID(strings.Replace(content, "$NOISE1", "$NOISE2", 1), 'c'))
	if want := []string{path + "rule pointer"}; d.Reason != engine.OnlyNoise || !slices.Equal(d.Noise(), want) {
		t.Errorf("Got %s and %q, want %q", d.Reason, d.Noise(), want)
	}
	d = decide(t, e, &stored, withID(content, 'd'))
	if want := []string{path + "learnt id at byte 3", path + "rule pointer"}; d.Reason != engine.Learnt || !slices.Equal(d.Noise(), want) {
		t.Errorf("Got %s and %q, want %q", d.Reason, d.Noise(), want)
	}
}
