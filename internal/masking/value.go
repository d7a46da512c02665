package masking

import "strings"

// value returns the opaque value that starts with the token, or as much of it as is within reach.
func (sc *scanner) value() string {
	if next := sc.next(); gapOf[next]&(gapSpace|gapClose|gapOpen) != 0 || next == '"' || next == ',' || next == '\n' {
		return sc.token
	}
	end := valueEnd(sc.s, sc.start, sc.end, sc.start+reach)
	sc.readEnd = max(sc.readEnd, end)
	return sc.s[sc.start:end]
}

// maskValue masks the whole of the value of which [scanner.value] returned the start.
func (sc *scanner) maskValue(value string) match {
	if len(value) < reach/2 {
		return mask(sc.valueStart(), sc.start+len(value))
	}
	return mask(sc.valueStart(), valueEnd(sc.s, sc.start, sc.end, len(sc.s)))
}

// valueStart returns the start of the value whose first letter or digit starts the token: base64 may open with a mark.
func (sc *scanner) valueStart() int {
	start := max(skipBack(sc.s, sc.start, joiner|base64Mark), sc.floor)
	if at(sc.s, start-1) == '|' && !is(sc.s, start-2, alnum) {
		start--
	}
	if is(sc.s, start-1, alnum) {
		return sc.start
	}
	return start
}

// valueEnd returns the end of the opaque value that starts with s[start:tokenEnd]:
// base64, or parts joined by dots, colons or bars. It stops
// before a part that is a plain word, and reads no further than limit.
func valueEnd(s string, start, tokenEnd, limit int) int {
	s = s[:min(limit, len(s))]
	end := skipAll(s, tokenEnd, inBase64)
	if i := start + uuidLen; at(s, i) == '/' && uuidAt(s, start) && !looksGenerated(s[i:end]) {
		return i
	}
	for end < len(s) {
		n, mark := 1, s[end]
		if classOf[mark] == escapeMark {
			n, mark = escapeLen(s, end)
			if startsAt(s, end, `\/`) {
				n, mark = 2, '/'
			}
		}
		switch next := skipAll(s, end+n, inBase64); {
		case mark == '=' && (next == end+n || is(s, end+n, digit)), mark == '+', mark == '/':
			end = next
		case mark == '@' && end-start < 27 && next-start <= 28 && at(s, next) != '.' && at(s, next) != ':': // Apache's unique id
			end = next
		case strings.IndexByte(".:|~!$*", mark) >= 0 && isValuePart(s[end+n:next]):
			end = next
		default:
			return end
		}
	}
	return end
}

func isValuePart(part string) bool {
	return holds(part, digit) || len(part) >= 4 && (only(part, upperHex) || only(part, lowerHex)) || looksRandom(part)
}
