package statuswriter

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/gate"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/normalize"
	"github.com/statusquo/statusquo/internal/perkind"
	"github.com/statusquo/statusquo/internal/rollout"
)

type policy struct {
	settings perkind.Settings[settings]
	mode     rollout.Mode
}

func newPolicy(mode rollout.Mode, opts []Option) policy { return policy{resolve(opts), mode} }

func (p policy) Terms(kind schema.GroupKind, _ gate.Verb) (gate.Terms, bool) {
	terms := p.settings.For(kind).terms
	terms.ObserveOnly = terms.ObserveOnly || p.mode == rollout.Observe
	return terms, true
}

func (p policy) Open(req *gate.Request) gate.Case {
	w := &write{Request: req, settings: p.settings.For(req.GVK.GroupKind()), intent: writable(req.Body)}
	switch {
	case req.Verb == gate.Apply:
		return application{w}
	case req.Verb == gate.Update && req.Object.GetResourceVersion() == "":
		return nil
	default:
		return replacement{w}
	}
}

// A write is what updates, merge patches and applies of status have in common.
type write struct {
	*gate.Request
	*settings
	// intent is the part of the body that counts.
	intent jsontree.Object

	// Judging, sending and learning ask for the same things, so these are kept.
	essence *normalize.Normalized
	hashed  jsontree.Digest
	draft   *draft
}

// A draft is the body to send over one stored object.
type draft struct {
	stored *gate.Snapshot
	// body is nil if the caller's own will do.
	body jsontree.Object
}

func (w *write) intentEssence() normalize.Normalized {
	if w.essence == nil {
		essence := w.rules.Normalize(w.intent)
		w.essence = &essence
	}
	return *w.essence
}

func (w *write) intentDigest() jsontree.Digest {
	if w.hashed == 0 {
		w.hashed = jsontree.Hash(w.intentEssence().Tree)
	}
	return w.hashed
}

func (w *write) Outgoing(stored *gate.Snapshot) jsontree.Object {
	if w.draft != nil && w.draft.stored == stored && !w.Insisted {
		return w.draft.body
	}
	rules := w.rules
	rules.KeepRepeats = w.Insisted
	w.draft = &draft{stored: stored}
	if body, changed := rules.ForStorage(w.Body, treeOf(stored)); changed {
		w.draft.body = body
	}
	return w.draft.body
}

func treeOf(s *gate.Snapshot) jsontree.Object {
	if s == nil {
		return nil
	}
	return s.Tree
}

func (w *write) heartbeatIsDue(base *gate.Baseline) bool {
	return base.LastHeartbeat.IsZero() || time.Since(base.LastHeartbeat) >= w.heartbeat
}

// lesson returns what is learnt from a write of the intent with this digest.
func (w *write) lesson(digest jsontree.Digest, stored, answer *gate.Snapshot) gate.Lesson {
	// A write that repeats the stored heartbeat must not put off the next one.
	heartbeat := w.intentEssence().Heartbeats != 0 && (stored == nil ||
		w.rules.Normalize(writable(stored.Tree)).Heartbeats != w.rules.Normalize(writable(answer.Tree)).Heartbeats)
	return gate.Lesson{Memo: ledger.Memo{Intent: digest, Heartbeats: w.intentEssence().Heartbeats}, Heartbeat: heartbeat}
}
