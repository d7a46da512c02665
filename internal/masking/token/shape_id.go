package token

// Name is the token itself.
var Name = &Shape{Kinds: notWords, MinLen: 5, find: func(t *Text) Range { return t.Token }}

// DottedName is the token, and any others that dots join to it.
var DottedName = &Shape{Kinds: notWords, Prev: "/, ", find: func(t *Text) Range {
	end := t.Token.End
	for end-t.Token.Start < Reach && At(t.S, end) == '.' && Is(t.S, end+1, Alnum) {
		end = Skip(t.S, end+1, InName)
	}
	return Range{t.Token.Start, end}
}}

// LastPart is the letters and digits that end the token, after any '-' or '_'.
var LastPart = &Shape{Kinds: notWords, MinLen: 5, find: func(t *Text) Range {
	return Range{SkipBack(t.S, t.Token.End, Alnum), t.Token.End}
}}

// Last returns the shape of the last n bytes of a name, counting any '_' at its end.
func Last(n int) *Shape {
	return &Shape{Kinds: notWords, MinLen: n - 2, find: func(t *Text) Range {
		end := Skip(t.S, t.Token.End, Joiner)
		return rangeIf(end-n >= t.Token.Start, end-n, end)
	}}
}

// LastOf is like [Last] for a name that starts with prefix, even if it reads as plain words.
func LastOf(prefix string, n int) *Shape {
	last := Last(n)
	return &Shape{Kinds: anyKind, MinLen: len(prefix), First: prefix[:1], find: func(t *Text) Range {
		value := last.find(t)
		return rangeIf(Fits(t.S, t.Token.Start, prefix), value.Start, value.End)
	}}
}

// From returns the shape of the rest of a name that starts with one of prefixes.
func From(prefixes ...string) *Shape {
	first := ""
	for _, prefix := range prefixes {
		first += prefix[:1]
	}
	return &Shape{Kinds: LetterFirst | Letters, MinLen: 7, First: first, find: func(t *Text) Range {
		start := SkipAny(t.S, t.Token.Start, prefixes...)
		return rangeIf(start > t.Token.Start, start, t.Token.End)
	}}
}

// Opaque is a value whose form is unknown: base64, or parts joined by dots, colons or bars. It ends before a part that
// is a plain word.
var Opaque = &Shape{Kinds: anyKind, find: func(t *Text) Range {
	s, start := t.S, t.Token.Start
	isKey := t.Kind&withDigit == 0 && At(s, t.Token.End) == ':' && Holds(t.Name(), Lower)
	if isKey || t.continuesPath() {
		return Range{}
	}
	if start >= t.opaqueEnd { // Tokens within one value share its end.
		t.opaqueEnd = opaqueEnd(s, t.Token)
	}
	if marks := SkipBack(s, start, Joiner|base64Mark); !Is(s, marks-1, Alnum) { // Base64 may open with marks.
		start = marks
		if At(s, start-1) == '|' && !Is(s, start-2, Alnum) {
			start--
		}
	}
	return Range{start, t.opaqueEnd}
}}

// opaqueEnd returns the end of the opaque value that starts with the token first.
func opaqueEnd(s string, first Range) int {
	const maxWithAt = 28 // the length of an id from Apache, whose base64 has '@' for a digit
	start := first.Start
	if i := start + uuidLen; At(s, i) == '/' && uuidAt(s, start) && !IsGenerated(s[i:Skip(s, i, InBase64)]) {
		return i // a UUID at the start of a path
	}
	end := SkipAll(s, first.End, InBase64)
	for {
		n, mark := escape(s, end)
		if n == 0 {
			n, mark = 1, At(s, end)
		}
		if !OneOf(mark, "=+/.:|~!$*@") {
			return end
		}
		next := SkipAll(s, end+n, InBase64)
		part := s[end+n : next]
		var belongs bool
		switch mark {
		case '+', '/':
			belongs = true
		case '@':
			startsAddress := OneOf(At(s, next), ".:") && Is(s, next+1, Alnum)
			isHost := startsAddress || (Holds(part, Lower) && IsName(part))
			belongs = !isHost && next-start <= maxWithAt
		case '=': // padding, unless a key's value follows
			belongs = part == ""
		default:
			isHex := len(part) >= 4 && (Only(part, upperHex) || Only(part, lowerHex))
			belongs = isHex || Holds(part, Digit) || flipsOften(part)
		}
		if !belongs {
			return end
		}
		end = next
	}
}

// QueryValue is the value of a parameter in a URL.
var QueryValue = &Shape{Kinds: anyKind, Prev: "=+/-_BF", find: func(t *Text) Range {
	s := t.S
	if t.words[t.past-1].Gap&^(Slash|Join|Mark) != Assign {
		return Range{}
	}
	start := SkipBack(s, t.Token.Start, Joiner|base64Mark)
	if EndsWith(s, start, "%2B", "%2F") {
		start -= len("%2B")
	}
	name := SkipBack(s, start-1, InName)
	inQuery := EndsWith(s, name, "?", "&", "&amp;") || Fits(s, name-1, `\u0026`)
	if At(s, start-1) != '=' || !inQuery {
		return Range{}
	}
	end := start
	for Is(s, end, InBase64) || OneOf(At(s, end), "%=~") || (OneOf(At(s, end), ".:") && Is(s, end+1, InName)) {
		end++
	}
	return Range{start, end}
}}

// Gzip is a gzip stream in base64.
var Gzip = &Shape{Kinds: LetterFirst, MinLen: 4, First: "H", find: func(t *Text) Range {
	if !Fits(t.S, t.Token.Start, "H4sI") {
		return Range{}
	}
	return Range{t.Token.Start, SkipAny(t.S, SkipAll(t.S, t.Token.Start, Alnum|base64Mark), "==", "=")}
}}

