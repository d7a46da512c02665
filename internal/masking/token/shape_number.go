package token

import "strings"

// Integer is a whole number by itself, and not part of an address or a version.
var Integer = &Shape{Kinds: Digits, find: func(t *Text) Range {
	return rangeIf(!t.continuesNumber() && !Fits(t.S, t.Token.End, ".9"), t.Token.Start, t.Token.End)
}}

// continuesNumber reports whether the token follows a number and a dot.
func (t *Text) continuesNumber() bool {
	return At(t.S, t.Token.Start-1) == '.' && Is(t.S, t.Token.Start-2, Digit)
}

// PaddedInteger is an [Integer] after a space, with any further spaces that pad it.
var PaddedInteger = &Shape{Kinds: Digits, Prev: " ", find: func(t *Text) Range {
	return Range{SkipBack(t.S, t.Token.Start, Blank) + 1, Integer.find(t).End}
}}

// Number is a number with no unit, such as 12, 1.5 or 10,019, or a span such as 00:01:07.5.
var Number = &Shape{Kinds: Digits, find: func(t *Text) Range {
	end := max(decimalEnd(t.S, t.Token.Start), clockEnd(t.S, t.Token.Start))
	return rangeIf(!t.continuesNumber() && !Fits(t.S, end, ".9") && !Is(t.S, end, Alnum), t.Token.Start, end)
}}

// decimalEnd returns the end of the number at i, with any commas between thousands and any fraction.
func decimalEnd(s string, i int) int {
	const maxGroupedLen = 20
	end := Skip(s, i, Digit)
	if end == i {
		return i
	}
	mayBeGrouped := end-i <= 3
	for mayBeGrouped && end-i < maxGroupedLen && Fits(s, end, ",999") && !Is(s, end+len(",999"), Digit) {
		end += len(",999")
	}
	if Fits(s, end, ".9") {
		end = Skip(s, end+1, Digit)
	}
	return end
}

// Dotted is three or more numbers joined by dots: an IP address or a version.
var Dotted = &Shape{Kinds: Digits, Next: ".", find: func(t *Text) Range {
	end, dots := t.Token.End, 0
	for ; dots < 8 && Fits(t.S, end, ".9"); dots++ {
		end = Skip(t.S, end+1, Digit)
	}
	return rangeIf(dots >= 2 && !Is(t.S, end, InName), t.Token.Start, end)
}}

// Pair is two numbers joined by a mark: 12#14 or 12,4.
var Pair = &Shape{Kinds: Digits, Next: "#,/", find: func(t *Text) Range {
	next := SkipAny(t.S, t.Token.End, "#9", ",9", ", 9", "/9")
	end := Skip(t.S, next, Digit)
	return rangeIf(next > t.Token.End && !Is(t.S, end, Alnum), t.Token.Start, end)
}}

// EndNumber is the number at the end of a name: worker-12 or conn12.
var EndNumber = &Shape{Kinds: DigitFirst | LetterFirst, find: func(t *Text) Range {
	return rangeIf(Is(t.S, t.Token.End-1, Digit), SkipBack(t.S, t.Token.End, Digit), t.Token.End)
}}

// Ordinal is 1st, 2nd and so on.
var Ordinal = &Shape{Kinds: DigitFirst, find: func(t *Text) Range {
	end := SkipAny(t.S, Skip(t.S, t.Token.Start, Digit), "st", "nd", "rd", "th")
	return rangeIf(end == t.Token.End, t.Token.Start, end)
}}

// Quantity is a number with or without a unit of size: 12, 87%, 3.2 GiB, or one size given twice, 1234567/1.1mb.
var Quantity = &Shape{Kinds: Digits | DigitFirst, find: func(t *Text) Range {
	end := quantityEnd(t.S, t.Token.Start)
	if Fits(t.S, end, "/9") && Is(t.S, end-1, Digit) {
		if second := quantityEnd(t.S, end+1); At(t.S, second-1) == 'b' {
			end = second
		}
	}
	return rangeIf(!t.continuesNumber(), t.Token.Start, end)
}}

var sizeUnits = NewSet(`b byte bytes kb mb gb tb kib mib gib tib ki mi gi ti k m g`)

