package noise

import "github.com/statusquo/statusquo/internal/jsontree"

// isReordering reports whether b, which is as long as a, is a with the items of its lists in another order.
// An item stays whole, so "running 0, pending 1" is no reordering of "running 1, pending 0".
//
// Brackets show where a list starts and ends, so lists within lists can be told there. Any other list shows only by
// where the two messages differ.
func isReordering(a, b []piece) bool {
	if bagOf(a) != bagOf(b) {
		return false
	}
	return bracketsAsSets(a) == bracketsAsSets(b) || arePermutations(a, b)
}

// arePermutations goes through the stretches in which a and b differ, and checks that each is one shuffled list. A
// stretch can end only where both have had the same pieces. That may happen within a list, and then it goes on.
func arePermutations(a, b []piece) bool {
	// Each attempt reads its stretch anew, so a limit on those that fail keeps the time linear.
	const maxFailures = 16
	failures := 0
	// from is where the present stretch starts, or -1. surplus is 0 while a and b have had the same pieces in it.
	from := -1
	var surplus jsontree.Digest
	for i := range a {
		if a[i].text == b[i].text {
			continue
		}
		if from < 0 {
			from = i
		}
		surplus += jsontree.HashString(a[i].text) - jsontree.HashString(b[i].text)
		if surplus != 0 {
			continue
		}
		if isPermutation(a, b, from, i+1) {
			from = -1
			continue
		}
		failures++
		if failures > maxFailures {
			return false
		}
	}
	return from < 0
}

// rank returns how strongly pieces[i] separates the items of a list, or 0 if it does not.
func rank(pieces []piece, i int) int {
	switch pieces[i].text {
	case "\n", `\n`:
		return 5
	case ";":
		return 4
	case "|", "&":
		return 3
	case ".":
		if i+1 == len(pieces) || pieces[i+1].afterSpace {
			return 2
		}
	case ",", "and", "or":
		return 1
	}
	return 0
}

// nesting returns 1 for an opening bracket and -1 for a closing one.
func nesting(p piece) int {
	switch p.text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// isPermutation reports whether a and b differ between from and to only in the order
// of one list's items. Text without any mark may lead up to that list and follow it.
func isPermutation(a, b []piece, from, to int) bool {
	itemsA := items(a, from, to)
	itemsB := items(b, from, to)
	if len(itemsA) < 2 || len(itemsA) != len(itemsB) {
		return false
	}
	// difference is 0 once the same items have been added for both messages.
	var difference jsontree.Digest
	last := len(itemsA) - 1
	for i := 1; i < last; i++ {
		difference += digestOf(a[itemsA[i].from:itemsA[i].to]) - digestOf(b[itemsB[i].from:itemsB[i].to])
	}

	// The first item starts somewhere in the text that both have in common, and the
	// last one ends so. Any start and end will do at which the items are the same.
	starts := map[jsontree.Digest]bool{}
	for i := from; i >= max(0, from-maxCommon); i-- {
		starts[difference+digestOf(a[i:itemsA[0].to])-digestOf(b[i:itemsB[0].to])] = true
	}
	for i := to; i <= min(len(a), to+maxCommon); i++ {
		if starts[digestOf(b[itemsB[last].from:i])-digestOf(a[itemsA[last].from:i])] {
			return true
		}
	}
	return false
}

// maxCommon is how many pieces two items may have in common at either end. It keeps the time linear.
const maxCommon = 64

// A stretch is a range of indexes of pieces.
type stretch struct{ from, to int }

// items cuts pieces[from:to] at its outermost separators, and at the strongest of those.
func items(pieces []piece, from, to int) []stretch {
	var cuts []int
	var depth, bestRank int
	bestDepth := len(pieces)
	for i := from; i < to; i++ {
		depth += nesting(pieces[i])
		r := rank(pieces, i)
		switch {
		case r == 0 || depth > bestDepth:
		case depth < bestDepth || r > bestRank:
			cuts = append(cuts[:0], i)
			bestDepth = depth
			bestRank = r
		case r == bestRank:
			cuts = append(cuts, i)
		}
	}
	found := make([]stretch, 0, len(cuts)+1)
	for _, cut := range cuts {
		found = append(found, stretch{from, cut})
		from = cut + 1
	}
	return append(found, stretch{from, to})
}

// bracketsAsSets returns a digest of pieces in which the order of the items in brackets does not count.
func bracketsAsSets(pieces []piece) jsontree.Digest {
	// The first group is the whole message, which has no bracket and keeps its order.
	open := []group{{}}
	for _, p := range pieces {
		innermost := &open[len(open)-1]
		isInBrackets := len(open) > 1
		if p.afterSpace {
			innermost.bySpaces.endItem()
		}
		switch {
		case nesting(p) > 0:
			open = append(open, group{bracket: p.text})
		case isInBrackets && nesting(p) < 0:
			open = open[:len(open)-1]
			open[len(open)-1].add(innermost.digest())
		case isInBrackets && p.text == ",":
			innermost.byCommas.endItem()
			innermost.hasCommas = true
		default:
			innermost.add(jsontree.HashString(p.text))
		}
	}
	var d jsontree.Digest
	for _, g := range open { // All but the first were never closed.
		d = d.Then(g.digest())
	}
	return d
}

// A group is the text within one pair of brackets. It is cut into items
// in two ways as it comes, since only its end shows which way is right.
type group struct {
	bracket            string
	byCommas, bySpaces itemSet
	hasCommas          bool
}

func (g *group) add(d jsontree.Digest) {
	g.byCommas.add(d)
	g.bySpaces.add(d)
}

// digest takes spaces for separators only in square brackets without commas, which is how
// Go prints a slice. In other brackets they part the words of an aside, or a struct's fields.
func (g *group) digest() jsontree.Digest {
	items := g.byCommas
	if g.bracket == "[" && !g.hasCommas {
		items = g.bySpaces
	}
	return jsontree.HashString(g.bracket).Then(items.ended + items.current)
}

// An itemSet is a digest of items in any order. They are added up, and addition has no order.
type itemSet struct{ ended, current jsontree.Digest }

func (s *itemSet) add(d jsontree.Digest) { s.current = s.current.Then(d) }

func (s *itemSet) endItem() {
	s.ended += s.current
	s.current = 0
}

// bagOf returns a digest of pieces, whatever their order.
func bagOf(pieces []piece) (sum jsontree.Digest) {
	for _, p := range pieces {
		sum += jsontree.HashString(p.text)
	}
	return sum
}

func digestOf(pieces []piece) (d jsontree.Digest) {
	for _, p := range pieces {
		d = d.Then(jsontree.HashString(p.text))
	}
	return d
}
