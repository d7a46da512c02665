package masking

import (
	"math/rand/v2"
	"testing"
)

// endsPattern is the plain meaning of the bit-parallel search: whether a pattern that starts at from or later ends at i.
func endsPattern(s string, from, i int) bool {
patterns:
	for lane, pattern := range tellingPatterns(0) {
		start := i + 1 - len(pattern)
		if start < max(from, 0) {
			continue
		}
		for n := range pattern {
			if !tellingPatterns(s[start+n])[lane][n] {
				continue patterns
			}
		}
		return true
	}
	return false
}

func TestNextTellingByteFindsTheFirstPattern(t *testing.T) {
	pieces := []string{"x", "x", "word ", " ", ".", "-", "A", "Q", "id", ":", "abc", "fede", "bcd", "/", "é", "7"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var s string
		for range random.IntN(14) {
			s += pieces[random.IntN(len(pieces))]
		}
		from := random.IntN(len(s) + 1)
		want := from
		for want < len(s) && !endsPattern(s, from-2, want) {
			want++
		}
		if got := nextTellingByte(s, from); got != want {
			t.Fatalf("nextTellingByte(%q, %d) = %d, want %d", s, from, got, want)
		}
	}
}
