package conformance_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// An outcome is all that anyone could see of a run, as text.
type outcome struct {
	// results are the errors and objects that calls returned, and the scenario's notes.
	results []string
	// stored is what the server holds at the end.
	stored []string
	// history is what a watch saw, and versions the resourceVersion of each event.
	history, versions []string
	// requests are those that reached the server, other than watchRequests.
	requests, watchRequests []string
}

// compare returns how the runs with the library differ from the run without it.
//   - Observe mode must match in everything, down to the bytes of each request.
//   - The wrapped run must match in everything but the writes that it sends.
func compare(unwrapped, observing, wrapped *outcome, noisy bool) (differences []string) {
	same := func(what string, want, got []string) {
		if diff := firstDifference(want, got); diff != "" {
			differences = append(differences, fmt.Sprintf("%s differ from the unwrapped run's, %s", what, diff))
		}
	}
	sameEffects := func(mode string, want, got *outcome) {
		same(mode+" results", want.results, got.results)
		same(mode+" stored objects", want.stored, got.stored)
		same(mode+" watch events", want.history, got.history)
		same(mode+" watch requests", want.watchRequests, got.watchRequests)
	}

	want, observed, got := unwrapped.portable(), observing.portable(), wrapped.portable()
	sameEffects("Observe mode's", want, observed)
	same("Observe mode's requests", want.requests, observed.requests)

	want.results, got.results = want.resultsWithoutNullTimes(), got.resultsWithoutNullTimes()
	if noisy {
		want, got = want.withoutNoise(), got.withoutNoise()
	}
	sameEffects("The wrapped run's", want, got)
	same("The wrapped run's reads", want.reads(), got.reads())
	return differences
}

func firstDifference(want, got []string) string {
	// One field to a line keeps the report short.
	lines := func(entries []string, i int) []string {
		if i >= len(entries) {
			return nil
		}
		return strings.SplitAfter(entries[i], `,"`)
	}
	for i := range max(len(want), len(got)) {
		if diff := cmp.Diff(lines(want, i), lines(got, i)); diff != "" {
			return fmt.Sprintf("first in entry %d (-unwrapped, of %d; +got, of %d):\n%s", i+1, len(want), len(got), diff)
		}
	}
	return ""
}

func (o *outcome) reads() []string {
	return slices.DeleteFunc(slices.Clone(o.requests), func(r string) bool { return !strings.HasPrefix(r, "GET ") })
}

func (o *outcome) rewritten(rewrite func(string) string) *outcome {
	each := func(entries []string) (out []string) {
		for _, entry := range entries {
			out = append(out, rewrite(entry))
		}
		return out
	}
	return &outcome{
		results: each(o.results), stored: each(o.stored), history: each(o.history),
		requests: each(o.requests), watchRequests: each(o.watchRequests),
	}
}

var (
	namespace    = regexp.MustCompile(`test-\d+`)
	uid          = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	eventSuffix  = regexp.MustCompile(`\.[0-9a-f]{16}\b`)
	timestamp    = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
	quotedNumber = regexp.MustCompile(`"\d+"`)

	// An error may quote the object. Its managedFields are compared where they are not quoted.
	otherVersion        = regexp.MustCompile(`(resourceVersion\\*":\\*")\d+`)
	quotedManagedFields = regexp.MustCompile(`managedFields\\+":\[.*?\}\]`)
)

// portable replaces what the server or the clock chose, and leaves every other
// byte. A resourceVersion becomes its place in the history, so a stale one shows.
func (o *outcome) portable() *outcome {
	return o.rewritten(func(s string) string {
		s = namespace.ReplaceAllString(s, "<namespace>")
		s = uid.ReplaceAllString(s, "<uid>")
		s = eventSuffix.ReplaceAllString(s, ".<suffix>")
		s = timestamp.ReplaceAllStringFunc(s, func(t string) string {
			if strings.HasPrefix(t, fmt.Sprint(scenarioYear)) {
				return t
			}
			return "<now>"
		})
		s = quotedNumber.ReplaceAllStringFunc(s, func(quoted string) string {
			if i := slices.Index(o.versions, strings.Trim(quoted, `"`)); i >= 0 {
				return fmt.Sprintf(`"<version %d>"`, i+1)
			}
			return quoted
		})
		s = quotedManagedFields.ReplaceAllString(s, "<managedFields>")
		return sortManagedFields(otherVersion.ReplaceAllString(s, "${1}<version>"))
	})
}

