package audit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/auditlog"
)

// An entry is one line of a log. The zero value is a successful update of the ConfigMap "a".
type entry struct {
	id, stage, verb, query, agent string
	resource, subresource, name   string
	code                          int
	request, response             string
}

var start = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func (r entry) line(second int) string {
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
func logOf(requests ...entry) string {
	var b strings.Builder
	for i, r := range requests {
		b.WriteString(r.line(10 * i))
	}
	return b.String()
}

func stored(version int, status string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","resourceVersion":"%d"},"status":{%s}}`, version, status)
}

func terminating(version int, finalizers string) string {
	return strings.Replace(stored(version, ""), `"name":"a"`,
		`"name":"a","deletionTimestamp":"2026-01-02T03:04:05Z","deletionGracePeriodSeconds":0,"finalizers":[`+finalizers+`]`, 1)
}

func patched(version int, status string) entry {
	return entry{verb: "patch", response: stored(version, status)}
}

func analyze(t *testing.T, texts ...string) (Summary, diagnose.Report) {
	t.Helper()
	a := NewAnalyzer()
	defer func() { _ = a.Close() }()
	for _, text := range texts {
		if result, err := auditlog.Read(strings.NewReader(text), a.Observe); err != nil || result.Damaged > 0 {
			t.Fatalf("got %+v, error %v", result, err)
		}
	}
	summary, report, err := a.Report()
	if err != nil {
		t.Fatal(err)
	}
	return summary, report
}

func TestCounts(t *testing.T) {
	const denied = `"message":"denied, RequestID: 4442587FB7D0A2F`
	cases := map[string]struct {
		reason   string
		requests []entry
		want     Counts
	}{
		"Stages": {"A request counts once, whichever of its stages were logged.", []entry{
			{id: "all", stage: "RequestReceived"}, {id: "all", stage: "ResponseStarted"}, {id: "first", stage: "RequestReceived"},
			{id: "all", code: 409}, {id: "last"}, {id: "panic", stage: "RequestReceived"}, {id: "panic", stage: "Panic", code: 500},
		}, Counts{Requests: 4, Conflicts: 1, Errors: 1}},
		"NoWrites": {"Reads, reviews and execs store nothing.", []entry{
			{verb: "get"}, {verb: "create", resource: "tokenreviews.authentication.k8s.io"}, {verb: "create", resource: "pods", subresource: "exec"},
		}, Counts{}},
		"Update": {"An update that gets its own resourceVersion back changed nothing.", []entry{
			{request: stored(1, ""), response: stored(1, "")}, {request: stored(1, `"n":1`), response: stored(2, `"n":1`)},
		}, Counts{Requests: 2, Unchanged: 1, Changed: 1}},
		"Patch": {"The first patch has nothing to be compared with.",
			[]entry{patched(1, ""), patched(1, ""), patched(2, `"n":1`), patched(2, `"n":1`)}, Counts{Requests: 4, Unchanged: 2, Changed: 1}},
		"Noise": {"A request id, a time and an order are noise. A new cause is not.", []entry{
			patched(1, denied+`1","at":"2026-01-02T03:04:05Z","l":[1,2]`), patched(2, denied+`2","at":"2026-01-02T03:04:05Z","l":[1,2]`),
			patched(3, denied+`2","at":"2026-01-02T03:04:25Z","l":[2,1]`), patched(4, `"message":"gone","at":"2026-01-02T03:04:25Z","l":[2,1]`),
		}, Counts{Requests: 4, Noise: 2, Changed: 1}},
		"LastFinalizer": {"The object is gone, though the response has the old resourceVersion.", []entry{
			{verb: "delete", response: terminating(2, `"a"`)}, {verb: "patch", request: `{"metadata":{"finalizers":null}}`, response: terminating(2, "")},
		}, Counts{Requests: 2, Changed: 1}},
		"LastFinalizerByUpdate": {"So it is after an update, at either level.", []entry{
			{request: terminating(2, ""), response: terminating(2, "")}, {name: "b", request: terminating(3, "")},
		}, Counts{Requests: 2, Changed: 2}},
		"FinalizersAtLevelRequest": {"Each may be for a new object of that name.", []entry{
			{verb: "patch", request: `{"metadata":{"finalizers":null}}`}, {verb: "patch", request: `{"metadata":{"finalizers":null}}`},
		}, Counts{Requests: 2}},
		"DeleteAtOnce": {"The response is the object as it was.",
			[]entry{patched(1, ""), {verb: "delete", response: stored(1, "")}}, Counts{Requests: 2, Changed: 1}},
		"DeleteAgain": {"A second delete of an object that waits for its finalizer does nothing.", []entry{
			patched(1, ""), {verb: "delete", response: terminating(2, `"a"`)}, {verb: "delete", response: terminating(2, `"a"`)},
		}, Counts{Requests: 3, Changed: 1, Unchanged: 1}},
		"DeleteAbsent": {"It is an error of its own sort.",
			[]entry{{verb: "delete", code: 404}, {verb: "patch", code: 404}}, Counts{Requests: 2, Errors: 2, Absent: 1}},
		"UnmarkedDryRun": {"GKE does not log the query.",
			[]entry{patched(1, ""), patched(1, `"n":1`), patched(1, "")}, Counts{Requests: 3, Unchanged: 1}},
		"BodyLeftOut": {"The same placeholder twice is not the same patch.", []entry{
			{verb: "patch", request: `"skipped-too-big-size-object"`}, {verb: "patch", request: `"skipped-too-big-size-object"`},
		}, Counts{Requests: 2}},
		"DryRun": {"A dry run's response is not what is stored.", []entry{
			patched(1, ""), {verb: "patch", query: "dryRun=All", response: stored(1, `"n":1`)}, patched(1, ""),
		}, Counts{Requests: 3, Unchanged: 1}},
		"WriteWithoutBody": {"It is not known which of the last two made the change.",
			[]entry{patched(1, ""), {verb: "patch"}, patched(2, `"n":1`)}, Counts{Requests: 3}},
		"OutOfOrder": {"An older response must not pass for the present.",
			[]entry{patched(5, ""), patched(4, `"n":1`), patched(5, "")}, Counts{Requests: 3, Unchanged: 1}},
		"UpdatesAtLevelRequest": {"An update succeeds with the same resourceVersion only if the last one changed nothing.",
			[]entry{{request: stored(1, "")}, {request: stored(1, "")}, {request: stored(1, "")}}, Counts{Requests: 3, Unchanged: 2}},
		"PatchesAtLevelRequest": {"A merge patch does nothing the second time. A JSON patch may.", []entry{
			{verb: "patch", request: `{"a":1}`}, {verb: "patch", request: `{"a":1}`}, {verb: "patch", request: `[{}]`}, {verb: "patch", request: `[{}]`},
		}, Counts{Requests: 4, Unchanged: 1}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			summary, _ := analyze(t, logOf(tc.requests...))
			if summary.PerMinute = 0; summary.Counts != tc.want {
				t.Errorf("got %+v\nwant %+v\n%s", summary.Counts, tc.want, tc.reason)
			}
		})
	}
}

