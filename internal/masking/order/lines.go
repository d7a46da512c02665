package order

import (
	"slices"
	"strconv"
	"strings"

	"github.com/statusquo/statusquo/internal/masking/token"
)

// lineAt returns the line that starts at i, without its line end, and the start of the next.
func (o *Sorter) lineAt(i int) (line part, next int) {
	i = min(i, len(o.s))
	end := indexByte(o.s, i, '\n')
	return part{Start: i, End: i + len(strings.TrimSuffix(o.s[i:end], "\r"))}, end + 1
}

var bulletHeadings = token.NewSet(`occurred errors conflicts problems violations failures reasons issues invalid failed`)

// sortBullets sorts the bulleted lines under a heading such as "2 errors occurred:".
func (o *Sorter) sortBullets() {
	for i := 0; i < len(o.s); {
		var line part
		line, i = o.lineAt(i)
		heading := o.textOf(line)
		if !strings.HasSuffix(heading, ":") && !strings.HasSuffix(heading, "failed") {
			continue
		}
		if blank, next := o.lineAt(i); o.textOf(blank) == "" {
			i = next
		}
		if i >= len(o.s) {
			return
		}
		indent := token.Skip(o.s, i, token.Blank)
		bullet := o.s[i:token.SkipAny(o.s, indent, "* ", "- ")]
		// Under this heading an indent is as good as a bullet.
		counted := strings.HasSuffix(heading, " errors occurred:")
		hasMark := len(bullet) > indent-i
		if bullet == "" || (!hasMark && !counted) {
			continue
		}
		parts := o.bulletsAt(i, bullet)
		_, i = o.lineAt(parts[len(parts)-1].End)
		o.text.Seek(line.End)
		isNoFailure := func(p part) bool { return !reportsFailure(o.textOf(p)) }
		if !o.text.Near(9, bulletHeadings, 0) && slices.ContainsFunc(parts, isNoFailure) {
			continue
		}
		texts := o.sorted(parts, dropRepeats)
		if texts == nil {
			continue
		}
		// If repeats go, the count in the heading follows.
		if len(texts) < len(parts) && token.EndsWith(heading, len(heading), "9 errors occurred:") {
			countEnd := line.Start + len(heading) - len(" occurred:")
			count := strconv.Itoa(len(texts)) + " errors"
			if len(texts) == 1 {
				count = "1 error"
			}
			o.edit(token.SkipBack(o.s, countEnd-len(" errors"), token.Digit), countEnd, count)
		}
		o.edit(parts[0].Start, parts[len(parts)-1].End, o.join(texts, parts))
	}
}

// bulletsAt returns the items of the list at i. A line that is indented further belongs to the item above it.
func (o *Sorter) bulletsAt(i int, bullet string) []part {
	parts, indent := o.room[:0], token.Skip(bullet, 0, token.Blank)
	for i < len(o.s) && len(parts) < maxParts {
		line, next := o.lineAt(i)
		switch n := token.Skip(o.s, i, token.Blank) - i; {
		case len(parts) == 0:
			parts = append(parts, line)
		case o.textOf(line) == "":
			return parts
		case n == indent && strings.HasPrefix(o.s[i:], bullet):
			parts = append(parts, line)
		case n > 0 && n >= indent:
			parts[len(parts)-1].End = line.End
		default:
			return parts
		}
		i = next
	}
	return parts
}

// sortParagraphs sorts the paragraphs that each start with "Error: ", with or without a frame, if they have the same
// number of lines. Tools that work on several things at once print them as they come.
func (o *Sorter) sortParagraphs() {
	s, parts := o.s, o.room[:0]
	for i := 0; i < len(s) && len(parts) < maxParts; i = indexByte(s, i, '\n') + 1 {
		if token.StartsWith(s, i, "Error: ", "│ Error: ") {
			parts = append(parts, part{Start: i})
		}
	}
	if len(parts) < 2 {
		return
	}
	lines := func(p part) int { return strings.Count(s[p.Start:p.End], "\n") }
	endAt := func(p *part, end int) { p.End = p.Start + len(strings.TrimRight(s[p.Start:end], " \r\n╷")) }
	for i := range len(parts) - 1 {
		endAt(&parts[i], parts[i+1].Start)
	}
	// Nothing marks the end of the last, so it is taken to be as long as the first.
	end := parts[len(parts)-1].Start
	for range lines(parts[0]) + 1 {
		end = indexByte(s, end+1, '\n')
	}
	endAt(&parts[len(parts)-1], end)
	if !slices.ContainsFunc(parts, func(p part) bool { return lines(p) != lines(parts[0]) }) {
		o.sort(parts, dropRepeats)
	}
}

// sortLines sorts errors that stand one to a line: as errors.Join leaves them, or worded alike.
func (o *Sorter) sortLines() {
	text := strings.TrimRight(o.s, " \t\r\n")
	if last := strings.LastIndexByte(text, '\n'); last >= 0 && !o.sortJoined(len(text)) {
		o.sortAlike(0, last, len(o.s), "\n")
	}
}

// sortJoined sorts s[:end] if its every line is a Go error, and reports whether that is so.
func (o *Sorter) sortJoined(end int) bool {
	parts := o.room[:0]
	for i := 0; i < end; {
		var line part
		line, i = o.lineAt(i)
		if len(parts) == maxParts || !isGoError(o.textOf(line)) {
			return false
		}
		parts = append(parts, line)
	}
	// The first line may hold the text that wraps them all, which must stay in front.
	lead := leadOf(o.textOf(parts[len(parts)-1]))
	opensOtherwise := lead != "" && leadOf(o.s) != lead
	if opensOtherwise && strings.Contains(o.textOf(parts[0]), ": "+strings.TrimSuffix(lead, anyFieldPath)) {
		return false
	}
	o.sort(parts, dropRepeats)
	return true
}
