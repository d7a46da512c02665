package transport

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/json"
)

// A jsonScanner walks over JSON without decoding or validating what it is told to
// skip. encoding/json does both, and reads everything twice, so that a watch
// would cost a tenth more: see the transport's benchmarks in e2e/bench.
//
// After a failure every method does nothing. If the data was merely cut short, at is at its end.
type jsonScanner struct {
	data   []byte
	at     int
	failed bool
}

// peek returns the next byte that is not white space, or 0.
func (s *jsonScanner) peek() byte {
	for ; !s.failed && s.at < len(s.data); s.at++ {
		if c := s.data[s.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	s.failed = true
	return 0
}

// accept moves past c, if that comes next.
func (s *jsonScanner) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

func (s *jsonScanner) expect(c byte) { s.failed = !s.accept(c) }

// fields calls read for each field of an object. read must move past the field's value.
func (s *jsonScanner) fields(read func(name []byte)) {
	s.expect('{')
	if s.accept('}') {
		return
	}
	for more := !s.failed; more; more = s.accept(',') {
		name := s.quoted()
		s.expect(':')
		if !s.failed {
			read(s.unquote(name))
		}
	}
	s.expect('}')
}

// quoted returns the next string as it is written, in its quotes.
func (s *jsonScanner) quoted() []byte {
	s.expect('"')
	start := s.at - 1
	for !s.failed {
		n := bytes.IndexByte(s.data[s.at:], '"')
		if n < 0 {
			s.at, s.failed = len(s.data), true
			break
		}
		s.at += n + 1
		backslashes := 0
		for s.data[s.at-2-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return s.data[start:s.at]
		}
	}
	return nil
}

// unquote leaves escapes, and all that is not plain text, to encoding/json.
func (s *jsonScanner) unquote(quoted []byte) []byte {
	if s.failed {
		return nil
	}
	if !slices.ContainsFunc(quoted, func(c byte) bool { return c < ' ' || c == '\\' || c >= utf8.RuneSelf }) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	s.failed = json.Unmarshal(quoted, &text) != nil
	return []byte(text)
}

// text returns the next value, which must be a string.
func (s *jsonScanner) text() string { return string(s.unquote(s.quoted())) }

// skip moves past the next value.
func (s *jsonScanner) skip() {
	for depth := 0; !s.failed; {
		switch s.peek() {
		case 0:
			s.failed = true
			return
		case '"':
			s.quoted()
			continue
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return
			}
		case ',':
			if depth == 0 {
				return
			}
		}
		s.at++
	}
}
