package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/masking"
)

// By its values alone, a count of finished work looks just like a count of
// reconciles. The words in a field's name tell them apart.
var (
	// passWords name a count of the controller's own passes.
	passWords = strings.Fields(`attempt attempts retry retries tries reconcile reconciles reconciliation reconciliations
		sync syncs poll polls check checks counter`)
	// stageWords name how far some work has got, whatever the type of the value.
	stageWords = strings.Fields(`progress percent percentage phase stage step steps cursor checkpoint offset`)
	// amountWords do so only for a number: an activeToken is no progress.
	amountWords = strings.Fields(`replicas ready available unavailable updated scheduled healthy active terminating running
		pending remaining left completed done finished succeeded processed copied transferred migrated restored`)
)

// endpointKinds list Pods, so they change with each step of a rollout.
var endpointKinds = []schema.GroupKind{{Kind: "Endpoints"}, {Group: "discovery.k8s.io", Kind: "EndpointSlice"}}

var (
	word   = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	digits = regexp.MustCompile(`\d+`)
	// fraction tells progress from a serial number, where a message may be a failure's.
	fraction = regexp.MustCompile(`\d+( of | out of |/)\d+|\d ?%`)
)

// hasWord reports whether a sentence, or a name in camel case, holds one of words.
func hasWord(text string, words []string) bool {
	return slices.ContainsFunc(word.FindAllString(text, -1), func(w string) bool { return slices.Contains(words, strings.ToLower(w)) })
}

// isProgress reports whether the field follows some work that is under way.
func (f *field) isProgress() bool {
	switch {
	case f.isMessage():
		_, text, _ := texts(f.changes.last())
		return f.countsInText() && (fraction.MatchString(text) || !f.isFailure())
	case !f.isNamedAsProgress() || f.changes.mostly(isReorder) || f.changes.mostly(isNewTime):
		return false
	case f.changes.flips(f.normalized):
		// A rollout takes one Pod down and brings one up, over and over.
		return f.changes.mostly(isNumeric) && f.accompaniesWork()
	case f.wavers():
		return f.accompaniesWork()
	default:
		return true
	}
}

// accompaniesWork reports whether a number that gets nowhere itself belongs to work that does.
func (f *field) accompaniesWork() bool { return f.inStatus() && len(f.managers) < 2 && !f.stalled }

// wavers reports whether the field is a number that keeps changing direction. A
// measurement does so on at least every other change, and work only when it starts over.
func (f *field) wavers() bool { return 3*f.turns > f.count }

func (f *field) isNamedAsProgress() bool {
	switch name := f.name(); {
	case slices.Contains(endpointKinds, f.kind):
		return f.path[0].Name != "metadata"
	case !f.inStatus():
		return name == "replicas"
	case f.inConditions() || f.isMessage() || hasWord(name, passWords):
		return false
	default:
		isAmount := hasWord(name, amountWords) && f.changes.mostly(isNumeric)
		isUnderProgress := slices.ContainsFunc(f.path, func(step fieldpath.Step) bool { return step.Name == "progress" })
		return hasWord(name, stageWords) || isAmount || isUnderProgress
	}
}

// certain returns text without the noise that is sure, so that the digits of a request id count for nothing.
func certain(text string) string { return (*masking.Cleaner)(nil).Certain(text) }

// countsInText reports whether a message differs only in a number that moves one
// way, as in "3 of 10 nodes upgraded". A count of tries is no progress.
func (f *field) countsInText() bool {
	var numbers series
	for _, change := range f.changes {
		old, now, ok := texts(change)
		if !ok || hasWord(now, passWords) {
			continue
		}
		old, now = certain(old), certain(now)
		if !slices.Equal(digits.Split(old, -1), digits.Split(now, -1)) {
			continue
		}
		oldNumbers, newNumbers := digits.FindAllString(old, -1), digits.FindAllString(now, -1)
		for i := range oldNumbers {
			if oldNumbers[i] != newNumbers[i] {
				numbers = append(numbers, fieldpath.Change{Old: oldNumbers[i], New: newNumbers[i]})
				break
			}
		}
	}
	return 2*len(numbers) > len(f.changes) && numbers.counts() && !numbers.mostly(isNewTime)
}
