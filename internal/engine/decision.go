package engine

import (
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/noise"
	"github.com/statusquo/statusquo/internal/patch"
)

// A Decision says what becomes of one write.
type Decision struct {
	Request *Request
	Outcome Outcome
	Reason  Reason
	// Answer is set for a skip. The adapter returns a copy of it in place of the response.
	// It is the source's own object, unless the write is deferred.
	Answer Object
	// Body, unless it is nil, is to be sent in place of the request's own.
	Body *patch.Patch
	// Paths, unless it is nil, lists the paths that differ. Only the debug log calls it.
	Paths func() []string
	// Noise is what a write to status changes that may be noise, and News is the rest.
	Noise []noise.Difference
	News  []fieldpath.Path
	// Before and After are what was compared to find those. They must not be changed.
	Before, After jsontree.Object
	// Effect is set by [Decision.Record]. It stays empty for a dry run, and if an adapter
	// further down has recorded the write.
	Effect Effect

	// Covered is set if the options ask for such writes to be judged. Judged is set if
	// the engine could read this one, so that no adapter further down decides again.
	Covered, Judged bool
	// Untouched is set if a judged write must go out with the caller's own content.
	Untouched bool

	engine  *Engine
	options Options
	// rules is set for a covered write to status.
	rules *noise.Rules
	write *ledger.Write

	// offered is the source's copy, or nil. isTrusted is set if it passed the first step.
	offered   *snapshot
	isTrusted bool
	// unreadable is set if the adapter had no way to read the object.
	unreadable bool
	// cuts counts how often the server has refused the write for its size.
	cuts int

	// seenVersion is the resourceVersion of the caller's object, and requiredVersion is the
	// request's precondition. They are noted before the response replaces that object.
	seenVersion, requiredVersion string
	// notify is set while the write is in flight.
	notify func(ledger.Outcome)
	// err is the error that the write ended in.
	err error
}

// An Outcome is a metric's label.
type Outcome string

// The outcomes. A write that would be skipped, in observe mode, is sent.
const (
	Sent      Outcome = "sent"
	Skipped   Outcome = "skipped"
	WouldSkip Outcome = "would_skip"
)

// An Effect is what a write that was sent did to its object. It is a metric's label.
type Effect string

// The effects. It is not known if nothing tells the resourceVersion before the write.
const (
	EffectChanged   Effect = "changed"
	EffectUnchanged Effect = "unchanged"
	EffectFailed    Effect = "failed"
	EffectUnknown   Effect = "unknown"
)

// A Reason says why a write was sent or skipped. It is a metric's label, and
// every [ledger.Doubt] is one too.
type Reason string

// Reasons to skip. A write that is skipped for noise is deferred.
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
	Late          Reason = "late"
	PassedThrough Reason = "passed_through"
	Unreadable    Reason = "kind_cannot_be_read"
	NotWatched    Reason = "not_watched"
	NotFound      Reason = "not_found"
	ReadFailed    Reason = "read_failed"
	OtherVersion  Reason = "other_version"
	OtherRoute    Reason = "other_route"
	Misleading    Reason = "misleading_baseline"
	Refresh              = Reason(ledger.RefreshIsDue)
)
