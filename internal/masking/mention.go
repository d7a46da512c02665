package masking

import "slices"

// findings holds whether a message mentions each vocabulary that was asked about, which spares a search for each token.
// It has room for all that the rules ask about, so as not to allocate.
type findings struct {
	of    [16]*vocabulary
	found [16]bool
	n     int
}

// mentions reports whether one of v's single words is anywhere in the message.
func (c *context) mentions(v *vocabulary) bool {
	f := &c.sought
	if i := slices.Index(f.of[:f.n], v); i >= 0 {
		return f.found[i]
	}
	found := holdsWordOf(c.s, v)
	if f.n < len(f.of) {
		f.of[f.n], f.found[f.n] = v, found
		f.n++
	}
	return found
}

// vetoedBy is [context.mentions] for words that keep a token from being masked.
func (c *context) vetoedBy(v *vocabulary) bool {
	found := c.mentions(v)
	c.vetoed = c.vetoed || found
	return found
}

// holdsWordOf reads only the words that start with the same two letters as one of v's.
func holdsWordOf(s string, v *vocabulary) bool {
	for i := nextOpening(s, 0, v); i < len(s)-1; i = nextOpening(s, i+1, v) {
		if startsWord(s, i) && v.words.has(dictionary.lookup(s[i:skipAll(s, skipAll(s, i, upper), lower)])) {
			return true
		}
	}
	return false
}

func nextOpening(s string, i int, v *vocabulary) int {
	for i = max(i, 0); i < len(s)-1 && v.openings[s[i]%32]&(1<<(s[i+1]%32)) == 0; {
		i++
	}
	return i
}

// startsWord reports whether a word or a hump of camelCase starts at i. The first word of a mask, such as
// <container-id>, is not the message's own.
func startsWord(s string, i int) bool {
	return is(s, i, letter) && !is(s, i-1, letter) && at(s, i-1) != '<' || is(s, i, upper) && is(s, i-1, lower)
}
