package normalize

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// A Message is one text for people in an object.
type Message struct {
	Path fieldpath.Path
	Text string
	// IsFailure is set if the text reports a failure, and not success or progress.
	IsFailure bool
}

// MessagesIn returns the messages of an object that are neither empty nor ignored.
// Each key stands for a path and, in a condition, for its status and reason.
func (r *Rules) MessagesIn(object jsontree.Object) map[jsontree.Digest]Message {
	f := messageFinder{Rules: r}
	f.object(r.top(), object)
	return f.found
}

type messageFinder struct {
	*Rules
	path  fieldpath.Path
	found map[jsontree.Digest]Message
}

// value looks at v. parent is the nearest object that holds it.
func (f *messageFinder) value(at place, step fieldpath.Step, v any, parent jsontree.Object) {
	if at.isPlain() || at.ignored.Matched() {
		return
	}
	f.path = append(f.path, step)
	switch v := v.(type) {
	case jsontree.Object:
		f.object(at.enter(v), v)
	case []any:
		conditions := at.holdsConditions(v)
		for i, element := range v {
			key := strconv.Itoa(i)
			if conditions {
				key = typeOf(element)
			}
			f.value(at.element(i, element, conditions), fieldpath.Step{Name: key, InList: true}, element, parent)
		}
	case string:
		if v != "" && f.isMessage(at) {
			f.add(at, v, parent)
		}
	}
	f.path = f.path[:len(f.path)-1]
}

func (f *messageFinder) object(at place, o jsontree.Object) {
	for name, child := range o {
		if !at.skips(name, child) {
			f.value(at.field(name), fieldpath.Step{Name: name}, child, o)
		}
	}
}

func (f *messageFinder) add(at place, text string, parent jsontree.Object) {
	var key jsontree.Digest
	for _, step := range f.path {
		key = key.Then(jsontree.HashString(step.Name))
	}
	m := Message{Path: slices.Clone(f.path), Text: text}
	if at.inCondition {
		key = key.Then(jsontree.Hash(parent["status"])).Then(jsontree.Hash(parent["reason"]))
		m.IsFailure = isFailing(parent, text)
		if len(text) > maxMessage && utf8.RuneCountInString(text) > maxMessage {
			m.Text = cut(text) // This is what would be stored.
		}
	} else {
		m.IsFailure = namesFailure(at.name) || namesFailure(cmp.Or(stateOf(parent), text))
	}
	if f.found == nil {
		f.found = map[jsontree.Digest]Message{}
	}
	f.found[key] = m
}

// isFailing reports whether a condition says that something is wrong. A status of False
// is not enough, since it also stands for work under way, and for "not paused".
func isFailing(condition jsontree.Object, message string) bool {
	status := jsontree.String(condition, "status")
	// The last word says what a type is about: DiskPressure is bad news, and FailureDomainsReady is not.
	if words := wordsOf(typeOf(condition)); len(words) > 0 && failureWords[words[len(words)-1]] && !slices.ContainsFunc(words, negates) {
		return status == "True"
	}
	label := jsontree.String(condition, "reason")
	if label == "" || label == status || label == "Not"+typeOf(condition) {
		label = message // A reason such as NotReady says no more than the status.
	}
	return (status == "False" || status == "Unknown") && namesFailure(label)
}

// stateOf returns what the fields beside a message say about it, or "".
func stateOf(o jsontree.Object) string {
	return strings.TrimSpace(jsontree.String(o, "phase") + " " + jsontree.String(o, "state") + " " + jsontree.String(o, "reason"))
}

// failureWords lists failures and not progress, because a word that it lacks then costs
// only writes. Two words that count only together are joined, as in "notfound".
//
//nolint:misspell // Joined words are in no dictionary.
var failureWords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`err error errors errored exception fail fails failed failing failure failures
		fault fatal problem broken cannot couldnot unable denied refused rejected forbidden unauthorized invalid unsupported
		conflict missing notfound notresponding unreachable unavailable unhealthy unschedulable timeout timedout backoff retrying
		throttled throttling ratelimited ratelimiting exceeded exhausted insufficient degraded stalled pressure
		terminal recoverable unrecoverable`) {
		set[word] = true
	}
	return set
}()

// namesFailure reports whether s has a word of failure, other than in "NoErrors", "0 failed" or "errors: 0".
func namesFailure(s string) bool {
	words := slices.Concat([]string{""}, wordsOf(s), []string{""})
	for i := 1; i < len(words)-1; i++ {
		previous, word, next := words[i-1], words[i], words[i+1]
		if (failureWords[word] || failureWords[word+next]) && !negates(previous) && next != "0" {
			return true
		}
	}
	return false
}

func negates(word string) bool {
	return word == "no" || word == "not" || word == "without" || word == "0"
}

// wordsOf splits prose and camel case into words in lower case: "TLSError: no key" has four.
func wordsOf(s string) (words []string) {
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		isUpper := func(i int) bool { return 'A' <= run[i] && run[i] <= 'Z' }
		start := 0
		for i := 1; i < len(run); i++ {
			if isUpper(i) && (!isUpper(i-1) || i+1 < len(run) && !isUpper(i+1)) {
				words, start = append(words, strings.ToLower(run[start:i])), i
			}
		}
		words = append(words, strings.ToLower(run[start:]))
	}
	return words
}
