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
		// A resource's own name, such as pvc-<uuid>, may serve as the id of a request about it.
		isName := token.Is(value, 0, token.Lower) && token.At(value, token.Skip(value, 0, token.Lower)) == '-' && len(value) < 48
		if m.Rule != port.name && (m.Rule != requestID.name || len(value) < 16 || isName) {
			continue
		}
		if sought++; sought > maxRepeated {
			break
		}
		repeat := m
		repeat.Certain = m.Certain && !token.HoldsUUID(value)
		for repeat.End = 0; ; {
			i := strings.Index(s[repeat.End:], value)
			if i < 0 {
				break
			}
			repeat.Range = token.Range{Start: repeat.End + i, End: repeat.End + i + len(value)}
			if repeat.Start != m.Start && !token.Is(s, repeat.Start-1, token.Digit|token.Joiner) && !token.Is(s, repeat.End, token.Alnum) &&
				(m.Rule != port.name || token.At(s, repeat.Start-1) == ':') {
				matches = append(matches, repeat)
			}
		}
	}
	if len(matches) == found {
		return matches
	}
	return Disjoint(matches)
}
