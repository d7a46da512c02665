package diagnose

import (
	"time"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/noise"
)

// IsDeferred reports whether the library defers noise of a class by default, on the
// given try of a run whose tries are a pause apart. Package noise explains the classes.
func IsDeferred(class noise.Class, try int, pause time.Duration) bool {
	switch class {
	case noise.ClassA:
		return true
	case noise.ClassB:
		return try >= 3 && pause < 2*time.Minute
	case noise.ClassC:
		return try >= 5 && pause < noise.DefaultHeartbeatInterval
	default:
		return false
	}
}

// news is the class of what is no noise.
const news noise.Class = 0

// noiseUnder returns the least sure class of the noise in the field's changes, or [news]
// if rules take half of them or more for news.
func (f *field) noiseUnder(rules *noise.Rules) noise.Class {
	var class noise.Class
	isNoise := f.changes.mostly(func(change fieldpath.Change) bool {
		if change.Op == fieldpath.Added || change.Op == fieldpath.Removed {
			return false
		}
		before := withValue(f.latest, change.Path, change.Old)
		after := withValue(f.latest, change.Path, change.New)
		var versions []string
		if version, isText := change.New.(string); isText && f.holdsOwnVersion {
			versions = append(versions, version)
		}
		differences, newsAt := rules.CompareAnywhere(before, after, f.timeOf(change), versions...)
		if len(newsAt) > 0 {
			return false
		}
		for _, d := range differences {
			class = max(class, d.Class)
		}
		return true
	})
	if !isNoise {
		return news
	}
	return class
}

// timeOf returns about when a change was written. Only the last one's time is kept,
// so a time in an earlier one is taken to have been as far from the present.
func (f *field) timeOf(change fieldpath.Change) time.Time {
	value, isTime := noise.ParseTime(change.New)
	last, lastIsTime := noise.ParseTime(f.changes.last().New)
	switch {
	case !isTime || !lastIsTime:
		return f.written
	case !f.written.IsZero():
		return value.Add(f.written.Sub(last))
	case last.After(time.Now()):
		return time.Now()
	default:
		return value
	}
}

// fixFor returns the line or the command with which a client of one sort ends the
// loop, or "" if the library cannot.
func (f *field) fixFor(client Client, diagnosis Diagnosis) string {
	switch {
	case f.copied && f.isInCopiedStatus():
		return ""
	case f.copied && client.mayHaveManager():
		return FixWrapConfig
	case f.copied:
		return client.Fix(Option{})
	case diagnosis == FlipFlop || diagnosis == Recreated:
		// Both values mean something, so neither may be skipped.
		return ""
	case f.mutated && !f.applied:
		return ""
	case f.mutated || diagnosis == ManagedFieldsOnly:
		// The writer repeats a request that the server has accepted.
		return client.Fix(Option{})
	case f.inStatus() && !f.bypassesStatus:
		return f.fixInStatus(client, diagnosis)
	case client.mayHaveManager() && f.path[0].Name != "spec" && f.noiseUnder(new(noise.Rules)) != news:
		// The write is sent, but the brake keeps its event from the writer. That is no help for a spec: the
		// object's own controller acts on each new generation, and its status write wakes the writer again.
		return client.Fix(Option{})
	default:
		return ""
	}
}

func (f *field) fixInStatus(client Client, diagnosis Diagnosis) string {
	switch {
	case diagnosis == ReorderedList && !noise.IsConditionList(f.name()):
		return client.Fix(unorderedPath(f.path))
	case f.isEndedBy(new(noise.Rules), client):
		return client.Fix(Option{})
	case diagnosis == NoisyMessage && f.isEndedBy(&noise.Rules{Messages: fieldpath.Patterns{f.path}}, client):
		return client.Fix(messagePath(f.path))
	case f.mayBeIgnored(diagnosis):
		return client.Fix(ignorePath(f.path))
	default:
		return ""
	}
}

// isEndedBy reports whether the library, under rules, ends a loop on the field.
func (f *field) isEndedBy(rules *noise.Rules, client Client) bool {
	const lateTry = 100
	class := f.noiseUnder(rules)
	if class != noise.ClassC {
		return IsDeferred(class, lateTry, f.pause)
	}
	// A slow loop of this class is left to the brake. The pause is only a mean, so it needs a margin.
	return client.mayHaveManager() || (f.pause > 0 && IsDeferred(class, lateTry, 2*f.pause))
}

// mayBeIgnored is false for what people and other controllers wait on: a condition's
// state, a message, and anything that may be progress.
func (f *field) mayBeIgnored(diagnosis Diagnosis) bool {
	if f.isNamedAsProgress() {
		return false
	}
	switch diagnosis {
	case RestampedTime:
		return true
	case Counter:
		return !f.inConditions() && (f.copiesVersion() || hasWord(f.name(), passWords))
	case ChangingValue:
		return !f.inConditions() && !f.isMessage()
	default:
		return false
	}
}

// prescribe gives a loop's finding the fix that fits its writer.
func (f *field) prescribe(finding *Finding) {
	finding.Fix = f.fixFor(f.client, finding.Diagnosis)
	switch f.client {
	case Unknown:
		if command := f.fixFor(NotGo, finding.Diagnosis); command != "" {
			finding.Advice += " If the writer is not in Go, run it behind: " + command
		}
	case ClientGo:
		if finding.Fix == "" && f.fixFor(ControllerRuntime, finding.Diagnosis) == FixWrap {
			finding.Advice += " If it has a controller-runtime manager, statusquo.Wrap slows the loop."
		}
	}
}
