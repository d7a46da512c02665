package masking

import "strings"

// A class is a set of kinds of byte.
type class uint32

const (
	digit class = 1 << iota
	lowerHex
	lowerRest
	upperHex
	upperRest
	joiner     // - _
	base64Mark // + /
	escapeMark // what may start an escape sequence
	space
	otherByte // so that every byte leaves a trace in the classes of a run

	lower    = lowerHex | lowerRest
	upper    = upperHex | upperRest
	letter   = lower | upper
	alnum    = digit | letter
	hexDigit = digit | lowerHex | upperHex
	inToken  = alnum | joiner
	inBase64 = inToken | base64Mark
)

var classOf = func() (table [256]class) {
	for b := range table {
		table[b] = otherByte
	}
	for k, members := range map[class]string{
		digit: "0123456789", lowerHex: "abcdef", lowerRest: "ghijklmnopqrstuvwxyz", upperHex: "ABCDEF",
		upperRest: "GHIJKLMNOPQRSTUVWXYZ", joiner: "-_", base64Mark: "+/", escapeMark: "\\%&\x1b", space: " \t",
	} {
		for _, b := range []byte(members) {
			table[b] = k
		}
	}
	return table
}()

// kindOf is like classOf, but knows only digit, lower and upper.
var kindOf = func() (table [256]class) {
	for b, c := range classOf {
		for _, k := range [...]class{digit, lower, upper} {
			if c&k != 0 {
				table[b] = k
			}
		}
	}
	return table
}()

func byteSet(members string) (set [256]bool) {
	for _, b := range []byte(members) {
		set[b] = true
	}
	return set
}

// at returns s[i], or 0 outside s, so that rules can look around without checking bounds.
func at(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

func is(s string, i int, k class) bool { return classOf[at(s, i)]&k != 0 }

func isDigit(b byte) bool   { return b-'0' < 10 }
func isCapital(b byte) bool { return b-'A' < 26 }

// caseBit is set in small letters, and not in capitals.
const caseBit = 0x20

// reach is how far a rule looks before it has decided. It keeps the work for each token constant, and so the whole
// scan linear. Only a value that is being masked is followed further.
const reach = 256

// skip returns the end of the run of k that starts at i, looking no further than reach.
func skip(s string, i int, k class) int {
	return skipAll(s[:min(len(s), i+reach)], i, k)
}

// skipAll is skip without a limit.
func skipAll(s string, i int, k class) int {
	for uint(i) < uint(len(s)) && classOf[s[i]]&k != 0 {
		i++
	}
	return i
}

// skipBack returns the start of the run of k that ends at i, looking no further than reach.
func skipBack(s string, i int, k class) int {
	for limit := max(0, i-reach); i > limit && classOf[s[i-1]]&k != 0; {
		i--
	}
	return i
}

// classes returns the kinds of byte in s.
func classes(s string) (k class) {
	for i := range len(s) {
		k |= classOf[s[i]]
	}
	return k
}

func holds(s string, k class) bool {
	for i := range len(s) {
		if classOf[s[i]]&k != 0 {
			return true
		}
	}
	return false
}

func only(s string, k class) bool { return s != "" && skipAll(s, 0, k) == len(s) }

func startsAt(s string, i int, prefix string) bool {
	return i >= 0 && i <= len(s)-len(prefix) && s[i:i+len(prefix)] == prefix
}

func endsAt(s string, i int, suffix string) bool { return startsAt(s, i-len(suffix), suffix) }

// indexFrom returns the offset of the first b from i on, or len(s).
func indexFrom(s string, i int, b byte) int {
	return i + int(min(uint(strings.IndexByte(s[i:], b)), uint(len(s)-i)))
}

// skipPrefix returns the end of prefix if it starts at i, or i.
func skipPrefix(s string, i int, prefix string) int {
	if startsAt(s, i, prefix) {
		return i + len(prefix)
	}
	return i
}

// skipOne returns the end of the first of options that starts at i, or i.
func skipOne(s string, i int, options ...string) int {
	for _, option := range options {
		if at(s, i) == option[0] && startsAt(s, i, option) {
			return i + len(option)
		}
	}
	return i
}

// fits reports whether layout, in which '9' stands for any digit and 'x' for any hex digit, starts at i.
func fits(s string, i int, layout string) bool {
	if i < 0 || i+len(layout) > len(s) {
		return false
	}
	for j := range len(layout) {
		switch b := s[i+j]; layout[j] {
		case '9':
			if classOf[b] != digit {
				return false
			}
		case 'x':
			if classOf[b]&hexDigit == 0 {
				return false
			}
		default:
			if b != layout[j] {
				return false
			}
		}
	}
	return true
}

// number returns the value of the digits in s, and stops growing before it can overflow.
func number(s string) (n int64) {
	for i := 0; i < len(s) && n < 1e17; i++ {
		if classOf[s[i]] == digit {
			n = n*10 + int64(s[i]-'0')
		}
	}
	return n
}

// decimalEnd returns the end of a number such as 12, 1.5 or 10,019 that starts at i.
func decimalEnd(s string, i int) int {
	end := skip(s, i, digit)
	if end-i <= 3 && at(s, end) == ',' {
		for end-i < 20 && fits(s, end, ",999") && !is(s, end+4, digit) {
			end += 4
		}
	}
	if end > i && at(s, end) == '.' && is(s, end+1, digit) {
		end = skip(s, end+1, digit)
	}
	return end
}

const uuidLen = 36

var isHex = func() (table [256]uint8) {
	for b, k := range classOf {
		if k&hexDigit != 0 {
			table[b] = 1
		}
	}
	return table
}()

func hasUUIDHyphens(s string) bool {
	return s[23] == '-' && s[18] == '-' && s[13] == '-' && s[8] == '-'
}

func uuidAt(s string, i int) bool {
	if i < 0 || i+uuidLen > len(s) {
		return false
	}
	u := s[i : i+uuidLen]
	if !hasUUIDHyphens(u) {
		return false
	}
	var digits uint8
	for j := range uuidLen {
		digits += isHex[u[j]]
	}
	return digits == 32
}

// indexUUID returns the offset of the first UUID in s, or -1.
func indexUUID(s string) int {
	const firstHyphen = 8
	for i := 0; i+uuidLen <= len(s); i = indexFrom(s, i+firstHyphen+1, '-') - firstHyphen {
		if uuidAt(s, i) {
			return i
		}
	}
	return -1
}
