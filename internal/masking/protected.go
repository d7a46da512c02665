package masking

// Protected returns the spans of s that must stay as they are, in order. They have no rule and no mask.
func (c *Cleaner) Protected(s string) (spans []Span) {
	if c == nil {
		return nil
	}
	for _, stretch := range c.protected(s) {
		spans = append(spans, Span{Start: stretch[0], End: stretch[1]})
	}
	return spans
}
