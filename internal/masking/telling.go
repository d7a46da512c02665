package masking

import "math/bits"

// tellingPatterns returns, for each pattern, whether b fits each place in it. Generated text is all but certain to hold
// one of these patterns, or to follow one, and plain words and short acronyms hold none.
func tellingPatterns(b byte) [lanes][]bool {
	k := classOf[b]
	capital, suffix, hex, name := k&upper != 0, inSuffixAlphabet[b], k == lowerHex, k&inBase64 != 0 || b == '.'
	return [...][]bool{
		{hex, hex, hex, hex, hex, hex, hex}, // hex that happens to have no digit
		{k&(digit|escapeMark) != 0 || b == '+'},
		{k&inToken != 0, b == '/'},     // a directory, or a piece of base64
		{name, name, capital, capital}, // random letters
		{name, name, capital, true, capital},
		{b|caseBit == 'i', b|caseBit == 'd', inIDGap[b]}, // a label
		{b == '-', suffix, suffix, suffix},               // generateName
	}
}

// The search for the patterns is Shift-Or. Each has a lane of bits in the state, and a 0 at the lane's nth bit says that
// the last n+1 bytes fit the start of the pattern. The lanes end at bits 8, 16 and so on, which leaves room for nine
// places in the first pattern and five in the others. A match then travels through three more bits, so the state need
// be looked at only once in four bytes.
const (
	lanes  = 7
	stride = 4

	firstBits = 0x0101010101010100
	matchBits = firstBits * (1<<stride - 1)
)

// misfits holds, for each byte, a 1 for each place in a pattern where it does not fit. In misfits[n] those bits have
// travelled on for n bytes, which saves the search a shift for each byte. partialBits are those before the lanes' ends.
var misfits, partialBits = func() (table *[stride][256]uint64, partial uint64) {
	table = new([stride][256]uint64)
	for b := range 256 {
		for lane, pattern := range tellingPatterns(byte(b)) {
			for n, fits := range pattern {
				bit := uint64(1) << (8*(lane+1) - (len(pattern) - 1 - n))
				partial |= bit &^ firstBits
				for travelled := 0; !fits && travelled < stride; travelled++ {
					table[travelled][b] |= bit << travelled
				}
			}
		}
	}
	return table, partial
}()

// nextTellingByte returns the offset from i on of the last byte of a pattern, or len(s). A pattern may start in the two
// bytes before i.
func nextTellingByte(s string, i int) int {
	m := misfits
	state := (partialBits<<2 | m[1][at(s, i-2)] | m[0][at(s, i-1)]) & partialBits
	for i = max(i, 0); i < len(s)-(2*stride-1); i += 2 * stride {
		state = (state<<stride | m[3][s[i]] | m[2][s[i+1]] | m[1][s[i+2]] | m[0][s[i+3]]) ^ matchBits
		if state&matchBits != 0 {
			return i + firstMatch(state)
		}
		state = (state<<stride | m[3][s[i+4]] | m[2][s[i+5]] | m[1][s[i+6]] | m[0][s[i+7]]) ^ matchBits
		if state&matchBits != 0 {
			return i + stride + firstMatch(state)
		}
	}
	for ; i < len(s); i++ {
		if state = (state<<1 | m[0][s[i]]) ^ firstBits; state&firstBits != 0 {
			break
		}
	}
	return min(i, len(s))
}

// firstMatch returns which of the last four bytes is the first to end a pattern. A 1 in state's matchBits marks each.
func firstMatch(state uint64) int {
	state &= matchBits
	state |= state >> 32
	state |= state >> 16
	return stride - bits.Len8(uint8(state|state>>8))
}
