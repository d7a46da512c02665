// Package rules holds the table of default rules, and applies it to a message.
//
// A rule names a kind of noise, the shape of its token and the context that makes it noise. The first rule to match
// at a token has it.
package rules

import (
	"slices"

	"github.com/statusquo/statusquo/internal/masking/token"
)

// A rule is one entry of the table.
type rule struct {
	noise noise
	// certain says that the text cannot name a thing or show progress. Otherwise the mask is doubtful.
	certain bool
	token   *token.Shape
	when    all // each must hold
	unless  all // none may hold
}

func (r *rule) matches(t *token.Text) bool { return r.when.hold(t) && !r.unless.anyHolds(t) }

// A noise is a kind of volatile text: the name by which users know its rules, and the mask that takes its place.
type noise struct{ name, mask string }

// Compressed is the name of the rule for gzip blobs. Its Mask is only the start of one: the caller adds a fingerprint
// of what the blob holds.
const Compressed = "compressed"

var (
	// keep marks text as meaning, so that no later rule masks it or a part of it.
	keep = noise{}

	compressed    = noise{Compressed, "<gzip-"}
	connectionID  = noise{"connection-id", "<id>"}
	containerID   = noise{"container-id", "<container-id>"}
	runtimeName   = noise{"container-id", "<random>"}
	counter       = noise{"counter", "<n>"}
	duration      = noise{"duration", "<duration>"}
	gauge         = noise{"gauge", "<n>"}
	generatedName = noise{"generated-name", "<random>"}
	pointer       = noise{"pointer", "<pointer>"}
	port          = noise{"port", "<port>"}
	processID     = noise{"process-id", "<id>"}
	requestID     = noise{"request-id", "<request-id>"}
	version       = noise{"resource-version", "<version>"}
	sessionName   = noise{"session-name", "<session>"}
	signedURL     = noise{"signed-url", "<signed>"}
	tempPath      = noise{"temp-path", "<random>"}
	timestamp     = noise{"timestamp", "<time>"}
	secret        = noise{"token", "<token>"}
	uuid          = noise{"uuid", "<uuid>"}
)

// table holds the rules in the order in which they are tried. Those that go by a label come before those that go by shape.
var table = slices.Concat(
	requestRules, timeRules, tempRules, uuidRules, pointerRules, containerRules, secretRules, portRules,
	versionRules, unixTimeRules, durationRules, processRules, counterRules, gaugeRules, nameRules,
)

// Names returns the names of the rules, sorted.
func Names() []string { return distinct(func(n noise) string { return n.name }) }

// Masks returns the masks of the rules, sorted.
func Masks() []string { return distinct(func(n noise) string { return n.mask }) }

func distinct(field func(noise) string) (values []string) {
	for _, r := range table {
		if r.noise != keep {
			values = append(values, field(r.noise))
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// A Match is a stretch of a message that a rule masks.
type Match struct {
	token.Range
	// Rule is the rule's name, and Mask the text that takes the stretch's place.
	Rule, Mask string
	// Certain says that the stretch cannot name a thing or show progress.
	Certain bool
}

// Append reads t to its end, and appends what the rules mask in it to matches, in order and without overlaps.
func Append(matches []Match, t *token.Text) []Match {
	for t.Next() {
		switch r := tableIndex.firstRule(t); {
		case r == nil:
		case r.noise == keep:
			t.Keep()
		default:
			matches = append(matches, Match{t.Value, r.noise.name, r.noise.mask, r.certain})
			t.Mask(r.noise.mask)
		}
	}
	return withRepeats(matches, t.S)
}

// Disjoint sorts matches, and drops each that overlaps an earlier one. Of two that start together, the first stays.
func Disjoint(matches []Match) []Match {
	slices.SortStableFunc(matches, func(a, b Match) int { return a.Start - b.Start })
	covered := 0
	return slices.DeleteFunc(matches, func(m Match) bool {
		if m.Start < covered {
			return true
		}
		covered = m.End
		return false
	})
}
