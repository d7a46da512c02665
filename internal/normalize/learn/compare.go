package learn

import (
	"fmt"
	"slices"

	"github.com/statusquo/statusquo/internal/masking"
)

// A Difference says how a message differs from an earlier one.
type Difference struct {
	// changes is empty if the messages differ in something that is never noise.
	changes []change
	words   wordSet
}

// A change is another value in one place.
type change struct {
	kind Kind
	// place stands for the word before the value, so it is the same wherever the
	// value's list item goes, and in an Event that quotes only part of the message.
	place    digest
	from, to digest
	offset   int
}

// maxChanges bounds what is kept for one message.
const maxChanges = 16

// Compare returns the difference between two messages that have had their certain
// masks applied. It takes linear time.
func Compare(cleaner *masking.Cleaner, earlier, message string) Difference {
	a, b := tokenizeWith(cleaner, earlier), tokenizeWith(cleaner, message)
	if len(a) != len(b) {
		return Difference{}
	}
	// If one of two ids looks random, both count as random, as long as the messages run side by side.
	for i := 0; i < len(a) && looksAlike(a[i], b[i]); i++ {
		if a[i].text != b[i].text && (a[i].kind == "" || b[i].kind == "") {
			a[i].kind, b[i].kind = ID, ID
		}
	}
	d := Difference{words: wordsOf(b)}
	inA, inB := valuesOf(a), valuesOf(b)
	inPlace := slices.EqualFunc(a, b, func(old, now token) bool {
		// An id that the other message has elsewhere has moved, and so is not random.
		return old.text == now.text || old.kind != "" && old.kind == now.kind && (now.kind != ID || !inB[old.text] && !inA[now.text])
	})
	if inPlace {
		differs := func(i int) bool { return a[i].text != b[i].text }
		d.changes = pair(takeOut(slices.Clone(a), differs), takeOut(slices.Clone(b), differs))
		return d
	}

	d.changes = pair(takeOut(a, func(i int) bool { return !inB[a[i].text] }), takeOut(b, func(i int) bool { return !inA[b[i].text] }))
	// The masking rules know some lists by their wording.
	if !cleaner.MayReorder(message) || bagOf(a) != bagOf(b) || !isReordering(a, b) && cleaner.String(earlier) != cleaner.String(message) {
		return Difference{}
	}
	d.changes = append(d.changes, change{kind: Order, from: digestOf(a), to: digestOf(b)})
	return d
}

// looksAlike reports whether two tokens are the same, or two values of one kind.
func looksAlike(a, b token) bool {
	return a.text == b.text || a.kind != "" && a.kind == b.kind ||
		a.kind == ID && b.kind == "" && mayFollow(a.text, b.text) || b.kind == ID && a.kind == "" && mayFollow(b.text, a.text)
}

func valuesOf(tokens []token) map[string]bool {
	values := map[string]bool{}
	for _, t := range tokens {
		if t.kind != "" {
			values[t.text] = true
		}
	}
	return values
}

// takeOut replaces the tokens that may be noise and have changed by their kind.
// It returns them in order, with their values in the field to.
func takeOut(tokens []token, changed func(i int) bool) (taken []change) {
	var place digest
	for i, t := range tokens {
		switch {
		case t.isWord():
			place = hash(t.text)
		case t.kind != "":
			place = then(place, hash(string(t.kind)))
			if changed(i) {
				taken = append(taken, change{kind: t.kind, place: place, to: hash(t.text), offset: t.offset})
				tokens[i].text = " " + string(t.kind) // No token has a space.
			}
		case rank(tokens, i) > 0:
			place = 0
		}
	}
	return taken
}

// pair returns one change for each place. Values that share a place count as one,
// in a place of its own for each number of them.
func pair(before, after []change) (changes []change) {
	type values struct{ from, to, count digest }
	sums := map[digest]values{}
	for _, c := range after {
		v, known := sums[c.place]
		if !known {
			changes = append(changes, c)
		}
		sums[c.place] = values{to: v.to + c.to, count: v.count + 1}
	}
	for _, c := range before {
		v := sums[c.place]
		v.from += c.to
		sums[c.place] = v
	}
	for i := range changes {
		c := &changes[i]
		v := sums[c.place]
		c.place, c.from, c.to = then(c.place, v.count), v.from, v.to
	}
	return changes
}

// Describe says where the messages differ, without quoting them.
func (d Difference) Describe() []string {
	var lines []string
	for _, c := range d.changes {
		if c.kind == Order {
			lines = append(lines, "order")
		} else {
			lines = append(lines, fmt.Sprintf("%s at byte %d", c.kind, c.offset))
		}
	}
	return lines
}

// A wordSet is a Bloom filter of a message's words.
type wordSet [8]uint64

func wordsOf(tokens []token) (set wordSet) {
	for _, t := range tokens {
		if t.isWord() {
			h := hash(t.text)
			set[h/64%uint64(len(set))] |= 1 << (h % 64)
		}
	}
	return set
}

func (s wordSet) holds(other wordSet) bool {
	for i := range s {
		if other[i]&^s[i] != 0 {
			return false
		}
	}
	return true
}
