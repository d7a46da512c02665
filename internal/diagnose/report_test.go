package diagnose

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestRollingUpdateIsNoLoop(t *testing.T) {
	const deployment = `{"status":{"replicas":%d,"readyReplicas":%d,"updatedReplicas":%d,"conditions":[
		{"type":"Available","status":"%t"},{"type":"Progressing","lastUpdateTime":"2026-01-02T03:04:%02dZ"}]}}`
	f := newFeed(t)
	for i := range 20 {
		f.put("rolling", deployment, 10+i%2, 10-i%2, i/2, i%2 == 0, i)
		f.put("flapping", deployment, 10, 10-i%2, 10, true, 0)
	}
	report := f.report()
	wantOutline(t, report.Progress, "rolling@38 status.readyReplicas:progress[] status.replicas:progress[] status.updatedReplicas:progress[]")
	wantOutline(t, report.Loops, "flapping@38 status.readyReplicas:flip-flop[]")
}

func TestFastRollingUpdateIsNoLoop(t *testing.T) {
	// Each step replaces a batch of Pods, which then get ready one by one.
	for _, batch := range []int{1, 2, 3, 5, 25} {
		f := newFeed(t)
		for updated := batch; updated <= 100; updated += batch {
			for ready := 100 - batch - updated%3; ready <= 100; ready++ {
				f.put("a", `{"status":{"updatedReplicas":%d,"readyReplicas":%d,"unavailableReplicas":%d}}`, updated, ready, 100-ready)
			}
		}
		if report := f.report(); len(report.Loops) > 0 || len(report.Progress) != 1 {
			t.Errorf("in batches of %d: loops %q, progress %q", batch, outline(report.Loops), outline(report.Progress))
		}
	}
}

func TestNumberIsProgressOnlyIfItGetsSomewhere(t *testing.T) {
	var random *rand.Rand
	level := 5000
	cases := map[string]struct {
		reason, status string
		value          func(i int) any
		isLoop         bool
	}{
		"Gauge":    {"A measurement has no end.", `"cpuPercent":%v`, func(int) any { return 100 * random.Float64() }, true},
		"WithUnit": {"A unit does not make it a stage.", `"clockOffset":"%vus"`, func(int) any { return random.IntN(9999) - 5000 }, true},
		"Percent":  {"Nor does a percent sign.", `"cpuPercent":"%.2f%%"`, func(int) any { return 100 * random.Float64() }, true},
		"Drift": {"A gauge may move one way for a while.", `"offset":%v`, func(int) any {
			level += random.IntN(201) - 100
			return level
		}, true},
		"Rising":     {"Fractions advance too.", `"percentDone":%v`, func(i int) any { return float64(i) / 2 }, false},
		"StartsOver": {"Each file is copied from its start.", `"progress":"%v%%"`, func(i int) any { return i % 10 * 10 }, false},
		"Cursor":     {"A token has no direction.", `"cursor":"page-%x"`, func(int) any { return random.Uint64() }, false},
		"SpeedOfWork": {"A gauge may accompany work that advances.", `"progress":{%s}`, func(i int) any {
			return fmt.Sprintf(`"bytes":%d,"speed":"%dMB/s"`, i, random.IntN(999))
		}, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			random = rand.New(rand.NewPCG(1, 2))
			f := newFeed(t)
			for i := range 200 {
				f.put("a", `{"status":{`+tc.status+`}}`, tc.value(i))
			}
			if got := f.report().Groups()[0].Findings[0]; got.Diagnosis.IsLoop() != tc.isLoop {
				t.Errorf("got %+v\n%s", got, tc.reason)
			}
		})
	}
}

func TestLoopBesideProgressIsStillALoop(t *testing.T) {
	f := newFeed(t)
	for i := range 20 {
		f.put("a", `{"status":{"updatedReplicas":%d,"attempts":%d}}`, i/4, i)
	}
	wantOutline(t, f.report().Loops, "a@38 status.attempts:counter[] status.updatedReplicas:progress[]")
}

