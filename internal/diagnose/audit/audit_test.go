package audit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/statusquo/statusquo/internal/diagnose"
)

// A request is one line of a log. The zero value is a successful update of the ConfigMap "a".
type request struct {
	id, stage, verb, query, agent string
	resource, subresource, name   string
	code                          int
	request, response             string
}

var start = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func (r request) line(second int) string {
	resource, group, _ := strings.Cut(cmp.Or(r.resource, "configmaps"), ".")
	event := map[string]any{
		"kind": "Event", "apiVersion": "audit.k8s.io/v1", "auditID": cmp.Or(r.id, strconv.Itoa(second)),
		"stage": cmp.Or(r.stage, "ResponseComplete"), "verb": cmp.Or(r.verb, "update"), "requestURI": "/api?" + r.query,
		"user": map[string]any{"username": "me"}, "userAgent": r.agent, "responseStatus": map[string]any{"code": cmp.Or(r.code, 200)},
		"objectRef":                map[string]any{"apiGroup": group, "resource": resource, "subresource": r.subresource, "name": cmp.Or(r.name, "a")},
		"requestReceivedTimestamp": start, "stageTimestamp": start.Add(time.Duration(second) * time.Second),
	}
	for name, body := range map[string]string{"requestObject": r.request, "responseObject": r.response} {
		if body != "" {
			event[name] = json.RawMessage(body)
		}
	}
	text, err := json.Marshal(event)
	if err != nil {
		panic(err)
	}
	return string(text) + "\n"
}

// logOf returns a log with ten seconds between its lines.
func logOf(requests ...request) string {
	var b strings.Builder
	for i, r := range requests {
		b.WriteString(r.line(10 * i))
	}
	return b.String()
}

func stored(version int, status string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","resourceVersion":"%d"},"status":{%s}}`, version, status)
}

func patched(version int, status string) request {
	return request{verb: "patch", response: stored(version, status)}
}

func analyze(texts ...string) (summary Summary, report diagnose.Report, warnings []string, err error) {
	var logs []*Log
	for i, text := range texts {
		logs = append(logs, NewLog("log"+strconv.Itoa(i), strings.NewReader(text), func(w string) { warnings = append(warnings, w) }))
	}
	a := NewAnalyzer()
	err = Merge(logs, a.Observe)
	summary, report = a.Report()
	return summary, report, warnings, err
}

