package masking

import (
	"slices"
	"strconv"
	"strings"
)

var bulletHeadings = vocab(`occurred errors conflicts problems violations failures reasons issues invalid failed`)

// orderBullets orders the bulleted lines under a heading such as multierror's "2 errors occurred:".
func (sc *scanner) orderBullets() {
	s := sc.s
	for i := 0; ; {
		heading := lineEnd(s, i) - 1
		if heading+1 == len(s) {
			return
		}
		if i = heading + len(":\n"); at(s, heading) != ':' && !endsAt(s, heading+1, "failed") {
			continue
		}
		i = skipPrefix(s, i, "\n")
		indent := skip(s, i, space)
		bullet := s[i:skipOne(s, indent, "* ", "- ")]
		// Under this heading an indent is as good as a bullet.
		if bullet == "" || len(bullet) == indent-i && !endsAt(s, heading, "errors occurred") {
			continue
		}
		parts := sc.bulletsAt(i, bullet)
		if sc.lookFrom(heading); len(parts) < maxParts && !sc.isOrdered(parts, true) &&
			(sc.near(9, bulletHeadings) || sc.allReportFailures(parts)) {
			sc.rewriteBullets(heading, parts)
		}
		i = parts[len(parts)-1].end
	}
}

func (sc *scanner) allReportFailures(parts []part) bool {
	return !slices.ContainsFunc(parts, func(p part) bool { return !reportsFailure(sc.text(p)) })
}

// bulletsAt returns the items of the list at i. A line that is indented further belongs to the item above it.
func (sc *scanner) bulletsAt(i int, bullet string) []part {
	s, parts := sc.s, sc.parts[:0]
	indent := skip(bullet, 0, space)
	for ; i < len(s) && len(parts) < maxParts; i = parts[len(parts)-1].end + 1 {
		if startsAt(s, i, bullet) && (len(parts) == 0 || indent < len(bullet) || !is(s, i+indent, space)) {
			parts = append(parts, part{i, lineEnd(s, i)})
		} else if n := skip(s, i, space) - i; n > indent || n > 0 && n == indent {
			parts[len(parts)-1].end = lineEnd(s, i)
		} else {
			break
		}
	}
	return parts
}

// rewriteBullets sorts the items under the heading that ends at heading, and corrects its count if repeats go.
func (sc *scanner) rewriteBullets(heading int, parts []part) {
	const plural, singular = " errors occurred", " error occurred"
	texts := sc.sorted(parts, true)
	start, list := parts[0].start, strings.Join(texts, "\n")
	if countEnd := heading - len(plural); len(texts) < len(parts) && endsAt(sc.s, heading, plural) && is(sc.s, countEnd-1, digit) {
		count := strconv.Itoa(len(texts)) + plural
		if len(texts) == 1 {
			count = "1" + singular
		}
		start, list = skipBack(sc.s, countEnd, digit), count+sc.s[heading:start]+list
	}
	sc.rewrite(start, parts[len(parts)-1].end, list)
}

// startsDiagnostic reports whether the line at i starts one of Terraform's errors, with or without a frame.
func startsDiagnostic(s string, i int) bool { return startsAt(s, skipPrefix(s, i, "│ "), "Error: ") }

// orderDiagnostics orders the paragraphs that each start with "Error: ", as Terraform prints them when it works on
// several resources at once. The last is taken to have as many lines as the first.
func (sc *scanner) orderDiagnostics() {
	s, parts := sc.s, sc.parts[:0]
	for i := 0; i < len(s) && len(parts) < maxParts; i = lineEnd(s, i) + 1 {
		if startsDiagnostic(s, i) {
			parts = append(parts, part{start: i})
		}
	}
	if len(parts) < 2 {
		return
	}
	for i := range len(parts) - 1 {
		parts[i].end = parts[i].start + len(strings.TrimRight(s[parts[i].start:parts[i+1].start], "\r\n╷"))
	}
	last := &parts[len(parts)-1]
	last.end = lineEnd(s, last.start)
	for range strings.Count(sc.text(parts[0]), "\n") {
		last.end = lineEnd(s, min(last.end+1, len(s)))
	}
	last.end = last.start + len(strings.TrimRight(sc.text(*last), "\r\n"))
	for i, p := range parts[1:] {
		if s[parts[i].end:p.start] != s[parts[0].end:parts[1].start] ||
			strings.Count(sc.text(p), "\n") != strings.Count(sc.text(parts[0]), "\n") {
			return
		}
	}
	sc.order(parts, true)
}
