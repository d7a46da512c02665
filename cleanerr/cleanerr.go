// Package cleanerr masks the parts of an error message that differ from one try to the next: request ids, times,
// pointers, ephemeral ports and the like.
//
// Two messages about the same failure clean to the same string, and two about different failures do not. The second
// matters more, so the words around a value decide, and not its shape alone: 0xc000123456 is a pointer but 0x80131904
// is an error code, and "after 30.0012s" was measured but "timeout of 30s" was configured.
//
// The default rules and the text of their masks may improve between releases. Compare messages with [Equal], and do
// not parse masks. cleanerr does not redact secrets.
package cleanerr

import (
	"regexp"
	"slices"
)

// A Cleaner masks volatile text by its own set of rules. It is safe for concurrent use. A nil or zero Cleaner uses the
// default rules, as the package's functions do.
type Cleaner struct {
	custom []customRule
	off    []string
	keep   []*regexp.Regexp
}

// New returns a Cleaner with the default rules, changed by opts.
func New(opts ...Option) *Cleaner {
	c := &Cleaner{}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(c)
		}
	}
	return c
}

var defaultCleaner = New()

// String returns s with volatile text masked, and with the parts of any set of errors in a fixed order.
//   - If there is nothing to change, String returns s and does not allocate (unless s holds a gzip blob to look into).
//   - String(String(s)) == String(s).
//   - s may hold any bytes. If it is valid UTF-8, so is the result.
//   - The time it takes is linear in len(s).
func String(s string) string { return defaultCleaner.String(s) }

// Equal reports whether String(a) == String(b): whether a and b describe the same failure.
func Equal(a, b string) bool { return defaultCleaner.Equal(a, b) }

// String is [String] with c's rules.
func (c *Cleaner) String(s string) string { return c.settle(s, false, nil) }

// Equal is [Equal] with c's rules.
func (c *Cleaner) Equal(a, b string) bool { return a == b || c.String(a) == c.String(b) }

// maxPasses bounds the work on text whose every pass uncovers more. Real messages take two or three.
const maxPasses = 8

// settle rewrites s until no rule has anything left to change, which is what makes cleaning
// idempotent. Text that does not come to rest is returned as it came: that is idempotent too, and loses no cause.
//
// unpacked says that s came out of a compressed blob. If observe is not nil, it sees the spans of each pass.
func (c *Cleaner) settle(s string, unpacked bool, observe func(text string, spans []Span)) string {
	if c == nil {
		c = defaultCleaner
	}
	sc := newScanner(c, unpacked)
	defer sc.release()

	text, settled := s, false
	for range maxPasses {
		// Sets are put in order last, because noise must not decide the order.
		var protected [][]int
		var spans []Span
		scanned := false
		if len(c.keep)+len(c.custom) > 0 {
			protected = c.protectedRanges(text)
			spans = c.allowed(c.customSpans(text), protected)
		}
		if len(spans) == 0 && !settled {
			spans, scanned = c.allowed(sc.scan(text), protected), true
		}
		if len(spans) == 0 {
			spans, scanned = c.allowed(sc.orderSets(text), protected), false
		}
		if len(spans) == 0 {
			return text
		}
		if observe != nil {
			observe(text, spans)
		}
		text = replace(text, spans)
		settled = scanned && len(c.off) == 0 && len(protected) == 0 && sc.isSettled(text)
	}
	return s
}

// allowed drops the spans of rules that are switched off, and those that touch protected text. Both lists are sorted.
func (c *Cleaner) allowed(spans []Span, protected [][]int) []Span {
	if len(c.off) == 0 && len(protected) == 0 {
		return spans
	}
	return slices.DeleteFunc(spans, func(sp Span) bool {
		for len(protected) > 0 && protected[0][1] <= sp.Start {
			protected = protected[1:]
		}
		return slices.Contains(c.off, sp.Rule) || len(protected) > 0 && protected[0][0] < sp.End
	})
}