func TestCounts(t *testing.T) {
	const denied = `"message":"denied, RequestID: 4442587FB7D0A2F`
	cases := map[string]struct {
		reason   string
		requests []request
		want     Counts
	}{
		"Stages": {"A request counts once, whichever of its stages were logged.", []request{
			{id: "all", stage: "RequestReceived"}, {id: "all", stage: "ResponseStarted"}, {id: "first", stage: "RequestReceived"},
			{id: "all", code: 409}, {id: "last"}, {id: "panic", stage: "RequestReceived"}, {id: "panic", stage: "Panic", code: 500},
		}, Counts{Requests: 4, Conflicts: 1, Errors: 1}},
		"NoWrites": {"Reads, reviews and execs store nothing.", []request{
			{verb: "get"}, {verb: "create", resource: "tokenreviews.authentication.k8s.io"}, {verb: "create", resource: "pods", subresource: "exec"},
		}, Counts{}},
		"Update": {"An update that gets its own resourceVersion back changed nothing.", []request{
			{request: stored(1, ""), response: stored(1, "")}, {request: stored(1, `"n":1`), response: stored(2, `"n":1`)},
		}, Counts{Requests: 2, Unchanged: 1, Changed: 1}},
		"Patch": {"The first patch has nothing to be compared with.",
			[]request{patched(1, ""), patched(1, ""), patched(2, `"n":1`), patched(2, `"n":1`)}, Counts{Requests: 4, Unchanged: 2, Changed: 1}},
		"Noise": {"A request id, a time and an order are noise. A new cause is not.", []request{
			patched(1, denied+`1","at":"2026-01-02T03:04:05Z","l":[1,2]`), patched(2, denied+`2","at":"2026-01-02T03:04:05Z","l":[1,2]`),
			patched(3, denied+`2","at":"2026-01-02T03:04:06Z","l":[2,1]`), patched(4, `"message":"gone","at":"2026-01-02T03:04:06Z","l":[2,1]`),
		}, Counts{Requests: 4, Noise: 2, Changed: 1}},
		"DryRun": {"A dry run's response is not what is stored.", []request{
			patched(1, ""), {verb: "patch", query: "dryRun=All", response: stored(1, `"n":1`)}, patched(1, ""),
		}, Counts{Requests: 3, Unchanged: 1}},
		"WriteWithoutBody": {"It is not known which of the last two made the change.",
			[]request{patched(1, ""), {verb: "patch"}, patched(2, `"n":1`)}, Counts{Requests: 3}},
		"OutOfOrder": {"An older response must not pass for the present.",
			[]request{patched(5, ""), patched(4, `"n":1`), patched(5, "")}, Counts{Requests: 3, Unchanged: 1}},
		"UpdatesAtLevelRequest": {"An update succeeds with the same resourceVersion only if the last one changed nothing.",
			[]request{{request: stored(1, "")}, {request: stored(1, "")}, {request: stored(1, "")}}, Counts{Requests: 3, Unchanged: 2}},
		"PatchesAtLevelRequest": {"A merge patch does nothing the second time. A JSON patch may.", []request{
			{verb: "patch", request: `{"a":1}`}, {verb: "patch", request: `{"a":1}`}, {verb: "patch", request: `[{}]`}, {verb: "patch", request: `[{}]`},
		}, Counts{Requests: 4, Unchanged: 1}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			summary, _, _, err := analyze(logOf(tc.requests...))
			if summary.PerMinute = 0; err != nil || summary.Counts != tc.want {
				t.Errorf("got %+v, error %v\nwant %+v\n%s", summary.Counts, err, tc.want, tc.reason)
			}
		})
	}
}

func TestLevelRequestCreditsTheUpdateBefore(t *testing.T) {
	var requests []request
	for i := range 4 {
		message := `"message":"denied, RequestID: 4442587FB7D0A2F%d","n":%d`
		requests = append(requests,
			request{agent: "idle", request: stored(2*i+1, fmt.Sprintf(message, i, i))},
			request{agent: "busy", request: stored(2*i+1, fmt.Sprintf(message, i, i+1))},
			request{agent: "noisy", request: stored(2*i+2, fmt.Sprintf(message, i+1, i+1))})
	}
	summary, _, _, _ := analyze(logOf(requests...))
	got := map[string]Counts{}
	for _, w := range summary.Writers {
		if w.Objects[0].Counts != w.Counts {
			t.Errorf("%s has %+v, but its only object %+v", w.UserAgent, w.Counts, w.Objects[0].Counts)
		}
		w.PerMinute = 0
		got[w.UserAgent] = w.Counts
	}
	// Nothing shows what the last update did.
	want := map[string]Counts{"idle": {Requests: 4, Unchanged: 4}, "busy": {Requests: 4, Changed: 4}, "noisy": {Requests: 4, Noise: 3}}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("counts (-want +got):\n%s", diff)
	}
}

func TestFilesMayComeInAnyOrderAndOverlap(t *testing.T) {
	lines := slices.Collect(strings.Lines(logOf(
		patched(1, ""), request{id: "split", stage: "RequestReceived", verb: "patch"},
		request{id: "split", verb: "patch", response: stored(1, "")}, patched(2, `"n":1`), patched(2, `"n":1`))))
	whole, _, _, _ := analyze(strings.Join(lines, ""))
	parts, _, _, err := analyze(strings.Join(lines[2:], ""), "", strings.Join(lines[:2], ""), strings.Join(lines[1:4], ""))
	if diff := gocmp.Diff(whole, parts); diff != "" || err != nil || whole.Requests != 4 || whole.PerMinute != 6 {
		t.Errorf("error %v, counts %+v, (-whole +parts):\n%s", err, whole.Counts, diff)
	}
}

