package ledger

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/jsontree"
)

const (
	// A late write waits waitFactor times the gap between its writer's last two tries. So a
	// controller that retries by itself, even with a doubling backoff, replaces it first.
	waitFactor = 4
	// minWait outlasts the first retries after an error.
	minWait = 3 * time.Second
	// busyWait is how long a late write gives way to another write.
	busyWait = 250 * time.Millisecond
	// A late write that fails is tried for about an hour. Its cluster may be gone for good.
	maxAttempts  = 20
	maxRetryWait = 5 * time.Minute
)

// A LateRequest is a deferred write to status, which can be sent without its caller.
type LateRequest interface {
	// Send sends the request as the write w, which it ends, or finds that it must not be
	// sent. It reports whether to try again later.
	Send(ctx context.Context, w *Write, objectIsMissing bool) (again bool)
	// IsStopped reports whether the manager that it belongs to has stopped.
	IsStopped() bool
}

// A LateWrite is a deferred write that waits for its time. The engine sets the exported
// fields. Once the ledger keeps it, the lock of its shard guards the others.
type LateWrite struct {
	Request LateRequest
	// Status is a digest of the status that it is to replace, and Values of what it changes there.
	Status, Values jsontree.Digest
	// Size is about how many bytes Request takes.
	Size int
	// PassHasReadAgain is set by the ledger once the pass that made it has read the object afterwards.
	PassHasReadAgain atomic.Bool

	record   *record
	writer   *writer
	timer    *time.Timer
	attempts int
	// objectIsMissing is set once a client has found the object gone.
	objectIsMissing bool
}

// isKept is false once the write has succeeded, or has been replaced or given up.
func (late *LateWrite) isKept() bool { return late.writer.late == late }

// lengthenWait never shortens it: the event of a late write starts a try at once, and
// that short gap does not mean that the controller retries by itself.
func (w *writer) lengthenWait() { w.wait = max(w.wait, waitFactor*w.gap, minWait) }

// keep makes late the writer's late write. It waits no longer than longest.
func (l *Ledger) keep(key Key, r *record, w *writer, late *LateWrite, longest time.Duration) {
	w.dropLateWrite()
	w.dropped = 0
	w.lengthenWait()
	late.record = r
	late.writer = w
	late.timer = time.AfterFunc(min(w.wait, longest), func() { l.sendWhenDue(key, late) })
	w.late = late
}

func (w *writer) dropLateWrite() {
	if w.late != nil {
		w.late.timer.Stop()
		w.late = nil
	}
}

// couldNotSend reports whether the writer has asked for the same values before, and
// someone else's write to status got in their way. That may go on for ever.
func (w *writer) couldNotSend(next *LateWrite) bool {
	if w.late != nil {
		return w.late.Values == next.Values && w.late.Status != next.Status
	}
	return w.dropped == next.Values
}

// sendWhenDue runs on the timer's goroutine.
func (l *Ledger) sendWhenDue(key Key, late *LateWrite) {
	s := l.lock(key)
	defer s.Unlock()
	if !late.isKept() {
		return // It was replaced while the timer fired.
	}
	isBusy := slices.ContainsFunc(s.slots[key].writes, func(w *Write) bool { return w.mayBe(late.record.target) })
	if isBusy {
		late.timer.Reset(busyWait)
		return
	}
	l.sendLate(context.Background(), s, key, late)
}

// sendLate makes one attempt. It unlocks s while the request is out.
func (l *Ledger) sendLate(ctx context.Context, s *shard, key Key, late *LateWrite) {
	r := late.record
	w := l.beginLocked(s, key, r.target, true)
	// Others wait for this entry and not for w, which ends before it is known what becomes of late.
	attempt := l.beginLocked(s, key, r.target, true)
	attempt.done = make(chan struct{})
	defer close(attempt.done)
	defer attempt.leaveSlot(s)

	objectIsMissing := late.objectIsMissing
	s.Unlock()
	again := late.Request.Send(ctx, w, objectIsMissing)
	s.Lock()

	if !late.isKept() {
		return
	}
	late.attempts++
	if again && late.attempts < maxAttempts {
		late.timer.Reset(min(time.Second<<(late.attempts-1), maxRetryWait))
		return
	}
	late.writer.dropLateWrite()
	late.writer.dropped = late.Values
	l.recount(key, r)
	if late.objectIsMissing && !r.hasLateWrite() {
		l.dropRecord(s, key, r)
	}
}

// awaitLateWrites waits until no late write to w's object is being sent. It unlocks s meanwhile.
func (w *Write) awaitLateWrites(ctx context.Context, s *shard) {
	for w.isInSlot() && ctx.Err() == nil {
		writes := s.slots[w.key].writes
		i := slices.IndexFunc(writes, func(other *Write) bool { return other.done != nil && other.mayBe(w.target) })
		if i < 0 {
			return
		}
		done := writes[i].done
		s.Unlock()
		select {
		case <-done:
		case <-ctx.Done():
		}
		s.Lock()
	}
}

// Pending returns the late writes to an object. Without a UID, that is the one in w's scope.
func (w *Write) Pending(uid types.UID) (pending []*LateWrite) {
	s := w.ledger.lock(w.key)
	defer s.Unlock()
	if !w.isInSlot() {
		return nil
	}
	for _, r := range s.slots[w.key].records {
		for _, writer := range r.writers {
			if writer.late != nil && r.is(target{uid: uid, scope: w.scope}) {
				pending = append(pending, writer.late)
			}
		}
	}
	return pending
}

// SendFirst sends one of the writes that [Write.Pending] has returned, so that w comes after it.
func (w *Write) SendFirst(ctx context.Context, late *LateWrite) {
	s := w.ledger.lock(w.key)
	defer s.Unlock()
	w.awaitLateWrites(ctx, s)
	if late.isKept() && ctx.Err() == nil {
		w.ledger.sendLate(ctx, s, w.key, late)
	}
}

// DropStopped frees the late writes of managers that have stopped, which would keep them in memory.
func (l *Ledger) DropStopped() {
	l.eachSlot(func(key Key, slot *slot) {
		for _, r := range slot.records {
			for _, w := range r.writers {
				if w.late != nil && w.late.Request.IsStopped() {
					w.dropLateWrite()
					l.recount(key, r)
				}
			}
		}
	})
}
