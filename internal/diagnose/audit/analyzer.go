package audit

import (
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// These bound the memory that a log of any length takes.
const (
	maxObjects = 60_000
	maxWriters = 30_000
	// otherClients is the user of the writers that there was no room for.
	otherClients = "(other clients)"
)

// longestRotation is the most time between two files that still continue each other.
const longestRotation = time.Minute

// An Analyzer counts write requests by writer and object. It is safe for concurrent use.
type Analyzer struct {
	mu      sync.Mutex
	stages  stages
	writers map[writerKey]*writer
	objects map[ledger.Key]*object
	// tracker diagnoses the objects in the bodies.
	tracker *diagnose.Tracker

	// first and last are the times of all events, those of reads included.
	first, last time.Time
	// uncovered is the time between files, of which nothing is known. Rates leave it out.
	uncovered time.Duration
	requests  int
	hasBodies bool
	// pruned is set once an object had to be forgotten.
	pruned bool
}

// A writerKey is one client's use of one verb on one resource.
type writerKey struct {
	user, impersonatedUser, userAgent string
	verb                              string
	dryRun                            bool
	resource                          schema.GroupResource
	subresource                       string
}

type writer struct {
	writerKey
	tally
	errorCodes map[int]int
}

type object struct {
	requests int
	shares   []share
	state    objectState
}

// A share is what one writer did to one object.
type share struct {
	writer *writer
	tally
	// lastBody is the digest of the writer's last successful request, or 0.
	lastBody jsontree.Digest
}

// NewAnalyzer returns an Analyzer that has seen nothing.
func NewAnalyzer() *Analyzer {
	return &Analyzer{writers: map[writerKey]*writer{}, objects: map[ledger.Key]*object{}, tracker: diagnose.NewTracker()}
}

// Observe takes the log's next event. It may change the event, and keep it.
func (a *Analyzer) Observe(e *Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	// Not the time of the request: a watch that ends now began long before the log did.
	if at := e.time(); !at.IsZero() {
		if gap := at.Sub(a.last); e.followsGap && !a.last.IsZero() && gap > longestRotation {
			a.uncovered += gap
		}
		if a.first.IsZero() || at.Before(a.first) {
			a.first = at
		}
		if at.After(a.last) {
			a.last = at
		}
	}
	if e.isWrite() {
		a.stages.add(e, a.count)
	}
}

// Requests returns how many write requests a has counted.
func (a *Analyzer) Requests() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.requests
}

func (a *Analyzer) count(e *Event) {
	w, o := a.writerOf(e), a.objectOf(e.key())
	s := o.shareOf(w)
	a.hasBodies = a.hasBodies || len(e.RequestObject)+len(e.ResponseObject) > 0

	result := unknown
	switch code := e.ResponseStatus.Code; {
	case code == http.StatusConflict:
		result = conflict
	case code >= http.StatusBadRequest:
		result = failed
		if w.errorCodes == nil {
			w.errorCodes = map[int]int{}
		}
		w.errorCodes[code]++
	case e.isLastStage() && !w.dryRun:
		result = a.resultOf(e, o, s)
	}
	a.requests++
	o.requests++
	w.tally[result]++
	s.tally[result]++
}

func (a *Analyzer) writerOf(e *Event) *writer {
	key := writerKey{
		user: e.User.Username, impersonatedUser: e.ImpersonatedUser.Username, userAgent: e.UserAgent,
		verb: e.Verb, dryRun: e.isDryRun(), resource: e.key().Resource, subresource: e.ObjectRef.Subresource,
	}
	if a.writers[key] == nil && len(a.writers) >= maxWriters {
		key.user, key.impersonatedUser, key.userAgent = otherClients, "", ""
	}
	if a.writers[key] == nil {
		a.writers[key] = &writer{writerKey: key}
	}
	return a.writers[key]
}

func (a *Analyzer) objectOf(key ledger.Key) *object {
	o := a.objects[key]
	if o == nil {
		if len(a.objects) >= maxObjects {
			a.prune()
		}
		o = &object{}
		a.objects[key] = o
	}
	return o
}

// prune forgets the quarter of the objects with the fewest requests. As a rule
// these are Events and Pods, which are written a few times under a new name.
func (a *Analyzer) prune() {
	var counts []int
	for o := range maps.Values(a.objects) {
		counts = append(counts, o.requests)
	}
	slices.Sort(counts)
	left := len(counts) / 4
	most := counts[left]
	// Of the objects with exactly that count, only some need go.
	fewer, _ := slices.BinarySearch(counts, most)
	left -= fewer
	for key, o := range a.objects {
		if o.requests == most {
			left--
		}
		if o.requests < most || o.requests == most && left >= 0 {
			if o.state.trackedAs != nil {
				a.tracker.Forget(*o.state.trackedAs)
			}
			delete(a.objects, key)
		}
	}
	a.pruned = true
}

func (o *object) shareOf(w *writer) *share {
	i := slices.IndexFunc(o.shares, func(s share) bool { return s.writer == w })
	if i < 0 {
		i, o.shares = len(o.shares), append(o.shares, share{writer: w})
	}
	return &o.shares[i]
}
