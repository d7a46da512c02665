package ownership

import (
	"iter"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// Describes reports whether managedFields bear out a copy of their object.
//   - The copy has every field that they list. A cache's transform may have dropped some,
//     and a Go type drops those that it does not know.
//   - If the copy is typed, it has a status, and they list every zero in that. A Go type
//     shows "ready: false", or omits an empty status, whether or not that is stored.
//
// It is false if there are none, or if their paths belong to another API version. It
// cannot see an empty map within status that nobody owns and the Go type omits.
func Describes(entries []metav1.ManagedFieldsEntry, apiVersion string, object jsontree.Object, typed bool) bool {
	all, ok := allFieldsOf(entries, apiVersion)
	if !ok || all.Empty() || !holdsAll(all, object) {
		return false
	}
	if !typed {
		return true
	}
	status, hasStatus := object["status"]
	return hasStatus && listsZeroes(all, jsontree.Object{"status": status})
}

// LacksMetadata reports whether managedFields list a label, an annotation or other metadata that a copy lacks.
func LacksMetadata(entries []metav1.ManagedFieldsEntry, apiVersion string, object jsontree.Object) bool {
	all, ok := allFieldsOf(entries, apiVersion)
	if !ok {
		return false
	}
	// Only what is within a map or a list counts, since the server does not store an empty one.
	owned := all.WithPrefix(fieldpath.FieldNameElement("metadata"))
	for step := range owned.Children.All() {
		if step.FieldName != nil && !holdsAll(owned.WithPrefix(step), jsontree.Child(object, "metadata")[*step.FieldName]) {
			return true
		}
	}
	return false
}

func allFieldsOf(entries []metav1.ManagedFieldsEntry, apiVersion string) (all *fieldpath.Set, ok bool) {
	all = &fieldpath.Set{}
	for _, entry := range entries {
		set, ok := fieldsOf(entry, apiVersion)
		if !ok {
			return nil, false
		}
		all = all.Union(set)
	}
	return all, true
}

// holdsAll reports whether value has each path of set.
func holdsAll(set *fieldpath.Set, value any) bool {
	held := 0
	for step, child := range childrenOf(set, value) {
		if !hasStep(set, step) {
			continue
		}
		if children, ok := set.Children.Get(step); ok && !holdsAll(children, child) {
			return false
		}
		held++
	}
	return held == len(stepsOf(set))
}

// listsZeroes reports whether set has each field of value that holds a zero. The fields
// within an atomic list or map are not listed, so nothing shows it for those.
func listsZeroes(set *fieldpath.Set, value any) bool {
	for step, child := range childrenOf(set, value) {
		isZeroField := step.FieldName != nil && child != nil && jsontree.IsZero(child)
		if isZeroField && !hasStep(set, step) {
			return false
		}
		if !listsZeroes(set.WithPrefix(step), child) {
			return false
		}
	}
	return true
}

// childrenOf yields the fields of an object or the elements of a list, each with the step that leads to it.
func childrenOf(set *fieldpath.Set, value any) iter.Seq2[fieldpath.PathElement, any] {
	return func(yield func(fieldpath.PathElement, any) bool) {
		switch value := value.(type) {
		case jsontree.Object:
			for name, child := range value {
				if !yield(fieldpath.PathElement{FieldName: &name}, child) {
					return
				}
			}
		case []any:
			owned := ownedElementsOf(set)
			for i, element := range value {
				step, _ := owned.stepTo(i, element)
				if !yield(step, element) {
					return
				}
			}
		}
	}
}
