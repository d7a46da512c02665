package statusquotest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/statusquo/statusquo/cleanerr"
)

// A Corpus checks error messages that are kept in golden files. The zero Corpus checks them with the default rules.
//
// A golden file is UTF-8 text, with or without a byte order mark and with either line ending:
//
//	format: 1
//
//	# Comments and blank lines are ignored.
//	case: access denied
//	same: 403 denied, request id: 7Q2M4X9K1B
//	same: 403 denied, request id: A8C3Z5N6W0
//	different: 404 not found, request id: 7Q2M4X9K1B
//	cleaned: 403 denied, request id: <request-id>
//
// Every "same" message of a case must clean to its "cleaned" text, and no "different" one may. A message runs to the
// end of its line, and goes on with a new line for each line after it that starts with "| ". For other control
// characters, write the key as "same-quoted" and so on, and the message as a Go string literal.
//
// A file may also hold sequences, which pin which of one object's tries a status writer defers:
//
//	sequence: a new instance on each try
//	written: instance i-0c81f27a5be3d9046 failed
//	written: instance i-07e5b90d1c4a8f362 failed
//	written: instance i-0a3d68c2f70b51e94 failed
//	skipped: instance i-0f49e1b7a2d6c0853 failed
//	written: instance i-05b2c7e8d90f3a614 was terminated
//
// Each line is one try, 10 seconds after the last, and says what must become of it. The messages are those of a Ready
// condition that is False with the reason ReconcileError. A line such as "condition: Ready True Succeeded" sets another
// for the tries after it.
type Corpus struct {
	// Cleaner holds the rules under test. Nil stands for the default rules.
	Cleaner *cleanerr.Cleaner

	// Update rewrites each case's "cleaned" text in place of checking it, and changes nothing else in the file. It
	// does not excuse a "same" or a "different" message, or a try. This package defines no flag: set Update from your own.
	Update bool
}

// Assert checks every case in the files that match pattern, as [filepath.Glob] reads it. It reports each fault through
// t.Errorf with its file and line, and goes on to the next. No file, a file without cases and a malformed file are
// faults too.
//
// Masks may change between releases of this module. That changes "cleaned" texts, so update them after an upgrade.
// If a "same" message no longer settles, add a rule with [cleanerr.WithPattern], or remove the message.
func (c Corpus) Assert(t testing.TB, pattern string) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil {
		t.Errorf("statusquotest: pattern %q: %v", pattern, err)
	} else if len(paths) == 0 {
		t.Errorf("statusquotest: no golden file matches %q", pattern)
	}
	for _, path := range paths {
		for _, fault := range c.checkFile(path) {
			t.Errorf("%v", fault)
		}
	}
}

func (c Corpus) checkFile(path string) (faults []error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return []error{err}
	}
	file, err := parseCorpus(string(data))
	if err != nil {
		return []error{fmt.Errorf("%s:%w", path, err)}
	}
	for _, cs := range file.cases {
		check := c.checkCase
		if cs.isSequence {
			check = c.checkSequence
		}
		for _, fault := range check(cs) {
			faults = append(faults, fmt.Errorf("%s:%w", path, fault))
		}
	}
	if c.Update {
		if updated := file.withCleaned(c.Cleaner.String); updated != string(data) {
			if err := os.WriteFile(path, []byte(updated), 0o644); err != nil {
				faults = append(faults, err)
			}
		}
	}
	return faults
}

func (c Corpus) checkCase(cs *corpusCase) (faults []error) {
	fault := func(line int, format string, args ...any) {
		faults = append(faults, errorAtLine(line, "case %q: %s", cs.name, fmt.Sprintf(format, args...)))
	}
	first := cs.same[0]
	cleaned := c.Cleaner.String(first.text)
	for _, m := range cs.same[1:] {
		if diff := cmp.Diff(cleaned, c.Cleaner.String(m.text)); diff != "" {
			fault(m.line, "noise is left, so this differs from line %d after cleaning. Update cannot fix that: "+
				"add a rule for the noise with cleanerr.WithPattern, or remove this line (-that +this):\n%s", first.line, diff)
		}
	}
	for _, m := range cs.different {
		if c.Cleaner.String(m.text) == cleaned {
			fault(m.line, "a cause is lost, so this equals line %d after cleaning (-that +this):\n%s%s",
				first.line, cmp.Diff(first.text, m.text), c.describeMasks(m.text))
		}
	}
	switch {
	case c.Update:
	case cs.cleaned == nil:
		fault(cs.line, "it has no \"cleaned\" line; run the test with Corpus.Update set to add one")
	case cs.cleaned.text != cleaned:
		fault(cs.cleaned.line, "the cleaned text has changed; if that is right, run the test with Corpus.Update set (-want +got):\n%s",
			cmp.Diff(cs.cleaned.text, cleaned))
	}
	return faults
}

func (c Corpus) describeMasks(text string) string {
	var b strings.Builder
	for _, span := range c.Cleaner.Explain(text) {
		fmt.Fprintf(&b, "rule %q replaced %q\n", span.Rule, text[span.Start:span.End])
	}
	return b.String()
}
