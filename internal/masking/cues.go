package masking

import "strings"

// A cue is a cheap sign that a rule may apply to a token: all that it names must hold. Cues spare most tokens most
// rules. A rule sees only tokens that show one of its cues.
type cue struct {
	shapes   shape  // the token has one of these
	traits   trait  // and all of these
	min, max int    // its length
	starts   string // its first two bytes are those of a prefix in this list, where '#' is any digit

	prevPrev, prev, next, nextNext string // the bytes around it are among these

	after  []*vocabulary // its label is in one of these
	before []*vocabulary // the word after it is in one of these
}

const anyNumeral = "0123456789"

// A trait is something that the scan has found out about a token on its way.
type trait uint8

const (
	holdsJoiner trait = 1 << iota
	holdsCapital
	holdsUUID
	inTempPath
	inRoleARN
	mayEcho // it starts as some noise does that the message has shown before

	traitSets = 1 << iota
)

// A cueSet has one bit for each cue of a shape, in the order of the rules.
type cueSet uint64

const maxCues = 64

// longToken stands for all longer tokens too.
const longToken = 64

// A cueTable answers, for each property of a token of one shape, which cues it leaves standing.
type cueTable struct {
	n     int
	rule  [maxCues]*rule  // the rule of each cue
	later [maxCues]cueSet // the cues of the rules after it

	traits [traitSets]cueSet
	length [longToken + 1]cueSet

	first, second, prevPrev, prev, next, nextNext [256]cueSet

	// A word takes longer to read than a byte, so it is read only for the cues that name one.
	needsLabel, needsFollowing cueSet
	after, before              [maxWords]cueSet
}

// cueTables holds the table of each shape.
var cueTables [shapeCount]*cueTable

func newCueTable(s shape, rules []rule) *cueTable {
	t := new(cueTable)
	for i := range rules {
		first := t.n
		for _, c := range rules[i].cues {
			if c.shapes&s != 0 {
				t.add(c)
			}
		}
		for n := first; n < t.n; n++ {
			t.rule[n], t.later[n] = &rules[i], ^cueSet(0)<<t.n
		}
	}
	return t
}

func (t *cueTable) add(c cue) {
	if t.n == maxCues {
		panic("cleanerr: a shape has more cues than a cueSet has bits")
	}
	bit := cueSet(1) << t.n
	t.n++
	mark := func(set *cueSet, holds bool) {
		if holds {
			*set |= bit
		}
	}
	markBytes := func(sets *[256]cueSet, among string) {
		members := byteSet(among)
		for b := range sets {
			mark(&sets[b], among == "" || members[b])
		}
	}
	for traits := range t.traits {
		mark(&t.traits[traits], c.traits&^trait(traits) == 0)
	}
	for n := range t.length {
		mark(&t.length[n], n >= c.min && (c.max == 0 || n <= c.max))
	}
	var first, second string
	for prefix := range strings.FieldsSeq(c.starts) {
		first, second = first+prefix[:1], second+strings.Replace(prefix[1:2], "#", anyNumeral, 1)
	}
	markBytes(&t.first, first)
	markBytes(&t.second, second)
	markBytes(&t.prevPrev, c.prevPrev)
	markBytes(&t.prev, c.prev)
	markBytes(&t.next, c.next)
	markBytes(&t.nextNext, c.nextNext)
	mark(&t.needsLabel, c.after != nil)
	mark(&t.needsFollowing, c.before != nil)
	for _, v := range c.after {
		for id := range dictionary.size {
			mark(&t.after[id], v.last.has(id))
		}
	}
	for _, v := range c.before {
		for id := range dictionary.size {
			mark(&t.before[id], v.first.has(id))
		}
	}
}

// cues returns the cues in t that the token shows. It holds the classes seen.
func (sc *scanner) cues(t *cueTable, seen class) cueSet {
	s := sc.s
	cued := t.traits[sc.traits(seen)%traitSets] & t.length[min(len(sc.token), longToken)] &
		t.first[sc.token[0]] & t.second[at(s, sc.start+1)] &
		t.prevPrev[at(s, sc.start-2)] & t.prev[sc.prev()] & t.next[sc.next()] & t.nextNext[at(s, sc.end+1)]
	met := ^(t.needsLabel | t.needsFollowing)
	if cued&t.needsLabel != 0 && sc.mayHaveLabel(seen) {
		sc.readLabel()
		if w := &sc.labelWord; w.id != numberWord ||
			w.gap&(gapAssign|gapSlash) != 0 { // a number ends a label only in a key or a path
			met |= t.after[w.id%maxWords]
		}
	}
	if cued&t.needsFollowing != 0 {
		following, _ := sc.readForward(sc.end)
		met |= t.before[following%maxWords]
	}
	return cued & met
}

func (sc *scanner) traits(seen class) (traits trait) {
	if seen&joiner != 0 {
		traits |= holdsJoiner
	}
	if seen&upper != 0 {
		traits |= holdsCapital
	}
	if sc.uuid >= 0 {
		traits |= holdsUUID
	}
	if sc.start < sc.tempPathEnd {
		traits |= inTempPath
	}
	if sc.start < sc.roleARNEnd {
		traits |= inRoleARN
	}
	if sc.echoes.initials&(1<<(sc.token[0]%64)) != 0 {
		traits |= mayEcho
	}
	return traits
}

// mayHaveLabel reports whether the words before the token can make it noise. Something as short and wordlike as ec2,
// sha256 or web-frontend-1 is noise only right after "id", or as the start of a longer value.
func (sc *scanner) mayHaveLabel(seen class) bool {
	if sc.shape == integer && sc.prev() == ':' && is(sc.s, sc.start-2, digit) { // a port
		return false
	}
	if sc.shape != mixed || len(sc.token) >= 8 && !sc.isPlainName(seen) || gapOf[sc.next()]&(gapSlash|gapJoin) != 0 ||
		sc.next() == ':' && is(sc.s, sc.end+1, alnum) {
		return true
	}
	i := sc.start - 1
	for i > sc.start-maxGap && i > 0 && !is(sc.s, i, alnum) {
		i--
	}
	return at(sc.s, i)|caseBit == 'd'
}

// isPlainName reports whether the token, which holds the classes seen, is short and in lower case, and starts with a
// word and a hyphen.
func (sc *scanner) isPlainName(seen class) bool {
	word := skipAll(sc.token, 0, lower)
	return seen&upper == 0 && len(sc.token) < 24 && word >= 4 && at(sc.token, word) == '-' && sc.prev() != '='
}
