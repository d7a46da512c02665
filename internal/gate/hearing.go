package gate

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/statusquo/statusquo/internal/baseline"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/ownership"
)

// A hearing decides what becomes of one call.
type hearing struct {
	gate   *Client
	call   *call
	target target
	// own is the call's entry in the ledger, if a gate further up has made one.
	own *ledger.Write

	// kase is nil if the call passes untouched.
	kase    Case
	terms   Terms
	request Request
	// form is that of the call's object.
	form baseline.Form
	// stored is the baseline, if the write is known to land on it.
	stored *Snapshot
	// unreadable is set if there was no way to read a baseline.
	unreadable bool

	outcome  outcome
	verdict  Verdict
	outgoing jsontree.Object
}

func (c *Client) policyFor(call *call) Policy {
	switch {
	case call.verb == 0:
		return nil
	case call.subresource == "":
		return c.objects
	case call.subresource == "status":
		return c.status
	default:
		return nil
	}
}

// hear judges call. If the outcome is a skip, the caller's object is filled in.
func (c *Client) hear(ctx context.Context, call *call, t target, own *ledger.Write) (h *hearing) {
	passed := hearing{gate: c, call: call, target: t, own: own, outcome: sent, verdict: Verdict{Reason: PassedThrough}}
	h = new(hearing)
	*h = passed
	defer func() {
		if r := recover(); r != nil {
			// The value may quote the object, which may be a Secret.
			log.FromContext(ctx).Error(fmt.Errorf("panic of type %T", r), "statusquo cannot judge this write, and sends it")
			*h = passed
		}
	}()
	if !h.open() {
		return h
	}
	var base *Baseline
	if base, h.verdict.Reason = h.baseline(ctx); base != nil {
		h.verdict = h.kase.Judge(base)
	}
	if ctx.Value(forceKey{}) != nil {
		h.verdict = Verdict{Reason: Forced}
	}
	if h.verdict.Skip && ctx.Err() != nil {
		h.verdict = Verdict{Reason: PassedThrough} // The caller is due the context's error.
	}
	if h.verdict.Skip {
		h.skip(ctx, base)
	}
	if h.outcome == sent && !h.terms.ObserveOnly {
		h.request.Insisted = h.verdict.Reason == Forced || h.verdict.Reason == Reason(ledger.RefreshIsDue)
		h.outgoing = h.kase.Outgoing(h.stored)
	}
	return h
}

// open reports whether a policy takes the call.
func (h *hearing) open() bool {
	call, policy := h.call, h.gate.policyFor(h.call)
	if policy == nil || call.opaque {
		return false
	}
	var ok bool
	if h.terms, ok = policy.Terms(h.target.gvk.GroupKind(), call.verb); !ok {
		return false
	}
	if h.form, ok = baseline.FormAs(call.object, h.target.gvk); !ok {
		return false
	}
	body, err := call.body()
	if err != nil {
		return false
	}
	h.request = Request{Verb: call.verb, GVK: h.target.gvk, Object: call.object, Body: body}
	h.request.Route = ledger.MemoKey{
		Shape: jsontree.Hash([]any{int64(call.verb), call.subresource, h.target.gvk.Version, call.manager, call.force}) | 1,
		Via:   h.gate.route(),
	}
	if call.verb == Apply {
		h.request.Applier = ownership.Applier{Manager: call.manager, Subresource: call.subresource, APIVersion: h.target.gvk.GroupVersion().String()}
	}
	h.kase = policy.Open(&h.request)
	return h.kase != nil
}

// baseline returns a copy that the call may be judged against, or why there is none.
func (h *hearing) baseline(ctx context.Context) (*Baseline, Reason) {
	obj, err := h.read(ctx)
	switch {
	case errors.Is(err, baseline.ErrUnreadable):
		return nil, Unreadable
	case apierrors.IsNotFound(err):
		return nil, NotFound
	case err != nil:
		return nil, ReadFailed
	}
	metadata := jsontree.Child(h.request.Body, "metadata")
	uid, lock := jsontree.String(metadata, "uid"), jsontree.String(metadata, "resourceVersion")
	if uid != "" && uid != string(obj.GetUID()) || lock != "" && lock != obj.GetResourceVersion() {
		return nil, OtherVersion
	}
	// A patch need not carry them, yet its caller may have seen more than the cache.
	if seen := h.call.object; seen.GetUID() != "" && seen.GetUID() != obj.GetUID() ||
		seen.GetResourceVersion() != "" && !ledger.AtLeast(obj.GetResourceVersion(), seen.GetResourceVersion()) {
		return nil, OtherVersion
	}
	if sharesMemory(h.call.object, obj) {
		return nil, Misleading
	}
	snapshot, err := snapshotOf(obj, h.target.gvk)
	if err != nil {
		return nil, ReadFailed
	}
	known, doubt := h.gate.ledger.Look(h.ledgerObject(snapshot), h.kase.MemoKey(), h.own)
	base := &Baseline{Snapshot: snapshot, Knowledge: known}
	if h.call.subresource == "status" && known.Fingerprint.Form == snapshot.form() && !base.StatusIsAnswered() {
		return nil, Misleading
	}
	if doubt == "" || lock != "" {
		h.stored = snapshot
	}
	if doubt != "" {
		return nil, Reason(doubt)
	}
	return base, ""
}

