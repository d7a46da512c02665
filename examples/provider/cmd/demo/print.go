package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// width is the longest line, one short of 80 so that no terminal wraps it.
const width = 79

const (
	failuresIntroduction = `
A Crossplane Bucket that S3 denies runs three ways, side by side:
  as is           Crossplane's managed reconciler and its rate limiters
  predicate       the same, with Crossplane's DesiredStateChanged event filter
  statusquo       the same, with mgr = statusquo.Wrap(mgr)
Each way meets these kinds of noise in the error:
`
	failuresConclusion = `
The predicate ends the loop too, whatever the noise. It still writes on every
retry, and it hides all status changes from the controller.
`
	busyLoopsIntroduction = `
Next come loops in which nothing fails, and which that predicate would not end:
`
	busyLoopsConclusion = `
Under statusquo each restamp's event waits twice as long as the one before.
The perpetual diff is slowed to two updates a minute, and named in the log.
`
	handlerIntroduction = `
Last, a client-go handler with no retry of its own. Only the event of its
failed status makes it try again. S3 denies access for %v, and the handler
runs as is and with cfg = statusquo.WrapConfig(cfg):
`
	handlerConclusion = `
Under statusquo a new request id is written late, and later each time. The
event of that write is the retry, so the handler backs off and still recovers.
`
)

func printIntroduction(w io.Writer, text string, scenarios []scenario) {
	fmt.Fprint(w, text)
	for _, s := range scenarios {
		fmt.Fprintf(w, "  %-16s%s\n", s.name, s.about)
	}
}

func printProgressHeader(w io.Writer, runs []*run) {
	names, variants := fmt.Sprintf("%-10s", "Reconciles"), fmt.Sprintf("%-10s", "so far")
	for i, r := range runs {
		if i == 0 || r.scenario.name != runs[i-1].scenario.name {
			names = fmt.Sprintf("%-*s%s:", len(variants)+11-len(r.variant), names, r.scenario.name)
		}
		variants += fmt.Sprintf("%11s", r.variant)
	}
	fmt.Fprintf(w, "\n%s\n%s\n", names, variants)
}

func printProgress(w io.Writer, elapsed time.Duration, counted []counts) {
	fmt.Fprintf(w, "%6v    ", elapsed)
	for _, c := range counted {
		fmt.Fprintf(w, "%11d", c.reconciles)
	}
	fmt.Fprintln(w)
}

func printTable(w io.Writer, t timing, runs []*run, counted []counts) {
	const row = "  %-16s%-10s%11v%9v%11v%18v\n"
	fmt.Fprintf(w, "\nIn %v, after the first %v:\n", t.window, t.warmUp)
	fmt.Fprintf(w, row, "", "", "", "cloud", "status", "resourceVersion")
	fmt.Fprintf(w, row, "loop", "run", "reconciles", "calls", "requests", "changes")
	for i, r := range runs {
		c := counted[i]
		fmt.Fprintf(w, row, r.scenario.name, r.variant, c.reconciles, c.cloudCalls, c.statusRequests, c.versions)
	}
}

func printCondition(w io.Writer, c xpv2.Condition) {
	fmt.Fprintf(w, "\nThe condition stored under statusquo keeps the original text:\n  %s=%s (%s)\n", c.Type, c.Status, c.Reason)
	for _, line := range wrap(c.Message, width-2) {
		fmt.Fprintln(w, " ", line)
	}
}

func printReady(w io.Writer, r *run, after time.Duration) {
	fmt.Fprintf(w, "  %-16sReady=True after %.1fs\n", r.scenario.name, after.Seconds())
}

// wrap breaks text at spaces into lines of at most limit bytes. A longer word
// gets a line to itself.
func wrap(text string, limit int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= limit {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
