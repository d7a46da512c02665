// Package cleanerr masks the parts of an error message that differ from one try to the next.
package cleanerr

import (
	"regexp"
	"strings"
)

// A Cleaner masks volatile text. It is safe for concurrent use, and a nil or zero Cleaner uses the default rules.
type Cleaner struct{}

// An Option configures a [Cleaner].
type Option struct{}

// A Span is one masked stretch of a message.
type Span struct {
	Start, End int    // byte offsets into the original message
	Rule       string // the name of the rule that matched
	Mask       string // the text that takes its place
}

// New returns a Cleaner with the default rules, changed by opts.
func New(_ ...Option) *Cleaner { return &Cleaner{} }

// String returns s with volatile text masked.
func String(s string) string { return (*Cleaner)(nil).String(s) }

// Clean returns an error whose text is [String] of err's text, and which wraps err.
func Clean(err error) error { return (*Cleaner)(nil).Clean(err) }

// Equal reports whether String(a) == String(b).
func Equal(a, b string) bool { return (*Cleaner)(nil).Equal(a, b) }

// Explain returns the spans of s that [String] replaces, in order.
func Explain(s string) []Span { return (*Cleaner)(nil).Explain(s) }

var (
	ruleNames = []string{"request-id", "pointer", "timestamp", "uuid"}
	noise     = regexp.MustCompile(`(?i:request[ _-]?id)"?[:=] ?"?([\w-]{8,})` +
		`|\b(0xc[0-9a-f]{9})\b` +
		`|(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?)` +
		`|(?:^|[^/\w-])([0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})`)
)

// Explain is [Explain] with c's rules.
func (c *Cleaner) Explain(s string) []Span {
	var spans []Span
	for _, m := range noise.FindAllStringSubmatchIndex(s, -1) {
		for i, name := range ruleNames {
			if m[2*i+2] >= 0 {
				spans = append(spans, Span{m[2*i+2], m[2*i+3], name, "<" + name + ">"})
			}
		}
	}
	return spans
}

// String is [String] with c's rules.
func (c *Cleaner) String(s string) string {
	spans := c.Explain(s)
	if len(spans) == 0 {
		return s
	}
	var b strings.Builder
	at := 0
	for _, sp := range spans {
		b.WriteString(s[at:sp.Start])
		b.WriteString(sp.Mask)
		at = sp.End
	}
	b.WriteString(s[at:])
	return b.String()
}

// Equal is [Equal] with c's rules.
func (c *Cleaner) Equal(a, b string) bool { return a == b || c.String(a) == c.String(b) }

// Clean is [Clean] with c's rules.
func (c *Cleaner) Clean(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if masked := c.String(text); masked != text {
		return &cleanedError{masked, err}
	}
	return err
}

type cleanedError struct {
	text string
	err  error
}

func (e *cleanedError) Error() string { return e.text }
func (e *cleanedError) Unwrap() error { return e.err }
