// Package gate is the client that every wrapper is made of. It enters each
// write in the ledger, finds a baseline that can be trusted, asks a [Policy]
// whether the write would change anything, and then skips or sends it.
//
// Policies only compare. All that makes a skip safe is here and in the ledger.
package gate

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/ownership"
)

// DefaultRefresh is how long skips last, unless an option says otherwise.
const DefaultRefresh = 15 * time.Minute

// A Verb is a kind of write that can be judged.
type Verb uint8

// The verbs. The zero Verb is any other write.
const (
	Update Verb = iota + 1
	MergePatch
	// Apply is a server-side apply, by either of the client's two methods.
	Apply
)

// A Request is a write that can be judged.
type Request struct {
	Verb Verb
	GVK  schema.GroupVersionKind
	// Object is the caller's, and receives the answer.
	Object client.Object
	// Body is the patch, or for an update the object less its managedFields.
	Body jsontree.Object
	// Applier is set for an apply.
	Applier ownership.Applier
	// Route tells apart the applies, and the clients, that must not vouch for each other.
	Route ledger.MemoKey
	// Insisted is set, before [Case.Outgoing], for a write that is forced or
	// refreshes. Nothing that it says may be held back.
	Insisted bool
}

// A Policy judges the writes to objects, or to their status.
type Policy interface {
	// Terms returns false if such writes are to pass untouched.
	Terms(kind schema.GroupKind, verb Verb) (Terms, bool)
	// Open returns nil if this write is to pass untouched.
	Open(*Request) Case
}

// Terms are the settings that the gate itself carries out.
type Terms struct {
	Refresh     time.Duration
	ObserveOnly bool
	// TrustFor is how long the last answer stands in for an unreadable object.
	TrustFor time.Duration
}

// A Case is one write before a policy.
type Case interface {
	// MemoKey says which earlier write this one replaces.
	MemoKey() ledger.MemoKey
	// Judge is asked only if there is a baseline, and no doubt about it.
	Judge(*Baseline) Verdict
	// Outgoing returns the body to send, or nil for the caller's own.
	// stored is nil unless it is known to be what the write will land on.
	Outgoing(stored *Snapshot) jsontree.Object
	// Learn returns what to remember of the answer. stored is as for Outgoing.
	Learn(stored *Snapshot, answer *Snapshot) Lesson
}

// A Baseline is a copy of the object that is no older than this process's last
// write to it, and matches the request's UID and resourceVersion.
type Baseline struct {
	*Snapshot
	ledger.Knowledge
}

// Answered reports whether the baseline is at the version of the answer to the
// last write of this shape.
func (b *Baseline) Answered() bool { return b.Memo.ResourceVersion == b.Version }

// A Verdict is a policy's answer.
type Verdict struct {
	Skip   bool
	Reason Reason
	// Confirmed and Defers are those of [ledger.Terms].
	Confirmed, Defers bool
	// Paths lists what changed, if that is known. Only the debug log calls it.
	Paths func() []string
}

// A Lesson is what a policy keeps of an answer.
type Lesson struct {
	Memo      ledger.Memo
	Heartbeat bool
}

// A Reason says why a write was sent or skipped. It is a metric's label, and
// every [ledger.Doubt] is one too.
type Reason string

// Reasons to skip.
const (
	Unchanged  Reason = "unchanged"
	OnlyNoise  Reason = "noise"
	Remembered Reason = "remembered"
)

// Reasons to send.
const (
	Changed       Reason = "changed"
	Heartbeat     Reason = "heartbeat"
	Drifted       Reason = "drifted"
	Unproven      Reason = "unproven"
	Forced        Reason = "forced"
	PassedThrough Reason = "passed_through"
	Unreadable    Reason = "kind_cannot_be_read"
	NotFound      Reason = "not_found"
	ReadFailed    Reason = "read_failed"
	OtherVersion  Reason = "other_version"
	Misleading    Reason = "misleading_baseline"
)
