package recording

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/statusquo/statusquo/internal/diagnose"
)

func asJSON(n int) string {
	return fmt.Sprintf(`{
    "apiVersion": "v1",
    "kind": "Secret",
    "metadata": {"name": "a", "resourceVersion": "%d"},
    "status": {"conditions": [{"type": "One"}, {"message": "hunter é%[1]d", "type": "Two"}]}
}
`, n)
}

func asEvent(n int) string { return `{"type":"MODIFIED","object":` + asJSON(n) + "}\n" }

func inYAML(documents ...string) string {
	var parts []string
	for _, document := range documents {
		text, err := yaml.JSONToYAML([]byte(document))
		if err != nil {
			panic(err)
		}
		parts = append(parts, string(text))
	}
	return strings.Join(parts, "---\n")
}

func asUTF16(order unicode.Endianness, text string) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		panic(err)
	}
	return encoded
}

func read(r io.Reader) (versions string, warnings []string, err error) {
	err = Read(r, func(v diagnose.Version) { versions += v.ResourceVersion() }, func(w string) { warnings = append(warnings, w) })
	return versions, warnings, err
}

var forms = map[string]string{
	"JSON":       asJSON(1) + asJSON(2) + asJSON(3),
	"JSONEvents": asEvent(1) + asEvent(2) + asEvent(3),
	"YAML":       inYAML(asJSON(1), asJSON(2), asJSON(3)),
	"YAMLEvents": inYAML(asEvent(1), asEvent(2), asEvent(3)),
}

func TestReadsEveryFormInEveryEncoding(t *testing.T) {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	encodings := map[string]func(string) string{
		"Plain":          func(s string) string { return s },
		"CRLF":           crlf,
		"BOM":            func(s string) string { return "\ufeff" + s },
		"PowerShell":     func(s string) string { return asUTF16(unicode.LittleEndian, crlf(s)) },
		"BigEndian":      func(s string) string { return asUTF16(unicode.BigEndian, s) },
		"BlankLines":     func(s string) string { return "\n\n" + s + "\n\n" },
		"NoFinalNewline": strings.TrimSpace,
	}
	for form, text := range forms {
		for name, encode := range encodings {
			if versions, warnings, err := read(strings.NewReader(encode(text))); versions != "123" || warnings != nil || err != nil {
				t.Errorf("%s, %s: got versions %q, warnings %q, error %v", form, name, versions, warnings, err)
			}
		}
	}
}

func TestReadsWhatElseKubectlPrints(t *testing.T) {
	list := `{"kind":"List","items":[` + asJSON(1) + "," + asJSON(2) + "]}"
	cases := map[string]struct {
		text     string
		warnings int
	}{
		"List":        {text: list + asJSON(3)},
		"Array":       {text: "[" + asJSON(1) + "," + asJSON(2) + "," + asEvent(3) + "]"},
		"YAMLList":    {text: inYAML(list, asJSON(3))},
		"Separators":  {text: "---\n# A comment.\n---\n" + forms["YAML"] + "---\n"},
		"Bookmark":    {text: forms["JSONEvents"] + `{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"9"}}}`},
		"WatchFailed": {text: forms["JSONEvents"] + `{"type":"ERROR","object":{"kind":"Status"}}`, warnings: 1},
	}
	for name, tc := range cases {
		if versions, warnings, err := read(strings.NewReader(tc.text)); versions != "123" || len(warnings) != tc.warnings || err != nil {
			t.Errorf("%s: got versions %q, warnings %q, error %v", name, versions, warnings, err)
		}
	}
}

func TestJSONCutOffAtEveryByte(t *testing.T) {
	for _, form := range []string{"JSON", "JSONEvents"} {
		// From the first character of the last object to its last one.
		text := forms[form]
		start, end := len(text)/3*2+1, len(strings.TrimSpace(text))
		var cuts []string
		for at := start; at < end; at++ {
			cuts = append(cuts, text[:at], text[:at]+"\r\n", text[:at]+"^C", text[:at]+"error: unexpected EOF\n")
		}
		wide := asUTF16(unicode.LittleEndian, text)
		for at := 2*start + 2; at < len(wide)-4; at++ {
			cuts = append(cuts, wide[:at])
		}
		for _, cut := range cuts {
			if versions, warnings, err := read(strings.NewReader(cut)); versions != "12" || len(warnings) != 1 || err != nil {
				t.Errorf("%s ending in %q: got versions %q, warnings %q, error %v", form, cut[len(cut)-30:], versions, warnings, err)
			}
		}
	}
}