func TestRatesLeaveOutTheTimeBetweenFiles(t *testing.T) {
	const day = 24 * 60 * 60
	file := func(seconds ...int) (text string) {
		for _, second := range seconds {
			text += request{}.line(second)
		}
		return text
	}
	cases := map[string]struct {
		reason  string
		files   []string
		seconds float64
	}{
		"Apart":   {"Nothing is known of the day between.", []string{file(day, day+30), file(0, 60)}, 90},
		"Rotated": {"One file continues the other.", []string{file(0, 60), file(70, 100)}, 100},
		"Quiet":   {"A file covers its quiet hours too.", []string{file(0, day)}, day},
		"Covered": {"Another server's log covers the time between.", []string{file(0, day), file(10, 20), file(5000, 5010)}, day},
	}
	for name, tc := range cases {
		if _, report, _, _ := analyze(tc.files...); report.Seconds != tc.seconds {
			t.Errorf("%s: got %g seconds, want %g\n%s", name, report.Seconds, tc.seconds, tc.reason)
		}
	}
}

func TestHeartbeatsAreApart(t *testing.T) {
	var requests []request
	for i := range 4 {
		beat := patched(i+1, fmt.Sprintf(`"lastHeartbeatTime":"2026-01-02T03:04:%d0Z"`, i))
		requests = append(requests, beat, request{resource: "leases.coordination.k8s.io"}, request{resource: "pods"},
			request{verb: "patch", resource: "nodes", subresource: "status", agent: "kubelet/v1.34.0"})
	}
	summary, _, _, _ := analyze(logOf(requests...))
	if len(summary.Heartbeats) != 3 || len(summary.Writers) != 1 || summary.Writers[0].Resource != "pods" {
		t.Errorf("want only pods among the writers: %+v", summary)
	}
}

func TestRacingHeartbeatIsAWriter(t *testing.T) {
	lease := request{resource: "leases.coordination.k8s.io"}
	node := request{verb: "patch", resource: "nodes", subresource: "status", agent: "kubelet/v1.34.0"}
	cases := map[string]struct {
		reason             string
		request            request
		perSecond, objects int
		isHeartbeat        bool
	}{
		"Lease":       {"A leader may renew each second.", lease, 1, 1, true},
		"ManyLeases":  {"The bound is for each object.", lease, 10, 10, true},
		"RacingLease": {"No election needs this.", lease, 10, 1, false},
		"RacingNode":  {"A node reports every ten seconds at most.", node, 1, 1, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var log strings.Builder
			for i := range 20 * tc.perSecond {
				tc.request.id, tc.request.name = strconv.Itoa(i), strconv.Itoa(i%tc.objects)
				log.WriteString(tc.request.line(i / tc.perSecond))
			}
			if summary, _, _, _ := analyze(log.String()); (len(summary.Heartbeats) == 1) != tc.isHeartbeat {
				t.Errorf("got %+v\n%s", summary, tc.reason)
			}
		})
	}
}

func TestFixFitsTheClient(t *testing.T) {
	for agent, want := range map[string]string{
		"manager/v0.0.0 (linux/amd64) kubernetes/$Format":                        diagnose.FixWrap,
		"crossplane-kubernetes-provider/v0.0.0 (linux/arm64) kubernetes/$Format": diagnose.FixWrap,
		"cert-manager-issuers/v1.18.0 (linux/amd64) cert-manager/abc":            diagnose.FixWrapConfig,
		"OpenAPI-Generator/33.1.0/python":                                        FixProxy,
		"kube-controller-manager/v1.34.0 (linux/amd64) kubernetes/abc":           "",
		"k3s/v1.30.0+k3s1 (linux/amd64) kubernetes/abc":                          "",
		"Helm/3.14.0": "",
		"helm-controller/v0.0.0 (linux/amd64) kubernetes/$Format": diagnose.FixWrapConfig,
		"kubectl/v1.34.0 (linux/amd64) kubernetes/abc":            "",
	} {
		noOp := request{agent: agent, request: stored(1, ""), response: stored(1, "")}
		summary, _, _, _ := analyze(logOf(noOp, noOp, noOp))
		if got := summary.Writers[0]; got.Fix != want || got.Advice == "" {
			t.Errorf("%s: fix %q and advice %q, want the fix %q", agent, got.Fix, got.Advice, want)
		}
	}
}

