package token

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Class is a set of kinds of byte.
type Class uint16

// The kinds of byte, and their usual sets.
const (
	Digit Class = 1 << iota
	lowerHex
	lowerRest
	upperHex
	upperRest
	Joiner     // - _
	base64Mark // + /
	Blank      // space and tab
	otherByte

	hexDigit     = Digit | lowerHex | upperHex
	nonHexLetter = lowerRest | upperRest

	Lower    = lowerHex | lowerRest
	Upper    = upperHex | upperRest
	Letter   = Lower | Upper
	Alnum    = Digit | Letter
	InName   = Alnum | Joiner
	InBase64 = InName | base64Mark
)

var classOf = byteTable(otherByte, map[Class]string{
	Digit: "0123456789", lowerHex: "abcdef", lowerRest: "ghijklmnopqrstuvwxyz", upperHex: "ABCDEF",
	upperRest: "GHIJKLMNOPQRSTUVWXYZ", Joiner: "-_", base64Mark: "+/", Blank: " \t",
})

func byteTable[T comparable](others T, members map[T]string) (table [256]T) {
	for b := range table {
		table[b] = others
	}
	for value, bytes := range members {
		for _, b := range []byte(bytes) {
			table[b] = value
		}
	}
	return table
}

// Reach is how many bytes are read to judge one place in a message. The bound keeps the time linear in its length.
const Reach = 256

// At returns s[i], or 0 outside s, so that callers can look around without checking bounds.
func At(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

// Is reports whether s[i] is of class k.
func Is(s string, i int, k Class) bool { return classOf[At(s, i)]&k != 0 }

// Skip returns the end of the run of k that starts at i, looking no further than [Reach].
func Skip(s string, i int, k Class) int { return SkipAll(s[:min(len(s), i+Reach)], i, k) }

// SkipAll is like [Skip], however long the run is.
func SkipAll(s string, i int, k Class) int {
	for uint(i) < uint(len(s)) && classOf[s[i]]&k != 0 {
		i++
	}
	return i
}

// SkipBack returns the start of the run of k that ends at i, looking no further than [Reach].
func SkipBack(s string, i int, k Class) int {
	limit := max(0, i-Reach)
	for i > limit && Is(s, i-1, k) {
		i--
	}
	return i
}

// Only reports whether s is not empty and all its bytes are of class k.
func Only(s string, k Class) bool { return s != "" && SkipAll(s, 0, k) == len(s) }

// Holds reports whether a byte of s is of class k.
func Holds(s string, k Class) bool { return SkipAll(s, 0, ^k) < len(s) }

// Fits reports whether layout starts at s[i]. In a layout, '9' stands for any digit, and other bytes for themselves.
func Fits(s string, i int, layout string) bool {
	if i < 0 || i+len(layout) > len(s) {
		return false
	}
	for j := range len(layout) {
		if b := s[i+j]; b != layout[j] && (layout[j] != '9' || classOf[b] != Digit) {
			return false
		}
	}
	return true
}

// SkipAny returns the end of the first of layouts that starts at s[i], or i.
func SkipAny(s string, i int, layouts ...string) int {
	b := At(s, i)
	for _, layout := range layouts {
		if (b == layout[0] || layout[0] == '9') && Fits(s, i, layout) {
			return i + len(layout)
		}
	}
	return i
}

// StartsWith reports whether one of layouts starts at s[i].
func StartsWith(s string, i int, layouts ...string) bool { return SkipAny(s, i, layouts...) > i }

// EndsWith reports whether one of layouts ends right before s[i].
func EndsWith(s string, i int, layouts ...string) bool {
	for _, layout := range layouts {
		if Fits(s, i-len(layout), layout) {
			return true
		}
	}
	return false
}

// OneOf reports whether b is one of bytes.
func OneOf(b byte, bytes string) bool { return strings.IndexByte(bytes, b) >= 0 }

// Int returns the value of the digits in s, and stops growing before it can overflow.
func Int(s string) (n int64) {
	for i := 0; i < len(s) && n < 1e17; i++ {
		if classOf[s[i]] == Digit {
			n = n*10 + int64(s[i]-'0')
		}
	}
	return n
}

// escape returns the length of the escape sequence at i, and the byte that it stands for: \n, \u0026, %3A, &quot;,
// &#46; or a terminal's colour code. The length is 0 if there is none.
func escape(s string, i int) (n int, meaning byte) {
	switch At(s, i) {
	case '\\':
		const maxBackslashes = 8 // Each level of quoting doubles them.
		for n < maxBackslashes && At(s, i+n) == '\\' {
			n++
		}
		if j := strings.IndexByte(`nrt"/`, At(s, i+n)); j >= 0 {
			return n + 1, "\n\n\t\"/"[j]
		}
		if Fits(s, i+n, "&quot;") {
			return n + len("&quot;"), '"'
		}
		if b, ok := hexByte(s, i+n+len("u00")); ok && Fits(s, i+n, "u00") {
			return n + len("u0026"), b
		}
	case '%':
		if b, ok := hexByte(s, i+1); ok && b < utf8.RuneSelf && classOf[b]&Alnum == 0 {
			return len("%3A"), b
		}
	case '&':
		if Fits(s, i, "&#99;") {
			return len("&#99;"), byte(Int(s[i+2 : i+4]))
		}
		// Each entry is a byte, followed by its entity.
		for _, entity := range [...]string{`"&quot;`, "&&amp;", "<&lt;", ">&gt;", "'&apos;", "'&#x27;"} {
			if Fits(s, i, entity[1:]) {
				return len(entity) - 1, entity[0]
			}
		}
	case '\x1b':
		if end := Skip(s, i+2, Digit); At(s, i+1) == '[' && At(s, end) == 'm' {
			return end + 1 - i, ' '
		}
	}
	return 0, 0
}

// hexByte returns the byte that two hex digits at i stand for.
func hexByte(s string, i int) (b byte, ok bool) {
	if !Is(s, i, hexDigit) || !Is(s, i+1, hexDigit) {
		return 0, false
	}
	n, err := strconv.ParseUint(s[i:i+2], 16, 8)
	return byte(n), err == nil
}