func (h *hearing) ledgerObject(s *Snapshot) ledger.Object {
	return ledger.Object{Key: h.target.key, Scope: h.target.scope, UID: s.Object.GetUID(), ResourceVersion: s.Version}
}

func (h *hearing) read(ctx context.Context) (client.Object, error) {
	forms := []baseline.Form{h.form}
	if h.call.verb == Apply {
		// An apply is checked path by path, so either form will do. The typed one
		// is the more likely to be cached.
		forms = []baseline.Form{{GVK: h.form.GVK, Typed: true}, {GVK: h.form.GVK}}
	}
	key := client.ObjectKey{Namespace: h.target.key.Namespace, Name: h.target.key.Name}
	for _, form := range forms {
		if obj, err := h.gate.reader.Read(ctx, form, key); !errors.Is(err, baseline.ErrUnreadable) {
			return obj, err
		}
	}
	h.unreadable = true
	if answer := h.gate.ledger.LastAnswer(h.target.key, h.target.scope, h.kase.MemoKey(), h.terms.TrustFor); answer != nil {
		return convert(answer, h.call.object, h.target.gvk)
	}
	return nil, baseline.ErrUnreadable
}

// skip carries out a verdict to skip, or replaces it.
func (h *hearing) skip(ctx context.Context, base *Baseline) {
	if h.wouldLoseFields(base) {
		h.verdict = Verdict{Reason: Misleading}
		return
	}
	if h.terms.ObserveOnly {
		h.outcome = wouldSkip
		return
	}
	terms := ledger.Terms{Key: h.kase.MemoKey(), Refresh: h.terms.Refresh, Confirmed: h.verdict.Confirmed, Defers: h.verdict.Defers}
	if doubt := h.gate.ledger.Skip(ctx, h.ledgerObject(base.Snapshot), terms, h.own); doubt != "" {
		h.verdict = Verdict{Reason: Reason(doubt)}
		if doubt != ledger.RefreshIsDue {
			h.stored = nil
		}
		return
	}
	if err := h.call.fill(base.Snapshot); err != nil {
		h.verdict = Verdict{Reason: PassedThrough}
		return
	}
	h.outcome = skipped
}

// wouldLoseFields reports whether the baseline may have been trimmed by a cache.
// A real write answers with the whole object, so after a skip the caller's next
// update would delete what was trimmed.
func (h *hearing) wouldLoseFields(base *Baseline) bool {
	if base.Fingerprint.Form == base.form() {
		return !base.RestIsAnswered()
	}
	if h.call.verb == Apply || h.call.object.GetResourceVersion() != base.Version {
		return false
	}
	// This may be an unsaved edit, but there is no answer to tell by.
	own := h.request.Body
	if h.call.verb != Update {
		var err error
		if own, err = jsontree.Of(h.call.object); err != nil {
			return true
		}
	}
	return lacksFields(base.Tree, rest(own))
}

// learn adds what the policy keeps to the answer that the call's object holds.
func (h *hearing) learn(answer *ledger.Answer) {
	if answer.Read = h.stored != nil; answer.Read && !ledger.AtLeast(answer.Before, h.stored.Version) {
		answer.Before = h.stored.Version
	}
	if h.kase == nil {
		return
	}
	// Even if nothing is learnt, this replaces the last memo and restarts its clock.
	answer.MemoKey = h.kase.MemoKey()
	defer func() { _ = recover() }()
	snapshot, err := snapshotOf(h.call.object, h.target.gvk)
	if err != nil {
		return
	}
	lesson := h.kase.Learn(h.stored, snapshot)
	answer.Fingerprint, answer.Memo, answer.Heartbeat = snapshot.fingerprint(), lesson.Memo, lesson.Heartbeat
	if h.call.verb == Apply {
		if snapshot.Typed {
			answer.Memo.OwnedTyped = lesson.Memo.Owned
		} else if typed := h.inGoType(snapshot); typed != nil {
			answer.Memo.OwnedTyped = h.kase.Learn(h.stored, typed).Memo.Owned
		}
	}
	if h.unreadable && h.terms.TrustFor > 0 {
		answer.Memo.Answer = h.call.object.DeepCopyObject()
	}
}
