package masking

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A customRule is a rule that the user added.
type customRule struct {
	name, mask string
	find       func(s string) [][2]int
}

// safeFind shields the caller's reconcile from a panic in the user's function.
func (r customRule) safeFind(s string) (found [][2]int) {
	defer func() { _ = recover() }()
	return r.find(s)
}

// customSpans returns what the user's rules match in s, in order and without overlaps.
func (c *Cleaner) customSpans(s string) []Span {
	var spans []Span
	for _, r := range c.custom {
		for _, m := range r.safeFind(s) {
			start, end := m[0], m[1]
			if 0 <= start && start < end && end <= len(s) &&
				utf8.RuneStart(s[start]) && utf8.RuneStart(at(s, end)) && !c.withinMask(s, start, end) {
				spans = append(spans, Span{Start: start, End: end, Rule: r.name, Mask: r.mask})
			}
		}
	}
	slices.SortStableFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	covered := 0
	return slices.DeleteFunc(spans, func(sp Span) bool {
		if sp.Start < covered {
			return true
		}
		covered = sp.End
		return false
	})
}

// withinMask reports whether s[start:end] is a mask or part of one.
func (c *Cleaner) withinMask(s string, start, end int) bool {
	closing := skip(s, start+1, inToken)
	if at(s, closing) != '>' || s[start] == '>' {
		closing = start
	}
	if s[closing] != '>' || end > closing+1 {
		return false
	}
	_, ok := c.maskEndingAt(s, closing+1)
	return ok
}

// maskEndingAt returns the start of the mask that ends at s[end-1], which is a '>'.
func (c *Cleaner) maskEndingAt(s string, end int) (start int, ok bool) {
	start = skipBack(s, end-1, inToken) - 1
	if at(s, start) != '<' {
		return 0, false
	}
	mask := s[start:end]
	return start, slices.Contains(defaultMasks, mask) || strings.HasPrefix(mask, gzipMaskPrefix) ||
		slices.ContainsFunc(c.custom, func(r customRule) bool { return r.mask == mask })
}

// protectedRanges returns the stretches of s that no rule may change, sorted by their start.
func (c *Cleaner) protectedRanges(s string) [][]int {
	var ranges [][]int
	for _, re := range c.keep {
		ranges = append(ranges, re.FindAllStringIndex(s, -1)...)
	}
	slices.SortFunc(ranges, func(a, b []int) int { return a[0] - b[0] })
	return ranges
}
