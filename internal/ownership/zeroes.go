package ownership

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// StatusFields returns all that has been written through the status subresource.
func StatusFields(entries []metav1.ManagedFieldsEntry) *fieldpath.Set {
	all := &fieldpath.Set{}
	for _, entry := range entries {
		if entry.Subresource != "status" {
			continue
		}
		if set, ok := fieldsOf(entry); ok {
			all = all.Union(set)
		}
	}
	return all
}

// HasZeroes reports whether a field in value holds false, 0, "" or an empty list.
// A Go type shows such a field whether or not the server stores it.
func HasZeroes(value any) bool {
	switch value := value.(type) {
	case jsontree.Object:
		for name, child := range value {
			if isZeroField(value, name) || HasZeroes(child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, HasZeroes)
	}
	return false
}

func isZeroField(object jsontree.Object, name string) bool {
	switch value := object[name].(type) {
	case nil, jsontree.Object:
		return false
	default:
		// A condition's message is a required field, so it is stored even if it is empty.
		return jsontree.IsZero(value) && (name != "message" || object["type"] == nil)
	}
}

// OwnsZeroes reports whether set has each field of value that [HasZeroes] finds,
// which shows that the server stores them. Fields within an atomic list or map
// have no owners of their own, so nothing shows it for those.
func OwnsZeroes(set *fieldpath.Set, value any) bool {
	switch value := value.(type) {
	case jsontree.Object:
		for name, child := range value {
			step := fieldpath.PathElement{FieldName: &name}
			if isZeroField(value, name) && !set.Members.Has(step) || HasZeroes(child) && !ownsZeroesAt(set, step, child) {
				return false
			}
		}
	case []any:
		index := indexList(set)
		for i, element := range value {
			if !HasZeroes(element) {
				continue
			}
			if step, found := index.find(i, element); !found || !ownsZeroesAt(set, step, element) {
				return false
			}
		}
	}
	return true
}

func ownsZeroesAt(set *fieldpath.Set, step fieldpath.PathElement, value any) bool {
	children, ok := set.Children.Get(step)
	return ok && OwnsZeroes(children, value)
}
