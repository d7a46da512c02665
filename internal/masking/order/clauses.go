package order

import (
	"strings"

	"github.com/statusquo/statusquo/internal/masking/token"
)

// sortClauses sorts errors that were joined on one line, if they are worded or built alike.
func (o *Sorter) sortClauses() {
	for _, sep := range [...]string{"; ", " && ", ", ", ","} {
		o.sortClausesAt(sep)
		if o.edits != nil {
			return
		}
	}
}

// sortClausesAt sorts each line whose errors are joined by sep.
func (o *Sorter) sortClausesAt(sep string) {
	// The search leaps to the first byte of sep that is not a space.
	lead := token.Skip(sep, 0, token.Blank)
	mark := sep[lead]
	for i := indexByte(o.s, 0, mark); i < len(o.s); {
		first := i
		end := indexByte(o.s, i, '\n')
		last := -1 // the last sep of the line
		for ; i < end; i = indexByte(o.s, i+1, mark) {
			// A bare comma is too common to part anything but the API server's errors.
			if token.Fits(o.s[:end], i-lead, sep) && (sep != "," || startsWithObject(o.s[i+1:end])) {
				last = i - lead
			}
		}
		if last < 0 {
			continue
		}
		start := strings.LastIndexByte(o.s[:first], '\n') + 1
		if !o.sortAlike(start, last, end, sep) && mark != ',' {
			o.sortParallel(start, last, end, sep)
		}
	}
}

// sortAlike sorts the parts of s[start:end] that open as the one after the last sep does, and reports whether an
// earlier one might. The first may follow the text that wraps them all: "cannot sync: pod a is bad; pod b is bad".
func (o *Sorter) sortAlike(start, last, end int, sep string) bool {
	s, tail := o.s, o.s[last+len(sep):end]
	lead := leadOf(tail)
	isWord := len(lead) > 1 // The other leads are one byte that stands for a kind of opening.
	if lead == "" || !strings.Contains(s[start:last], lead) || (isWord && !isError(tail)) {
		return false
	}
	end = lastPartEnd(s[:end], last+len(sep))
	alike := func(text string) bool {
		if isWord {
			return strings.HasPrefix(text, lead)
		}
		return leadOf(text) == lead
	}

	// Of the places where the first part may start, take the one that agrees longest with the last part.
	first, agreed := -1, -1
	for i, limit := start, last; i < limit; i = nextClause(s[:limit], i) {
		if !alike(s[i:end]) {
			continue
		}
		if first < 0 { // The first part cannot start beyond the next sep.
			limit = index(s, i, sep)
		}
		if n := commonPrefixLen(s[i:last], tail); first < 0 || (isWord && n > agreed) {
			first, agreed = i, n
		}
	}
	if first >= 0 {
		o.sort(o.split(first, end, sep, alike), dropRepeats)
	}
	return true
}

// nextClause returns where the next line starts after i, or the text after the next ": ", '[' or '"', or len(s).
func nextClause(s string, i int) int {
	for ; i < len(s); i++ {
		if token.OneOf(s[i], "\n[\"") || token.Fits(s, i-1, ": ") {
			return i + 1
		}
	}
	return i
}

func commonPrefixLen(a, b string) (n int) {
	for n < min(len(a), len(b), token.Reach) && a[n] == b[n] {
		n++
	}
	return n
}

// sortParallel sorts three or more errors that are worded differently but built alike: each has as many colons as
// the last, which also shows where the first starts.
func (o *Sorter) sortParallel(start, last, end int, sep string) {
	if !strings.Contains(o.s[start:last], sep) || !isError(o.s[last+len(sep):end]) {
		return
	}
	parts := o.split(start, lastPartEnd(o.s[:end], last+len(sep)), sep, always)
	if len(parts) < 3 {
		return
	}
	colons := func(p part) int { return strings.Count(o.textOf(p), ": ") }
	want := colons(parts[len(parts)-1])
	for range colons(parts[0]) - want {
		parts[0].Start = index(o.s, parts[0].Start, ": ") + len(": ")
	}
	for _, p := range parts {
		if !token.Is(o.s, p.Start, token.Lower) || colons(p) != want || !isError(o.textOf(p)) {
			return
		}
	}
	o.sort(parts, dropRepeats)
}