func TestLevelRequestCreditsTheUpdateBefore(t *testing.T) {
	var requests []entry
	for i := range 4 {
		message := `"message":"denied, RequestID: 4442587FB7D0A2F%d","n":%d`
		requests = append(requests,
			entry{agent: "idle", request: stored(2*i+1, fmt.Sprintf(message, i, i))},
			entry{agent: "busy", request: stored(2*i+1, fmt.Sprintf(message, i, i+1))},
			entry{agent: "noisy", request: stored(2*i+2, fmt.Sprintf(message, i+1, i+1))})
	}
	summary, _ := analyze(t, logOf(requests...))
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

func TestOrderAndCopiesMakeNoDifference(t *testing.T) {
	requests := []entry{{id: "split", stage: "RequestReceived", verb: "create", name: "unknown"}, {id: "split", verb: "create", response: stored(8, "")}}
	for i := range 6 {
		requests = append(requests, patched(9+i, fmt.Sprintf(`"attempts":%d`, i)), entry{name: "b", request: stored(1, ""), response: stored(1, "")})
	}
	for name, pause := range map[string]int{"Timed": 10, "InOneSecond": 0} {
		var lines []string
		for i, r := range requests {
			r.id = cmp.Or(r.id, strconv.Itoa(100-i))
			lines = append(lines, r.line(i*pause))
		}
		want, wantReport := analyze(t, lines...)
		if want.Requests != 13 || want.Changed != 7 || want.Unchanged != 6 || len(wantReport.Loops) != 1 {
			t.Fatalf("%s: got %+v and %+v", name, want.Counts, wantReport)
		}
		// One copy has lost its bodies.
		lines = append(lines, entry{id: "98", verb: "patch", response: `"skipped-too-big-size-object"`}.line(2*pause))
		for seed := range uint64(20) {
			mixed := slices.Concat(lines, lines[seed%10:])
			rand.New(rand.NewPCG(seed, 0)).Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
			got, report := analyze(t, mixed...)
			if diff := gocmp.Diff(want, got) + gocmp.Diff(wantReport, report); diff != "" {
				t.Fatalf("%s, seed %d (-in order +shuffled):\n%s", name, seed, diff)
			}
		}
	}
}

func TestAServersClockMayBeAhead(t *testing.T) {
	logWith := func(skew int) (log string) {
		for i := range 10 {
			r := patched(i+1, fmt.Sprintf(`"on":%t`, i%2 == 0))
			r.id = strconv.Itoa(i)
			log += r.line(i+skew*(i%2)) + entry{id: "conflict" + r.id, code: 409}.line(i)
		}
		return log + entry{verb: "get"}.line(60)
	}
	want, wantReport := analyze(t, logWith(0))
	got, report := analyze(t, logWith(4))
	if diff := gocmp.Diff(want, got) + gocmp.Diff(wantReport, report); diff != "" || want.Changed != 9 {
		t.Errorf("%d changes (-same clocks +skewed):\n%s", want.Changed, diff)
	}
}

func TestRepeatedAppendIsNoWebhook(t *testing.T) {
	var requests []entry
	for i := range 5 {
		r := patched(i+1, `"log":"`+strings.Repeat("x", i+1)+`"`)
		r.request = `[{"op":"add","path":"/status/queue/-","value":"x"}]`
		requests = append(requests, r)
	}
	_, report := analyze(t, logOf(requests...))
	if got := report.Loops[0].Findings[0]; strings.Contains(got.Advice, "webhook") {
		t.Errorf("got %+v", got)
	}
}

func TestRatesLeaveOutLongSilences(t *testing.T) {
	const hour, day = 60 * 60, 24 * 60 * 60
	cases := map[string]struct {
		reason   string
		times    []int
		seconds  float64
		warnings int
	}{
		"Apart":    {"Nothing is known of the day between.", []int{day, day + 30, 0, 60}, 90, 1},
		"Filtered": {"A log of one slow poller still covers its time.", []int{0, hour - 1, 2*hour - 2}, 2*hour - 2, 0},
	}
	for name, tc := range cases {
		var lines []string
		for _, second := range tc.times {
			lines = append(lines, entry{}.line(second))
		}
		if _, report := analyze(t, lines...); report.Seconds != tc.seconds || len(report.Warnings) != tc.warnings {
			t.Errorf("%s: got %g seconds and %q, want %g\n%s", name, report.Seconds, report.Warnings, tc.seconds, tc.reason)
		}
	}
}

func TestHeartbeatsAreApart(t *testing.T) {
	var requests []entry
	for i := range 4 {
		beat := patched(i+1, fmt.Sprintf(`"lastHeartbeatTime":%q`, start.Add(time.Duration(i)*40*time.Second).Format(time.RFC3339)))
		beat.subresource = "status"
		requests = append(requests, beat, entry{resource: "leases.coordination.k8s.io"}, entry{resource: "pods"},
			entry{verb: "patch", resource: "nodes", subresource: "status", agent: "kubelet/v1.34.0"})
	}
	summary, _ := analyze(t, logOf(requests...))
	if len(summary.Heartbeats) != 3 || len(summary.Writers) != 1 || summary.Writers[0].Resource != "pods" {
		t.Errorf("want only pods among the writers: %+v", summary)
	}
}

func TestRacingHeartbeatIsAWriter(t *testing.T) {
	lease := entry{resource: "leases.coordination.k8s.io"}
	node := entry{verb: "patch", resource: "nodes", subresource: "status", agent: "kubelet/v1.34.0"}
	cases := map[string]struct {
		reason             string
		request            entry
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
			if summary, _ := analyze(t, log.String()); (len(summary.Heartbeats) == 1) != tc.isHeartbeat {
				t.Errorf("got %+v\n%s", summary, tc.reason)
			}
		})
	}
}

