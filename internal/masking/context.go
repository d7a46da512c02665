package masking

import "strings"

// A gap is the kinds of punctuation between two words.
type gap uint8

const (
	gapSpace  gap = 1 << iota
	gapAssign     // : = # >
	gapQuote
	gapOpen  // ( [ { <
	gapClose // ) ] }
	gapSlash
	gapJoin  // - _ . and the like
	gapBreak // , ; & or the end of a line or a sentence
)

var gapOf = func() (table [256]gap) {
	for b := range table {
		table[b] = gapJoin
	}
	for g, members := range map[gap]string{
		gapSpace: " \t", gapAssign: ":=#>", gapQuote: "\"'`\\", gapOpen: "([{<", gapClose: ")]}", gapSlash: "/",
		gapBreak: ",;&?\r\n",
	} {
		for _, b := range []byte(members) {
			table[b] = g
		}
	}
	return table
}()

// A word is a neighbour of the token. Its gap is the one on the side that faces the token.
type word struct {
	id     wordID
	gap    gap
	isTime bool // it is the mask of a timestamp
}

// A context reads the words on each side of a place in a message, as far as rules ask for them. It splits camelCase
// and sees through escapes, so that a label reads the same in prose, JSON, XML, a header and a URL.
type context struct {
	cleaner *Cleaner
	s       string
	spans   []Span // what this pass has masked so far

	// escapesEnd is where the last escape sequence before the token ends. Past it, none need be looked for.
	escapesEnd int

	before    [10]word // nearest first
	nBefore   int
	backAt    int  // where reading backwards goes on
	backTo    int  // the number of spans that it has not passed
	plainFrom int  // where the last of those spans, or the last escape, ends
	labelAt   int  // what label returns, or unread
	labelWord word // the word there

	readEnd int // how far past the token a rule has read

	// vetoed says that a word somewhere in the message kept a token, which a mask may since have swallowed.
	vetoed bool

	sought findings
}

const (
	noLabel = -1
	unread  = -2

	// maxGap is the most punctuation and padding that may part two words which belong together.
	maxGap = 40
)

// lookFrom makes i the place whose preceding words are read.
func (c *context) lookFrom(i int) {
	c.nBefore, c.backAt, c.labelAt = 0, i, unread
	c.lookPast(len(c.spans))
}

// lookPast notes that n spans lie before backAt.
func (c *context) lookPast(n int) {
	c.backTo, c.plainFrom = n, c.escapesEnd
	if n > 0 {
		c.plainFrom = max(c.plainFrom, c.spans[n-1].End)
	}
}

// word returns the nth word before the token, counting from 0.
func (c *context) word(n int) *word {
	if uint(n) < uint(c.nBefore) {
		return &c.before[n]
	}
	return c.readTo(n)
}

// outOfSight stands for a word that is too far back to be read, and for a missing label.
var outOfSight = word{gap: gapBreak}

// readTo reads the words up to the nth.
func (c *context) readTo(n int) *word {
	if uint(n) >= uint(len(c.before)) {
		return &outOfSight
	}
	if n > c.nBefore {
		c.readTo(n - 1)
	}
	c.nBefore = n + 1

	// Most gaps are plain punctuation, far from any mask or escape.
	s, floor, end, g := c.s, c.plainFrom, c.backAt, gap(0)
	for limit := max(floor, end-maxGap); end > limit; end-- {
		b := s[end-1]
		if kindOf[b] != 0 {
			return c.readWord(n, g, floor, end)
		}
		if b == '>' || b == '.' && g&gapSpace != 0 {
			break
		}
		g |= gapOf[b]
	}
	return c.finishGap(n, g, end)
}

