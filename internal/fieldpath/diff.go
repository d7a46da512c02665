package fieldpath

import (
	"maps"
	"slices"
	"strconv"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// Op says how a value changed.
type Op uint8

// The ways in which a value changes.
const (
	Replaced Op = iota
	Added
	Removed
	// Reordered is a list whose elements changed places.
	Reordered
)

// A Change is one difference between two trees.
type Change struct {
	Path Path
	Op   Op
	// Old and New share memory with the trees. Old is nil if the value was
	// added, and New if it was removed.
	Old, New any
}

// Diff returns the differences between two trees, in a stable order.
//   - Objects are compared field by field, down to their leaves, also where
//     one side lacks the object.
//   - Lists whose elements have unique keys are compared by key. A new
//     order is one more change, at the list. An element that comes or goes is
//     one change.
//   - Other lists are compared by index, but one that is only
//     reordered, or changes its length, is one change.
func Diff(before, after jsontree.Object) []Change {
	var d differ
	d.objects(nil, before, after)
	return d.changes
}

// Strings returns the paths of changes, without their values.
func Strings(changes []Change) []string {
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path.String())
	}
	return paths
}

type differ struct{ changes []Change }

func (d *differ) add(path Path, op Op, before, after any) {
	d.changes = append(d.changes, Change{Path: path, Op: op, Old: before, New: after})
}

func (d *differ) objects(path Path, before, after jsontree.Object) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		old, had := before[name]
		now, has := after[name]
		switch {
		case had && has:
			if !jsontree.Equal(old, now) {
				d.values(path.Field(name), old, now)
			}
		case len(jsontree.Child(before, name))+len(jsontree.Child(after, name)) > 0:
			d.objects(path.Field(name), jsontree.Child(before, name), jsontree.Child(after, name))
		case has:
			d.add(path.Field(name), Added, nil, now)
		default:
			d.add(path.Field(name), Removed, old, nil)
		}
	}
}

// values describes two values that are known to differ.
func (d *differ) values(path Path, before, after any) {
	switch old := before.(type) {
	case jsontree.Object:
		if now, ok := after.(jsontree.Object); ok {
			d.objects(path, old, now)
			return
		}
	case []any:
		if now, ok := after.([]any); ok {
			d.lists(path, old, now)
			return
		}
	}
	d.add(path, Replaced, before, after)
}

func (d *differ) lists(path Path, before, after []any) {
	if oldKeys, newKeys, keyed := Keys(before, after); keyed {
		d.keyedLists(path, before, after, oldKeys, newKeys)
		return
	}
	switch {
	case len(before) != len(after):
		d.add(path, Replaced, before, after)
	case unorderedHash(before) == unorderedHash(after):
		d.add(path, Reordered, before, after)
	default:
		for i := range before {
			if !jsontree.Equal(before[i], after[i]) {
				d.values(path.Element(strconv.Itoa(i)), before[i], after[i])
			}
		}
	}
}

func (d *differ) keyedLists(path Path, before, after []any, oldKeys, newKeys []string) {
	unmatched := make(map[string]int, len(before))
	for i, key := range oldKeys {
		unmatched[key] = i
	}
	var oldPlaces []int
	for i, key := range newKeys {
		j, had := unmatched[key]
		if !had {
			d.add(path.Element(key), Added, nil, after[i])
			continue
		}
		delete(unmatched, key)
		oldPlaces = append(oldPlaces, j)
		if !jsontree.Equal(before[j], after[i]) {
			d.values(path.Element(key), before[j], after[i])
		}
	}
	for j, key := range oldKeys {
		if _, gone := unmatched[key]; gone {
			d.add(path.Element(key), Removed, before[j], nil)
		}
	}
	if !slices.IsSorted(oldPlaces) {
		d.add(path, Reordered, before, after)
	}
}

func unorderedHash(list []any) (sum jsontree.Digest) {
	for _, element := range list {
		sum += jsontree.Hash([]any{element})
	}
	return sum
}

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
	for i, element := range list {
		if keys[i] = keyOf(element, field); keys[i] == "" {
			return nil, false
		}
	}
	return keys, len(slices.Compact(slices.Sorted(slices.Values(keys)))) == len(keys)
}
