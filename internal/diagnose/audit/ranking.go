package audit

import (
	"cmp"
	"slices"
	"time"
)

// These bound the memory that a log of any length takes.
const (
	maxWriters = 30_000
	// otherClients is the user of the writers that there was no room for.
	otherClients = "(other clients)"
	// listedObjects is how many objects a writer keeps, unless that would make over maxListed in all.
	listedObjects = 100
	maxListed     = 200_000
)

// A ranking holds each writer's totals, and its busiest objects.
type ranking struct {
	writers map[writerKey]*writer
	// listed counts the objects of all writers, of which each keeps perWriter.
	listed    int
	perWriter int
}

type writer struct {
	writerKey
	tally
	errorCodes map[int]int
	// busiest are ranked, and are some of objectCount.
	busiest     []objectTally
	objectCount int
	// skippable counts the requests that the library would not have sent, and pauses adds up the time before each.
	skippable int
	pauses    time.Duration
}

// An objectTally is what one writer did to one object.
type objectTally struct {
	namespace, name string
	tally
}

func newRanking() *ranking {
	return &ranking{writers: map[writerKey]*writer{}, perWriter: listedObjects}
}

func (r *ranking) writerOf(key writerKey) *writer {
	if r.writers[key] == nil && len(r.writers) >= maxWriters {
		key.User = otherClients
		key.ImpersonatedUser = ""
		key.UserAgent = ""
	}
	if r.writers[key] == nil {
		r.writers[key] = &writer{writerKey: key}
	}
	return r.writers[key]
}

// add takes all that w did to one object.
func (r *ranking) add(w *writer, o objectTally) {
	w.add(o.tally)
	w.objectCount++
	rank, _ := slices.BinarySearchFunc(w.busiest, o, func(a, b objectTally) int {
		return cmp.Or(cmp.Compare(b.total(), a.total()), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
	if rank >= r.perWriter {
		return
	}
	if len(w.busiest) == r.perWriter {
		w.busiest = w.busiest[:r.perWriter-1]
	} else {
		r.listed++
	}
	w.busiest = slices.Insert(w.busiest, rank, o)
}

// makeRoom halves the objects that a writer keeps, if there are too many in all.
func (r *ranking) makeRoom() {
	if r.listed <= maxListed || r.perWriter == 1 {
		return
	}
	r.perWriter /= 2
	r.listed = 0
	for _, w := range r.writers {
		w.busiest = slices.Clone(w.busiest[:min(len(w.busiest), r.perWriter)])
		r.listed += len(w.busiest)
	}
}

func (w *writer) addError(code int) {
	if w.errorCodes == nil {
		w.errorCodes = map[int]int{}
	}
	w.errorCodes[code]++
}

func (w *writer) addSkippable(pause time.Duration) {
	w.skippable++
	w.pauses += pause
}