func TestRestampIsDiagnosedButNotPromisedASkip(t *testing.T) {
	var requests []request
	for i := range 5 {
		requests = append(requests, patched(i+1, fmt.Sprintf(`"lastSyncTime":"2026-01-02T03:04:%02dZ"`, i)))
	}
	summary, report, _, _ := analyze(logOf(requests...))
	if w := summary.Writers[0]; w.Noise != 4 || w.Fix != "" || report.Loops[0].Findings[0].Diagnosis != diagnose.RestampedTime {
		t.Errorf("got %+v\nand %+v", w, report)
	}
}

func TestOnlyWhatWrapSkipsIsPromisedASkip(t *testing.T) {
	const condition = `"conditions":[{"type":"Ready","status":%q,"message":%q}]`
	requestIDs := []string{"4442587FB7D0A2F9", "9F1C22AB07E3D648", "0B7E55C1A9D2F380", "7A3D90C4E1B5F268", "C58E1F7B2D9A4063"}
	pods := []string{"x7k2q", "m9z4t", "b5n8w", "q2r6v", "h4j7c"}
	cases := map[string]struct {
		reason, subresource, status, message string
		ids                                  []string
		noise                                int
		// writerFix is the client's, and objectFix is part of the one in the object's diagnosis.
		writerFix, objectFix string
	}{
		"Certain":  {"A request id is masked at once.", "status", "False", "denied, RequestID: %s", requestIDs, 4, diagnose.FixWrap, diagnose.FixWrap},
		"Doubtful": {"A generated name in a healthy condition is news.", "status", "True", "pod backup-%s completed", pods, 0, "", "WithPattern"},
		"Learnt": {"Only the diagnosis has the texts to learn from.", "status", "False", "instance i-0%s failed",
			[]string{"fdafd346edadb4b5", "7c1e98b2a4f6d3e0", "b93a7e51c28f04d6", "e46d2c89b17a53f8", "5a8f31d7e9c62b40"}, 0, "", diagnose.FixWrap},
		"MainResource": {"Such a write is skipped only if it changes nothing.", "", "False", "denied, RequestID: %s", requestIDs, 4, "", ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var requests []request
			for i, id := range tc.ids {
				r := patched(i+1, fmt.Sprintf(condition, tc.status, fmt.Sprintf(tc.message, id)))
				r.agent, r.subresource = "manager/v0.0.0", tc.subresource
				requests = append(requests, r)
			}
			summary, report, _, _ := analyze(logOf(requests...))
			w, objectFix := summary.Writers[0], report.Loops[0].Findings[0].Fix
			if w.Noise != tc.noise || w.Fix != tc.writerFix || !strings.Contains(objectFix, tc.objectFix) {
				t.Errorf("got %+v\nand the object's fix %q\n%s", w, objectFix, tc.reason)
			}
		})
	}
}

func TestRepeatedRequestThatChangesTheObjectNamesAWebhook(t *testing.T) {
	var requests []request
	for i, nonce := range []string{"a", "b", "c", "d", "e"} {
		requests = append(requests, request{verb: "patch", request: `{"status":{"nonce":"mine"}}`, response: stored(i+1, `"nonce":"`+nonce+`"`)})
	}
	_, report, _, _ := analyze(logOf(requests...))
	if got := report.Loops[0].Findings[0]; !strings.Contains(got.Advice, "mutating webhook") {
		t.Errorf("got %+v", got)
	}
}

