package order

import (
	"slices"
	"strings"

	"github.com/statusquo/statusquo/internal/masking/token"
)

var (
	// setNames introduce a list whose order means nothing. Any other list may be a command line or a path.
	setNames = token.NewSet(`volumes fields keys labels annotations resources objects nodes pods containers hosts zones
		finalizers names ids kinds groups namespaces permissions roles scopes actions verbs tags subnets addresses ips
		endpoints members services secrets dependencies properties attributes parameters variables conditions taints
		errors causes violations failures problems reasons conflicts missing unready-status incomplete-status are
		valid-values allowed-values supported-values resource-types instance-types versions regions tables topics
		partitions brokers instances machines clusters deployments crds apis domains policies servers waiting-for
		timed-out-for files plugins privileges grants capabilities ports queues indices indexes users principals
		packages modules providers charts releases workloads applications jobs replicas peers shards buckets rules
		checks metrics features claims requirements constraints selectors targets candidates owners dependents
		not-running including one cycle not-ready not-found not-allowed not-supported not-set unhealthy are-required`)
	following  = token.NewSet(`following`)
	proseWords = token.NewSet(`is are was not to of the a an in for be and or no`)
)

// maxNesting is how deep in brackets sets are looked for. It bounds how often one byte is read.
const maxNesting = 8

// sortBracketed sorts the lists and maps in brackets and braces, inner ones first.
func (o *Sorter) sortBracketed() {
	var starts [maxNesting]int
	depth := 0
	for i := min(indexByte(o.s, 0, '['), indexByte(o.s, 0, '{')); i < len(o.s); i++ {
		switch b := o.s[i]; {
		case nesting[b] == 0:
		case b == '[' || b == '{':
			if depth < maxNesting {
				starts[depth] = i + 1
			}
			depth++
		case (b == ']' || b == '}') && depth > 0:
			depth--
			if depth < maxNesting {
				o.sortInside(starts[depth], i)
			}
		}
	}
}

// sortInside sorts s[start:end], the inside of a pair of brackets or braces, if it is a set.
func (o *Sorter) sortInside(start, end int) {
	switch {
	case end-start < len("a b"):
	case o.edits != nil && o.edits[len(o.edits)-1].End >= start: // An inner set goes first.
	case o.s[end] == '}' && opensSet(o.s, start-1):
		o.sort(o.split(start, end, ", ", always), keepRepeats)
	case o.s[end] == ']' && token.EndsWith(o.s, start, "map["):
		o.sort(o.split(start, end, " ", startsWithKey), keepRepeats)
	case o.s[end] == ']' && o.s[start-1] == '[':
		o.sortList(start, end)
	}
}

// opensSet reports whether the brace at i opens a Go map in %#v, or a set of strings in Python or Rego. A struct has
// its fields in a fixed order, and so has JSON.
func opensSet(s string, i int) bool {
	if !token.StartsWith(s, i, `{"`, "{'") {
		return false
	}
	followsMapType := token.Is(s, i-1, token.Alnum) && token.At(s, token.SkipBack(s, i, token.Alnum)-1) == ']'
	listsStrings := token.Is(s, i+2, token.InName) && token.StartsWith(s, nameEnd(s, i+1), `, "`, ", '")
	return followsMapType || token.EndsWith(s, i, "interface {}") || listsStrings
}

// sortList sorts s[start:end], the inside of a pair of brackets, if it is a set.
func (o *Sorter) sortList(start, end int) {
	inside := o.s[start:end]
	// A list of one part to a line is JSON or the like.
	if inside[0] == '\n' || !strings.ContainsAny(inside, " ,") || o.sortAggregate(start, end) {
		return
	}
	o.text.Seek(start)
	isAnnounced := o.text.Gap(0).Has(token.Assign) && o.text.Near(7, following, token.Break) // "the following …: ["
	if !isAnnounced && !o.text.After(setNames) {
		return
	}
	if inside[0] == ' ' { // [ a, b, ]
		start++
		end = start + len(strings.TrimRight(inside[1:], ", "))
	}
	for _, sep := range [...]string{", ", ",", " "} {
		if parts := o.split(start, end, sep, always); len(parts) > 1 {
			if !slices.ContainsFunc(parts, func(p part) bool { return isProse(o.s[p.Start:p.End], sep) }) {
				o.sort(parts, keepRepeats)
			}
			return
		}
	}
}

// isProse reports whether text, cut out at sep, is a word of a sentence and not a name or a value.
func isProse(text, sep string) bool {
	if text == "" || text != strings.TrimSpace(text) {
		return true
	}
	isProseWord := token.Only(text, token.Letter) && proseWords.Has(text)
	return sep == " " && (isProseWord || strings.HasSuffix(text, ":"))
}

// startsWithKey reports whether s starts as an entry of a Go map does in %v: with "key:" and no space after it.
func startsWithKey(s string) bool {
	key, value, ok := strings.Cut(head(s, " "), ":")
	spaceFollows := value == "" && len(s) > len(key)+len(":")
	return ok && key != "" && !spaceFollows && !strings.HasPrefix(value, "//")
}

