package order

import (
	"strings"

	"github.com/statusquo/statusquo/internal/masking/token"
)

var (
	failureWords = token.NewSet(`failed failure error cannot unable invalid missing not no denied refused forbidden
		required must timeout timed unknown unsupported exceeded unavailable unauthorized unreachable bad rejected
		unhealthy mismatch illegal unexpected unrecognized undefined duplicate`)
	// narrativeWords start the lines of a log, a trace or a report, which are in order for a reason.
	narrativeWords = token.NewSet(`at caused file from in on with npm remote fatal warning warn hint detail info debug
		note goroutine panic exit status stdout stderr code retrying step see usage nginx please`)
	// connectives go on with the error before them.
	connectives = token.NewSet(`and or but which so because then please e i regex got err error reason`)
)

func firstWord(s string) string { return s[:token.Skip(s, 0, token.Letter)] }

// reportsFailure reports whether text holds a word of failure.
func reportsFailure(text string) bool {
	for i := 0; i < min(len(text), token.Reach); i++ {
		word := firstWord(text[i:])
		if failureWords.Has(word) {
			return true
		}
		i += len(word)
	}
	return false
}

// continues reports whether text goes on with the error before it.
func continues(text string) bool {
	return connectives.Has(firstWord(text)) && !strings.HasPrefix(text, "error ")
}

// isError reports whether text is a whole error, and not a scrap of one or a step of a narrative.
func isError(text string) bool {
	return strings.Count(head(text, "\n"), " ") >= 2 && !continues(text) && !narrativeWords.Has(firstWord(text)) && reportsFailure(text)
}

// isGoError reports whether line is worded as Go's errors are, and is no key, no heading and no step of a narrative.
func isGoError(line string) bool {
	word := firstWord(line)
	startsWell := token.Is(line, 0, token.Lower) && token.At(line, len(word)) != ':' && !narrativeWords.Has(word)
	return startsWell && !token.OneOf(line[len(line)-1], ":.{[(,") && reportsFailure(line)
}

// These are the leads of errors that start with the path of a field, a "[tag] " or a Kubernetes object, whichever it is.
const (
	anyFieldPath = "."
	anyTag       = "["
	anyObject    = `"`
)

// leadOf returns the opening that errors of one kind share with text: one of the constants above, or its first word
// or its code with the byte after it. It returns "" if text starts with none of these.
func leadOf(text string) string {
	const minCodeLen = 12 // A shorter word before a colon is a key, such as "Message".
	switch end := len(firstWord(text)); {
	case token.StartsWith(text, 0, "spec.", "metadata.", "status.", "data.", "data[", ".spec."):
		return anyFieldPath
	case startsWithTag(text):
		return anyTag
	case startsWithObject(text):
		return anyObject
	case end >= 2 && token.At(text, end) == ' ',
		end >= minCodeLen && token.Is(text, 0, token.Upper) && token.Fits(text, end, ": "):
		return text[:end+1]
	}
	return ""
}

// startsWithTag reports whether text starts with the name of a policy in brackets, and not with a log level.
func startsWithTag(text string) bool {
	end := token.Skip(text, 1, token.Lower|token.Digit|token.Joiner)
	return token.At(text, 0) == '[' && token.Is(text, 1, token.Lower) && token.Fits(text, end, "] ") && strings.Contains(text[:end], "-")
}

// startsWithObject reports whether text starts as the API server's errors do: Deployment.apps "web" is invalid.
func startsWithObject(text string) bool {
	if !token.Is(text, 0, token.Upper) {
		return false
	}
	kind := nameEnd(text, 0)
	return token.Fits(text, kind, ` "`) && token.Fits(text, nameEnd(text, kind+1), " is ")
}

// nameEnd returns the end of the name at i, which may be in quotes, or i if there is none.
func nameEnd(s string, i int) int {
	start := token.SkipAny(s, i, `"`, "'")
	end := token.Skip(s, start, token.InName)
	for end-i < token.Reach && token.OneOf(token.At(s, end), "./:") && token.Is(s, end+1, token.Alnum) {
		end = token.Skip(s, end+1, token.InName)
	}
	switch {
	case start == i:
		return end
	case token.At(s, end) == s[i]:
		return end + 1
	}
	return i
}
