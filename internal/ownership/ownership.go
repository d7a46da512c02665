// Package ownership decides whether a server-side apply would change nothing.
//
// Equal values do not show that: an apply also claims and drops ownership, the
// server adds defaults and rewrites quantities, and webhooks mutate. So this
// package does not predict the server. It remembers the fields that an apply
// owned in the server's answer, and checks that the object still has them.
package ownership

import (
	"encoding/json"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// An Applier is the owner of an entry in managedFields.
type Applier struct {
	// Manager is empty if a client beneath the wrapper sets it. Then it may be
	// anyone who applied, so the fields of them all are watched.
	Manager     string
	Subresource string
	APIVersion  string
}

// An Object is one version of an object.
type Object struct {
	Tree          jsontree.Object
	Version       string
	ManagedFields []metav1.ManagedFieldsEntry
}

// Remember returns what to keep of the answer to an apply of intent.
func (a Applier) Remember(intent jsontree.Object, answer Object) ledger.Ownership {
	sets, ok := a.fieldSets(answer.ManagedFields)
	if !ok || vanished(a.applicable(intent), answer.Tree) {
		sets = nil
	}
	// The encoder sorts keys, so equal sets give equal text.
	fields, _ := json.Marshal(sets)
	values := a.valuesAt(sets, answer.Tree)
	return ledger.Ownership{
		Fields: unique.Make(string(fields)),
		Values: jsontree.Hash(values), LooseValues: jsontree.HashLoosely(values),
		Pinned: sets == nil,
	}
}

// Holds reports whether current is as the remembered apply left it, as far as
// that apply is concerned.
func (a Applier) Holds(memo ledger.Memo, current Object) bool {
	owned := memo.Owned
	sameVersion := current.Version == memo.ResourceVersion
	if owned.Pinned && !sameVersion {
		return false
	}
	var sets jsontree.Object
	if !owned.Pinned {
		sets = parsed(owned.Fields)
	}
	ownershipIsKnown := sameVersion
	if !owned.Pinned && len(current.ManagedFields) > 0 {
		if now, ok := a.fieldSets(current.ManagedFields); !ok || !jsontree.Equal(now, sets) {
			return false
		}
		ownershipIsKnown = true
	}
	// A Go type hides the difference between zero and absent. Whoever removes a
	// field removes its owner too, so that matters only where ownership is hidden.
	values := a.valuesAt(sets, current.Tree)
	if ownershipIsKnown {
		return jsontree.HashLoosely(values) == owned.LooseValues
	}
	return jsontree.Hash(values) == owned.Values
}

func parsed(fields unique.Handle[string]) jsontree.Object {
	sets, _ := jsontree.Parse([]byte(fields.Value()))
	return sets
}

// fieldSets returns the applier's fields by manager. It fails if there are
// none, or if their paths belong to another API version.
func (a Applier) fieldSets(entries []metav1.ManagedFieldsEntry) (jsontree.Object, bool) {
	sets := jsontree.Object{}
	for _, entry := range entries {
		if entry.Operation != metav1.ManagedFieldsOperationApply || entry.Subresource != a.Subresource ||
			a.Manager != "" && entry.Manager != a.Manager {
			continue
		}
		if entry.APIVersion != a.APIVersion || entry.FieldsV1 == nil {
			return nil, false
		}
		// Raw is deprecated in newer releases, and its accessors are missing in older ones.
		data, err := entry.FieldsV1.MarshalJSON()
		if err != nil {
			return nil, false
		}
		if sets[entry.Manager], err = jsontree.Parse(data); err != nil {
			return nil, false
		}
	}
	return sets, len(sets) > 0
}

// applicable leaves out the part of intent that the server ignores.
func (a Applier) applicable(intent jsontree.Object) jsontree.Object {
	if a.Subresource == "status" {
		return jsontree.Object{"status": intent["status"]}
	}
	return jsontree.Without(intent, "apiVersion", "kind", "metadata", "status")
}

// valuesAt returns the part of object that sets name, or all of it if there are none.
func (a Applier) valuesAt(sets, object jsontree.Object) any {
	if sets == nil {
		return a.portable(jsontree.Without(object, "apiVersion", "kind"))
	}
	values := make(jsontree.Object, len(sets))
	for manager := range sets {
		values[manager] = a.portable(project(jsontree.Child(sets, manager), object))
	}
	// An object on its way out is not the one that was applied.
	return jsontree.Object{"values": values, "deleted": jsontree.Child(object, "metadata")["deletionTimestamp"]}
}
