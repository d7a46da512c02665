package cleanerr_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/masking"
	"github.com/statusquo/statusquo/statusquotest"
)

var update = flag.Bool("update", false, "rewrite the cleaned texts in the golden files")

const goldenDir = "../testdata/errors"

func TestGolden(t *testing.T) {
	statusquotest.Corpus{Update: *update}.Assert(t, filepath.Join(goldenDir, "*.txt"))
}

// A faultLog stands in for a test that is meant to fail.
type faultLog struct {
	testing.TB
	faults []any
}

func (*faultLog) Helper()                        {}
func (l *faultLog) Errorf(_ string, args ...any) { l.faults = append(l.faults, args...) }

func TestEveryRuleIsCoveredBothWays(t *testing.T) {
	manual, err := os.ReadFile("../docs/masking.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range masking.RuleNames() {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(goldenDir, name+".txt")
			var log faultLog
			statusquotest.Corpus{Cleaner: cleanerr.New(cleanerr.Without(name))}.Assert(&log, path)
			if !strings.Contains(fmt.Sprint(log.faults...), "noise is left") {
				t.Errorf("%s settles without the rule, so it does not test it", path)
			}
			if data, _ := os.ReadFile(path); !strings.Contains(string(data), "\ndifferent:") {
				t.Errorf("%s has no message that must stay different", path)
			}
			if !strings.Contains(string(manual), "| `"+name+"` |") {
				t.Error("docs/masking.md has no row for the rule")
			}
		})
	}
}

// goldenCases returns the cases in the golden files. One has noise if its tries differ.
func goldenCases(tb testing.TB) (cases []scoredCase) {
	tb.Helper()
	paths, _ := filepath.Glob(filepath.Join(goldenDir, "*.txt"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		text := strings.NewReplacer("\r", "", "\n| ", "\x00", "\n|", "\x00").Replace(string(data))
		for line := range strings.SplitSeq(text, "\n") {
			key, value, _ := strings.Cut(strings.ReplaceAll(line, "\x00", "\n"), ": ")
			key, quoted := strings.CutSuffix(key, "-quoted")
			if quoted {
				value, err = strconv.Unquote(value)
				if err != nil {
					tb.Fatalf("%s: %v in %s", path, err, line)
				}
			}
			switch last := len(cases) - 1; key {
			case "case":
				cases = append(cases, scoredCase{ID: filepath.Base(path) + ": " + value})
			case "same":
				cases[last].Same = append(cases[last].Same, value)
				if len(cases[last].Same) > 1 {
					cases[last].Volatile = []string{filepath.Base(path)}
				}
			case "different":
				cases[last].Different = append(cases[last].Different, value)
			}
		}
	}
	if len(cases) == 0 {
		tb.Fatalf("no cases in %s", goldenDir)
	}
	return cases
}

// goldenMessages returns the messages in the golden files, as raw material for other tests.
func goldenMessages(tb testing.TB) (messages []string) {
	tb.Helper()
	for _, c := range goldenCases(tb) {
		messages = slices.Concat(messages, c.Same, c.Different)
	}
	return messages
}