func TestAdviceOnNeedlessRequests(t *testing.T) {
	const (
		kopf     = "kopf/1.38.0"
		clientGo = "issuer/v1.2.0 (linux/amd64) kubernetes/$Format"
	)
	noOp := func(agent string) entry {
		return entry{agent: agent, request: stored(1, ""), response: stored(1, "")}
	}
	patch := func(body string) entry {
		return entry{agent: kopf, verb: "patch", request: body, response: stored(1, "")}
	}
	often := func(r entry, others ...entry) []entry { return append(others, r, r, r, r, r) }
	cases := map[string]struct {
		requests    []entry
		advice, fix string
	}{
		"Manager":    {often(noOp("manager/v0.0.0 (linux/amd64)")), "Wrap skips", diagnose.FixWrap},
		"ClientGo":   {often(noOp(clientGo)), "dependent.TrustFor(1*time.Minute)", diagnose.FixClientGo},
		"Kubernetes": {often(noOp("kube-controller-manager/v1.34.0 (linux/amd64)")), "part of Kubernetes", ""},
		"Helm":       {often(noOp("Helm/3.14.0")), "runs Helm", ""},
		"Kubectl":    {often(noOp("kubectl/v1.34.0 (linux/amd64)")), "kubectl diff", ""},
		"NoReads":    {often(noOp(kopf)), "add --trust-for 1m", diagnose.FixProxy},
		"Watches":    {often(noOp(kopf), entry{verb: "watch"}), "skips such writes", diagnose.FixProxy},
		"WatchesNot": {often(noOp(kopf), entry{verb: "watch", resource: "pods"}), "unrepaired", diagnose.FixProxy + " --trust-for 1m"},
		"Touch":      {often(patch(`{"metadata":{"uid":"u"}}`)), "would send these too", ""},
		"OtherBodies": {[]entry{patch(`{"a":1}`), patch(`{"a":2}`), patch(`{"a":3}`), patch(`{"a":4}`)},
			"would send these too", ""},
		"Scale": {often(entry{agent: kopf, subresource: "scale", request: stored(1, ""), response: stored(1, "")}), "would send these too", ""},
		"UnreadStatus": {often(entry{agent: kopf, subresource: "status", request: stored(1, ""), response: stored(1, "")}, entry{verb: "watch", resource: "pods"}),
			"it must watch these objects", diagnose.FixProxy},
		"Absent":  {often(entry{verb: "delete", code: 404}), "not there", ""},
		"Present": {often(entry{verb: "create", code: 409}), "there already", ""},
	}
	for name, tc := range cases {
		summary, _ := analyze(t, logOf(tc.requests...))
		if got := summary.Writers[0]; got.Fix != tc.fix || !strings.Contains(got.Advice, tc.advice) {
			t.Errorf("%s: fix %q and advice %q, want %q and %q", name, got.Fix, got.Advice, tc.fix, tc.advice)
		}
	}
}

