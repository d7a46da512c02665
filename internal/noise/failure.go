package noise

import (
	"slices"
	"strings"
	"unicode"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/masking/token"
)

// isFailure reports whether the message at p reports a failure, and not success or progress.
func (p position) isFailure(message string) bool {
	if p.inCondition {
		return isFailing(p.holder, message)
	}
	if namesFailure(p.name) {
		return true
	}
	// The fields beside a message know better than its words, which may be "saved after 2 errors".
	state := jsontree.String(p.holder, "phase") + " " + jsontree.String(p.holder, "state") + " " + jsontree.String(p.holder, "reason")
	if strings.TrimSpace(state) != "" {
		return namesFailure(state)
	}
	return namesFailure(message)
}

// isFailing reports whether a condition says that something is wrong. A status of False
// is not enough, since it also stands for work under way, and for "not paused".
func isFailing(condition jsontree.Object, message string) bool {
	status := jsontree.String(condition, "status")
	reason := jsontree.String(condition, "reason")
	if isBadNews(typeOf(condition)) {
		// The reason of a healthy one often names what is absent, as KubeletHasNoDiskPressure does.
		reasonFails := namesFailure(reason) && !slices.ContainsFunc(wordsOf(reason), negates)
		return status == "True" || reasonFails
	}
	repeatsStatus := reason == "" || reason == status || reason == "Not"+typeOf(condition)
	if !repeatsStatus {
		return namesFailure(reason)
	}
	return (status == "False" || status == "Unknown") && namesFailure(message)
}

// isBadNews goes by the last word of a condition's type: DiskPressure is bad news, and FailureDomainsReady is not.
func isBadNews(conditionType string) bool {
	words := wordsOf(conditionType)
	return len(words) > 0 && failureWords[words[len(words)-1]] && !slices.ContainsFunc(words, negates)
}

// failureWords lists failures and not progress, because a word that it lacks then costs
// only writes. Two words that count only together are joined, as in "notfound".
//
//nolint:misspell // Joined words are in no dictionary.
var failureWords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`err error errors errored exception fail fails failed failing failure failures
		fault fatal problem broken cannot couldnot unable denied refused rejected forbidden unauthorized invalid unsupported
		conflict missing notfound notresponding unreachable unavailable unhealthy unschedulable timeout timedout backoff retrying
		throttled throttling ratelimited ratelimiting exceeded exhausted insufficient degraded stalled pressure
		terminal recoverable unrecoverable`) {
		set[word] = true
	}
	return set
}()

// namesFailure reports whether s has a word of failure, other than in "NoErrors", "0 failed" or "errors: 0".
func namesFailure(s string) bool {
	words := slices.Concat([]string{""}, wordsOf(s), []string{""})
	for i := 1; i < len(words)-1; i++ {
		previous, word, next := words[i-1], words[i], words[i+1]
		isFailureWord := failureWords[word] || failureWords[word+next]
		isDenied := negates(previous) || next == "0"
		if isFailureWord && !isDenied {
			return true
		}
	}
	return false
}

func negates(word string) bool {
	return word == "no" || word == "not" || word == "without" || word == "0"
}

// wordsOf splits prose and camel case into words in lower case: "TLSError: no key" has four.
func wordsOf(s string) (words []string) {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for part := range strings.FieldsFuncSeq(s, separates) {
		start := 0
		for i := 1; i < len(part); i++ {
			if startsHump(part, i) {
				words = append(words, strings.ToLower(part[start:i]))
				start = i
			}
		}
		words = append(words, strings.ToLower(part[start:]))
	}
	return words
}

// startsHump reports whether s[i] is the capital that starts a word in camel case.
func startsHump(s string, i int) bool {
	followsCapital := token.Is(s, i-1, token.Upper)
	endsAcronym := i+1 < len(s) && !token.Is(s, i+1, token.Upper)
	return token.Is(s, i, token.Upper) && (!followsCapital || endsAcronym)
}
