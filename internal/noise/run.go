package noise

import (
	"slices"
	"time"

	"github.com/statusquo/statusquo/internal/jsontree"
)

const (
	// triesForB and triesForC are the tries of a run from which those classes may wait.
	triesForB = 3
	triesForC = 5
	// maxStay is the try on which even a value from a pool is sent, if it has been there on all of them.
	maxStay = 8
	// presentFor is how long a clock with whole seconds may seem to stand still, as passes differ in length.
	presentFor = 1500 * time.Millisecond
	// minReadBackGap is the shortest gap between tries that may be a controller's own backoff.
	minReadBackGap = 2 * time.Second
)

// A shortDigest is enough to tell apart the few values of one run.
type shortDigest uint32

func short(d jsontree.Digest) shortDigest { return shortDigest(d) } //nolint:gosec // It is meant to lose bits.

// A kind says what it means when a value stays or comes back.
type kind uint8

const (
	// A plain value that stays is news, and shows that the place is no longer changing.
	plain kind = iota
	// A clock may show the same value because the second is not over.
	clock
	// A random value never comes back. One that does names a thing.
	random
	// A pooled value is one of so few that it may stay by chance. A new one is still sent then, but its run goes on.
	pooled
	// An arbitrary value is an order that means nothing. Not even a new one is sent for staying once.
	arbitrary
)

func kindOf(d Difference) kind {
	switch {
	case d.IsTime():
		return clock
	case d.isID:
		return random
	case d.Shape == Order && d.Class == ClassB:
		return arbitrary
	case d.Shape == Order || d.Shape == Address:
		return pooled
	default:
		return plain
	}
}

// A run is a series of tries that change one place.
type run struct {
	field jsontree.Digest
	// changedAt is when value first came, in Unix nanoseconds.
	changedAt int64
	// gapAtDeferral is the gap before the try that first deferred a time, until the next try.
	gapAtDeferral time.Duration
	within        shortDigest
	// value is that of the latest try, and stored is the one that it was compared with.
	value, stored shortDigest
	// shown holds the latest distinct values, the newest first.
	shown [8]shortDigest
	// changes counts the tries that changed the value, and stay those that have had the present one.
	changes, stay uint8

	// class and kind are those of the latest difference.
	class Class
	kind  kind
	// isNew is set if the run had not shown value before, and hasStayed once value is to be sent for staying.
	isNew, hasStayed bool
	// isInTry is set if a write of the current try differed here, and hasCounted if one changed the value.
	isInTry, hasCounted bool
	// isDeferred is set while value is not the stored one, and wasDeferred if any has been deferred.
	isDeferred, wasDeferred bool
	// isReadBack is set for a time that the controller goes by.
	isReadBack bool
}

func newRun(d Difference) run {
	ru := run{field: d.field, within: short(d.within), value: short(d.from)}
	ru.shown[0] = ru.value
	return ru
}

// show notes that a write differs from the stored object at the run's place.
func (ru *run) show(d Difference, now time.Time) {
	ru.stored = short(d.from)
	ru.class = d.Class
	ru.kind = kindOf(d)
	isFirst := ru.stay == 0
	switch {
	case isFirst:
		ru.change(short(d.to), now)
	case short(d.to) != ru.value:
		isCursor := ru.value == ru.stored && d.IsCursor(time.Unix(0, ru.changedAt), now)
		ru.change(short(d.to), now)
		if isCursor {
			ru.changes = 0
		}
	case !ru.isInTry:
		ru.repeat(now)
	}
	ru.isInTry = true
}

// change notes that the place has another value than in the last write.
func (ru *run) change(value shortDigest, now time.Time) {
	followsStoredValue := !ru.isDeferred && !ru.hasCounted && ru.isRecent(now)
	if ru.isReadBack && followsStoredValue {
		// The last time was stored, and the controller did not wait. It was only slow when it seemed to.
		ru.isReadBack = false
		ru.wasDeferred = false
	}
	ru.value = value
	ru.changedAt = now.UnixNano()
	ru.stay = 1
	ru.hasStayed = false
	ru.isNew = !slices.Contains(ru.shown[:], value)
	if ru.isNew {
		copy(ru.shown[1:], ru.shown[:])
		ru.shown[0] = value
	}
	switch {
	case ru.kind == random && !ru.isNew:
		ru.changes = 0 // An id that comes back is not random, but names a thing.
	case !ru.hasCounted:
		ru.changes = min(ru.changes+1, triesForC)
	}
	ru.hasCounted = true
}

// repeat notes that the value has stayed for another try.
func (ru *run) repeat(now time.Time) {
	if ru.kind == clock && ru.isRecent(now) {
		return
	}
	ru.stay = min(ru.stay+1, maxStay)
	isNewsIfItStays := ru.isNew && ru.kind != arbitrary
	ru.hasStayed = isNewsIfItStays || ru.stay == maxStay
}

// isRecent reports whether the value came so lately that a clock may still show it.
func (ru *run) isRecent(now time.Time) bool { return now.Sub(time.Unix(0, ru.changedAt)) < presentFor }

// hasEnded reports whether the place has stopped changing, so that the run can be forgotten.
func (ru *run) hasEnded() bool {
	staysByChance := ru.kind == pooled || ru.kind == arbitrary
	return ru.hasStayed && !staysByChance && !ru.isReadBack
}

// mayWait reports whether the difference that was last shown may be deferred. isQuick says that
// the tries are close enough for class B, and followsWrite that the last write is for class C.
func (ru *run) mayWait(isQuick, followsWrite bool) bool {
	switch {
	case ru.hasStayed || ru.isReadBack:
		return false
	case ru.class == ClassB:
		return ru.changes >= triesForB && isQuick
	case ru.class == ClassC:
		return ru.changes >= triesForC && followsWrite
	default:
		return true
	}
}

// noteVerdict notes what became of a write of the current try, which came gap after the previous try.
func (ru *run) noteVerdict(deferred bool, gap time.Duration) {
	if !ru.isInTry {
		return
	}
	ru.isDeferred = deferred
	if !deferred || ru.wasDeferred {
		return
	}
	ru.wasDeferred = true
	mayBeTimer := ru.kind == clock && ru.class != ClassC
	if mayBeTimer && gap >= minReadBackGap {
		ru.gapAtDeferral = gap
	}
}

// closeTry ends the try that began at triedAt. The next one comes gap later.
func (ru *run) closeTry(triedAt time.Time, gap time.Duration, afterLateWrite bool) {
	switch {
	case ru.isInTry:
		// show has noted its value.
	case ru.isDeferred:
		// The try went back from the deferred value to the stored one.
		ru.change(ru.stored, triedAt)
		ru.isDeferred = false
	default:
		ru.repeat(triedAt)
	}
	if gap < ru.gapAtDeferral/2 {
		// The controller stopped waiting as soon as its time was not stored.
		ru.isReadBack = true
	}
	if afterLateWrite {
		ru.isDeferred = false
	}
	ru.gapAtDeferral = 0
	ru.isInTry = false
	ru.hasCounted = false
}
