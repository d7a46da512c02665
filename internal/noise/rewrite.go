package noise

import (
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// cutMarker ends a message that has been cut.
const cutMarker = "... [truncated]"

// Masked returns what to send for body, an object or a patch, and whether that differs from
// body. With [Rules.StoreMasked] its messages have all masks applied, and otherwise it is body.
func (r *Rules) Masked(body jsontree.Object) (jsontree.Object, bool) {
	if !r.StoreMasked {
		return body, false
	}
	w := rewriter{Rules: r, text: func(at position, text string) string {
		if at.isReport() && r.isMessage(at) {
			return r.masks().String(text)
		}
		return text
	}}
	return w.object(r.top(), body)
}

// Cut returns body with each message of its status that is longer than limit characters cut to that length, and
// whether there was any. A message then ends in a marker. A limit that has no room for the marker cuts nothing.
func (r *Rules) Cut(body jsontree.Object, limit int) (jsontree.Object, bool) {
	w := rewriter{Rules: r, text: func(at position, text string) string {
		if at.isReport() && (at.namedMessage || IsMessage(at.name)) {
			return cut(text, limit)
		}
		return text
	}}
	return w.object(r.top(), body)
}

func cut(message string, limit int) string {
	if limit < len(cutMarker) || utf8.RuneCountInString(message) <= limit {
		return message
	}
	// As in encoding, each invalid byte becomes one replacement character.
	return string([]rune(message)[:limit-len(cutMarker)]) + cutMarker
}

// cutLike cuts message to the length of stored, if that has been cut. The server would not take the rest.
func cutLike(stored, message string) string {
	if !strings.HasSuffix(stored, cutMarker) || strings.HasSuffix(message, cutMarker) {
		return message
	}
	return cut(message, utf8.RuneCountInString(stored))
}

// A rewriter replaces strings in status and at named paths. Its methods copy only what they change, and report whether they did.
type rewriter struct {
	*Rules
	text func(at position, text string) string
	// normalizes also drops ignored paths, and sorts conditions and unordered lists.
	normalizes bool
}

// value returns nil and true for a value that is to be dropped.
func (w rewriter) value(at position, v any) (any, bool) {
	if w.normalizes && at.ignored.Matched() {
		return observedGenerations(at.name, v), true
	}
	if !at.isReport() && !at.nearsNamedPath() {
		return v, false
	}
	switch typed := v.(type) {
	case jsontree.Object:
		return w.object(at.enter(typed), typed)
	case []any:
		if list, changed := w.list(at, typed); changed {
			return list, true
		}
	case string:
		if text := w.text(at, typed); text != typed {
			return text, true
		}
	}
	return v, false
}

func (w rewriter) object(at position, o jsontree.Object) (jsontree.Object, bool) {
	out := o
	changed := false
	for name, child := range o {
		value, differs := w.value(at.field(name), child)
		if !differs {
			continue
		}
		if !changed {
			out = maps.Clone(o)
			changed = true
		}
		if value == nil {
			delete(out, name)
		} else {
			out[name] = value
		}
	}
	return out, changed
}

func (w rewriter) list(at position, list []any) ([]any, bool) {
	areConditions := w.holdsConditions(at, list)
	out := make([]any, 0, len(list))
	changed := false
	for i, element := range list {
		value, differs := w.value(at.element(i, element, areConditions), element)
		changed = changed || differs
		isDropped := differs && value == nil
		if !isDropped {
			out = append(out, value)
		}
	}
	switch {
	case w.normalizes && at.unordered.Matched():
		sortByDigest(out)
		return out, true
	case w.normalizes && areConditions:
		return sortedByType(out), true
	default:
		return out, changed
	}
}
