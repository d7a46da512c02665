package masking

import "strings"

// setNames introduce a list whose order means nothing. Any other list may be a command line or a path.
var setNames = vocab(`volumes fields keys labels annotations resources objects nodes pods containers hosts zones
	finalizers names ids kinds groups namespaces permissions roles scopes actions verbs tags subnets addresses ips
	endpoints members services secrets dependencies properties attributes parameters variables conditions taints
	errors causes violations failures problems reasons conflicts missing unready-status incomplete-status are one-of
	valid-values allowed-values supported-values resource-types instance-types versions regions tables topics
	partitions brokers instances machines clusters deployments crds apis domains policies servers waiting-for
	timed-out-for files plugins privileges grants capabilities ports queues indices indexes users principals
	packages modules providers charts releases workloads applications jobs replicas peers shards buckets rules
	checks metrics features claims requirements constraints selectors targets candidates owners dependents
	not-running including`)

var followingWord = vocab(`following`)

// maxNesting is how deep in brackets sets are looked for. It bounds how often one byte is read.
const maxNesting = 8

// orderBrackets orders the lists and maps in brackets.
func (sc *scanner) orderBrackets() { sc.eachPair('[', ']', (*scanner).orderList) }

// orderBraces orders the maps and sets in braces. A struct has its fields in a fixed order, and so has JSON.
func (sc *scanner) orderBraces() {
	for i := indexFrom(sc.s, 0, '{'); i < len(sc.s); i = indexFrom(sc.s, i+1, '{') {
		if opensSet(sc.s, i) {
			sc.eachPair('{', '}', func(sc *scanner, start, end int) {
				if opensSet(sc.s, start-1) {
					sc.order(sc.split(start, end, ", ", always), false)
				}
			})
			return
		}
	}
}

// opensSet reports whether the brace at i opens a Go map in %#v, or a set of strings in Python or Rego.
func opensSet(s string, i int) bool {
	switch at(s, i+1) {
	case '"':
		return is(s, i-1, alnum) && at(s, skipBack(s, i, alnum)-1) == ']' || endsAt(s, i, "interface {}") ||
			startsAt(s, skip(s, i+2, inBase64), `", "`)
	case '\'':
		end := skip(s, i+2, inBase64)
		return startsAt(s, end, "', ")
	}
	return false
}

// eachPair calls visit with the inside of each pair of marks, inner pairs first, unless it holds a span already.
func (sc *scanner) eachPair(opening, closing byte, visit func(sc *scanner, start, end int)) {
	s := sc.s
	var starts [maxNesting]int
	depth, end := 0, -1
	for start := indexFrom(s, 0, opening); start < len(s) || depth > 0; {
		if depth == 0 && end < start {
			end = indexFrom(s, start, closing)
		}
		switch {
		case end == len(s):
			return
		case start < end:
			if depth < maxNesting {
				starts[depth] = start + 1
			}
			depth++
			start = indexFrom(s, start+1, opening)
		default:
			if depth--; depth < maxNesting && end-starts[depth] >= len("a b") &&
				(len(sc.spans) == 0 || sc.spans[len(sc.spans)-1].End < starts[depth]) {
				visit(sc, starts[depth], end)
			}
			end = indexFrom(s, end+1, closing)
		}
	}
}

// orderList orders s[start:end], the inside of a pair of brackets, if it is a set.
func (sc *scanner) orderList(start, end int) {
	s := sc.s
	inside := s[start:end]
	if endsAt(s, start, "map[") {
		sc.order(sc.split(start, end, " ", startsWithKey), false)
		return
	}
	if inside[0] == '\n' || !holdsSeparator(inside) { // A list of one part to a line is JSON or the like.
		return
	}
	if sc.orderAggregate(start, end) {
		return
	}
	sc.lookFrom(start)
	if named := sc.labelled(setNames) || sc.word(0).gap&gapAssign != 0 && sc.inClause(7, followingWord); !named {
		return
	}
	if s[start] == ' ' { // [ a, b, ]
		start, end = start+1, start+len(strings.TrimRight(inside, ", "))
	}
	separators := []string{", ", ",", " "}
	if !strings.Contains(inside, ",") {
		separators = separators[2:]
	}
	for _, sep := range separators {
		if parts := sc.split(start, end, sep, always); len(parts) > 1 {
			if sc.areItems(parts, sep) {
				sc.order(parts, false)
			}
			return
		}
	}
}

