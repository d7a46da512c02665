package token

import "strings"

// The functions in this file tell generated text from words, by a sample of its first bytes.
const sampleLen = 64

// minRandomLetters is the length from which letters alone can be told from a word.
const minRandomLetters = 10

// caseOf knows only Digit, Lower and Upper.
var caseOf = byteTable(0, map[Class]string{
	Digit: "0123456789", Lower: "abcdefghijklmnopqrstuvwxyz", Upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
})

// flips counts the changes between digits, lower case and upper case in s, other than after a word's capital. Random
// text flips at about every other byte, and words hardly at all.
func flips(s string) (n int) {
	for i := 1; i < len(s); i++ {
		if last, k := caseOf[s[i-1]], caseOf[s[i]]; last != k && last != 0 && k != 0 && (last != Upper || k != Lower) {
			n++
		}
	}
	return n
}

// commonAfter holds, for each letter, a bit for each letter that often follows it in English words.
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

// OddPairs counts the places in letters at which one follows another as it seldom does in English words.
func OddPairs(letters string) (n int) {
	for i := 1; i < len(letters); i++ {
		n += int(^commonAfter[letters[i-1]&0x1f] >> (letters[i] & 0x1f) & 1)
	}
	return n
}

// oddness rates how unlike words s is, in points for every ten bytes. Words in any case score about 2, and random
// letters about 12. It judges the random values that happen to hold few digits or none.
func oddness(s string) int {
	s = s[:min(len(s), sampleLen)]
	points, mixedCase := flips(s)+2*strings.Count(s, "+"), Holds(s, Lower)
	for i := 1; i < len(s); i++ {
		last, k := caseOf[s[i-1]], caseOf[s[i]]
		if last&Letter == 0 || k&Letter == 0 || last == Lower && k == Upper {
			continue
		}
		if k == Upper && mixedCase {
			points++
		}
		if commonAfter[s[i-1]&0x1f]&(1<<(s[i]&0x1f)) == 0 {
			points += 2
		}
	}
	return points * 10 / max(len(s), 1)
}

// SpellsWords reports whether half of s is plain words, as in a name whose acronyms make it odd: RDSDBInstanceFailover.
func SpellsWords(s string) bool {
	s = s[:min(len(s), sampleLen)]
	covered := 0
	for i := 0; i < len(s); {
		end := Skip(s, i+1, Lower)
		if n := end - i; n >= 4 && Is(s, i, Letter) && oddness(s[i:end]) <= 2 {
			covered += n
		}
		i = end
	}
	return covered*2 > len(s)
}

// IsWord reports whether s may be one word, with or without a capital and a number at its end.
func IsWord(s string) bool {
	end := Skip(s, 1, Lower)
	return Is(s, 0, Letter) && Skip(s, end, Digit) == len(s) && end*2 > len(s) && oddness(s[:end]) <= 3
}

// IsName reports whether s is in lower case, and holds a word or has only short parts that are not all hex digits.
func IsName(s string) bool {
	longest := 0
	for i := 0; i < len(s); i++ {
		end := SkipAll(s, i, Alnum)
		if part := s[i:end]; len(part) >= 3 && Only(part, Lower) && Holds(part, lowerRest) {
			return !Holds(s, Upper)
		}
		longest, i = max(longest, end-i), end
	}
	return longest < 8 && Holds(s, lowerRest) && !Holds(s, Upper)
}

// isRandom reports whether s changes between digits and the two cases too often to be words.
func isRandom(s string) bool {
	s = s[:min(len(s), sampleLen)]
	n := flips(s)
	return n >= 4 && n*5 >= len(s) || n >= 3 && n*6 >= len(s) && Holds(s, Digit)
}

// isOpaque reports whether s, which a label says is random, is too long and too odd to be words or a chosen number.
func isOpaque(s string) bool {
	return len(s) >= 16 && (!Holds(s, lowerRest|upperRest) || len(s) >= 24 && !Holds(s, Lower|Joiner) && oddness(s) >= 2 ||
		(!Holds(s, Joiner) || Holds(s, Upper) && Holds(s, Lower)) && oddness(s) >= 4 && !SpellsWords(s))
}

