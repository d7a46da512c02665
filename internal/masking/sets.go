package masking

import (
	"math/bits"
	"slices"
	"strings"
)

const (
	unorderedRule = "unordered"

	// maxParts is the size of the largest set that is put in order. The bound keeps sorting linear in the message.
	maxParts = 256
)

// A part is one member of a set: s[start:end].
type part struct{ start, end int }

// orderSets returns spans that put in order the sets in s. Inner sets come first,
// since their order decides that of the sets around them: those are left to the next pass.
func (sc *scanner) orderSets(s string) []Span {
	sc.reset(s)
	if sc.metEscapeMark {
		sc.escapesEnd = len(s)
	}
	for left := sc.signsIn(s); left != 0 && len(sc.spans) == 0; left &= left - 1 {
		setKinds[bits.TrailingZeros16(uint16(left))](sc)
	}
	return sc.spans
}

// signs are what a message must show to hold a certain kind of set. Few messages hold one, so looking for the signs is
// most of the work.
type signs uint16

const (
	bracketSign   signs = 1 << iota // a bracket with more than one name in it
	quoteSign                       // a comma and a quote
	listSign                        // an introduced name, a comma, and a name that goes on or ends the list
	subjectSign                     // a comma and a qualified name
	semicolonSign                   // these four part clauses
	andSign
	commaSign
	objectSign
	bulletSign
	diagnosticSign
	lineSign
)

// setKinds holds the function that orders the sets of each sign, in the order of the signs' bits.
var setKinds = [...]func(*scanner){
	(*scanner).orderBrackets,
	(*scanner).orderBraces,
	(*scanner).orderLists,
	(*scanner).orderSubjects,
	func(sc *scanner) { sc.orderClauses("; ") },
	func(sc *scanner) { sc.orderClauses(" && ") },
	func(sc *scanner) { sc.orderClauses(", ") },
	func(sc *scanner) { sc.orderClauses(",") },
	(*scanner).orderBullets,
	(*scanner).orderDiagnostics,
	(*scanner).orderLines,
}

// signsIn leaps between the marks of each sign, which is faster than a look at every byte.
func (sc *scanner) signsIn(s string) (found signs) {
	for i := indexFrom(s, 0, '['); i < len(s); i = indexFrom(s, i+1, '[') {
		if i = skipAll(s, i+1, inToken) - 1; at(s, i+1) != ']' {
			found |= bracketSign
			break
		}
	}
	if holdsPair(s, ';', ' ') {
		found |= semicolonSign
	}
	if sc.metEscapeMark && holdsPair(s, '&', '&') {
		found |= andSign
	}
	s = strings.TrimRight(s, "\n")
	comma := indexFrom(s, 0, ',')
	for start := 0; start < len(s); {
		end := lineEnd(s, start)
		for last := -1; ; comma = indexFrom(s, comma+1, ',') {
			if comma >= end {
				if last >= 0 && repeatsLead(s[start:last], s[last+len(", "):end]) {
					found |= commaSign
				}
				break
			}
			if next := at(s, comma+1); next == ' ' {
				found, last = found|listSigns(s, comma), comma
			} else if classOf[next]&upper != 0 && startsWithObject(s[comma+1:end]) {
				found |= objectSign
			}
		}
		if end+1 < len(s) {
			found |= lineSigns(s, end+1)
		} else if start > 0 && (is(s, start, lower) || repeatsLead(s[:start], s[start:end])) {
			found |= lineSign
		}
		start = end + 1
	}
	return found
}

// repeatsLead reports whether the opening of tail, the last clause of a line, is also in the text before it.
func repeatsLead(before, tail string) bool {
	lead := leadOf(tail)
	return lead != "" && strings.Contains(before, lead)
}

// listSigns returns the signs that the text after a comma and a space gives.
func listSigns(s string, comma int) (found signs) {
	start := comma + len(", ")
	end := skip(s, start, inToken)
	switch next := at(s, end); {
	case end == start && gapOf[next] == gapQuote:
		found, end = quoteSign, itemEnd(s, start)
	case end == start, next == ' ', next == '=', startsAt(s, end, ": "):
		return 0 // prose, or a key
	case joinsName[next]:
		if end = itemEnd(s, start); startsWithQualifiedName(s[start:]) {
			found = subjectSign
		}
	}
	if end > start && (at(s, end) == ',' || endsList(at(s, end))) && listStart(s, comma) >= 0 {
		found |= listSign
	}
	return found
}

