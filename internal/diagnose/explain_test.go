package diagnose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

var (
	widgetKind = schema.GroupKind{Group: "example.com", Kind: "Widget"}
	secretKind = schema.GroupKind{Kind: "Secret"}
)

// explainValues returns the diagnosis of an object whose path goes through values.
func explainValues(t testing.TB, kind schema.GroupKind, path string, values ...any) Finding {
	t.Helper()
	parsed, err := fieldpath.Parse(path)
	if err != nil {
		t.Fatal(err)
	}
	for i := 1; i < len(parsed); i++ {
		parsed[i].InList = parsed[i-1].Name == "conditions"
	}
	tracker := NewTracker()
	for i, value := range values {
		object := withValue(nest(parsed).(jsontree.Object), parsed, value)
		object = withValue(object, fieldpath.Path{{Name: "metadata"}, {Name: "resourceVersion"}}, strconv.Itoa(11+i))
		tracker.Observe(Version{Kind: kind, Object: object})
	}
	groups := tracker.Report(Criteria{MinChanges: 1}).Groups()
	if len(groups) == 0 {
		return Finding{}
	}
	return groups[0].Findings[0]
}

// nest returns the objects and lists on a path. An element has its key as its type.
func nest(path fieldpath.Path) any {
	if len(path) == 0 {
		return nil
	}
	inner := nest(path[1:])
	if path[0].InList {
		return []any{jsontree.With(inner.(jsontree.Object), "type", path[0].Name)}
	}
	return jsontree.Object{path[0].Name: inner}
}

func each(format string, parts ...any) []any {
	var values []any
	for _, part := range parts {
		values = append(values, fmt.Sprintf(format, part))
	}
	return values
}

