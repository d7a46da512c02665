package token

// A Sign stands for one fact about a value that is quick to read: the word or the byte on either side of it, the
// first byte of its token, or its length. Signs let a caller pass over the rules that cannot match.
type Sign uint16

// Words share the first signs by their hashes. Each other fact has a sign for each value of a byte.
const (
	wordSignBits = 11
	wordSigns    = 1 << wordSignBits

	leftByte    Sign = wordSigns
	rightByte        = leftByte + 256
	firstByte        = rightByte + 256
	valueLength      = firstByte + 256

	// longValue stands for any length from there on.
	longValue = 72

	// SignCount is the number of different signs.
	SignCount = valueLength + longValue + 1
)

// sign multiplies by the golden ratio, which spreads similar keys over the top bits.
func (k key) sign() Sign { return Sign(k * 0x9e3779b97f4a7c15 >> (64 - wordSignBits)) }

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
		table[leftByte+Sign(At(t.S, t.Value.Start-1))] |
		table[rightByte+Sign(At(t.S, t.Value.End))] |
		table[firstByte+Sign(t.S[t.Token.Start])] |
		table[valueLength+Sign(min(t.Value.Len(), longValue))]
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
func SignsLeft(layouts []string) []Sign { return byteSigns(leftByte, layouts) }

// SignsRight is like [SignsAfter] for one of layouts right after the value.
func SignsRight(layouts []string) []Sign { return byteSigns(rightByte, layouts) }

// SignsStart is like [SignsAfter] for one of layouts at the start of the token.
func SignsStart(layouts []string) []Sign { return byteSigns(firstByte, layouts) }

// SignsLength is like [SignsAfter] for a value of least to most bytes.
func SignsLength(least, most int) (signs []Sign) {
	for n := min(least, longValue); n <= min(most, longValue); n++ {
		signs = append(signs, valueLength+Sign(n))
	}
	return signs
}

// byteSigns returns the signs of fact for the byte of each layout that touches the value.
func byteSigns(fact Sign, layouts []string) (signs []Sign) {
	for _, layout := range layouts {
		b := layout[0]
		if fact == leftByte {
			b = layout[len(layout)-1]
		}
		signs = append(signs, fact+Sign(b))
		for digit := '0'; b == '9' && digit < '9'; digit++ {
			signs = append(signs, fact+Sign(digit))
		}
	}
	return signs
}
