package diagnose

import (
	"slices"
	"strings"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/masking"
	"github.com/statusquo/statusquo/internal/normalize"
	"github.com/statusquo/statusquo/internal/normalize/learn"
)

// isText reports whether the field holds words for people. Outside a message,
// that takes known noise within other text: an id on its own is data.
func (f *field) isText() bool {
	return f.changes.mostly(func(change fieldpath.Change) bool {
		_, now, ok := texts(change)
		return ok && (f.isMessage() || f.isMasked(change) && strings.Contains(now, " "))
	})
}

// isMasked reports whether rules, certain or doubtful, mask all that a change changes.
func (f *field) isMasked(change fieldpath.Change) bool {
	old, now, ok := texts(change)
	return ok && f.cleaner.Equal(old, now)
}

// certain returns text as the status writer compares it before it has learnt anything.
func (f *field) certain(text string) string { return (*masking.Cleaner)(f.cleaner).Certain(text) }

func (f *field) noisy() Finding {
	finding := f.describeNoise()
	switch {
	case !f.inStatus():
	case f.changes.mostly(f.isSkippedAtOnce) || f.isLearnt():
		if finding.Fix = FixWrap; !f.isMessage() {
			finding.Fix = fixStatus("MessagePaths", f.pattern())
		}
		if len(finding.Rules) == 0 {
			finding.Advice = "The failure's text differs only in random ids. Leave them out of the message; Wrap learns them after three tries."
		}
	case f.isMessage() && !f.countsInText():
		if rule := f.suggestRule(); rule != "" {
			finding.Fix = fixOption("statusquo.WithCleaner(cleanerr.New(" + rule + "))")
			finding.Advice = "The part that differs may name something. If it is noise, leave it out of the message, or add a rule for it."
		}
	}
	return finding
}

// describeNoise returns a finding with the rules that mask the noise, if any do, and samples of it.
func (f *field) describeNoise() Finding {
	masked := f.changes.mostly(f.isMasked)
	finding := Finding{Diagnosis: NoisyMessage,
		Advice: "The text differs in a way that no rule masks. Leave the part that varies out of the message, and log it instead."}
	if masked {
		finding.Advice = "The text differs only in noise. Strip that part before writing, or keep the stored text while the rest is the same."
	}
	for _, change := range f.changes {
		old, now, ok := texts(change)
		switch {
		case !ok || f.isMasked(change) != masked:
		case masked:
			finding.Rules = appendRules(finding.Rules, f.cleaner, old, now)
			finding.Before, finding.After = excerpts(old, now)
		default:
			// Known noise would draw the eye from what is left.
			finding.Before, finding.After = excerpts(f.cleaner.String(old), f.cleaner.String(now))
		}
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

func (f *field) isSkippedAtOnce(change fieldpath.Change) bool {
	old, now, ok := texts(change)
	return ok && f.certain(old) == f.certain(now)
}

// isLearnt reports whether the status writer, given these changes, would have
// come to take them for noise.
func (f *field) isLearnt() bool {
	if !f.failing {
		return false
	}
	var template learn.Template
	for i, change := range f.changes {
		old, now, _ := texts(change)
		if template.Observe(learn.Compare((*masking.Cleaner)(f.cleaner), f.certain(old), f.certain(now)), uint32(i+1)) {
			return true
		}
	}
	return false
}

// reportsFailure reports whether the value at a path of object is a text that tells of a failure.
func reportsFailure(object jsontree.Object, path fieldpath.Path, value any) bool {
	text, ok := value.(string)
	if !ok || path[0].Name != "status" {
		return false
	}
	rules := normalize.Rules{Messages: fieldpath.Patterns{path}}
	for _, message := range rules.MessagesIn(object) {
		if message.Text == text && message.IsFailure {
			return true
		}
	}
	return false
}
