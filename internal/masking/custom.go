package masking

import (
	"unicode/utf8"

	"github.com/statusquo/statusquo/internal/masking/rules"
	"github.com/statusquo/statusquo/internal/masking/token"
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

// customMatches returns what the user's rules match in s, in order and without overlaps.
func (c *Cleaner) customMatches(s string) (matches []rules.Match) {
	for _, r := range c.custom {
		for _, found := range r.safeFind(s) {
			start, end := found[0], found[1]
			inRange := 0 <= start && start < end && end <= len(s)
			isWhole := inRange && utf8.RuneStart(s[start]) && utf8.RuneStart(token.At(s, end))
			if isWhole && !c.withinMask(s, start, end) {
				matches = append(matches, rules.Match{Range: token.Range{Start: start, End: end}, Rule: r.name, Mask: r.mask, Certain: true})
			}
		}
	}
	return rules.Disjoint(matches)
}

// withinMask reports whether s[start:end] is a mask or part of one.
func (c *Cleaner) withinMask(s string, start, end int) bool {
	if s[start] != '<' {
		start = token.SkipBack(s, start, token.InName) - 1
	}
	return token.MaskEnd(s, start, c.masks) >= end
}
