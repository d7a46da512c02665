package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/diagnose"
)

// listedObjects is how many of a writer's objects a [Summary] names.
const listedObjects = 100

// A Summary ranks the writers in a log. Its JSON form is part of kubectl churn's
// output, and all its text is safe to print.
type Summary struct {
	// Counts are those of all write requests, heartbeats included.
	Counts
	// HasBodies is false for a log at the level Metadata, which does not show what a request changed.
	HasBodies bool `json:"hasBodies"`
	// Writers and Heartbeats are ranked by their requests. Heartbeats include the writers of
	// Leases, unless they write one too often.
	Writers    []Writer `json:"writers"`
	Heartbeats []Writer `json:"heartbeats"`
}

// Counts say what became of some requests. What Requests has beyond the others
// did not fail, but the log does not show its effect.
type Counts struct {
	Requests int `json:"requests"`
	// PerMinute is 0 if the log is too short to tell.
	PerMinute float64 `json:"perMinute,omitempty"`
	Changed   int     `json:"changed"`
	Unchanged int     `json:"unchanged"`
	// Noise changed only times, the order of a list, or text that is masked.
	Noise int `json:"noise"`
	// Conflicts were refused with 409, and Errors with any other code.
	Conflicts int `json:"conflicts"`
	Errors    int `json:"errors"`
}

// A Writer is one client's use of one verb on one resource.
type Writer struct {
	User             string `json:"user"`
	ImpersonatedUser string `json:"impersonatedUser,omitempty"`
	UserAgent        string `json:"userAgent"`
	Verb             string `json:"verb"`
	DryRun           bool   `json:"dryRun,omitempty"`
	APIGroup         string `json:"apiGroup"`
	Resource         string `json:"resource"`
	Subresource      string `json:"subresource,omitempty"`
	Counts
	// ErrorCodes splits Errors by HTTP status.
	ErrorCodes map[int]int `json:"errorCodes,omitempty"`
	// Objects are the busiest hundred of the ObjectCount objects that it wrote.
	Objects     []Object `json:"objects"`
	ObjectCount int      `json:"objectCount"`
	// Advice says how to stop the requests that change nothing. Fix is the line of
	// Go, or the program, that does. Both are empty if there are hardly any.
	Advice string `json:"advice,omitempty"`
	Fix    string `json:"fix,omitempty"`
}

// An Object is what one writer did to one object. Requests that name none, such
// as creates with a generated name, are counted under the name "".
type Object struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Counts
}

// Target returns what w writes as kubectl names it, such as deployments.apps/status.
func (w Writer) Target() string {
	return strings.TrimSuffix(schema.GroupResource{Group: w.APIGroup, Resource: w.Resource}.String()+"/"+w.Subresource, "/")
}

// Churn returns how many of w's requests for o are not known to be useful. Real
// changes are healthy work unless they form a loop, which the diagnosis finds.
// Leases get no diagnosis, and each renewal changes them, so there all requests count.
func (w Writer) Churn(o Object) int {
	if w.APIGroup == leases.Group && w.Resource == leases.Resource {
		return o.Requests
	}
	return o.Requests - o.Changed
}

