package fieldpath

import (
	"slices"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// keyFields identify a list element, in order of preference.
var keyFields = []string{"name", "type"}

func keyOf(element any, field string) string {
	object, _ := element.(jsontree.Object)
	return jsontree.String(object, field)
}

// Keys returns the keys of the elements of two lists, if one field tells apart the elements of each.
func Keys(before, after []any) (oldKeys, newKeys []string, keyed bool) {
	for _, field := range keyFields {
		oldKeys, oldOK := keysBy(before, field)
		newKeys, newOK := keysBy(after, field)
		if oldOK && newOK {
			return oldKeys, newKeys, true
		}
	}
	return nil, nil, false
}

// keysBy returns each element's value of field, if all have one of their own.
func keysBy(list []any, field string) ([]string, bool) {
	keys := make([]string, len(list))
	seen := make(map[string]bool, len(list))
	for i, element := range list {
		key := keyOf(element, field)
		if key == "" || seen[key] {
			return nil, false
		}
		seen[key] = true
		keys[i] = key
	}
	return keys, true
}

// Unpaired stands in [Pairing.Partners] for an element that the old list lacks.
const Unpaired = -1

// A Pairing says what has become of the elements of a list.
type Pairing struct {
	// Partners has, for each element of the new list, its index in the old one, or [Unpaired].
	Partners []int
	// Gone has the indexes of the old elements that have no partner, in order.
	Gone []int
}

// Pair pairs the elements of two lists that have the same key. Those that share a key are paired in order.
func Pair[K comparable](oldKeys, newKeys []K) Pairing {
	free := make(map[K][]int, len(oldKeys))
	for j, key := range oldKeys {
		free[key] = append(free[key], j)
	}
	pairing := Pairing{Partners: make([]int, len(newKeys))}
	for i, key := range newKeys {
		pairing.Partners[i] = Unpaired
		if candidates := free[key]; len(candidates) > 0 {
			pairing.Partners[i] = candidates[0]
			free[key] = candidates[1:]
		}
	}
	for _, left := range free {
		pairing.Gone = append(pairing.Gone, left...)
	}
	slices.Sort(pairing.Gone)
	return pairing
}

// IsReordered reports whether elements that are in both lists have changed places.
func (p Pairing) IsReordered() bool {
	paired := slices.DeleteFunc(slices.Clone(p.Partners), func(j int) bool { return j == Unpaired })
	return !slices.IsSorted(paired)
}
