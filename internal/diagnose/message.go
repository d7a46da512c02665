package diagnose

import (
	"slices"
	"strings"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/noise"
)

// isText reports whether the field holds words for people. Outside a message,
// that takes known noise within other text: an id on its own is data.
func (f *field) isText() bool {
	return f.changes.mostly(func(change fieldpath.Change) bool {
		_, now, ok := texts(change)
		return ok && (f.isMessage() || (isMasked(change) && strings.Contains(now, " ")))
	})
}

// isMasked reports whether rules, certain or doubtful, mask all that a change changes.
func isMasked(change fieldpath.Change) bool {
	old, now, ok := texts(change)
	return ok && cleanerr.Equal(old, now)
}

// noisy returns a finding with the rules that mask the noise, if any do, and samples of it.
func (f *field) noisy() Finding {
	finding := Finding{Diagnosis: NoisyMessage}
	masked := f.changes.mostly(isMasked)
	switch {
	case masked:
		finding.Advice = "The text differs only in noise. Strip that part before writing, or keep the stored text while the rest is the same."
	case f.noiseUnder(new(noise.Rules)) != news:
		finding.Advice = "The text differs only in ids, addresses or their order. Leave those out of the message, or sort them."
	default:
		finding.Advice = "The text differs in a way that no rule masks. Leave the part that varies out of the message, and log it instead."
	}
	for _, change := range f.changes {
		old, now, ok := texts(change)
		switch {
		case !ok || isMasked(change) != masked:
		case masked:
			finding.Rules = appendRules(finding.Rules, old, now)
			finding.Before, finding.After = excerpts(old, now)
		default:
			// Known noise would draw the eye from what is left.
			finding.Before, finding.After = excerpts(cleanerr.String(old), cleanerr.String(now))
		}
	}
	return finding
}

// appendRules adds the rules that mask something in now that old does not have.
func appendRules(rules []string, old, now string) []string {
	oldSpans := cleanerr.Explain(old)
	for i, span := range cleanerr.Explain(now) {
		steady := i < len(oldSpans) && old[oldSpans[i].Start:oldSpans[i].End] == now[span.Start:span.End]
		if !steady && !slices.Contains(rules, span.Rule) {
			rules = append(rules, span.Rule)
		}
	}
	return rules
}

// isFailure reports whether the field is the message of a failure. It asks how a
// changing time in the text would be classed, since that is class A only in a failure.
func (f *field) isFailure() bool {
	_, text, _ := texts(f.changes.last())
	probe := *f
	probe.changes = series{{Path: f.changes.last().Path, Old: text + " at 2001-01-01T00:00:01Z", New: text + " at 2001-01-01T00:00:02Z"}}
	return probe.noiseUnder(new(noise.Rules)) == noise.ClassA
}
