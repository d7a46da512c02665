package noise

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/statusquo/statusquo/internal/masking"
	"github.com/statusquo/statusquo/internal/masking/token"
)

// A piece is a word, a number, an id or one mark of punctuation in a message. Spaces are not pieces.
type piece struct {
	text       string
	offset     int
	afterSpace bool
	// shape is empty unless the piece may be noise. rule is set for [MaskedText].
	shape Shape
	rule  string
}

func (p piece) end() int { return p.offset + len(p.text) }

// isWord reports whether p starts with a letter or a digit.
func (p piece) isWord() bool { return token.Is(p.text, 0, token.Alnum) }

// isVolatile reports whether p may be noise.
func (p piece) isVolatile() bool { return p.shape != "" }

// sort says which pieces can stand in for each other. A rule may cover one id and miss the next, so all ids are one sort.
func (p piece) sort() string {
	switch {
	case p.rule == "counter" || p.rule == "gauge" || p.rule == "duration":
		return "measure"
	case p.shape == MaskedText:
		return string(ID)
	default:
		return string(p.shape)
	}
}

func (p piece) isID() bool { return p.sort() == string(ID) }

// split cuts s into pieces in linear time, going by the shape of the text alone.
func split(s string) []piece {
	pieces := make([]piece, 0, len(s)/3)
	// No base64 string starts before this offset.
	checked := 0
	for at := 0; at < len(s); {
		rest := s[at:]
		if token.StartsWith(rest, 0, " ", "\t", "\r") {
			at++
			continue
		}
		var base64 string
		if at >= checked && rest[0] != '-' && !startsWithName(rest) {
			base64 = leading(rest, token.InBase64)
			checked = at + len(base64)
		}

		next := piece{offset: at, afterSpace: token.At(s, at-1) == ' '}
		switch {
		case looksEncoded(base64):
			next.text = base64
			next.shape = ID
		case token.Is(rest, 0, token.Alnum):
			next.text, next.shape = classify(rest, pieces)
		case token.StartsWith(rest, 0, `\n`, `\r`, `\t`):
			next.text = rest[:2] // The letter is no part of the next word.
		default:
			next.text = rest[:1]
		}
		pieces = append(pieces, next)
		at += len(next.text)
	}
	return pieces
}

// classify returns the piece that s starts with, which is a letter or a digit, and its shape.
func classify(s string, before []piece) (string, Shape) {
	const uuidLen, maxAddressLen = 36, 45
	if len(s) >= uuidLen && token.HoldsUUID(s[:uuidLen]) {
		return s[:uuidLen], ID
	}
	run := leading(s, token.Alnum)
	if address := leadingAddress(s[:min(len(s), maxAddressLen)]); len(address) > len(run) {
		if isVersion(address, s[len(address):], labelOf(before)) {
			return address, ""
		}
		return address, Address
	}
	if name := nameBeforeNumber(run); name != "" {
		return name, ""
	}
	isSuffix := endsInJoiner(before)
	if !looksRandom(run, isSuffix) && !endsGeneratedName(run, before) {
		return run, ""
	}
	if len(run) <= longestCode && announcesCode(labelOf(before)) {
		return run, ""
	}
	return run, ID
}

// nameBeforeNumber returns the name in run if a long number is glued to it, as in a temporary directory, or else "".
func nameBeforeNumber(run string) string {
	name := leading(run, token.Lower)
	number := run[len(name):]
	endsInLongNumber := len(number) >= longNumber && token.Only(number, token.Digit)
	if endsInLongNumber && len(name) >= 4 && token.IsWord(name) && !token.IsHex(name) {
		return name
	}
	return ""
}

func endsInJoiner(pieces []piece) bool {
	return len(pieces) >= 2 && token.Only(pieces[len(pieces)-1].text, token.Joiner)
}

// endsGeneratedName reports whether run, which is too short to tell from a word, is joined to the end of a long id.
func endsGeneratedName(run string, before []piece) bool {
	if len(run) != 4 || !endsInJoiner(before) {
		return false
	}
	id := before[len(before)-2]
	return id.shape == ID && len(id.text) >= 8
}

