package normalize_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/normalize"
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

func TestNormalize(t *testing.T) {
	const foreign = `{'manifest':{'apiVersion':'v1','kind':'Pod','status':{'message':'%s'}}}`
	cases := map[string]struct {
		rules normalize.Rules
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
		"Exact":            {rules: normalize.Rules{Exact: true}, a: `{'message':'$1'}`, b: `{'message':'$2'}`},
		"NamedMessage":     {rules: normalize.Rules{Messages: paths("status.notes")}, a: `{'notes':{'a':['$1']}}`, b: `{'notes':{'a':['$2']}}`, same: true},
		"Unordered":        {rules: normalize.Rules{Unordered: paths("status.l")}, a: `{'l':[{'message':'$1'},2]}`, b: `{'l':[2,{'message':'$2'}]}`, same: true},
		"UnorderedCounts":  {rules: normalize.Rules{Unordered: paths("status.l")}, a: `{'l':[1,1,2]}`, b: `{'l':[1,2,2]}`},
		"IgnoredByKey":     {rules: normalize.Rules{Ignored: paths("status.l[a].n")}, a: `{'l':[{'name':'a','n':1}]}`, b: `{'l':[{'name':'a'}]}`, same: true},
		"IgnoredOtherKey":  {rules: normalize.Rules{Ignored: paths("status.l[a].n")}, a: `{'l':[{'name':'b','n':1}]}`, b: `{'l':[{'name':'b'}]}`},
		"IgnoredElement":   {rules: normalize.Rules{Ignored: paths("status.conditions[B]")}, a: `{'conditions':[{'type':'B'},{'type':'A'}]}`, b: `{'conditions':[{'type':'A'}]}`, same: true},
		"GenerationStays":  {rules: normalize.Rules{Ignored: paths("status.conditions")}, a: `{'conditions':[{'observedGeneration':1}]}`, b: `{'conditions':[{'observedGeneration':2}]}`},
	}
	for name, tc := range cases {
		a, b := status(tc.a), status(tc.b)
		if got := jsontree.Equal(tc.rules.Normalize(a).Tree, tc.rules.Normalize(b).Tree); got != tc.same {
			t.Errorf("%s: same is %t, want %t", name, got, tc.same)
		}
		if !jsontree.Equal(a, status(tc.a)) {
			t.Errorf("%s: the argument was changed", name)
		}
	}
}

