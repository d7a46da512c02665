// Package audit ranks the writers in an API server's audit log. A watch cannot
// see a request that changes nothing, but the log has every one.
//
// An [Analyzer] takes the Events in any order, and any number of times each. It
// sorts them twice, on disk if they are many: by request, to keep one Event of
// each, and then by object and time. So it judges one object after another, and
// its report depends only on which Events it was given.
//
// No error and no result quotes a body, a URL or an error message from the log,
// since any of them may hold a Secret's values.
package audit

import (
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/auditlog"
	"github.com/statusquo/statusquo/internal/diagnose/spill"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// An Analyzer counts write requests by writer and object. It is safe for
// concurrent use, and must be closed.
type Analyzer struct {
	mu sync.Mutex
	// isDone is set once no more Events are taken.
	isDone bool

	events    *spill.Sorter[request]
	bodies    spill.Buffer
	writes    int
	hasBodies bool
	period    period
	reads     reads
}

var errDone = errors.New("the report has been made")

// NewAnalyzer returns an Analyzer that has seen nothing.
func NewAnalyzer() *Analyzer {
	return &Analyzer{events: spill.NewSorter(byIdentity), period: period{}}
}

// Observe takes one Event of the log.
func (a *Analyzer) Observe(e *auditlog.Event) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.isDone {
		return errDone
	}
	// Not the time of the request: a watch that ends now began long before the log did.
	a.period.add(e.Time())
	if !isWrite(e) {
		a.reads.add(e)
		return nil
	}
	a.writes++
	a.hasBodies = a.hasBodies || e.RequestObject != nil || e.ResponseObject != nil

	r := newRequest(e)
	body := e.ResponseObject
	if r.StoredVersion == "" && r.SentVersion != "" {
		body = e.RequestObject
	}
	if r.Code < http.StatusBadRequest && holdsDiagnosedObject(r.Writer) {
		r.Object = extent{Offset: a.bodies.Len(), Length: int64(len(body))}
		if _, err := a.bodies.Write(body); err != nil {
			return err
		}
	}
	return a.events.Add(r, r.size())
}

// Writes returns how many Events of write requests a has taken.
func (a *Analyzer) Writes() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.writes
}

// Report ranks the writers, and diagnoses the objects whose bodies are in the log.
// It can be called once, and after that a takes no more Events.
func (a *Analyzer) Report() (Summary, diagnose.Report, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.isDone = true

	requests := spill.NewSorter(byObject)
	defer func() { _ = requests.Close() }() // It was only read.
	bodiesLeftOut, err := a.keepOneEventEach(requests)
	if err != nil {
		return Summary{}, diagnose.Report{}, err
	}
	writers := newRanking()
	tracker := diagnose.NewTracker()
	if err := a.replay(requests, writers, tracker); err != nil {
		return Summary{}, diagnose.Report{}, err
	}

	elapsed, gaps := a.period.length()
	summary := writers.summary(elapsed, a.reads)
	summary.HasBodies = a.hasBodies
	report := tracker.Report(diagnose.Criteria{Elapsed: elapsed, MinChanges: diagnose.ChurnsAfter})
	if bodiesLeftOut > 0 {
		report.Warnings = append(report.Warnings, fmt.Sprintf(
			"Requests whose bodies were too large for the log are counted, but what they changed may be unknown: %d.", bodiesLeftOut))
	}
	if gaps > 0 {
		report.Warnings = append(report.Warnings, fmt.Sprintf("Gaps of over an hour without an Event are left out of the rates: %d.", gaps))
	}
	return summary, report, nil
}

// keepOneEventEach adds the most detailed Event of each request to requests.
func (a *Analyzer) keepOneEventEach(requests *spill.Sorter[request]) (bodiesLeftOut int, err error) {
	var previous *request
	err = a.events.Drain(func(r *request) error {
		if previous != nil && compareIdentities(previous, r) == 0 {
			return nil
		}
		previous = r
		if r.BodyLeftOut {
			bodiesLeftOut++
		}
		return requests.Add(r, r.size())
	})
	return bodiesLeftOut, errors.Join(err, a.events.Close())
}

// replay judges the requests for one object after another.
func (a *Analyzer) replay(requests *spill.Sorter[request], writers *ranking, tracker *diagnose.Tracker) error {
	var current *object
	inStoredOrder := reorder{visit: func(r *request) error {
		if current != nil && compareObjects(current.first, r) != 0 {
			current.finish(writers)
			current = nil
		}
		if current == nil {
			current = newObject(r, tracker)
		}
		body, err := a.bodyOf(r)
		if err != nil {
			return err
		}
		current.count(r, writers.writerOf(r.Writer), body)
		return nil
	}}
	if err := requests.Drain(inStoredOrder.add); err != nil {
		return err
	}
	if err := inStoredOrder.flush(); err != nil {
		return err
	}
	if current != nil {
		current.finish(writers)
	}
	return nil
}

// bodyOf returns the Object of a request, or nil.
func (a *Analyzer) bodyOf(r *request) (jsontree.Object, error) {
	if r.Object.Length == 0 {
		return nil, nil
	}
	text := make([]byte, r.Object.Length)
	if _, err := a.bodies.ReadAt(text, r.Object.Offset); err != nil {
		return nil, err
	}
	var body jsontree.Object
	if auditlog.Unmarshal(text, &body) != nil {
		return nil, nil // What is no object shows nothing.
	}
	return body, nil
}

// Close removes a's temporary files.
func (a *Analyzer) Close() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.isDone = true
	return errors.Join(a.events.Close(), a.bodies.Close())
}