func TestCreateBackoffIsNoLoop(t *testing.T) {
	const bucket = `{"metadata":{"annotations":{"crossplane.io/external-create-pending":"2026-01-02T03:04:%02dZ"}},
		"status":{"conditions":[{"type":"Synced","message":"denied, RequestID: 4442587FB7D0A2F%d"}]}}`
	f := newFeed(t)
	for i, second := range []int{1, 3, 7, 15, 31} {
		f.put("patient", bucket, second, i)
		f.put("hasty", bucket, i, i)
	}
	const annotation = "metadata.annotations[crossplane.io/external-create-pending]"
	report := f.report()
	wantOutline(t, report.Retries, "patient@8 "+annotation+":backoff[]")
	wantOutline(t, report.Loops, "hasty@8 status.conditions[Synced].message:noisy-message[] "+annotation+":restamped-time[]")
}

func TestBackoffIsToldFromALoopThatStalls(t *testing.T) {
	const (
		synced  = `{"status":{"lastSyncTime":%q}}`
		pending = `{"metadata":{"annotations":{"crossplane.io/external-create-pending":%q}}}`
	)
	hotThen := func(pauses ...float64) []float64 { return append(slices.Repeat([]float64{1}, 40), pauses...) }
	cases := map[string]struct {
		reason, version string
		pauses          []float64 // In seconds.
		want            Diagnosis
	}{
		"Doubling": {"Two steps are enough.", synced, []float64{1, 2, 4}, Backoff},
		"FromMilliseconds": {"The default rate limiter makes many tries in its first second.", synced,
			[]float64{.005, .01, .02, .04, .08, .16, .32, .64, 1.28, 2.56, 5.12, 10.24, 20.48}, Backoff},
		"Capped":         {"The pause stops growing.", synced, []float64{1, 2, 4, 8, 16, 32, 60, 60, 60, 60}, Backoff},
		"CappedForHours": {"Crossplane tries for as long as it takes.", pending, slices.Repeat([]float64{60}, 200), Backoff},
		"OneStall":       {"One long pause is no pattern.", synced, []float64{1, 1, 1, 3}, RestampedTime},
		"JitterAndStall": {"A pause that is barely longer has not grown.", synced, []float64{1, 1.01, 1.02, 4}, RestampedTime},
		"HotThenStall":   {"One long pause does not excuse the loop before it.", synced, hotThen(3), RestampedTime},
		"HotThenSlower":  {"No doubling takes forty tries to reach two seconds.", synced, hotThen(2, 4), RestampedTime},
		"HotCreate":      {"One pause is not Crossplane's longest backoff.", pending, hotThen(30), RestampedTime},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f, at := newFeed(t), time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
			for _, pause := range append([]float64{0}, tc.pauses...) {
				at = at.Add(time.Duration(pause * float64(time.Second)))
				f.put("a", tc.version, at.Format(time.RFC3339Nano))
			}
			if got := f.report().Groups()[0].Findings[0].Diagnosis; got != tc.want {
				t.Errorf("got %s, want %s\n%s", got, tc.want, tc.reason)
			}
		})
	}
}

func TestGroupsByDiagnosisRuleAndFix(t *testing.T) {
	f := newFeed(t)
	for i, fruit := range []string{"apple", "pear", "plum", "fig"} {
		for name, message := range map[string]string{
			"id-1":    fmt.Sprintf("denied, RequestID: 4442587FB7D0A2F%d", i),
			"id-2":    fmt.Sprintf("gone, RequestID: 9F1C22AB07E3D64%d", i),
			"pointer": fmt.Sprintf("invalid value (*int64)(0xc00012345%d)", i),
			"words":   "denied, ticket " + fruit,
		} {
			f.put(name, `{"status":{"message":%q}}`, message)
		}
	}
	const finding = " status.message:noisy-message[]"
	wantOutline(t, f.report().Loops, "id-1@6 id-2@6"+finding, "pointer@6"+finding, "words@6"+finding)
}

