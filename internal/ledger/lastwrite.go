package ledger

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ownership"
)

// A RequestKey tells apart the writes to one object that do not replace each
// other, such as applies by two field managers. The zero key names no write.
type RequestKey struct {
	Digest jsontree.Digest
	// Client is set where the client may add options that a wrapper cannot see.
	Client Identity
}

// A LastWrite is what is remembered of the last successful write with one [RequestKey].
type LastWrite struct {
	// Intent is a digest of what was sent, less its noise. It is 0 if that is not known.
	Intent jsontree.Digest
	// ResourceVersion is that of the response, and Status a digest of its status.
	ResourceVersion string
	Status          jsontree.Digest
	// Proof is taken from the response as it came. TypedProof is taken from it as
	// the kind's Go type shows it, which may spell values differently. Each is
	// nil if a copy in that form cannot prove anything.
	Proof, TypedProof *Proof
	// Response is a copy of the whole response, if the user asked to trust it. It
	// must not be changed.
	Response runtime.Object
}

// A Proof is the state of an object in which a write is known to change nothing.
type Proof struct {
	// Owned is set for an apply, which stays needless while that much is unchanged.
	Owned ownership.Owned
	// Rest is as in a [Fingerprint]. Any other write stays needless while it is unchanged.
	Rest jsontree.Digest
}

type lastWrite struct {
	LastWrite
	key RequestKey
	// since is when skipping began: the last time that such a write was sent or
	// confirmed as needless, or else the first skip.
	since time.Time
}

// maxLastWrites bounds a record. The write that was sent longest ago makes room.
const maxLastWrites = 8

func (r *record) lastWrite(key RequestKey) *lastWrite {
	for i := range r.lastWrites {
		if r.lastWrites[i].key == key {
			return &r.lastWrites[i]
		}
	}
	return nil
}

func (r *record) remember(key RequestKey, write LastWrite, now time.Time) {
	r.lastWrites = slices.DeleteFunc(r.lastWrites, func(old lastWrite) bool { return old.key == key || write.outdates(old.LastWrite) })
	if len(r.lastWrites) == maxLastWrites {
		r.lastWrites = slices.Delete(r.lastWrites, 0, 1)
	}
	r.lastWrites = append(r.lastWrites, lastWrite{LastWrite: write, key: key, since: now})
}

// outdates reports whether old is a proof for a state that the object has left.
// Each distinct update has a key of its own, so such proofs would pile up.
func (w LastWrite) outdates(old LastWrite) bool {
	return w.rest() != 0 && old.rest() != 0 && w.rest() != old.rest()
}

// rest is 0 for an apply, which has an intent, and whose proof outlasts other changes.
func (w LastWrite) rest() jsontree.Digest {
	if proof := cmp.Or(w.TypedProof, w.Proof); proof != nil && w.Intent == 0 {
		return proof.Rest
	}
	return 0
}

// LastResponse returns the newest response that was kept for a write through this
// client, if it is younger than maxAge and this process has not changed the object
// since. It serves where the object cannot be read; [Ledger.Lookup] must still be asked.
func (l *Ledger) LastResponse(key Key, scope Scope, client Identity, maxAge time.Duration) runtime.Object {
	s := l.lock(key)
	defer s.Unlock()
	slot := s.slots[key]
	if slot == nil {
		return nil
	}
	for _, r := range slot.records {
		for _, w := range slices.Backward(r.lastWrites) {
			if w.Response != nil && w.key.Client == client && r.scope == scope && !r.doubted &&
				w.ResourceVersion == r.resourceVersion && time.Since(w.since) < maxAge {
				return w.Response
			}
		}
	}
	return nil
}
