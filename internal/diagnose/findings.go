package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/noise"
)

const (
	// minNewKeys is how many writes must each add a key to one map or list. An
	// object that is starting up adds a few.
	minNewKeys = 10
	// minAlike is how many elements of a list are reported as one, with [*].
	minAlike = 3
	// changesPerStep is how often a count may go up and down for each step of a rollout.
	changesPerStep = 4
)

// causeFirst orders findings that change equally often: a time, above all, is
// often only stamped because something else changed.
var causeFirst = []Diagnosis{
	Recreated, FlipFlop, GrowingValue, NoisyMessage, Counter, ChangingValue, ReorderedList, RestampedTime, ManagedFieldsOnly,
	Progress, Backoff, Heartbeat,
}

// findings diagnoses the paths that changed at least minChanges times. Loops
// come first, and among them the likeliest cause.
func (h *history) findings(minChanges int) []Finding {
	steps := h.steps()
	explain := func(p *pathHistory, path fieldpath.Path) Finding {
		f := h.field(p)
		f.path = path
		f.stalled = p.turns > changesPerStep*steps
		return f.explain()
	}

	type groupKey struct {
		pattern   string
		diagnosis Diagnosis
	}
	alike := map[groupKey][]*pathHistory{}
	explained := map[*pathHistory]Finding{}
	for _, p := range h.churning(minChanges, steps) {
		explained[p] = explain(p, p.path())
		key := groupKey{anyElement(p.path()).String(), explained[p].Diagnosis}
		alike[key] = append(alike[key], p)
	}
	var findings []Finding
	for _, group := range alike {
		if len(group) >= minAlike {
			busiest := slices.MaxFunc(group, func(a, b *pathHistory) int { return cmp.Compare(a.count, b.count) })
			findings = append(findings, explain(busiest, anyElement(busiest.path())))
			continue
		}
		for _, p := range group {
			findings = append(findings, explained[p])
		}
	}
	slices.SortFunc(findings, compareFindings)
	return findings
}

func compareFindings(a, b Finding) int {
	switch {
	case a.Diagnosis.IsLoop() == b.Diagnosis.IsLoop():
		return cmp.Or(cmp.Compare(b.Changes, a.Changes),
			cmp.Compare(slices.Index(causeFirst, a.Diagnosis), slices.Index(causeFirst, b.Diagnosis)),
			cmp.Compare(a.Path, b.Path))
	case a.Diagnosis.IsLoop():
		return -1
	default:
		return 1
	}
}

// steps returns how often the object has moved towards an end, as updatedReplicas
// does in a rollout. A count that only goes up and down gets nowhere.
func (h *history) steps() (steps int) {
	for _, p := range h.paths {
		if p.namedAsProgress {
			f := h.field(p)
			if f.stalled = true; f.isProgress() {
				steps = max(steps, p.count)
			}
		}
	}
	return steps
}

// churning returns, in path order, the paths that repeat, and not merely because another does.
func (h *history) churning(minChanges, steps int) []*pathHistory {
	var repeated []*pathHistory
	tries := 0
	for _, path := range slices.Sorted(maps.Keys(h.paths)) {
		p := h.paths[path]
		count := p.count
		if !p.namedAsProgress && count <= changesPerStep*steps {
			count -= p.withProgress
		}
		hasTooFewKeys := p.isNewKeys() && count < minNewKeys
		if count >= minChanges && !hasTooFewKeys {
			repeated = append(repeated, p)
			if h.field(p).isBackoff() {
				tries = max(tries, p.count)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(repeated), func(p *pathHistory) bool {
		return slices.ContainsFunc(repeated, p.follows) || h.field(p).followsTries(tries)
	})
}

// follows reports whether p changes only because cause does.
func (p *pathHistory) follows(cause *pathHistory) bool {
	path, causePath := p.path(), cause.path()
	parent, name := path[:len(path)-1], path[len(path)-1].Name
	switch metadata := embeddedMetadata(path, serverMetadata...); {
	case cause == p:
		return false
	case metadata >= 0:
		return causePath.Under(path[:metadata]) && embeddedMetadata(causePath, serverMetadata...) < 0
	case p.isNewKeys():
		return len(causePath) == len(path) && causePath.Under(parent) && cause.count >= p.count
	case name == noise.ObservedGeneration:
		// A Deployment's generation also follows its annotations.
		return causePath[0].Name != "status"
	case noise.IsClock(name) || name == "reason" || name == "message":
		return len(causePath) == len(path) && causePath.Under(parent.Field("status")) && cause.count >= p.count
	default:
		return false
	}
}

// followsTries reports whether the field is how each of so many tries, made with a
// backoff, reports its start and its failure.
func (f *field) followsTries(tries int) bool {
	reportsTry := f.inConditions() || f.isMessage() || f.isCreateAnnotation()
	return tries > 0 && f.count <= 2*(tries+1) && reportsTry && !f.isBackoff()
}

// anyElement returns path with each step into a list made a wildcard.
func anyElement(path fieldpath.Path) fieldpath.Path {
	pattern := slices.Clone(path)
	for i, step := range pattern {
		if step.InList {
			pattern[i] = fieldpath.Step{Any: true, InList: true}
		}
	}
	return pattern
}
