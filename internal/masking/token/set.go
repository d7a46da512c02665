package token

import "strings"

// A Set holds words and short phrases. They match in any case and with any separator: "retry-after" is also
// "Retry After", retry_after and retryAfter.
type Set struct {
	// This filter of the entries' last words answers most questions without a look at a map.
	lasts           filter
	byFirst, byLast map[key][][]key
}

// NewSet returns the set of the entries in list, which white space separates. The words of a phrase are joined by
// '-'. A '#' stands for any number, and a mask such as <time> for itself.
func NewSet(list string) *Set {
	set := &Set{byFirst: map[key][][]key{}, byLast: map[key][][]key{}}
	for entry := range strings.FieldsSeq(list) {
		var phrase []key
		for text := range strings.SplitSeq(entry, "-") {
			phrase = append(phrase, keyOf(text))
		}
		first, last := phrase[0], phrase[len(phrase)-1]
		set.lasts.add(last)
		set.byFirst[first] = append(set.byFirst[first], phrase)
		set.byLast[last] = append(set.byLast[last], phrase)
	}
	return set
}

// A filter is a Bloom filter of keys.
type filter [wordSigns / 64]uint64

func (f *filter) add(k key)          { f[k.sign()/64] |= 1 << (k.sign() % 64) }
func (f *filter) mayHold(k key) bool { return f[k.sign()/64]&(1<<(k.sign()%64)) != 0 }

// Has reports whether text, a single word, is in the set.
func (set *Set) Has(text string) bool { return set.ends([]word{{key: keyOf(text)}}) }

// ends reports whether words, which is not empty, ends in an entry of the set.
func (set *Set) ends(words []word) bool {
	return set.lasts.mayHold(words[len(words)-1].key) && set.endsExactly(words)
}

// endsExactly is ends without the filter. Loops ask the filter themselves, which spares them a call for most words.
func (set *Set) endsExactly(words []word) bool {
	for _, phrase := range set.byLast[words[len(words)-1].key] {
		if n := len(words) - len(phrase); n >= 0 && words[n].key == phrase[0] && spells(words[n:], phrase) {
			return true
		}
	}
	return false
}

// isIn reports whether an entry of the set is anywhere in words.
func (set *Set) isIn(words []word) bool {
	for i := range words {
		if set.lasts.mayHold(words[i].key) && set.endsExactly(words[:i+1]) {
			return true
		}
	}
	return false
}

// starts reports whether words, which is not empty, starts with an entry of the set.
func (set *Set) starts(words []word) bool {
	for _, phrase := range set.byFirst[words[0].key] {
		if len(phrase) <= len(words) && spells(words, phrase) {
			return true
		}
	}
	return false
}

// spells reports whether words starts with phrase. Only beside a value may a phrase run across the end of a key or
// a clause, as in "version: 12, current".
func spells(words []word, phrase []key) bool {
	for i, k := range phrase {
		if words[i].key != k {
			return false
		}
		crossesEnd := i > 0 && words[i-1].Gap.Has(Break|Assign|Close)
		if crossesEnd && !words[i-1].isValue() && !words[i].isValue() {
			return false
		}
	}
	return true
}