// sortManagedFields undoes the server's order, which goes by the second of each manager's last write.
func sortManagedFields(s string) string {
	const key = `"managedFields":`
	parts := strings.Split(s, key)
	for i, part := range parts[1:] {
		var entries []json.RawMessage
		decoder := json.NewDecoder(strings.NewReader(part))
		if decoder.Decode(&entries) != nil {
			continue
		}
		var sorted []string
		for _, entry := range entries {
			sorted = append(sorted, string(entry))
		}
		slices.Sort(sorted)
		parts[i+1] = "[" + strings.Join(sorted, ",") + "]" + part[decoder.InputOffset():]
	}
	return strings.Join(parts, key)
}

// nullTime is how a built-in kind spells a time that is not set, which means the same as
// an absent one. A skip answers from a typed copy, and a deferral with the caller's own values.
var nullTime = regexp.MustCompile(`"(creationTimestamp|lastUpdateTime)":null,?`)

func (o *outcome) resultsWithoutNullTimes() []string {
	return o.rewritten(func(s string) string { return nullTime.ReplaceAllString(s, "") }).results
}

// noise matches what [failure] varies, and the versions that writing it adds. It
// does not use the library's masks, which are under test.
var noise = regexp.MustCompile(`RequestID: \w+|<version \d+>`)

func (o *outcome) withoutNoise() *outcome {
	quiet := o.rewritten(func(s string) string { return noise.ReplaceAllString(s, "<noise>") })
	quiet.history = slices.Compact(quiet.history)
	return quiet
}

func TestCompareFindsEachKindOfDifference(t *testing.T) {
	sample := func() *outcome {
		return &outcome{
			results:  []string{`{"resourceVersion":"12"}`},
			stored:   []string{`{"message":"denied, RequestID: A"}`},
			history:  []string{`{"size":1}`, `{"size":2}`},
			versions: []string{"11", "12"},
			requests: []string{"GET /a", `PUT /a {"a":1,"b":2}`},
		}
	}
	cases := map[string]struct {
		change func(*outcome)
		// Whether the change is allowed in a wrapped run, and in one that writes noise.
		wrapped, noisy bool
	}{
		"SkippedWrite":  {change: func(o *outcome) { o.requests = o.requests[:1] }, wrapped: true, noisy: true},
		"ReorderedBody": {change: func(o *outcome) { o.requests[1] = `PUT /a {"b":2,"a":1}` }, wrapped: true, noisy: true},
		"OtherNoise":    {change: func(o *outcome) { o.stored[0] = `{"message":"denied, RequestID: B"}` }, noisy: true},
		"StaleResult":   {change: func(o *outcome) { o.results[0] = `{"resourceVersion":"11"}` }, noisy: true},
		"OtherCause":    {change: func(o *outcome) { o.stored[0] = `{"message":"missing, RequestID: A"}` }},
		"LostVersion":   {change: func(o *outcome) { o.history = o.history[1:] }},
		"ExtraRead":     {change: func(o *outcome) { o.requests = append(o.requests, "GET /a") }},
		"ExtraInformer": {change: func(o *outcome) { o.watchRequests = []string{"/b"} }},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			changed := sample()
			tc.change(changed)
			if compare(sample(), changed, sample(), true) == nil {
				t.Error("It passes in observe mode")
			}
			for noisy, allowed := range map[bool]bool{false: tc.wrapped, true: tc.noisy} {
				if differences := compare(sample(), sample(), changed, noisy); (differences == nil) != allowed {
					t.Errorf("With noisy = %t, allowed should be %t, but the differences are %q", noisy, allowed, differences)
				}
			}
		})
	}
}
