package engine

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/patch"
)

// An Object is a Kubernetes object: typed, unstructured, or only its metadata.
type Object = jsontree.KubeObject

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

func (v Verb) changesInPlace() bool { return v == Update || v == Patch || v == Apply }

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
	// Patch is the body of a patch or an apply. It is zero if it cannot be read. The
	// engine fills it in for an update.
	Patch patch.Patch
	// DeleteAt is the resourceVersion in the preconditions of a delete, if any. The
	// engine may renew it, so the adapter must send what it holds after [Engine.Decide].
	DeleteAt string
	// CallerIsTyped is set if the caller is known to get the response in a Go type.
	CallerIsTyped bool
	// Opaque is set if the request has options whose effect is not known. It is sent,
	// and its response is not taken for the stored object.
	Opaque bool

	FieldManager    string
	FieldValidation string
	ForceOwnership  bool
	// Client stands for what lies beneath the adapter, if that may add a field manager
	// or a dry run unseen. User stands for whom the request acts for, and for where it
	// is routed. A response proves nothing for another client or user.
	Client ledger.Identity
	User   jsontree.Digest

	// Pass tells which writes are one try.
	Pass ledger.Reconcile
	// Forced is set under statuswriter.Force.
	Forced bool
	// Outer is the decision of an adapter further up, which has recorded this write
	// as in flight without judging it.
	Outer *Decision
}

func (r *Request) isToStatus() bool { return r.Subresource == "status" }

// isUnderstood reports whether the request is known to carry and to return one stored object.
func (r *Request) isUnderstood() bool {
	isWholeObject := r.Subresource == "" || r.isToStatus()
	return isWholeObject && !r.Opaque && !r.ManyObjects
}

// canBeJudged is false for a write that is always sent, or that the server would refuse.
func (r *Request) canBeJudged() bool {
	switch {
	case r.Patch.Type == "" || !r.isUnderstood() || r.DryRun || isMetadataOnly(r.Object):
		return false
	case r.ForceOwnership && r.Verb != Apply:
		return false
	case r.Verb == Update && r.isToStatus():
		return r.precondition() != "" // A custom resource requires one.
	default:
		return true
	}
}

// isUndecodedUpdate reports whether the body is still only in Object.
func (r *Request) isUndecodedUpdate() bool {
	return r.Verb == Update && r.Patch.Type == "" && r.Object != nil
}

// decodeUpdate turns an update's object into its Patch. That stays zero if the object does not encode.
func (r *Request) decodeUpdate() {
	if !r.isUndecodedUpdate() {
		return
	}
	if tree, err := jsontree.Of(r.Object); err == nil {
		r.Patch = patch.Patch{Type: patch.Replacement, Fields: tree}
	}
}

func isMetadataOnly(obj Object) bool {
	_, partial := obj.(*metav1.PartialObjectMetadata)
	return partial
}

// precondition returns the resourceVersion that the request carries, if any.
func (r *Request) precondition() string {
	switch {
	case r.Verb == Delete:
		return r.DeleteAt
	case r.isUndecodedUpdate():
		return r.Object.GetResourceVersion()
	default:
		return r.Patch.ResourceVersion()
	}
}

// uid returns the UID of the object that the caller has in mind, if that is known.
func (r *Request) uid() types.UID {
	uid := types.UID(jsontree.String(jsontree.Child(r.Patch.Fields, "metadata"), "uid"))
	if uid != "" || r.Object == nil {
		return uid
	}
	return r.Object.GetUID()
}

func (r *Request) writer() ledger.WriterID {
	return ledger.WriterID{Manager: r.FieldManager, Controller: r.Pass.Controller}
}

// resultOn returns what the update or patch would make of stored if the server added
// and dropped nothing. It returns nil if the server would refuse it.
func (r *Request) resultOn(stored *snapshot) jsontree.Object {
	result, err := r.Patch.ApplyTo(stored.tree, r.GVK)
	if err != nil {
		return nil
	}
	metadata := jsontree.Child(result, "metadata")
	isAbsentOr := func(field, want string) bool {
		return metadata[field] == nil || metadata[field] == "" || metadata[field] == want
	}
	if !isAbsentOr("uid", string(stored.GetUID())) || !isAbsentOr("resourceVersion", stored.version) {
		return nil
	}
	return result
}

// keyFor returns a key for the writes that differ from this one in nothing but their
// body, and whose bodies have the given digest.
func (r *Request) keyFor(body jsontree.Digest) ledger.RequestKey {
	sender := jsontree.Hash([]any{
		string(r.Patch.Type), r.Subresource, r.GVK.Version, r.CallerIsTyped,
		r.FieldManager, r.FieldValidation, r.ForceOwnership, int64(r.User),
	})
	// The lowest bit keeps the key from being zero, which names no write.
	return ledger.RequestKey{Digest: sender.Then(body) | 1, Client: r.Client}
}

func (r *Request) copyOf(obj metav1.Object) ledger.Object {
	return ledger.Object{Key: r.Key, Scope: r.Scope, UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion()}
}
