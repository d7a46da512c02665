package noise

import (
	"regexp"
	"strings"

	"github.com/statusquo/statusquo/internal/masking/token"
)

// The tests in this file may be more generous than those of the masking rules. A value that they accept is still
// sent, unless it keeps changing while every word around it stays.

const (
	// shortestID is the least number of letters and digits that may be an id.
	shortestID = 6
	// shortestSuffix is the same at the end of a name.
	shortestSuffix = 4
	// longNumber is the same for digits alone. Error codes often have six or seven, with no label to tell them by.
	longNumber = 8
	// longestCode is the length of an error code in hex.
	longestCode = len("0x80070005")
	// generatedSuffixLen is how many characters generateName adds.
	generatedSuffixLen = 5
)

// looksRandom reports whether a run of letters and digits may have been drawn at
// random. isSuffix says that it is joined to the end of a name.
func looksRandom(s string, isSuffix bool) bool {
	switch {
	case isSuffix && len(s) == generatedSuffixLen && token.InSuffixAlphabet(s):
		return true
	case token.Only(s, token.Digit):
		return len(s) >= longNumber
	case token.IsHex(s):
		return len(s) >= shortestID
	case strings.HasPrefix(s, "0x"):
		return len(s) > longestCode
	case len(s) < shortestSuffix || (len(s) < shortestID && !isSuffix):
		return false
	case isQuantity(s) || isPlainName(s, isSuffix):
		return false
	default:
		return token.IsRandomPart(s) && !readsAsWords(s)
	}
}

// isPlainName reports whether s may be one name or code, with or without a number: mysql, db001, PG0001 or SDKError.
func isPlainName(s string, isSuffix bool) bool {
	letters := strings.Trim(s, "0123456789")
	if !token.Only(letters, token.Lower) {
		return capitalizedName.MatchString(s)
	}
	// Many short names have several odd pairs, as pgbench has. Only the end of another name is suspect for that.
	isShortName := !isSuffix && len(s) < 2*shortestID
	return isShortName || len(letters) < 4 || token.OddPairs(letters) <= 1
}

var (
	// capitalizedName matches an acronym, or one word with acronyms around it, and then any number.
	capitalizedName = regexp.MustCompile(`^[A-Z]+([a-z]{2,}[A-Z]*)?[0-9]*$`)
	// camelWord matches a word in camel case that is too long to come about often by chance.
	camelWord = regexp.MustCompile(`[A-Z][a-z]{2,}`)
	// smallWord matches what may be a word between digits.
	smallWord = regexp.MustCompile(`[a-z]{4,}`)
)

// readsAsWords reports whether s is mostly words, as NoSuchKey, Ec2LimitHit and v1beta1 are.
func readsAsWords(s string) bool {
	inCamelCase := len(s) - len(camelWord.ReplaceAllString(s, ""))
	inSmallWords := 0
	for _, word := range smallWord.FindAllString(s, -1) {
		if token.IsWord(word) {
			inSmallWords += len(word)
		}
	}
	return 3*inCamelCase >= 2*len(s) || 2*inSmallWords > len(s)
}

// isQuantity reports whether s is a number with a unit, such as 128GiB.
func isQuantity(s string) bool {
	unit := s[token.SkipAll(s, 0, token.Digit):]
	return len(unit) < len(s) && len(unit) <= 3 && token.Only(unit, token.Letter)
}

// mayFollow reports whether s, which does not look random by itself, may have come
// from the same source as id. A short id often has too few digits to give it away,
// and a short one in hex may have no letter.
func mayFollow(id, s string) bool {
	if len(s) < shortestID {
		return false
	}
	isNumber := token.Only(s, token.Digit)
	if token.IsHex(id) {
		return isNumber && !token.Only(id, token.Digit)
	}
	return len(s) == len(id) && !isNumber && !token.SpellsWords(s)
}

// startsWithName reports whether s starts with a word, or a slash and a word, which base64 must not swallow.
func startsWithName(s string) bool {
	name := leading(strings.TrimPrefix(s, "/"), token.Alnum)
	return len(name) >= 3 && token.Only(name[1:], token.Lower)
}

// looksEncoded reports whether s, which may hold slashes and plus signs, is base64 and not a path.
func looksEncoded(s string) bool {
	// A capital follows a small letter at about every sixth byte of base64, and far less often in a path.
	const shortest, bytesPerHump = 20, 16
	if len(s) < shortest || token.Only(s, token.Alnum) {
		return false
	}
	humps := 0
	for i := range len(s) {
		if token.Is(s, i-1, token.Lower) && token.Is(s, i, token.Upper) {
			humps++
		}
	}
	return humps*bytesPerHump >= len(s) && !readsAsWords(s)
}

// leading returns the longest start of s whose bytes are all of a class.
func leading(s string, class token.Class) string { return s[:token.SkipAll(s, 0, class)] }
