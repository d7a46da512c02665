package audit

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/diagnose"
)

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
	// Noise changed only what package noise takes for that, in status or metadata.
	Noise int `json:"noise"`
	// Conflicts were refused with 409, and Errors with any other code.
	Conflicts int `json:"conflicts"`
	Errors    int `json:"errors"`
	// Absent are those of the Errors that deleted an object which was not there.
	Absent int `json:"absent,omitempty"`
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

func (r *ranking) summary(elapsed time.Duration, logged reads) Summary {
	summary := Summary{Writers: []Writer{}, Heartbeats: []Writer{}}
	var total tally
	for _, w := range r.writers {
		total.add(w.tally)
		described := w.describe(elapsed)
		if w.isHeartbeat() && !w.isRacing(elapsed) {
			summary.Heartbeats = append(summary.Heartbeats, described)
			continue
		}
		described.Advice, described.Fix = w.advise(logged)
		summary.Writers = append(summary.Writers, described)
	}
	summary.Counts = total.counts(elapsed)
	slices.SortFunc(summary.Writers, compareWriters)
	slices.SortFunc(summary.Heartbeats, compareWriters)
	return summary
}

func (t tally) counts(elapsed time.Duration) Counts {
	c := Counts{
		Requests:  t.total(),
		Changed:   int(t[changed]),
		Unchanged: int(t[unchanged]),
		Noise:     int(t[deferrable] + t[heartbeat] + t[otherNoise]),
		Conflicts: int(t[conflict]),
		Errors:    int(t[failed] + t[absent]),
		Absent:    int(t[absent]),
	}
	if c.Requests > 0 {
		c.PerMinute = diagnose.PerMinute(c.Requests, elapsed)
	}
	return c
}

func (w *writer) describe(elapsed time.Duration) Writer {
	objects := make([]Object, len(w.busiest))
	for i, o := range w.busiest {
		objects[i] = Object{Namespace: diagnose.Escape(o.namespace), Name: diagnose.Escape(o.name), Counts: o.counts(elapsed)}
	}
	return Writer{
		User:             diagnose.Escape(w.User),
		ImpersonatedUser: diagnose.Escape(w.ImpersonatedUser),
		UserAgent:        diagnose.Escape(w.UserAgent),
		Verb:             w.Verb,
		DryRun:           w.DryRun,
		APIGroup:         diagnose.Escape(w.Resource.Group),
		Resource:         diagnose.Escape(w.Resource.Resource),
		Subresource:      diagnose.Escape(w.Subresource),
		Counts:           w.counts(elapsed),
		ErrorCodes:       w.errorCodes,
		Objects:          objects,
		ObjectCount:      w.objectCount,
	}
}

// isHeartbeat reports whether w writes to show that it is alive, if its pace is left aside.
func (w *writer) isHeartbeat() bool {
	isNodeStatus := w.Resource == schema.GroupResource{Resource: "nodes"} && w.Subresource == "status"
	isKubelet := strings.HasPrefix(w.User, "system:node:") || strings.HasPrefix(w.UserAgent, "kubelet/")
	if w.Resource == leases || (isNodeStatus && isKubelet) {
		return true
	}
	return 2*int(w.tally[heartbeat]) >= w.total()
}

// isRacing reports whether w writes some object more often than a sign of life needs.
func (w *writer) isRacing(elapsed time.Duration) bool {
	fastest := diagnose.FastestHeartbeat
	if w.Resource == leases {
		fastest = diagnose.FastestLease
	}
	return elapsed > 0 && slices.ContainsFunc(w.busiest, func(o objectTally) bool {
		// There is one pause fewer than there are requests.
		return o.name != "" && o.total() >= diagnose.ChurnsAfter && time.Duration(o.total()-1)*fastest > elapsed
	})
}

func compareWriters(a, b Writer) int {
	if a.Requests != b.Requests {
		return cmp.Compare(b.Requests, a.Requests)
	}
	order := cmp.Or(cmp.Compare(a.User, b.User), cmp.Compare(a.ImpersonatedUser, b.ImpersonatedUser), cmp.Compare(a.UserAgent, b.UserAgent),
		cmp.Compare(a.Target(), b.Target()), cmp.Compare(a.Verb, b.Verb))
	switch {
	case order != 0 || a.DryRun == b.DryRun:
		return order
	case a.DryRun:
		return 1
	default:
		return -1
	}
}
