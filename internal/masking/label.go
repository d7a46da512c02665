package masking

// These are the questions that rules ask about the words around a token.

// wordAt reports whether an entry of v ends with the nth word before the token.
func (c *context) wordAt(n int, v *vocabulary) bool {
	id := c.word(n).id
	return v.last.has(id) && (v.words.has(id) || c.phraseAt(n, v))
}

func (c *context) phraseAt(n int, v *vocabulary) bool {
	if !v.penultimate.has(c.word(n + 1).id) {
		return false
	}
	last := c.word(n).id
phrases:
	for _, phrase := range v.phrases {
		if phrase[len(phrase)-1] != last {
			continue
		}
		for back := 1; back < len(phrase); back++ {
			if c.word(n+back).id != phrase[len(phrase)-1-back] {
				continue phrases
			}
		}
		return true
	}
	return false
}

// fillers may stand between a label and its value: "timeout of 30s", "ID is: <code>…", "RTT: Some(…)".
var fillers = vocab(`is was of the a an about approximately around another some code b u strong span td string`)

// label returns the index of the word that introduces the token, or noLabel if the clause has none.
func (c *context) label() int {
	if c.labelAt == unread {
		c.readLabel()
	}
	return c.labelAt
}

func (c *context) readLabel() {
	for n := range 4 {
		w := c.word(n)
		if w.gap&gapBreak != 0 {
			break
		}
		if !fillers.words.has(w.id) {
			c.labelAt, c.labelWord = n, *w
			return
		}
	}
	c.labelAt, c.labelWord = noLabel, outOfSight
}

// labelled reports whether an entry of v introduces the token.
func (c *context) labelled(v *vocabulary) bool {
	n := c.label()
	return v.last.has(c.labelWord.id) && (v.words.has(c.labelWord.id) || c.phraseAt(n, v))
}

// qualified reports whether an entry of v comes right before the nth word, as "request" does in "request id".
func (c *context) qualified(n int, v *vocabulary) bool {
	return n != noLabel && c.word(n+1).gap&(gapBreak|gapAssign|gapClose) == 0 && c.wordAt(n+1, v)
}

// isBareKey reports whether the nth word is a whole key, as "id" is in "size=3 id=…" but not in "volume id=…".
func (c *context) isBareKey(n int) bool {
	before := c.word(n + 1)
	endsValue := before.gap == gapSpace && (c.word(n+2).gap == gapAssign || c.word(n+2).gap == gapJoin && c.word(n+3).gap == gapAssign)
	return c.word(n).gap&gapAssign != 0 && (before.id == noWord || before.gap&^(gapSpace|gapJoin) != 0 || endsValue)
}

// inClause reports whether an entry of v is among the n words before the token, with no break in between.
func (c *context) inClause(n int, v *vocabulary) bool {
	for i := 0; i < n && c.word(i).gap&gapBreak == 0; i++ {
		if c.wordAt(i, v) {
			return true
		}
	}
	return false
}

// inKey reports whether an entry of v is in the key that introduces the token, such as "maxPoolSize" or "connections
// in use". In prose, where nothing shows where the key starts, only the two nearest words count.
func (c *context) inKey(v *vocabulary) bool {
	first, words := c.label(), 2
	if c.word(0).gap&gapAssign != 0 {
		words = 6
	}
	for n := first; first != noLabel && n < first+words && (n == first || c.word(n).gap&^(gapSpace|gapJoin) == 0); n++ {
		if c.wordAt(n, v) {
			return true
		}
	}
	return false
}

// near reports whether an entry of v is among the n words before the token.
func (c *context) near(n int, v *vocabulary) bool {
	for i := range n {
		if c.wordAt(i, v) {
			return true
		}
	}
	return false
}

// followedBy reports whether an entry of v comes next after i, in the same clause.
func (c *context) followedBy(i int, v *vocabulary) bool {
	first, i := c.readForward(i)
	if !v.first.has(first) {
		return false
	}
	if v.words.has(first) {
		return true
	}
phrases:
	for _, phrase := range v.phrases {
		if phrase[0] != first {
			continue
		}
		var id wordID
		next := i
		for _, want := range phrase[1:] {
			if id, next = c.readForward(next); id != want {
				continue phrases
			}
		}
		return true
	}
	return false
}

// startsNextKey reports whether the word after i is the key of another value, as in "delay: 10 retries: 3", and so says
// nothing about the token.
func (c *context) startsNextKey(i int) bool {
	_, end := c.readForward(i)
	return c.word(0).gap&gapAssign != 0 && (at(c.s, end) == '=' || fits(c.s, end, ": 9") || startsAt(c.s, end, ": <"))
}
