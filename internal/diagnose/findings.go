package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/normalize"
)

const (
	// minTurnover is how many writes must each add a key to one map or list. An
	// object that is starting up adds a few.
	minTurnover = 10
	// minAlike is how many elements of a list are reported as one, with [*].
	minAlike = 3
)

// causeFirst orders findings that change equally often: a time, above all, is
// often only stamped because something else changed.
var causeFirst = []Diagnosis{
	Recreated, FlipFlop, GrowingValue, NoisyMessage, Counter, ChangingValue, ReorderedList, RestampedTime, ManagedFieldsOnly, Heartbeat,
}

// findings diagnoses the paths that changed at least minChanges times, the likeliest cause first.
func (h *history) findings(kind schema.GroupKind, minChanges int) []Finding {
	trails := h.churning(minChanges)
	explain := func(t *trail, path fieldpath.Path) Finding {
		f := newField(kind, t.recent)
		f.path, f.managers, f.secret = path, t.managers(), f.secret || t.secret
		finding := f.explain()
		finding.Changes = t.count
		return finding
	}

	type likeness struct {
		pattern   string
		diagnosis Diagnosis
	}
	alike := map[likeness][]*trail{}
	explained := map[*trail]Finding{}
	for _, t := range trails {
		explained[t] = explain(t, t.path())
		like := likeness{anyElement(t.path()).String(), explained[t].Diagnosis}
		alike[like] = append(alike[like], t)
	}
	var findings []Finding
	for _, group := range alike {
		if len(group) >= minAlike {
			busiest := slices.MaxFunc(group, func(a, b *trail) int { return cmp.Compare(a.count, b.count) })
			findings = append(findings, explain(busiest, anyElement(busiest.path())))
			continue
		}
		for _, t := range group {
			findings = append(findings, explained[t])
		}
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Changes, a.Changes),
			cmp.Compare(slices.Index(causeFirst, a.Diagnosis), slices.Index(causeFirst, b.Diagnosis)),
			cmp.Compare(a.Path, b.Path))
	})
	return findings
}

// churning returns, in path order, the trails that repeat and are not the mere echo of another.
func (h *history) churning(minChanges int) []*trail {
	var repeated []*trail
	for _, path := range slices.Sorted(maps.Keys(h.trails)) {
		if t := h.trails[path]; t.count >= minChanges && (!t.isTurnover() || t.count >= minTurnover) {
			repeated = append(repeated, t)
		}
	}
	return slices.DeleteFunc(slices.Clone(repeated), func(t *trail) bool { return slices.ContainsFunc(repeated, t.echoes) })
}

// echoes reports whether t changes only because cause does.
func (t *trail) echoes(cause *trail) bool {
	path, causePath := t.path(), cause.path()
	parent, name := path[:len(path)-1], path[len(path)-1].Name
	switch {
	case cause == t:
		return false
	case t.isTurnover():
		return len(causePath) == len(path) && causePath.Under(parent) && cause.count >= t.count
	case name == normalize.ObservedGeneration:
		return causePath[0].Name != "status" && causePath[0].Name != "metadata"
	case normalize.IsClock(name) || name == "reason" || name == "message":
		return len(causePath) == len(path) && causePath.Under(parent.Field("status")) && cause.count >= t.count
	default:
		return false
	}
}

func (t *trail) path() fieldpath.Path { return t.recent[0].Path }

func (t *trail) isTurnover() bool { return t.path()[len(t.path())-1].Any }

// managers returns the trail's writers by name, less any that only passed by.
func (t *trail) managers() []string {
	most := 0
	for _, writes := range t.writes {
		most = max(most, writes)
	}
	var managers []string
	for _, name := range slices.Sorted(maps.Keys(t.writes)) {
		if 4*t.writes[name] > most {
			managers = append(managers, Escape(name))
		}
	}
	return managers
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
