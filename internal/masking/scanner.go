package masking

import (
	"math/bits"
	"slices"
	"sync"
)

// A scanner walks a message once and proposes tokens to the rules. A token is a run of letters, digits, '-' and '_'
// that begins and ends with a letter or a digit. Plain words are not proposed: rules read them as context.
type scanner struct {
	context
	unpacked bool

	start, end  int // of the token
	token       string
	shape       shape
	sides       [2]byte // the bytes before and after it
	uuid        int     // the offset of the first UUID in the token, or -1
	tempPathEnd int     // past it, no path that the scan has met leads through a temporary directory
	roleARNEnd  int     // the same for the ARN of an assumed role
	ownMask     string  // set by a rule whose mask depends on the match
	floor       int     // the end of the last match: no other may start before it

	asked  *rule // the rule that has the token, or whose mask it gets
	echoes echoes

	metEscapeMark bool // if the last scan did not, the text has neither an escape nor an "&&"

	quotaSought, quotaFound bool

	spared sparedTokens // the tokens that this scan did not mask, or not from their start
	parts  [maxParts]part
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func newScanner(c *Cleaner, unpacked bool) *scanner {
	sc := scanners.Get().(*scanner)
	sc.cleaner, sc.unpacked = c, unpacked
	return sc
}

// release returns sc to the pool, without holding on to the message or to the memory that a huge one needed.
func (sc *scanner) release() {
	const maxPooledSpans = 256
	sc.cleaner, sc.s, sc.token = nil, "", ""
	if cap(sc.spans) > maxPooledSpans {
		sc.spans = nil
	}
	scanners.Put(sc)
}

func (sc *scanner) reset(s string) {
	sc.s, sc.spans, sc.quotaSought, sc.vetoed = s, sc.spans[:0], false, false
	sc.floor, sc.echoes.n, sc.echoes.initials, sc.escapesEnd, sc.sought.n = 0, 0, 0, 0, 0
}

// scan returns what the default rules mask in s. The result is valid until sc is used again.
func (sc *scanner) scan(s string) []Span {
	sc.reset(s)
	sc.spared.n, sc.tempPathEnd, sc.roleARNEnd, sc.metEscapeMark = 0, 0, 0, false

	// Most of a message is plain words, so the loop leaps from one telling byte to the next, and only then looks for
	// the token around it. Tokens start at done or later.
	for done, from := 0, 0; ; {
		i := nextTellingByte(s, max(done, from))
		if i == len(s) {
			sc.maskEarlierEchoes()
			return sc.spans
		}
		k := classOf[s[i]]
		if k&(inToken|escapeMark|base64Mark) == 0 || s[i] == '\\' && at(s, i+1) == '"' {
			// The value after "id" may have no telling byte of its own.
			from = i + 1
			if value := valueAfterID(s, i); value > 0 {
				done = sc.visit(value)
			}
			continue
		}
		switch start := done + tokenStart(s[done:i]); k {
		case base64Mark:
			done = sc.visitAroundMark(start, i)
		case escapeMark:
			sc.noteDirectory(start, i)
			sc.metEscapeMark = true
			n, _ := escapeLen(s, i)
			if done = i + max(n, 1); n > 0 {
				sc.escapesEnd = done
			}
		default:
			done = sc.visit(start)
		}
	}
}

// visitAroundMark proposes a token beside the '/' or '+' at i that may be random although it has no telling byte, and
// returns where scanning goes on. The letters before the mark start at start.
func (sc *scanner) visitAroundMark(start, i int) (done int) {
	for s := sc.s; ; {
		sc.noteDirectory(start, i)
		switch {
		case endsAt(s, i+1, "tmp/"), startsAt(s, i, "/tmp_"): // a temporary file
			return sc.visit(skipOne(s, i+1, "tmp.", "."))
		case start == i:
			if followsID(s, i) {
				return sc.visit(skipAll(s, i, base64Mark|joiner))
			}
		case s[i] == '+', i < sc.tempPathEnd && is(s, i-9, joiner),
			at(s, start-1) != '.' && !sc.continuesPath(start): // the start of base64
			return max(sc.visit(start), i+1)
		}
		// Most marks part the plain words of a path.
		start = i + 1
		if i = skipAll(s, start, lower); at(s, i) != '/' {
			return start
		}
	}
}

// continuesPath reports whether i follows an element of a path and its slash. The element may have been masked.
func (sc *scanner) continuesPath(i int) bool {
	if at(sc.s, i-1) != '/' {
		return false
	}
	if at(sc.s, i-2) == '>' {
		_, masked := sc.cleaner.maskEndingAt(sc.s, i-1)
		return masked
	}
	return is(sc.s, i-2, alnum)
}

// noteDirectory notes that what follows is in a temporary directory or a role's ARN, if s[start:end] says so.
func (sc *scanner) noteDirectory(start, end int) {
	if start == end && endsAt(sc.s, end, "TEMP") { // a name in capitals has been passed as a token
		start -= len("TEMP")
	}
	if name := sc.s[start:end]; isTempDir(name) {
		sc.tempPathEnd = end + reach/2
	} else if name == "assumed-role" {
		sc.roleARNEnd = end + reach
	}
}

// visit proposes the token that starts at start, or after the joiners there, and returns where scanning goes on.
func (sc *scanner) visit(start int) (done int) {
	s := sc.s
	start = skipAll(s, start, joiner)
	done, seen := tokenEnd(s, start)
	if done == start {
		return done
	}
	if seen == digit && done-start <= 3 && at(s, done) == '.' && at(s, start-1) != '<' {
		if end, dots := dottedNumberEnd(s, done); dots > 1 && !fits(s, end-5, ".2099") {
			return end // an address or a version
		}
	}
	end := min(done, start+reach)
	for classOf[s[end-1]] == joiner {
		end--
	}
	if sc.shape = shapeOf(s, start, end, seen); sc.shape == 0 {
		if start-sc.floor <= 1 { // beside a mask it may look different
			sc.spared.add(part{start, end})
		}
		return done
	}
	sc.start, sc.end, sc.token, sc.uuid = start, end, s[start:end], -1
	sc.sides = [2]byte{at(s, start-1), at(s, end)}
	if end-start == uuidLen && seen&^hexDigit == joiner && hasUUIDHyphens(sc.token) {
		sc.uuid = 0
	} else if end-start >= uuidLen && seen&joiner != 0 {
		sc.uuid = indexUUID(sc.token)
	}
	masked := len(sc.spans)
	sc.readEnd = end
	claimed := sc.propose(seen)
	if masked == len(sc.spans) || sc.spans[masked].Start > start {
		sc.spared.add(part{start, sc.readEnd})
	}
	// Scanning goes on inside a token after a match, unless the token is so long that this would be quadratic.
	if claimed && (sc.floor > done || done-start <= reach) {
		return sc.floor
	}
	if sc.shape == integer && sc.next() == '.' {
		end, _ = dottedNumberEnd(s, end)
		return max(done, end)
	}
	return done
}

// propose asks the rules about the token, and reports whether one claimed text.
func (sc *scanner) propose(seen class) bool {
	sc.lookFrom(sc.start)
	t := cueTables[sc.shape%shapeCount]
	for cued := sc.cues(t, seen); cued != 0; {
		first := bits.TrailingZeros64(uint64(cued)) % maxCues
		sc.asked, cued = t.rule[first], cued&t.later[first]
		if m := sc.asked.find(sc); m.end > sc.start {
			sc.grant(m)
			return true
		}
	}
	return false
}

// grant gives the rule that was asked what it claims.
func (sc *scanner) grant(m match) {
	if !m.keep {
		sc.addSpan(Span{Start: max(m.start, sc.floor), End: m.end, Rule: sc.asked.name, Mask: sc.asked.mask})
		if sc.ownMask != "" {
			sc.spans[len(sc.spans)-1].Mask, sc.ownMask = sc.ownMask, ""
		}
	}
	sc.floor = m.end
}

// addSpan doubles the room when it runs out. append adds only a quarter to a large slice, and the copying would take
// half the time of a message that is all noise.
func (sc *scanner) addSpan(sp Span) {
	if len(sc.spans) == cap(sc.spans) {
		sc.spans = slices.Grow(sc.spans, len(sc.spans))
	}
	sc.spans = append(sc.spans, sp)
}

// prev and next return the bytes on each side of the token.
func (sc *scanner) prev() byte { return sc.sides[0] }
func (sc *scanner) next() byte { return sc.sides[1] }

// whole is the match that masks the token.
func (sc *scanner) whole() match { return mask(sc.start, sc.end) }

// wholeIf is whole if ok, and no match otherwise.
func (sc *scanner) wholeIf(ok bool) match {
	if ok {
		return sc.whole()
	}
	return match{}
}

// standsAlone reports whether the token is a whole number by itself, and not part of an address, a version or a time.
func (sc *scanner) standsAlone() bool {
	return sc.shape == integer && !sc.continuesNumber() && (sc.next() != '.' || !is(sc.s, sc.end+1, digit))
}

// continuesNumber reports whether the token is a later part of something such as 10.0.0.1 or v1.2.
func (sc *scanner) continuesNumber() bool { return sc.prev() == '.' && is(sc.s, sc.start-2, digit) }
