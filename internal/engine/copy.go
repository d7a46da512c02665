package engine

import (
	"cmp"
	"time"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// A Source is an adapter, as the engine sees it during one write.
type Source interface {
	// Copy returns the adapter's best copy of the object that the request names, from
	// the same place and for the same user, or else the reason why it has none.
	// mayRequest is false if it must not send a request for it.
	Copy(mayRequest bool) (Copy, Reason)
	// Detach returns a way to send the write after its call has returned.
	Detach() LateSender
}

// A Copy is an object, with the facts by which the engine decides whether to trust it.
// The engine does not change it.
type Copy struct {
	Object Object
	// Watched is set if the controller will get an event when the object changes.
	Watched bool
	// ReadAt is when the server was asked for the object, unless that read has served a
	// write already. WrittenAt is when the write was sent that returned it. Each may be zero.
	ReadAt, WrittenAt time.Time
	// Verbatim is set if it is as the server sent it. A cache may trim or edit its objects.
	Verbatim bool
	// RouteIsUnproven is set while nothing has shown which of a context's values choose the cluster or the user.
	RouteIsUnproven bool
}

// maxReadAge is how long a read counts without a watch. A skip cannot see a foreign
// write since then, and nothing would tell the controller of it.
const maxReadAge = time.Second

// isCurrent reports whether a foreign change that the copy lacks is either very recent,
// about to be delivered, or a risk that the user has accepted.
func (c Copy) isCurrent(trustFor time.Duration) bool {
	isWithin := func(t time.Time, d time.Duration) bool { return !t.IsZero() && time.Since(t) < d }
	return c.Watched || isWithin(c.ReadAt, maxReadAge) || isWithin(c.WrittenAt, trustFor)
}

// findTrustedCopy is the first step. It returns a copy that matches the request and is no
// older than anything that this process has written or seen, or else why there is none.
func (d *Decision) findTrustedCopy(source Source) (*storedObject, Reason) {
	req := d.Request
	offer, reason := source.Copy(!d.options.ObserveOnly)
	d.unreadable = reason == Unreadable
	if d.trustsResponses() {
		response, at := d.engine.Ledger.LastResponse(req.Key, req.Scope, req.Client, req.User)
		offer.Object, _ = response.(Object)
		offer.WrittenAt = at
	}
	if offer.Object == nil {
		return nil, reason
	}
	d.offered = snapshotOf(offer.Object, req.GVK)
	switch {
	case d.offered == nil:
		return nil, ReadFailed
	case !offer.isCurrent(d.options.TrustFor):
		return nil, cmp.Or(reason, NotWatched)
	case !req.matches(offer.Object):
		return nil, OtherVersion
	case offer.RouteIsUnproven && !req.holdsAllOf(d.offered):
		return nil, OtherRoute
	}

	history, doubt := d.write.Lookup(req.copyOf(offer.Object), req.key(d.offered))
	if doubt != "" {
		return nil, Reason(doubt)
	}
	stored := &storedObject{snapshot: d.offered, History: history, watched: offer.Watched, verbatim: offer.Verbatim}
	if kept := stored.keptResponse(); kept != nil && stored.typed {
		stored.snapshot = kept
		stored.verbatim = true
	}
	wasAlteredInCache := !stored.verbatim && stored.hasFingerprint() && stored.Fingerprint.Content != stored.content()
	if wasAlteredInCache {
		return nil, Misleading
	}
	d.isTrusted = true
	return stored, ""
}

// trustsResponses reports whether the last response stands in for an object that cannot be read.
func (d *Decision) trustsResponses() bool { return d.unreadable && d.options.TrustFor > 0 }

// key returns the key under which the request is remembered.
func (r *Request) key(stored *snapshot) ledger.RequestKey {
	if r.isToStatus() {
		return r.statusKey()
	}
	return r.objectKey(stored)
}

// matches reports whether stored is the object, and the version, that the request is about.
func (r *Request) matches(stored Object) bool {
	if uid := r.uid(); uid != "" && uid != stored.GetUID() {
		return false
	}
	if version := r.precondition(); version != "" && version != stored.GetResourceVersion() {
		return false
	}
	// A patch usually has no resourceVersion. If the caller's object is newer than the
	// cached copy, the cache is stale and cannot prove that the patch is a no-op.
	if r.Object == nil || r.Object.GetResourceVersion() == "" {
		return true
	}
	return ledger.AtLeast(stored.GetResourceVersion(), r.Object.GetResourceVersion())
}

// holdsAllOf reports whether the request is an update that repeats stored, status aside. Its
// UID then shows that it is about that very object, and a skip tells its caller nothing new.
func (r *Request) holdsAllOf(stored *snapshot) bool {
	return r.Verb == Update && jsontree.Equal(restOf(r.Patch.Fields), restOf(stored.tree))
}
