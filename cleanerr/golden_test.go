package cleanerr_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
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

// goldenMessages returns the messages in the golden files, as raw material for other tests.
func goldenMessages(tb testing.TB) (messages []string) {
	tb.Helper()
	paths, _ := filepath.Glob(filepath.Join(goldenDir, "*.txt"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		text := strings.NewReplacer("\r", "", "\n| ", "\x00", "\n|", "\x00").Replace(string(data))
		for line := range strings.SplitSeq(text, "\n") {
			if key, message, _ := strings.Cut(line, ": "); key == "same" || key == "different" {
				messages = append(messages, strings.ReplaceAll(message, "\x00", "\n"))
			}
		}
	}
	if len(messages) == 0 {
		tb.Fatalf("no messages in %s", goldenDir)
	}
	return messages
}