func TestExplain(t *testing.T) {
	const message = "status.conditions[Ready].message"
	const createPending = "metadata.annotations[crossplane.io/external-create-pending]"
	requestIDs := []any{"4442587FB7D0A2F9", "9F1C22AB07E3D648", "0B7E55C1A9D2F380"}
	seconds := each("2026-01-02T03:04:%02dZ", 1, 2, 3)
	lists := []any{[]any{"a", "b"}, []any{"b", "a"}, []any{"a", "b"}}
	cases := map[string]struct {
		reason string
		kind   schema.GroupKind
		path   string
		values []any
		want   Diagnosis
		fix    string
		rules  []string
	}{
		"KnownNoise": {reason: "Wrap alone masks a request id.",
			path: message, values: each("denied, RequestID: %s", requestIDs...), want: NoisyMessage, fix: FixWrap, rules: []string{"request-id"}},
		"SteadyMask": {reason: "A masked time that stays the same is not to blame.",
			path: message, values: each("at 2026-01-02T03:04:05Z: denied, RequestID: %s", requestIDs...), want: NoisyMessage, fix: FixWrap, rules: []string{"request-id"}},
		"OneRealChange": {reason: "A new cause amid noise does not change the diagnosis.",
			path: message, values: append(each("denied, RequestID: %s", requestIDs...), "gone"), want: NoisyMessage, fix: FixWrap, rules: []string{"request-id"}},
		"MessageByAnotherName": {reason: "Only the user can call this field a message.",
			path: "status.detail", values: each("denied, RequestID: %s", requestIDs...), want: NoisyMessage, fix: `MessagePaths("status.detail")`, rules: []string{"request-id"}},
		"UnknownWord": {reason: "Words are news to the library, so it has no cure.",
			path: message, values: each("backend said no, ticket %s, sorry", "apple", "anvil", "pear"), want: NoisyMessage},
		"CrossplaneStamp": {reason: "Crossplane needs these writes.",
			path: createPending, values: seconds, want: RestampedTime, fix: FixWrap},
		"TwoCauses": {reason: "Failures that take turns flip, whatever their ids.",
			path: message, values: []any{"denied, RequestID: 4442587FB7D0A2F9", "gone, RequestID: 9F1C22AB07E3D648", "denied, RequestID: 0B7E55C1A9D2F380"},
			want: FlipFlop},
		"QuotesItself": {reason: "Wrap keeps a message that only wraps the stored one.",
			path: "status.lastError", values: each("%sno", "", "last time: ", "last time: last time: ", "last time: last time: last time: "), want: GrowingValue, fix: FixWrap},
		"EscapesItself": {reason: "Each level of quoting is another text to the library.",
			path: "status.lastError", values: []any{"no", `last time: "no"`, `last time: "last time: \"no\""`}, want: GrowingValue},
		"ConditionClock": {reason: "Wrap keeps a transition time.",
			path: "status.conditions[Ready].lastTransitionTime", values: seconds, want: RestampedTime, fix: FixWrap},
		"OtherTime": {reason: "Wrap ends the echo of a restamp, and people still get to read the time.",
			path: "status.lastProcessedTime", values: seconds, want: RestampedTime, fix: FixWrap},
		"Deadline": {reason: "A time in the future is data to Wrap.",
			path: "status.next", values: each("2999-01-02T03:04:%02dZ", 1, 2, 3), want: RestampedTime, fix: `statuswriter.IgnorePaths("status.next")`},
		"CreateBackoff": {reason: "Five tries in 40 seconds are what Crossplane should do, and Wrap would change nothing.",
			path: createPending, values: each("2026-01-02T03:04:%02dZ", 1, 3, 7, 15, 31), want: Backoff},
		"LongestBackoff": {reason: "The pause stops growing at a minute.",
			path: createPending, values: each("2026-01-02T03:%02d:00Z", 1, 2, 3, 4), want: Backoff},
		"SlowLap": {reason: "In a large fleet a loop is slow for each object, but its pace is even.",
			path: createPending, values: each("2026-01-02T03:04:%02dZ", 1, 9, 18, 26), want: RestampedTime, fix: FixWrap},
		"Scaling": {reason: "A Deployment scales its ReplicaSets step by step.",
			path: "spec.replicas", values: []any{int64(1), int64(2), int64(3)}, want: Progress},
		"Phases": {reason: "A state machine gets somewhere.",
			path: "status.phase", values: []any{"Pending", "Copying", "Verifying"}, want: Progress},
		"FlappingPhase": {reason: "One that returns does not.",
			path: "status.phase", values: []any{"Ready", "Working", "Ready"}, want: FlipFlop},
		"ProgressInText": {reason: "A rule for this number would hide the progress.",
			path: message, values: each("upgraded %d of 10 nodes", 1, 2, 3), want: Progress},
		"UnknownCount": {reason: "It may be progress, so it must not be ignored.",
			path: "status.rows", values: []any{int64(1), int64(2), int64(3)}, want: Counter},
		"ChangingReason": {reason: "Nothing in a condition may be ignored.",
			path: "status.conditions[Ready].reason", values: []any{"A", "B", "C"}, want: ChangingValue},
		"OwnVersion": {reason: "Wrap ends the echo of a copied resourceVersion.",
			path: "status.observedResourceVersion", values: []any{"10", "11", "12"}, want: Counter, fix: FixWrap},
		"OtherVersion": {reason: "Another object's is news to the library.",
			path: "status.sourceResourceVersion", values: []any{"71", "72", "73"}, want: Counter, fix: "IgnorePaths"},
		"Nonce": {reason: "A predicate would hide the loop from the brake, and leave the writes.",
			path: "data.nonce", values: []any{"x", "y", "z"}, want: ChangingValue},
		"EpochAnnotation": {reason: "Wrap ends the echo of a restamp outside status too.",
			path: "metadata.annotations[example.com/at]", values: each("176732304%d123", 1, 2, 3), want: RestampedTime, fix: FixWrap},
		"GoTime": {reason: "time.Now().String() is a time too. A new spec wakes others, so Wrap cannot end this.",
			path: "spec.at", values: each("2026-01-02 03:04:05.%d +0000 UTC m=+0.1", 1, 2, 3), want: RestampedTime},
		"Heartbeat": {reason: "A sign of life every ten seconds is no loop.",
			path: "status.conditions[Ready].lastHeartbeatTime", values: each("2026-01-02T03:04:%dZ", 10, 20, 30), want: Heartbeat},
		"RacingHeartbeat": {reason: "One on every pass is.",
			path: "status.conditions[Ready].lastHeartbeatTime", values: seconds, want: RestampedTime, fix: FixWrap},
		"Lease": {reason: "Leases are renewed more often.", kind: leaseKind, path: "spec.renewTime", values: seconds, want: Heartbeat},
		"ReorderedConditions": {reason: "Wrap ignores the order of conditions.",
			path: "status.conditions", values: lists, want: ReorderedList, fix: FixWrap},
		"ReorderedItems": {reason: "Two orders that take turns are still a matter of order.",
			path: "status.items", values: lists, want: ReorderedList, fix: `UnorderedPaths("status.items")`},
		"AppendedConditions": {reason: "Conditions must still be written.",
			path: "status.conditions", values: []any{[]any{"a"}, []any{"a", "a"}}, want: GrowingValue},
		"Countdown": {reason: "Either way is counting.",
			path: "status.triesLeft", values: []any{int64(9), int64(8), int64(6)}, want: Counter, fix: `statuswriter.IgnorePaths("status.triesLeft")`},
		"Gauge": {reason: "A number that moves both ways counts nothing.",
			path: "status.load", values: []any{int64(9), int64(12), int64(6)}, want: ChangingValue, fix: "IgnorePaths"},
		"ObservedGeneration": {reason: "No option may ignore it.",
			path: "status.observedGeneration", values: []any{int64(1), int64(2)}, want: Counter},
		"Flip": {reason: "A spec field goes back and forth.",
			path: "spec.replicas", values: []any{int64(1), int64(3), int64(1)}, want: FlipFlop},
		"BareUUID": {reason: "An id on its own is data, not a message.",
			path: "status.token", values: each("7c9e6679-7425-40de-944b-e07fc1f90ae%d", 1, 2, 3), want: ChangingValue, fix: `statuswriter.IgnorePaths("status.token")`},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got := explainValues(t, tc.kind, tc.path, tc.values...)
			if got.Diagnosis != tc.want || !strings.Contains(got.Fix, tc.fix) || (tc.fix == "") != (got.Fix == "") || !slices.Equal(got.Rules, tc.rules) {
				t.Errorf("got %s, rules %q, fix %s\nwant %s, rules %q, a fix with %s\n%s", got.Diagnosis, got.Rules, got.Fix, tc.want, tc.rules, tc.fix, tc.reason)
			}
			if got.Path != tc.path || got.Advice == "" || got.Before == got.After {
				t.Errorf("incomplete finding: %+v", got)
			}
		})
	}
}

