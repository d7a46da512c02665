package diagnose

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/normalize"
)

var (
	managedFieldsPath = fieldpath.Path{{Name: "metadata"}, {Name: "managedFields"}}
	uidPath           = fieldpath.Path{{Name: "metadata"}, {Name: "uid"}}
)

// Explain diagnoses one path from its successive changes, oldest first.
//   - The changes must all have the same Path, and there must be at least one.
//     It takes two to see a flip-flop.
//   - A replacement with neither value stands for a change that the caller cannot see.
//   - A nil cleaner has the default rules.
//   - latest is the object after the last change. If it is nil, no text is known to be a failure's.
//
// The path may be part of healthy work: see [Diagnosis.IsLoop].
func Explain(kind schema.GroupKind, cleaner *cleanerr.Cleaner, latest jsontree.Object, changes []fieldpath.Change) Finding {
	f := newField(kind, changes)
	f.cleaner, f.turns = cleaner, f.changes.turns()
	f.failing = reportsFailure(latest, f.path, f.changes.last().New)
	// The object may be missing, so the path alone must tell what it leads into.
	f.secret = f.secret || mayLeadIntoSecret(f.path)
	f.copied = embeddedMetadata(f.path, "resourceVersion", "generation", "managedFields", "annotations", "labels") >= 0
	return f.explain()
}

// A field is all that is known about one churning path.
type field struct {
	kind    schema.GroupKind
	path    fieldpath.Path
	changes series
	// count is how often the path changed in all, of which changes may be only the last few.
	count int
	// turns is how many of all those changes reversed the direction of a number.
	turns   int
	cleaner *cleanerr.Cleaner
	// secret is set if no value, nor anything made from one, may be shown.
	secret bool
	// copied is set if the path leads into a copy of another object, kept in status.
	copied bool
	// failing is set if the field is a text that tells of a failure.
	failing bool

	// Only a Tracker, which sees whole objects, knows the rest.

	managers []string
	// written is when the object was last written, or zero if that is unknown.
	written time.Time
	// applied is set if someone writes the object with server-side apply.
	applied bool
	// mutated is set if the changes were made on the server, and not asked for.
	mutated bool
	// stalled is set if nothing in the object moves towards an end.
	stalled bool
}

func newField(kind schema.GroupKind, changes []fieldpath.Change) *field {
	return &field{kind: kind, path: changes[0].Path, changes: changes, count: len(changes), secret: isSecret(kind, changes)}
}

func (f *field) explain() Finding {
	finding := f.diagnose()
	if finding.Diagnosis.IsLoop() {
		f.adviseOnSource(&finding)
	}
	finding.Path, finding.Changes, finding.Managers = f.path.String(), f.count, f.managers
	switch last := f.changes.last(); {
	case f.secret:
		finding.Before, finding.After = hidden, hidden
	case finding.Before == "":
		finding.Before, finding.After = samples(last)
	}
	return finding
}

// diagnose tries the patterns from the most specific to the least.
func (f *field) diagnose() Finding {
	switch {
	case f.path.Under(managedFieldsPath):
		return Finding{Diagnosis: ManagedFieldsOnly, Fix: FixWrap,
			Advice: "No value changes, only the record of who wrote what. Apply the same fields each time, and leave out those that are empty or null."}
	case f.changes.mostly(isUnseen):
		return Finding{Diagnosis: ChangingValue,
			Advice: "A metadata-only watch does not show which field changes. Run kubectl churn on this kind to find it."}
	case f.path.Under(uidPath):
		return Finding{Diagnosis: Recreated,
			Advice: "The object is deleted and created again. Find what deletes it (a wrong owner reference, or a second controller) and update it in place."}
	case f.name() == normalize.ObservedGeneration:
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
		return f.reordered()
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
		return Finding{Diagnosis: ChangingValue, Fix: f.fixIgnore(),
			Advice: "The value is new on each write. If it is random or measured, keep the stored one until its inputs change."}
	}
}

// adviseOnSource replaces the advice where the writer of the field did not choose its value.
func (f *field) adviseOnSource(finding *Finding) {
	const webhook = "The writer does not ask for this change: a mutating webhook makes it on each write. "
	switch {
	case f.copied:
		finding.Fix = ""
		finding.Advice = "This is a copy of another object, which keeps changing. Run kubectl churn on that object's kind, and end the loop there."
		if !slices.ContainsFunc(f.path[1:], func(step fieldpath.Step) bool { return step.Name == "status" }) {
			finding.Fix = FixWrapConfig
			finding.Advice += " If this controller applies it and a webhook rewrites it, wrap the config of the client that applies."
		}
	case finding.Diagnosis == FlipFlop:
		// A writer that restores its value sends the same request each time, too.
	case f.mutated && f.applied:
		finding.Fix = FixWrap
		finding.Advice = webhook + "Do not repeat an apply that is in place, or make the webhook keep the stored value."
	case f.mutated:
		finding.Fix = ""
		finding.Advice = webhook + "Write only when a field that you set differs, or make the webhook keep the stored value."
	}
}

