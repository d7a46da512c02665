package engine

import (
	"encoding/json"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/builtin"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/normalize"
)

func newObjectJudge(req *Request) judge {
	if req.Verb == Apply {
		return applyJudge{req}
	}
	return &repeatJudge{req: req}
}

// A repeatJudge judges an update or a patch of the main resource. The server adds
// defaults and webhooks mutate, so the result cannot be predicted. The write is needless
// only if the same one has changed nothing before, and only status has changed since.
type repeatJudge struct {
	req *Request
	// wanted is what the request would make of the stored object. It is nil if the
	// server would refuse the request.
	wanted jsontree.Object
	// requestKey is zero until key has worked it out.
	requestKey ledger.RequestKey
}

// key is the same for two requests if they do the same to an object that differs only in status.
func (j *repeatJudge) key(stored *snapshot) ledger.RequestKey {
	req := j.req
	wanted, err := req.resultOn(stored.tree, req.body)
	if err != nil || !keepsIdentity(wanted, stored) {
		return ledger.RequestKey{}
	}
	// The annotation is not part of the proof, because caches strip it.
	parts := []any{req.body["apiVersion"], req.body["kind"], stored.GetAnnotations()[corev1.LastAppliedConfigAnnotation]}
	if req.Verb == Update || req.Patch.Type == types.JSONPatchType { // A JSON patch may copy from status.
		parts = append(parts, jsontree.Without(jsontree.Strip(wanted, "resourceVersion"), "status"))
	}
	if !jsontree.Equal(wanted["status"], stored.tree["status"]) && !stored.hasStatusWriter() && !builtin.Is(req.GVK) {
		// A custom resource may have no status subresource, so that this status is stored. Then the generation
		// moves with any change to status, and that ends the proof.
		parts = append(parts, "status", wanted["status"])
	}
	if j.setsManagedFields(wanted, stored) {
		// The server honours them, and any write may change the stored ones.
		parts = append(parts, stored.version, jsontree.Child(wanted, "metadata")["managedFields"], j.managedFieldsText())
	}
	j.wanted, j.requestKey = wanted, req.senderKey()
	j.requestKey.Digest = j.requestKey.Digest.Then(jsontree.Hash(parts)).Then(req.Patch.Digest())
	return j.requestKey
}

// keepsIdentity is false if a patch replaces the UID or the resourceVersion, which the server refuses.
func keepsIdentity(wanted jsontree.Object, stored *snapshot) bool {
	metadata := jsontree.Child(wanted, "metadata")
	uid, version := jsontree.String(metadata, "uid"), jsontree.String(metadata, "resourceVersion")
	return (uid == "" || uid == string(stored.GetUID())) && (version == "" || version == stored.version)
}

func (j *repeatJudge) setsManagedFields(wanted jsontree.Object, stored *snapshot) bool {
	if j.req.Verb == Update {
		return HasManagedFields(j.req.Object) && !reflect.DeepEqual(j.req.Object.GetManagedFields(), stored.managedFields())
	}
	_, inPatch := jsontree.Child(j.req.body, "metadata")["managedFields"]
	_, inResult := jsontree.Child(wanted, "metadata")["managedFields"]
	return inPatch || inResult
}

func (j *repeatJudge) managedFieldsText() string {
	if j.req.Verb != Update {
		return ""
	}
	text, _ := json.Marshal(j.req.Object.GetManagedFields()) // If this fails, so does the request.
	return string(text)
}

func (j *repeatJudge) compare(stored *storedObject) comparison {
	proof := stored.proof()
	switch {
	case j.wanted == nil:
		return comparison{reason: PassedThrough}
	case proof == nil || proof.Rest != stored.restDigest() && !stored.isAtLastWrite():
		return comparison{reason: Unproven, paths: func() []string { return fieldpath.Strings(changesBy(j.wanted, stored.tree)) }}
	case proof.Rest != stored.restDigest() || stored.hasFingerprint() && !stored.statusIsConfirmed():
		return comparison{reason: Misleading}
	case hasFreshStamp(j.wanted):
		return comparison{reason: Lock}
	default:
		return comparison{skip: true, reason: Remembered}
	}
}

// hasFreshStamp reports whether an annotation holds the current time. Crossplane stamps
// one before it creates a cloud resource, and relies on the Conflict if its copy is stale.
// Such stamps count whole seconds, so a quick retry repeats the same update.
func hasFreshStamp(wanted jsontree.Object) bool {
	for _, value := range jsontree.Child(jsontree.Child(wanted, "metadata"), "annotations") {
		if stamp, ok := normalize.Time(value); ok && time.Since(stamp).Abs() < 3*time.Second {
			return true
		}
	}
	return false
}

func (*repeatJudge) rewrite(*storedObject) jsontree.Object { return nil }

// remember keeps a proof if the server returned the version that it already had.
func (j *repeatJudge) remember(entry *ledger.Response, stored *storedObject, response *response) {
	switch {
	case stored != nil && stored.version == response.version:
		entry.RequestKey = j.requestKey
	case j.req.precondition() == response.version:
		// There was no copy, but nothing changed, so the response is one.
		entry.RequestKey = j.key(response.snapshot)
	default:
		return
	}
	entry.LastWrite.Proof, entry.LastWrite.TypedProof = response.proofs(func(s *snapshot) *ledger.Proof {
		return &ledger.Proof{Rest: s.restDigest()}
	})
}
