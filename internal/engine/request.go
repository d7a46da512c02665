package engine

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/patch"
)

// An Object is a Kubernetes object: typed, unstructured, or only its metadata.
type Object interface {
	metav1.Object
	runtime.Object
}

// A Verb is a kind of write.
type Verb uint8

// The verbs. Only updates, patches and applies are ever skipped.
const (
	Create Verb = iota + 1
	Update
	// Patch is a JSON patch, a JSON merge patch or a strategic merge patch.
	Patch
	// Apply is a server-side apply.
	Apply
	Delete
)

// A Request is one write.
type Request struct {
	Key         ledger.Key
	Scope       ledger.Scope
	GVK         schema.GroupVersionKind
	Subresource string
	Verb        Verb
	// ManyObjects is set if Key does not name one object: its namespace is not
	// known, or its name is empty because a whole collection is deleted.
	ManyObjects bool
	DryRun      bool

	// Object is the body of an update. For a patch or an apply it is the caller's
	// own copy of the object, if the adapter sees one. It is nil if it cannot be read.
	Object Object
	// Patch is the body of a patch or an apply. It is zero if it cannot be read.
	Patch patch.Patch
	// Opaque is set if the request has options whose effect is not known.
	Opaque bool

	FieldManager    string
	FieldValidation string
	ForceOwnership  bool
	// Client stands for what lies beneath the adapter, if that may add a field
	// manager or a dry run unseen. User stands for whom the request impersonates.
	// A response proves nothing for another client or user.
	Client ledger.Identity
	User   jsontree.Digest

	// Pass tells which writes are one try, for learning the noise in a message.
	Pass ledger.Pass
	// Forced is set under statuswriter.Force.
	Forced bool
	// Outer is the decision of an adapter further up, which has recorded this write
	// as in flight without judging it.
	Outer *Decision

	// body is Object as a tree for an update, and the patch's fields otherwise.
	body jsontree.Object
}

// canBeJudged also fills in the body.
func (r *Request) canBeJudged() bool {
	switch {
	case r.Opaque || r.DryRun || r.ManyObjects || isMetadataOnly(r.Object):
		return false
	case r.ForceOwnership && r.Verb != Apply:
		return false // The server refuses that.
	case r.Verb != Update:
		r.body = r.Patch.Fields
		return r.Patch.Type != ""
	case r.Object == nil || r.Subresource == "status" && r.Object.GetResourceVersion() == "":
		// The server refuses such a status update for a custom resource.
		return false
	}
	var err error
	r.body, err = jsontree.Of(r.Object)
	return err == nil
}

func isMetadataOnly(obj Object) bool {
	_, partial := obj.(*metav1.PartialObjectMetadata)
	return partial
}

// precondition returns the resourceVersion that the request carries, if any.
func (r *Request) precondition() string {
	return jsontree.String(jsontree.Child(r.body, "metadata"), "resourceVersion")
}

// HasPrecondition reports whether the request carries a resourceVersion. It is for a [Source].
func (r *Request) HasPrecondition() bool { return r.precondition() != "" }

// resultOn returns what the update or patch would make of stored if the server added
// and dropped nothing. body is the request's own, or a rewritten one.
func (r *Request) resultOn(stored, body jsontree.Object) (jsontree.Object, error) {
	if r.Verb == Update {
		return body, nil
	}
	p := r.Patch
	p.Fields = body
	return p.ApplyTo(stored, r.GVK)
}

// senderKey returns a key for the writes that differ from this one only in their body.
func (r *Request) senderKey() ledger.RequestKey {
	return ledger.RequestKey{
		Digest: jsontree.Hash([]any{string(r.Patch.Type), r.Subresource, r.GVK.Version, r.FieldManager, r.FieldValidation, r.ForceOwnership, int64(r.User)}) | 1,
		Client: r.Client,
	}
}

func (r *Request) copyOf(obj metav1.Object) ledger.Object {
	return ledger.Object{Key: r.Key, Scope: r.Scope, UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion()}
}

func (r *Request) outerWrite() *ledger.Write {
	if r.Outer == nil {
		return nil
	}
	return r.Outer.write
}
