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
	if before == after || (isFailure && c.wrapsAgain(after, before)) {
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
	if r.Exact || stored == "" || len(message) < len(stored)+minWrapping || !strings.Contains(message, stored) {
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
		if differences = compareTokens(r.masks(), oldText, newText); differences == nil {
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

func valuesByRule(s string, spans []masking.Span) map[string]jsontree.Digest {
	values := map[string]jsontree.Digest{}
	for _, span := range spans {
		values[span.Rule] = values[span.Rule].Then(jsontree.HashString(s[span.Start:span.End]))
	}
	return values
}

// compareTokens returns the differences of class B between two messages that have
// had their certain masks applied, or nil if they differ in anything else.
func compareTokens(cleaner *masking.Cleaner, before, after string) []Difference {
	a := tokenizeWith(cleaner, before)
	b := tokenizeWith(cleaner, after)
	if len(a) != len(b) {
		return nil
	}
	// If one of two ids looks random, both count as random, as long as the messages run side by side.
	for i := 0; i < len(a) && looksAlike(a[i], b[i]); i++ {
		if a[i].text != b[i].text && a[i].shape != b[i].shape {
			a[i].makeID()
			b[i].makeID()
		}
	}
	inA := volatileTexts(a)
	inB := volatileTexts(b)
	inPlace := slices.EqualFunc(a, b, func(old, now token) bool {
		// An id that the other message has elsewhere has moved, and so is not random.
		hasMoved := now.isID() && (inB[old.text] || inA[now.text])
		return old.text == now.text || (old.isVolatile() && old.sort() == now.sort() && !hasMoved)
	})
	if inPlace {
		differs := func(i int) bool { return a[i].text != b[i].text }
		return byPlace(takeOut(slices.Clone(a), differs), takeOut(slices.Clone(b), differs))
	}

	gone := takeOut(a, func(i int) bool { return !inB[a[i].text] })
	come := takeOut(b, func(i int) bool { return !inA[b[i].text] })
	if !cleaner.MayReorder(after) || bagOf(a) != bagOf(b) {
		return nil
	}
	// The masking rules know some lists by their wording.
	if !isReordering(a, b) && cleaner.String(before) != cleaner.String(after) {
		return nil
	}
	return append(byPlace(gone, come), Difference{Class: ClassB, Shape: Order, from: digestOf(a), to: digestOf(b)})
}

// looksAlike reports whether two tokens are the same, or two values of one sort.
func looksAlike(a, b token) bool {
	switch {
	case a.text == b.text:
		return true
	case a.isVolatile() && b.isVolatile():
		return a.sort() == b.sort()
	case a.isID():
		return mayFollow(a.text, b.text)
	default:
		return b.isID() && mayFollow(b.text, a.text)
	}
}

func volatileTexts(tokens []token) map[string]bool {
	texts := map[string]bool{}
	for _, t := range tokens {
		if t.isVolatile() {
			texts[t.text] = true
		}
	}
	return texts
}

// takeOut replaces the volatile tokens that have changed by their sort, and returns them with their values in the
// field to. A token's place is the word before it, which stays the same wherever the token's list item goes.
func takeOut(tokens []token, changed func(i int) bool) (taken []Difference) {
	var place jsontree.Digest
	for i, t := range tokens {
		switch {
		case t.isVolatile():
			place = place.Then(jsontree.HashString(t.sort()))
			if changed(i) {
				taken = append(taken, Difference{
					Class: ClassB, Shape: t.shape, Rule: t.rule,
					within: place, to: jsontree.HashString(t.text), isID: t.isID(),
				})
				tokens[i].text = " " + t.sort() // No other token starts with a space.
			}
		case isLetter(t.text[0]):
			place = jsontree.HashString(t.text)
		case rank(tokens, i) > 0:
			place = 0
		}
	}
	return taken
}

// byPlace returns one difference for each place. Values that share a place count as one, in a
// place of its own for each number of them, so that one which had stayed starts a new run.
func byPlace(gone, come []Difference) (differences []Difference) {
	type values struct{ from, to, count jsontree.Digest }
	sums := map[jsontree.Digest]*values{}
	for _, d := range come {
		if sums[d.within] == nil {
			sums[d.within] = &values{}
			differences = append(differences, d)
		}
		sums[d.within].to += d.to
		sums[d.within].count++
	}
	for _, d := range gone {
		if sum := sums[d.within]; sum != nil {
			sum.from += d.to
		}
	}
	for i := range differences {
		d := &differences[i]
		sum := sums[d.within]
		d.within = d.within.Then(sum.count)
		d.from = sum.from
		d.to = sum.to
	}
	return differences
}
