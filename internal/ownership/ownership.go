// Package ownership reads managedFields, the server's own list of the fields that an
// object has and of who set them. It answers two questions: which fields of status does
// one applier hold, and does a cached copy show exactly the fields that are stored?
package ownership

import (
	"bytes"
	"strings"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// Fields are the paths that an apply owns. Equal sets are equal values, and the zero
// value stands for a set that is not known.
type Fields struct {
	// set is JSON. Objects that are built from one template share it.
	set unique.Handle[string]
	// managers is a digest of who owns which of the paths.
	managers jsontree.Digest
}

// AppliedToStatus returns what manager owns by its apply to the status subresource. An
// empty manager stands for all who applied, since a client beneath the wrapper may name
// any of them. The result is zero if the paths belong to another API version.
func AppliedToStatus(entries []metav1.ManagedFieldsEntry, manager, apiVersion string) Fields {
	all := &fieldpath.Set{}
	var managers jsontree.Digest
	for _, entry := range entries {
		isStatusApply := entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "status"
		isTheirs := manager == "" || entry.Manager == manager
		if !isStatusApply || !isTheirs {
			continue
		}
		set, ok := fieldsOf(entry, apiVersion)
		if !ok {
			return Fields{}
		}
		text, err := set.ToJSON()
		if err != nil {
			return Fields{}
		}
		all = all.Union(set)
		managers += jsontree.HashString(entry.Manager).Then(jsontree.HashBytes(text))
	}
	text, err := all.ToJSON()
	if err != nil || all.Empty() {
		return Fields{}
	}
	return Fields{set: unique.Make(string(text)), managers: managers}
}

// fieldsOf returns false if the entry cannot be read, or is for another API version.
func fieldsOf(entry metav1.ManagedFieldsEntry, apiVersion string) (set *fieldpath.Set, ok bool) {
	if entry.FieldsV1 == nil || entry.APIVersion != apiVersion {
		return nil, false
	}
	// Raw is deprecated in newer releases, and its accessors are missing in older ones.
	data, _ := entry.FieldsV1.MarshalJSON() // It returns the bytes that it holds.
	set = &fieldpath.Set{}
	err := set.FromJSON(bytes.NewReader(data))
	return set, err == nil
}

func (f Fields) parse() *fieldpath.Set {
	set := &fieldpath.Set{}
	if f != (Fields{}) {
		_ = set.FromJSON(strings.NewReader(f.set.Value())) // It was written by ToJSON.
	}
	return set
}

// In returns the part of object that f names.
func (f Fields) In(object jsontree.Object) jsontree.Object {
	part, _ := project(f.parse(), object).(jsontree.Object)
	return part
}

// Overlay returns stored with the values of applied, an apply that owns just f.
func (f Fields) Overlay(stored, applied jsontree.Object) jsontree.Object {
	result, _ := overlay(f.parse(), stored, applied).(jsontree.Object)
	return result
}
