package cleanerr

// A finding says whether a message mentions a vocabulary. Keeping it spares a search of the message for each token.
type finding struct {
	v     *vocabulary
	found bool
}

// mentions reports whether one of v's single words is anywhere in the message.
func (c *context) mentions(v *vocabulary) bool {
	for _, f := range c.sought {
		if f.v == v {
			return f.found
		}
	}
	found := holdsWordOf(c.s, v)
	c.sought = append(c.sought, finding{v, found})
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
