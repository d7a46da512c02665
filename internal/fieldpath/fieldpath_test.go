package fieldpath_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

func TestEveryNameSurvivesPrinting(t *testing.T) {
	for _, name := range []string{"plain", "example.com/key", "", "*", "a]b", `"`, "a b", "\x1b[31m", "\xff", "ключ", "0"} {
		for _, path := range []fieldpath.Path{fieldpath.Path{}.Field("data").Field(name), fieldpath.Path{}.Field("data").Element(name).Field("x")} {
			parsed, err := fieldpath.Parse(path.String())
			if err != nil || len(parsed) != len(path) || parsed[1].Any || !path.Under(parsed) || strings.Contains(path.String(), "\x1b") {
				t.Errorf("%q prints as %s, which parses as %v, %v", name, path, parsed, err)
			}
		}
	}
}

func TestBadPathsSayWhy(t *testing.T) {
	for path, want := range map[string]string{
		"":                          "empty",
		"status..phase":             "name is missing",
		"status.":                   "name is missing",
		"status.conditions[Ready":   "not closed",
		"status.conditions[]":       "not a key",
		"status.conditions[type=x]": "bare key",
		"status.items[0]name":       "want . or [",
		"status/phase":              "brackets",
		`status["a"`:                "want ]",
	} {
		if _, err := fieldpath.Parse(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want an error with %q", path, err, want)
		}
	}
}

func TestDiff(t *testing.T) {
	cases := map[string]struct {
		before, after string
		want          []string
	}{
		"Same":         {`{"a":[1]}`, `{"a":[1]}`, nil},
		"EachNewKey":   {`{}`, `{"m":{"a.b":1,"c":2}}`, []string{"m[a.b]", "m.c"}},
		"EmptyAppears": {`{}`, `{"m":{}}`, []string{"m"}},
		"ByKey":        {`{"l":[{"type":"A","x":1},{"type":"B"}]}`, `{"l":[{"type":"C"},{"type":"A","x":2}]}`, []string{"l[C]", "l[A].x", "l[B]"}},
		"KeysMoved":    {`{"l":[{"name":"a"},{"name":"b"}]}`, `{"l":[{"name":"b"},{"name":"a"}]}`, []string{"l"}},
		"RepeatedKeys": {`{"l":[{"type":"A"},{"type":"A"}]}`, `{"l":[{"type":"A"},{"type":"A","x":1}]}`, []string{"l[1].x"}},
		"Shuffled":     {`{"l":[1,2,3]}`, `{"l":[3,1,2]}`, []string{"l"}},
		"Grown":        {`{"l":[1]}`, `{"l":[1,2]}`, []string{"l"}},
		"OtherType":    {`{"a":{"b":1}}`, `{"a":null}`, []string{"a"}},
	}
	for name, tc := range cases {
		before, _ := jsontree.Parse([]byte(tc.before))
		after, _ := jsontree.Parse([]byte(tc.after))
		if got := fieldpath.Strings(fieldpath.Diff(before, after)); !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func ExampleDiff() {
	before, _ := jsontree.Parse([]byte(`{"status":{"conditions":[{"type":"Ready","message":"denied"}]}}`))
	after, _ := jsontree.Parse([]byte(`{"status":{"conditions":[{"type":"Ready","message":"missing"}]}}`))
	for _, change := range fieldpath.Diff(before, after) {
		fmt.Println(change.Path, change.Old, change.New)
	}
	// Output: status.conditions[Ready].message denied missing
}
