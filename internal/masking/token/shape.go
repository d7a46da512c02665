package token

// A Shape finds one form of value at a token. The value may be a part of the token, or run on past either end.
type Shape struct {
	// Kinds are the tokens at which the value may be, and MinLen is their least length.
	Kinds  Kind
	MinLen int
	// Prev, First and Next, if set, hold the bytes of which one must precede, start and follow the token.
	Prev, First, Next string
	// AfterDigits is like Next, for a token of the kind [Digits] only.
	AfterDigits string

	find func(t *Text) Range // returns the zero Range if there is no such value
}

// rangeIf returns the range from start to end if ok, and else the zero Range.
func rangeIf(ok bool, start, end int) Range {
	if !ok {
		return Range{}
	}
	return Range{start, end}
}
