package rules

import (
	"strings"

	"github.com/statusquo/statusquo/internal/masking/token"
)

// maxRepeated is how many values of one message are looked for again. The bound keeps the time linear.
const maxRepeated = 4

// withRepeats adds the places where s shows a request's id or a client's port again, without the words that gave it away.
func withRepeats(matches []Match, s string) []Match {
	found, sought := len(matches), 0
	for _, m := range matches[:found] {
		value := s[m.Start:m.End]
		isPort := m.Rule == port.name
		isID := m.Rule == requestID.name && len(value) >= 16 && !isResourceName(value)
		if (isPort || isID) && sought < maxRepeated {
			sought++
			matches = appendRepeats(matches, s, m)
		}
	}
	if len(matches) == found {
		return matches
	}
	return Disjoint(matches)
}

// appendRepeats appends a match for each other place where the value of m stands by itself in s.
func appendRepeats(matches []Match, s string, m Match) []Match {
	value := s[m.Start:m.End]
	for end := 0; ; {
		i := strings.Index(s[end:], value)
		if i < 0 {
			return matches
		}
		start := end + i
		end = start + len(value)
		inOtherValue := token.Is(s, start-1, token.Digit|token.Joiner) || token.Is(s, end, token.Alnum)
		lacksColon := m.Rule == port.name && token.At(s, start-1) != ':'
		if start != m.Start && !inOtherValue && !lacksColon {
			certain := m.Certain && !token.HoldsUUID(value)
			matches = append(matches, Match{token.Range{Start: start, End: end}, m.Rule, m.Mask, certain})
		}
	}
}

// isResourceName reports whether id is a name such as pvc-<uuid>, which may serve as the id of a request about it.
func isResourceName(id string) bool {
	kindEnd := token.Skip(id, 0, token.Lower)
	return kindEnd > 0 && token.At(id, kindEnd) == '-' && len(id) < 48
}
