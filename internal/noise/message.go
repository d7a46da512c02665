package noise

import (
	"maps"
	"slices"
	"strings"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/masking"
)

// messages compares two messages that are known to differ.
func (c *comparison) messages(at cursor, before, after string) {
	if at.inTransition {
		c.addNews(at)
		return
	}
	after = cutLike(before, after)
	isFailure := at.isFailure(after)
	wasCutFromIt := before == after
	if wasCutFromIt || (isFailure && c.wrapsAgain(after, before)) {
		c.addNoise(at, ClassA, Repetition, nil, nil)
		return
	}
	differences := c.CompareFailures(before, after)
	if !isFailure {
		isTrueCondition := at.inCondition && at.holder["status"] == "True"
		differences = outsideFailure(differences, isTrueCondition)
	}
	if len(differences) == 0 {
		c.addNews(at)
	}
	for _, d := range differences {
		d.Path = at.path
		d.field = at.field
		c.noise = append(c.noise, d)
	}
}

// outsideFailure gives differences the classes that they have in a message
// of success or progress. It returns nil if one of them is news there.
func outsideFailure(differences []Difference, isTrueCondition bool) []Difference {
	for i, d := range differences {
		isPerRequest := d.Rule == "request-id" || d.Rule == "pointer"
		switch {
		case d.Class == ClassB && d.Shape != Order:
			return nil
		case isTrueCondition || !isPerRequest:
			differences[i].Class = ClassC
		}
	}
	return differences
}

// wrapsAgain reports whether message is stored with the very text around it that stored already has around its
// own predecessor. That happens when an error quotes the object's last message, and it says nothing new.
func (r *Rules) wrapsAgain(message, stored string) bool {
	// Less than this could be a count or a progress bar.
	const minWrapping = 8
	if r.Exact || stored == "" {
		return false
	}
	if len(message) < len(stored)+minWrapping || !strings.Contains(message, stored) {
		return false
	}
	message = r.masks().Certain(message)
	stored = r.masks().Certain(stored)
	at := strings.LastIndex(message, stored)
	if at < 0 {
		return false
	}
	prefix := message[:at]
	suffix := message[at+len(stored):]
	return len(prefix)+len(suffix) <= len(stored) && strings.HasPrefix(stored, prefix) && strings.HasSuffix(stored, suffix)
}

// CompareFailures returns the noise in which two messages of a failure differ: class A for certain masks, and class B
// for the rest. The differences have no path. It returns nil if the messages are equal, or if they differ in news.
func (r *Rules) CompareFailures(before, after string) []Difference {
	oldText, oldSpans := r.masks().ExplainCertain(before)
	newText, newSpans := r.masks().ExplainCertain(after)
	var differences []Difference
	if oldText != newText {
		differences = comparePieces(r.masks(), oldText, newText)
		if differences == nil {
			return nil
		}
	}
	from := valuesByRule(before, oldSpans)
	to := valuesByRule(after, newSpans)
	for _, rule := range slices.Sorted(maps.Keys(to)) {
		if from[rule] != to[rule] {
			differences = append(differences, Difference{
				Class: ClassA, Shape: MaskedText, Rule: rule,
				within: jsontree.HashString(rule), from: from[rule], to: to[rule],
			})
		}
	}
	return differences
}

// valuesByRule returns a digest of what each rule masks in s.
func valuesByRule(s string, spans []masking.Span) map[string]jsontree.Digest {
	values := map[string]jsontree.Digest{}
	for _, span := range spans {
		values[span.Rule] = values[span.Rule].Then(jsontree.HashString(s[span.Start:span.End]))
	}
	return values
}
