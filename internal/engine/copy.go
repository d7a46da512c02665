package engine

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/ownership"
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

// A storedObject is a trusted copy, with what the ledger knows about it.
type storedObject struct {
	*snapshot
	ledger.History
	watched, verbatim bool
}

// trustedCopy is the first step. It returns a copy that matches the request and is no
// older than anything that this process has written or seen, or else why there is none.
func (d *Decision) trustedCopy(source Source) (*storedObject, Reason) {
	req := d.Request
	offer, reason := source.Copy(!d.options.ObserveOnly)
	d.unreadable = reason == Unreadable
	if d.unreadable && d.options.TrustFor > 0 {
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
	case !offer.isCurrent(d.options.TrustFor) && d.unreadable:
		return nil, Unreadable
	case !offer.isCurrent(d.options.TrustFor):
		return nil, NotWatched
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
	if !stored.verbatim && stored.hasFingerprint() && stored.Fingerprint.Content != stored.content() {
		return nil, Misleading
	}
	d.trusted = stored
	return stored, ""
}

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

// hasFingerprint reports whether the content of this version is known, in this form.
func (s *storedObject) hasFingerprint() bool { return s.Fingerprint.Form == s.form() }

// response returns what the accepted request left, in the copy's form. It is zero if that is not known.
func (s *storedObject) response() ledger.Content {
	for _, content := range [...]ledger.Content{s.Accepted.AsReturned, s.Accepted.AsTyped} {
		if content.Form == s.form() {
			return content
		}
	}
	return ledger.Content{}
}

// keptResponse returns the accepted request's response, if that was kept and is of the copy's version.
func (s *storedObject) keptResponse() *snapshot {
	if s.Accepted.Kept == nil {
		return nil
	}
	response, _ := s.Accepted.Kept.Object.(Object)
	if response == nil || response.GetResourceVersion() != s.version {
		return nil
	}
	return snapshotOf(response, s.gvk)
}

// isAtAcceptedVersion reports whether nobody has written since the accepted request.
func (s *storedObject) isAtAcceptedVersion() bool { return s.Accepted.ResourceVersion == s.version }

// isExact reports whether the copy is known to show all that is stored, and nothing else.
// If it took managedFields to know that, it returns a fingerprint that spares the next look.
func (s *storedObject) isExact() (*ledger.Fingerprint, bool) {
	if s.verbatim && !s.typed {
		return nil, true
	}
	if s.hasFingerprint() && s.Fingerprint.Described {
		return nil, true
	}
	if !s.isDescribed() {
		return nil, false
	}
	returned := s.hasFingerprint() && s.Fingerprint.Returned
	return &ledger.Fingerprint{Content: s.content(), ResourceVersion: s.version, Returned: returned, Described: true}, true
}

// answerMayLackFields reports whether an unstructured caller might miss a field that
// has been written since the accepted request, and that the copy's Go type drops.
func (r *Request) answerMayLackFields(s *storedObject) bool {
	if r.CallerIsTyped || !s.typed || s.verbatim || s.isAtAcceptedVersion() {
		return false
	}
	if s.response().Rest != s.content().Rest {
		return true // managedFields do not list what a webhook has set.
	}
	ofStatus := slices.DeleteFunc(slices.Clone(s.managedFields()), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource != "status"
	})
	return len(ofStatus) > 0 && !ownership.Describes(ofStatus, s.apiVersion(), s.tree, false)
}

func (s *snapshot) isDescribed() bool {
	return ownership.Describes(s.managedFields(), s.apiVersion(), withLastApplied(s.tree), s.typed)
}
