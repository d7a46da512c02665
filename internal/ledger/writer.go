package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/noise"
)

// A WriterID tells apart those who write the status of one object. Controllers of one
// process often share a field manager, and one's write must not replace the other's.
type WriterID struct {
	Manager    string
	Controller uint64
}

// A writer is what one [WriterID] has done to the status of one object.
type writer struct {
	id WriterID
	// runs is nil unless its tries keep changing something that may be noise.
	runs *noise.Runs

	// triedIn is the ID of the pass that made its latest try, and triedAt is when.
	triedIn uint64
	triedAt instant
	// readIn is the latest pass of its controller to have read the object since then.
	readIn uint64
	// sentAt is when its latest write went out. sentLate is set if that was a late
	// write, and it has not tried since.
	sentAt   instant
	sentLate bool

	// skippingSince is the first skip since sentAt that a stalled watch could have caused.
	skippingSince instant
	// deferringSince is when it first asked for a value that is still not stored.
	deferringSince instant
	// gap is the time between its last two tries.
	gap time.Duration
	// wait is how long its late write waits. It is 0 until one is deferred in this run.
	wait time.Duration
	late *LateWrite
	// dropped is a digest of the values of a late write that could not be sent.
	dropped jsontree.Digest
}

// maxWriters bounds a record. The writes of further writers are sent.
const maxWriters = 32

// ensureWriter returns the writer with this ID, which it makes if need be. It is nil if there is no room.
func (r *record) ensureWriter(id WriterID) *writer {
	if i := slices.IndexFunc(r.writers, func(w *writer) bool { return w.id == id }); i >= 0 {
		return r.writers[i]
	}
	if len(r.writers) == maxWriters {
		return nil
	}
	w := &writer{id: id}
	r.writers = append(r.writers, w)
	return w
}

// noteRead notes that a pass has read the object.
func (w *writer) noteRead(pass Reconcile) {
	switch {
	case pass.Controller == 0 || pass.Controller != w.id.Controller:
	case pass.ID != w.triedIn:
		w.endRunIfIdle(pass)
		w.readIn = pass.ID
	case w.late != nil:
		w.late.PassHasReadAgain.Store(true)
	}
}

// endRunIfIdle ends the run if a pass before the current one has read the object and has not
// written it. A controller that is in a loop makes no such pass.
func (w *writer) endRunIfIdle(current Reconcile) {
	if w.readIn == 0 || w.readIn == current.ID {
		return
	}
	if w.runs != nil {
		w.runs.End()
	}
	w.wait = 0
}

// noteTry does nothing for a further write of the same pass.
func (w *writer) noteTry(pass Reconcile) {
	if pass.ID != 0 && pass.ID == w.triedIn {
		return
	}
	w.endRunIfIdle(pass)
	if w.triedAt != 0 {
		w.gap = w.triedAt.age()
	}
	if w.wait > 0 {
		w.lengthenWait()
	}
	w.triedIn = pass.ID
	w.triedAt = currentInstant()
	w.readIn = 0
}

// A Try is one write to status, beside the status that it would replace.
type Try struct {
	Writer WriterID
	Pass   Reconcile
	Rules  *noise.Rules
	// Stored and Wanted are what the write would change, before and after.
	Stored, Wanted jsontree.Object
}

// Try adds a write to o to its writer's run, and returns what that makes of it.
func (w *Write) Try(o Object, try Try) (verdict noise.Verdict) {
	w.ledger.edit(o, func(r *record) {
		if writer := r.ensureWriter(try.Writer); writer != nil {
			// A controller may have copied either version into status.
			versions := []string{o.ResourceVersion, cmp.Or(r.resourceVersion, o.ResourceVersion)}
			verdict = writer.try(try, versions)
		}
	})
	return verdict
}

func (w *writer) try(try Try, versions []string) noise.Verdict {
	w.noteTry(try.Pass)
	if w.runs == nil {
		w.runs = &noise.Runs{}
	}
	verdict := w.runs.Observe(try.Rules, noise.Try{
		Stored:         try.Stored,
		Wanted:         try.Wanted,
		Versions:       versions,
		Now:            time.Now(),
		Pass:           try.Pass.ID,
		LastSent:       w.sentAt.time(),
		AfterLateWrite: w.sentLate,
	})
	w.sentLate = false
	if w.runs.Size() == 0 {
		w.runs = nil
	}
	if len(verdict.News) > 0 {
		w.wait = 0
	}
	return verdict
}

// SentStatus describes a write to status that has succeeded.
type SentStatus struct {
	Writer WriterID
	Pass   Reconcile
	// WasTried is set if [Write.Try] has had the write.
	WasTried bool
	// HadOnlyNews is set if it left all noise as it was stored, so that what was deferred still is.
	HadOnlyNews bool
	// Guard is the resourceVersion that a late write carried. It is empty for any other.
	Guard string
}

func (r *record) noteSentStatus(sent SentStatus, version string) {
	r.wroteStatus = true
	w := r.ensureWriter(sent.Writer)
	if w == nil {
		return
	}
	isLate := sent.Guard != ""
	if isLate {
		r.renewal = r.renewal.then(sent.Guard, version)
	} else if !sent.WasTried {
		w.noteTry(sent.Pass)
	}
	w.dropLateWrite()
	w.dropped = 0
	w.sentAt = currentInstant()
	w.sentLate = isLate
	w.skippingSince = 0
	if !sent.HadOnlyNews {
		w.deferringSince = 0
	}
}
