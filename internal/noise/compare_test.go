package noise_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/noise"
)

// now is the time that @2 stands for.
var now = time.Date(2026, 1, 1, 0, 0, 9, 0, time.UTC)

// summary lists the class and shape of each piece of noise, and then the path of each piece of news.
func summary(differences []noise.Difference, news []fieldpath.Path) string {
	var parts []string
	for _, d := range differences {
		parts = append(parts, fmt.Sprint(d.Class, " ", d.Shape))
	}
	for _, path := range news {
		parts = append(parts, path.String())
	}
	return strings.Join(parts, ", ")
}

// sides returns two statuses from one text, in which <a|b> is a in the first and b in the second.
func sides(text string) (before, after jsontree.Object) {
	var first, second string
	for {
		common, rest, found := strings.Cut(text, "<")
		first += common
		second += common
		if !found {
			return status(first), status(second)
		}
		var choice string
		choice, text, _ = strings.Cut(rest, ">")
		a, b, _ := strings.Cut(choice, "|")
		first += a
		second += b
	}
}

func TestCompare(t *testing.T) {
	in := func(state, reason, fields string) string {
		return fmt.Sprintf(`{'conditions':[{'type':'Ready','status':'%s','reason':'%s',%s}]}`, state, reason, fields)
	}
	const (
		pointer  = `'message':'<$1|$2>'`
		elapsed  = `'message':'took <30.0012s|29.0417s>'`
		id       = `'message':'vm-<0fdafd346e|0aac0d258b>'`
		restamp  = `'lastTransitionTime':'<@1|@2>'`
		twoTypes = `<{'type':'A'},{'type':'B'}|{'type':'B'},{'type':'A'}>`
	)
	cases := map[string]struct {
		rules      noise.Rules
		text, want string
	}{
		"Equal":               {text: `{'n':<1|1.0>}`},
		"NullIsNotAbsent":     {text: `{<|'a':null>}`, want: "status.a"},
		"EmptyIsNotNull":      {text: `{'a':<[]|null>}`, want: "status.a"},
		"FailureMask":         {text: in("False", "Error", elapsed+","+restamp), want: "A present time, A masked text"},
		"FailureID":           {text: in("False", "Error", id+","+restamp), want: "B present time, B id"},
		"FailureWhileTrue":    {text: in("True", "Retrying", id), want: "B id"},
		"ProgressID":          {text: in("False", "Creating", id), want: "status.conditions[Ready].message"},
		"ProgressPointer":     {text: in("False", "Creating", pointer+","+restamp), want: "B present time, A masked text"},
		"ProgressMask":        {text: in("False", "Creating", elapsed), want: "C masked text"},
		"ProgressOrder":       {text: in("False", "Creating", `'message':'waiting for <a, b|b, a>'`), want: "C order"},
		"HealthyPointer":      {text: in("True", "Available", pointer), want: "C masked text"},
		"UpdateTime":          {text: in("True", "Available", `'lastUpdateTime':'<@1|@2>'`), want: "C present time"},
		"Transition":          {text: in("<True|False>", "X", restamp), want: "status.conditions[Ready].lastTransitionTime, status.conditions[Ready].status"},
		"TimeAppears":         {text: in("True", "X", `'lastTransitionTime':<null|'@2'>`), want: "status.conditions[Ready].lastTransitionTime"},
		"OnlySpaces":          {text: `{'lastError':'a< |  >b'}`, want: "status.lastError"},
		"CauseAtTheEnd":       {text: `{'lastError':'` + strings.Repeat("x ", 20000) + `<a|b>'}`, want: "status.lastError"},
		"WasCut":              {text: `{'lastError':'the <... [truncated]|server has refused all this>'}`, want: "A repetition"},
		"WasCutWithNoise":     {text: `{'lastError':'<$1|$2> and <... [truncated]|much more than fits in>'}`, want: "A masked text"},
		"WasCutAndIsNew":      {text: `{'lastError':'<the ... [truncated]|a server has refused all this>'}`, want: "status.lastError"},
		"ConditionOrder":      {text: `{'conditions':[` + twoTypes + `]}`, want: "B order"},
		"OtherOrder":          {text: `{'steps':[` + twoTypes + `],'zones':[<'a','b'|'b','a'>]}`, want: "C order, C order"},
		"MessagesInAnyOrder":  {text: `{'errors':[<'a: $1','b'|'b','a: $2'>]}`, want: "A masked text, C order"},
		"NoKeysAndRestamped":  {text: `{'l':[<{'ip':1,'t':'@1'},{'ip':2,'t':'@1'}|{'ip':2,'t':'@2'},{'ip':1,'t':'@2'}>]}`, want: "C present time, C present time, C order"},
		"SwappedValues":       {text: `{'l':[{'ip':1,'up':<true|false>},{'ip':2,'up':<false|true>}]}`, want: "status.l[0].up, status.l[1].up"},
		"CountsMatter":        {text: `{'l':[1,<1|2>,2]}`, want: "status.l[1]"},
		"ElementComes":        {text: `{'l':['a'<|,'b'>]}`, want: "status.l[1]"},
		"ElementGoes":         {text: `{'l':[<{'name':'a'},|>{'name':'b'}]}`, want: "status.l[a]"},
		"Epoch":               {text: `{'t':<1767225600123|1767225609000>}`, want: "C present time"},
		"FutureTime":          {text: `{'nextRun':'<@1|2026-01-01T01:00:00Z>'}`, want: "status.nextRun"},
		"PastTime":            {text: `{'restoredTo':'<@1|2025-12-31T23:00:00Z>'}`, want: "status.restoredTo"},
		"OwnVersion":          {text: `{'seen':'<4700|4711>'}`, want: "C own resourceVersion"},
		"OtherVersion":        {text: `{'seen':'<4700|4712>','n':<4700|4711>}`, want: "status.n, status.seen"},
		"GenerationAsText":    {text: `{'observedGeneration':'<4700|4711>'}`, want: "status.observedGeneration"},
		"ForeignMessage":      {text: `{'o':{'apiVersion':'v1','kind':'Pod','spec':{},` + pointer + `}}`, want: "status.o.message"},
		"Exact":               {rules: noise.Rules{Exact: true}, text: `{'l':[<1,2|2,1>],` + pointer + `,'t':'<@1|@2>'}`, want: "status.l, status.message, status.t"},
		"Ignored":             {rules: noise.Rules{Exact: true, Ignored: paths("status.l[*].n")}, text: `{'l':[{'ip':1<|,'n':2>}]}`, want: "A named path"},
		"IgnoredElement":      {rules: noise.Rules{Ignored: paths("status.conditions[B]")}, text: `{'conditions':[<{'type':'B'},|>{'type':'A'}]}`, want: "A named path"},
		"GenerationStays":     {rules: noise.Rules{Ignored: paths("status.x")}, text: `{'x':{'observedGeneration':<1|2>}}`, want: "status.x"},
		"Unordered":           {rules: noise.Rules{Exact: true, Unordered: paths("status.l")}, text: `{'l':[<1,2|2,1>]}`, want: "A named path"},
		"NamedMessage":        {rules: noise.Rules{Messages: paths("status.note")}, text: `{'note':'<$1|$2>'}`, want: "A masked text"},
		"KeepTransitionTimes": {rules: noise.Rules{KeepTransitionTimes: true}, text: in("True", "X", restamp), want: "status.conditions[Ready].lastTransitionTime"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			before, after := sides(tc.text)
			if got := summary(tc.rules.Compare(before, after, now, "4711")); got != tc.want {
				t.Errorf("Got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestOutsideStatus(t *testing.T) {
	before, after := sides(`{'l':[<1,2|2,1>],'message':'<$1|$2>','t':'<@1|@2>'}`)
	before = jsontree.Object{"spec": before["status"]}
	after = jsontree.Object{"spec": after["status"]}
	var rules noise.Rules
	if got, want := summary(rules.Compare(before, after, now)), "spec.l, spec.message, spec.t"; got != want {
		t.Errorf("Compare: got %q, want %q", got, want)
	}
	if got, want := summary(rules.CompareAnywhere(before, after, now)), "C order, C present time, spec.message"; got != want {
		t.Errorf("CompareAnywhere: got %q, want %q", got, want)
	}
}

func randomTree(random *rand.Rand, depth int) any {
	leaves := []any{nil, "", "a", "True", int64(1), now.Format(time.RFC3339), now.Add(time.Second).Format(time.RFC3339)}
	names := []string{"conditions", "type", "name", "message", "lastTransitionTime"}
	switch kind := random.IntN(4); {
	case depth == 0 || kind == 0:
		return leaves[random.IntN(len(leaves))]
	case kind == 1:
		list := []any{}
		for range random.IntN(3) {
			list = append(list, randomTree(random, depth-1))
		}
		return list
	default:
		object := jsontree.Object{}
		for range random.IntN(3) {
			object[names[random.IntN(len(names))]] = randomTree(random, depth-1)
		}
		return object
	}
}

func TestEveryDifferenceIsReported(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50000 {
		before := jsontree.Object{"status": randomTree(random, 3)}
		after := jsontree.Object{"status": randomTree(random, 3)}
		got := summary(new(noise.Rules).Compare(before, after, now))
		if equal := jsontree.Equal(before, after); equal != (got == "") {
			t.Fatalf("From %v to %v: got %q", before, after, got)
		}
	}
}

func TestState(t *testing.T) {
	for text, want := range map[string]bool{
		`{'t':'<@1|@2>','seen':'<4710|4711>','l':[<1,2|2,1>]}`:              true,
		`{'lastError':'<no room|no quota>','message':'<$1|$2>'}`:            true,
		`{'conditions':[{'type':'A','lastTransitionTime':'<@1|@2>'}]}`:      true,
		`{'conditions':[{'type':'A','status':'<True|False>'}]}`:             false,
		`{'message':'copied page <1|2>'}`:                                   false,
		`{'step':<1|2>}`:                                                    false,
		`{'a':<1|2>,'b':<2|1>}`:                                             false,
		`{'l':[{'a':1,'b':<1|2>},{'a':2,'b':<2|1>}]}`:                       false,
		`{'cursor':'<2025-01-01T00:00:00Z|2025-01-02T00:00:00Z>','t':'@1'}`: false,
	} {
		before, after := sides(text)
		after["metadata"] = jsontree.Object{"resourceVersion": "4712", "generation": int64(2), "managedFields": []any{}}
		var rules noise.Rules
		if got := rules.State(before, now, now, "4710", "4711") == rules.State(after, now, now, "4710", "4711"); got != want {
			t.Errorf("%s: same is %t, want %t", text, got, want)
		}
	}
}

func TestParseTime(t *testing.T) {
	for _, v := range []any{
		"2026-01-01T00:00:09Z", "2026-01-01T01:00:09.123456789+01:00", "2026-01-01T00:00:09.123Z", "2026-01-01T00:00:09+0000",
		"2026-01-01T00:00:09.123456", "2026-01-01 00:00:09.123456+00:00", "2026-01-01 00:00:09,123", "2026-01-01T00:00:09Z[UTC]",
		"2026-01-01 01:00:09.5 +0100 CET m=+0.000012", "Thu Jan 01 2026 01:00:09 GMT+0100 (Central European Standard Time)",
		"Thu, 01 Jan 2026 00:00:09 GMT", "Thu Jan  1 00:00:09 UTC 2026", "Thu Jan  1 00:00:09 2026",
		now.Unix(), now.UnixMilli(), now.UnixMicro(), now.UnixNano(), 1767225609.25, "1767225609", "1767225609.25",
	} {
		if got, ok := noise.ParseTime(v); !ok || got.Sub(now).Abs() >= time.Second {
			t.Errorf("ParseTime(%v) = %v, %t", v, got, ok)
		}
	}
	for _, v := range []any{nil, true, "", "2026-01-01", "00:00:09", "10.200.30.40", "fd00::1:2:3", int64(4711), int64(50e9), "at 2026-01-01T00:00:09Z"} {
		if got, ok := noise.ParseTime(v); ok {
			t.Errorf("ParseTime(%v) = %v", v, got)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	f.Add("2026-01-01 01:00:09.5 +0100 CET m=+0.000012")
	f.Add("2026-01-01T00:00:09Z")
	f.Add("1767225609.25")
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := noise.ParseTime(text)
		// The standard library takes a fraction of any length, which no clock prints.
		if want, isAPITime := noise.APITime(text); isAPITime && len(text) <= len(time.RFC3339Nano) && (!ok || !got.Equal(want)) {
			t.Errorf("ParseTime(%q) = %v, %t, want %v", text, got, ok, want)
		}
	})
}
