package masking

import "strings"

var (
	failureWords = vocab(`failed failure error cannot unable invalid missing not no denied refused forbidden
		required must timeout timed unknown unsupported exceeded unavailable unauthorized unreachable bad rejected
		unhealthy mismatch illegal unexpected unrecognized undefined duplicate`)
	// narrativeWords start the lines of a log, a trace or a report, which are in order for a reason.
	narrativeWords = vocab(`at caused file from in on with npm remote fatal warning warn hint detail info debug note
		goroutine panic exit status stdout stderr code retrying step see usage nginx please`)
)

// reportsFailure reports whether text holds a word of failure.
func reportsFailure(text string) bool {
	text = text[:min(len(text), reach)]
	for i := 0; i < len(text); i++ {
		if is(text, i, letter) {
			var id wordID
			if id, i = dictionary.read(text, i, letter); failureWords.words.has(id) {
				return true
			}
		}
	}
	return false
}

// orderClauses orders errors that were joined with sep on one line, if they are worded alike.
func (sc *scanner) orderClauses(sep string) {
	s := sc.s
	mark := len(sep) - len(strings.TrimLeft(sep, " ")) // the first byte of sep that is not a space
	for start, i := 0, indexFrom(s, 0, sep[mark]); i < len(s); {
		end, last := lineEnd(s, start), -1
		for ; i < end; i = indexFrom(s, i+1, sep[mark]) {
			if startsAt(s[:end], i-mark, sep) && (sep != "," || startsWithObject(s[i+1:end])) {
				last = i - mark
			}
		}
		if last >= start {
			sc.orderAlike(start, last, end, sep)
		}
		start = end + 1
	}
}

func lineEnd(s string, i int) int { return indexFrom(s, i, '\n') }

// orderAlike orders the parts of s[start:end] that start as the one after the last sep does. The first may follow the
// text that wraps them all: "cannot sync: pod a is bad; pod b is bad".
func (sc *scanner) orderAlike(start, last, end int, sep string) {
	s := sc.s
	tail := s[last+len(sep) : end]
	lead := leadOf(tail)
	if lead == "" || !strings.Contains(s[start:last], lead) || len(lead) > 1 && !readsAsError(tail) {
		if sep[0] != ',' {
			sc.orderParallel(start, last, end, sep)
		}
		return
	}
	end = lastPartEnd(s[:end], last+len(sep))
	alike := func(text string) bool { return startsAlike(text, lead) }

	// Of the places where the first part may start, take the one that agrees longest with the last part.
	first, agreed := -1, -1
	for i, before := start, last; i < before; i = nextClause(s[:before], i) {
		if !alike(s[i:end]) {
			continue
		}
		if n := commonPrefixLen(s[i:last], tail); first < 0 {
			first, agreed, before = i, n, i+strings.Index(s[i:end], sep)
		} else if n > agreed && len(lead) > 1 {
			first, agreed = i, n
		}
	}
	if first >= 0 {
		sc.order(sc.split(first, end, sep, alike), true)
	}
}

// lastPartEnd returns the end of the last part of a set, which starts at i, without the full stop that ends them all.
func lastPartEnd(s string, i int) int {
	return i + len(strings.TrimRight(s[i:clauseEnd(s, i)], " \r\n."))
}

