package cleanerr

import (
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
	sc.escapesEnd = len(s)
	signs := signsIn(s)
	for _, kind := range setKinds {
		if signs&kind.needs == kind.needs {
			if kind.order(sc); len(sc.spans) > 0 {
				break
			}
		}
	}
	return sc.spans
}

// signs are pairs of bytes without which a message cannot hold a certain kind of set.
type signs uint16

const (
	bracketSign signs = 1 << iota
	braceSign
	commaSign
	objectSign
	semicolonSign
	andSign
	pluralSign
	headingSign
	lineSign
)

var setKinds = [...]struct {
	needs signs
	order func(*scanner)
}{
	{bracketSign, (*scanner).orderBrackets},
	{braceSign | commaSign, (*scanner).orderBraces},
	{pluralSign | commaSign, (*scanner).orderNamedLists},
	{commaSign, (*scanner).orderIntroducedLists},
	{semicolonSign, func(sc *scanner) { sc.orderClauses("; ") }},
	{andSign, func(sc *scanner) { sc.orderClauses(" && ") }},
	{commaSign, func(sc *scanner) { sc.orderClauses(", ") }},
	{objectSign, func(sc *scanner) { sc.orderClauses(",") }},
	{headingSign, (*scanner).orderBullets},
	{lineSign, (*scanner).orderLines},
}

// signsOf holds, for each byte, the signs that it may start in its low half, and those that it may end in its high half.
var signsOf = func() (table [256]uint32) {
	const lowers, uppers = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for sign, pair := range map[signs][2]string{
		bracketSign:   {"[", lowers + uppers + `0123456789"'{[./<`},
		braceSign:     {"{", `"'`},
		commaSign:     {",", " "},
		objectSign:    {",", uppers},
		semicolonSign: {";", " "},
		andSign:       {"&", "&"},
		pluralSign:    {"s", ":"},
		headingSign:   {":", "\n"},
		lineSign:      {"\n", lowers + uppers + ".["},
	} {
		for _, b := range []byte(pair[0]) {
			table[b] |= uint32(sign)
		}
		for _, b := range []byte(pair[1]) {
			table[b] |= uint32(sign) << 16
		}
	}
	return table
}()

func signsIn(s string) signs {
	var found, last uint32
	for ; len(s) >= 8; s = s[8:] {
		a, b, c, d := signsOf[s[0]], signsOf[s[1]], signsOf[s[2]], signsOf[s[3]]
		e, f, g, h := signsOf[s[4]], signsOf[s[5]], signsOf[s[6]], signsOf[s[7]]
		found |= last&(a>>16) | a&(b>>16) | b&(c>>16) | c&(d>>16) | d&(e>>16) | e&(f>>16) | f&(g>>16) | g&(h>>16)
		last = h
	}
	for i := range len(s) {
		next := signsOf[s[i]]
		found, last = found|last&(next>>16), next
	}
	return signs(found)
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
		sc.spans = append(sc.spans, Span{Start: start, End: end, Rule: unorderedRule, Mask: text})
	}
}

// split cuts s[start:end] at each sep outside brackets and quotes where startsPart accepts the text that follows. It
// returns nil if there are too many parts.
func (sc *scanner) split(start, end int, sep string, startsPart func(rest string) bool) []part {
	s, parts := sc.s[:end], sc.parts[:0]
	depth, quoted := 0, false
	for i := start; i < end; i++ {
		switch b := s[i]; {
		case classOf[b]&alnum != 0:
		case b == '"':
			quoted = !quoted
		case quoted:
		case b == '[' || b == '{' || b == '(':
			depth++
		case b == ']' || b == '}' || b == ')':
			depth--
		case b == sep[0] && depth == 0 && i >= start && startsAt(s, i, sep) && startsPart(s[i+len(sep):]):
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

func always(string) bool { return true }
