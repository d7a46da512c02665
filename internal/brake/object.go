package brake

import (
	"context"
	"slices"
	"time"

	"github.com/statusquo/statusquo/internal/ledger"
)

const (
	// maxWrites is how many writes to an object are remembered. The event of an older one counts as someone else's.
	maxWrites = 6
	// maxChanges is how many different echoes a loop may go through.
	maxChanges = 16
)

// An object is what is remembered of one that a request writes. If another request
// writes it, that one starts a new record.
type object struct {
	writer *request
	// lastPass is the ID of the last pass that changed the object, or tried to.
	lastPass uint64
	// passBefore is when the pass before the one that last wrote it began.
	passBefore time.Time
	// hasEchoes is set once the writer's controller has had an echo of the object. Until
	// then any change to it counts as progress.
	hasEchoes bool
	// writes holds the latest by this process, oldest first.
	writes []*write
	// changes holds digests of the different echoes of the current series, oldest first.
	changes []uint32
	// outdated counts the first of changes, which came before the writer last made progress
	// elsewhere. progress is the writer's count of that at the last echo.
	outdated int
	progress uint32
}

// A write is one that this process has sent.
type write struct {
	// version is the response's resourceVersion. In flight it is empty, or that of an
	// event which has come first and is taken for the echo until the response tells.
	version string
	// pass is the ID of the pass that made the write, or 0 if there was none.
	pass     uint64
	isLate   bool
	inFlight bool
	// isJudged is set once a handler has compared the echo, and repeats is the result.
	isJudged, repeats bool
}

// wasLeftAlone reports whether the writer has had a pass that did not write o.
func (o *object) wasLeftAlone() bool { return o.lastPass < o.writer.since }

func (o *object) hasExpired(now time.Time) bool {
	if o.writer.isRunning {
		return false
	}
	return o.wasLeftAlone() || o.writer.hasExpired(now)
}

// changedByOthers ends the series of the object's writer.
func (o *object) changedByOthers() {
	o.forgetEchoes()
	o.writer.startAfresh()
}

func (o *object) forgetEchoes() {
	o.changes = nil
	o.outdated = 0
}

// remember adds an echo to the series, and reports whether it has come before with no progress
// elsewhere since then. So the same steps may be taken for one node after another.
//
// An outdated echo is kept, because it is no progress when it comes again. Otherwise two
// objects in one loop would keep each other's echoes new.
func (o *object) remember(change uint32) (repeats bool) {
	if o.progress != o.writer.progress {
		o.outdated = len(o.changes)
	}
	i := slices.Index(o.changes, change)
	if i < 0 {
		o.writer.progress++
	}
	o.progress = o.writer.progress
	switch {
	case i >= o.outdated:
		return true
	case i >= 0:
		o.changes = slices.Delete(o.changes, i, i+1)
		o.outdated--
	case len(o.changes) == maxChanges:
		o.outdated = max(o.outdated-1, 0)
	}
	o.changes = appendLatest(o.changes, change, maxChanges)
	return false
}

// appendLatest appends, and drops the oldest element if there would be more than limit.
func appendLatest[T any](list []T, element T, limit int) []T {
	if len(list) == limit {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, element)
}

// claim returns the write that an event with this version is the echo of, or nil. An
// echo often comes before its response, so a write in flight takes an unknown version.
func (o *object) claim(version string) *write {
	for _, w := range o.writes {
		if w.version == version {
			return w
		}
	}
	for _, w := range o.writes {
		if w.inFlight && w.version == "" {
			w.version = version
			return w
		}
	}
	return nil
}

func (o *object) versions() []string {
	var versions []string
	for _, w := range o.writes {
		if w.version != "" {
			versions = append(versions, w.version)
		}
	}
	return versions
}

// objectFor returns the record of an object that p is about to write, or nil if there is no room.
func (b *Brake) objectFor(p *Pass, key ledger.Key) *object {
	o := b.objects[key]
	if o != nil && o.writer == p.request {
		if o.wasLeftAlone() {
			o.forgetEchoes()
		}
		return o
	}
	if o != nil {
		o.changedByOthers()
	} else if len(b.objects) >= maxRecords {
		// The write may be progress.
		p.request.startAfresh()
		return nil
	}
	o = &object{writer: p.request}
	b.objects[key] = o
	return o
}

// Skipping notes a write that is not sent now. One that is deferred keeps a series going.
func (b *Brake) Skipping(ctx context.Context, key ledger.Key, deferred bool) {
	id := ledger.ReconcileOf(ctx).ID
	b.mu.Lock()
	defer b.mu.Unlock()

	p := b.passOf(id, key)
	if p == nil {
		b.noteCallback(key)
		return
	}
	if !deferred {
		return
	}
	p.wrote = true
	if o := b.objectFor(p, key); o != nil {
		o.lastPass = p.id
	}
}

// Sending notes a write that is about to be sent. Unless the result is nil, it must be
// called when the write has ended.
func (b *Brake) Sending(ctx context.Context, key ledger.Key) func(ledger.Outcome) {
	id := ledger.ReconcileOf(ctx).ID
	b.mu.Lock()
	defer b.mu.Unlock()

	o := b.objects[key]
	p := b.passOf(id, key)
	if id == 0 && ledger.IsLate(ctx) {
		p = nil // A running pass of the same name is not the one that made it.
	}
	// A deferred write that goes out before its pass has ended is no later than any other.
	w := &write{inFlight: true, isLate: p == nil && ledger.IsLate(ctx)}
	if p != nil {
		p.wrote = true
		w.pass = p.id
		o = b.objectFor(p, key)
	} else if !w.isLate {
		b.noteCallback(key)
	}
	if o == nil {
		return nil
	}
	if p != nil {
		o.passBefore = p.request.began
	}
	o.writes = appendLatest(o.writes, w, maxWrites)
	return func(outcome ledger.Outcome) {
		b.mu.Lock()
		defer b.mu.Unlock()
		o.writeEnded(w, outcome)
	}
}

func (o *object) writeEnded(w *write, outcome ledger.Outcome) {
	isKnownVersion := slices.ContainsFunc(o.writes, func(other *write) bool {
		return !other.inFlight && other.version == outcome.ResourceVersion
	})
	changedNothing := outcome.AlreadyDone || outcome.Unchanged || (isKnownVersion && !outcome.Failed)
	changed := !changedNothing && !outcome.Failed

	claimedWrongEvent := w.version != "" && (!changed || w.version != outcome.ResourceVersion)
	if claimedWrongEvent {
		o.changedByOthers()
		w.isJudged = false
	}
	w.inFlight = false
	w.version = outcome.ResourceVersion
	if !changed {
		o.writes = slices.DeleteFunc(o.writes, func(other *write) bool { return other == w })
	}
	if w.pass == 0 {
		return
	}

	// A write that changes nothing leaves the object alone, which ends its series and frees
	// its record. Without echoes there is no series, and the record is kept: only its
	// versions show that the next such write changes nothing either.
	if !changedNothing || !o.hasEchoes {
		o.lastPass = max(o.lastPass, w.pass)
	}
	if changed && !o.hasEchoes {
		o.writer.progress++
		o.writer.startAfresh()
	}
}
