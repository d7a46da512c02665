package noise

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/statusquo/statusquo/internal/masking"
)

// A token is a word, a number, an id or one mark of punctuation. Spaces are not tokens.
type token struct {
	text       string
	offset     int
	afterSpace bool
	// shape is empty unless the token may be noise. rule is set for [MaskedText].
	shape Shape
	rule  string
}

func (t token) isVolatile() bool { return t.shape != "" }

// sort says which tokens can stand in for each other. A rule may cover one id and miss the next, so all ids are one sort.
func (t token) sort() string {
	switch {
	case t.rule == "counter" || t.rule == "gauge" || t.rule == "duration":
		return "measure"
	case t.shape == MaskedText:
		return string(ID)
	default:
		return string(t.shape)
	}
}

func (t token) isID() bool { return t.sort() == string(ID) }

func (t *token) makeID() {
	if !t.isVolatile() {
		t.shape = ID
	}
}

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
			checked = at + len(run)
			if !looksEncoded(run) {
				continue
			}
			t.text = run
			t.shape = ID
		case isAlphanumeric(rest[0]):
			t.text, t.shape = classify(rest, tokens)
		}
		tokens = append(tokens, t)
		at += len(t.text)
	}
	return tokens
}

// classify returns the token that s starts with, which is a letter or a digit, and its shape.
func classify(s string, before []token) (string, Shape) {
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
	name := leading(run, isLower)
	endsInLongNumber := len(run)-len(name) >= longNumber && all(run[len(name):], isDigit)
	if endsInLongNumber && len(name) >= 4 && isWordLike(name) && !all(name, isHex) {
		return name, ""
	}

	var previous, beforeThat token
	if n := len(before); n >= 2 {
		previous = before[n-1]
		beforeThat = before[n-2]
	}
	isSuffix := previous.text == "-" || previous.text == "_"
	switch {
	case announcesCode(labelOf(before)) && len(run) <= len("0x80070005"):
		return run, ""
	case looksRandom(run, isSuffix):
		return run, ID
	case isSuffix && beforeThat.shape == ID && len(beforeThat.text) >= 8 && len(run) == 4:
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
	if cleaner != nil {
		mark(tokens, (*masking.Cleaner)(nil).Explain(s), "") // The user may have switched that rule off.
	}
	spans := cleaner.Explain(s)
	tokens = joinMasked(s, tokens, spans)
	mark(tokens, spans, MaskedText)
	mark(tokens, cleaner.Protected(s), "")
	return tokens
}

// mark gives a shape to the tokens that spans touch, punctuation aside.
func mark(tokens []token, spans []masking.Span, shape Shape) {
	for i := range tokens {
		t := &tokens[i]
		span, found := spanOver(&spans, *t)
		if !found || (!t.isVolatile() && !isAlphanumeric(t.text[0])) {
			continue
		}
		t.shape = shape
		t.rule = ""
		if shape == MaskedText {
			t.rule = span.Rule
		}
	}
}

// spanOver returns the span that touches t, and drops those before it. A whole list that a rule has sorted does not count.
func spanOver(spans *[]masking.Span, t token) (masking.Span, bool) {
	for len(*spans) > 0 && (*spans)[0].End <= t.offset {
		*spans = (*spans)[1:]
	}
	if len(*spans) == 0 {
		return masking.Span{}, false
	}
	span := (*spans)[0]
	return span, span.Start < t.offset+len(t.text) && span.Rule != "unordered"
}

// joinMasked makes one token of the text under each mask. Its parts vary from try to
// try: a measure may have decimals or not, and an id may have a part that looks like a word.
func joinMasked(s string, tokens []token, spans []masking.Span) []token {
	joined := tokens[:0]
	for _, t := range tokens {
		span, found := spanOver(&spans, t)
		if n := len(joined); found && n > 0 && span.Start <= joined[n-1].offset {
			joined[n-1].text = s[joined[n-1].offset : t.offset+len(t.text)]
		} else {
			joined = append(joined, t)
		}
	}
	return joined
}
