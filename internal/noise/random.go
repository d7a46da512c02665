package noise

import "strings"

// The tests in this file may be generous. A token that they accept is still sent,
// unless it keeps changing while every word around it stays.

const (
	// shortestID is the least number of hex digits that may be an id.
	shortestID = 6
	// longNumber is the same for decimal digits. Error codes often have six or seven, with no label to tell them by.
	longNumber = 8
)

// looksRandom reports whether a run of letters and digits may have been drawn at
// random. isSuffix says that it is joined to the end of a name.
func looksRandom(s string, isSuffix bool) bool {
	if isSuffix && len(s) == 5 && strings.Trim(s, "bcdfghjklmnpqrstvwxz2456789") == "" {
		return true // Kubernetes ends a generated name so.
	}
	if all(s, isDigit) {
		return len(s) >= longNumber
	}
	if all(s, isHex) {
		return len(s) >= shortestID
	}
	unit := s[len(leading(s, isDigit)):]
	isQuantity := isDigit(s[0]) && len(unit) <= 3 && all(unit, isLetter)
	isShort := len(s) < 4 || (len(s) < 6 && !isSuffix)
	if isShort || isQuantity {
		return false
	}
	if strings.HasPrefix(s, "0x") {
		return len(s) > len("0x80070005") // A shorter one is an error code.
	}
	parts, inWords := split(s)
	switch {
	case parts > 2:
		return 2*inWords < len(s) || (parts > 5 && 4*parts > len(s))
	case isUpper(s[0]):
		return false // A name or a code, such as E11000.
	default:
		// A name with a number, such as db001, has few letters or a word.
		letters := strings.Trim(s, "0123456789")
		return (isSuffix || len(s) >= 12) && len(letters) >= 4 && !isWordLike(letters)
	}
}

// mayFollow reports whether s, which does not look random by itself, may have come
// from the same source as id. A short id often has too few digits to give it away,
// and a short one in hex may have no letter.
func mayFollow(id, s string) bool {
	if all(id, isHex) {
		return len(s) >= shortestID && all(s, isDigit) && !all(id, isDigit)
	}
	_, inWords := split(s)
	return len(s) == len(id) && len(s) >= shortestID && inWords == 0 && !all(s, isDigit)
}

// startsWithName reports whether s starts with a word, or a slash and a word, which base64 must not swallow.
func startsWithName(s string) bool {
	name := leading(strings.TrimPrefix(s, "/"), isAlphanumeric)
	return len(name) >= 3 && all(name[1:], isLower)
}

// looksEncoded reports whether s, which may hold slashes and plus signs, is base64 and not a path.
func looksEncoded(s string) bool {
	if len(s) < 20 || !strings.ContainsAny(s, "+/_-") || s == strings.ToLower(s) || s == strings.ToUpper(s) {
		return false
	}
	flips := 0
	for i := 1; i < len(s); i++ {
		if isLower(s[i-1]) && isUpper(s[i]) {
			flips++
		}
	}
	_, inWords := split(s)
	return 16*flips >= len(s) && 2*inWords < len(s)
}

// split cuts s into numbers, acronyms and words, as in S3-Access-Denied. It returns
// how many parts there are, and how many bytes are in those that read as words.
func split(s string) (parts, inWords int) {
	for ; s != ""; parts++ {
		n := max(1, len(leading(s, isDigit)))
		if isLetter(s[0]) {
			if n = len(leading(s, isUpper)); n <= 1 {
				n += len(leading(s[n:], isLower))
				if n >= 4 && isWordLike(s[:n]) && rarePairs(s[:n]) == 0 {
					inWords += n
				}
			} else if n < len(s) && isLower(s[n]) {
				n-- // The last capital starts the next word.
			}
		}
		s = s[n:]
	}
	return parts, inWords
}

// isWordLike reports whether letters have enough vowels to be a word, and at
// most one odd pair, as nginx and mysql have.
func isWordLike(letters string) bool {
	vowels := 0
	for i := range len(letters) {
		if strings.IndexByte("aeiouyAEIOUY", letters[i]) >= 0 {
			vowels++
		}
	}
	return 6*vowels >= len(letters) && rarePairs(letters) <= 1+len(letters)/12
}

// followers has, for each letter, those that often come after it in English.
var followers = [26]string{
	"bcdfgiklmnprstuvwxyz", "aeiloprsuy", "acehiklorstuy", "adegilorsuy", "abcdefgilmnopqrstuvwxy", "aefilorstuy",
	"aeghilnorsu", "aeiortuy", "abcdefglmnoprstvxz", "aeosu", "aeisu", "adeilostuvy", "abeimopsuy",
	"acdefgiklnostuvy", "abcdefgiklmnoprstuvwxy", "aehiloprstuy", "lu", "abcdegiklmnoprstuvy", "acehiklmnopstuwy",
	"acehiloprstuwy", "abcdefgilmnprst", "aeio", "aehinors", "ceipt", "elmnopst", "aeio",
}

func rarePairs(letters string) (n int) {
	const toLower = 'a' - 'A'
	for i := 1; i < len(letters); i++ {
		if strings.IndexByte(followers[(letters[i-1]|toLower)-'a'], letters[i]|toLower) < 0 {
			n++
		}
	}
	return n
}

func isUUID(s string) bool {
	for i := range len(s) {
		wantsDash := i == 8 || i == 13 || i == 18 || i == 23
		if wantsDash != (s[i] == '-') || (!wantsDash && !isHex(s[i])) {
			return false
		}
	}
	return true
}

// leading returns the longest start of s whose bytes are all in a class.
func leading(s string, in func(byte) bool) string {
	n := 0
	for n < len(s) && in(s[n]) {
		n++
	}
	return s[:n]
}

func all(s string, in func(byte) bool) bool { return len(leading(s, in)) == len(s) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isHex(c byte) bool   { return isDigit(c) || ('a' <= c && c <= 'f') || ('A' <= c && c <= 'F') }

func isLetter(c byte) bool       { return isUpper(c) || isLower(c) }
func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }
func isBase64(c byte) bool       { return isAlphanumeric(c) || c == '+' || c == '/' || c == '_' || c == '-' }
