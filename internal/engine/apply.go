package engine

import (
	"slices"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/ownership"
)

// An applyJudge judges a server-side apply of the main resource. An apply also claims
// and drops ownership, so it is judged by the response to the last one, not by its values.
type applyJudge struct{ req *Request }

func (j applyJudge) key(*snapshot) ledger.RequestKey { return j.req.senderKey() }

func (j applyJudge) compare(stored *storedObject) comparison {
	reason := compareApply(j.req, stored, jsontree.Hash(j.req.body))
	if reason == Remembered {
		return comparison{skip: true, reason: reason}
	}
	return comparison{reason: reason, paths: func() []string { return fieldpath.Strings(changesBy(j.req.body, stored.tree)) }}
}

func (applyJudge) rewrite(*storedObject) jsontree.Object { return nil }

func (j applyJudge) remember(entry *ledger.Response, _ *storedObject, response *response) {
	rememberApply(j.req, entry, jsontree.Hash(j.req.body), response)
}

// compareApply returns [Remembered] if an apply with this intent was the last, and
// stored still holds all that it owned. Otherwise it returns a reason to send.
func compareApply(req *Request, stored *storedObject, intent jsontree.Digest) Reason {
	last, proof := stored.LastWrite, stored.proof()
	switch {
	case last.Intent != 0 && last.Intent != intent:
		return Changed
	case proof == nil:
		return Unproven
	case stored.NewestResponse != last.ResourceVersion && !HasManagedFields(stored.Object):
		// Another apply by this manager may have claimed fields that this one
		// would drop, and only managedFields could show that.
		return Unproven
	}
	current := ownership.Object{Tree: stored.tree}
	if !stored.isAtLastWrite() {
		current.ManagedFields = stored.managedFields()
	}
	if !applierOf(req).Holds(proof.Owned, current, stored.isAtLastWrite()) {
		return Drifted
	}
	return Remembered
}

func rememberApply(req *Request, entry *ledger.Response, intent jsontree.Digest, response *response) {
	entry.RequestKey, entry.LastWrite.Intent = req.senderKey(), intent
	entry.LastWrite.Proof, entry.LastWrite.TypedProof = response.proofs(func(s *snapshot) *ledger.Proof {
		owned := applierOf(req).Remember(req.body, ownership.Object{Tree: s.tree, ManagedFields: response.managedFields()})
		return &ledger.Proof{Owned: owned, Rest: s.restDigest()}
	})
}

func applierOf(req *Request) ownership.Applier {
	return ownership.Applier{Manager: req.FieldManager, Subresource: req.Subresource, GVK: req.GVK}
}

// changesBy returns where intent holds other values than stored. What only stored
// has is left out, since that is mostly defaults and the fields of others.
func changesBy(intent, stored jsontree.Object) []fieldpath.Change {
	return slices.DeleteFunc(fieldpath.Diff(jsontree.Strip(stored), jsontree.Strip(intent)), func(change fieldpath.Change) bool {
		return change.Op == fieldpath.Removed || change.Op == fieldpath.Added && jsontree.IsZero(change.New)
	})
}