func TestWhoRemovesAFieldIsNamed(t *testing.T) {
	const version = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","resourceVersion":"%d","annotations":{%s}}}`
	var requests []entry
	for i := range 4 {
		requests = append(requests,
			entry{agent: "kopf/1.38.0", response: fmt.Sprintf(version, 2*i+1, "")},
			entry{agent: "kube-controller-manager/v1.34.0", response: fmt.Sprintf(version, 2*i+2, `"revision":"1"`)})
	}
	_, report := analyze(t, logOf(requests...))
	got := report.Loops[0].Findings[0]
	if !slices.Equal(got.Managers, []string{"kopf", "kube-controller-manager"}) || !strings.Contains(got.Advice, "Make kopf leave") {
		t.Errorf("got %+v", got)
	}
}

func TestRestampIsDiagnosedButNotPromisedASkip(t *testing.T) {
	var requests []entry
	for i := range 5 {
		requests = append(requests, patched(i+1, fmt.Sprintf(`"lastSyncTime":"2026-01-02T03:04:%d5Z"`, i)))
	}
	summary, report := analyze(t, logOf(requests...))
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
		// writerFix is the client's, and objectFix is the one in the object's diagnosis.
		writerFix, objectFix string
	}{
		"Certain":  {"A request id is masked at once.", "status", "False", "denied, RequestID: %s", requestIDs, 4, diagnose.FixWrap, diagnose.FixWrap},
		"Doubtful": {"A generated name in a healthy condition is news.", "status", "True", "pod backup-%s completed", pods, 0, "", ""},
		"RandomID": {"It is deferred from the third try, which here makes only two.", "status", "False", "instance i-0%s failed",
			[]string{"fdafd346edadb4b5", "7c1e98b2a4f6d3e0", "b93a7e51c28f04d6", "e46d2c89b17a53f8", "5a8f31d7e9c62b40"}, 4, "", diagnose.FixWrap},
		"MainResource": {"Such a write is sent, but the brake holds its event.", "", "False", "denied, RequestID: %s", requestIDs, 4, "", diagnose.FixWrap},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var requests []entry
			for i, id := range tc.ids {
				r := patched(i+1, fmt.Sprintf(condition, tc.status, fmt.Sprintf(tc.message, id)))
				r.agent, r.subresource = "manager/v0.0.0", tc.subresource
				requests = append(requests, r)
			}
			summary, report := analyze(t, logOf(requests...))
			w, objectFix := summary.Writers[0], report.Loops[0].Findings[0].Fix
			if w.Noise != tc.noise || w.Fix != tc.writerFix || objectFix != tc.objectFix {
				t.Errorf("got %+v\nand the object's fix %q\n%s", w, objectFix, tc.reason)
			}
		})
	}
}

