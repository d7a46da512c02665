// Package masking replaces the noise in a message with masks. Package cleanerr is its public face, and a
// *cleanerr.Cleaner converts to a *Cleaner.
//
// A mask is certain if the text that it replaces cannot name a thing or show progress: a labelled request id, a
// pointer, a time, a measured duration, an ephemeral port. Others are doubtful: a generated name, a bare UUID, a
// counter, a gauge, the order of a list.
package masking

import (
	"regexp"
	"slices"
)

// A Cleaner is a set of rules. A nil or zero Cleaner has the default ones. Once set up, it is safe for concurrent use.
type Cleaner struct {
	custom []customRule
	off    []string
	keep   []*regexp.Regexp
}

var defaultCleaner = &Cleaner{}

// Add adds a rule that replaces what find returns with "<name>". Its masks are certain.
func (c *Cleaner) Add(name string, find func(s string) [][2]int) {
	c.custom = append(c.custom, customRule{name: name, mask: "<" + name + ">", find: find})
}

// Disable switches off the default rules with these names.
func (c *Cleaner) Disable(names ...string) { c.off = append(c.off, names...) }

// Protect keeps each match of re as it is.
func (c *Cleaner) Protect(re *regexp.Regexp) { c.keep = append(c.keep, re) }

// String returns s with all masks applied, and its lists in a fixed order.
func (c *Cleaner) String(s string) string { return c.settle(s, false, false, nil) }

// Certain returns s with only the certain masks applied.
func (c *Cleaner) Certain(s string) string { return c.settle(s, false, true, nil) }

// Rules returns the sorted names of the rules that [Cleaner.String] applies to s.
func (c *Cleaner) Rules(s string) []string { return c.applied(s, false) }

// CertainRules returns the sorted names of the rules that [Cleaner.Certain] applies to s.
func (c *Cleaner) CertainRules(s string) []string { return c.applied(s, true) }

func (c *Cleaner) applied(s string, certain bool) (names []string) {
	c.settle(s, false, certain, func(_ string, spans []Span) {
		for _, sp := range spans {
			names = append(names, sp.Rule)
		}
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// MayReorder reports whether c allows the parts of s to change places.
func (c *Cleaner) MayReorder(s string) bool {
	return c == nil || !slices.Contains(c.off, unorderedRule) && c.protectedRanges(s) == nil
}

func isDoubtful(text string, sp Span) bool {
	switch sp.Rule {
	case "container-id", "counter", "gauge", "generated-name", "resource-version", "uuid":
		return true
	case "timestamp": // It may be part of a name, such as a backup's.
		return is(text, sp.Start-1, joiner)
	}
	return false
}

// maxPasses bounds the work on text whose every pass uncovers more. Real messages take two or three.
const maxPasses = 8

// settle rewrites s until no rule has anything left to change, which is what makes cleaning
// idempotent. Text that does not come to rest is returned as it came: that is idempotent too, and loses no cause.
//
// unpacked says that s came out of a compressed blob. If observe is not nil, it sees the spans of each pass.
func (c *Cleaner) settle(s string, unpacked, certain bool, observe func(text string, spans []Span)) string {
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
			if certain {
				spans, scanned = slices.DeleteFunc(spans, func(sp Span) bool { return isDoubtful(text, sp) }), false
			}
		}
		if len(spans) == 0 && !certain {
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