func TestWrapIsAdvisedOnlyForTextThatItSkips(t *testing.T) {
	instances := []any{"i-0fdafd346edadb4b5", "i-07c1e98b2a4f6d3e0", "i-0b93a7e51c28f04d6", "i-0e46d2c89b17a53f8", "i-05a8f31d7e9c62b40"}
	pods := []any{"web-x7k2q", "web-m9z4t", "web-b5n8w", "web-q2r6v", "web-h4j7c"}
	numbers := []any{1, 2, 3, 4, 5}
	cases := map[string]struct {
		reason, status string
		messages       []any
		want           Diagnosis
		fix            string
	}{
		"RandomIDInAFailure": {"It is of class B.", "False", each("instance %s failed", instances...), NoisyMessage, FixWrap},
		"RandomIDInSuccess":  {"In a healthy condition it is news.", "True", each("runs on %s", instances...), NoisyMessage, ""},
		"DoubtfulMask":       {"So is a generated name.", "True", each("served by pod %s", pods...), NoisyMessage, ""},
		"Fraction":           {"Not ready yet, but on the way.", "False", each("%d of 9 nodes are up", numbers...), Progress, ""},
		"SerialNumber":       {"It is a loop, but a small number is news.", "False", each("batch %d failed", numbers...), NoisyMessage, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFeed(t)
			for _, message := range tc.messages {
				f.put("a", `{"status":{"conditions":[{"type":"Ready","status":%q,"message":%q}]}}`, tc.status, message)
			}
			got := f.report().Groups()[0].Findings[0]
			if got.Diagnosis != tc.want || !strings.Contains(got.Fix, tc.fix) || (got.Fix == "") != (tc.fix == "") {
				t.Errorf("got %+v\nwant %s and a fix with %q\n%s", got, tc.want, tc.fix, tc.reason)
			}
		})
	}
}

func TestAdviceGoesToTheSourceOfAChange(t *testing.T) {
	const stamped = `{"metadata":{"annotations":{"stamp":"x%d"},"managedFields":[{"manager":"m","operation":"OPERATION","fieldsV1":FIELDS}]}}`
	version := func(operation, fields string) string {
		return strings.NewReplacer("OPERATION", operation, "FIELDS", fields).Replace(stamped)
	}
	cases := map[string]struct{ reason, version, advice, fix string }{
		"WebhookOnApply": {"Nobody owns what a webhook sets, and Wrap skips the repeated apply.",
			version("Apply", `{"f:spec":{}}`), "mutating webhook", FixWrap},
		"WebhookOnUpdate": {"An update that changes the object each time is never skipped.",
			version("Update", `{"f:spec":{}}`), "mutating webhook", ""},
		"OwnedField": {"The applier sent this value.",
			version("Apply", `{"f:metadata":{"f:annotations":{"f:stamp":{}}}}`), "new on each write", ""},
		"CopyInStatus": {"The copy's resourceVersion only follows its annotation.",
			`{"status":{"manifest":{"apiVersion":"v1","kind":"ConfigMap","metadata":{"resourceVersion":"%d","annotations":{"stamp":"x%[1]d"}}}}}`,
			"copy of another object", FixWrapConfig},
		"CopiedStatus": {"Wrap does not mask within a copy, and its writer is someone else.",
			`{"status":{"manifest":{"apiVersion":"v1","kind":"Pod","metadata":{},"status":{"message":"no, RequestID: 4442587FB7D0A2F%d"}}}}`,
			"copy of another object", ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFeed(t)
			for i := range 5 {
				f.put("a", tc.version, i)
			}
			got := f.report().Loops[0].Findings
			if len(got) != 1 || !strings.Contains(got[0].Advice, tc.advice) || got[0].Fix != tc.fix {
				t.Errorf("got %+v\nwant one finding with %q and the fix %q\n%s", got, tc.advice, tc.fix, tc.reason)
			}
		})
	}
}
