package diagnose

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/masking"
)

const (
	// ruleName is what a suggested rule is called.
	ruleName = "noise"
	// maxNoise is the most bytes that a suggested rule may mask.
	maxNoise = 200
)

var (
	oneWord = regexp.MustCompile(`^[\w-]+$`)
	// leadWords and trailWords are the words beside the noise. They stop at a mask, which
	// is not in the text that a rule sees.
	leadWords  = regexp.MustCompile(`(?:\pL+[^\pL\pN<>\n]+){1,2}$`)
	trailWords = regexp.MustCompile(`^[^\pL\pN<>\n]{1,4}\pL{0,16}`)
)

// suggestRule returns a cleanerr option that makes all the field's texts
// equal, or "" if it finds none that is anchored in the words before the noise.
func (f *field) suggestRule() string {
	var messages, cleaned []string
	for _, change := range f.changes {
		if old, now, ok := texts(change); ok {
			messages = append(messages, old, now)
			cleaned = append(cleaned, f.certain(old), f.certain(now))
		}
	}
	prefix, suffix := frame(cleaned)
	lead := leadWords.FindString(prefix)
	if f.secret || lead == "" || len(lead) > leadColumns*2 {
		return ""
	}

	noise := `([\w-]+)`
	var steady []string
	for i, text := range cleaned {
		middle := text[len(prefix) : len(text)-len(suffix)]
		if !oneWord.MatchString(middle) {
			noise = `(.+)` + regexp.QuoteMeta(trailWords.FindString(suffix))
		}
		if len(middle) > maxNoise {
			return ""
		}
		words := strings.Fields(middle)
		if i == 0 {
			steady = slices.Clone(words)
		}
		steady = slices.DeleteFunc(steady, func(word string) bool { return !slices.Contains(words, word) })
	}
	if len(steady) > 0 {
		// Words between two stretches of noise may be the very cause.
		return ""
	}
	pattern := regexp.QuoteMeta(lead) + noise
	if !strconv.CanBackquote(pattern) || Escape(pattern) != pattern {
		return ""
	}

	// Offer only what is seen to work.
	trial := (*masking.Cleaner)(cleanerr.New(cleanerr.WithPattern(ruleName, regexp.MustCompile(pattern))))
	for _, message := range messages {
		if f.certain(trial.Certain(message)) != f.certain(trial.Certain(messages[0])) {
			return ""
		}
	}
	return "cleanerr.WithPattern(" + strconv.Quote(ruleName) + ", regexp.MustCompile(`" + pattern + "`))"
}

// frame returns the whole words that all texts start with, and end with. The two do not overlap.
func frame(texts []string) (prefix, suffix string) {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == utf8.RuneError }
	prefix = texts[0]
	for _, text := range texts {
		prefix = prefix[:commonPrefix(prefix, text)]
	}
	prefix = strings.TrimRightFunc(prefix, inWord)
	suffix = texts[0][len(prefix):]
	for _, text := range texts {
		text = text[len(prefix):]
		n := 0
		for n < min(len(suffix), len(text)) && suffix[len(suffix)-1-n] == text[len(text)-1-n] {
			n++
		}
		suffix = suffix[len(suffix)-n:]
	}
	return prefix, strings.TrimLeftFunc(suffix, inWord)
}
