package engine

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/ownership"
)

// A storedObject is a trusted copy, with what the ledger knows about it.
type storedObject struct {
	*snapshot
	ledger.History
	// These are as in a [Copy].
	watched, verbatim bool
}

// hasFingerprint reports whether the content of this version is known, in this form.
func (s *storedObject) hasFingerprint() bool { return s.Fingerprint.Form == s.form() }

// wasReturned reports whether a response has shown this version in this form.
func (s *storedObject) wasReturned() bool { return s.hasFingerprint() && s.Fingerprint.Returned }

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

// isKnownToBeExact reports whether the copy shows all that is stored and nothing else,
// as far as that can be told without reading managedFields.
func (s *storedObject) isKnownToBeExact() bool {
	isAsServerSentIt := s.verbatim && !s.typed
	wasChecked := s.hasFingerprint() && s.Fingerprint.Described
	return isAsServerSentIt || wasChecked
}

// checkedFingerprint returns nil unless managedFields bear the copy out. Otherwise it
// returns a fingerprint that says so, which spares the next write that check.
func (s *storedObject) checkedFingerprint() *ledger.Fingerprint {
	if !ownership.Describes(s.managedFields(), s.apiVersion(), withLastApplied(s.tree), s.typed) {
		return nil
	}
	return &ledger.Fingerprint{Content: s.content(), ResourceVersion: s.version, Returned: s.wasReturned(), Described: true}
}

// answerMayLackFields reports whether the caller might miss a field that has been written since
// the accepted request, and that the cache or the copy's Go type drops. Its next update would delete that.
func (r *Request) answerMayLackFields(s *storedObject) bool {
	isCheckedAlready := r.isToStatus() && (r.CallerIsTyped || !s.typed)
	if isCheckedAlready || s.verbatim || s.isAtAcceptedVersion() {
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
