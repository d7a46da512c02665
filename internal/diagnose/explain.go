package diagnose

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/noise"
)

var (
	managedFieldsPath = fieldpath.Path{{Name: "metadata"}, {Name: "managedFields"}}
	uidPath           = fieldpath.Path{{Name: "metadata"}, {Name: "uid"}}
)

// A field is all that is known about one churning path.
type field struct {
	kind    schema.GroupKind
	path    fieldpath.Path
	changes series
	// latest is the object's last version, or nil.
	latest jsontree.Object
	// count is how often the path changed in all, of which changes may be only the last few.
	count int
	// turns is how many of all those changes reversed the direction of a number.
	turns int
	// written is when the path last changed, and pause is the mean time between its changes. Zero is unknown.
	written time.Time
	pause   time.Duration

	// managers are its writers, and possibleRemovers others that may have removed it unrecorded.
	managers, possibleRemovers []string
	clientOf                   func(manager string) Client
	// client is the sort of writer that the fix is for.
	client Client

	// secret is set if no value, nor anything made from one, may be shown.
	secret bool
	// copied is set if the path leads into a copy of another object, kept in status.
	copied bool
	// holdsOwnVersion is set if the value is the object's resourceVersion from before the write.
	holdsOwnVersion bool
	// bypassesStatus is set if the path is written through the main resource, and not through /status.
	bypassesStatus bool
	// applied is set if someone writes the object with server-side apply.
	applied bool
	// mutated is set if the changes were made on the server, and not asked for.
	mutated bool
	// stalled is set if nothing in the object moves towards an end.
	stalled bool
}

func (f *field) explain() Finding {
	finding := f.diagnose()
	if finding.Diagnosis.IsLoop() {
		f.adviseOnSource(&finding)
		f.prescribe(&finding)
	}
	finding.Path = f.path.String()
	finding.Changes = f.count
	if finding.Managers == nil {
		finding.Managers = f.managers
	}
	switch {
	case f.secret:
		finding.Before = hidden
		finding.After = hidden
	case finding.Before == "":
		finding.Before, finding.After = samples(f.changes.last())
	}
	return finding
}

// diagnose tries the patterns from the most specific to the least.
func (f *field) diagnose() Finding {
	switch {
	case f.path.Under(managedFieldsPath):
		return Finding{Diagnosis: ManagedFieldsOnly,
			Advice: "No value changes, only the record of who wrote what. Apply the same fields each time, and leave out those that are empty or null."}
	case f.path.Under(uidPath):
		return Finding{Diagnosis: Recreated,
			Advice: "The object is deleted and created again. Find what deletes it (a wrong owner reference, or a second controller) and update it in place."}
	case f.name() == noise.ObservedGeneration:
		return Finding{Diagnosis: Counter,
			Advice: "This only follows metadata.generation. Find what keeps changing the spec."}
	case f.isHeartbeat():
		return Finding{Diagnosis: Heartbeat, Advice: "This is a sign of life, renewed on purpose."}
	case f.isBackoff():
		return Finding{Diagnosis: Backoff,
			Advice: "The controller retries a failure with a backoff, as it should. Fix the failure, which its conditions or Events name."}
	case f.isProgress():
		return Finding{Diagnosis: Progress, Advice: "This reports work in progress, such as a rollout. Look again once that is over."}
	case f.changes.mostly(isReorder):
		return Finding{Diagnosis: ReorderedList,
			Advice: "Only the order changes, as when a list is built from a map or a set. Sort it before writing."}
	case f.changes.flips(f.normalized):
		return f.flipFlop()
	case f.changes.mostly(isNewTime):
		return f.restamped()
	case f.changes.counts():
		return f.counter()
	case f.changes.grows():
		return f.growing()
	case f.isText():
		return f.noisy()
	default:
		return Finding{Diagnosis: ChangingValue,
			Advice: "The value is new on each write. If it is random or measured, keep the stored one until its inputs change."}
	}
}

