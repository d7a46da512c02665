package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/statusquo/statusquo/internal/ledger"
)

// A Report says what churns. Its JSON form is kubectl churn's output.
type Report struct {
	// Seconds is the time in which the changes were made, or 0 if that is unknown.
	Seconds float64 `json:"seconds,omitempty"`
	// Loops are ranked by their busiest object, as are the lists that follow.
	Loops []Group `json:"loops"`
	// Heartbeats, Progress and Retries hold objects that keep changing for a good reason.
	Heartbeats []Group `json:"heartbeats"`
	Progress   []Group `json:"progress"`
	Retries    []Group `json:"retries"`
	// OtherChanged counts the objects that changed, but not over and over.
	OtherChanged int `json:"otherChanged"`
	// Warnings say what the report may lack.
	Warnings []string `json:"warnings"`
}

// Groups returns the groups of every list, loops first.
func (r Report) Groups() []Group { return slices.Concat(r.Loops, r.Retries, r.Progress, r.Heartbeats) }

// A Group is objects of one kind that churn alike: their first finding has the
// same path, diagnosis, rules and managers, and they need the same fixes.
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

// ChurnsAfter is how often one path must change to be churning, for the plugin
// and the test helper alike.
const ChurnsAfter = 3

// Criteria say what goes into a [Report].
type Criteria struct {
	// Elapsed is the time that the changes took, or 0 if that is unknown.
	Elapsed time.Duration
	// MinChanges is how often one path must change to be reported, as a rule [ChurnsAfter].
	MinChanges int
	// Only limits the report to some objects. Nil is all of them.
	Only func(ledger.Key) bool
}

// Report diagnoses and ranks what t has seen so far.
func (t *Tracker) Report(c Criteria) Report {
	t.mu.Lock()
	defer t.mu.Unlock()

	report := Report{
		Seconds: roundToTenths(c.Elapsed.Seconds()),
		Loops:   []Group{}, Heartbeats: []Group{}, Progress: []Group{}, Retries: []Group{}, Warnings: []string{},
	}
	report.OtherChanged = t.finished.otherChanged
	indexes := map[string]int{}
	for _, key := range t.ranked(c.Only) {
		o := t.objects[key]
		findings := o.findings(c.MinChanges)
		if len(findings) == 0 && o.finished == nil && !o.isUnexplained(c.MinChanges) {
			report.OtherChanged++
			continue
		}
		groups, id := report.listFor(o, findings), o.kind.String()+groupID(findings)
		if _, known := indexes[id]; !known {
			indexes[id] = len(*groups)
			*groups = append(*groups, Group{APIGroup: Escape(o.kind.Group), Kind: Escape(o.kind.Kind), Findings: []Finding{}})
		}
		object := Object{Namespace: Escape(key.Namespace), Name: Escape(key.Name), Changes: o.changes, PerMinute: PerMinute(o.changes, c.Elapsed)}
		(*groups)[indexes[id]].add(object, findings)
	}
	return report
}

// listFor returns the list that an object belongs in. Findings have any loop first.
func (r *Report) listFor(o *object, findings []Finding) *[]Group {
	var first Diagnosis
	if len(findings) > 0 {
		first = findings[0].Diagnosis
	}
	isUndiagnosedLease := first == "" && o.kind == leaseKind
	switch {
	case first == Heartbeat || isUndiagnosedLease:
		return &r.Heartbeats
	case first == Progress:
		return &r.Progress
	case first == Backoff:
		return &r.Retries
	default:
		return &r.Loops
	}
}

// groupID is the same for objects that churn alike.
func groupID(findings []Finding) string {
	if len(findings) == 0 {
		return ""
	}
	first := findings[0]
	if !first.Diagnosis.IsLoop() {
		// Each node's kubelet, and each leader, may be a manager of its own.
		return fmt.Sprintf("%q", []any{first.Path, first.Diagnosis})
	}
	var fixes []string
	for _, finding := range findings {
		if finding.Diagnosis.IsLoop() {
			fixes = append(fixes, finding.Fix)
		}
	}
	slices.Sort(fixes)
	return fmt.Sprintf("%q", []any{first.cause(), first.Managers, slices.Compact(fixes)})
}

// cause is the same for findings that say the same about one path.
func (f Finding) cause() string {
	return fmt.Sprintf("%q", []any{f.Path, f.Diagnosis, slices.Sorted(slices.Values(f.Rules)), f.Fix})
}

// isUnexplained reports whether o changed often enough to be a loop, though no
// path was seen to repeat: its history was kept too late, or not at all.
func (o *object) isUnexplained(minChanges int) bool {
	if o.history == nil {
		return o.changes > minChanges
	}
	wasKeptTooLate := o.history.compared < minChanges && o.changes > o.history.compared+1
	return o.changes > minChanges && wasKeptTooLate
}

// ranked returns the objects that changed, the busiest first.
func (t *Tracker) ranked(only func(ledger.Key) bool) []ledger.Key {
	var keys []ledger.Key
	for key, o := range t.objects {
		if o.changes > 0 && (only == nil || only(key)) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b ledger.Key) int {
		return cmp.Or(cmp.Compare(t.objects[b].changes, t.objects[a].changes),
			cmp.Compare(a.Resource.Resource, b.Resource.Resource), cmp.Compare(a.Resource.Group, b.Resource.Group),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return keys
}

// add takes one more object, and those of its findings that say something new.
func (g *Group) add(object Object, findings []Finding) {
	g.Objects = append(g.Objects, object)
	for _, finding := range findings {
		known := func(f Finding) bool { return f.Path == finding.Path && f.cause() == finding.cause() }
		if len(g.Findings) < maxPaths && !slices.ContainsFunc(g.Findings, known) {
			g.Findings = append(g.Findings, finding)
		}
	}
}

// PerMinute returns a rate as reports give it: in tenths, and 0 only if the time is unknown.
func PerMinute(count int, elapsed time.Duration) float64 {
	if elapsed <= 0 {
		return 0
	}
	return max(0.1, roundToTenths(float64(count)/elapsed.Minutes()))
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
