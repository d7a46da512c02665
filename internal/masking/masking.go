// Package masking replaces the noise in a message with masks. Package cleanerr is its public face, and a
// *cleanerr.Cleaner converts to a *Cleaner.
//
// A mask is certain if the text that it replaces cannot name a thing or show progress: a labelled request id, a
// pointer, a time, a measured duration, an ephemeral port. Others are doubtful: a generated name, a bare UUID, a
// counter, a gauge, the order of a list.
//
// Package token reads a message, package rules says what in it is noise, and package order sorts its lists.
package masking

import (
	"regexp"
	"slices"
	"sync"

	"github.com/statusquo/statusquo/internal/masking/order"
	"github.com/statusquo/statusquo/internal/masking/rules"
	"github.com/statusquo/statusquo/internal/masking/token"
)

// A Cleaner is a set of rules. A nil or zero Cleaner has the default ones. Once set up, it is safe for concurrent use.
type Cleaner struct {
	custom []customRule
	masks  []string // of the default and the custom rules; nil if there are no custom ones
	off    []string
	keep   []*regexp.Regexp
}

var (
	defaultCleaner = &Cleaner{}
	defaultMasks   = rules.Masks()
)

// Unordered is the name of the rule that sorts lists.
const Unordered = "unordered"

// RuleNames returns the names of the default rules, sorted.
func RuleNames() []string { return slices.Sorted(slices.Values(append(rules.Names(), Unordered))) }

// Add adds a rule that replaces what find returns with "<name>". Its masks are certain.
func (c *Cleaner) Add(name string, find func(s string) [][2]int) {
	r := customRule{name: name, mask: "<" + name + ">", find: find}
	c.custom = append(c.custom, r)
	c.masks = append(slices.Clip(c.knownMasks()), r.mask)
}

func (c *Cleaner) knownMasks() []string {
	if c.masks == nil {
		return defaultMasks
	}
	return c.masks
}

// Disable switches off the default rules with these names.
func (c *Cleaner) Disable(names ...string) { c.off = append(c.off, names...) }

// Protect keeps each match of re as it is.
func (c *Cleaner) Protect(re *regexp.Regexp) { c.keep = append(c.keep, re) }

// String returns s with all masks applied, and its lists in a fixed order.
func (c *Cleaner) String(s string) string { return c.clean(s, mode{}, nil) }

// Certain returns s with only the certain masks applied.
func (c *Cleaner) Certain(s string) string { return c.clean(s, mode{certain: true}, nil) }

// MayReorder reports whether c allows the parts of s to change places.
func (c *Cleaner) MayReorder(s string) bool {
	return c == nil || (!slices.Contains(c.off, Unordered) && c.Protected(s) == nil)
}

// A mode says how a message is cleaned.
type mode struct {
	certain  bool // doubtful masks are left out
	unpacked bool // the message came out of a compressed blob
}

// A workspace is the memory for one call. Pooling it is what lets clean text pass without an allocation.
type workspace struct {
	text    token.Text
	sorter  order.Sorter
	matches [32]rules.Match
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// maxPasses bounds the work on text whose every pass uncovers more. Real messages take two or three.
const maxPasses = 12

// clean rewrites s until a pass finds nothing to change, so cleaning the result again changes nothing. Text that does
// not come to rest is returned as it came, which is idempotent too and loses no cause.
//
// If observe is not nil, it sees the text and the matches of each pass.
func (c *Cleaner) clean(s string, m mode, observe func(text string, matches []rules.Match)) string {
	if c == nil {
		c = defaultCleaner
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)

	text := s
	for range maxPasses {
		matches := c.pass(w, text, m)
		if len(matches) == 0 {
			return text
		}
		if observe != nil {
			observe(text, matches)
		}
		text = replace(text, matches)
	}
	return s
}

// pass returns the next changes to s: the user's masks, or else the default ones, or else the order of its lists.
// Order comes last because noise must not decide it.
func (c *Cleaner) pass(w *workspace, s string, m mode) []rules.Match {
	protected := c.Protected(s)
	if len(c.custom) > 0 {
		if matches := c.allowed(c.customMatches(s), protected, m); len(matches) > 0 {
			return matches
		}
	}
	w.text.Reset(s, c.knownMasks())
	matches := rules.Append(w.matches[:0], &w.text)
	matches = c.allowed(matches, protected, m)
	matches = c.fingerprint(s, matches, m)
	if len(matches) > 0 || m.certain {
		return matches
	}
	for _, edit := range w.sorter.Edits(&w.text) {
		matches = append(matches, rules.Match{Range: edit.Range, Rule: Unordered, Mask: edit.Text})
	}
	return c.allowed(matches, protected, m)
}

// allowed drops the matches that m or c rules out, and those that touch protected text. Both lists are sorted.
func (c *Cleaner) allowed(matches []rules.Match, protected []Span, m mode) []rules.Match {
	return slices.DeleteFunc(matches, func(match rules.Match) bool {
		for len(protected) > 0 && protected[0].End <= match.Start {
			protected = protected[1:]
		}
		isProtected := len(protected) > 0 && protected[0].Start < match.End
		isTooDoubtful := m.certain && !match.Certain
		return isProtected || isTooDoubtful || slices.Contains(c.off, match.Rule)
	})
}
