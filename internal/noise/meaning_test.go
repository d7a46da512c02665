package noise_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/noise"
)

// status parses the JSON of a status, in which ' stands for ", $1 and $2 for two
// spellings of one failure, and @1 and @2 for two times.
func status(text string) jsontree.Object {
	tree, err := jsontree.Parse([]byte(`{"status":` + strings.NewReplacer(
		"'", `"`, "$1", "bad pointer 0xc000123456", "$2", "bad pointer 0xc000abcdef",
		"@1", "2026-01-01T00:00:00Z", "@2", "2026-01-01T00:00:09Z",
	).Replace(text) + "}"))
	if err != nil {
		panic(err)
	}
	return tree
}

func paths(text string) fieldpath.Patterns {
	path, err := fieldpath.Parse(text)
	if err != nil {
		panic(err)
	}
	return fieldpath.Patterns{path}
}

func TestMeaning(t *testing.T) {
	const foreign = `{'manifest':{'apiVersion':'v1','kind':'Pod','status':{'message':'%s'}}}`
	cases := map[string]struct {
		rules noise.Rules
		a, b  string
		same  bool
	}{
		"Messages":         {a: `{'lastError':'$1','x':{'failureMessage':'$1','errors':['$1']}}`, b: `{'lastError':'$2','x':{'failureMessage':'$2','errors':['$2']}}`, same: true},
		"DataIsNotMasked":  {a: `{'id':'$1'}`, b: `{'id':'$2'}`},
		"TerrorIsNoError":  {a: `{'terror':'$1'}`, b: `{'terror':'$2'}`},
		"TimeIsData":       {a: `{'lastTransitionTime':'@1'}`, b: `{'lastTransitionTime':'@2'}`},
		"ConditionClock":   {a: `{'conditions':[{'type':'A','lastUpdateTime':'@1'}]}`, b: `{'conditions':[{'type':'A','lastUpdateTime':'@2'}]}`, same: true},
		"ClockAppears":     {a: `{'conditions':[{'type':'A'}]}`, b: `{'conditions':[{'type':'A','lastTransitionTime':'@1'}]}`},
		"ClockBelowOne":    {a: `{'conditions':[{'type':'A','x':{'lastUpdateTime':'@1'}}]}`, b: `{'conditions':[{'type':'A','x':{'lastUpdateTime':'@2'}}]}`},
		"NestedConditions": {a: `{'parents':[{'conditions':[{'type':'A'},{'type':'B'}]}]}`, b: `{'parents':[{'conditions':[{'type':'B'},{'type':'A'}]}]}`, same: true},
		"HistoryHasOrder":  {a: `{'conditions':[{'type':'A','status':'x'},{'type':'A'}]}`, b: `{'conditions':[{'type':'A'},{'type':'A','status':'x'}]}`},
		"ListsHaveOrder":   {a: `{'steps':[{'type':'A'},{'type':'B'}]}`, b: `{'steps':[{'type':'B'},{'type':'A'}]}`},
		"EmptyIsNotAbsent": {a: `{'conditions':[]}`, b: `{}`},
		"ForeignIsData":    {a: fmt.Sprintf(foreign, "$1"), b: fmt.Sprintf(foreign, "$2")},
		"ReferenceIsOurs":  {a: `{'r':{'apiVersion':'v1','kind':'Pod','message':'$1'}}`, b: `{'r':{'apiVersion':'v1','kind':'Pod','message':'$2'}}`, same: true},
		"Exact":            {rules: noise.Rules{Exact: true}, a: `{'message':'$1'}`, b: `{'message':'$2'}`},
		"NamedMessage":     {rules: noise.Rules{Messages: paths("status.notes")}, a: `{'notes':{'a':['$1']}}`, b: `{'notes':{'a':['$2']}}`, same: true},
		"Unordered":        {rules: noise.Rules{Unordered: paths("status.l")}, a: `{'l':[{'message':'$1'},2]}`, b: `{'l':[2,{'message':'$2'}]}`, same: true},
		"UnorderedCounts":  {rules: noise.Rules{Unordered: paths("status.l")}, a: `{'l':[1,1,2]}`, b: `{'l':[1,2,2]}`},
		"IgnoredByKey":     {rules: noise.Rules{Ignored: paths("status.l[a].n")}, a: `{'l':[{'name':'a','n':1}]}`, b: `{'l':[{'name':'a'}]}`, same: true},
		"IgnoredOtherKey":  {rules: noise.Rules{Ignored: paths("status.l[a].n")}, a: `{'l':[{'name':'b','n':1}]}`, b: `{'l':[{'name':'b'}]}`},
		"IgnoredElement":   {rules: noise.Rules{Ignored: paths("status.conditions[B]")}, a: `{'conditions':[{'type':'B'},{'type':'A'}]}`, b: `{'conditions':[{'type':'A'}]}`, same: true},
		"GenerationStays":  {rules: noise.Rules{Ignored: paths("status.conditions")}, a: `{'conditions':[{'observedGeneration':1}]}`, b: `{'conditions':[{'observedGeneration':2}]}`},
	}
	for name, tc := range cases {
		a, b := status(tc.a), status(tc.b)
		if got := jsontree.Equal(tc.rules.Meaning(a), tc.rules.Meaning(b)); got != tc.same {
			t.Errorf("%s: same is %t, want %t", name, got, tc.same)
		}
		if !jsontree.Equal(a, status(tc.a)) {
			t.Errorf("%s: the argument was changed", name)
		}
	}
}

