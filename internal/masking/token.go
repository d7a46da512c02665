package masking

import "strings"

// A shape is what a token looks like. It decides which rules are asked about the token, and nothing more.
type shape uint8

const (
	integer   shape = 1 << iota // digits alone
	numeric                     // starts with a digit, and goes on with other things
	mixed                       // starts with a letter, and holds a digit
	lettersID                   // no digit, yet it may be random or start a random value
	suffixed                    // no digit, yet it may end in a random suffix

	shapeCount = 1 << iota
	anyDigit   = integer | numeric | mixed
)

// tokenStart returns the start of the run of letters, digits and joiners at the end of s.
func tokenStart(s string) int {
	i := len(s) - 1
	for i >= 0 && classOf[s[i]]&inToken != 0 {
		i--
	}
	return i + 1
}

// tokenEnd returns the end of the run of letters, digits and joiners at start, and the classes in it.
func tokenEnd(s string, start int) (end int, seen class) {
	// Ids are long, and four bytes at a time take half as long.
	for end = max(start, 0); end < len(s)-3; end += 4 {
		k := classOf[s[end]] | classOf[s[end+1]] | classOf[s[end+2]] | classOf[s[end+3]]
		if k&^inToken != 0 {
			break
		}
		seen |= k
	}
	for ; uint(end) < uint(len(s)) && classOf[s[end]]&inToken != 0; end++ {
		seen |= classOf[s[end]]
	}
	return end, seen
}

// dottedNumberEnd returns the end of the rest of an address or a version, such as ".0.0.1", at i, and counts its dots.
func dottedNumberEnd(s string, i int) (end, dots int) {
	for ; at(s, i) == '.'; dots++ {
		if end = skipAll(s, i+1, digit); end == i+1 || is(s, end, inToken) {
			break
		}
		i = end
	}
	return i, dots
}

// shapeOf returns the shape of the token s[start:end], which holds the classes seen, or 0 if it is not worth a look.
func shapeOf(s string, start, end int, seen class) shape {
	switch {
	case seen == digit:
		return integer
	case seen&digit == 0:
		return shapeOfLetters(s, start, end, seen)
	case classOf[s[start]] != digit:
		if end-start < 5 && gapOf[at(s, start-1)]&(gapSlash|gapJoin) != 0 && is(s, start-2, lower) {
			return 0 // apps/v1
		}
		return mixed
	case seen == digit|joiner && only(s[start:end], digit):
		return integer
	}
	return numeric
}

// shapeOfLetters is [shapeOf] for a token without a digit.
func shapeOfLetters(s string, start, end int, seen class) shape {
	token := s[start:end]
	next := at(s, skip(s, end, joiner))
	switch {
	case len(token) < 5 && gapOf[next]&(gapJoin|gapSlash|gapAssign) == 0: // too short to be anything
	case len(token) >= 16 && (seen&^(lowerHex|joiner) == 0 || only(token[:16], lowerHex) ||
		seen&upper != 0 && (seen&(lower|joiner) == 0 || len(token) >= 32 || looksRandom(token) || isOpaque(token))),
		(len(token) >= minLettersID || next == '.' && is(s, end+1, alnum)) && followsID(s, start),
		len(token) > 32 && strings.Contains(token[:16], "-SUCCESS-"),
		seen == lowerHex && (len(token) >= minLettersID || len(token) >= 7 && at(s, start-1) == '@'),
		len(token) == 4 && seen == upperHex && at(s, end) == ':',
		seen&upper != 0 && (strings.HasPrefix(token, "tmp") || endsAt(s, end-6, "incoming-")),
		next == '+',
		next == '/' && at(s, start-1) != '.' && (at(s, start-1) != '/' || !is(s, start-2, alnum)) &&
			(seen&upper != 0 || opensBlob(s, start)):
		return lettersID
	case at(s, start-1) == '-' && mayStartSuffix(s, start),
		seen&joiner != 0 && indexGeneratedSuffix(token) >= 0,
		at(s, start-1) == '/' && strings.HasPrefix(token, "tmp_"),
		at(s, end) == '/' && is(token, len(token)-9, joiner), // Python's eight characters
		at(s, start-2) == 'p' && (endsAt(s, start, "tmp.") || endsAt(s, start, "tmp/")),
		at(s, start-1) == '.' && endsAt(s, start, "tmp/."):
		return suffixed
	}
	return 0
}

// opensBlob reports whether the few small letters at start, which a slash follows, may be the start of base64.
func opensBlob(s string, start int) bool {
	const sample = 32
	end, seen := start, class(0)
	for limit := min(len(s), start+sample); end < limit && classOf[s[end]]&inBase64 != 0; end++ {
		seen |= classOf[s[end]]
	}
	blob := s[start:end]
	if len(blob) < minLettersID {
		return false
	}
	if seen&upper == 0 {
		return at(s, end) == '=' && followsID(s, start)
	}
	return looksRandom(blob) || isGibberish(blob) || followsID(s, start)
}

const (
	// maxIDGap is the most punctuation that may part "id" from its value.
	maxIDGap = 6

	// minLettersID is the length from which letters alone can be told from a word.
	minLettersID = 10
)

// inIDGap marks what may part "id" from its value.
var inIDGap = byteSet(` :="'>[\`)

// valueAfterID returns the start of the letters that follow the punctuation at i, if that follows "id", or 0.
func valueAfterID(s string, i int) int {
	if endsAt(s, i, "valid") { // by far the commonest word that ends so
		return 0
	}
	for limit := i + maxIDGap; i < limit && inIDGap[at(s, i)]; {
		i++
	}
	if at(s, i) == '/' && followsID(s, i) { // base64 may open with marks
		return skipAll(s, i, base64Mark|joiner)
	}
	if i = skip(s, i, joiner); is(s, i, letter) && s[i-1] != '\\' &&
		(is(s, i+minLettersID-1, inBase64) || at(s, skip(s, i, letter)) == '.') && followsID(s, i) {
		return i
	}
	return 0
}

// followsID reports whether "id" and some punctuation come right before start.
func followsID(s string, start int) bool {
	for limit := start - maxIDGap; start > limit && is(s, start-1, joiner|base64Mark); { // base64 may open with marks
		start--
	}
	i := start
	for i > start-maxIDGap && inIDGap[at(s, i-1)] {
		i--
	}
	return i < start && at(s, i-1)|caseBit == 'd' && at(s, i-2)|caseBit == 'i'
}