// adviseOnSource replaces the advice where the writer of the field did not choose its value.
func (f *field) adviseOnSource(finding *Finding) {
	const webhook = "The writer does not ask for this change: a mutating webhook makes it on each write. "
	switch {
	case f.copied:
		finding.Advice = "This is a copy of another object, which keeps changing. Run kubectl churn on that object's kind, and end the loop there."
		if !f.isInCopiedStatus() {
			finding.Advice += " If this controller applies it and a webhook rewrites it, the fix is for the client that applies."
		}
	case finding.Diagnosis == FlipFlop:
		// A writer that restores its value sends the same request each time, too.
	case f.mutated && f.applied:
		finding.Advice = webhook + "Do not repeat an apply that is in place, or make the webhook keep the stored value."
	case f.mutated:
		finding.Advice = webhook + "Write only when a field that you set differs, or make the webhook keep the stored value."
	}
}

// isInCopiedStatus reports whether the path leads into the status of an object within status.
func (f *field) isInCopiedStatus() bool {
	return slices.ContainsFunc(f.path[1:], func(step fieldpath.Step) bool { return step.Name == "status" })
}

func (f *field) restamped() Finding {
	finding := Finding{Diagnosis: RestampedTime}
	switch {
	case f.inConditions() && noise.IsClock(f.name()):
		finding.Advice = "The time is set to now on each write. Keep the stored time while the condition's status stays the same."
	case f.isCreateAnnotation():
		finding.Advice = "Crossplane must stamp this on each try to create the resource. Mend the failure; until then the tries can only be slowed."
	case f.inStatus() && noise.IsHeartbeat(f.name()):
		finding.Advice = "This heartbeat is renewed on each pass. Renew it only when the stored one is some seconds old."
	case f.isDeadline():
		finding.Advice = "This time in the future is worked out anew on each write. Keep the stored one until it has passed."
	default:
		finding.Advice = "The time is set to now on each write. Set it only when something else changes."
		if f.inStatus() && f.fixFor(f.client, RestampedTime) == FixWrap {
			finding.Advice += " Wrap ends the loop, but each poll still writes the time. If nobody reads it, add statuswriter.IgnorePaths too."
		}
	}
	return finding
}

// isDeadline reports whether the field's last time was well ahead when it was written.
func (f *field) isDeadline() bool {
	value, _ := noise.ParseTime(f.changes.last().New)
	return value.Sub(f.timeOf(f.changes.last())) > time.Minute
}

func (f *field) counter() Finding {
	finding := Finding{Diagnosis: Counter}
	switch {
	case f.copiesVersion():
		finding.Advice = "This copies a resourceVersion, which each write changes. Record metadata.generation instead."
	case hasWord(f.name(), passWords):
		finding.Advice = "Each write raises the count, and so starts the next. Keep the count in a metric or in memory."
	default:
		finding.Advice = "If this counts reconciles, keep it in a metric or in memory. If it counts work done, it stops when the work does."
	}
	return finding
}

func (f *field) copiesVersion() bool {
	return f.holdsOwnVersion || strings.HasSuffix(strings.ToLower(f.name()), "resourceversion")
}

func (f *field) growing() Finding {
	if f.isMessage() {
		return Finding{Diagnosis: GrowingValue,
			Advice: "The message quotes the stored one, and so grows on each write. Build it from the error alone."}
	}
	return Finding{Diagnosis: GrowingValue,
		Advice: "Each write adds to the stored value. Build it anew, or replace the entry in place of appending one."}
}

// name is that of the nearest field, so an element has its list's.
func (f *field) name() string {
	for _, step := range slices.Backward(f.path) {
		if !step.InList {
			return step.Name
		}
	}
	return ""
}

func (f *field) inStatus() bool { return len(f.path) > 1 && f.path[0].Name == "status" }

func (f *field) isMessage() bool { return f.inStatus() && noise.IsMessage(f.name()) }

// inConditions reports whether the field is a list of conditions, or lies within one.
func (f *field) inConditions() bool {
	return f.inStatus() &&
		slices.ContainsFunc(f.path, func(step fieldpath.Step) bool { return !step.InList && noise.IsConditionList(step.Name) })
}

// normalized returns a value without its known noise, so that two failures that
// take turns are seen to, whatever their request ids.
func (f *field) normalized(v any) any {
	if text, ok := v.(string); ok && f.isMessage() {
		return cleanerr.String(text)
	}
	return v
}
