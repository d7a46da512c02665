package masking

import "strings"

// flips counts the changes between digits, lower case and upper case in s, other than a word's capital. Random text
// flips at about every other byte, and words hardly at all.
func flips(s string) (n int) {
	row := &isFlip[0]
	for i := range len(s) {
		k := kindOf[s[i]] % 32
		n, row = n+int(row[k]), &isFlip[k]
	}
	return n
}

// isFlip is a table because random text defeats the processor's branch prediction.
var isFlip = [32][32]uint8{
	digit: {lower: 1, upper: 1},
	lower: {digit: 1, upper: 1},
	upper: {digit: 1},
}

// looksRandom reports whether s reads as generated text rather than as words.
func looksRandom(s string) bool {
	s = s[:min(len(s), 64)] // enough of a sample
	n := flips(s)
	return n >= 4 && n*5 >= len(s) || n >= 3 && n*6 >= len(s) && holds(s, digit)
}

// commonAfter holds, for each letter, a bit for each that often follows it in English words.
var commonAfter = func() (table [32]uint32) {
	for entry := range strings.FieldsSeq(`a:bcdfgiklmnprstuvwxyz b:aeijlorsuy c:acehikloqrstuy d:adegilmorsuy
		e:abcdefgijlmnpqrstuvwxy f:aefilortuy g:aeghilnorsu h:aeiortuy i:abcdefglmnoprstvxz j:aeosu k:aeinsu
		l:adefilostuvy m:abeimopsuy n:acdefgiklnostuvy o:abcdfgijklmnoprstuvwxy p:adehiloprstuy q:u
		r:acdefgiklmnorstuvy s:acehikloprstuy t:acehiloprstuwy u:abcdefgilmnoprst v:aeio w:aehinors x:aceipt
		y:eimnopst z:aeio`) {
		for _, b := range []byte(entry[2:]) {
			table[entry[0]&0x1f] |= 1 << (b & 0x1f)
		}
	}
	return table
}()

// oddness rates how unlike words the letters of s are, in points for every ten bytes. Words in any case score about 2,
// and random letters about 12. It judges the random values that happen to hold few digits or none.
func oddness(s string) int {
	s = s[:min(len(s), 64)] // enough of a sample
	points, mixedCase := 0, holds(s, lower)
	for i := 1; i < len(s); i++ {
		switch last, k := kindOf[s[i-1]], kindOf[s[i]]; {
		case s[i] == '+':
			points += 2
		case last == 0 || k == 0:
		case last == digit || k == digit:
			if last != k {
				points++
			}
		case last == lower && k == upper:
			points++
		default:
			if k == upper && mixedCase {
				points++
			}
			if commonAfter[s[i-1]&0x1f]&(1<<(s[i]&0x1f)) == 0 {
				points += 2
			}
		}
	}
	return points * 10 / max(len(s), 1)
}

// spellsWords reports whether half of s is plain words, as in a name whose acronyms make it odd: RDSDBInstanceFailover.
func spellsWords(s string) bool {
	s = s[:min(len(s), 64)]
	covered := 0
	for i := 0; i < len(s); {
		end := skip(s, i+1, lower)
		if n := end - i; n >= 4 && is(s, i, letter) && oddness(s[i:end]) <= 2 {
			covered += n
		}
		i = end
	}
	return covered*2 > len(s)
}

// readsAsWord reports whether s may be one word, with or without a capital and a number at its end.
func readsAsWord(s string) bool {
	end := skip(s, 1, lower)
	return is(s, 0, letter) && skip(s, end, digit) == len(s) && end*2 > len(s) && oddness(s[:end]) <= 3
}

// isGibberish reports whether s is long, and its letters spell nothing.
func isGibberish(s string) bool { return len(s) >= minLettersID && oddness(s) >= 6 }

// isOpaque reports whether s, which a label says is random, is too long and too odd to be words or a chosen number.
func isOpaque(s string) bool {
	if len(s) < 16 {
		return false
	}
	k := classes(s)
	return k&(lowerRest|upperRest) == 0 || len(s) >= 24 && k&(lower|joiner) == 0 && oddness(s) >= 2 ||
		(k&joiner == 0 || k&upper != 0 && k&lower != 0) && oddness(s) >= 4 && !spellsWords(s)
}

// looksGenerated reports whether s is random, or holds a number or a run of hex digits too long to have been chosen.
func looksGenerated(s string) bool {
	for i := 0; i < len(s); i++ {
		end := skipAll(s, i, hexDigit)
		if end-i >= 6 && holds(s[i:end], digit) {
			return true
		}
		i = end
	}
	return looksRandom(s)
}
