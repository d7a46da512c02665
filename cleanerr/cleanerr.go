// Package cleanerr masks the parts of an error message that differ from one try to the next: request ids, times,
// pointers, ephemeral ports and the like.
//
// Two messages about the same failure clean to the same string, and two about different failures do not. The second
// matters more, so the words around a value decide, and not its shape alone: 0xc000123456 is a pointer but 0x80131904
// is an error code, and "after 30.0012s" was measured but "timeout of 30s" was configured.
//
// What names a thing or was configured stays: addresses and the server's port, error codes, digests and image tags,
// expiry and scheduled times, timeouts and limits, round figures such as "after 30s", and a UUID in a path or after a
// noun such as volume. Labels match in any case and with any separator, as in "request id" and "requestId".
//
// The default rules and the text of their masks may improve between releases. Compare messages with [Equal], and do
// not parse masks. cleanerr does not redact secrets.
package cleanerr

import "github.com/statusquo/statusquo/internal/masking"

// A Cleaner masks volatile text by its own set of rules. It is safe for concurrent use. A nil or zero Cleaner uses the
// default rules, as the package's functions do.
type Cleaner masking.Cleaner

func (c *Cleaner) rules() *masking.Cleaner { return (*masking.Cleaner)(c) }

// New returns a Cleaner with the default rules, changed by opts.
func New(opts ...Option) *Cleaner {
	c := &Cleaner{}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(c.rules())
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
func (c *Cleaner) String(s string) string { return c.rules().String(s) }

// Equal is [Equal] with c's rules.
func (c *Cleaner) Equal(a, b string) bool { return a == b || c.String(a) == c.String(b) }

// A Span is one stretch of a message that [String] replaces.
type Span struct {
	// Start and End are byte offsets into the original message: the stretch is s[Start:End].
	Start, End int
	// Rule is the name of the rule that matched, as [Without] takes it.
	Rule string
	// Mask is the text that takes the stretch's place.
	Mask string
}

// Explain returns the spans of s that [String] replaces. They are in order and do not overlap, and putting each one's
// Mask in its place gives String(s). If nothing changes, the result is nil.
//
// A set that had to be reordered is one span of the rule "unordered", whose Mask is the whole set, cleaned.
func Explain(s string) []Span { return defaultCleaner.Explain(s) }

// Explain is [Explain] with c's rules.
func (c *Cleaner) Explain(s string) []Span {
	var spans []Span
	for _, span := range c.rules().Explain(s) {
		spans = append(spans, Span(span))
	}
	return spans
}
