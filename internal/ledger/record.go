package ledger

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// A Fingerprint stands for an object as the server returned it. A copy at the
// same resourceVersion with another fingerprint is not what the server stores.
type Fingerprint struct {
	// Form stands for the API version, and for whether the object was typed. The
	// other digests depend on both. It is 0 if there is no fingerprint.
	Form jsontree.Digest
	// Status is a digest of the status, and Rest of everything else.
	Status, Rest jsontree.Digest
}

// A record is what is known about one object.
type record struct {
	uid   types.UID
	scope Scope
	// resourceVersion is that of the newest response, or "" if all writes were skipped.
	resourceVersion string
	fingerprint     Fingerprint
	// rewoundFrom is set after versions went backwards, until they pass it
	// again. Until then a higher version may be an older copy.
	rewoundFrom string
	// seen is the newest version that the controller has been shown since that response.
	seen string
	// doubted is set while the outcome of a write is not known.
	doubted bool
	// hasFinalizers is set if a delete will not remove the object at once.
	hasFinalizers bool
	// wroteStatus is set once a write to the status subresource has succeeded.
	wroteStatus bool
	// copyWasTrimmed is as in the newest [Response].
	copyWasTrimmed bool
	// hadCopy is set once a write has been judged against a copy of the object. Until
	// then a cache's NotFound only sets missing, since it may have yet to see a new object.
	hadCopy, missing bool

	lastWrites []lastWrite
	// deferred has the time at which each path is due whose value a skip left unwritten.
	// heartbeats has the time at which the next heartbeat is due, for each place that has one.
	deferred, heartbeats clocks
	// learnt is nil unless a message is failing.
	learnt *learnt

	lastUsed time.Time
}

func (r *record) is(uid types.UID, scope Scope) bool {
	return r.uid == uid && (uid != "" || r.scope == scope)
}

// A slot holds all that is known under one name.
type slot struct {
	// records has one for each object of this name: in other clusters, or
	// deleted and created again.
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
		w.doubtedMeanwhile = true
	}
}