func TestBadLines(t *testing.T) {
	good := request{request: `{"data":{"password":"hunter"}}`}.line(0)
	for name, tc := range map[string]struct{ text, want string }{
		"CutInTheMiddle": {good + good[:len(good)/2] + "\n" + good, "log0: line 2: the JSON is incomplete"},
		"Joined":         {good + strings.TrimSpace(good) + good, "log0: line 2: this is not valid JSON"},
		"Text":           {good + "\nhunter\n", "log0: line 3: this is not valid JSON"},
		"OtherKind":      {good + `{"apiVersion":"v1","kind":"Event","hunter":1}`, "log0: line 2: this is not an Event of audit.k8s.io/v1"},
		"WrongType":      {good + strings.Replace(good, `"code":200`, `"code":"hunter"`, 1), "log0: line 2: this is not an Event"},
		"BrokenBody":     {good + strings.Replace(good, `"hunter"`, `hunter`, 1) + good, "log0: line 2: this is not valid JSON"},
	} {
		if _, _, _, err := analyze(tc.text); err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: error = %v, want one with %q", name, err, tc.want)
		}
	}
}

func TestLastLineCutOffAtEveryByte(t *testing.T) {
	last := patched(1, `"message":"é \" \u00e9","n":1.5e3,"b":true`).line(1)
	for at := 1; at < len(last)-1; at++ {
		summary, _, warnings, err := analyze(request{}.line(0) + last[:at])
		if summary.Requests != 1 || len(warnings) != 1 || err != nil {
			t.Errorf("ending in %q: %d requests, warnings %q, error %v", last[max(0, at-20):at], summary.Requests, warnings, err)
		}
	}
}

func TestHugeListIsLeftOut(t *testing.T) {
	list := request{verb: "list", response: `"` + strings.Repeat("x", maxLineSize) + `"`}
	summary, _, warnings, err := analyze(logOf(request{}, list, request{}))
	if summary.Requests != 2 || len(warnings) != 1 || err != nil {
		t.Errorf("%d requests, warnings %q, error %v", summary.Requests, warnings, err)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	a := NewAnalyzer()
	const total = 2 * maxObjects
	for i := range total {
		// No request is ever complete, and every tenth is for one object.
		e := &Event{AuditID: strconv.Itoa(i), Stage: "RequestReceived", Verb: "create"}
		e.ObjectRef.Resource, e.ObjectRef.Name = "events", "hot"
		if i%10 > 0 {
			e.ObjectRef.Name = e.AuditID
		}
		a.Observe(e)
	}
	if waiting := len(a.stages.recent) + len(a.stages.older); waiting > 2*generationSize || len(a.objects) > maxObjects {
		t.Errorf("%d requests and %d objects are kept", waiting, len(a.objects))
	}
	summary, report := a.Report()
	if w := summary.Writers[0]; w.Requests != total || w.Objects[0].Requests != total/10 || len(report.Warnings) != 1 {
		t.Errorf("%d requests, the busiest object %+v, warnings %q", w.Requests, w.Objects[0], report.Warnings)
	}
}

func TestSummaryIsSafeToPrint(t *testing.T) {
	summary, _, _, _ := analyze(logOf(request{agent: "a\x1b", resource: "r\x1b.g\x1b", subresource: "s\x1b", name: "n\x1b"}))
	if text := fmt.Sprintf("%+v", summary); strings.Contains(text, "\x1b") || strings.Count(text, `\x1b`) != 5 {
		t.Errorf("summary = %q", text)
	}
}

func Example() {
	const line = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%d","stage":"ResponseComplete","verb":"patch",` +
		`"user":{"username":"operator"},"objectRef":{"resource":"pods","subresource":"status","name":"web"},` +
		`"responseObject":{"metadata":{"resourceVersion":"7"}}}` + "\n"
	var log io.Reader = strings.NewReader(fmt.Sprintf(line, 1) + fmt.Sprintf(line, 2))

	analyzer := NewAnalyzer()
	if err := Merge([]*Log{NewLog("audit.log", log, func(string) {})}, analyzer.Observe); err != nil {
		panic(err)
	}
	summary, _ := analyzer.Report()
	w := summary.Writers[0]
	fmt.Println(w.User, w.Verb, w.Target(), w.Requests, "requests,", w.Unchanged, "unchanged")
	// Output: operator patch pods/status 2 requests, 1 unchanged
}
