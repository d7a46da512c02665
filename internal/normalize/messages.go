package normalize

import (
	"slices"
	"strconv"
	"strings"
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
		m.IsFailure = isFailing(parent)
		if len(text) > maxMessage && utf8.RuneCountInString(text) > maxMessage {
			m.Text = cut(text) // This is what would be stored.
		}
	} else {
		m.IsFailure = slices.ContainsFunc([]string{
			at.name, jsontree.String(parent, "phase"), jsontree.String(parent, "state"), jsontree.String(parent, "reason"), text,
		}, namesFailure)
	}
	if f.found == nil {
		f.found = map[jsontree.Digest]Message{}
	}
	f.found[key] = m
}

// isFailing reports whether a condition says that something is wrong, and not
// that all is well or that work is under way.
func isFailing(condition jsontree.Object) bool {
	status, reason := jsontree.String(condition, "status"), jsontree.String(condition, "reason")
	switch {
	case namesFailure(typeOf(condition)): // For Degraded or Stalled, True is the bad news.
		return status == "True"
	case status != "False" && status != "Unknown":
		return false
	case namesFailure(reason):
		return true
	default:
		return !strings.HasSuffix(reason, "ing") && !strings.HasSuffix(reason, "InProgress")
	}
}

var failureWords = []string{
	"error", "fail", "cannot", "unable", "denied", "refused", "forbidden", "invalid", "missing", "timeout", "timed out",
	"throttl", "degraded", "stalled", "unhealthy", "unavailable", "problem", "pressure", "terminal",
}

func namesFailure(s string) bool {
	// Installed ends as Stalled does.
	s = strings.ReplaceAll(strings.ToLower(s), "installed", "")
	return slices.ContainsFunc(failureWords, func(word string) bool { return strings.Contains(s, word) })
}
