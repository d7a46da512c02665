package cleanerr

import "math/bits"

// Generated text is all but certain to hold one of these patterns, or to follow one, and plain words hold none. The
// search for them is Shift-Or: each pattern has a lane of bits in the state, and a 0 at the lane's nth bit says that
// the last n+1 bytes fit the start of the pattern. A match then travels through seven more bits, so the state need be
// looked at only once in eight bytes. Each constant is the bit at which a pattern's matches arrive.
const (
	aloneLane     = 0                 // a digit, an escape or a mark of base64
	capitalsLane  = aloneLane + 9     // two capitals
	humpsLane     = capitalsLane + 10 // two capitals with a byte between them
	idLane        = humpsLane + 10    // "id" and the punctuation after it
	suffixLane    = idLane + 11       // a hyphen and the start of a generated suffix
	hexLetterLane = suffixLane + 14   // seven of the letters a to f

	firstBits = 1<<aloneLane | 1<<capitalsLane | 1<<humpsLane | 1<<idLane | 1<<suffixLane | 1<<hexLetterLane
	matchBits = firstBits * 0xff
	laneBits  = 1<<(hexLetterLane+8) - 1
)

// stride is how many bytes the search takes at a time.
const stride = 8

// misfits holds, for each byte, a 1 for each place in a pattern where it does not fit. In misfits[n] those bits have
// travelled on for n bytes, which saves the search a shift for each byte.
var misfits = func() *[stride / 2][256]uint64 {
	table := new([stride / 2][256]uint64)
	for i, k := range classOf {
		b := byte(i)
		capital, suffix, hex := k&upper != 0, inSuffixAlphabet[b], k == lowerHex
		for lane, pattern := range map[int][]bool{
			aloneLane:     {k&(digit|escapeMark|base64Mark) != 0},
			capitalsLane:  {capital, capital},
			humpsLane:     {capital, true, capital},
			idLane:        {b|0x20 == 'i', b|0x20 == 'd', inIDGap[b]},
			suffixLane:    {b == '-', suffix, suffix, suffix},
			hexLetterLane: {hex, hex, hex, hex, hex, hex, hex},
		} {
			for n, fits := range pattern {
				if !fits {
					table[0][b] |= 1 << (lane - len(pattern) + 1 + n)
				}
			}
		}
		for n := range table {
			table[n][b] = table[0][b] << n
		}
	}
	return table
}()

// nextTellingByte returns the offset from i on of the last byte of a pattern, or len(s). A pattern may start in the two
// bytes before i.
func nextTellingByte(s string, i int) int {
	const partialBits = laneBits &^ matchBits
	m := misfits
	state := (partialBits<<2 | m[1][at(s, i-2)] | m[0][at(s, i-1)]) & partialBits
	for i = max(i, 0); i < len(s)-(stride-1); i += stride {
		state = state<<stride | (m[3][s[i]]|m[2][s[i+1]]|m[1][s[i+2]]|m[0][s[i+3]])<<4 |
			m[3][s[i+4]] | m[2][s[i+5]] | m[1][s[i+6]] | m[0][s[i+7]]
		if state ^= matchBits; state&matchBits != 0 {
			return i + firstMatch(state)
		}
	}
	for ; i < len(s); i++ {
		if state = state<<1 | m[0][s[i]]; state&firstBits != firstBits {
			break
		}
	}
	return min(i, len(s))
}

// firstMatch returns which of the last eight bytes is the first to end a pattern. A 1 in matches marks each.
func firstMatch(matches uint64) int {
	return bits.LeadingZeros8(uint8(matches>>aloneLane | matches>>capitalsLane | matches>>humpsLane |
		matches>>idLane | matches>>suffixLane | matches>>hexLetterLane))
}
