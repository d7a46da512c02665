package masking

import (
	"strings"

	"github.com/statusquo/statusquo/internal/masking/rules"
)

// A Span is one stretch of a message that is replaced: s[Start:End] becomes Mask, by the rule of that name.
type Span struct {
	Start, End int
	Rule, Mask string
}

// Explain returns the spans of s that [Cleaner.String] replaces, in order.
func (c *Cleaner) Explain(s string) []Span {
	_, spans := c.explain(s, mode{})
	return spans
}

// ExplainCertain returns what [Cleaner.Certain] does, and the spans of s that it replaces, in order.
func (c *Cleaner) ExplainCertain(s string) (string, []Span) { return c.explain(s, mode{certain: true}) }

func (c *Cleaner) explain(s string, m mode) (string, []Span) {
	var all []Span
	cleaned := c.clean(s, m, func(text string, matches []rules.Match) { all = compose(all, text, matches) })
	if cleaned == s {
		return s, nil
	}
	return cleaned, all
}

// replace returns s with each match's mask in its place.
func replace(s string, matches []rules.Match) string {
	var b strings.Builder
	b.Grow(len(s) + len("<request-id>"))
	at := 0
	for _, m := range matches {
		b.WriteString(s[at:m.Start])
		b.WriteString(m.Mask)
		at = m.End
	}
	b.WriteString(s[at:])
	return b.String()
}

// growth returns how much longer sp makes the message.
func (sp *Span) growth() int { return len(sp.Mask) - (sp.End - sp.Start) }

// compose returns the spans of the original message that do the work of two passes: earlier, which turned it into
// text, and later, whose offsets are into text. A later span swallows the earlier masks that it touches.
func compose(earlier []Span, text string, later []rules.Match) []Span {
	var out []Span
	shift := 0 // an offset into text, less the same place's offset into the original
	for len(later) > 0 {
		// Earlier masks that end before the next later one stay as they are.
		for len(earlier) > 0 && earlier[0].End+shift+earlier[0].growth() <= later[0].Start {
			shift += earlier[0].growth()
			out = append(out, earlier[0])
			earlier = earlier[1:]
		}

		// One span takes in all that overlap. It ends at to in text, and its mask is written up to from.
		from, to := later[0].Start, later[0].End
		if len(earlier) > 0 {
			from = min(from, earlier[0].Start+shift)
		}
		start, rule := from-shift, later[0].Rule
		var mask strings.Builder
		for {
			if len(later) > 0 && later[0].Start < to {
				mask.WriteString(text[from:later[0].Start])
				mask.WriteString(later[0].Mask)
				from = later[0].End
				to = max(to, from)
				later = later[1:]
			} else if len(earlier) > 0 && earlier[0].Start+shift < to {
				shift += earlier[0].growth()
				to = max(to, earlier[0].End+shift)
				earlier = earlier[1:]
			} else {
				break
			}
		}
		mask.WriteString(text[from:to])
		out = append(out, Span{Start: start, End: to - shift, Rule: rule, Mask: mask.String()})
	}
	return append(out, earlier...)
}