func TestExplainHidesSecrets(t *testing.T) {
	const applied = "metadata.annotations[kubectl.kubernetes.io/last-applied-configuration]"
	embedded := func(password string) any {
		return []any{jsontree.Object{"kind": "Secret", "data": jsontree.Object{"password": password}}}
	}
	passwords := []any{"hunter a", "hunter b"}
	cases := map[string]struct {
		kind   schema.GroupKind
		path   string
		values []any
	}{
		"Data":           {secretKind, "data.password", passwords},
		"StringData":     {widgetKind, "spec.stringData.password", passwords},
		"LastApplied":    {secretKind, applied, each(`{"data":{"password":"%s"}}`, passwords...)},
		"Message":        {secretKind, "status.message", passwords},
		"EmbeddedObject": {widgetKind, "spec.manifests", []any{embedded("hunter a"), embedded("hunter b")}},
		"EmbeddedLeaf":   {widgetKind, "spec.manifest", []any{embedded("hunter a").([]any)[0], embedded("hunter b").([]any)[0]}},
		"EmbeddedJSON":   {widgetKind, applied, each(`{"spec":{"data":{"password":"%s"},"kind":"Secret"}}`, passwords...)},
		"EmbeddedYAML":   {widgetKind, "data[all.yaml]", each("kind: Secret\nstringData:\n  password: %s\n", passwords...)},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got := explainValues(t, tc.kind, tc.path, tc.values...)
			if text := fmt.Sprintf("%+v", got); strings.Contains(text, "hunter") || got.After != hidden {
				t.Errorf("the finding shows a value: %s", text)
			}
		})
	}
}

func TestSamples(t *testing.T) {
	long := strings.Repeat("x", 500)
	conditions := func(types ...string) (list []any) {
		for _, name := range types {
			list = append(list, jsontree.Object{"type": name, "message": long})
		}
		return list
	}
	cases := map[string]struct {
		change        fieldpath.Change
		before, after string
	}{
		"Long": {fieldpath.Change{Old: long + "A" + long, New: long + "B" + long},
			"..." + long[:21] + "A" + long[:38] + "...", "..." + long[:21] + "B" + long[:38] + "..."},
		"Controls":  {fieldpath.Change{Old: "a\n", New: "a\x1b[2J\u202e\u009b\xff"}, `a\n`, `a\x1b[2J\u202e\u009b\xff`},
		"Added":     {fieldpath.Change{Op: fieldpath.Added, New: true}, absent, "true"},
		"Emptied":   {fieldpath.Change{Old: "a", New: ""}, "a", `""`},
		"OtherType": {fieldpath.Change{Old: "1", New: int64(1)}, `"1"`, "1"},
		"Reordered": {fieldpath.Change{Op: fieldpath.Reordered, Old: conditions("A", "B"), New: conditions("B", "A")}, `["A","B"]`, `["B","A"]`},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if before, after := samples(tc.change); before != tc.before || after != tc.after {
				t.Errorf("got\n%s\n%s\nwant\n%s\n%s", before, after, tc.before, tc.after)
			}
		})
	}
}

func FuzzExplain(f *testing.F) {
	f.Add("denied, RequestID: 4442587FB7D0A2F9", "denied, RequestID: 9F1C22AB07E3D648", "")
	f.Add("trace `a` \x1b", "trace `b` \x1b", "trace `c` \x1b")
	f.Add(strings.Repeat("界", 90)+"é", strings.Repeat("界", 90)+"è", "\xc3")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		got := explainValues(t, widgetKind, "status.message", a, b, c)
		for _, text := range []string{got.Before, got.After, got.Fix, got.Advice} {
			if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
				t.Errorf("%q is not safe to print", text)
			}
		}
		if max(Columns(got.Before), Columns(got.After)) > sampleColumns {
			t.Errorf("samples are too wide:\n%s\n%s", got.Before, got.After)
		}
	})
}