// Report ranks the writers so far, and diagnoses the objects whose bodies are in the log.
func (a *Analyzer) Report() (Summary, diagnose.Report) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stages.flush(a.count)
	elapsed := a.last.Sub(a.first) - a.uncovered
	if elapsed < time.Second {
		elapsed = 0
	}

	objects := map[*writer][]Object{}
	for key, o := range a.objects {
		for _, s := range o.shares {
			objects[s.writer] = append(objects[s.writer], Object{Namespace: key.Namespace, Name: key.Name, Counts: s.counts(elapsed)})
		}
	}
	summary := Summary{HasBodies: a.hasBodies, Writers: []Writer{}, Heartbeats: []Writer{}}
	var total tally
	for _, w := range a.writers {
		for result, n := range w.tally {
			total[result] += n
		}
		described := w.describe(objects[w], elapsed)
		racing := w.isRacing(described.Objects, elapsed)
		if w.isHeartbeat() && !racing {
			summary.Heartbeats = append(summary.Heartbeats, described)
		} else {
			described.Advice, described.Fix = w.advise(racing)
			summary.Writers = append(summary.Writers, described)
		}
	}
	summary.Counts = total.counts(elapsed)
	slices.SortFunc(summary.Writers, compareWriters)
	slices.SortFunc(summary.Heartbeats, compareWriters)

	report := a.tracker.Report(diagnose.Criteria{Elapsed: elapsed, MinChanges: diagnose.ChurnsAfter})
	if a.pruned {
		report.Warnings = append(report.Warnings, fmt.Sprintf(
			"The log names over %d objects, so those with the fewest requests were forgotten. Each writer's count of requests is still exact.", maxObjects))
	}
	return summary, report
}

func (t tally) counts(elapsed time.Duration) Counts {
	c := Counts{
		Changed: int(t[changed]), Unchanged: int(t[unchanged]), Noise: int(t[noise] + t[heartbeat] + t[restamp]),
		Conflicts: int(t[conflict]), Errors: int(t[failed]),
	}
	for _, n := range t {
		c.Requests += int(n)
	}
	if c.Requests > 0 {
		c.PerMinute = diagnose.PerMinute(c.Requests, elapsed)
	}
	return c
}

func (w *writer) describe(objects []Object, elapsed time.Duration) Writer {
	slices.SortFunc(objects, func(a, b Object) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	listed := []Object{}
	for _, o := range objects[:min(len(objects), listedObjects)] {
		listed = append(listed, Object{Namespace: diagnose.Escape(o.Namespace), Name: diagnose.Escape(o.Name), Counts: o.Counts})
	}
	return Writer{
		User: diagnose.Escape(w.user), ImpersonatedUser: diagnose.Escape(w.impersonatedUser), UserAgent: diagnose.Escape(w.userAgent),
		Verb: w.verb, DryRun: w.dryRun,
		APIGroup: diagnose.Escape(w.resource.Group), Resource: diagnose.Escape(w.resource.Resource), Subresource: diagnose.Escape(w.subresource),
		Counts: w.counts(elapsed), ErrorCodes: maps.Clone(w.errorCodes), Objects: listed, ObjectCount: len(objects),
	}
}

// isHeartbeat reports whether w writes to show that it is alive, if its pace is left aside.
func (w *writer) isHeartbeat() bool {
	isNodeStatus := w.resource == schema.GroupResource{Resource: "nodes"} && w.subresource == "status"
	if w.resource == leases || isNodeStatus && (strings.HasPrefix(w.user, "system:node:") || strings.HasPrefix(w.userAgent, "kubelet/")) {
		return true
	}
	return 2*int(w.tally[heartbeat]) >= w.counts(0).Requests
}

// isRacing reports whether w writes some object more often than a sign of life needs.
func (w *writer) isRacing(objects []Object, elapsed time.Duration) bool {
	fastest := diagnose.FastestHeartbeat
	if w.resource == leases {
		fastest = diagnose.FastestLease
	}
	return elapsed > 0 && slices.ContainsFunc(objects, func(o Object) bool {
		// There is one pause fewer than there are requests.
		return o.Name != "" && o.Requests >= diagnose.ChurnsAfter && time.Duration(o.Requests-1)*fastest > elapsed
	})
}

func compareWriters(a, b Writer) int {
	if a.Requests != b.Requests {
		return cmp.Compare(b.Requests, a.Requests)
	}
	return cmp.Or(cmp.Compare(a.User, b.User), cmp.Compare(a.ImpersonatedUser, b.ImpersonatedUser), cmp.Compare(a.UserAgent, b.UserAgent),
		cmp.Compare(a.Target(), b.Target()), cmp.Compare(a.Verb, b.Verb))
}
