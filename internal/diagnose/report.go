package diagnose

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
)

// A Report says what churns. Its JSON form is kubectl churn's output.
type Report struct {
	// Seconds is the time in which the changes were made, or 0 if that is unknown.
	Seconds float64 `json:"seconds,omitempty"`
	// Loops and Heartbeats are each ranked by their busiest object.
	Loops      []Group `json:"loops"`
	Heartbeats []Group `json:"heartbeats"`
	// OtherChanged counts the objects that changed, but not over and over.
	OtherChanged int `json:"otherChanged"`
	// Warnings say what the report may lack.
	Warnings []string `json:"warnings"`
}

// A Group is objects of one kind that churn alike: their first finding has the
// same path, diagnosis and managers.
type Group struct {
	APIGroup string `json:"apiGroup"`
	Kind     string `json:"kind"`
	// Objects are ranked by their changes.
	Objects []Object `json:"objects"`
	// Findings start with those of the busiest object, the likeliest cause
	// first. There are none for objects that there was only room to count.
	Findings []Finding `json:"findings"`
}

// An Object is one churning object.
type Object struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Changes   int    `json:"changes"`
	// PerMinute is 0 if the time is unknown.
	PerMinute float64 `json:"perMinute,omitempty"`
}

// ChurnsAfter is how often one path must change to be churning, for the brake,
// the plugin and the test helper alike.
const ChurnsAfter = 3

// Criteria say what goes into a [Report].
type Criteria struct {
	// Elapsed is the time that the changes took, or 0 if that is unknown.
	Elapsed time.Duration
	// MinChanges is how often one path must change to be reported, as a rule [ChurnsAfter].
	MinChanges int
	// Only limits the report to some objects. Nil is all of them.
	Only func(ObjectKey) bool
}

// Report diagnoses and ranks what t has seen so far.
func (t *Tracker) Report(c Criteria) Report {
	t.mu.Lock()
	defer t.mu.Unlock()

	report := Report{Seconds: roundToTenths(c.Elapsed.Seconds()), Loops: []Group{}, Heartbeats: []Group{}, Warnings: []string{}}
	type likeness struct {
		group, kind, path, managers string
		diagnosis                   Diagnosis
		heartbeat                   bool
	}
	places := map[likeness]int{}
	for _, key := range t.ranked(c.Only) {
		o := t.objects[key]
		findings := []Finding{}
		if o.history != nil {
			findings = append(findings, o.history.findings(key.Kind, c.MinChanges)...)
		}
		if len(findings) == 0 && !o.isUnexplained(c.MinChanges) {
			report.OtherChanged++
			continue
		}

		like := likeness{group: key.Kind.Group, kind: key.Kind.Kind}
		if len(findings) > 0 {
			like.path, like.diagnosis, like.managers = findings[0].Path, findings[0].Diagnosis, strings.Join(findings[0].Managers, "\n")
			like.heartbeat = !slices.ContainsFunc(findings, func(f Finding) bool { return f.Diagnosis != Heartbeat })
		} else {
			like.heartbeat = key.Kind == leaseKind
		}
		groups := &report.Loops
		if like.heartbeat {
			groups = &report.Heartbeats
			// Each node's kubelet, and each leader, may be a manager of its own.
			like.managers = ""
		}
		if _, known := places[like]; !known {
			places[like] = len(*groups)
			*groups = append(*groups, Group{APIGroup: Escape(key.Kind.Group), Kind: Escape(key.Kind.Kind), Findings: findings})
		}
		(*groups)[places[like]].add(key, o.changes, c.Elapsed, findings)
	}
	return report
}

// isUnexplained reports whether o changed often enough to be a loop, though no
// path was seen to repeat: it was followed too late, or not at all.
func (o *object) isUnexplained(minChanges int) bool {
	return o.changes > minChanges && (o.history == nil || o.history.compared < minChanges && o.changes > o.history.compared+1)
}

// ranked returns the objects that changed, the busiest first.
func (t *Tracker) ranked(only func(ObjectKey) bool) []ObjectKey {
	var keys []ObjectKey
	for key, o := range t.objects {
		if o.changes > 0 && (only == nil || only(key)) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b ObjectKey) int {
		return cmp.Or(cmp.Compare(t.objects[b].changes, t.objects[a].changes),
			cmp.Compare(a.Kind.Kind, b.Kind.Kind), cmp.Compare(a.Kind.Group, b.Kind.Group),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return keys
}

// add takes one more object, and those of its findings whose path is new.
func (g *Group) add(key ObjectKey, changes int, elapsed time.Duration, findings []Finding) {
	object := Object{Namespace: Escape(key.Namespace), Name: Escape(key.Name), Changes: changes}
	if elapsed > 0 {
		object.PerMinute = max(0.1, roundToTenths(float64(changes)/elapsed.Minutes()))
	}
	g.Objects = append(g.Objects, object)
	for _, finding := range findings {
		if len(g.Findings) < maxTrails && !slices.ContainsFunc(g.Findings, func(f Finding) bool { return f.Path == finding.Path }) {
			g.Findings = append(g.Findings, finding)
		}
	}
}

func roundToTenths(x float64) float64 { return math.Round(x*10) / 10 }

// Changes returns how many changes t has counted, and in how many objects.
func (t *Tracker) Changes() (changes, objects int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, o := range t.objects {
		if o.changes > 0 {
			changes += o.changes
			objects++
		}
	}
	return changes, objects
}