// sortAggregate sorts a list of whole errors, as apimachinery's Aggregate prints it, and reports whether it is one.
func (o *Sorter) sortAggregate(start, end int) bool {
	inside := o.s[start:end]
	opensAsError := token.Is(inside, 0, token.Letter) || token.OneOf(inside[0], "[.")
	isIndex := token.Is(o.s, start-2, token.Alnum)
	if !opensAsError || isIndex {
		return false
	}
	// An error may hold commas of its own. If the first has the form "subject: reason", so has each of the others.
	startsPart := startsWithSentence
	if strings.Contains(head(inside, ", "), ": ") {
		startsPart = startsWithError
	} else if !startsWithSentence(inside) {
		return false
	}
	parts := o.split(start, end, ", ", startsPart)
	if len(parts) < 2 || slices.ContainsFunc(parts, func(p part) bool { return isField(o.textOf(p)) }) {
		return false
	}
	if texts := o.sorted(parts, dropRepeats); len(texts) == 1 { // An Aggregate of one error has no brackets.
		o.edit(start-1, end+1, texts[0])
	} else if texts != nil {
		o.edit(start, end, o.join(texts, parts))
	}
	return true
}

// isField reports whether text is a field of a record, as in [min: 1, max: 2] or [name = a, size = 2].
func isField(text string) bool {
	key, value, ok := strings.Cut(text, ": ")
	isKeyAndWord := ok && token.Only(key, token.Letter) && !strings.Contains(value, " ")
	isAssignment := strings.Contains(head(text, ","), " = ") && !strings.Contains(text, "code = ") // not gRPC's
	return isKeyAndWord || isAssignment
}

// startsWithError reports whether s starts with "subject: reason", or with a sentence about a failure.
func startsWithError(s string) bool {
	first := head(s, ", ")
	hasSubject := token.At(s, 0) != '"' && !continues(first) && strings.Contains(first, ": ")
	return hasSubject || (startsWithSentence(first) && reportsFailure(first))
}

func startsWithSentence(s string) bool {
	first := head(s, ", ")
	return token.Is(first, 0, token.Letter) && !continues(first) && (strings.Count(first, " ") >= 2 || reportsFailure(first))
}

// sortNames sorts the lists that have no brackets: "missing keys: b, c, and a". If the names are qualified, each may
// go on: "APIs: b.io/v1: gone, a.io/v1: denied".
func (o *Sorter) sortNames() {
	for from := 0; ; {
		comma := index(o.s, from, ", ")
		if comma == len(o.s) {
			return
		}
		start := o.listStart(from, comma)
		from = comma + len(", ")
		if start >= 0 {
			from = max(from, o.sortNamesAt(start))
		}
	}
}

// sortNamesAt sorts the list at start if its end is plain to see, and returns how far it has read.
func (o *Sorter) sortNamesAt(start int) (end int) {
	parts := o.namesAt(start)
	end = parts[len(parts)-1].End
	endsClause := end == len(o.s) || token.OneOf(o.s[end], "\r\n.;)")
	if len(parts) > 1 && endsClause {
		o.sort(parts, keepRepeats)
	} else if startsWithQualifiedName(o.s[start:]) {
		end = lastPartEnd(o.s, start)
		o.sort(o.split(start, end, ", ", startsWithQualifiedName), dropRepeats)
	}
	return end
}

// listStart returns the start of a named list whose first comma is at comma, or -1. It looks back no further than from.
func (o *Sorter) listStart(from, comma int) int {
	s := o.s
	qualified := startsWithQualifiedName(s[comma+len(", "):])
	for i := comma - 1; i > max(from, comma-token.Reach) && s[i] != '\n'; i-- {
		if s[i-1] != ' ' && s[i-1] != '(' {
			continue
		}
		// A plural alone introduces only names that stand out from prose.
		standsOut := qualified || token.OneOf(s[i], `"'`)
		introduced := token.EndsWith(s, i, ": ", "s (") || (standsOut && token.EndsWith(s, i, "s "))
		if introduced && (nameEnd(s, i) == comma || (qualified && startsWithQualifiedName(s[i:]))) {
			o.text.Seek(i)
			if o.text.After(setNames) {
				return i
			}
		}
		if !qualified {
			break
		}
	}
	return -1
}

// namesAt returns the names at start that commas separate. The first may be empty.
func (o *Sorter) namesAt(start int) []part {
	parts := append(o.room[:0], part{Start: start, End: nameEnd(o.s, start)})
	for len(parts) < maxParts {
		last := parts[len(parts)-1].End
		start = token.SkipAny(o.s, last, ", and ", ", or ", ", ", " and ")
		if start == last || nameEnd(o.s, start) == start {
			break
		}
		parts = append(parts, part{Start: start, End: nameEnd(o.s, start)})
	}
	return parts
}

// startsWithQualifiedName reports whether s starts with a name such as example.com/v1 or aws_vpc.main.
func startsWithQualifiedName(s string) bool {
	end := token.Skip(s, 0, token.Lower|token.Digit|token.Joiner)
	return token.Is(s, 0, token.Lower) && token.StartsWith(s, end, ".", "/") && token.Skip(s, end+1, token.Alnum) > end+2
}