func TestForStorage(t *testing.T) {
	condition := func(state, time string) string {
		return fmt.Sprintf(`{'conditions':[{'type':'A','status':'%s','lastTransitionTime':'%s'}]}`, state, time)
	}
	on := func(node, time string) string {
		return fmt.Sprintf(`{'nodes':[{'id':'%s',%s]}`, node, condition("True", time)[1:])
	}
	foreign := func(time string) string {
		return fmt.Sprintf(`{'o':{'apiVersion':'v1','kind':'Pod','status':%s,'message':'$1'}}`, condition("True", time))
	}
	cases := map[string]struct {
		rules                normalize.Rules
		keepNothing          bool
		intent, stored, want string
	}{
		"TimeStays":      {intent: condition("True", "@2"), stored: condition("True", "@1"), want: condition("True", "@1")},
		"TimeMoves":      {intent: condition("False", "@2"), stored: condition("True", "@1")},
		"CallerTimes":    {rules: normalize.Rules{CallerTimes: true}, intent: condition("True", "@2"), stored: condition("True", "@1")},
		"NothingIsAdded": {intent: `{'conditions':[{'type':'A','status':'True'}]}`, stored: condition("True", "@1")},
		"SameNode":       {intent: on("a", "@2"), stored: on("a", "@1"), want: on("a", "@1")},
		"OtherNode":      {intent: on("b", "@2"), stored: on("a", "@1")},
		"Foreign":        {rules: normalize.Rules{StoreMasked: true}, intent: foreign("@2"), stored: foreign("@1")},
		"Masked":         {rules: normalize.Rules{StoreMasked: true}, intent: `{'message':'$1','id':'$1'}`, stored: `{}`, want: `{'message':'bad pointer <pointer>','id':'$1'}`},
		"WrappedOnce":    {intent: `{'message':'still failing: x'}`, stored: `{'message':'x'}`},
		"WrappedTwice":   {intent: `{'message':'$2: $1: x'}`, stored: `{'message':'$1: x'}`, want: `{'message':'$1: x'}`},
		"MessageNotKept": {keepNothing: true, intent: `{'message':'$2: $1: x'}`, stored: `{'message':'$1: x'}`},
		"TimeNotKept":    {keepNothing: true, intent: condition("True", "@2"), stored: condition("True", "@1")},
		"NewReason":      {intent: strings.Replace(condition("True", "@2"), "'type'", "'reason':'New','type'", 1), stored: condition("True", "@1")},
		"UnrelatedJSON":  {intent: `{'message':'` + strings.Repeat(`{\'b\':1}`, 6000) + `'}`, stored: `{'message':'` + strings.Repeat(`{\'a\':1}`, 1500) + `'}`},
		"SameOpening":    {intent: `{'message':'` + strings.Repeat("line\\n", 9000) + `'}`, stored: `{'message':'` + strings.Repeat("line\\n", 2000) + `end'}`},
		"QuotesItself": {
			intent: `{'message':'a: ` + strings.Repeat("x", 32768) + `'}`, stored: `{'message':'` + strings.Repeat("x", 32768) + `'}`,
			want: `{'message':'a: ` + strings.Repeat("x", 32750) + `... [truncated]'}`,
		},
		"LimitIsInCharacters": {intent: `{'conditions':[{'type':'A','message':'` + strings.Repeat("é", 32768) + `'}]}`, stored: `{}`},
		"NewWrapping":         {intent: `{'message':'giving up: still failing: x'}`, stored: `{'message':'still failing: x'}`},
		"ProgressBar":         {intent: `{'message':'###'}`, stored: `{'message':'##'}`},
		"LongButNoLimit":      {intent: `{'message':'failed ` + strings.Repeat("failed ", 9000) + `'}`, stored: `{'message':'failed'}`},
	}
	for name, tc := range cases {
		intent, want := status(tc.intent), status(tc.intent)
		if tc.want != "" {
			want = status(tc.want)
		}
		got, changed := tc.rules.ForStorage(intent, status(tc.stored), normalize.Keep{TransitionTimes: !tc.keepNothing, Messages: !tc.keepNothing})
		if !jsontree.Equal(got, want) || changed != (tc.want != "") || !jsontree.Equal(intent, status(tc.intent)) {
			t.Errorf("%s: got %.200v, %t", name, got, changed)
		}
	}
}

func TestCutKeepsRunesWhole(t *testing.T) {
	for _, message := range []string{strings.Repeat("€", 40000), "a" + strings.Repeat("€", 40000), strings.Repeat("a\xff", 20000)} {
		condition := jsontree.Object{"type": "A", "message": message}
		got, _ := new(normalize.Rules).ForStorage(jsontree.Object{"status": jsontree.Object{"conditions": []any{condition}}}, nil, normalize.Keep{})
		cut := jsontree.String(jsontree.Child(got, "status")["conditions"].([]any)[0].(jsontree.Object), "message")
		if utf8.RuneCountInString(cut) != 32768 || !utf8.ValidString(cut) {
			t.Errorf("Cut to %d characters; valid is %t", utf8.RuneCountInString(cut), utf8.ValidString(cut))
		}
	}
}

func ExampleRules_Normalize() {
	var rules normalize.Rules
	fmt.Println(rules.Normalize(jsontree.Object{"status": jsontree.Object{"lastError": "bad pointer 0xc000123456"}}).Tree)
	// Output: map[status:map[lastError:bad pointer <pointer>]]
}
