package ledger

import (
	"context"
	"slices"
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

// A LateWrite is what the ledger keeps of a deferred write.
type LateWrite struct {
	Request LateRequest
	// Status is a digest of the status that it is to replace, and Values of what it changes there.
	Status, Values jsontree.Digest
	// Size is about how many bytes Request takes.
	Size int
}

// A lateWrite is a LateWrite that is waiting. Its shard's lock guards it.
type lateWrite struct {
	LateWrite
	record   *record
	writer   *writer
	timer    *time.Timer
	attempts int
	// objectIsMissing is set once a client has found the object gone.
	objectIsMissing bool
}

// lengthenWait never shortens it: the event of a late write starts a try at once, and
// that short gap does not mean that the controller retries by itself.
func (w *writer) lengthenWait() { w.wait = max(w.wait, waitFactor*w.gap, minWait) }

// keep makes request the writer's late write. It goes out at the deadline at the latest.
func (l *Ledger) keep(key Key, r *record, w *writer, request LateWrite, deadline time.Time) {
	w.dropLateWrite()
	w.dropped = 0
	w.lengthenWait()
	late := &lateWrite{LateWrite: request, record: r, writer: w}
	late.timer = time.AfterFunc(min(w.wait, time.Until(deadline)), func() { l.sendWhenDue(key, late) })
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
func (l *Ledger) sendWhenDue(key Key, late *lateWrite) {
	s := l.lock(key)
	defer s.Unlock()
	if late.writer.late != late {
		return // It was replaced while the timer fired.
	}
	isBusy := slices.ContainsFunc(s.slots[key].writes, func(w *Write) bool {
		return w.mayMeet(late.record.uid, late.record.scope)
	})
	if isBusy {
		late.timer.Reset(busyWait)
		return
	}
	l.sendLate(context.Background(), s, key, late)
}

// sendLate unlocks s while the request is out.
func (l *Ledger) sendLate(ctx context.Context, s *shard, key Key, late *lateWrite) {
	r := late.record
	w := &Write{ledger: l, key: key, scope: r.scope, uid: r.uid, toStatus: true, epoch: l.migrations.current.Load()}
	// Others wait for this entry and not for w, which ends before it is known what becomes of late.
	attempt := &Write{ledger: l, key: key, scope: r.scope, uid: r.uid, done: make(chan struct{})}
	defer attempt.endLocked(s, nil)
	slot := s.slots[key]
	slot.writes = append(slot.writes, w, attempt)
	objectIsMissing := late.objectIsMissing
	s.Unlock()
	again := late.Request.Send(ctx, w, objectIsMissing)
	s.Lock()

	late.attempts++
	writer := late.writer
	switch {
	case writer.late != late: // It has succeeded, or has been replaced.
	case again && late.attempts < maxAttempts:
		late.timer.Reset(min(time.Second<<(late.attempts-1), maxRetryWait))
	case late.objectIsMissing:
		writer.dropLateWrite()
		l.drop(s, key, func(r *record) bool { return r == late.record && !r.hasLateWrite() })
	default:
		writer.dropLateWrite()
		writer.dropped = late.Values
		l.resize(s, key, late.record)
	}
}

// SendFirst sends the chosen late writes to an object now, so that w comes after them.
// Without a UID, the object is the one in w's scope.
func (w *Write) SendFirst(ctx context.Context, uid types.UID, chosen func(LateRequest) bool) {
	l := w.ledger
	for _, late := range w.lateWrites(uid) {
		if !chosen(late.Request) {
			continue
		}
		s := l.lock(w.key)
		if !w.ended {
			w.awaitLateWrites(ctx, s, s.slots[w.key])
		}
		if late.writer.late == late && ctx.Err() == nil {
			l.sendLate(ctx, s, w.key, late)
		}
		s.Unlock()
	}
}

// Pending returns the late writes to an object. The UID is as for [Write.SendFirst].
func (w *Write) Pending(uid types.UID) (requests []LateRequest) {
	for _, late := range w.lateWrites(uid) {
		requests = append(requests, late.Request)
	}
	return requests
}

func (w *Write) lateWrites(uid types.UID) (found []*lateWrite) {
	s := w.ledger.lock(w.key)
	defer s.Unlock()
	for _, r := range w.recordsFor(s, uid) {
		for _, writer := range r.writers {
			if writer.late != nil {
				found = append(found, writer.late)
			}
		}
	}
	return found
}

// recordsFor returns the records that a request with this UID, or with none, may be about.
func (w *Write) recordsFor(s *shard, uid types.UID) (found []*record) {
	if w.wide || w.ended {
		return nil
	}
	for _, r := range s.slots[w.key].records {
		byUID := uid != "" && r.uid == uid
		byScope := uid == "" && r.scope == w.scope
		if byUID || byScope {
			found = append(found, r)
		}
	}
	return found
}

// DropStopped frees the late writes of managers that have stopped, which would keep them in memory.
func (l *Ledger) DropStopped() {
	l.eachSlot(func(_ Key, slot *slot) {
		for _, r := range slot.records {
			for _, w := range r.writers {
				if w.late != nil && w.late.Request.IsStopped() {
					r.size -= w.late.Size
					l.bytes.Add(-int64(w.late.Size))
					w.dropLateWrite()
				}
			}
		}
	})
}

// A renewal says which resourceVersions only late writes have outdated. A controller
// that holds one of them has missed nothing but its own values.
type renewal struct {
	guards  []string
	current string
}

// then returns r after a late write that moved the object from guard to version.
func (r *renewal) then(guard, version string) *renewal {
	const maxGuards = 8
	if guard == version {
		return r
	}
	next := &renewal{guards: []string{guard}, current: version}
	if r != nil && r.current == guard {
		next.guards = append(next.guards, r.guards[:min(len(r.guards), maxGuards-1)]...)
	}
	return next
}

// Renewed returns the resourceVersion to send in place of one that only late writes
// have outdated. It returns any other as it is.
func (w *Write) Renewed(uid types.UID, version string) string {
	s := w.ledger.lock(w.key)
	defer s.Unlock()
	if w.wide || w.ended {
		return version
	}
	// A patch may have no UID. The same name at the same version is then evidence enough.
	for _, r := range s.slots[w.key].records {
		mayBeTheObject := r.mayBeIn(w.scope) && !r.scope.isOtherServerThan(w.scope)
		if uid != "" {
			mayBeTheObject = r.uid == uid
		}
		if mayBeTheObject && r.renewal != nil && slices.Contains(r.renewal.guards, version) {
			return r.renewal.current
		}
	}
	return version
}
