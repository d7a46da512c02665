// Package ownership reads managedFields, to decide whether a server-side apply
// would change nothing.
//
// Equal values do not show that: an apply also claims and drops ownership, the
// server adds defaults and rewrites quantities, and webhooks mutate. So this
// package does not predict the server. It remembers the fields that an apply
// owned in the server's response, and checks that the object still has them.
package ownership

import (
	"bytes"
	"strings"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/statusquo/statusquo/internal/builtin"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// An Applier is the owner of an entry in managedFields.
type Applier struct {
	// Manager is empty if a client beneath the wrapper sets it. Then it may be
	// anyone who applied, so the fields of them all are compared.
	Manager     string
	Subresource string
	GVK         schema.GroupVersionKind
}

// An Object is one version of an object.
type Object struct {
	Tree jsontree.Object
	// ManagedFields is empty if a cache has stripped them.
	ManagedFields []metav1.ManagedFieldsEntry
}

// Owned is what an apply owned in its response. The zero value holds for no object.
type Owned struct {
	// fields is the set of paths, as JSON. Objects built from one template share it.
	fields unique.Handle[string]
	// owners is a digest of who owned which of them. It is 0 if the response did not say.
	owners jsontree.Digest
	// values and looseValues are digests of the values at those paths.
	values, looseValues jsontree.Digest
	// partial is set if the paths do not tell all that the apply did. Then the
	// digests also cover everything else that the apply could have changed.
	partial bool
}

// Remember returns what to keep of the response to an apply of intent.
func (a Applier) Remember(intent jsontree.Object, response Object) Owned {
	set, owners := a.fieldsIn(response.ManagedFields)
	fields, err := set.ToJSON()
	if err != nil {
		return Owned{}
	}
	owned := Owned{fields: unique.Make(string(fields)), owners: owners, partial: owners == 0 || vanished(a.applicable(intent), response.Tree)}
	values := a.valuesAt(set, owned.partial, response.Tree)
	owned.values, owned.looseValues = jsontree.Hash(values), jsontree.HashLoosely(values)
	return owned
}

// Holds reports whether current is as the remembered apply left it, as far as that
// apply is concerned. sameVersion says that it has the response's resourceVersion.
func (a Applier) Holds(owned Owned, current Object, sameVersion bool) bool {
	if owned == (Owned{}) || owned.owners == 0 && !sameVersion {
		return false
	}
	set, checkOwners := &fieldpath.Set{}, !sameVersion && len(current.ManagedFields) > 0
	if checkOwners {
		var owners jsontree.Digest
		if set, owners = a.fieldsIn(current.ManagedFields); owners != owned.owners {
			return false
		}
	} else if set.FromJSON(strings.NewReader(owned.fields.Value())) != nil {
		return false
	}
	values := a.valuesAt(set, owned.partial, current.Tree)
	if sameVersion || checkOwners && !owned.partial {
		// A Go type drops zero values. That hides nothing here, because whoever
		// removed an owned field would have removed it from managedFields too.
		return jsontree.HashLoosely(values) == owned.looseValues
	}
	return jsontree.Hash(values) == owned.values
}

// fieldsIn returns the applier's fields, and a digest of who owns which. The
// digest is 0 if there are none, or if their paths belong to another API version.
func (a Applier) fieldsIn(entries []metav1.ManagedFieldsEntry) (all *fieldpath.Set, owners jsontree.Digest) {
	all = &fieldpath.Set{}
	for _, entry := range entries {
		if entry.Operation != metav1.ManagedFieldsOperationApply || entry.Subresource != a.Subresource ||
			a.Manager != "" && entry.Manager != a.Manager {
			continue
		}
		set, ok := fieldsOf(entry)
		canonical, err := set.ToJSON()
		if !ok || err != nil || entry.APIVersion != a.GVK.GroupVersion().String() {
			return &fieldpath.Set{}, 0
		}
		all = all.Union(set)
		owners += jsontree.HashString(entry.Manager).Then(jsontree.HashBytes(canonical))
	}
	return all, owners
}

func fieldsOf(entry metav1.ManagedFieldsEntry) (set *fieldpath.Set, ok bool) {
	set = &fieldpath.Set{}
	if entry.FieldsV1 == nil {
		return set, false
	}
	// Raw is deprecated in newer releases, and its accessors are missing in older ones.
	data, err := entry.FieldsV1.MarshalJSON()
	return set, err == nil && set.FromJSON(bytes.NewReader(data)) == nil
}

// applicable leaves out the part of intent that the server ignores.
func (a Applier) applicable(intent jsontree.Object) jsontree.Object {
	if a.Subresource == "status" {
		return jsontree.Object{"status": intent["status"]}
	}
	return jsontree.Without(intent, "apiVersion", "kind", "metadata", "status")
}

// valuesAt returns the part of object on which the apply's result depends.
func (a Applier) valuesAt(set *fieldpath.Set, partial bool, object jsontree.Object) any {
	// An object on its way out is not the one that was applied.
	values := jsontree.Object{"owned": project(set, object), "deleted": jsontree.Child(object, "metadata")["deletionTimestamp"]}
	switch {
	case partial && a.Subresource == "status":
		values["rest"] = object["status"]
	case partial:
		// Status is left out, because it changes all day while the spec stays.
		values["rest"] = jsontree.Without(jsontree.Strip(object, "resourceVersion"), "status")
	}
	return builtin.Portable(a.GVK, values)
}
