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

var gapOf = byteTable(Mark, map[Gap]string{
	Space: " \t", Assign: ":=#>", Quote: "\"'`", Open: "([{<", Close: ")]}", Slash: `/\`, Join: "-_",
	Dot: ".", Break: ",;&?\r\n",
})

// A Word is a run of letters, a hump of camelCase, a number or a mask.
type Word struct {
	// Gap is the punctuation that follows the word.
	Gap Gap

	classes    Class // 0 for a mask
	key        key
	start, end int
}

// A key stands for a word in any case. Up to twelve letters fit in it; for a longer word it is a hash.
type key uint64

const (
	numberKey key = 1<<63 + iota
	otherKey      // letters and digits that are mixed
	maskBit   key = 1 << 62
)

func (k key) with(letter byte) key { return key(bits.RotateLeft64(uint64(k), 5)) ^ key(letter&0x1f) }

func keyOf(word string) (k key) {
	for i := range len(word) {
		k = k.with(word[i])
	}
	switch {
	case word == "#":
		return numberKey
	case At(word, 0) == '<':
		return k ^ maskBit
	}
	return k
}

// isValue reports whether w is a number or a mask.
func (w *Word) isValue() bool { return w.key == numberKey || w.classes == 0 }

// appendWords splits s into words. It sees through escapes, so that a label reads the same in prose, JSON, XML, a
// header and a URL. The first word is a blank, which holds the punctuation that s starts with.
func appendWords(words []Word, s string, masks []string) []Word {
	words = append(words, Word{key: otherKey, Gap: Break, classes: otherByte, start: -1})
	for i := 0; i < len(s); {
		b := s[i]
		if classOf[b]&Alnum != 0 {
			w := Word{start: i}
			for ; i < len(s) && classOf[s[i]]&Alnum != 0; i++ {
				w.classes, w.key = w.classes|classOf[s[i]], w.key.with(s[i])
			}
			if w.end = i; w.classes&^Lower == 0 || w.classes == Digit || classOf[b] != Digit && skipAll(s, w.start+1, Lower) == i {
				if w.classes == Digit {
					w.key = numberKey
				}
				words = append(words, w)
			} else {
				words = appendHumps(words, s, w)
			}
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
				words, i = append(words, Word{key: keyOf(s[i:end]), start: i, end: end}), end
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

// appendHumps appends the words in run, which holds capitals or digits: HTTPRequestID has three, and sha256 two.
func appendHumps(words []Word, s string, run Word) []Word {
	s = s[:run.end]
	letters := skipAll(s, run.start, Letter)
	for i := run.start; i < letters; {
		w := Word{start: i, end: skipAll(s, i+1, Lower), classes: run.classes &^ Digit}
		if w.end == i+1 && Is(s, i, Upper) {
			if w.end = skipAll(s, i, Upper); At(s, w.end) == 's' && !Is(s, w.end+1, Lower) { // APIs
				w.end++
			} else if Is(s, w.end, Lower) {
				w.end--
			}
		}
		w.key, i = keyOf(s[i:w.end]), w.end
		words = append(words, w)
	}
	if letters < run.end {
		if run.start, run.key = letters, otherKey; skipAll(s, letters, Digit) == run.end {
			run.key = numberKey
		}
		words = append(words, run)
	}
	return words
}

// MaskEnd returns the end of the mask that starts at s[i], or i. Each of masks is a whole mask or the start of one.
func MaskEnd(s string, i int, masks []string) int {
	end := Skip(s, i+1, InName)
	if At(s, i) == '<' && At(s, end) == '>' {
		for _, mask := range masks {
			if strings.HasPrefix(s[i:], mask) {
				return end + 1
			}
		}
	}
	return i
}
