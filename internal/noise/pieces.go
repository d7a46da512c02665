package noise

import (
	"slices"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/masking"
	"github.com/statusquo/statusquo/internal/masking/token"
)

// comparePieces returns the differences of class B between two messages that have
// had their certain masks applied, or nil if they differ in anything else.
func comparePieces(cleaner *masking.Cleaner, before, after string) []Difference {
	a := splitWith(cleaner, before)
	b := splitWith(cleaner, after)
	if len(a) != len(b) {
		return nil
	}
	spreadIDs(a, b)
	if differOnlyInValues(a, b) {
		differs := func(i int) bool { return a[i].text != b[i].text }
		return byPlace(valuesIn(a, differs), valuesIn(b, differs))
	}

	// If a list has been shuffled, a value that both messages have is only a part of its item.
	inA := volatileTexts(a)
	inB := volatileTexts(b)
	gone := valuesIn(a, func(i int) bool { return !inB[a[i].text] })
	come := valuesIn(b, func(i int) bool { return !inA[b[i].text] })
	blank(a, gone)
	blank(b, come)
	if !cleaner.MayReorder(after) || !isReordering(a, b) {
		return nil
	}
	return append(byPlace(gone, come), Difference{Class: ClassB, Shape: Order, from: digestOf(a), to: digestOf(b)})
}

// spreadIDs makes an id of each piece that stands where the other message has one, as long as the two run side by side.
func spreadIDs(a, b []piece) {
	for i := range a {
		switch {
		case a[i].text == b[i].text || areOfOneSort(a[i], b[i]):
		case mayReplace(a[i], b[i]):
			a[i].shape = ID
		case mayReplace(b[i], a[i]):
			b[i].shape = ID
		default:
			return
		}
	}
}

func areOfOneSort(a, b piece) bool { return a.isVolatile() && a.sort() == b.sort() }

// mayReplace reports whether p, which is plain text by its own looks, may be an id since other is one.
func mayReplace(p, other piece) bool {
	return !p.isVolatile() && other.isID() && mayFollow(other.text, p.text)
}

// differOnlyInValues reports whether each piece of b is that of a, or a new value of the same sort.
func differOnlyInValues(a, b []piece) bool {
	inA := volatileTexts(a)
	inB := volatileTexts(b)
	return slices.EqualFunc(a, b, func(old, now piece) bool {
		if old.text == now.text {
			return true
		}
		// An id that the other message has elsewhere has moved, and so is not random.
		hasMoved := now.isID() && (inB[old.text] || inA[now.text])
		return areOfOneSort(old, now) && !hasMoved
	})
}

func volatileTexts(pieces []piece) map[string]bool {
	texts := map[string]bool{}
	for _, p := range pieces {
		if p.isVolatile() {
			texts[p.text] = true
		}
	}
	return texts
}

// A value is a volatile piece that has changed.
type value struct {
	piece
	index int
	// place stands for the word before it, which stays the same wherever its list item goes.
	place jsontree.Digest
}

// valuesIn returns the volatile pieces whose indexes hasChanged picks.
func valuesIn(pieces []piece, hasChanged func(i int) bool) (values []value) {
	var place jsontree.Digest
	for i, p := range pieces {
		switch {
		case p.isVolatile():
			place = place.Then(jsontree.HashString(p.sort()))
			if hasChanged(i) {
				values = append(values, value{piece: p, index: i, place: place})
			}
		case token.Is(p.text, 0, token.Letter):
			place = jsontree.HashString(p.text)
		case rank(pieces, i) > 0:
			place = 0
		}
	}
	return values
}

// blank replaces each of values by its sort, so that the items of a list can be compared without them.
func blank(pieces []piece, values []value) {
	for _, v := range values {
		pieces[v.index].text = " " + v.sort() // No other piece starts with a space.
	}
}

// byPlace returns one difference for each place. Values that share a place count as one, in a
// place of its own for each number of them, so that one which had stayed starts a new run.
func byPlace(gone, come []value) (differences []Difference) {
	from := map[jsontree.Digest]jsontree.Digest{}
	for _, v := range gone {
		from[v.place] += jsontree.HashString(v.text)
	}
	to := map[jsontree.Digest]jsontree.Digest{}
	counts := map[jsontree.Digest]jsontree.Digest{}
	var firsts []value
	for _, v := range come {
		if counts[v.place] == 0 {
			firsts = append(firsts, v)
		}
		counts[v.place]++
		to[v.place] += jsontree.HashString(v.text)
	}
	for _, v := range firsts {
		differences = append(differences, Difference{
			Class: ClassB, Shape: v.shape, Rule: v.rule, isID: v.isID(),
			within: v.place.Then(counts[v.place]), from: from[v.place], to: to[v.place],
		})
	}
	return differences
}
