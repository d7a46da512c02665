package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

var (
	widgetKind = schema.GroupKind{Group: "example.com", Kind: "Widget"}
	secretKind = schema.GroupKind{Kind: "Secret"}
)

// changesAt returns the changes that take a path through values.
func changesAt(t testing.TB, path string, op fieldpath.Op, values ...any) []fieldpath.Change {
	t.Helper()
	parsed, err := fieldpath.Parse(path)
	if err != nil {
		t.Fatal(err)
	}
	var changes []fieldpath.Change
	for i := 1; i < len(values); i++ {
		changes = append(changes, fieldpath.Change{Path: parsed, Op: op, Old: values[i-1], New: values[i]})
	}
	return changes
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
		op     fieldpath.Op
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
		"UnknownWord": {reason: "The rule is anchored in the words before the noise.",
			path: message, values: each("backend said no, ticket %s, sorry", "apple", "anvil", "pear"), want: NoisyMessage, fix: "`no, ticket ([\\w-]+)`"},
		"UnknownWords": {reason: "Several words are bounded by what follows.",
			path: message, values: each("trace (%s) failed", "red fox", "big owl", "old cat"), want: NoisyMessage, fix: "`trace \\((.+)\\) failed`"},
		"NothingInCommon": {reason: "A rule without an anchor would mask every cause.",
			path: "status.lastError", values: []any{"one thing", "another", "a third"}, want: NoisyMessage},
		"CauseAmidNoise": {reason: "One rule for both stretches would mask the cause between them.",
			path: "status.lastError", values: each("on host %s: AccessDenied, says %[1]s", "apple", "anvil", "pear"), want: NoisyMessage},
		"CrossplaneStamp": {reason: "Crossplane needs these writes.",
			path: createPending, values: seconds, want: RestampedTime, fix: FixWrap},
		"TwoCauses": {reason: "Failures that take turns flip, whatever their ids.",
			path: message, values: []any{"denied, RequestID: 4442587FB7D0A2F9", "gone, RequestID: 9F1C22AB07E3D648", "denied, RequestID: 0B7E55C1A9D2F380"},
			want: FlipFlop},
		"QuotesItself": {reason: "Wrap keeps a message that only wraps the stored one.",
			path: message, values: []any{"no", `last time: "no"`, `last time: "last time: \"no\""`}, want: GrowingValue, fix: FixWrap},
		"ConditionClock": {reason: "Wrap keeps a transition time.",
			path: "status.conditions[Ready].lastTransitionTime", values: seconds, want: RestampedTime, fix: FixWrap},
		"OtherTime": {reason: "Wrap ends the echo of a restamp, and people still get to read the time.",
			path: "status.lastProcessedTime", values: seconds, want: RestampedTime, fix: FixWrap},
		"Deadline": {reason: "A time in the future is data to Wrap, and an index may move.",
			path: "status.nodes[3].next", values: each("2999-01-02T03:04:%02dZ", 1, 2, 3), want: RestampedTime, fix: `statuswriter.IgnorePaths("status.nodes[*].next")`},
		"CreateBackoff": {reason: "Five tries in 40 seconds are what Crossplane should do, and Wrap would change nothing.",
			path: createPending, values: each("2026-01-02T03:04:%02dZ", 1, 3, 7, 15, 31), want: Backoff},
		"LongestBackoff": {reason: "The pause stops growing at a minute.",
			path: createPending, values: each("2026-01-02T03:%02d:00Z", 1, 2, 3, 4), want: Backoff},
		"SlowLap": {reason: "In a large fleet a loop is slow for each object, but its pace is even.",
			path: createPending, values: each("2026-01-02T03:04:%02dZ", 1, 9, 18, 26), want: RestampedTime, fix: FixWrap},
		"ReadyReplicas": {reason: "A rolling update takes one Pod down and brings one up.",
			path: "status.readyReplicas", values: []any{int64(3), int64(2), int64(3), int64(2)}, want: Progress},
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
			path: "status.observedResourceVersion", values: []any{"11", "12", "13"}, want: Counter, fix: FixWrap},
		"CopyOfAnObject": {reason: "Ignoring the copy would leave the loop on the original running.",
			path: "status.atProvider.manifest.metadata.resourceVersion", values: []any{"11", "12", "13"}, want: Counter, fix: FixWrapConfig},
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
			path: "status.conditions", op: fieldpath.Reordered, values: lists, want: ReorderedList, fix: FixWrap},
		"ReorderedItems": {reason: "Two orders that take turns are still a matter of order.",
			path: "status.items", op: fieldpath.Reordered, values: lists, want: ReorderedList, fix: `UnorderedPaths("status.items")`},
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
			got := Explain(tc.kind, nil, nil, changesAt(t, tc.path, tc.op, tc.values...))
			if got.Diagnosis != tc.want || !strings.Contains(got.Fix, tc.fix) || (tc.fix == "") != (got.Fix == "") || !slices.Equal(got.Rules, tc.rules) {
				t.Errorf("got %s, rules %q, fix %s\nwant %s, rules %q, a fix with %s\n%s", got.Diagnosis, got.Rules, got.Fix, tc.want, tc.rules, tc.fix, tc.reason)
			}
			if got.Path != tc.path || got.Advice == "" || got.Before == got.After {
				t.Errorf("incomplete finding: %+v", got)
			}
		})
	}
}

func TestExplainSuggestsNoRuleForWhatIsLearnt(t *testing.T) {
	texts := each("instance %s failed: no capacity", "i-0c81f27a5b", "i-07e5b90d1c", "i-0a3d68c2f7", "i-0f49e1b7a2")
	changes := changesAt(t, "status.message", fieldpath.Replaced, texts...)
	for phase, learnt := range map[string]bool{"Failed": true, "Running": false} {
		latest := map[string]any{"status": map[string]any{"phase": phase, "message": texts[len(texts)-1]}}
		if got := Explain(widgetKind, nil, latest, changes); (got.Fix == FixWrap) != learnt {
			t.Errorf("In phase %s the fix is %q", phase, got.Fix)
		}
	}
}

func TestExplainUsesTheCallersCleaner(t *testing.T) {
	cleaner := cleanerr.New(cleanerr.WithPattern("ticket", regexp.MustCompile(`ticket (\w+)`)))
	got := Explain(widgetKind, cleaner, nil, changesAt(t, "status.message", fieldpath.Replaced, each("ticket %s", "apple", "pear")...))
	if !slices.Equal(got.Rules, []string{"ticket"}) {
		t.Errorf("rules = %q, want the caller's", got.Rules)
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
		"SuggestedRule":  {secretKind, "status.message", passwords},
		"EmbeddedObject": {widgetKind, "spec.manifests", []any{embedded("hunter a"), embedded("hunter b")}},
		"EmbeddedLeaf":   {widgetKind, "spec.manifest.data.password", passwords},
		"EmbeddedJSON":   {widgetKind, applied, each(`{"spec":{"data":{"password":"%s"},"kind":"Secret"}}`, passwords...)},
		"EmbeddedYAML":   {widgetKind, "data[all.yaml]", each("kind: Secret\nstringData:\n  password: %s\n", passwords...)},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got := Explain(tc.kind, nil, nil, changesAt(t, tc.path, fieldpath.Replaced, tc.values...))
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
		got := Explain(widgetKind, nil, nil, changesAt(t, "status.message", fieldpath.Replaced, a, b, c))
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
