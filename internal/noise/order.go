package noise

import "github.com/statusquo/statusquo/internal/jsontree"

// isReordering reports whether b, which is as long as a, is a with the items of its lists in another order.
// An item stays whole, so "running 0, pending 1" is no reordering of "running 1, pending 0".
func isReordering(a, b []token) bool {
	return bracketsAsSets(a) == bracketsAsSets(b) || arePermutations(a, b)
}

// arePermutations goes through the stretches in which a and b differ, and checks that each is one shuffled list. A
// stretch can end only where both have had the same tokens. That may happen within a list, and then it goes on.
func arePermutations(a, b []token) bool {
	// Each attempt reads its stretch anew, so a limit on those that fail keeps the time linear.
	const maxFailures = 16
	failures := 0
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
		switch {
		case surplus != 0:
		case isPermutation(a, b, from, i+1):
			from = -1
		case failures == maxFailures:
			return false
		default:
			failures++
		}
	}
	return from < 0
}

// rank returns how strongly tokens[i] separates the items of a list, or 0 if it does not.
func rank(tokens []token, i int) int {
	switch tokens[i].text {
	case "\n", `\n`:
		return 5
	case ";":
		return 4
	case "|":
		return 3
	case ".":
		if i+1 == len(tokens) || tokens[i+1].afterSpace {
			return 2
		}
	case ",", "and", "or":
		return 1
	}
	return 0
}

// nesting returns 1 for an opening bracket and -1 for a closing one.
func nesting(t token) int {
	switch t.text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// isPermutation reports whether a and b differ between from and to only in the order
// of one list's items. Text without any mark may lead up to that list and follow it.
func isPermutation(a, b []token, from, to int) bool {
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

// maxCommon is how many tokens two items may have in common at either end. It keeps the time linear.
const maxCommon = 64

type stretch struct{ from, to int }

// items cuts tokens[from:to] at its outermost separators, and at the strongest of those.
func items(tokens []token, from, to int) []stretch {
	var cuts []int
	var depth, bestRank int
	bestDepth := len(tokens)
	for i := from; i < to; i++ {
		depth += nesting(tokens[i])
		r := rank(tokens, i)
		isStronger := depth == bestDepth && r > bestRank
		if r > 0 && (depth < bestDepth || isStronger) {
			cuts = cuts[:0]
			bestDepth = depth
			bestRank = r
		}
		if r > 0 && depth == bestDepth && r == bestRank {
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

// bracketsAsSets returns a digest of tokens in which order within brackets does not
// count: that of the items between commas, or else of those between spaces.
func bracketsAsSets(tokens []token) jsontree.Digest {
	// A set sums up its items, both ways, as they come.
	type set struct{ sum, item jsontree.Digest }
	type group struct {
		opening            jsontree.Digest
		byCommas, bySpaces set
		hasCommas          bool
	}
	stack := []group{{}}
	for _, t := range tokens {
		top := &stack[len(stack)-1]
		next := jsontree.HashString(t.text)
		if t.afterSpace {
			top.bySpaces = set{sum: top.bySpaces.sum + top.bySpaces.item}
		}
		switch {
		case nesting(t) > 0:
			stack = append(stack, group{opening: next})
			continue
		case len(stack) > 1 && t.text == ",":
			top.byCommas = set{sum: top.byCommas.sum + top.byCommas.item}
			top.hasCommas = true
			continue
		case len(stack) > 1 && nesting(t) < 0:
			items := top.bySpaces
			if top.hasCommas {
				items = top.byCommas
			}
			next = top.opening.Then(items.sum + items.item)
			stack = stack[:len(stack)-1]
			top = &stack[len(stack)-1]
		}
		top.byCommas.item = top.byCommas.item.Then(next)
		top.bySpaces.item = top.bySpaces.item.Then(next)
	}
	var d jsontree.Digest
	for _, open := range stack { // All but the first were never closed.
		d = d.Then(open.byCommas.sum + open.byCommas.item)
	}
	return d
}

// bagOf returns a digest of tokens, whatever their order.
func bagOf(tokens []token) (sum jsontree.Digest) {
	for _, t := range tokens {
		sum += jsontree.HashString(t.text)
	}
	return sum
}

func digestOf(tokens []token) (d jsontree.Digest) {
	for _, t := range tokens {
		d = d.Then(jsontree.HashString(t.text))
	}
	return d
}