// quantityEnd returns the end of the quantity at i, or 0 if its number is only the start of something else.
func quantityEnd(s string, i int) int {
	end := decimalEnd(s, i)
	if At(s, end) == '%' {
		return end + 1
	}
	unit := SkipAny(s, end, " ", "-")
	if unitEnd := Skip(s, unit, Letter); unitEnd > unit && sizeUnits.Has(s[unit:unitEnd]) {
		end = unitEnd
	}
	if Is(s, end, InName) || StartsWith(s, end, ".9", ":9") {
		return 0
	}
	return end
}

// HasUnit reports whether a quantity has a unit.
func HasUnit(quantity string) bool { return !Is(quantity, len(quantity)-1, Digit) }

// Decimals returns how many digits follow the first point in s.
func Decimals(s string) int {
	_, fraction, _ := strings.Cut(s, ".")
	return Skip(fraction, 0, Digit)
}

// Hex is a number that starts with 0x.
var Hex = &Shape{Kinds: DigitFirst | LetterFirst, MinLen: len("0x1"), find: func(t *Text) Range {
	start := SkipBack(t.S, t.Token.End, Alnum)
	return rangeIf(Fits(t.S, start, "0x") && IsHex(t.S[start+2:t.Token.End]), start, t.Token.End)
}}

// IsAddress reports whether a number in hex is as long as a 64-bit address, and less regular than a flag or a limit.
func IsAddress(hex string) bool {
	digits := strings.TrimLeft(hex, "0x")
	inUserSpace := len(digits) >= 9 && len(digits) <= 12
	inKernel := len(digits) == 16 && Fits(digits, 0, "ffff")
	return (inUserSpace || inKernel) && strings.Trim(digits[1:], "0") != "" && strings.Trim(digits[1:], "fF") != ""
}

// IsHeapAddress reports whether a number in hex lies where Go, or a 64-bit C library, usually puts its heap.
func IsHeapAddress(hex string) bool {
	digits := strings.TrimLeft(hex, "0x")
	inGoHeap := (len(digits) == 10 && StartsWith(digits, 0, "c0", "c4", "40")) || (len(digits) == 11 && Fits(digits, 0, "140"))
	inCHeap := len(digits) == 12 && StartsWith(digits, 0, "7f", "7F", "55", "56")
	return (inGoHeap || inCHeap) && IsHex(digits)
}

// IsEphemeralPort reports whether a number lies where Linux picks ports for the client's end of a connection.
func IsEphemeralPort(port string) bool { return len(port) == 5 && port >= "32768" && port <= "65535" }

// maxAddressLen leaves room for an IPv6 address in brackets.
const maxAddressLen = 48

// HighPort is a port in the ephemeral range after an IP address. The token is the start of the address.
var HighPort = &Shape{Kinds: notWords, Next: ".:] ", find: func(t *Text) Range {
	s, end := t.S, t.Token.Start
	switch {
	case At(s, end-1) == '[' && At(s, t.Token.End) == ':', EndsWith(s, end, "[::"): // IPv6
		end += 1 + strings.IndexByte(s[end:min(len(s), end+maxAddressLen)], ']')
	case t.Kind == Digits:
		end = Dotted.find(t).End
	default:
		end = SkipAny(s, end, "localhost")
	}
	if end <= t.Token.Start {
		return Range{}
	}
	start := SkipAny(s, end, ":", " port ", "', ", "(", "#")
	portEnd := Skip(s, start, Digit)
	return rangeIf(start > end && IsEphemeralPort(s[start:portEnd]), start, portEnd)
}}

// LocalPort is the first port in "local:port->remote:port", unless the second shows that a server is speaking.
var LocalPort = &Shape{Kinds: Digits, MinLen: 4, Next: "- ", Prev: ":", find: func(t *Text) Range {
	s, port := t.S, t.Name()
	remote := SkipAny(s, t.Token.End, "->", " -> ", " --> ", "-->", `-\u003e`, "-&gt;", `-\\u003e`, " => ", " <-> ")
	if remote == t.Token.End || len(port) > 5 {
		return Range{}
	}
	address := s[remote:min(len(s), remote+maxAddressLen)]
	if At(address, 0) == '[' {
		_, address, _ = strings.Cut(address, "]")
	}
	_, rest, _ := strings.Cut(address, ":")
	remotePort := rest[:Skip(rest, 0, Digit)]
	// Go's net package puts no space before its arrow. There any port will do, if the other is a server's.
	goesToServer := s[t.Token.End] == '-' && remotePort != "" && !IsEphemeralPort(remotePort)
	return rangeIf(IsEphemeralPort(port) || goesToServer, t.Token.Start, t.Token.End)
}}
