package rules

import (
	"math/bits"
	"strings"

	"github.com/statusquo/statusquo/internal/masking/token"
)

// An index is built from the table, and only saves time: the result is that of trying each rule in turn.
type index struct {
	groups []group // in the order of their first rules
	// These have a bit for each group whose shape allows a token of that kind or length, or with that byte.
	byKind, byLength, byPrev, byFirst, byNext [256]uint64
}

// A group holds the rules of one shape, so that the shape is looked for once.
type group struct {
	shape *token.Shape
	rules []int // places in the table

	// These have a bit for each of rules: always if it needs no sign, and bySign for each sign that it may need.
	always uint64
	bySign *[token.SignCount]uint64
}

var tableIndex = newIndex()

func newIndex() *index {
	x, open := &index{}, map[*token.Shape]int{}
	for i, r := range table {
		if n, ok := open[r.token]; !ok || len(x.groups[n].rules) == 64 {
			open[r.token] = len(x.groups)
			x.addGroup(r.token)
		}
		g := &x.groups[open[r.token]]
		bit, signs := uint64(1)<<len(g.rules), both(r.when...).signs
		if g.rules = append(g.rules, i); signs == nil {
			g.always |= bit
		}
		for _, sign := range signs {
			g.bySign[sign] |= bit
		}
	}
	return x
}

func (x *index) addGroup(shape *token.Shape) {
	bit := uint64(1) << len(x.groups)
	x.groups = append(x.groups, group{shape: shape, bySign: new([token.SignCount]uint64)})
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
	}
}

func allows(bytes string, b byte) bool { return bytes == "" || strings.IndexByte(bytes, b) >= 0 }

// firstRule returns the first rule of the table that matches at the token, and leaves t at its value. It returns nil
// if there is none.
func (x *index) firstRule(t *token.Text) *rule {
	start, end, first := t.Token.Start, t.Token.End, len(table)
	groups := x.byKind[t.Kind] & x.byLength[min(end-start, 255)] &
		x.byPrev[token.At(t.S, start-1)] & x.byFirst[t.S[start]] & x.byNext[token.At(t.S, end)]
	for ; groups != 0; groups &= groups - 1 {
		g := &x.groups[bits.TrailingZeros64(groups)]
		if g.rules[0] > first {
			break
		}
		if !t.Find(g.shape) {
			continue
		}
		for rules := g.always | t.Lookup(g.bySign); rules != 0; rules &= rules - 1 {
			if i := g.rules[bits.TrailingZeros64(rules)]; i < first && table[i].matches(t) {
				first = i
			}
		}
	}
	if first == len(table) {
		return nil
	}
	t.Find(table[first].token)
	return &table[first]
}
