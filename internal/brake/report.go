package brake

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/metrics"
)

// The values of the label "cause".
const (
	causeEmptyEcho = "empty_echo"
	causeSpin      = "spin"
	causeRate      = "rate"
)

// A rule is what the log says about one way in which a request is delayed.
type rule struct{ name, finding, advice string }

const rateRule = "one pass a second"

var (
	ruleEchoes = &rule{
		name:    "repeating echo",
		finding: "An object keeps changing in ways that mean nothing",
		advice:  "Write these paths only when their meaning changes. Sort lists, and write a final value once.",
	}
	ruleUnasked = &rule{
		name:    "unasked passes",
		finding: "An object spins: it is reconciled again and again although nothing asks for it",
		advice: "Look for a callback that adds to the work queue. In a provider, the cloud may spell " +
			"a value differently from the spec, so that each update is followed by another.",
	}
	ruleRequeues = &rule{
		name:    rateRule,
		finding: "An object spins: its reconciles keep asking for the next at once",
		advice:  "Look for a RequeueAfter that is tiny or already over. If this work comes to an end, raise statusquo.Budget.",
	}
	ruleWrites = &rule{
		name:    rateRule,
		finding: "An object is reconciled and written again and again",
		advice: "Look for a counter, for two writers that undo each other, or for an object that is deleted " +
			"and created again. If this work comes to an end, raise statusquo.Budget.",
	}
	ruleReads = &rule{
		name:    rateRule,
		finding: "An object is reconciled more than once a second, without end",
		advice:  "This is a loop only if the controller causes its own events, as through a client that is not wrapped.",
	}
)

// quietPeriod is how long a request must go without a delay for its report to end.
const quietPeriod = time.Minute

// A report is what has been said about a request since it was first delayed.
type report struct {
	lastDelay time.Time
	logged    []*rule
	// braked is the object that counts in the gauge for this request, if one does.
	braked *gauged
}

type gauged struct {
	key  ledger.Key
	kind schema.GroupKind
}

// A reporter tells the log and the metrics of delays. Its methods need the brake's lock, except flush.
type reporter struct {
	config Config
	mode   string
	// reports counts those about each object, so that the gauge counts it once however many controllers it loops through.
	reports map[gauged]int
	// allowance keeps a fleet that loops from flooding the log.
	allowance flowcontrol.PassiveRateLimiter

	linesMu sync.Mutex
	lines   []line
}

type line struct {
	message string
	details []any
}

func newReporter(config Config) *reporter {
	const linesPerSecond, burst = 0.1, 20
	mode := "on"
	if config.ObserveOnly {
		mode = "observe"
	}
	return &reporter{
		config:    config,
		mode:      mode,
		reports:   map[gauged]int{},
		allowance: flowcontrol.NewTokenBucketPassiveRateLimiter(linesPerSecond, burst),
	}
}

func (p *reporter) countHeld(gk schema.GroupKind) {
	group, kind := metrics.Labels(gk)
	metrics.HeldEvents.WithLabelValues(group, kind, p.mode).Inc()
}

func (p *reporter) countDelay(r *request, cause string) {
	metrics.DelayedRequests.WithLabelValues(r.controller.name, cause, p.mode).Inc()
}

// loop logs a delay like mention, and counts the object as braked.
func (p *reporter) loop(r *request, by *rule) {
	p.mention(r, by)
	if r.report.braked != nil {
		return
	}
	object := objectOf(r, by)
	r.report.braked = &object
	p.reports[object]++
	if p.reports[object] == 1 {
		p.addToGauge(object.kind, 1)
	}
}

// mention logs a delay, unless the request's report has one by this rule already.
func (p *reporter) mention(r *request, by *rule) {
	if r.report == nil {
		r.report = &report{}
	}
	r.report.lastDelay = time.Now()
	if slices.Contains(r.report.logged, by) {
		return
	}
	r.report.logged = append(r.report.logged, by)

	message := by.finding + "; its reconciles are delayed"
	if p.config.ObserveOnly {
		message = by.finding + "; its reconciles would be delayed"
	}
	object := objectOf(r, by)
	details := []any{"object", object.key.String(), "controller", r.controller.name, "rule", by.name}
	if r.change != nil {
		if r.change.key != object.key {
			details = append(details, "changes", r.change.key.String())
		}
		details = append(details, "paths", r.change.paths)
	}
	details = append(details, "advice", by.advice)

	p.linesMu.Lock()
	defer p.linesMu.Unlock()
	p.lines = append(p.lines, line{message, details})
}

// objectOf returns the object that a report is about: the one whose echoes are held, or else the request's own.
func objectOf(r *request, by *rule) gauged {
	if by == ruleEchoes && r.change != nil {
		return gauged{r.change.key, r.change.kind}
	}
	return gauged{r.subject(), r.controller.subjectKind()}
}

// flush writes the lines that are due. A logger may be slow, so this runs without the brake's lock.
func (p *reporter) flush() {
	p.linesMu.Lock()
	lines := p.lines
	p.lines = nil
	p.linesMu.Unlock()

	for _, l := range lines {
		logger := p.config.Logger
		if !p.allowance.TryAccept() {
			logger = logger.V(1)
		}
		logger.Info(l.message, l.details...)
	}
}

// review ends the report of a request that is no longer delayed.
func (p *reporter) review(r *request, now time.Time) {
	switch {
	case r.report == nil:
	case r.isDelayed():
		r.report.lastDelay = now
	case now.Sub(r.report.lastDelay) > quietPeriod:
		p.close(r)
	}
}

func (p *reporter) close(r *request) {
	if r.report != nil && r.report.braked != nil {
		object := *r.report.braked
		p.reports[object]--
		if p.reports[object] == 0 {
			delete(p.reports, object)
			p.addToGauge(object.kind, -1)
		}
	}
	r.report = nil
}

func (p *reporter) addToGauge(gk schema.GroupKind, delta float64) {
	group, kind := metrics.Labels(gk)
	metrics.BrakedObjects.WithLabelValues(group, kind, p.mode).Add(delta)
}
