package cleanerr

import (
	"strconv"
	"strings"
)

var (
	failureWords = vocab(`failed failure error cannot unable invalid missing not no denied refused forbidden required must
		timeout timed unknown unsupported exceeded unavailable unauthorized unreachable`)
	// narrativeWords start the lines of a log, a trace or a report, which are in order for a reason.
	narrativeWords = vocab(`at caused file from in on with npm remote fatal warning warn hint detail info debug note
		goroutine panic exit status stdout stderr code retrying step see usage nginx please`)
)

// reportsFailure reports whether text holds a word of failure.
func reportsFailure(text string) bool {
	text = text[:min(len(text), reach)]
	for i := 0; i < len(text); i++ {
		if end := skip(text, i, letter); end > i {
			if failureWords.words.has(dictionary.lookup(text[i:end])) {
				return true
			}
			i = end
		}
	}
	return false
}

// orderClauses orders errors that were joined on one line, if they are worded alike.
func (sc *scanner) orderClauses() {
	s := sc.s
	for _, sep := range [...]string{"; ", " && ", ", "} {
		mark := len(sep) - 2 // a byte of sep that is not a space
		for i := indexFrom(s, 0, sep[mark]); i < len(s); {
			first, last, end := i, -1, lineEnd(s, i)
			for ; i < end; i = indexFrom(s, i+1, sep[mark]) {
				if at(s, i+1) == ' ' && endsAt(s, i+2, sep) {
					last = i - mark
				}
			}
			if last >= 0 && leadOf(s[last+len(sep):end]) != "" {
				sc.orderAlike(strings.LastIndexByte(s[:first], '\n')+1, last, end, sep)
			}
		}
		if len(sc.spans) > 0 {
			return
		}
	}
}

func lineEnd(s string, i int) int { return indexFrom(s, i, '\n') }

// orderAlike orders the parts of s[start:end] that start as the one after the last sep does. The first may follow the
// text that wraps them all: "cannot sync: pod a is bad; pod b is bad".
func (sc *scanner) orderAlike(start, last, end int, sep string) {
	s := sc.s
	for end > last+len(sep) && strings.IndexByte(" \r\n.", s[end-1]) >= 0 {
		end--
	}
	lead := leadOf(s[last+len(sep) : end])
	if lead == "" || !strings.Contains(s[start:last], lead) || lead != anyFieldPath && !readsAsError(s[last+len(sep):end]) {
		return
	}
	alike := func(text string) bool { return startsAlike(text, lead) }

	first := start
	for !alike(s[first:end]) {
		n := strings.Index(s[first:last], ": ")
		if line := strings.IndexByte(s[first:first+max(n, 0)], '\n'); line >= 0 {
			first += line + 1
		} else if n >= 0 {
			first += n + len(": ")
		} else {
			return
		}
	}
	sc.order(sc.split(first, end, sep, alike), true)
}

// anyFieldPath is the lead of errors that start with the path of a field, whichever it is.
const anyFieldPath = "."

// leadOf returns the opening that errors of one kind share with text: its first word, with the space after it. It
// returns "" if text does not start with a word.
func leadOf(text string) string {
	if startsWithFieldPath(text) {
		return anyFieldPath
	}
	end := skip(text, 0, letter)
	if end < 2 || at(text, end) != ' ' {
		return ""
	}
	return text[:end+1]
}

// readsAsError reports whether text is a whole error, and not a scrap of one or a step of a narrative.
func readsAsError(text string) bool {
	return strings.Count(text[:min(len(text), reach)], " ") >= 2 && !startsWithConnective(text) &&
		!narrativeWords.words.has(dictionary.lookup(text[:skip(text, 0, letter)])) && reportsFailure(text)
}

func startsAlike(text, lead string) bool {
	if lead == anyFieldPath {
		return startsWithFieldPath(text)
	}
	return strings.HasPrefix(text, lead)
}

func startsWithFieldPath(text string) bool {
	return skipOne(text, 0, "spec.", ".spec.", "metadata.", "status.", "data.", "data[") > 0
}

// orderLines orders errors that stand one to a line: under bullets, worded alike, or as errors.Join leaves them.
func (sc *scanner) orderLines() {
	if !strings.Contains(sc.s, "\n") {
		return
	}
	if sc.orderBullets(); len(sc.spans) == 0 && !sc.orderJoinedLines() {
		if last := strings.LastIndexByte(strings.TrimRight(sc.s, "\n"), '\n'); last >= 0 {
			sc.orderAlike(0, last, len(sc.s), "\n")
		}
	}
}

// orderJoinedLines orders a message whose every line is a Go error, and reports whether it is such a message.
func (sc *scanner) orderJoinedLines() bool {
	s, parts := sc.s, sc.parts[:0]
	for start := 0; start <= len(s); {
		end := lineEnd(s, start)
		line := s[start:end]
		word := skip(line, 0, letter)
		if len(parts) == maxParts || !is(line, 0, lower) || at(line, word) == ':' || strings.IndexByte(":.\r{[(,", line[len(line)-1]) >= 0 ||
			narrativeWords.words.has(dictionary.lookup(line[:word])) || !reportsFailure(line) {
			return false
		}
		parts = append(parts, part{start, end})
		start = end + 1
	}
	// The first line may hold the text that wraps them all, which must stay in front.
	if lead := leadOf(sc.text(parts[len(parts)-1])); lead != "" && !startsAlike(s, lead) && strings.Contains(sc.text(parts[0]), ": "+strings.TrimSuffix(lead, anyFieldPath)) {
		return false
	}
	sc.order(parts, true)
	return true
}

var bulletHeadings = vocab(`occurred errors conflicts problems violations failures reasons issues invalid failed`)

// orderBullets orders the bulleted lines under a heading such as multierror's "2 errors occurred:".
func (sc *scanner) orderBullets() {
	s := sc.s
	for i := 0; ; {
		heading := lineEnd(s, i) - 1
		if heading+1 == len(s) {
			return
		}
		if i = heading + len(":\n"); at(s, heading) != ':' {
			continue
		}
		i = skipOne(s, i, "\n")
		indent := skip(s, i, space)
		bullet := s[i:skipOne(s, indent, "* ", "- ")]
		if len(bullet) == indent-i {
			continue
		}
		parts := sc.bulletsAt(i, bullet)
		if sc.lookFrom(heading); sc.near(6, bulletHeadings) && len(parts) < maxParts && !sc.isOrdered(parts, true) {
			sc.rewriteBullets(heading, parts)
		}
		i = parts[len(parts)-1].end
	}
}

// bulletsAt returns the items of the list at i. A line that is indented further belongs to the item above it.
func (sc *scanner) bulletsAt(i int, bullet string) []part {
	s, parts := sc.s, sc.parts[:0]
	indent := len(bullet) - len("* ")
	for ; i < len(s) && len(parts) < maxParts; i = parts[len(parts)-1].end + 1 {
		if startsAt(s, i, bullet) {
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
	if countEnd := heading - len(plural); len(texts) < len(parts) && endsAt(sc.s, heading, plural) {
		count := strconv.Itoa(len(texts)) + plural
		if len(texts) == 1 {
			count = "1" + singular
		}
		start, list = skipBack(sc.s, countEnd, digit), count+sc.s[heading:start]+list
	}
	sc.rewrite(start, parts[len(parts)-1].end, list)
}
