package learn

import (
	"hash/maphash"
	"net/netip"
	"slices"
	"strings"

	"github.com/statusquo/statusquo/internal/masking"
)

// A Kind is a sort of text that may be noise.
type Kind string

// The kinds. All other text is always meaning.
const (
	// ID is a random-looking token. A value that comes back is not random, but names a thing.
	ID Kind = "id"
	// Address is an IP address, which may come from a pool.
	Address Kind = "address"
	// Measure is a number that a masking rule takes for a counter, a gauge or a time left.
	Measure Kind = "measure"
	// Order is the order of a list.
	Order Kind = "order"
)

// A token is a word, a number, an id or one mark of punctuation. Spaces are not tokens.
type token struct {
	text       string
	offset     int
	afterSpace bool
	// kind is empty unless the token may be noise.
	kind Kind
}

func (t token) isWord() bool { return t.kind == "" && isLetter(t.text[0]) }

type digest = uint64

var seed = maphash.MakeSeed()

func hash(s string) digest       { return maphash.String(seed, s) }
func then(d, next digest) digest { return maphash.Comparable(seed, [2]digest{d, next}) }

// tokenize splits s in linear time, going by the shape of the text alone.
func tokenize(s string) []token {
	tokens := make([]token, 0, len(s)/3)
	// No base64 string starts before this offset.
	checked := 0
	for at := 0; at < len(s); {
		rest := s[at:]
		t := token{text: rest[:1], offset: at, afterSpace: at > 0 && s[at-1] == ' '}
		switch {
		case rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\r':
			at++
			continue
		case len(rest) > 1 && rest[0] == '\\' && strings.IndexByte("nrt", rest[1]) >= 0:
			t.text = rest[:2] // The letter is no part of the next word.
		case at >= checked && isBase64(rest[0]) && rest[0] != '-' && !startsWithName(rest):
			run := leading(rest, isBase64)
			if checked = at + len(run); !looksEncoded(run) {
				continue
			}
			t.text, t.kind = run, ID
		case isAlphanumeric(rest[0]):
			t.text, t.kind = classify(rest, tokens)
		}
		tokens = append(tokens, t)
		at += len(t.text)
	}
	return tokens
}

// classify returns the token that s starts with, which is a letter or a digit, and its kind.
func classify(s string, before []token) (string, Kind) {
	const uuidLen, maxAddressLen = 36, 45
	if len(s) >= uuidLen && isUUID(s[:uuidLen]) {
		return s[:uuidLen], ID
	}
	run := leading(s, isAlphanumeric)
	if address := leadingAddress(s[:min(len(s), maxAddressLen)]); len(address) > len(run) {
		if isVersion(address, s[len(address):], labelOf(before)) {
			return address, ""
		}
		return address, Address
	}
	// A name with a number glued to it, as a temporary directory has, is two tokens.
	if name := leading(run, isLower); len(name) >= 4 && len(run)-len(name) >= longNumber && all(run[len(name):], isDigit) && isWordLike(name) && !all(name, isHex) {
		return name, ""
	}

	var previous, beforeThat token
	if n := len(before); n >= 2 {
		previous, beforeThat = before[n-1], before[n-2]
	}
	isSuffix := previous.text == "-" || previous.text == "_"
	switch {
	case announcesCode(labelOf(before)) && len(run) <= len("0x80070005"):
		return run, ""
	case looksRandom(run, isSuffix):
		return run, ID
	case isSuffix && beforeThat.kind == ID && len(beforeThat.text) >= 8 && len(run) == 4:
		return run, ID // This is too short to tell from a word, but it ends a generated name.
	}
	return run, ""
}

// leadingAddress returns the IP address that s starts with, or "".
func leadingAddress(s string) string {
	v4 := strings.TrimRight(leading(s, func(c byte) bool { return isDigit(c) || c == '.' }), ".")
	v6 := strings.TrimRight(leading(s, func(c byte) bool { return isHex(c) || c == ':' }), ":")
	inHostName := strings.TrimRight(leading(s, func(c byte) bool { return isDigit(c) || c == '-' }), "-")
	for _, text := range [...]string{v4, v6, inHostName} {
		if dotted := strings.ReplaceAll(text, "-", "."); strings.Count(dotted, ".") == 3 || strings.Count(text, ":") >= 2 {
			if _, err := netip.ParseAddr(dotted); err == nil {
				return text
			}
		}
	}
	return ""
}

// isVersion reports whether text that parses as an IPv4 address may be a version, such as 1.2.3.4.
// Most versions start with one digit and few addresses do, and only an address has a port.
func isVersion(address, rest, label string) bool {
	hasPort := len(rest) > 1 && rest[0] == ':' && isDigit(rest[1])
	return !hasPort && (address[1] == '.' || strings.HasSuffix(label, "version"))
}

// labelOf returns the word that introduces the next token, in lower case: "code" for `code: "` and for "code is".
func labelOf(before []token) string {
	for _, t := range slices.Backward(before[max(0, len(before)-6):]) {
		if !isAlphanumeric(t.text[0]) {
			continue
		}
		if word := strings.ToLower(t.text); word != "is" && word != "was" && word != "of" {
			return word
		}
	}
	return ""
}

func announcesCode(label string) bool {
	return strings.HasSuffix(label, "code") || label == "error" || label == "errno" || label == "status"
}

// tokenizeWith is like tokenize, but gives the masking rules the last word: what a
// doubtful mask covers may be noise, and what the user has exempted may not.
func tokenizeWith(cleaner *masking.Cleaner, s string) []token {
	tokens := tokenize(s)
	mark := func(spans []masking.Span, kindOf func(masking.Span) Kind) {
		for i := range tokens {
			t := &tokens[i]
			for len(spans) > 0 && spans[0].End <= t.offset {
				spans = spans[1:]
			}
			if len(spans) > 0 && spans[0].Start < t.offset+len(t.text) && spans[0].Rule != "unordered" && (t.kind != "" || isAlphanumeric(t.text[0])) {
				t.kind = kindOf(spans[0])
			}
		}
	}
	never := func(masking.Span) Kind { return "" }
	if cleaner != nil {
		mark((*masking.Cleaner)(nil).Explain(s), never) // The user may have switched that rule off.
	}
	spans := cleaner.Explain(s)
	tokens = joinMasked(s, tokens, spans)
	mark(spans, func(span masking.Span) Kind {
		if span.Rule == "counter" || span.Rule == "gauge" || span.Rule == "duration" {
			return Measure
		}
		return ID
	})
	mark(cleaner.Protected(s), never)
	return tokens
}

// joinMasked makes one token of the text under each mask. Its parts vary from try to
// try: a measure may have decimals or not, and an id may have a part that looks like a word.
func joinMasked(s string, tokens []token, spans []masking.Span) []token {
	joined := tokens[:0]
	for _, t := range tokens {
		for len(spans) > 0 && spans[0].End <= t.offset {
			spans = spans[1:]
		}
		if n := len(joined); n > 0 && len(spans) > 0 && spans[0].Start <= joined[n-1].offset && spans[0].Rule != "unordered" {
			joined[n-1].text = s[joined[n-1].offset : t.offset+len(t.text)]
		} else {
			joined = append(joined, t)
		}
	}
	return joined
}

// Cause returns a digest of s less its order and any text that looks random. It
// is seeded anew in each process.
func Cause(s string) uint64 {
	return bagOf(slices.DeleteFunc(tokenize(s), func(t token) bool { return t.kind != "" }))
}