// leadingAddress returns the IP address that s starts with, or "". In a host's name it has dashes for dots.
func leadingAddress(s string) string {
	for _, form := range [...]struct{ bytes, separator string }{
		{"0123456789.", "."},
		{"0123456789abcdefABCDEF:", ":"},
		{"0123456789-", "-"},
	} {
		text := strings.TrimSuffix(s, strings.TrimLeft(s, form.bytes))
		text = strings.TrimRight(text, form.separator)
		if strings.Count(text, form.separator) < 2 {
			continue // Most words end here, without the cost of an error.
		}
		if _, err := netip.ParseAddr(strings.ReplaceAll(text, "-", ".")); err == nil {
			return text
		}
	}
	return ""
}

// isVersion reports whether text that parses as an IPv4 address may be a version, such as 1.2.3.4.
// Most versions start with one digit and few addresses do, and only an address has a port.
func isVersion(address, rest, label string) bool {
	hasPort := token.Fits(rest, 0, ":9")
	startsWithOneDigit := token.Fits(address, 0, "9.")
	return !hasPort && (startsWithOneDigit || strings.HasSuffix(label, "version"))
}

// labelOf returns the word that introduces the next piece, in lower case: "code" for `code: "` and for "code is".
func labelOf(before []piece) string {
	for _, p := range slices.Backward(before[max(0, len(before)-6):]) {
		if !p.isWord() {
			continue
		}
		if word := strings.ToLower(p.text); word != "is" && word != "was" && word != "of" {
			return word
		}
	}
	return ""
}

func announcesCode(label string) bool {
	return strings.HasSuffix(label, "code") || label == "error" || label == "errno" || label == "status"
}

// splitWith is like split, but gives the masking rules the last word: what a
// doubtful mask covers may be noise, and what the user has exempted may not.
func splitWith(cleaner *masking.Cleaner, s string) []piece {
	pieces := split(s)
	if cleaner != nil {
		// What a default rule covers is noise only if the user has left that rule on.
		var defaults *masking.Cleaner
		exempt(pieces, masksIn(defaults, s))
	}
	pieces = joinMasked(s, pieces, masksIn(cleaner, s))
	exempt(pieces, cleaner.Protected(s))
	return pieces
}

// masksIn returns the spans of s that cleaner masks. A list that it sorts is no mask.
func masksIn(cleaner *masking.Cleaner, s string) []masking.Span {
	return slices.DeleteFunc(cleaner.Explain(s), func(span masking.Span) bool { return span.Rule == masking.Unordered })
}

// spansFrom returns the spans that end after the start of p. Spans are in order, so only the first can touch it.
func spansFrom(p piece, spans []masking.Span) []masking.Span {
	for len(spans) > 0 && spans[0].End <= p.offset {
		spans = spans[1:]
	}
	return spans
}

// exempt makes plain text of the pieces that spans touch.
func exempt(pieces []piece, spans []masking.Span) {
	for i, p := range pieces {
		spans = spansFrom(p, spans)
		if len(spans) > 0 && spans[0].Start < p.end() {
			pieces[i].shape = ""
			pieces[i].rule = ""
		}
	}
}

// joinMasked makes one volatile piece of the text under each mask. Its parts vary from try to
// try: a measure may have decimals or not, and an id may have a part that looks like a word.
func joinMasked(s string, pieces []piece, spans []masking.Span) []piece {
	joined := pieces[:0]
	for _, p := range pieces {
		spans = spansFrom(p, spans)
		if len(spans) == 0 || spans[0].Start >= p.end() {
			joined = append(joined, p)
			continue
		}
		if last := len(joined) - 1; last >= 0 && spans[0].Start <= joined[last].offset {
			joined[last].text = s[joined[last].offset:p.end()]
			continue
		}
		if p.isVolatile() || p.isWord() {
			p.shape = MaskedText
			p.rule = spans[0].Rule
		}
		joined = append(joined, p)
	}
	return joined
}
