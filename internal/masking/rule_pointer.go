package masking

import "strings"

var (
	addressLabels = vocab(`at addr address pointer ptr pc sp fp lr ip rip rsp this object instance handle`)
	hashCodeLabel = vocab(`hash-code hashcode identity-hash`)
	goroutineWord = vocab(`goroutine`)
	codeLabels    = vocab(`code error errno status hresult result flags flag mask magic mode type value serial
		serial-number id key features offset size lsn zxid wwn`)
)

// findJavaIdentity masks the identity hash of an object, and the number of a class that was made at run time.
func findJavaIdentity(sc *scanner) match {
	s, token := sc.s, sc.token
	if sc.prev() == '@' && len(token) >= 5 && len(token) <= 8 && only(token, digit|lowerHex) {
		// Java's Object.toString. A class starts with a capital; repo@1a2b3c4 is a commit.
		name := skipBack(s, sc.start-1, alnum)
		return sc.wholeIf(!fits(s, sc.end, ".x") && (is(s, name, upper) || at(s, name-1) == '$' ||
			startsAt(s, name, "0x") || endsAt(s, sc.start, ">@") || endsAt(s, sc.start, ";@") ||
			endsAt(s, sc.start, "}@") && is(s, skipBack(s, sc.start-len("}@"), letter), upper)))
	}
	if sc.prev() == '#' && len(token) >= 7 && len(token) <= 8 && sc.next() == ':' &&
		only(token, digit|lowerHex) { // a bean's identity hash
		return sc.wholeIf(holds(s[skipBack(s, sc.start-1, letter):sc.start], upper))
	}
	if sc.shape == integer && len(token) >= 7 && len(token) <= 10 &&
		(endsAt(s, sc.start, "]@") || endsAt(s, sc.start, "]@-")) { // hashCode
		return mask(skipBack(s, sc.start, joiner), sc.end)
	}
	if len(token) >= 6 && len(token) <= 10 && sc.wordAt(0, hashCodeLabel) && only(token, hexDigit) {
		return mask(skipBack(s, sc.start, joiner), sc.end)
	}
	if sc.prev() == '$' { // the JVM numbers the classes that it makes at run time
		if endsAt(s, sc.start, "Lambda$") && sc.shape == integer {
			if end := skip(s, sc.end+1, digit); sc.next() == '/' && end > sc.end+1 && !is(s, end, alnum) {
				return mask(sc.start, end)
			}
			return sc.whole()
		}
		if strings.HasPrefix(token, "Proxy") && only(token[len("Proxy"):], digit) {
			return mask(sc.start+len("Proxy"), sc.end)
		}
	}
	return match{}
}

// findBareAddress masks an address that was printed without its 0x.
func findBareAddress(sc *scanner) match {
	token := sc.token
	if len(token) == 16 && strings.HasPrefix(token, "0000") && only(token, hexDigit) {
		return sc.wholeIf(isHeapAddress(strings.ToLower(strings.TrimLeft(token, "0"))) && !sc.labelled(codeLabels))
	}
	if len(token) == 12 && strings.HasPrefix(token, "8246") && sc.shape == integer {
		// A Go heap address printed with %d, unless it is an account's number.
		return sc.wholeIf(token < "824700000000" && token >= "824633720832" && sc.prev() != ':' && !sc.labelled(ownedThings) &&
			!sc.labelled(idWords))
	}
	return match{}
}

// findAddress masks the address of an object, and offsets in a stack trace.
func findAddress(sc *scanner) match {
	s, token := sc.s, sc.token
	i := strings.Index(token, "0x")
	if i < 0 || is(token, i-1, alnum) {
		return match{}
	}
	start := sc.start + i
	end := skip(s, start+2, hexDigit)
	if is(s, end, alnum) {
		return match{}
	}
	digits := strings.TrimLeft(s[start+2:end], "0")
	switch n := len(digits); {
	case n == 0 && at(s, end) != '?':
		return match{}
	case at(s, start-1) == '+', n >= 5 && at(s, start-1) == '@', n >= 6 &&
		startsAt(s, end, " + 0x"): // an offset into a function, or where it starts
		return mask(start, end)
	case n >= 5 && endsAt(s, start, ")(") && strings.Contains(s[max(0, start-reach):start], "(*"): // (*T)(0x…)
		return mask(start, end)
	case at(s, end) == '?' && (at(s, end+1) == ',' || at(s, end+1) == ')' || at(s, end+1) == '}'): // a stale register in a Go trace
		return mask(start, end)
	case n >= 6 && n <= 8 && strings.IndexByte(",)}", at(s, end)) >= 0 && sc.mentions(goroutineWord): // an argument in one
		return mask(start, end)
	case n >= 9 && n <= 12, n == 16 && strings.HasPrefix(digits, "ffff"):
		if isBitPattern(digits) || sc.labelled(codeLabels) && !isHeapAddress(digits) {
			return match{}
		}
		return mask(start, end)
	case n >= 6 && n <= 8 && sc.labelled(addressLabels) && !fits(digits, 0, "8xxxxxxx") && !fits(strings.ToLower(digits[:2]), 0, "c0"):
		return mask(start, end)
	}
	return match{}
}

// isBitPattern reports whether hex digits are as regular as a flag or a limit: 100000000, 7fffffffff.
func isBitPattern(digits string) bool {
	return strings.Trim(digits[1:], "0") == "" || strings.Trim(digits[1:], "fF") == ""
}

// isHeapAddress reports whether hex digits lie where Go, or a 64-bit C library, usually puts its heap.
func isHeapAddress(digits string) bool {
	return len(digits) == 10 && skipOne(digits, 0, "c0", "c4", "40") > 0 || len(digits) == 11 && startsAt(digits, 0, "140") ||
		len(digits) == 12 && skipOne(digits, 0, "7f", "55", "56") > 0
}
