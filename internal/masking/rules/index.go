package rules

import (
	"math/bits"

	"github.com/statusquo/statusquo/internal/masking/token"
)

// An index is built from the table, and only saves time: the result is that of trying each rule in turn.
type index struct {
	groups []group // in the order of their first rules
	// These have a bit for each group whose shape allows a token of that kind or length, or with that byte.
	byKind, byLength, byPrev, byFirst, byNext, byAfterDigits [256]uint64
}

// A group holds the rules of one shape, so that the shape is looked for once.
type group struct {
	shape *token.Shape
	first int // the place of its first rule in the table
	page  *page
	rules uint64 // the bits that its rules have on its page
}

// A page says which of up to 64 rules may match a value. Groups share pages, so that those stay in the CPU's cache.
type page struct {
	places []int // of the rules in the table
	// These have a bit for each of places: always if it needs no sign, and bySign for each sign that it may need.
	always uint64
	bySign [token.SignCount]uint64
}

const pageSize = 64

// add adds the rule at a place in the table, and returns its bit.
func (p *page) add(place int) uint64 {
	bit := uint64(1) << len(p.places)
	p.places = append(p.places, place)
	signs := both(table[place].when...).signs
	if signs == nil {
		p.always |= bit
	}
	for _, sign := range signs {
		p.bySign[sign] |= bit
	}
	return bit
}

var tableIndex = newIndex()

func newIndex() *index {
	places := map[*token.Shape][]int{}
	var shapes []*token.Shape
	for place, r := range table {
		if places[r.token] == nil {
			shapes = append(shapes, r.token)
		}
		places[r.token] = append(places[r.token], place)
	}

	x := &index{}
	open := &page{}
	for _, shape := range shapes {
		if len(open.places)+len(places[shape]) > pageSize {
			open = &page{}
		}
		g := group{shape: shape, first: places[shape][0], page: open}
		for _, place := range places[shape] {
			g.rules |= open.add(place)
		}
		x.addGroup(g)
	}
	return x
}

func (x *index) addGroup(g group) {
	shape := g.shape
	bit := uint64(1) << len(x.groups)
	x.groups = append(x.groups, g)
	for b := range 256 {
		mark := func(bits *[256]uint64, allowed bool) {
			if allowed {
				bits[b] |= bit
			}
		}
		mark(&x.byKind, shape.Kinds&token.Kind(b) != 0)
		mark(&x.byLength, b >= shape.MinLen)
		mark(&x.byPrev, allows(shape.Prev, byte(b)))
		mark(&x.byFirst, allows(shape.First, byte(b)))
		mark(&x.byNext, allows(shape.Next, byte(b)))
		mark(&x.byAfterDigits, allows(shape.Next, byte(b)) && allows(shape.AfterDigits, byte(b)))
	}
}

func allows(bytes string, b byte) bool { return bytes == "" || token.OneOf(b, bytes) }

// firstRule returns the first rule of the table that matches at the token, and leaves t at its value. It returns nil
// if there is none.
func (x *index) firstRule(t *token.Text) *rule {
	first := len(table) // the place of the first rule that has matched so far
	// Most shapes find the same value, so the last look-up often serves the next group too.
	var lastPage *page
	var lastValue token.Range
	var candidates uint64
	for groups := x.groupsAt(t); groups != 0; groups &= groups - 1 {
		g := &x.groups[bits.TrailingZeros64(groups)]
		if g.first > first {
			break
		}
		if !t.Find(g.shape) {
			continue
		}
		if g.page != lastPage || t.Value != lastValue {
			lastPage = g.page
			lastValue = t.Value
			candidates = g.page.always | t.Lookup(&g.page.bySign)
		}
		for rules := candidates & g.rules; rules != 0; rules &= rules - 1 {
			place := g.page.places[bits.TrailingZeros64(rules)]
			if place < first && table[place].matches(t) {
				first = place
			}
		}
	}
	if first == len(table) {
		return nil
	}
	t.Find(table[first].token)
	return &table[first]
}

// groupsAt returns a bit for each group whose shape may be at the token.
func (x *index) groupsAt(t *token.Text) uint64 {
	start, end := t.Token.Start, t.Token.End
	byNext := &x.byNext
	if t.Kind == token.Digits {
		byNext = &x.byAfterDigits
	}
	return x.byKind[t.Kind] & x.byLength[min(end-start, 255)] &
		x.byPrev[token.At(t.S, start-1)] & x.byFirst[t.S[start]] & byNext[token.At(t.S, end)]
}
