package token

import (
	"math/bits"
	"strings"
)

// A Gap is the kinds of punctuation between two words.
type Gap uint16

// The kinds of punctuation.
const (
	Space  Gap = 1 << iota
	Assign     // : = # >
	Quote
	Open  // ( [ { <
	Close // ) ] }
	Slash
	Join // - _
	Dot
	Mark  // any other
	Break // , ; & ? or the end of a line or a sentence
)

// Has reports whether g holds one of kinds.
func (g Gap) Has(kinds Gap) bool { return g&kinds != 0 }

// Only reports whether g holds nothing but kinds. An empty gap, as between the humps of camelCase, does.
func (g Gap) Only(kinds Gap) bool { return g&^kinds == 0 }

var gapOf = byteTable(Mark, map[Gap]string{
	Space: " \t", Assign: ":=#>", Quote: "\"'`", Open: "([{<", Close: ")]}", Slash: `/\`, Join: "-_",
	Dot: ".", Break: ",;&?\r\n",
})

// A word is a run of letters, a hump of camelCase, a number or a mask.
// It has no more than four fields, so that the compiler can keep it in registers.
type word struct {
	Range
	// Gap is the punctuation that follows the word.
	Gap Gap

	classes Class // 0 for a mask
	key     key
}

// A key stands for a word in any case. Up to twelve letters fit in it; for a longer word it is a hash.
type key uint64

const (
	numberKey key = 1<<63 + iota
	otherKey      // letters and digits that are mixed
	maskBit   key = 1 << 62
)

// with returns the key of a word that is one letter longer.
func (k key) with(b byte) key { return key(bits.RotateLeft64(uint64(k), 5)) ^ key(letterIndex(b)) }

// keyOf returns the key of a word, of a mask, or of "#", which stands for any number.
func keyOf(text string) (k key) {
	for i := range len(text) {
		k = k.with(text[i])
	}
	switch {
	case text == "#":
		return numberKey
	case At(text, 0) == '<':
		return k ^ maskBit
	}
	return k
}

func (w *word) isMask() bool { return w.classes == 0 }

// isValue reports whether w is a number or a mask.
func (w *word) isValue() bool { return w.key == numberKey || w.isMask() }

// appendWords splits s into words. It sees through escapes, so that a label reads the same in prose, JSON, XML, a
// header and a URL. The first word is a blank, which holds the punctuation that s starts with.
func appendWords(words []word, s string, masks []string) []word {
	words = append(words, word{key: otherKey, Gap: Break, classes: otherByte, Range: Range{Start: -1}})
	for i := 0; i < len(s); {
		b := s[i]
		if classOf[b]&Alnum != 0 {
			words = appendRun(words, s, i)
			i = words[len(words)-1].End
			continue
		}
		n, gap := 1, gapOf[b]
		switch b {
		case '\\', '%', '&', '\x1b':
			if length, meaning := escape(s, i); length > 0 {
				n, gap = length, gapOf[meaning]
			}
		case '.':
			if Is(s, i+1, Blank) {
				gap = Break
			}
		case '<':
			if end := MaskEnd(s, i, masks); end > i {
				words = append(words, word{Range: Range{i, end}, key: keyOf(s[i:end])})
				i = end
				continue
			}
			// The style of an HTML tag is no part of the label before it.
			if name := Skip(s, i+1, Lower); StartsWith(s, name, " class=", " style=") {
				n = max(1, strings.IndexByte(s[i:min(len(s), i+Reach)], '>'))
			}
		}
		words[len(words)-1].Gap |= gap
		i += n
	}
	return words
}

// appendRun appends the words in the run of letters and digits at start: HTTPRequestID has three, sha256 two, and
// a1b2c3 one.
func appendRun(words []word, s string, start int) []word {
	k := key(0).with(s[start])
	var rest Class // of all bytes but the first
	end := start + 1
	for ; uint(end) < uint(len(s)); end++ {
		class := classOf[s[end]]
		if class&Alnum == 0 {
			break
		}
		rest |= class
		k = k.with(s[end])
	}
	classes := rest | classOf[s[start]]
	switch {
	case classes&Digit == 0 && rest&Upper == 0: // one word, with or without a capital
		return append(words, word{Range: Range{start, end}, key: k, classes: classes})
	case classes == Digit:
		return append(words, word{Range: Range{start, end}, key: numberKey, classes: classes})
	}

	lettersEnd := SkipBack(s, end, Digit)
	if !Only(s[start:lettersEnd], Letter) {
		return append(words, word{Range: Range{start, end}, key: otherKey, classes: classes})
	}
	for i := start; i < lettersEnd; {
		next := humpEnd(s[:lettersEnd], i)
		words = append(words, word{Range: Range{i, next}, key: keyOf(s[i:next]), classes: classes &^ Digit})
		i = next
	}
	if lettersEnd < end {
		words = append(words, word{Range: Range{lettersEnd, end}, key: numberKey, classes: Digit})
	}
	return words
}

// humpEnd returns the end of the word or the acronym that starts at i in camelCase.
func humpEnd(s string, i int) int {
	if !Is(s, i, Upper) || !Is(s, i+1, Upper) {
		return SkipAll(s, i+1, Lower)
	}
	switch end := SkipAll(s, i, Upper); {
	case At(s, end) == 's' && !Is(s, end+1, Lower): // APIs
		return end + 1
	case Is(s, end, Lower):
		return end - 1
	default:
		return end
	}
}

// MaskEnd returns the end of the mask that starts at s[i], or i. Each of masks is a whole mask or the start of one.
func MaskEnd(s string, i int, masks []string) int {
	end := Skip(s, i+1, InName)
	if At(s, i) != '<' || At(s, end) != '>' {
		return i
	}
	for _, mask := range masks {
		// Most masks differ in their first letter, which is quicker to compare.
		if mask[1] == s[i+1] && strings.HasPrefix(s[i:], mask) {
			return end + 1
		}
	}
	return i
}