func TestMeaningfulPaths(t *testing.T) {
	cases := map[string]struct {
		stored, wanted string
		want           []string
	}{
		"Noise":        {stored: `{'message':'$1','heartbeat':'@1'}`, wanted: `{'message':'$2','heartbeat':'@2'}`},
		"News":         {stored: `{'message':'$1','n':1}`, wanted: `{'message':'$2','n':2}`, want: []string{"status.n"}},
		"WrappedOnce":  {stored: `{'message':'x'}`, wanted: `{'message':'still failing: x'}`, want: []string{"status.message"}},
		"WrappedTwice": {stored: `{'message':'$1: x'}`, wanted: `{'message':'$2: $1: x'}`},
		"WrappedData":  {stored: `{'path':'a/very/long/x'}`, wanted: `{'path':'a/very/long/a/very/long/x'}`, want: []string{"status.path"}},
		"NewWrapping":  {stored: `{'message':'still failing: x'}`, wanted: `{'message':'giving up: still failing: x'}`, want: []string{"status.message"}},
		"ProgressBar":  {stored: `{'message':'##'}`, wanted: `{'message':'###'}`, want: []string{"status.message"}},
	}
	for name, tc := range cases {
		if got := new(noise.Rules).MeaningfulPaths(status(tc.stored), status(tc.wanted)); !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestMasked(t *testing.T) {
	const body = `{'message':'%s','id':'$1','l':[null,{'a':null}],'o':{'apiVersion':'v1','kind':'Pod','spec':{},'message':'$1'}}`
	raw := status(fmt.Sprintf(body, "$1"))
	if got, changed := new(noise.Rules).Masked(raw); changed || !jsontree.Equal(got, raw) {
		t.Errorf("Without the option: got %v, %t", got, changed)
	}
	got, changed := (&noise.Rules{StoreMasked: true}).Masked(raw)
	if !changed || !jsontree.Equal(got, status(fmt.Sprintf(body, "bad pointer <pointer>"))) {
		t.Errorf("With the option: got %v, %t", got, changed)
	}
	if !jsontree.Equal(raw, status(fmt.Sprintf(body, "$1"))) {
		t.Error("The argument was changed")
	}
}

func TestCutCountsCharacters(t *testing.T) {
	const limit = 100
	for message, want := range map[string]bool{
		strings.Repeat("€", limit):         false,
		strings.Repeat("€", limit+1):       true,
		"a" + strings.Repeat("€", 2*limit): true,
		strings.Repeat("a\xff", limit):     true,
	} {
		body, changed := new(noise.Rules).Cut(jsontree.Object{"status": jsontree.Object{"message": message, "data": message}}, limit)
		got := jsontree.Child(body, "status")
		cut := jsontree.String(got, "message")
		if changed != want || utf8.RuneCountInString(cut) != limit || !utf8.ValidString(cut) || got["data"] != message {
			t.Errorf("Cut(%q) = %q, %t", message, got, changed)
		}
	}
}
