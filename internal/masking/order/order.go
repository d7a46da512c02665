// Package order finds the lists in a message whose order means nothing, and sorts them.
//
// Only what is plainly a set is sorted: a Go map, a list under a name such as "volumes", or several errors that are
// worded or laid out alike. A command line or a stack trace keeps its order.
package order

import (
	"slices"
	"strings"

	"github.com/statusquo/statusquo/internal/masking/token"
)

// An Edit replaces a stretch of a message with Text.
type Edit struct {
	token.Range
	Text string
}

// maxParts is the size of the largest set that is sorted. The bound keeps the time linear in the message.
const maxParts = 256

// A part is one member of a set.
type part = token.Range

// A Sorter finds the edits for one message at a time. The zero Sorter is ready for use.
type Sorter struct {
	text  *token.Text
	s     string
	edits []Edit
	room  [maxParts]part
}

// Edits returns edits that sort sets in t. They are in order and do not overlap.
// Inner sets come first, since their order decides that of the sets around them: call it again on the result until
// it returns nothing.
func (o *Sorter) Edits(t *token.Text) []Edit {
	o.text = t
	o.s = t.S
	o.edits = nil
	steps := inLine
	if strings.Contains(o.s, "\n") {
		steps = acrossLines
	}
	for _, step := range steps {
		step(o)
		if o.edits != nil {
			break
		}
	}
	return o.edits
}

// Each step sorts one kind of set. Most messages have one line, and are spared the steps that need more.
var (
	inLine      = []func(*Sorter){(*Sorter).sortBracketed, (*Sorter).sortNames, (*Sorter).sortClauses}
	acrossLines = append(slices.Clip(inLine), (*Sorter).sortBullets, (*Sorter).sortParagraphs, (*Sorter).sortLines)
)

// textOf returns the text of p, less any blanks at its end.
func (o *Sorter) textOf(p part) string { return strings.TrimRight(o.s[p.Start:p.End], " \t") }

// repeats says what becomes of a part that is the same as another: a repeated error says nothing new, but a repeated
// value may.
type repeats bool

const (
	keepRepeats repeats = false
	dropRepeats repeats = true
)

// sorted returns the texts of parts in order, or nil if they are in order as they stand.
func (o *Sorter) sorted(parts []part, r repeats) []string {
	if len(parts) < 2 || len(parts) == maxParts || o.inOrder(parts, r) {
		return nil
	}
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = o.textOf(p)
	}
	slices.Sort(texts)
	if r == dropRepeats {
		return slices.Compact(texts)
	}
	return texts
}

// inOrder reports whether parts are sorted, with no blanks to trim and no repeats to drop.
func (o *Sorter) inOrder(parts []part, r repeats) bool {
	prev := ""
	for i, p := range parts {
		text := o.textOf(p)
		isRepeat := i > 0 && text == prev && r == dropRepeats
		if text < prev || isRepeat || len(text) < p.Len() {
			return false
		}
		prev = text
	}
	return true
}

// join puts texts in the places of parts, whose separators stay where they are.
func (o *Sorter) join(texts []string, parts []part) string {
	var b strings.Builder
	for i, text := range texts {
		if i > 0 {
			b.WriteString(o.s[parts[i-1].End:parts[i].Start])
		}
		b.WriteString(text)
	}
	return b.String()
}

func (o *Sorter) sort(parts []part, r repeats) {
	if texts := o.sorted(parts, r); texts != nil {
		o.edit(parts[0].Start, parts[len(parts)-1].End, o.join(texts, parts))
	}
}

// edit adds an edit, unless it would overlap the last.
func (o *Sorter) edit(start, end int, text string) {
	if len(o.edits) == 0 || o.edits[len(o.edits)-1].End <= start {
		o.edits = append(o.edits, Edit{token.Range{Start: start, End: end}, text})
	}
}

// split cuts s[start:end] at each sep outside brackets and quotes where startsPart accepts the text that follows. It
// returns nil if the brackets do not balance or there are too many parts.
func (o *Sorter) split(start, end int, sep string, startsPart func(rest string) bool) []part {
	s, parts := o.s[:end], o.room[:0]
	depth, quoted := 0, false
	for i := start; i < end; i++ {
		switch b := s[i]; {
		case b == '"':
			quoted = !quoted
		case quoted:
		case nesting[b] != 0:
			depth += int(nesting[b])
		case b != sep[0] || depth != 0 || i < start: // The last sep may not have ended yet.
		case strings.HasPrefix(s[i:], sep) && startsPart(s[i+len(sep):]):
			if len(parts) == maxParts-1 {
				return nil
			}
			p := part{Start: start, End: i}
			if sep == "\n" && strings.HasSuffix(s[start:i], "\r") {
				p.End--
			}
			parts = append(parts, p)
			start = i + len(sep)
		}
	}
	if depth != 0 || quoted {
		return nil
	}
	return append(parts, part{Start: start, End: end})
}

// nesting says how each byte changes the depth of brackets.
var nesting = [256]int8{'(': 1, '[': 1, '{': 1, ')': -1, ']': -1, '}': -1}

func always(string) bool { return true }

// index returns the offset of the first sub in s from i on, or len(s).
func index(s string, i int, sub string) int {
	if n := strings.Index(s[min(i, len(s)):], sub); n >= 0 {
		return i + n
	}
	return len(s)
}

// indexByte is like index for one byte.
func indexByte(s string, i int, b byte) int {
	if n := strings.IndexByte(s[min(i, len(s)):], b); n >= 0 {
		return i + n
	}
	return len(s)
}

// head returns s up to the first sep, looking no further than [token.Reach].
func head(s, sep string) string {
	before, _, _ := strings.Cut(s[:min(len(s), token.Reach)], sep)
	return before
}

// lastPartEnd returns the end of the last part of a set, which starts at start: where the brackets or the quotes close
// that were open there, or else the end of the line. A full stop ends them all, and is left out.
func lastPartEnd(s string, start int) int {
	depth, quoted := 0, false
	i := start
	for ; i < len(s) && s[i] != '\n'; i++ {
		if s[i] == '"' {
			opens := token.OneOf(token.At(s, i-1), " \t:=#>\"'`\\([{</,;") || token.Is(s, i+1, token.Alnum)
			if !quoted && !opens {
				break
			}
			quoted = !quoted
		}
		if !quoted {
			depth += int(nesting[s[i]])
		}
		if depth < 0 {
			break
		}
	}
	return start + len(strings.TrimRight(s[start:i], " \t\r."))
}