// HexDump is eight or more bytes in hex, with spaces between them.
var HexDump = &Shape{Kinds: Digits | DigitFirst, Next: " ", find: func(t *Text) Range {
	s, start := t.S, t.Token.Start
	end := start
	for At(s, start-1) != ' ' && At(s, end+2) == ' ' && Skip(s, end, hexDigit) == end+2 {
		end += len("0a ")
	}
	return rangeIf(end-start >= 7*len("0a "), start, Skip(s, end, hexDigit))
}}

const uuidLen = 36

// UUID is the first UUID in the token.
var UUID = &Shape{Kinds: notWords, MinLen: uuidLen, find: func(t *Text) Range {
	start := t.Token.Start + indexUUID(t.Name())
	return rangeIf(start >= t.Token.Start && !Is(t.S, start+uuidLen, hexDigit), start, start+uuidLen)
}}

// HoldsUUID reports whether there is a UUID in s.
func HoldsUUID(s string) bool { return indexUUID(s) >= 0 }

func indexUUID(s string) int {
	for i := 0; i+uuidLen <= len(s); i++ {
		if s[i+8] == '-' && uuidAt(s, i) {
			return i
		}
	}
	return -1
}

// uuidAt reports whether a UUID starts at i.
func uuidAt(s string, i int) bool {
	for _, group := range [...]int{8, 4, 4, 4} {
		if At(s, i+group) != '-' || !IsHex(s[i:i+group]) {
			return false
		}
		i += group + 1
	}
	return Skip(s, i, hexDigit) >= i+12
}

// LongNumber is the first run of six or more digits in the token that is no date, no account and no stretch of a
// digest. It takes in the numbers that are joined to it: tmp-1699999999.12-123-456.
var LongNumber = &Shape{Kinds: withDigit, MinLen: 6, find: func(t *Text) Range {
	for start := t.Token.Start; start < t.Token.End; start++ {
		end := SkipAll(t.S, start, Digit)
		if end-start >= 6 && !namesSomething(t.S, start, end) {
			return Range{start, Skip(t.S, joinedNumbersEnd(t.S, start, end), Alnum)}
		}
		start = end
	}
	return Range{}
}}

// namesSomething reports whether the digits s[start:end] are an account, a date with no time or a stretch of a digest.
func namesSomething(s string, start, end int) bool {
	const accountLen, minDigestLen = 12, 32
	isDate := IsDate(s[start:end]) && !Fits(s, end, "-9")
	inDigest := Skip(s, end, hexDigit)-SkipBack(s, start, hexDigit) >= minDigestLen
	return end-start == accountLen || isDate || inDigest
}

// joinedNumbersEnd returns the end of the numbers that '-', '_' or '.' join to the number s[start:end].
func joinedNumbersEnd(s string, start, end int) int {
	for end-start < Reach && OneOf(At(s, end), "-_.") {
		next := Skip(s, end+1, Digit)
		if next == end+1 || Is(s, next, Letter) {
			break
		}
		end = next
	}
	return end
}

// NumberInName is the longest number that is a part of a name: job-29800925-2.
var NumberInName = &Shape{Kinds: DigitFirst | LetterFirst, MinLen: 5, find: func(t *Text) (longest Range) {
	for start := t.Token.Start + 1; start < t.Token.End; start++ {
		if t.S[start-1] != '-' {
			continue
		}
		if end := Skip(t.S, start, Digit); end-start > longest.Len() && !Is(t.S, end, Letter) {
			longest = Range{start, end}
		}
	}
	return rangeIf(longest.End > 0 && !t.continuesNumber() && !HoldsUUID(t.Name()), longest.Start, longest.End)
}}

// suffixLen is how many characters Kubernetes' generateName adds.
const suffixLen = 5

// The alphabet of Kubernetes' generateName has no vowels, so as to spell no words.
var suffixAlphabet = byteTable(false, map[bool]string{true: "bcdfghjklmnpqrstvwxz2456789"})

// GeneratedSuffix is the first five characters in the token that generateName may have added.
var GeneratedSuffix = &Shape{Kinds: notWords, MinLen: 5, find: func(t *Text) Range {
	s := t.S
	for start := t.Token.Start; start+suffixLen <= t.Token.End; start++ {
		end := start + suffixLen
		if At(s, start-1) != '-' || Is(s, end, Alnum) || !InSuffixAlphabet(s[start:end]) {
			continue
		}
		prevPart := s[SkipBack(s, start-1, Alnum) : start-1]
		followsName := prevPart != "" || At(s, start-2) == '>' // The name may end in a mask.
		// After a ReplicaSet's hash, even a number is random.
		followsHash := len(prevPart) >= 8 && len(prevPart) <= 10 && InSuffixAlphabet(prevPart)
		if followsHash || (followsName && !isChosenSuffix(s[start:end])) {
			return Range{start, end}
		}
	}
	return Range{}
}}

// InSuffixAlphabet reports whether generateName may have drawn each byte of s.
func InSuffixAlphabet(s string) bool {
	for i := range len(s) {
		if !suffixAlphabet[s[i]] {
			return false
		}
	}
	return true
}

// isChosenSuffix reports whether a suffix from the alphabet is more likely a number, a size or an abbreviation.
func isChosenSuffix(suffix string) bool {
	return StartsWith(suffix, 0, "99999", "v9999", "999gb", "999mb", "999tb", "999kb", "999ms", "xxxxx",
		"http", "smtp", "sftp", "pgsql", "mssql", "psql", "nfsv", "pkcs", "html", "grpc", "dhcp", "mqtt")
}
