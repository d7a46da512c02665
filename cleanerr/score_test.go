package cleanerr_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"testing"

	"github.com/statusquo/statusquo/cleanerr"
)

// A scoredCase is one line of a corpus in JSON Lines. The keys are the fields' names in lower case.
type scoredCase struct {
	ID string
	// Volatile names the kinds of noise. If it is empty, the message must stay as it is.
	Volatile []string
	// Same holds tries of one failure, which must all clean to one string.
	Same []string
	// Different holds meaningful edits, which must stay distinct from it.
	Different []string
}

const noCorpus = "There is no corpus of errors to score. Set STATUSQUO_CORPUS to the absolute path of one in JSON Lines, as the type scoredCase describes."

// sharedCorpus returns the corpus that STATUSQUO_CORPUS names, or else the one beside the repository, or else nil.
func sharedCorpus(tb testing.TB) (cases []scoredCase) {
	tb.Helper()
	named := os.Getenv("STATUSQUO_CORPUS")
	f, err := os.Open(cmp.Or(named, "../../shared/corpus/errors.jsonl"))
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		tb.Fatal(err)
	}
	defer f.Close() //nolint:errcheck // It is only read.
	for dec := json.NewDecoder(f); dec.More(); {
		var c scoredCase
		if err := dec.Decode(&c); err != nil || len(c.Same) == 0 {
			tb.Fatalf("%s: case %d is malformed or has no \"same\" message: %v", f.Name(), len(cases)+1, err)
		}
		cases = append(cases, c)
	}
	return cases
}

func TestScores(t *testing.T) {
	t.Run("Golden", func(t *testing.T) { checkScores(t, goldenCases(t)) })
	t.Run("Corpus", func(t *testing.T) {
		cases := sharedCorpus(t)
		if cases == nil {
			t.Skip(noCorpus)
		}
		checkScores(t, cases)
		for _, c := range cases {
			if cleaned := cleanerr.String(c.Same[0]); len(c.Volatile) == 0 && cleaned != c.Same[0] {
				t.Errorf("%s holds no noise, yet it cleans to %q", c.ID, cleaned)
			}
		}
	})
}

func checkScores(t *testing.T, cases []scoredCase) {
	t.Helper()
	var noisy, settled, edits, kept int
	for _, c := range cases {
		cleaned := cleanerr.String(c.Same[0])
		if len(c.Volatile) > 0 {
			noisy++
			if slices.ContainsFunc(c.Same, func(s string) bool { return cleanerr.String(s) != cleaned }) {
				t.Logf("%s: noise is left", c.ID)
			} else {
				settled++
			}
		}
		for _, s := range c.Different {
			edits++
			if cleanerr.String(s) == cleaned {
				t.Logf("%s: a cause is lost", c.ID)
			} else {
				kept++
			}
		}
	}
	t.Logf("settled %d/%d, kept %d/%d", settled, noisy, kept, edits)
	if noisy == 0 || edits == 0 || settled*100 < noisy*95 || kept*100 < edits*99 {
		t.Error("want at least 95% settled and 99% kept")
	}
}
