package token

// A Sign is a hash of one fact about a value that is quick to read: the word or the byte on either side of it, the
// first byte of its token, or its length. Signs let a caller pass over the rules that cannot match.
type Sign uint16

// SignCount is the number of different signs.
const SignCount = 1 << 11

// The facts that signs stand for, other than words.
const (
	leftByte key = (1 + iota) << 32
	rightByte
	firstByte
	valueLength

	// longValue stands for any length from there on.
	longValue = 72
)

func (k key) sign() Sign { return Sign(k * 0x9e3779b97f4a7c15 >> 53) }

// Lookup returns the union of the bits that table holds for the signs of the value.
func (t *Text) Lookup(table *[SignCount]uint64) uint64 {
	nearest := t.before[len(t.before)-1].key
	label, next := nearest, otherKey
	if len(t.label) > 0 {
		label = t.label[len(t.label)-1].key
	}
	if i := t.following(); i < len(t.words) {
		next = t.words[i].key
	}
	return table[nearest.sign()] | table[label.sign()] | table[(^next).sign()] |
		table[(leftByte|key(At(t.S, t.Value.Start-1))).sign()] |
		table[(rightByte|key(At(t.S, t.Value.End))).sign()] |
		table[(firstByte|key(t.S[t.Token.Start])).sign()] |
		table[(valueLength|key(min(t.Value.End-t.Value.Start, longValue))).sign()]
}

// SignsAfter returns the signs of which a value has one if an entry of set is its label or the word before it.
func SignsAfter(set *Set) (signs []Sign) {
	for last := range set.byLast {
		signs = append(signs, last.sign())
	}
	return signs
}

// SignsBefore is like [SignsAfter] for an entry of set that follows the value.
func SignsBefore(set *Set) (signs []Sign) {
	for first := range set.byFirst {
		signs = append(signs, (^first).sign())
	}
	return signs
}

// SignsLeft is like [SignsAfter] for one of layouts right before the value.
func SignsLeft(layouts []string) (signs []Sign) {
	for _, layout := range layouts {
		signs = appendByteSigns(signs, leftByte, layout[len(layout)-1])
	}
	return signs
}

// SignsRight is like [SignsAfter] for one of layouts right after the value.
func SignsRight(layouts []string) (signs []Sign) {
	for _, layout := range layouts {
		signs = appendByteSigns(signs, rightByte, layout[0])
	}
	return signs
}

// SignsStart is like [SignsAfter] for one of layouts at the start of the token.
func SignsStart(layouts []string) (signs []Sign) {
	for _, layout := range layouts {
		signs = appendByteSigns(signs, firstByte, layout[0])
	}
	return signs
}

// SignsLength is like [SignsAfter] for a value of least to most bytes.
func SignsLength(least, most int) (signs []Sign) {
	for n := min(least, longValue); n <= min(most, longValue); n++ {
		signs = append(signs, (valueLength | key(n)).sign())
	}
	return signs
}

func appendByteSigns(signs []Sign, fact key, b byte) []Sign {
	for digit := key('0'); b == '9' && digit < '9'; digit++ {
		signs = append(signs, (fact | digit).sign())
	}
	return append(signs, (fact | key(b)).sign())
}
