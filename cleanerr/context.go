package cleanerr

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
	backAt    int // where reading backwards goes on
	backTo    int // the number of spans that it has not passed
	plainFrom int // where the last of those spans, or the last escape, ends
	labelAt   int // what label returns, or unread
	labelWord word

	readEnd int // how far past the token a rule has read

	// vetoed says that a word somewhere in the message kept a token, which a mask may since have swallowed.
	vetoed bool

	sought []finding // what [context.mentions] has answered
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

// outOfSight stands for the words that lie too far back to be read.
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
	if classOf[s[last]] == digit {
		for i >= 0 && s[i]-'0' < 10 {
			i--
		}
	} else {
		// The key is built on the way, from the last letter back.
		key, first := uint64(0), s[last]&0x20|'A'
		for ; i >= 0 && s[i]-first < 26; i-- {
			key = withLetter(key, s[i])
		}
		if i >= 0 && s[i]-'A' < 26 {
			key, i = withLetter(key, s[i]), i-1
			for plural := last-i == 2 && s[last] == 's'; plural && i >= 0 && s[i]-'A' < 26; i-- { // APIs, IDs
				key = withLetter(key, s[i])
			}
		}
		if id = dictionary.find(key); id == unknownWord && s[last]|0x20 == 'd' && last-i > 4 && s[last-1]|0x20 == 'i' &&
			dictionary.find(wordKey(s[i+1:last-1])) != unknownWord {
			i, id = last-2, idSuffix // requestid, TRACEID
		}
	}
	c.backAt, c.before[n] = floor+i+1, word{id: id, gap: g}
	return &c.before[n]
}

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
