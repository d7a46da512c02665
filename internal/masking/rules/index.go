package rules

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/statusquo/statusquo/internal/masking/token"
)

// A group holds rules of one shape, so that the shape is looked for once. Groups are built from the table, and only
// save time: the result is that of trying each rule in turn.
type group struct {
	shape  token.Shape
	rules  []int     // places in the table
	first  int       // rules[0]
	barred [4]uint64 // a bit for each byte that the shape does not allow after the token

	// These have a bit for each of rules: always if it needs no sign, and bySign for each sign that it may need.
	always uint64
	bySign *[token.SignCount]uint64
}

// groups holds, for each kind of token, the groups that apply to it, in the order of their first rules.
var groups = func() (byKind [token.KindCount][]group) {
	var list []group
	open := map[*token.Shape]int{}
	for i, r := range table {
		if n, ok := open[r.token]; !ok || len(list[n].rules) == 64 {
			open[r.token] = len(list)
			list = append(list, newGroup(r.token, i))
		}
		list[open[r.token]].add(i)
	}
	for kind := range byKind {
		byKind[kind] = slices.DeleteFunc(slices.Clone(list), func(g group) bool { return g.shape.Kinds&(1<<kind) == 0 })
	}
	return byKind
}()

func newGroup(shape *token.Shape, first int) group {
	g := group{shape: *shape, first: first, bySign: new([token.SignCount]uint64)}
	for b := range 256 {
		if shape.Next != "" && strings.IndexByte(shape.Next, byte(b)) < 0 {
			g.barred[b/64] |= 1 << (b % 64)
		}
	}
	return g
}

func (g *group) add(rule int) {
	bit, signs := uint64(1)<<len(g.rules), both(table[rule].when...).signs
	if g.rules = append(g.rules, rule); signs == nil {
		g.always |= bit
	}
	for _, sign := range signs {
		g.bySign[sign] |= bit
	}
}

// firstRule returns the first rule of the table that matches at the token, and leaves t at its value. It returns nil
// if there is none.
func firstRule(t *token.Text) *rule {
	first := len(table)
	length, next := t.Token.End-t.Token.Start, token.At(t.S, t.Token.End)
	ofKind := groups[bits.TrailingZeros8(uint8(t.Kind))]
	for n := 0; n < len(ofKind) && ofKind[n].first < first; n++ {
		g := &ofKind[n]
		if length < g.shape.MinLen || g.barred[next/64]&(1<<(next%64)) != 0 || !t.Find(&g.shape) {
			continue
		}
		for candidates := g.always | t.Lookup(g.bySign); candidates != 0; candidates &= candidates - 1 {
			if i := g.rules[bits.TrailingZeros64(candidates)]; i < first && table[i].matches(t) {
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
