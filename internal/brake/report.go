package brake

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/metrics"
	"github.com/statusquo/statusquo/internal/normalize"
)

const maxLoggedFields = 5

// The values of the label "cause".
const (
	causeEmptyEcho = "empty_echo"
	causeSpin      = "spin"
)

// A reporter tells the log and the metrics of loops. Its methods that begin a report
// return the function that ends it.
type reporter struct {
	config Config
	// lines keeps a fleet that loops from flooding the log.
	lines flowcontrol.PassiveRateLimiter

	mu sync.Mutex
	// open counts the reports about an object, so that the gauge counts it once
	// however many handlers and controllers it loops through.
	open map[reported]int
}

type reported struct {
	key ledger.Key
	uid types.UID
}

func newReporter(config Config) *reporter {
	const linesPerSecond, burst = 0.1, 20
	return &reporter{config: config, lines: flowcontrol.NewTokenBucketPassiveRateLimiter(linesPerSecond, burst), open: map[reported]int{}}
}

func (r *reporter) mode() string {
	if r.config.ObserveOnly {
		return "observe"
	}
	return "on"
}

func (r *reporter) countHeld(gk schema.GroupKind) {
	group, kind := metrics.Labels(gk)
	metrics.HeldEvents.WithLabelValues(group, kind, r.mode()).Inc()
}

func (r *reporter) countDelayed(controller, cause string) {
	metrics.DelayedRequests.WithLabelValues(controller, cause, r.mode()).Inc()
}

func (r *reporter) churn(e *Event, samples [][]fieldpath.Change) (end func()) {
	first, end := r.begin(reported{e.Key, e.New.GetUID()}, e.Kind)
	if !first {
		return end
	}
	fields := r.explain(e, samples)
	if progress := progressIn(fields); len(progress) > 0 {
		r.log("An object moves on by its own events more often than its budget allows; they "+r.are()+" delayed", e.Key,
			"paths", progress[:min(len(progress), maxLoggedFields)], "advice", "If this work comes to an end, give its kind a larger statusquo.Budget.")
	} else {
		r.log("An object keeps changing; its events "+r.are()+" delayed", e.Key, "fields", fields[:min(len(fields), maxLoggedFields)])
	}
	return end
}

// progressIn returns the paths that report progress, unless another field shows a
// loop. Conditions do not, since they come and go with the work.
func progressIn(fields []loggedField) (paths []string) {
	for _, field := range fields {
		switch diagnosis := diagnose.Diagnosis(field.Diagnosis); {
		case diagnosis == diagnose.Progress:
			paths = append(paths, field.Path)
		case diagnosis.IsLoop() && !field.inConditions:
			return nil
		}
	}
	return paths
}

func (r *reporter) emptyEcho(controller string, e *Event, changes []fieldpath.Change) (end func()) {
	details := []any{"controller", controller, "advice", "The writes of each pass end where they began. Work out the final value, and write it once."}
	if len(changes) > 0 {
		var samples [][]fieldpath.Change
		for i := range changes[:min(len(changes), maxLoggedFields)] {
			samples = append(samples, changes[i:i+1])
		}
		details = []any{"controller", controller, "fields", r.explain(e, samples)}
	}
	r.log("An object keeps changing in ways that mean nothing; the reconciles that this starts "+r.are()+" put off until the refresh", e.Key, details...)
	_, end = r.begin(reported{e.Key, e.New.GetUID()}, e.Kind)
	return end
}

func (r *reporter) spin(s subject, name types.NamespacedName) (end func()) {
	key := ledger.Key{Resource: s.of.Value().resource, Namespace: name.Namespace, Name: name.Name}
	r.log("An object spins: it is reconciled again and again although it has not changed; those reconciles "+r.are()+" delayed", key,
		"controller", s.controller.name,
		"advice", "Look for a RequeueAfter that is already over, or a callback that adds to the queue. "+
			"In a provider, the cloud may spell a value differently from the spec, so that each update is followed by another.")
	_, end = r.begin(reported{key, s.uid}, s.kind())
	return end
}

func (r *reporter) are() string {
	if r.config.ObserveOnly {
		return "would be"
	}
	return "are"
}

func (r *reporter) log(message string, key ledger.Key, details ...any) {
	logger := r.config.Logger
	if !r.lines.TryAccept() {
		logger = logger.V(1)
	}
	logger.Info(message, append([]any{"object", key.String()}, details...)...)
}

// begin counts an object as braked until end is called, and reports whether it was not before.
func (r *reporter) begin(object reported, gk schema.GroupKind) (first bool, end func()) {
	group, kind := metrics.Labels(gk)
	gauge := metrics.BrakedObjects.WithLabelValues(group, kind, r.mode())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open[object]++
	if first = r.open[object] == 1; first {
		gauge.Inc()
	}
	return first, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.open[object]--; r.open[object] == 0 {
			delete(r.open, object)
			gauge.Dec()
		}
	}
}

// A loggedField is what the log says of one path.
type loggedField struct {
	Path      string `json:"path"`
	Diagnosis string `json:"diagnosis"`
	Before    string `json:"before"`
	After     string `json:"after"`
	Advice    string `json:"advice"`
	Fix       string `json:"fix"`

	inConditions bool
}

// explain takes the successive changes of each path, up to those of e.
func (r *reporter) explain(e *Event, samples [][]fieldpath.Change) []loggedField {
	latest, _ := contentOf(e.New) // The diagnosis can do without it.
	var fields []loggedField
	for _, changes := range samples {
		found := diagnose.Explain(e.Kind, r.config.Cleaner, latest, changes)
		if found.Fix == diagnose.FixWrap {
			found.Fix = "" // It is in place, or there would be no brake.
		}
		inConditions := slices.ContainsFunc(changes[0].Path, func(step fieldpath.Step) bool { return normalize.IsConditionList(step.Name) })
		fields = append(fields, loggedField{found.Path, string(found.Diagnosis), found.Before, found.After, found.Advice, found.Fix, inConditions})
	}
	return fields
}
