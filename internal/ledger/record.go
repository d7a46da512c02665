package ledger

import (
	"slices"
	"time"
	"unique"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// A Fingerprint stands for an object as the server answered it. A copy at the
// same version with another fingerprint is not what the server stores.
type Fingerprint struct {
	// Form stands for the Go type and API version, on which the others depend.
	// It is 0 if there is no fingerprint.
	Form         jsontree.Digest
	Status, Rest jsontree.Digest
}

// A MemoKey tells apart the writes to one object that do not replace each
// other, such as applies by two field managers.
type MemoKey struct {
	Shape jsontree.Digest
	// Via is the client, where it may add options that a wrapper cannot see.
	// It must be comparable.
	Via any
}

// A Memo is what was learnt from the last write of one shape.
type Memo struct {
	// Intent stands for what was sent. It is 0 if nothing was learnt.
	Intent jsontree.Digest
	// Heartbeats stands for the heartbeat times that were sent.
	Heartbeats jsontree.Digest
	// ResourceVersion is that of the answer.
	ResourceVersion string
	// Owned is set for an apply.
	Owned Ownership
	// OwnedTyped is Owned as the kind's Go type shows it, which may spell values
	// differently. It is zero if a typed copy cannot stand in for the answer.
	OwnedTyped Ownership
	// Answer is a copy of the whole answer, if the user asked to trust it. It
	// must not be changed.
	Answer runtime.Object
}

// Ownership is what an apply owned in its answer.
type Ownership struct {
	// Fields is a set of paths. Objects built from one template share it.
	Fields unique.Handle[string]
	// Values and LooseValues stand for the values there.
	Values, LooseValues jsontree.Digest
	// Pinned is set if the paths do not tell all that the apply did, so that
	// what is known holds for the answer's version only.
	Pinned bool
}

type memo struct {
	Memo
	key MemoKey
	// since is when skipping began: the last time that such a write was sent or
	// proved needless, or else the first skip.
	since time.Time
	// refreshAt is set while a skip holds back something that is not stored.
	refreshAt time.Time
}

// maxMemos bounds a record. Writes of further shapes are sent.
const maxMemos = 8

type record struct {
	uid   types.UID
	scope Scope
	// version is that of the newest answer, or "" if all writes were skipped.
	version     string
	fingerprint Fingerprint
	// rewoundFrom is set after versions went backwards, until they pass it
	// again. Until then a higher version may be an older copy.
	rewoundFrom string
	// seen is the newest version that the controller has been shown since the answer.
	seen    string
	doubted bool
	// hasFinalizers is set if a delete will not remove the object at once.
	hasFinalizers bool
	// read is set once the object has served as a baseline. Until then, missing
	// is all that a NotFound sets: a cache may have yet to see a new object.
	read, missing bool
	memos         []memo

	lastUsed, lastHeartbeat time.Time
	pace                    pace
}

func (r *record) is(uid types.UID, scope Scope) bool {
	return r.uid == uid && (uid != "" || r.scope == scope)
}

func (r *record) memo(key MemoKey) *memo {
	for i := range r.memos {
		if r.memos[i].key == key {
			return &r.memos[i]
		}
	}
	return nil
}

func (r *record) remember(key MemoKey, learnt Memo, now time.Time) {
	r.memos = slices.DeleteFunc(r.memos, func(m memo) bool { return m.key == key })
	if len(r.memos) == maxMemos {
		r.memos = slices.Delete(r.memos, 0, 1)
	}
	r.memos = append(r.memos, memo{Memo: learnt, key: key, since: now})
}

// A slot holds all that is known under one name.
type slot struct {
	// records has one for each object of this name: in other clusters, or in
	// other lives.
	records  []*record
	inFlight []*Write
}

func (s *slot) record(uid types.UID, scope Scope) *record {
	if s == nil {
		return nil
	}
	for _, r := range s.records {
		if r.is(uid, scope) {
			return r
		}
	}
	return nil
}

// doubt marks all that a write in scope, with an unknown outcome, may have touched.
func (s *slot) doubt(scope Scope) {
	for _, r := range s.records {
		if r.uid != "" || r.scope == scope {
			r.doubted = true
		}
	}
	for _, w := range s.inFlight {
		w.overtaken = true
	}
}
