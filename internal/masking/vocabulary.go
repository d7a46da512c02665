package masking

import (
	"math/bits"
	"slices"
	"strings"
)

// A wordID stands for a word that some rule knows, in any case.
type wordID uint16

const (
	noWord      wordID = iota // past the start or the end of the message
	unknownWord               // letters that no rule knows
	numberWord
	maskWord
	firstKnownWord

	maxWords   = 2048
	maxWordLen = 24
)

// A wordSet is a bit set of words.
type wordSet [maxWords / 64]uint64

func (w *wordSet) add(id wordID)      { w[id/64%(maxWords/64)] |= 1 << (id % 64) }
func (w *wordSet) has(id wordID) bool { return w[id/64%(maxWords/64)]&(1<<(id%64)) != 0 }

// A vocabulary is a list of words and short phrases that mean the same to a rule. It matches in any case and with any
// separator: "retry after" is also Retry-After, retry_after and retryAfter.
type vocabulary struct {
	phrases     [][]wordID
	words       wordSet
	first, last wordSet // of all entries, single words too
	penultimate wordSet // the words that come before the last in a phrase

	openings [32]uint32 // for each first letter of a single word, a bit for each second letter
}

// vocab builds a vocabulary from a list split by white space, in which a phrase's words are joined by '-'. In a
// phrase, '#' stands for a number and '*' for a mask. It is for package initialisation only.
func vocab(list string) *vocabulary {
	v := &vocabulary{}
	for entry := range strings.FieldsSeq(list) {
		var phrase []wordID
		for word := range strings.SplitSeq(entry, "-") {
			phrase = append(phrase, dictionary.intern(word))
		}
		v.first.add(phrase[0])
		v.last.add(phrase[len(phrase)-1])
		if len(phrase) == 1 {
			v.words.add(phrase[0])
			if len(entry) > 1 {
				v.openings[entry[0]%32] |= 1 << (entry[1] % 32)
			}
			continue
		}
		v.penultimate.add(phrase[len(phrase)-2])
		v.phrases = append(v.phrases, slices.Clip(phrase))
	}
	return v
}

// A wordTable is an open-addressed hash table of words. Unlike a map, it finds a word in any case without copying it.
type wordTable struct {
	slots [wordSlots]uint64 // the hash of a key, with the word's id in its lowest bits
	size  wordID
}

const (
	wordSlotBits = 12
	wordSlots    = 1 << wordSlotBits
)

var dictionary = &wordTable{size: firstKnownWord}

func (t *wordTable) intern(word string) wordID {
	switch word {
	case "#":
		return numberWord
	case "*":
		return maskWord
	}
	if t.size == maxWords || len(word) > maxWordLen || !only(word, lower) {
		panic("cleanerr: the vocabulary cannot hold " + word)
	}
	key := wordKey(word)
	slot := t.slot(key)
	if *slot == 0 {
		*slot = key*fibonacci&^(maxWords-1) | uint64(t.size)
		t.size++
	}
	return wordID(*slot % maxWords)
}

// lookup returns the id of a run of ASCII letters.
func (t *wordTable) lookup(word string) wordID {
	return t.find(wordKey(word))
}

// read returns the id and the end of the word that starts with the letter at i and goes on with letters of class k. It
// builds the same key as [wordKey] while it looks for the end.
func (t *wordTable) read(s string, i int, k class) (id wordID, end int) {
	rest := s[i:min(len(s), i+reach)]
	key, n := uint64(at(rest, 0)&0x1f), 1
	for ; n < len(rest) && classOf[rest[n]]&k != 0; n++ {
		key = bits.RotateLeft64(key, -5) ^ uint64(rest[n]&0x1f)
	}
	return t.find(bits.RotateLeft64(key, 5*(n-1))), i + n
}

func (t *wordTable) find(key uint64) wordID {
	if slot := *t.slot(key); slot != 0 {
		return wordID(slot % maxWords)
	}
	return unknownWord
}

const fibonacci = 0x9e3779b97f4a7c15

// slot returns the slot that holds key, or the free one where it belongs.
func (t *wordTable) slot(key uint64) *uint64 {
	hash := key * fibonacci
	for i := hash >> (64 - wordSlotBits); ; i++ {
		if slot := &t.slots[i%wordSlots]; *slot == 0 || *slot^hash < maxWords {
			return slot
		}
	}
}

// wordKey packs each letter into five bits, which drops its case. Up to twelve letters fit; beyond that it is a hash.
// It goes from the last letter to the first, as labels are read.
func wordKey(word string) (key uint64) {
	for i := len(word) - 1; i >= 0; i-- {
		key = withLetter(key, word[i])
	}
	return key
}

func withLetter(key uint64, letter byte) uint64 {
	return bits.RotateLeft64(key, 5) ^ uint64(letter&0x1f)
}
