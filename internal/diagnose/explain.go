package diagnose

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/normalize"
)

var (
	managedFieldsPath = fieldpath.Path{{Name: "metadata"}, {Name: "managedFields"}}
	uidPath           = fieldpath.Path{{Name: "metadata"}, {Name: "uid"}}
)

// Explain diagnoses one path from its successive changes, oldest first. They
// must all have the same Path, and there must be at least one; it takes two to
// see a flip-flop. A replacement with neither value stands for a change that the
// caller cannot see. A nil cleaner has the default rules.
func Explain(kind schema.GroupKind, cleaner *cleanerr.Cleaner, changes []fieldpath.Change) Finding {
	f := newField(kind, changes)
	f.cleaner, f.secret = cleaner, f.secret || mayLeadIntoSecret(f.path)
	return f.explain()
}

// A field is all that is known about one churning path.
type field struct {
	kind     schema.GroupKind
	path     fieldpath.Path
	changes  series
	cleaner  *cleanerr.Cleaner
	managers []string
	// secret is set if no value, nor anything made from one, may be shown.
	secret bool
}

func newField(kind schema.GroupKind, changes []fieldpath.Change) *field {
	return &field{kind: kind, path: changes[0].Path, changes: changes, secret: isSecret(kind, changes)}
}

func (f *field) explain() Finding {
	finding := f.diagnose()
	finding.Path, finding.Changes, finding.Managers = f.path.String(), len(f.changes), f.managers
	switch last := f.changes.last(); {
	case f.secret:
		finding.Before, finding.After = hidden, hidden
	case finding.Before == "":
		finding.Before, finding.After = samples(last)
	}
	return finding
}

// diagnose tries the patterns from the most telling to the least.
func (f *field) diagnose() Finding {
	switch {
	case f.path.Under(managedFieldsPath):
		return Finding{Diagnosis: ManagedFieldsOnly, Fix: fixWrapClient,
			Advice: "No value changes, only the record of who wrote what. Do not apply what is already in place, and leave empty and null fields out of an apply."}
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
	case f.changes.mostly(isReorder):
		return f.reordered()
	case f.changes.flips(f.essence):
		return f.flipFlop()
	case f.changes.mostly(isNewTime):
		return f.restamped()
	case f.changes.counts():
		return Finding{Diagnosis: Counter, Fix: f.fixIgnore(),
			Advice: "Each write counts on, and so starts the next. Keep the count in a metric or in memory, or do not reconcile when only it changes."}
	case f.changes.grows():
		return f.growing()
	case f.isText():
		return f.noisy()
	default:
		return Finding{Diagnosis: ChangingValue, Fix: f.fixIgnore(),
			Advice: "The value is new on each write. If it is random or measured, keep the stored one until its inputs change."}
	}
}

func (f *field) reordered() Finding {
	finding := Finding{Diagnosis: ReorderedList,
		Advice: "Only the order changes, as when a list is built from a map or a set. Sort it before writing."}
	switch {
	case !f.inStatus():
		finding.Fix = fixPredicate(f.pattern())
	case normalize.IsConditionList(f.name()):
		finding.Fix = fixWrap
	default:
		finding.Fix = fixStatus("UnorderedPaths", f.pattern())
	}
	return finding
}

func (f *field) flipFlop() Finding {
	// Such values mean something, so they must still be written: the fix stops
	// only the reconcile. A condition's fields flip together, and so do conditions.
	pattern := f.pattern()
	if i := f.conditionList(); i >= 0 {
		pattern = pattern[:i+1]
	}
	finding := Finding{Diagnosis: FlipFlop, Fix: fixPredicate(pattern),
		Advice: "The value keeps going back to what it was. Work out the final value and write it once; if there are two writers, leave the field to one."}
	if len(f.managers) > 1 {
		finding.Advice = strings.Join(f.managers, " and ") + " undo each other's writes. Leave the field to one of them."
	}
	return finding
}

func (f *field) restamped() Finding {
	finding := Finding{Diagnosis: RestampedTime, Fix: f.fixIgnore(),
		Advice: "The time is set to now on each write. Set it only when something else changes."}
	switch {
	case f.conditionList() >= 0 && normalize.IsClock(f.name()):
		finding.Fix = fixWrap
		finding.Advice = "The time is set to now on each write. Keep the stored time while the condition's status stays the same."
	case strings.HasPrefix(f.path[len(f.path)-1].Name, "crossplane.io/external-create-"):
		finding.Fix = fixWrap
		finding.Advice = "Crossplane must stamp this on each try to create the resource. Mend the failure; until then the tries can only be slowed."
	case f.inStatus() && normalize.IsHeartbeat(f.name()):
		finding.Fix = fixWrap
		finding.Advice = "This heartbeat is renewed on each pass. Renew it only when the stored one is some seconds old."
	}
	return finding
}

func (f *field) growing() Finding {
	finding := Finding{Diagnosis: GrowingValue, Fix: f.fixIgnore(),
		Advice: "Each write adds to the stored value. Build it anew, or replace the entry in place of appending one."}
	if f.conditionList() >= 0 && !f.isMessage() {
		// Ignoring the conditions would hide all news.
		finding.Fix = fixPredicate(f.pattern())
	}
	if old, now, ok := texts(f.changes.last()); ok && f.isMessage() && len(now)-len(old) >= minWrapping {
		finding.Fix = fixWrap
		finding.Advice = "The message quotes the stored one, and so grows on each write. Build it from the error alone."
	}
	return finding
}

// minWrapping is the least growth that the status writer takes for a message that quotes itself.
const minWrapping = 8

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

// conditionList returns the place in the path of the list of conditions that
// the field belongs to, or -1.
func (f *field) conditionList() int {
	if !f.inStatus() {
		return -1
	}
	return slices.IndexFunc(f.path, func(step fieldpath.Step) bool { return !step.InList && normalize.IsConditionList(step.Name) })
}

// essence is a value less its known noise, so that two failures that take
// turns are seen to, whatever their request ids.
func (f *field) essence(v any) any {
	if text, ok := v.(string); ok && f.isMessage() {
		return f.cleaner.String(text)
	}
	return v
}