func (f *field) reordered() Finding {
	finding := Finding{Diagnosis: ReorderedList, Fix: f.fixEcho(),
		Advice: "Only the order changes, as when a list is built from a map or a set. Sort it before writing."}
	if f.inStatus() && !normalize.IsConditionList(f.name()) {
		finding.Fix = fixStatus("UnorderedPaths", f.pattern())
	}
	return finding
}

// flipFlop has no line of Go: both values mean something, so neither may be skipped.
func (f *field) flipFlop() Finding {
	if len(f.managers) > 1 {
		return Finding{Diagnosis: FlipFlop,
			Advice: strings.Join(f.managers, " and ") + " undo each other's writes. Leave the field to one of them."}
	}
	return Finding{Diagnosis: FlipFlop,
		Advice: "The value keeps going back to what it was. Work out the final value and write it once; if there are two writers, leave the field to one."}
}

func (f *field) restamped() Finding {
	finding := Finding{Diagnosis: RestampedTime, Fix: f.fixEcho(),
		Advice: "The time is set to now on each write. Set it only when something else changes."}
	switch {
	case f.inConditions() && normalize.IsClock(f.name()):
		finding.Advice = "The time is set to now on each write. Keep the stored time while the condition's status stays the same."
	case f.isCreateAnnotation():
		finding.Advice = "Crossplane must stamp this on each try to create the resource. Mend the failure; until then the tries can only be slowed."
	case f.inStatus() && normalize.IsHeartbeat(f.name()):
		finding.Advice = "This heartbeat is renewed on each pass. Renew it only when the stored one is some seconds old."
	case f.isDeadline():
		// Wrap takes only a time close to now for a restamp.
		finding.Fix = f.fixIgnore()
		finding.Advice = "This time in the future is worked out anew on each write. Keep the stored one until it has passed."
	case f.fixIgnore() != "":
		finding.Advice += " Wrap ends the loop, but each poll still writes the time. If nobody reads it, add statuswriter.IgnorePaths too."
	}
	return finding
}

// isDeadline reports whether the field's last time was well ahead when it was written.
func (f *field) isDeadline() bool {
	written := f.written
	if written.IsZero() {
		written = time.Now()
	}
	value, _ := timeOf(f.changes.last().New)
	return value.Sub(written) > time.Minute
}

func (f *field) counter() Finding {
	switch {
	case strings.HasSuffix(strings.ToLower(f.name()), "resourceversion"):
		return Finding{Diagnosis: Counter, Fix: f.fixEcho(),
			Advice: "This copies a resourceVersion, which each write changes. Record metadata.generation instead."}
	case hasWord(f.name(), passWords):
		return Finding{Diagnosis: Counter, Fix: f.fixIgnore(),
			Advice: "Each write raises the count, and so starts the next. Keep the count in a metric or in memory."}
	default:
		// It may be progress under a name that is not known here, so it must not be ignored.
		return Finding{Diagnosis: Counter,
			Advice: "If this counts reconciles, keep it in a metric or in memory. If it counts work done, it stops when the work does."}
	}
}

// minWrapping is the least growth that the status writer takes for a message that quotes itself.
const minWrapping = 8

func (f *field) growing() Finding {
	if old, now, ok := texts(f.changes.last()); ok && f.isMessage() && len(now)-len(old) >= minWrapping {
		return Finding{Diagnosis: GrowingValue, Fix: FixWrap,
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

func (f *field) isMessage() bool { return f.inStatus() && normalize.IsMessage(f.name()) }

// inConditions reports whether the field is a list of conditions, or lies within one.
func (f *field) inConditions() bool {
	return f.inStatus() &&
		slices.ContainsFunc(f.path, func(step fieldpath.Step) bool { return !step.InList && normalize.IsConditionList(step.Name) })
}

// normalized returns a value without its known noise, so that two failures that
// take turns are seen to, whatever their request ids.
func (f *field) normalized(v any) any {
	if text, ok := v.(string); ok && f.isMessage() {
		return f.cleaner.String(text)
	}
	return v
}
