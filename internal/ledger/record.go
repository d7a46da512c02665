package ledger

import (
	"slices"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// A Content stands for what one version of an object holds.
type Content struct {
	// Form stands for the API version, and for whether the object was typed. The
	// other digests depend on both. It is 0 if nothing is known.
	Form jsontree.Digest
	// Status is a digest of the status, and Rest of everything else.
	Status, Rest jsontree.Digest
}

// A Fingerprint is the content that one resourceVersion is known to have. A copy at
// that version with other content has been trimmed or edited in a cache.
type Fingerprint struct {
	Content
	ResourceVersion string
	// Returned is set if the content is that of a response, and not of a cached copy.
	Returned bool
	// Described is set if the object's managedFields have been found to describe that content.
	Described bool
}

// A record is what is known about one object.
type record struct {
	target
	// resourceVersion is that of the newest response, or "" if no write has been sent.
	resourceVersion string
	fingerprint     Fingerprint
	// rewoundFrom is set after versions went backwards, until they pass it
	// again. Until then a higher version may be an older copy.
	rewoundFrom string
	// seen is the newest version that the controller has been shown since that response.
	seen string
	// conflicted is the newest version that a write has required in vain since that response.
	conflicted string
	// doubted is set while the outcome of a write is not known.
	doubted bool
	// wroteStatus is set once a write to the status subresource has succeeded.
	wroteStatus bool
	// hadCopy is set once a write has been judged against a copy of the object. Until
	// then a cache's NotFound only sets missing, since it may have yet to see a new object.
	hadCopy, missing bool
	// objectEpoch and statusEpoch tell which storage migrations the last write of each part came after.
	objectEpoch, statusEpoch epoch

	accepted []Accepted
	// writers has one for each writer of status.
	writers []*writer
	// renewal is nil unless a late write has moved the object's resourceVersion.
	renewal *renewal

	lastUsed instant
	// size is what the record counts for in the ledger's bytes.
	size int
}

func (r *record) hasLateWrite() bool {
	return slices.ContainsFunc(r.writers, func(w *writer) bool { return w.late != nil })
}

// A slot holds all that is known under one name.
type slot struct {
	// records has one for each object of this name: in other clusters, or
	// deleted and created again.
	records []*record
	// writes have begun and not ended.
	writes []*Write
}

// record returns the record of a copy's object, or nil. The slot may be nil.
func (s *slot) record(o Object) *record {
	if s == nil {
		return nil
	}
	for _, r := range s.records {
		if r.uid == o.UID && r.is(o.target()) {
			return r
		}
	}
	return nil
}

// doubt marks the records that a write in scope may have changed. The response to a write
// that is in flight cannot clear that.
func (s *slot) doubt(scope Scope) {
	for _, r := range s.records {
		if r.isReachableFrom(scope) {
			r.doubted = true
		}
	}
	for _, w := range s.writes {
		if w.inFlight {
			w.doubtedMeanwhile = true
		}
	}
}
