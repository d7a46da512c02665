package diagnose

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

const (
	// sampleColumns lets a sample and its label fit in an 80-column terminal.
	sampleColumns = 66
	// leadColumns is the least text before the difference that a sample keeps.
	leadColumns = 24
	ellipsis    = "..."
	absent      = "(absent)"
	notShown    = "(not shown)"
)

// samples returns the two values of a change, fit to print.
func samples(change fieldpath.Change) (before, after string) {
	before, after = show(change.Old), show(change.New)
	switch change.Op {
	case fieldpath.Added:
		before = absent
	case fieldpath.Removed:
		after = absent
	case fieldpath.Reordered:
		if old, now := show(keys(change.Old)), show(keys(change.New)); old != now {
			before, after = old, now
		}
	case fieldpath.Replaced:
		if before == after { // Such as 1 and "1".
			before, after = encode(change.Old), encode(change.New)
		}
	}
	return excerpts(before, after)
}

func show(v any) string {
	if text, ok := v.(string); ok && text != "" {
		return text
	}
	return encode(v)
}

func encode(v any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return fmt.Sprint(v)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// keys returns a list with each element replaced by its key, if it has one.
func keys(v any) []any {
	list, _ := v.([]any)
	out := make([]any, len(list))
	for i, element := range list {
		out[i] = element
		object, _ := element.(jsontree.Object)
		for _, field := range []string{"type", "name"} {
			if key := jsontree.String(object, field); key != "" {
				out[i] = key
			}
		}
	}
	return out
}

// excerpts cuts two texts short around their first difference, and escapes
// them. Both start at the same place, so that they line up.
func excerpts(a, b string) (string, string) {
	same := commonPrefix(a, b)
	rest := max(Columns(head(a[same:], sampleColumns)), Columns(head(b[same:], sampleColumns)))
	lead := tail(a[:same], max(leadColumns, sampleColumns-rest))
	room := sampleColumns - Columns(lead)
	return lead + head(a[same:], room), lead + head(b[same:], room)
}

// commonPrefix returns the length in bytes of the whole characters that a and b start with.
func commonPrefix(a, b string) int {
	n := 0
	for n < len(a) {
		_, size := utf8.DecodeRuneInString(a[n:])
		if !strings.HasPrefix(b[n:], a[n:n+size]) {
			break
		}
		n += size
	}
	return n
}

// head returns as much of the start of s, escaped, as fits in columns.
func head(s string, columns int) string {
	var b strings.Builder
	cut, used := 0, 0
	for s != "" {
		_, size := utf8.DecodeRuneInString(s)
		cell := Escape(s[:size])
		if used += Columns(cell); used > columns {
			return b.String()[:cut] + ellipsis
		}
		b.WriteString(cell)
		if used <= columns-len(ellipsis) {
			cut = b.Len()
		}
		s = s[size:]
	}
	return b.String()
}

// tail returns as much of the end of s, escaped, as fits in columns.
func tail(s string, columns int) string {
	cut, used := len(s), 0
	for at := len(s); at > 0; {
		_, size := utf8.DecodeLastRuneInString(s[:at])
		if used += Columns(Escape(s[at-size : at])); used > columns {
			return ellipsis + Escape(s[cut:])
		}
		if at -= size; used <= columns-len(ellipsis) {
			cut = at
		}
	}
	return Escape(s)
}
