package token

import "strings"

// The functions in this file tell generated text from words. They go by two measures: how often the text changes
// between digits and the two cases (flips), and how unlike English its letters are (oddness).

// sample returns as much of s as it takes to measure it.
func sample(s string) string { return s[:min(len(s), 64)] }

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
		prev, this := caseOf[s[i-1]], caseOf[s[i]]
		afterCapital := prev == Upper && this == Lower
		if prev != 0 && this != 0 && prev != this && !afterCapital {
			n++
		}
	}
	return n
}

func isMixedCase(s string) bool { return Holds(s, Upper) && Holds(s, Lower) }

// letterIndex returns the place of a letter of either case in the alphabet, from 1.
func letterIndex(letter byte) byte { return letter & 0x1f }

// commonAfter holds, for each letter, a bit for each letter that often follows it in English words.
var commonAfter = func() (table [32]uint32) {
	for entry := range strings.FieldsSeq(`a:bcdfgiklmnprstuvwxyz b:aeijlorsuy c:acehikloqrstuy d:adegilmorsuy
		e:abcdefgijlmnpqrstuvwxy f:aefilortuy g:aeghilnorsu h:aeiortuy i:abcdefglmnoprstvxz j:aeosu k:aeinsu
		l:adefilostuvy m:abeimopsuy n:acdefgiklnostuvy o:abcdfgijklmnoprstuvwxy p:adehiloprstuy q:u
		r:acdefgiklmnorstuvy s:acehikloprstuy t:acehiloprstuwy u:abcdefgilmnoprst v:aeio w:aehinors x:aceipt
		y:eimnopst z:aeio`) {
		for _, b := range []byte(entry[2:]) {
			table[letterIndex(entry[0])] |= 1 << letterIndex(b)
		}
	}
	return table
}()

// OddPairs counts the places in letters at which one follows another as it seldom does in English words.
func OddPairs(letters string) (n int) {
	for i := 1; i < len(letters); i++ {
		n += int(^commonAfter[letterIndex(letters[i-1])] >> letterIndex(letters[i]) & 1)
	}
	return n
}

// oddness rates how unlike words s is, in points for every ten bytes. Words in any case score about 2, and random
// letters about 12. It judges the random values that happen to hold few digits or none.
func oddness(s string) int {
	s = sample(s)
	points := flips(s) + 2*strings.Count(s, "+")
	hasLower := Holds(s, Lower)
	for i := 1; i < len(s); i++ {
		prev, this := caseOf[s[i-1]], caseOf[s[i]]
		startsHump := prev == Lower && this == Upper
		if prev&Letter == 0 || this&Letter == 0 || startsHump {
			continue
		}
		if this == Upper && hasLower { // two capitals in a row
			points++
		}
		points += 2 * OddPairs(s[i-1:i+1])
	}
	return points * 10 / max(len(s), 1)
}

// SpellsWords reports whether half of s is plain words, as in a name whose acronyms make it odd: RDSDBInstanceFailover.
func SpellsWords(s string) bool {
	s = sample(s)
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
	if Holds(s, Upper) {
		return false
	}
	longest := 0
	for i := 0; i < len(s); i++ {
		part := s[i:SkipAll(s, i, Alnum)]
		if len(part) >= 3 && Only(part, Lower) && !IsHex(part) {
			return true
		}
		longest = max(longest, len(part))
		i += len(part)
	}
	return longest < 8 && Holds(s, nonHexLetter)
}

// flipsOften reports whether s changes between digits and the two cases too often to be words.
func flipsOften(s string) bool {
	s = sample(s)
	n := flips(s)
	if Holds(s, Digit) {
		return n >= 3 && n*6 >= len(s)
	}
	return n >= 4 && n*5 >= len(s)
}

// isOpaque reports whether s, which a label says is random, is too long and too odd to be words or a chosen number.
func isOpaque(s string) bool {
	switch {
	case len(s) < 16:
		return false
	case !Holds(s, nonHexLetter):
		return true
	case len(s) >= 24 && !Holds(s, Lower|Joiner): // base32 and its like
		return oddness(s) >= 2
	case Holds(s, Joiner) && !isMixedCase(s): // some-name or SOME_CODE
		return false
	}
	return oddness(s) >= 4 && !SpellsWords(s)
}

// holdsSerial reports whether s holds a number, or a run of hex digits, that is too long to have been chosen.
func holdsSerial(s string) bool {
	for i := 0; i < len(s); i++ {
		end := SkipAll(s, i, hexDigit)
		if end-i >= 6 && Holds(s[i:end], Digit) {
			return true
		}
		i = end
	}
	return false
}

