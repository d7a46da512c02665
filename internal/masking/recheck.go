package masking

// sparedTokens holds the tokens that a scan did not mask, as long as there is room.
type sparedTokens struct {
	tokens [128]part
	n      int
}

func (t *sparedTokens) add(token part) {
	if t.n < len(t.tokens) {
		t.tokens[t.n] = token
	}
	t.n++
}

// isSettled reports whether masked, the result of the last scan, is known to have nothing more to mask, without the
// cost of a second scan. To the rules, a span of the scan in progress already reads as its mask. So the only tokens
// that they may now judge otherwise lie so close to a mask that a rule looked at the very bytes which it replaced.
func (sc *scanner) isSettled(masked string) bool {
	const closeBy = 8
	if sc.vetoed || sc.spared.n > len(sc.spared.tokens) {
		return false
	}
	// A match that ends inside a word, or beside a dot, changes how the text around it falls into tokens.
	for i := range sc.spans {
		if sp := &sc.spans[i]; is(sc.s, sp.End, alnum) || at(sc.s, sp.Start-1) == '.' || startsAt(sc.s, sp.End, ".tmp") {
			return false
		}
	}
	doubtful := sc.parts[:0]
	spans, shift, lastEnd := sc.spans, 0, -closeBy
	for _, token := range sc.spared.tokens[:sc.spared.n] {
		for len(spans) > 0 && spans[0].End <= token.start {
			shift, lastEnd, spans = shift+spans[0].growth(), spans[0].End, spans[1:]
		}
		if len(spans) > 0 && spans[0].Start <= token.start {
			continue // a later token's match took it in
		}
		if token.start-lastEnd < closeBy || len(spans) > 0 && spans[0].Start-token.end < closeBy {
			doubtful = append(doubtful, part{start: token.start + shift})
		}
	}

	if len(doubtful) == 0 {
		return true
	}
	escapes := sc.escapesEnd
	sc.reset(masked)
	// These offsets have moved, so whatever the scan met may now be anywhere.
	sc.escapesEnd, sc.tempPathEnd, sc.roleARNEnd = min(escapes, 1)*len(masked), min(sc.tempPathEnd, 1)*len(masked), 0
	for _, token := range doubtful {
		if token.start >= sc.floor {
			sc.visit(token.start)
		}
	}
	return len(sc.spans) == 0
}
