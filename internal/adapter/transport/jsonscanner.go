package transport

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/json"
)

// A jsonScanner walks over JSON without decoding or validating what it is told to
// skip. encoding/json does both, and takes six times as long. With it, a watch would
// cost 1.2 times a bare one, where the limit is 1.15: see BenchmarkTransportWatch in e2e/bench.
//
// After a failure every method does nothing.
type jsonScanner struct {
	data   []byte
	at     int
	failed bool
}

// isAtEnd tells, after a failure, whether more data could mend it.
func (s *jsonScanner) isAtEnd() bool { return s.at >= len(s.data) }

// skipSpace moves to the next byte that is not white space, and returns that byte, or 0.
func (s *jsonScanner) skipSpace() byte {
	for !s.failed && !s.isAtEnd() {
		switch c := s.data[s.at]; c {
		case ' ', '\n', '\t', '\r':
			s.at++
		default:
			return c
		}
	}
	s.failed = true
	return 0
}

// accept moves past c, if that comes next.
func (s *jsonScanner) accept(c byte) bool {
	if s.skipSpace() != c {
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
	for !s.failed {
		name := s.quoted()
		s.expect(':')
		if !s.failed {
			read(s.unquote(name))
		}
		if !s.accept(',') {
			break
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
			s.at = len(s.data)
			s.failed = true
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
	needsDecoding := func(c byte) bool { return c < ' ' || c == '\\' || c >= utf8.RuneSelf }
	if !slices.ContainsFunc(quoted, needsDecoding) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	s.failed = json.Unmarshal(quoted, &text) != nil
	return []byte(text)
}

// text returns the next value, which must be a string.
func (s *jsonScanner) text() string { return string(s.unquote(s.quoted())) }

// skip moves to the comma or the bracket that follows the next value.
func (s *jsonScanner) skip() {
	for depth := 0; !s.failed; {
		switch s.skipSpace() {
		case 0:
			s.failed = true
			return
		case '"':
			s.quoted()
			continue
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return
			}
			depth--
		case ',':
			if depth == 0 {
				return
			}
		}
		s.at++
	}
}