// isPadded reports whether s ends as base64 may.
func isPadded(s string) bool { return strings.HasSuffix(s, "=") }

// The next four are tests for an id, from the weakest to the strictest. The less a label says, the stricter the test.

// IsNotWords reports whether s is anything but words.
func IsNotWords(s string) bool {
	if Holds(s, Digit) || flipsOften(s) || isOpaque(s) {
		return true
	}
	tooLongInUpper := len(s) >= 12 && !Holds(s, Lower|Joiner)
	tooLongInLower := len(s) >= 16 && !Holds(s, Upper|Joiner)
	isJoinedName := Holds(s, Joiner) && !Holds(s, Upper)
	isOdd := isPadded(s) || (!isJoinedName && oddness(s) >= 3)
	return tooLongInUpper || tooLongInLower || (len(s) >= minRandomLetters && isOdd)
}

// IsGenerated reports whether s is random, or holds a long number.
func IsGenerated(s string) bool {
	isHexID := len(s) >= 5 && Only(s, Digit|lowerHex)
	isUpperID := len(s) >= 10 && Only(s, Upper|Digit) && Holds(s, Digit)
	isBase64 := len(s) >= 12 && isPadded(s)
	hasNumber := holdsSerial(s) || Fits(s, 0, "99999-")
	return isHexID || isUpperID || isBase64 || hasNumber || (len(s) >= 6 && flipsOften(s)) || isOpaque(s)
}

// IsRandom reports whether s is long and random. A name that merely holds a number is not.
func IsRandom(s string) bool {
	switch {
	case len(s) < minRandomLetters:
		return false
	case flipsOften(s), HoldsUUID(s):
		return true
	case len(s) >= 16 && IsHex(s[:16]), Fits(s, 0, "99999999_999999_"): // The second is a date and a serial number.
		return true
	case Only(s, Alnum) && oddness(s) >= 8 && !SpellsWords(s):
		return true
	}
	return !Holds(s, nonHexLetter) && holdsSerial(s) && !Fits(s, 0, "9999-99-99")
}

// IsSecret reports whether s is as long and as random as a nonce or a signature.
func IsSecret(s string) bool {
	if len(s) >= 16 && (flipsOften(s) || isOpaque(s)) {
		return true
	}
	// The longer it is, the less odd it need be.
	return len(s) >= 32 && Holds(s, Upper) && oddness(s) >= 3 && !SpellsWords(s)
}

// IsBlob reports whether s is a JSON Web Token, or base64 that is unmistakable without a label.
func IsBlob(s string) bool {
	isJWT := Fits(s, 0, "eyJ") && strings.Contains(s, ".eyJ")
	mayBeBase64 := len(s) >= 72 && isMixedCase(s) && !HoldsUUID(s)
	return isJWT || (mayBeBase64 && (flips(s)*3 >= len(s) || oddness(s) >= 9))
}

// IsRandomPart reports whether s, the end of a name that is expected to be random, is neither a word nor a number.
func IsRandomPart(s string) bool {
	isAcronym := !Holds(s, Lower|Digit) && len(s) < minRandomLetters
	if !Holds(s, Letter) || isAcronym || IsWord(s) {
		return false
	}
	// Up to three bytes after a number may be its unit.
	goesOnAfterNumber := Is(s, 0, Digit) && len(s)-Skip(s, 0, Digit) > 3
	return goesOnAfterNumber || flips(s) >= 2 || oddness(s) >= 5
}

// IsRandomSuffix reports whether s is what mkdtemp or a short hex id puts at the end of a name.
func IsRandomSuffix(s string) bool {
	const mkdtempLen, commitLen, digestLen = 6, 40, 64
	if len(s) < mkdtempLen || len(s) == commitLen || len(s) == digestLen {
		return false
	}
	isHexID := len(s) >= 8 && IsHex(s) && flips(s) >= 2
	fromMkdtemp := len(s) == mkdtempLen && Holds(s, Lower) && Holds(s[1:], Upper)
	return flips(s) >= 3 || isHexID || fromMkdtemp
}

// IsHex reports whether s is hex digits alone.
func IsHex(s string) bool { return Only(s, hexDigit) }

// IsDate reports whether s is a date such as 20270203.
func IsDate(s string) bool {
	return len(s) == 8 && Fits(s, 0, "20999999") && s[4:6] <= "12" && s[6:] <= "31"
}