// lineSigns returns the signs that the line at start gives, which is not the first.
func lineSigns(s string, start int) (found signs) {
	if at(s, start-2) == ':' || at(s, start-2) == 'd' && endsAt(s, start-1, "failed") {
		if bullet := skip(s, skipPrefix(s, start, "\n"), space); fits(s, bullet, "* ") || fits(s, bullet, "- ") ||
			endsAt(s, start, "occurred:\n") {
			found = bulletSign
		}
	}
	if startsDiagnostic(s, start) {
		found |= diagnosticSign
	}
	return found
}

func endsList(b byte) bool { return b == 0 || b == '\n' || b == '.' || b == ';' || b == ')' }

func holdsPair(s string, first, second byte) bool {
	for i := indexFrom(s, 0, first); i < len(s); i = indexFrom(s, i+1, first) {
		if at(s, i+1) == second {
			return true
		}
	}
	return false
}

// isOrdered reports whether parts are sorted already and, if repeats matter, hold none.
func (sc *scanner) isOrdered(parts []part, dropRepeats bool) bool {
	for i := 1; i < len(parts); i++ {
		if c := strings.Compare(sc.text(parts[i-1]), sc.text(parts[i])); c > 0 || c == 0 && dropRepeats {
			return false
		}
	}
	return true
}

func (sc *scanner) text(p part) string { return sc.s[p.start:p.end] }

// sorted returns the texts of parts in order.
func (sc *scanner) sorted(parts []part, dropRepeats bool) []string {
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = sc.text(p)
	}
	slices.Sort(texts)
	if dropRepeats {
		return slices.Compact(texts)
	}
	return texts
}

// order adds a span that sorts parts, which follow each other with the same separator, unless they are in order.
func (sc *scanner) order(parts []part, dropRepeats bool) {
	if !sc.isOrdered(parts, dropRepeats) {
		sep := sc.s[parts[0].end:parts[1].start]
		sc.rewrite(parts[0].start, parts[len(parts)-1].end, strings.Join(sc.sorted(parts, dropRepeats), sep))
	}
}

// rewrite adds a span, unless it would overlap the last.
func (sc *scanner) rewrite(start, end int, text string) {
	if len(sc.spans) == 0 || sc.spans[len(sc.spans)-1].End <= start {
		sc.addSpan(Span{Start: start, End: end, Rule: unorderedRule, Mask: text})
	}
}

// split cuts s[start:end] at each sep outside brackets and quotes where startsPart accepts the text that follows. It
// returns nil if there are too many parts.
func (sc *scanner) split(start, end int, sep string, startsPart func(rest string) bool) []part {
	s, parts := sc.s[:end], sc.parts[:0]
	depth, quoted := 0, false
	marks := splitMarks[sep[0]]
	for i := nextMark(s, start, marks); i < end; i = nextMark(s, i+1, marks) {
		switch b := s[i]; {
		case b == '"':
			quoted = !quoted
		case quoted:
		case gapOf[b] == gapOpen:
			depth++
		case gapOf[b] == gapClose:
			depth--
		case depth == 0 && i >= start && (len(sep) == 1 || startsAt(s, i, sep)) && startsPart(s[i+len(sep):]):
			if len(parts) == maxParts-1 {
				return nil
			}
			parts = append(parts, part{start, i})
			start = i + len(sep)
		}
	}
	if depth != 0 || quoted {
		return nil
	}
	return append(parts, part{start, end})
}

// nextMark returns the offset from i on of the first byte that has one of marks in splitMarks, or len(s).
func nextMark(s string, i int, marks uint8) int {
	for uint(i) < uint(len(s)) && splitMarks[s[i]]&marks == 0 {
		i++
	}
	return i
}

// splitMarks has a bit for the first byte of each separator, and all bits for quotes and brackets.
var splitMarks = [256]uint8{
	' ': 1, ',': 2, ';': 4, '\n': 8,
	'"': 0xff, '[': 0xff, ']': 0xff, '{': 0xff, '}': 0xff, '(': 0xff, ')': 0xff,
}

func always(string) bool { return true }
