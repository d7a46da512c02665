package statusquotest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/statusquotest"
)

// corpusFaults stands in for a test, and collects what a Corpus reports to it.
type corpusFaults struct {
	testing.TB
	all []string
}

func (*corpusFaults) Helper() {}
func (f *corpusFaults) Errorf(format string, args ...any) {
	f.all = append(f.all, fmt.Sprintf(format, args...))
}

// assertCorpus checks a file with this content, and returns the faults without their folder, and the file afterwards.
func assertCorpus(t *testing.T, c statusquotest.Corpus, content string) (faults, after string) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "errors.txt")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	var got corpusFaults
	c.Assert(&got, filepath.Join(dir, "*.txt"))
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(strings.Join(got.all, "\n"), dir+string(filepath.Separator), ""), string(data)
}

const soundCorpus = `format: 1

# The id changes.
case: denied
same: 403 denied
| 	request id: 7Q2M4X9K1B
same-quoted: "403 denied\n\trequest id: A8C3Z5N6W0"
different: 404 not found
| 	request id: 7Q2M4X9K1B
cleaned: 403 denied
| 	request id: <request-id>

sequence: recreated
written: vm-0c81f27a5b failed
written: vm-07e5b90d1c failed
written: vm-0a3d68c2f7 failed
skipped-quoted: "vm-0f49e1b7a2 failed"
condition: Ready True Succeeded
written: vm-05b2c7e8d9
| is ready
`

func TestCorpusAcceptsFilesAsEditorsSaveThem(t *testing.T) {
	cases := map[string]string{
		"Plain":          soundCorpus,
		"CRLF":           strings.ReplaceAll(soundCorpus, "\n", "\r\n"),
		"BOM":            "\ufeff" + soundCorpus,
		"BlankLines":     "\n \t\n" + strings.ReplaceAll(soundCorpus, "\ndifferent", "\n\n\ndifferent") + "\n\n",
		"Indented":       strings.ReplaceAll(soundCorpus, "\n", "\n  "),
		"NoFinalNewline": strings.TrimSuffix(soundCorpus, "\n"),
	}
	for name, content := range cases {
		t.Run(name, func(t *testing.T) {
			for _, update := range []bool{false, true} {
				faults, after := assertCorpus(t, statusquotest.Corpus{Update: update}, content)
				if faults != "" || after != content {
					t.Errorf("Update=%v: faults %q, change to the file:\n%s", update, faults, cmp.Diff(content, after))
				}
			}
		})
	}
}

func TestCorpusFaults(t *testing.T) {
	const head = "format: 1\ncase: a\n"
	cases := map[string]struct{ reason, content, want string }{
		"Leak":           {"Noise that is left must show.", head + "same: job x1\nsame: job x2\ncleaned: job x1", `errors.txt:4: case "a": noise is left`},
		"LeakAdvice":     {"Update does not help, so the fault says what does.", head + "same: job x1\nsame: job x2", "cleanerr.WithPattern, or remove this line"},
		"LostCause":      {"The rule to blame is named.", head + "same: pid 12\ndifferent: pid 13\ncleaned: pid <id>", `rule "process-id" replaced "13"`},
		"StaleText":      {"The golden text is checked.", head + "same: pid 12\ncleaned: pid 12", `errors.txt:4: case "a": the cleaned text has changed`},
		"NoCleaned":      {"A new case needs an update.", head + "same: x", `errors.txt:2: case "a": it has no "cleaned" line`},
		"Empty":          {"A file that checks nothing must not pass.", "", "errors.txt:1: the file has no cases"},
		"NoFormat":       {"The version comes first.", "case: a\n", `errors.txt:1: the file must start with "format: 1"`},
		"LaterFormat":    {"It might be misread.", "format: 2\n", `errors.txt:1: format "2" is not known`},
		"UnknownKey":     {"A typo must not drop a message.", head + "equal: x", `errors.txt:3: key "equal" is not`},
		"NoKey":          {"A pasted second line is the usual cause.", head + "same: x\ny", `errors.txt:4: want "key: value"`},
		"NoSame":         {"There is nothing to compare with.", head + "different: x", `errors.txt:2: case "a" has no "same"`},
		"NoName":         {"Faults name their case.", "format: 1\ncase:", "errors.txt:2: the case has no name"},
		"NameTwice":      {"Faults name their case.", head + "same: x\ncase: a", `errors.txt:4: case "a" is on line 2 already`},
		"CleanedTwice":   {"Only one can hold.", head + "same: x\ncleaned: x\ncleaned: y", `errors.txt:5: case "a" has a "cleaned" text on line 4`},
		"OutsideCase":    {"A message needs a case.", "format: 1\nsame: x", `errors.txt:2: "same" comes before the first "case"`},
		"StrayBar":       {"It continues nothing.", head + "same: x\n\n| y", `errors.txt:5: a "|" line must come right after`},
		"BadQuotes":      {"The literal is unfinished.", head + `same-quoted: "x`, `errors.txt:3: the value of "same-quoted" is not`},
		"NotSkipped":     {"One change is not noise.", "format: 1\nsequence: a\nwritten: vm-0c81f27a5b\nskipped: vm-07e5b90d1c", `errors.txt:4: sequence "a": this try is written`},
		"NotWritten":     {"The rule to blame is named.", "format: 1\nsequence: a\nwritten: at 0xc000123456\nwritten: at 0xc000abcdef", "(pointer)"},
		"NoTries":        {"There is nothing to play.", "format: 1\nsequence: a", `errors.txt:2: sequence "a" has no "written"`},
		"TryInCase":      {"It would not be played.", head + "written: x", `errors.txt:3: "written" belongs in a sequence`},
		"SameInSequence": {"It would not be checked.", "format: 1\nsequence: a\nsame: x", `errors.txt:3: "same" belongs in a case`},
		"BadCondition":   {"A typo would make it healthy.", "format: 1\nsequence: a\ncondition: Ready false Failed", "errors.txt:3: want a type, a status"},
		"OtherEncoding":  {"UTF-16 must not be misread.", "\xff\xfef\x00o\x00", "errors.txt:1: the line is not UTF-8"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			faults, after := assertCorpus(t, statusquotest.Corpus{}, tc.content)
			if !strings.Contains(faults, tc.want) || after != tc.content {
				t.Errorf("faults = %q, want %q in them and the file unchanged\n%s", faults, tc.want, tc.reason)
			}
		})
	}
}

