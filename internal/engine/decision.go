package engine

import (
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// A Decision says what becomes of one write.
type Decision struct {
	Outcome Outcome
	Reason  Reason
	// Stored is set for a skip. The adapter returns a copy of it in place of the response.
	Stored Object
	// Body, unless it is nil, is to be sent in place of the request's own.
	Body jsontree.Object
	// Paths, unless it is nil, lists the paths that differ. Only the debug log calls it.
	Paths func() []string
	// Noise is like Paths for a skip. It says what was taken for noise in each message.
	Noise func() []string

	// Covered is set if the options ask for such writes to be judged. Judged is set if
	// the engine could read this one, so that no adapter further down decides again.
	Covered, Judged bool
	// Untouched is set if a judged write must go out byte for byte.
	Untouched bool

	ledger  *ledger.Ledger
	req     *Request
	options Options
	judge   judge
	// baseline is the copy that the write most likely lands on, or nil. Only a
	// request with a resourceVersion is sure to.
	baseline *storedObject
	// seenVersion is the resourceVersion of the caller's object, before the response replaces it.
	seenVersion string
	// unreadable is set if the adapter had no way to read the object.
	unreadable bool
	// write and notify are set while the write is in flight.
	write  *ledger.Write
	notify func(ledger.Outcome)
}

// An Outcome is a metric's label.
type Outcome string

// The outcomes. A write that would be skipped, in observe mode, is sent.
const (
	Sent      Outcome = "sent"
	Skipped   Outcome = "skipped"
	WouldSkip Outcome = "would_skip"
)

// A Reason says why a write was sent or skipped. It is a metric's label, and
// every [ledger.Doubt] is one too.
type Reason string

// Reasons to skip.
const (
	Unchanged  Reason = "unchanged"
	OnlyNoise  Reason = "noise"
	Learnt     Reason = "learnt_noise"
	Remembered Reason = "remembered"
)

// Reasons to send. docs/metrics.md says what each means.
const (
	Changed       Reason = "changed"
	Drifted       Reason = "drifted"
	Unproven      Reason = "unproven"
	Forced        Reason = "forced"
	Touch         Reason = "touch"
	Lock          Reason = "lock"
	PassedThrough Reason = "passed_through"
	Unreadable    Reason = "kind_cannot_be_read"
	NotWatched    Reason = "not_watched"
	NotFound      Reason = "not_found"
	ReadFailed    Reason = "read_failed"
	OtherVersion  Reason = "other_version"
	Misleading    Reason = "misleading_baseline"
	Heartbeat            = Reason(ledger.HeartbeatIsDue)
	Refresh              = Reason(ledger.RefreshIsDue)
)

// A judge compares one sort of write with the stored object. It holds none of the
// checks that make a skip safe: those are the same for all, and come before and after.
type judge interface {
	// key says which earlier write this one repeats or replaces. stored may be nil.
	key(stored *snapshot) ledger.RequestKey
	compare(stored *storedObject) comparison
	// rewrite returns the body to send, or nil for the caller's own. stored may be nil.
	rewrite(stored *storedObject) jsontree.Object
	// remember adds to entry what the next write needs to know of this one.
	remember(entry *ledger.Response, stored *storedObject, response *response)
}

// A comparison is a judge's result.
type comparison struct {
	skip   bool
	reason Reason
	// write describes a skip. The engine adds its key and its refresh period.
	write        ledger.SkippedWrite
	paths, noise func() []string
}