func TestRepeatedRequestThatChangesTheObjectNamesAWebhook(t *testing.T) {
	var requests []entry
	for i, nonce := range []string{"a", "b", "c", "d", "e"} {
		requests = append(requests, entry{verb: "patch", request: `{"status":{"nonce":"mine"}}`, response: stored(i+1, `"nonce":"`+nonce+`"`)})
	}
	_, report := analyze(t, logOf(requests...))
	if got := report.Loops[0].Findings[0]; !strings.Contains(got.Advice, "mutating webhook") {
		t.Errorf("got %+v", got)
	}
}

func TestEveryObjectOfALargeLogIsCounted(t *testing.T) {
	// It takes several runs to sort this.
	const total = 60_000
	a := NewAnalyzer()
	defer func() { _ = a.Close() }()
	for i := range total {
		e := &auditlog.Event{AuditID: strconv.Itoa(i), Verb: "create", ObjectRef: auditlog.ObjectRef{Resource: "events", Name: "hot"}}
		if i%10 > 0 {
			e.ObjectRef.Name = e.AuditID
		}
		if err := a.Observe(e); err != nil {
			t.Fatal(err)
		}
	}
	summary, _, err := a.Report()
	if err != nil {
		t.Fatal(err)
	}
	if w := summary.Writers[0]; w.Requests != total || w.Objects[0].Requests != total/10 || w.ObjectCount != total*9/10+1 || len(w.Objects) != listedObjects {
		t.Errorf("%d requests for %d objects, the busiest %+v", w.Requests, w.ObjectCount, w.Objects[0])
	}
}

func TestListedObjectsAreBounded(t *testing.T) {
	r := newRanking()
	for object := range listedObjects {
		for user := range 2 * maxListed / listedObjects {
			r.add(r.writerOf(writerKey{User: strconv.Itoa(user)}), objectTally{name: strconv.Itoa(object), tally: tally{changed: 1}})
		}
		r.makeRoom()
	}
	if w := r.writerOf(writerKey{User: "0"}); len(w.busiest) != listedObjects/2 || w.objectCount != listedObjects {
		t.Errorf("a writer lists %d of %d objects", len(w.busiest), w.objectCount)
	}
}

func TestSummaryIsSafeToPrint(t *testing.T) {
	summary, _ := analyze(t, logOf(entry{agent: "a\x1b", resource: "r\x1b.g\x1b", subresource: "s\x1b", name: "n\x1b"}))
	if text := fmt.Sprintf("%+v", summary); strings.Contains(text, "\x1b") || strings.Count(text, `\x1b`) != 5 {
		t.Errorf("summary = %q", text)
	}
}

func Example() {
	const line = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%d","stage":"ResponseComplete","verb":"patch",` +
		`"user":{"username":"operator"},"objectRef":{"resource":"pods","subresource":"status","name":"web"},` +
		`"responseObject":{"metadata":{"resourceVersion":"7"}}}` + "\n"
	analyzer := NewAnalyzer()
	defer func() { _ = analyzer.Close() }()
	if _, err := auditlog.Read(strings.NewReader(fmt.Sprintf(line, 2)+fmt.Sprintf(line, 1)), analyzer.Observe); err != nil {
		panic(err)
	}
	summary, _, err := analyzer.Report()
	if err != nil {
		panic(err)
	}
	w := summary.Writers[0]
	fmt.Println(w.User, w.Verb, w.Target(), w.Requests, "requests,", w.Unchanged, "unchanged")
	// Output: operator patch pods/status 2 requests, 1 unchanged
}
