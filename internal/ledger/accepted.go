package ledger

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ownership"
)

// A RequestKey is the same for writes to one object that may stand as proof for
// each other. The zero key names no write.
type RequestKey struct {
	Digest jsontree.Digest
	// Client is set where the client may add options that a wrapper cannot see.
	Client Identity
}

// Accepted is a request that the server has accepted, and how that left the object.
type Accepted struct {
	Key RequestKey
	// At is when the response came. It is zero if there is no such request.
	At time.Time
	// ResourceVersion is the newest at which the object is known to be as the response left it.
	ResourceVersion string
	// AsReturned is the response as it came. AsTyped is the response as the kind's Go
	// type shows it, which may spell values differently. Either may be zero.
	AsReturned, AsTyped Content
	// Owners is a digest of the managedFields of all but status, or 0 if there were none.
	Owners jsontree.Digest

	// Status is set for a write to status.
	Status *AcceptedStatus
	// Kept is nil unless no cache can stand in for the response.
	Kept *KeptResponse
}

// AcceptedStatus is what only a write to status leaves. It must not be changed.
type AcceptedStatus struct {
	// Body is a digest of the request's body.
	Body jsontree.Digest
	// Asked is the body as JSON. It is kept only if the server stored something else,
	// because it pruned, defaulted or mutated a field.
	Asked []byte
	// Applied is what an apply owned in its response.
	Applied ownership.Fields
}

// A KeptResponse stands in for an object that cannot be read, or whose Go type drops or
// respells some of its fields. It must not be changed.
type KeptResponse struct {
	Object runtime.Object
	// User stands for whom the response was given to.
	User jsontree.Digest
	// Size is about how many bytes Object takes.
	Size int
}

// maxAccepted bounds a record. The request that was sent longest ago makes room.
const maxAccepted = 8

func (r *record) acceptedAs(key RequestKey) *Accepted {
	for i := range r.accepted {
		if r.accepted[i].Key == key {
			return &r.accepted[i]
		}
	}
	return nil
}

func (r *record) remember(accepted Accepted) {
	r.accepted = slices.DeleteFunc(r.accepted, func(old Accepted) bool {
		return old.Key == accepted.Key || accepted.outdates(old)
	})
	if len(r.accepted) == maxAccepted {
		r.accepted = slices.Delete(r.accepted, 0, 1)
	}
	r.accepted = append(r.accepted, accepted)
}

// outdates reports whether old is about a state that the object has left. Each distinct
// request has a key of its own, so such entries would pile up.
func (a Accepted) outdates(old Accepted) bool {
	if old.ResourceVersion == a.ResourceVersion || old.Status != nil {
		return false // The key of a write to status does not depend on its values.
	}
	sameForm := old.AsReturned.Form == a.AsReturned.Form
	return sameForm && old.AsReturned.Rest != a.AsReturned.Rest
}

// LastResponse returns the newest response that was kept for this client and user, and
// when it came. It returns nil if this process has changed the object since.
func (l *Ledger) LastResponse(key Key, scope Scope, client Identity, user jsontree.Digest) (runtime.Object, time.Time) {
	s := l.lock(key)
	defer s.Unlock()
	slot := s.slots[key]
	if slot == nil {
		return nil, time.Time{}
	}
	for _, r := range slot.records {
		if r.scope != scope || r.doubted {
			continue
		}
		for _, a := range slices.Backward(r.accepted) {
			isTheirs := a.Kept != nil && a.Key.Client == client && a.Kept.User == user
			if isTheirs && a.ResourceVersion == r.resourceVersion {
				return a.Kept.Object, a.At
			}
		}
	}
	return nil, time.Time{}
}