// finishGap goes on from i where [context.readTo] gave up on the nth word, after the punctuation g. What this pass has
// masked reads as a mask, as it will in the next.
func (c *context) finishGap(n int, g gap, i int) *word {
	s, w, floor := c.s, &c.before[n], 0
	*w = word{gap: g}
	if c.backTo > 0 {
		floor = c.spans[c.backTo-1].End
	}
	for limit := max(floor, c.backAt-maxGap); i > limit; i-- {
		b := s[i-1]
		if i <= c.escapesEnd && (classOf[b]&alnum != 0 || b == ';') {
			if start, meaning := escapeEndingAt(s, i); start < i {
				w.gap |= gapOf[meaning]
				i = start + 1
				continue
			}
		}
		switch {
		case classOf[b]&alnum != 0:
			return c.readWord(n, w.gap, max(floor, escapeBefore(s, i)), i)
		case b == '>':
			if start, ok := c.cleaner.maskEndingAt(s, i); ok {
				c.backAt, w.id, w.isTime = start, maskWord, s[start:i] == timeMask
				return w
			}
			// The attributes of an HTML tag are no part of the label before it.
			if at(s, i-2) == '"' {
				if tag := limit + strings.LastIndexAny(s[limit:i-1], "<>"); tag >= limit && s[tag] == '<' {
					i, b = tag+1, '<'
				}
			}
		case b == '.' && w.gap&gapSpace != 0:
			w.gap |= gapBreak
		}
		w.gap |= gapOf[b]
	}
	if i <= floor && c.backTo > 0 {
		c.lookPast(c.backTo - 1)
		c.backAt, w.id, w.isTime = c.spans[c.backTo].Start, maskWord, c.spans[c.backTo].Mask == timeMask
	} else {
		c.backAt, c.backTo, w.gap = 0, 0, w.gap|gapBreak
	}
	return w
}

var idSuffix = dictionary.intern("id")

// readWord reads the nth word or number, which has the gap g, ends at end, and starts at floor or later.
func (c *context) readWord(n int, g gap, floor, end int) *word {
	floor = max(floor, end-maxWordLen)
	s := c.s[floor:end]
	last := len(s) - 1
	i, id := last, numberWord
	if isDigit(s[last]) {
		for i >= 0 && isDigit(s[i]) {
			i--
		}
	} else {
		// The key is built on the way back, over the letters in the case of the last.
		key, a := uint64(0), s[last]&caseBit|'A'
		for ; i >= 0 && s[i]-a < 26; i-- {
			key = withLetter(key, s[i])
		}
		if i >= 0 && isCapital(s[i]) {
			key, i = withLetter(key, s[i]), i-1
			for plural := last-i == 2 && s[last] == 's'; plural && i >= 0 && isCapital(s[i]); i-- { // APIs, IDs
				key = withLetter(key, s[i])
			}
		}
		id = dictionary.find(key)
		if id == unknownWord && s[last]|caseBit == 'd' && last-i > 4 && s[last-1]|caseBit == 'i' &&
			dictionary.find(wordKey(s[i+1:last-1])) != unknownWord {
			i, id = last-2, idSuffix // requestid, TRACEID
		}
	}
	c.backAt, c.before[n] = floor+i+1, word{id: id, gap: g}
	return &c.before[n]
}

// readForward returns the next word of the clause from i on, and its end.
func (c *context) readForward(i int) (wordID, int) {
	for limit := min(len(c.s), i+6); i < limit; i++ {
		b := c.s[i]
		if classOf[b] == digit {
			return numberWord, skip(c.s, i, digit)
		}
		if classOf[b]&letter != 0 {
			id, end := dictionary.read(c.s, i, humpClass(c.s, i))
			c.readEnd = max(c.readEnd, end)
			return id, end
		}
		if gapOf[b] == gapBreak || b == '.' || b == '<' {
			break
		}
	}
	return noWord, i
}

// humpClass returns the class of the letters that go on the word, or the hump of camelCase, that starts at i.
func humpClass(s string, i int) class {
	if is(s, i, upper) && is(s, i+1, upper) {
		return upper
	}
	return lower
}