// holdsSerial reports whether s holds a number, or a run of hex digits, that is too long to have been chosen.
func holdsSerial(s string) bool {
	for i := 0; i < len(s); i++ {
		end := SkipAll(s, i, HexDigit)
		if end-i >= 6 && Holds(s[i:end], Digit) {
			return true
		}
		i = end
	}
	return false
}

// The next four are tests for an id, from the weakest to the strictest. The less a label says, the stricter the test.

// IsNotWords reports whether s is anything but words.
func IsNotWords(s string) bool {
	return Holds(s, Digit) || isRandom(s) || isOpaque(s) || len(s) >= 12 && !Holds(s, Lower|Joiner) ||
		len(s) >= 16 && !Holds(s, Upper|Joiner) ||
		len(s) >= minRandomLetters && (s[len(s)-1] == '=' || (!Holds(s, Joiner) || Holds(s, Upper)) && oddness(s) >= 3)
}

// IsGenerated reports whether s is random, or holds a long number.
func IsGenerated(s string) bool {
	return len(s) >= 5 && Only(s, Digit|lowerHex) || len(s) >= 6 && (holdsSerial(s) || isRandom(s)) || isOpaque(s) ||
		Fits(s, 0, "99999-") || len(s) >= 12 && s[len(s)-1] == '=' || len(s) >= 10 && Only(s, Upper|Digit) && Holds(s, Digit)
}

// IsRandom reports whether s is long and random. A name that merely holds a number is not.
func IsRandom(s string) bool {
	return len(s) >= minRandomLetters && (isRandom(s) || indexUUID(s) >= 0 || len(s) >= 16 && Only(s[:16], HexDigit) ||
		Only(s, Alnum) && oddness(s) >= 8 && !SpellsWords(s) || Fits(s, 0, "99999999_999999_") ||
		!Holds(s, lowerRest|upperRest) && holdsSerial(s) && !Fits(s, 0, "9999-99-99"))
}

// IsSecret reports whether s is as long and as random as a nonce or a signature.
func IsSecret(s string) bool {
	return len(s) >= 16 && (isRandom(s) || isOpaque(s) || len(s) >= 32 && Holds(s, Upper) && oddness(s) >= 3 && !SpellsWords(s))
}

// IsBlob reports whether s is a JSON Web Token, or base64 that is unmistakable without a label.
func IsBlob(s string) bool {
	return Fits(s, 0, "eyJ") && strings.Contains(s, ".eyJ") ||
		len(s) >= 72 && Holds(s, Upper) && (flips(s)*3 >= len(s) || oddness(s) >= 9) && Holds(s, Lower) && indexUUID(s) < 0
}

// IsRandomPart reports whether s, the end of a name that is expected to be random, is neither a word nor a number.
func IsRandomPart(s string) bool {
	return (Holds(s, Lower) || Holds(s, Upper) && (Holds(s, Digit) || len(s) >= minRandomLetters)) && !IsWord(s) &&
		(flips(s) >= 2 || oddness(s) >= 5 || Is(s, 0, Digit) && len(s)-Skip(s, 0, Digit) > 3)
}

// IsRandomSuffix reports whether s is what mkdtemp or a short hex id puts at the end of a name.
func IsRandomSuffix(s string) bool {
	n := len(s)
	return n >= 6 && n != 40 && n != 64 && // not a commit or a digest
		(flips(s) >= 3 || n >= 8 && Only(s, HexDigit) && flips(s) >= 2 ||
			Holds(s, Lower) && Holds(s[1:], Upper) && (flips(s)*3 >= n || n == 6))
}

// IsHex reports whether s is hex digits alone.
func IsHex(s string) bool { return Only(s, HexDigit) }

// IsDate reports whether s is a date such as 20270203.
func IsDate(s string) bool {
	return len(s) == 8 && Fits(s, 0, "20999999") && s[4:6] <= "12" && s[6:] <= "31"
}