func TestYAMLCutOffAtEveryByte(t *testing.T) {
	for _, form := range []string{"YAML", "YAMLEvents"} {
		text := forms[form]
		for at := strings.LastIndex(text, "---") + 1; at < len(text)-1; at++ {
			cut := text[:at]
			versions, warnings, err := read(strings.NewReader(cut))
			isLeftOut := versions == "12" && len(warnings) == 1
			// These end as a whole recording might.
			seemsWhole := slices.ContainsFunc([]string{"\n-", "\n--", "\n---", "type: One"}, func(end string) bool {
				return strings.HasSuffix(strings.TrimSpace(cut), end)
			})
			if err != nil || len(versions) < 2 || (!isLeftOut && !seemsWhole) {
				t.Errorf("%s ending in %q: got versions %q, warnings %q, error %v", form, cut[len(cut)-30:], versions, warnings, err)
			}
		}
	}
}

func TestErrorsNameTheLineAndQuoteNothing(t *testing.T) {
	huge := strings.Repeat("x", MaxObjectSize)
	cases := map[string]struct{ text, want string }{
		"Empty":         {"", "holds no object"},
		"Table":         {"NAME   AGE\nhunter 1d\n", "line 1: this is not a Kubernetes object"},
		"OtherJSON":     {asJSON(1) + `{"hunter":1}`, "line 7: this is not a Kubernetes object"},
		"OtherArray":    {`["hunter"]`, "line 1: this is not a Kubernetes object"},
		"BadYAML":       {inYAML(asJSON(1)) + "---\nkind: Secret\ndata: \"hunter\n---\n" + forms["YAML"], "this is neither JSON nor valid YAML"},
		"AuditArray":    {`[{"apiVersion":"audit.k8s.io/v1","kind":"Event"}]`, "pass the log as JSON"},
		"MixedInStderr": {asJSON(1) + "\nWarning: hunter\n" + asJSON(2), "line 8: this is not valid JSON"},
		"BrokenJSON":    {asJSON(1) + strings.Replace(asJSON(2), `"Secret"`, "hunter", 1), "line 9: this is not valid JSON"},
		"BrokenYAML":    {"a: 1\nb: hunter: 2\n---\n" + forms["YAML"], "line 2: this is neither"},
		"QuotedByYAML":  {"a: *hunter\n---\n" + forms["YAML"], "line 1: this is neither"},
		"NoSeparator":   {inYAML(asJSON(1)) + inYAML(asJSON(2)), "put a line with --- between"},
		"BareCR":        {strings.ReplaceAll(forms["YAML"], "\n", "\r"), "lines end in CR alone"},
		"NoVersion":     {`{"kind":"Pod","metadata":{"name":"a"}}`, "no metadata.resourceVersion"},
		"OnlyAStump":    {asJSON(1)[:40], "line 1: the last object is cut off"},
		"HugeJSON":      {asJSON(1) + `{"a":"` + huge + `"}`, "line 7: an object is larger than the limit of 16 MiB"},
		"HugeYAML":      {"hunter: " + huge + "\n", "line 1: an object is larger than the limit of 16 MiB"},
	}
	for name, tc := range cases {
		_, _, err := read(strings.NewReader(tc.text))
		if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: error = %v, want one with %q", name, err, tc.want)
		}
	}
}

func TestLimitIsForEachObject(t *testing.T) {
	var parts []io.Reader
	for n := range 3 {
		parts = append(parts, strings.NewReader(asJSON(n+1)), strings.NewReader(strings.Repeat(" ", MaxObjectSize/2)))
	}
	if versions, _, err := read(io.MultiReader(parts...)); versions != "123" || err != nil {
		t.Errorf("got versions %q, error %v", versions, err)
	}
}

func ExampleRead() {
	const text = `{"type":"MODIFIED","object":{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web","resourceVersion":"7"}}}
{"type":"MODIFIED","object":{"apiVer`
	err := Read(strings.NewReader(text),
		func(v diagnose.Version) { fmt.Println(v.Kind, v.Key().Name, v.ResourceVersion()) },
		func(warning string) { fmt.Println(warning) })
	fmt.Println(err)
	// Output:
	// Pod web 7
	// The last object, from line 2, is cut off and was left out.
	// <nil>
}

// FuzzRead checks that what follows the whole objects of a recording costs none of them.
func FuzzRead(f *testing.F) {
	for _, text := range forms {
		f.Add(text[:len(text)/2])
	}
	f.Fuzz(func(t *testing.T, rest string) {
		Starts(strings.NewReader(rest))
		for _, whole := range []string{forms["JSON"], forms["YAML"] + "---\n"} {
			if versions, _, err := read(strings.NewReader(whole + rest)); !strings.HasPrefix(versions, "123") {
				t.Errorf("Read the versions %q, and then %v", versions, err)
			}
		}
	})
}
