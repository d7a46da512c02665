package learn

// isReordering reports whether b, which is as long as a, is a with the items of a list in another order.
// An item stays whole, so "running 0, pending 1" is no reordering of "running 1, pending 0".
func isReordering(a, b []token) bool {
	return isPermutation(a, b) || bracketsAsSets(a) == bracketsAsSets(b)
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

// isPermutation looks for one list, which text without any mark may lead up to and follow.
func isPermutation(a, b []token) bool {
	from, to := 0, len(a)
	for from < to && a[from].text == b[from].text {
		from++
	}
	for from < to && a[to-1].text == b[to-1].text {
		to--
	}
	itemsA, itemsB := items(a, from, to), items(b, from, to)
	if len(itemsA) < 2 || len(itemsA) != len(itemsB) {
		return false
	}
	// difference is 0 once the same items have been added for both messages.
	last, difference := len(itemsA)-1, digest(0)
	for i := 1; i < last; i++ {
		difference += digestOf(a[itemsA[i].from:itemsA[i].to]) - digestOf(b[itemsB[i].from:itemsB[i].to])
	}

	// The first item starts somewhere in the text that both have in common, and the
	// last one ends so. Any start and end will do at which the items are the same.
	starts := map[digest]bool{}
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
	depth, bestDepth, bestRank := 0, len(tokens), 0
	for i := from; i < to; i++ {
		depth += nesting(tokens[i])
		r := rank(tokens, i)
		if r > 0 && (depth < bestDepth || depth == bestDepth && r > bestRank) {
			cuts, bestDepth, bestRank = cuts[:0], depth, r
		}
		if r > 0 && depth == bestDepth && r == bestRank {
			cuts = append(cuts, i)
		}
	}
	found := make([]stretch, 0, len(cuts)+1)
	for _, cut := range cuts {
		found, from = append(found, stretch{from, cut}), cut+1
	}
	return append(found, stretch{from, to})
}

// bracketsAsSets returns a digest of tokens in which order within brackets does not
// count: that of the items between commas, or else of those between spaces.
func bracketsAsSets(tokens []token) digest {
	// A set sums up its items, both ways, as they come.
	type set struct{ sum, item digest }
	type group struct {
		opening            digest
		byCommas, bySpaces set
		hasCommas          bool
	}
	stack := []group{{}}
	for _, t := range tokens {
		top, next := &stack[len(stack)-1], hash(t.text)
		if t.afterSpace {
			top.bySpaces = set{sum: top.bySpaces.sum + top.bySpaces.item}
		}
		switch {
		case nesting(t) > 0:
			stack = append(stack, group{opening: next})
			continue
		case len(stack) > 1 && t.text == ",":
			top.byCommas, top.hasCommas = set{sum: top.byCommas.sum + top.byCommas.item}, true
			continue
		case len(stack) > 1 && nesting(t) < 0:
			items := top.bySpaces
			if top.hasCommas {
				items = top.byCommas
			}
			next = then(top.opening, items.sum+items.item)
			stack = stack[:len(stack)-1]
			top = &stack[len(stack)-1]
		}
		top.byCommas.item, top.bySpaces.item = then(top.byCommas.item, next), then(top.bySpaces.item, next)
	}
	var d digest
	for _, open := range stack { // All but the first were never closed.
		d = then(d, open.byCommas.sum+open.byCommas.item)
	}
	return d
}

// bagOf returns a digest of tokens, whatever their order.
func bagOf(tokens []token) (sum digest) {
	for _, t := range tokens {
		sum += hash(t.text)
	}
	return sum
}

func digestOf(tokens []token) (d digest) {
	for _, t := range tokens {
		d = then(d, hash(t.text))
	}
	return d
}