func holdsSeparator(s string) bool {
	for i := range len(s) {
		if s[i] == ' ' || s[i] == ',' {
			return true
		}
	}
	return false
}

// areItems reports whether parts are names or values, and not the words of a sentence.
func (sc *scanner) areItems(parts []part, sep string) bool {
	for _, p := range parts {
		text := sc.text(p)
		if text == "" || is(text, 0, space) || text[0] == '\n' ||
			sep == " " && (strings.HasSuffix(text, ":") || only(text, letter) && proseWords.words.has(dictionary.lookup(text))) {
			return false
		}
	}
	return true
}

var proseWords = vocab(`is are was not to of the a an in for be and or no`)

// orderAggregate orders a list of whole errors, as apimachinery's Aggregate prints it, and reports whether it is one.
func (sc *scanner) orderAggregate(start, end int) bool {
	inside := sc.s[start:end]
	if !is(inside, 0, letter) && inside[0] != '[' && inside[0] != '.' || is(sc.s, start-2, alnum) || !strings.Contains(inside, ", ") {
		return false
	}
	// An error may hold commas of its own. If the first has the form "subject: reason", so has each of the others.
	startsPart := startsWithSentence
	if startsWithSubject(inside) {
		startsPart = startsWithError
	} else if !startsWithSentence(inside) {
		return false
	}
	parts := sc.split(start, end, ", ", startsPart)
	if len(parts) < 2 || sc.isRecord(parts) {
		return false
	}
	if !sc.isOrdered(parts, true) {
		// An Aggregate of one error has no brackets.
		if texts := sc.sorted(parts, true); len(texts) == 1 {
			sc.rewrite(start-1, end+1, texts[0])
		} else {
			sc.rewrite(start, end, strings.Join(texts, ", "))
		}
	}
	return true
}

// isRecord reports whether parts are the fields of one thing, as in [min: 1, max: 2] or [name = a, size = 2].
func (sc *scanner) isRecord(parts []part) bool {
	for _, p := range parts {
		text := sc.text(p)
		key, value, ok := strings.Cut(text, ": ")
		if ok && !strings.Contains(value, " ") && only(key, letter) ||
			strings.Contains(head(text, ","), " = ") && !strings.Contains(text, "code = ") {
			return true
		}
	}
	return false
}

// head returns s up to the first sep, looking no further than reach.
func head(s, sep string) string {
	before, _, _ := strings.Cut(s[:min(len(s), reach)], sep)
	return before
}

func startsWithSubject(s string) bool { return strings.Contains(head(s, ", "), ": ") }

func startsWithError(s string) bool {
	first := head(s, ", ")
	return s != "" && s[0] != '"' && !startsWithConnective(first) && strings.Contains(first, ": ") ||
		startsWithSentence(first) && reportsFailure(first)
}

func startsWithSentence(s string) bool {
	first := head(s, ", ")
	return is(first, 0, letter) && !startsWithConnective(first) && (strings.Count(first, " ") >= 2 || reportsFailure(first))
}

var connectives = vocab(`and or but which so because then please e i regex got err error reason`)

func startsWithConnective(s string) bool {
	end := skip(s, 0, letter)
	return connectives.words.has(dictionary.lookup(s[:end])) && (!startsAt(s, 0, "error ") || end != len("error"))
}

// startsWithKey reports whether s starts as an entry of a Go map does in %v: with "key:" and no space after it.
func startsWithKey(s string) bool {
	key, value, ok := strings.Cut(head(s, " "), ":")
	return ok && key != "" && !strings.HasPrefix(value, "//") && (value != "" || len(s) == len(key)+1)
}
