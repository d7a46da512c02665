package engine

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/normalize"
	"github.com/statusquo/statusquo/internal/ownership"
)

// A statusUpdateJudge judges an update or a patch of status. Its result can be worked
// out from the stored object, but for what the server prunes or defaults.
type statusUpdateJudge struct {
	*statusWrite
	// before is the writable part of the stored object, and wanted what the request
	// would make of it. wanted is nil if there is no copy, or the server would refuse.
	before, wanted jsontree.Object
	intentDigest   jsontree.Digest
}

// key tells patches of different fields apart, so that each is remembered.
func (j *statusUpdateJudge) key(stored *snapshot) ledger.RequestKey {
	req := j.req
	if stored != nil {
		if result, err := req.resultOn(stored.tree, req.body); err == nil && keepsIdentity(result, stored) {
			j.before, j.wanted = writable(stored.tree), writable(result)
		}
	}
	digest := jsontree.HashString(string(req.Patch.Type) + req.FieldValidation)
	if req.Verb == Patch {
		for name := range jsontree.Child(req.body, "status") {
			digest += jsontree.HashString(name)
		}
		for _, operation := range req.Patch.Operations {
			digest += jsontree.Hash([]any{operation["op"], operation["path"]})
		}
	}
	return ledger.RequestKey{Digest: digest | 1}
}

func (j *statusUpdateJudge) result() jsontree.Object { return j.wanted }

// intent returns a digest of what the request asks for, less its noise, or 0 if that is not known.
func (j *statusUpdateJudge) intent() jsontree.Digest {
	switch {
	case j.intentDigest != 0:
	case j.req.Patch.Type != types.JSONPatchType:
		j.intentDigest = jsontree.Hash(j.body().Tree)
	case j.wanted != nil:
		// Operations do not have the object's shape, so noise shows only in their result.
		j.intentDigest = jsontree.Hash(j.options.Rules.Normalize(j.wanted).Tree)
	}
	return j.intentDigest
}

func (j *statusUpdateJudge) compare(stored *storedObject) comparison {
	if j.wanted == nil {
		return comparison{reason: PassedThrough}
	}
	if jsontree.Equal(j.wanted, j.before) {
		if j.mayHideChange(stored) && !j.repeatsLastWrite(stored) {
			return comparison{reason: Unproven}
		}
		confirmed := stored.isAtLastWrite() && stored.statusIsConfirmed()
		return comparison{skip: true, reason: Unchanged, write: ledger.SkippedWrite{Confirmed: confirmed}}
	}

	before, after := j.options.Rules.Normalize(j.before), j.normalizedResult(stored)
	j.heartbeats = after.Heartbeats.NewSince(before.Heartbeats)
	switch onlyNoise := jsontree.Equal(before.Tree, after.Tree); {
	case onlyNoise && !j.mayHideChange(stored):
		return j.deferring(OnlyNoise, j.changes())
	case j.repeatsLastWrite(stored):
		return j.deferring(Remembered, j.changes())
	case onlyNoise:
		return comparison{reason: Unproven}
	default:
		return comparison{reason: Changed, paths: func() []string { return fieldpath.Strings(fieldpath.Diff(before.Tree, after.Tree)) }}
	}
}

// changes returns all that the request would change, noise included.
func (j *statusUpdateJudge) changes() []fieldpath.Change {
	if j.wanted == nil {
		return nil
	}
	return fieldpath.Diff(j.before, j.wanted)
}

// normalizedResult is like wanted, but less its noise. A message that only wraps the
// stored one once more is noise too.
func (j *statusUpdateJudge) normalizedResult(stored *storedObject) normalize.Normalized {
	rules := &j.options.Rules
	if body, changed := rules.ForStorage(j.req.body, stored.tree, normalize.Keep{Messages: true}); changed {
		if result, err := j.req.resultOn(stored.tree, body); err == nil {
			return rules.Normalize(writable(result))
		}
	}
	if j.req.Verb == Update {
		return j.body()
	}
	return rules.Normalize(j.wanted)
}

// repeatsLastWrite reports whether the same was sent last time, and the object is as
// that write left it. Whatever the server pruned or defaulted then, it would again.
func (j *statusUpdateJudge) repeatsLastWrite(stored *storedObject) bool {
	return stored.isAtLastWrite() && stored.LastWrite.Intent == j.intent() && stored.statusIsConfirmed() &&
		(jsontree.Equal(j.wanted["metadata"], j.before["metadata"]) || stored.restIsConfirmed())
}

// mayHideChange reports whether the write may change something that the stored copy
// cannot show. A Go type drops unknown fields, and decodes absent and zero alike: it
// shows "ready: false" whether or not that is stored. So a write that holds such a zero
// is needless only if managedFields or an earlier write show that the server has it.
func (j *statusUpdateJudge) mayHideChange(stored *storedObject) bool {
	req, last, before := j.req, stored.LastWrite, j.before["status"]
	sent := req.body["status"]
	if req.Patch.Type == types.JSONPatchType {
		sent = j.wanted["status"]
	}
	switch {
	case !stored.typed:
		return false
	case req.Verb == Patch && clearsZero(sent, before):
		return true
	case req.Verb == Update && sent == nil:
		// The type leaves out a status of zeroes, but someone may have stored one.
		return !ownership.StatusFields(stored.managedFields()).Empty()
	case req.Verb == Update && jsontree.IsZero(before) && ownership.StatusFields(stored.managedFields()).Empty():
		return true // A status of nothing but zeroes may never have been written.
	case !ownership.HasZeroes(sent):
		return false
	case last.Status == stored.statusDigest() && !jsontree.IsZero(before) && (req.Verb == Update || last.Intent == j.intent()):
		return false // The last write stored these zeroes, and status has not changed since.
	default:
		return !ownership.OwnsZeroes(ownership.StatusFields(stored.managedFields()), jsontree.Object{"status": sent})
	}
}

// clearsZero reports whether a patch removes or empties a field that looks so already.
func clearsZero(patch, stored any) bool {
	fields, _ := patch.(jsontree.Object)
	storedFields, _ := stored.(jsontree.Object)
	for name, value := range fields {
		child, isObject := value.(jsontree.Object)
		if clears := value == nil || isObject && len(child) == 0; clears && jsontree.IsZero(storedFields[name]) || clearsZero(child, storedFields[name]) {
			return true
		}
	}
	return false
}

func (j *statusUpdateJudge) remember(entry *ledger.Response, stored *storedObject, _ *response) {
	if stored == nil {
		j.wanted, j.intentDigest = nil, 0 // What a JSON patch made of a stale copy says nothing.
	}
	entry.RequestKey, entry.LastWrite.Intent = j.key(nil), j.intent()
	j.restartClocks(entry, stored, j.changes)
}
