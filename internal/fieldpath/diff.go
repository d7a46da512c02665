package fieldpath

import (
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

// DifferingFields returns the sorted names of the fields that only one of two objects has, or whose values differ.
func DifferingFields(before, after jsontree.Object) (names []string) {
	for name, newValue := range after {
		if oldValue, had := before[name]; !had || !jsontree.Equal(oldValue, newValue) {
			names = append(names, name)
		}
	}
	for name := range before {
		if _, has := after[name]; !has {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (d *differ) objects(path Path, before, after jsontree.Object) {
	for _, name := range DifferingFields(before, after) {
		oldValue, had := before[name]
		newValue, has := after[name]
		oldFields := jsontree.Child(before, name)
		newFields := jsontree.Child(after, name)
		switch {
		case had && has:
			d.values(path.Field(name), oldValue, newValue)
		case len(oldFields) > 0 || len(newFields) > 0:
			d.objects(path.Field(name), oldFields, newFields)
		case has:
			d.add(path.Field(name), Added, nil, newValue)
		default:
			d.add(path.Field(name), Removed, oldValue, nil)
		}
	}
}

// values describes two values that are known to differ.
func (d *differ) values(path Path, before, after any) {
	oldObject, wasObject := before.(jsontree.Object)
	newObject, isObject := after.(jsontree.Object)
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	switch {
	case wasObject && isObject:
		d.objects(path, oldObject, newObject)
	case wasList && isList:
		d.lists(path, oldList, newList)
	default:
		d.add(path, Replaced, before, after)
	}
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
	pairing := Pair(oldKeys, newKeys)
	for i, j := range pairing.Partners {
		switch {
		case j == Unpaired:
			d.add(path.Element(newKeys[i]), Added, nil, after[i])
		case !jsontree.Equal(before[j], after[i]):
			d.values(path.Element(newKeys[i]), before[j], after[i])
		}
	}
	for _, j := range pairing.Gone {
		d.add(path.Element(oldKeys[j]), Removed, before[j], nil)
	}
	if pairing.IsReordered() {
		d.add(path, Reordered, before, after)
	}
}

func unorderedHash(list []any) (sum jsontree.Digest) {
	for _, element := range list {
		sum += jsontree.Hash([]any{element})
	}
	return sum
}
