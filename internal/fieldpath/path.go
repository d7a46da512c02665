// Package fieldpath names fields, and answers "which fields differ?" for every
// other package, so that logs, options and reports all use one syntax:
//
//	status.conditions[Ready].message
//	metadata.annotations[example.com/stamp]
//	status.nodes[*].lastSeen
//	data["a]b"]
//
// A step is a field name, after a dot or in brackets. In a list it is an
// element's index, or its key: its "name" or its "type".
// In a pattern, * is any one step.
package fieldpath

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Step leads from an object to a field, or from a list to an element.
type Step struct {
	// Name is the field's name, or the element's key or index.
	Name string
	// InList is set for a step to a list element.
	InList bool
	// Any is set for the wildcard of a pattern.
	Any bool
}

// matches reports whether s, a step of a pattern, leads to the field or the element of this name.
func (s Step) matches(name string) bool { return s.Any || s.Name == name }

// A Path leads from the top of an object to one of its values.
type Path []Step

// Field returns p extended by a field name.
func (p Path) Field(name string) Path { return append(slices.Clip(p), Step{Name: name}) }

// Element returns p extended by a list element's key or index.
func (p Path) Element(key string) Path {
	return append(slices.Clip(p), Step{Name: key, InList: true})
}

// Under reports whether p is pattern, or lies beneath it.
func (p Path) Under(pattern Path) bool {
	if len(p) < len(pattern) {
		return false
	}
	return slices.EqualFunc(p[:len(pattern)], pattern, func(step, want Step) bool { return want.matches(step.Name) })
}

// String returns p in the form that [Parse] reads. It holds no control characters.
func (p Path) String() string {
	var b strings.Builder
	for i, step := range p {
		switch {
		case step.Any:
			b.WriteString("[*]")
		case !step.InList && isPlain(step.Name):
			if i > 0 {
				b.WriteByte('.')
			}
			b.WriteString(step.Name)
		case needsQuotes(step.Name):
			b.WriteString("[" + strconv.Quote(step.Name) + "]")
		default:
			b.WriteString("[" + step.Name + "]")
		}
	}
	return b.String()
}

// isPlain reports whether a field of this name can follow a dot.
func isPlain(name string) bool {
	isSpecial := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	return name != "" && !strings.ContainsFunc(name, isSpecial)
}

// needsQuotes reports whether name would be misread, or could not be printed, if it stood bare in brackets.
func needsQuotes(name string) bool {
	if name == "" || name == "*" || !utf8.ValidString(name) {
		return true
	}
	isUnprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	return strings.ContainsAny(name, `[]"'=? `) || strings.ContainsFunc(name, isUnprintable)
}

// Parse reads a path or a pattern. A leading dot is allowed.
func Parse(text string) (Path, error) {
	rest := strings.TrimPrefix(text, ".")
	if rest == "" {
		return nil, fmt.Errorf("path %q is empty", text)
	}
	var path Path
	for rest != "" {
		var step Step
		var err error
		switch {
		case rest[0] == '[':
			step, rest, err = parseBracketed(rest[1:])
		case len(path) == 0:
			step, rest, err = parseDotted(rest)
		case rest[0] == '.':
			step, rest, err = parseDotted(rest[1:])
		default:
			err = fmt.Errorf("want . or [ before %q", rest)
		}
		if err != nil {
			return nil, fmt.Errorf("path %q: %w", text, err)
		}
		path = append(path, step)
	}
	return path, nil
}

// parseDotted reads the step that follows a dot, and returns the rest of text.
func parseDotted(text string) (Step, string, error) {
	end := strings.IndexAny(text, ".[")
	if end < 0 {
		end = len(text)
	}
	name := text[:end]
	switch {
	case name == "":
		return Step{}, "", errors.New("a field name is missing")
	case name == "*":
		return Step{Any: true}, text[end:], nil
	case !isPlain(name):
		return Step{}, "", fmt.Errorf("%q is not a plain field name; write other names in brackets, as in [example.com/key]", name)
	default:
		return Step{Name: name}, text[end:], nil
	}
}

// parseBracketed reads the step that follows an opening bracket, and returns the text after the closing one.
func parseBracketed(text string) (Step, string, error) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil && quoted[0] == '"' {
		rest, closed := strings.CutPrefix(text[len(quoted):], "]")
		if !closed {
			return Step{}, "", fmt.Errorf("want ] after %s", quoted)
		}
		name, err := strconv.Unquote(quoted)
		return Step{Name: name, InList: true}, rest, err
	}
	name, rest, closed := strings.Cut(text, "]")
	switch {
	case !closed:
		return Step{}, "", errors.New("a [ is not closed")
	case name == "*":
		return Step{Any: true}, rest, nil
	case needsQuotes(name):
		return Step{}, "", fmt.Errorf("[%s] is not a key, an index or *; write a bare key such as [Ready], or put it in double quotes", name)
	default:
		return Step{Name: name, InList: true}, rest, nil
	}
}
