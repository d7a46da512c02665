package ledger

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// A Response is what a successful write returned.
type Response struct {
	UID             types.UID
	ResourceVersion string
	// Before is the newest version that the writer had seen, if any.
	Before string
	// Content is zero unless the whole object was returned and read.
	Content Content
	// Accepted is kept unless its key is zero.
	Accepted Accepted
	// HadCopy is set if the write was judged against a copy of the object.
	HadCopy bool
	// Status is set for a write to the status subresource.
	Status *SentStatus
}

// Succeeded ends a write that succeeded. It reports whether this process had had the
// response's resourceVersion before, so that the write changed nothing.
func (w *Write) Succeeded(response Response) (knewVersion bool) {
	if !wellFormed(response.ResourceVersion) {
		w.Unknown()
		return false
	}
	w.end(func(s *shard, slot *slot) {
		w.ledger.editLocked(s, Object{Key: w.key, Scope: w.scope, UID: response.UID}, func(r *record) {
			knewVersion = r.resourceVersion == response.ResourceVersion
			if r.resourceVersion == "" {
				slot.doubtPredecessors(r, response.ResourceVersion)
			}
			r.enter(w, response)
		})
	})
	return knewVersion
}

// doubtPredecessors is for a write that found a new object under the name. A
// cache may still show the old one.
func (s *slot) doubtPredecessors(current *record, version string) {
	for _, r := range s.records {
		if r != current && r.mayShareStorageWith(current.target) && !AtLeast(r.resourceVersion, version) {
			r.doubted = true
		}
	}
}

// enter makes the response to w the newest that is known of the object.
func (r *record) enter(w *Write, response Response) {
	version := response.ResourceVersion
	r.doubted = w.doubtedMeanwhile
	r.hadCopy = r.hadCopy || response.HadCopy
	if response.Status != nil {
		r.noteSentStatus(*response.Status, version)
	}
	if w.overlapped && older(version, r.resourceVersion) {
		return // The responses crossed.
	}

	r.noteRestore(r.resourceVersion, version)
	r.noteRestore(response.Before, version)
	if older(r.rewoundFrom, version) {
		r.rewoundFrom = ""
	}
	r.resourceVersion = version
	r.conflicted = ""
	if !w.seenMeanwhile {
		r.seen = "" // The response is newer, even if storage was restored.
	}
	if w.toStatus {
		r.statusEpoch = w.epoch
	} else {
		r.objectEpoch = w.epoch
	}

	if response.Content != (Content{}) {
		r.fingerprint = Fingerprint{Content: response.Content, ResourceVersion: version, Returned: true}
	}
	if accepted := response.Accepted; accepted.Key != (RequestKey{}) {
		accepted.At = time.Now()
		accepted.ResourceVersion = version
		r.remember(accepted)
	}
}

// noteRestore does nothing unless a response is older than a version from before its request.
// Storage has then been restored from a backup, and old versions will be used again.
func (r *record) noteRestore(before, response string) {
	if !older(response, before) {
		return
	}
	r.accepted = nil
	r.renewal = nil
	if !older(before, r.rewoundFrom) {
		r.rewoundFrom = before
	}
}
