package brake

import (
	"hash/maphash"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/brake/pace"
	"github.com/statusquo/statusquo/internal/ledger"
)

// How long a request is remembered after its last pass. One that wrote may get its next
// pass only after a long queue of others, or after a late write.
const (
	rememberReader = time.Minute
	rememberWriter = 20 * time.Minute
)

type requestKey struct {
	controller *Controller
	name       types.NamespacedName
}

// A requestDigest stands for a requestKey in a fifth of the room.
type requestDigest uint64

func (k requestKey) digest() requestDigest { return requestDigest(maphash.Comparable(seed, k)) }

// A request is what is remembered from one of its passes to the next.
type request struct {
	requestKey

	// ended is when the last pass did.
	ended  time.Time
	timers timers
	// retries counts the passes in a row that asked for a retry, since the last news.
	retries   int
	isRunning bool
	// wasTurnedAway is set if a rate limiter in front of the reconciler answered the last pass.
	wasTurnedAway bool

	// The next fields describe the last pass that was not turned away.
	read bool
	// sinceWrite counts the passes since one wrote, up to writesWithin. It is 0 if that pass did.
	sinceWrite uint8
	began      time.Time
	topics     []topic
	// since is that pass's ID. An object that no pass has written since then has been left alone.
	since uint64

	// progress counts the new echoes of the request's objects, and its changes to objects without echoes.
	progress uint32

	echoes  echoes
	unasked unasked
	rate    pace.Bucket

	// change is the latest echo. It is kept, for the log, only if the request may be in a loop.
	change *change
	report *report
}

// A cause is what started a pass, as far as the brake can tell.
type cause uint8

const (
	byNothing cause = iota
	byNews
	byHeldEcho
	byTimer
	// byOlderTimer is a timer of a pass before the last. Only some work queues keep those.
	byOlderTimer
	byRetry
)

// causeOfPass returns the cause of a pass that would begin now.
func (r *request) causeOfPass(now time.Time) cause {
	switch {
	case slices.ContainsFunc(r.topics, r.hasHeardOf):
		return byNews
	case r.echoes.wereJustDelivered(now):
		return byHeldEcho
	case isDue(r.timers.latest, now):
		return byTimer
	case r.retries > 0:
		return byRetry
	case isDue(r.timers.earliest, now):
		return byOlderTimer
	default:
		return byNothing
	}
}

// isOnSchedule reports whether a pass that begins now is the controller's own poll. The
// passes before it have then come to an end by themselves.
func (r *request) isOnSchedule(now time.Time) bool {
	wasDelayed := r.isDelayed() || r.echoes.wereJustDelivered(now)
	return isDue(r.timers.latest, now) && !r.wasTurnedAway && !wasDelayed
}

// isDelayed reports whether the first or the second rule is delaying a pass.
func (r *request) isDelayed() bool { return len(r.echoes.held) > 0 || r.unasked.isWaiting }

// startAfresh ends the series of the first two rules.
func (r *request) startAfresh() {
	r.echoes.startAfresh()
	r.unasked.startAfresh()
}

func (r *request) hasExpired(now time.Time) bool {
	if r.isRunning || r.isDelayed() || r.report != nil {
		return false
	}
	// A callback that takes under MaxDelay may continue a series of unasked passes.
	remember := max(rememberReader, r.controller.limits().MaxDelay)
	if r.sinceWrite == 0 {
		remember = max(remember, rememberWriter)
	}
	return now.Sub(r.ended) > remember
}

// subject returns the key of the object that r names.
func (r *request) subject() ledger.Key {
	return ledger.Key{Resource: r.controller.subject, Namespace: r.name.Namespace, Name: r.name.Name}
}

func nameOf(key ledger.Key) types.NamespacedName {
	return types.NamespacedName{Namespace: key.Namespace, Name: key.Name}
}
