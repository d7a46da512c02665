package masking

import "slices"

// Protected returns the spans of s that must stay as they are, in order. They have no rule and no mask.
func (c *Cleaner) Protected(s string) (spans []Span) {
	if c == nil || len(c.keep) == 0 {
		return nil
	}
	for _, re := range c.keep {
		for _, match := range re.FindAllStringIndex(s, -1) {
			spans = append(spans, Span{Start: match[0], End: match[1]})
		}
	}
	slices.SortFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	return spans
}