func TestCorpusNamesCRLineEnds(t *testing.T) {
	withCR := strings.ReplaceAll(soundCorpus, "\n", "\r")
	for _, content := range []string{withCR, withCR + "\n", "# A comment.\r" + withCR} {
		faults, after := assertCorpus(t, statusquotest.Corpus{Update: true}, content)
		if want := "errors.txt:1: the line ends with CR alone; save the file with LF or CRLF line ends"; faults != want || after != content {
			t.Errorf("faults = %q, want %q and the file unchanged", faults, want)
		}
	}
}

func TestGoldenSequences(t *testing.T) {
	statusquotest.Corpus{}.Assert(t, "../testdata/sequences/*.txt")
}

func TestCorpusWithoutFiles(t *testing.T) {
	for pattern, want := range map[string]string{filepath.Join(t.TempDir(), "*.txt"): "no golden file matches", "[": "syntax error"} {
		var got corpusFaults
		statusquotest.Corpus{}.Assert(&got, pattern)
		if len(got.all) != 1 || !strings.Contains(got.all[0], want) {
			t.Errorf("Assert(%q) reported %q, want %q", pattern, got.all, want)
		}
	}
}

func TestCorpusUpdate(t *testing.T) {
	const before = "\ufeffformat: 1\r\ncase: stale\r\nsame: pid 12\r\ncleaned: old\r\n| text\r\n# kept\r\n" +
		"case: lines\r\nsame: A\r\n|\r\n| pid 12\r\n\r\ncase: control\r\nsame-quoted: \"a\\rb \""
	const want = "\ufeffformat: 1\r\ncase: stale\r\nsame: pid 12\r\ncleaned: pid <id>\r\n# kept\r\n" +
		"case: lines\r\nsame: A\r\n|\r\n| pid 12\r\ncleaned: A\r\n|\r\n| pid <id>\r\n\r\n" +
		"case: control\r\nsame-quoted: \"a\\rb \"\r\ncleaned-quoted: \"a\\rb \"\r\n"

	faults, after := assertCorpus(t, statusquotest.Corpus{Update: true}, before)
	if diff := cmp.Diff(want, after); diff != "" || faults != "" {
		t.Errorf("faults %q, file (-want +got):\n%s", faults, diff)
	}
	if faults, _ := assertCorpus(t, statusquotest.Corpus{}, after); faults != "" {
		t.Errorf("the updated file does not pass: %s", faults)
	}
}

func TestCorpusUpdateExcusesNoLeak(t *testing.T) {
	const content = "format: 1\ncase: a\nsame: ticket T-1\nsame: ticket T-2\n"
	if faults, _ := assertCorpus(t, statusquotest.Corpus{Update: true}, content); !strings.Contains(faults, "noise is left") {
		t.Errorf("faults = %q, want the leak", faults)
	}
	own := cleanerr.New(cleanerr.WithPattern("ticket", regexp.MustCompile(`T-\d+`)))
	if faults, _ := assertCorpus(t, statusquotest.Corpus{Update: true, Cleaner: own}, content); faults != "" {
		t.Errorf("with a rule for it, faults = %q", faults)
	}
}

// Users keep their golden files across upgrades. This one has every kind of line that format 1 began with, so never edit it.
const firstFormat = `format: 1

# A comment.
case: denied
same: 403 denied
|
| request id: 7Q2M4X9K1B
same-quoted: "403 denied\n\nrequest id: A8C3Z5N6W0"
different: 404 not found
different-quoted: "404\tnot found"
cleaned: 403 denied
|
| request id: <request-id>

case: control characters
same-quoted: "a\rb "
cleaned-quoted: "a\rb "
`

func TestCorpusLoadsTheFirstFormat(t *testing.T) {
	for _, update := range []bool{false, true} {
		if faults, after := assertCorpus(t, statusquotest.Corpus{Update: update}, firstFormat); faults != "" || after != firstFormat {
			t.Errorf("Update=%v: faults %q, change to the file:\n%s", update, faults, cmp.Diff(firstFormat, after))
		}
	}
}