// clauseEnd returns where the brackets or the quotes close that were open at i, or else the end of the line.
func clauseEnd(s string, i int) int {
	for depth, quoted := 0, false; i < len(s) && s[i] != '\n'; i++ {
		switch b := s[i]; {
		case gapOf[b]&(gapOpen|gapClose|gapQuote) == 0:
		case b == '"':
			if !quoted && gapOf[at(s, i-1)]&^gapClose&^gapJoin == 0 && !is(s, i+1, alnum) {
				return i
			}
			quoted = !quoted
		case quoted:
		case b == '[' || b == '{' || b == '(':
			depth++
		case gapOf[b] == gapClose:
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return i
}

// nextClause returns where the next line starts after i, or the text after the next ": ", '[' or '"', or len(s).
func nextClause(s string, i int) int {
	for ; i < len(s); i++ {
		if s[i] == '\n' || s[i] == ' ' && at(s, i-1) == ':' || s[i] == '[' || s[i] == '"' {
			return i + 1
		}
	}
	return i
}

func commonPrefixLen(a, b string) (n int) {
	for n < min(len(a), len(b), reach) && a[n] == b[n] {
		n++
	}
	return n
}

// orderParallel orders three or more errors that are worded differently but built alike: each has as many colons as
// the last, which also shows where the first starts.
func (sc *scanner) orderParallel(start, last, end int, sep string) {
	s := sc.s
	if !is(s, last+len(sep), lower) || !strings.Contains(s[start:last], sep) || !readsAsError(s[last+len(sep):end]) {
		return
	}
	parts := sc.split(start, lastPartEnd(s[:end], last+len(sep)), sep, always)
	if len(parts) < 3 {
		return
	}
	colons := strings.Count(sc.text(parts[len(parts)-1]), ": ")
	for extra := strings.Count(sc.text(parts[0]), ": ") - colons; extra > 0; extra-- {
		parts[0].start += strings.Index(sc.text(parts[0]), ": ") + len(": ")
	}
	for _, p := range parts {
		if text := sc.text(p); !is(text, 0, lower) || strings.Count(text, ": ") != colons || !readsAsError(text) {
			return
		}
	}
	sc.order(parts, true)
}

// These are the leads of errors that start with the path of a field, a "[tag] " or a Kubernetes object,
// whichever it is.
const (
	anyFieldPath = "."
	anyTag       = "["
	anyObject    = `"`
)

// minCodeLen is the length from which a word before a colon is an error's code, and not a key such as "Message".
const minCodeLen = 12

// leadOf returns the opening that errors of one kind share with text: its first word or its code, with the byte after
// it. It returns "" if text starts with neither.
func leadOf(text string) string {
	end := skip(text, 0, letter)
	switch next := at(text, end); {
	case (next == '.' || next == '[') && startsWithFieldPath(text):
		return anyFieldPath
	case end == 0 && startsWithTag(text):
		return anyTag
	case (next != ' ' && next != ':' || at(text, end+1) == '"') && startsWithObject(text):
		return anyObject
	}
	if end < 2 || at(text, end) != ' ' && (end < minCodeLen || !is(text, 0, upper) || !startsAt(text, end, ": ")) {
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
	switch lead {
	case anyFieldPath:
		return startsWithFieldPath(text)
	case anyObject:
		return startsWithObject(text)
	case anyTag:
		return startsWithTag(text)
	}
	return strings.HasPrefix(text, lead)
}

// startsWithTag reports whether text starts with the name of a policy in brackets, and not with a log level.
func startsWithTag(text string) bool {
	if at(text, 0) != '[' {
		return false
	}
	end := skip(text, 1, lower|digit|joiner)
	return is(text, 1, lower) && startsAt(text, end, "] ") && strings.Contains(text[:end], "-")
}

// startsWithObject reports whether text starts as the API server's errors do: Deployment.apps "web" is invalid.
func startsWithObject(text string) bool {
	if !is(text, 0, upper) {
		return false
	}
	kind := itemEnd(text, 0)
	return startsAt(text, kind, ` "`) && startsAt(text, itemEnd(text, kind+1), " is ")
}

func startsWithFieldPath(text string) bool {
	return is(text, 0, lower) && skipOne(text, 0, "spec.", "metadata.", "status.", "data.", "data[") > 0 || startsAt(text, 0, ".spec.")
}

// orderLines orders errors that stand one to a line: as errors.Join leaves them, or worded alike.
func (sc *scanner) orderLines() {
	if last := strings.LastIndexByte(strings.TrimRight(sc.s, "\n"), '\n'); last >= 0 &&
		(!is(sc.s, last+1, lower) || !sc.orderJoinedLines()) {
		sc.orderAlike(0, last, len(sc.s), "\n")
	}
}

// orderJoinedLines orders a message whose every line is a Go error, and reports whether it is such a message.
func (sc *scanner) orderJoinedLines() bool {
	s, parts := sc.s, sc.parts[:0]
	for start := 0; start <= len(s); {
		if !is(s, start, lower) {
			return false
		}
		end := lineEnd(s, start)
		line := s[start:end]
		word := skip(line, 0, letter)
		if len(parts) == maxParts || at(line, word) == ':' || strings.IndexByte(":.\r{[(,", line[len(line)-1]) >= 0 ||
			narrativeWords.words.has(dictionary.lookup(line[:word])) || !reportsFailure(line) {
			return false
		}
		parts = append(parts, part{start, end})
		start = end + 1
	}
	// The first line may hold the text that wraps them all, which must stay in front.
	if lead := leadOf(sc.text(parts[len(parts)-1])); lead != "" && !startsAlike(s, lead) &&
		strings.Contains(sc.text(parts[0]), ": "+strings.TrimSuffix(lead, anyFieldPath)) {
		return false
	}
	sc.order(parts, true)
	return true
}
