package masking

import "slices"

// echoes holds the latest values that were masked for their surroundings, since a message may repeat them without those.
type echoes struct {
	values [4]struct {
		part
		rule *rule
	}
	n        int
	initials uint64 // a bit for the first byte of each
}

// minLongEcho is the length from which a value is unmistakable even as the start of a longer one.
const minLongEcho = 16

// remember notes the n bytes of noise that start with the token.
func (sc *scanner) remember(n int) {
	// CSI drivers log a name such as pvc-<uuid> as their request id, but elsewhere in the message it names the volume.
	if n >= 5 && n < reach && sc.uuid <= 0 {
		e := &sc.echoes
		value := &e.values[e.n%len(e.values)]
		value.part, value.rule = part{sc.start, sc.start + n}, sc.asked
		e.n++
		e.initials |= 1 << (sc.token[0] % 64)
	}
}

// rememberedIf is [scanner.wholeIf] for noise that the message may repeat.
func (sc *scanner) rememberedIf(ok bool) match {
	if ok {
		sc.remember(len(sc.token))
	}
	return sc.wholeIf(ok)
}

// findEcho masks a value that the message has shown before, in the name of the rule that masked it then.
func findEcho(sc *scanner) match {
	if sc.shape != integer && sc.isNamedAsThing(sc.end) {
		return match{}
	}
	for _, echo := range sc.echoes.values[:min(sc.echoes.n, len(sc.echoes.values))] {
		if value := sc.text(echo.part); len(value) >= minLongEcho && startsAt(sc.s, sc.start, value) {
			sc.asked = echo.rule
			return mask(sc.valueStart(), sc.start+len(value))
		} else if value == sc.token && !sc.continuesNumber() && (sc.shape != integer || sc.prev() == ':') {
			sc.asked = echo.rule
			return sc.whole()
		}
	}
	return match{}
}

// isNamedAsThing reports whether the value that ends at end names a resource here, which may have served as a request's id as well.
func (sc *scanner) isNamedAsThing(end int) bool {
	return sc.labelled(ownedThings) && !sc.labelled(neutralKeys) || sc.followedBy(end, resourceStates)
}

// neutralKeys say nothing of what they name.
var neutralKeys = vocab(`name uuid guid`)

// maskEarlierEchoes adds spans for the places where the message showed a long value before its label.
func (sc *scanner) maskEarlierEchoes() {
	for _, echo := range sc.echoes.values[:min(sc.echoes.n, len(sc.echoes.values))] {
		n := echo.end - echo.start
		if n < minLongEcho {
			continue
		}
		for _, token := range sc.spared.tokens[:min(sc.spared.n, len(sc.spared.tokens))] {
			end := token.start + n
			if token.end < end || is(sc.s, end, inToken) || sc.s[token.start:end] != sc.text(echo.part) {
				continue
			}
			i, _ := slices.BinarySearchFunc(sc.spans, token.start+1, func(sp Span, end int) int { return sp.End - end })
			sc.lookFrom(token.start)
			sc.lookPast(i)
			if r := echo.rule; (i == len(sc.spans) || sc.spans[i].Start >= end) && !sc.isNamedAsThing(end) {
				sc.spans = slices.Insert(sc.spans, i, Span{Start: token.start, End: end, Rule: r.name, Mask: r.mask})
			}
		}
	}
}
