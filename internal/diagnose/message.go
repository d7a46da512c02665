package diagnose

import (
	"slices"
	"strings"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/fieldpath"
)

// isText reports whether the field holds words for people. Outside a message,
// that takes known noise within other text: an id on its own is data.
func (f *field) isText() bool {
	return f.changes.mostly(func(change fieldpath.Change) bool {
		_, now, ok := texts(change)
		return ok && (f.isMessage() || f.isMasked(change) && strings.Contains(now, " "))
	})
}

func (f *field) isMasked(change fieldpath.Change) bool {
	old, now, ok := texts(change)
	return ok && f.cleaner.Equal(old, now)
}

func (f *field) noisy() Finding {
	if !f.changes.mostly(f.isMasked) {
		return f.unknownNoise()
	}
	finding := Finding{Diagnosis: NoisyMessage,
		Advice: "The text differs only in noise. Strip that part before writing, or keep the stored text while the rest is the same."}
	for _, change := range f.changes {
		if f.isMasked(change) {
			old, now, _ := texts(change)
			finding.Rules = appendRules(finding.Rules, f.cleaner, old, now)
			finding.Before, finding.After = excerpts(old, now)
		}
	}
	switch {
	case f.isMessage():
		finding.Fix = FixWrap
	case f.inStatus():
		finding.Fix = fixStatus("MessagePaths", f.pattern())
	}
	return finding
}

// appendRules adds the rules that mask something in now that old does not have.
func appendRules(rules []string, cleaner *cleanerr.Cleaner, old, now string) []string {
	oldSpans := cleaner.Explain(old)
	for i, span := range cleaner.Explain(now) {
		steady := i < len(oldSpans) && old[oldSpans[i].Start:oldSpans[i].End] == now[span.Start:span.End]
		if rule := Escape(span.Rule); !steady && !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}

func (f *field) unknownNoise() Finding {
	finding := Finding{Diagnosis: NoisyMessage,
		Advice: "The text differs in a way that no rule masks. Leave the part that varies out of the message, and log it instead."}
	for _, change := range f.changes {
		if old, now, ok := texts(change); ok && !f.isMasked(change) {
			// Known noise would draw the eye from what is left.
			finding.Before, finding.After = excerpts(f.cleaner.String(old), f.cleaner.String(now))
		}
	}
	if rule := f.suggestRule(); rule != "" {
		finding.Fix = fixOption("statusquo.WithCleaner(cleanerr.New(" + rule + "))")
		finding.Advice = "The text differs in a way that no rule masks. If that part is noise, leave it out of the message, or add a rule for it."
	}
	return finding
}
