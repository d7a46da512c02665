package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	smd "sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/noise"
)

// bytesPerFieldsByte is about how much memory a parsed set takes for each byte of its JSON.
const bytesPerFieldsByte = 8

// A managedEntry is an entry of managedFields.
type managedEntry struct {
	manager, operation, subresource string
	time                            time.Time
	// stamped is set if the entry is new, or has a new time, in this version.
	stamped bool

	fields       *smd.Set
	fieldsDigest jsontree.Digest
	// size estimates the memory that fields takes.
	size int
	// unreadable is set if fields is damaged, or has the paths of another API version.
	unreadable bool
}

func (e managedEntry) sameWriter(other managedEntry) bool {
	return e.manager == other.manager && e.operation == other.operation && e.subresource == other.subresource
}

func (e managedEntry) isApply() bool {
	return e.operation == string(metav1.ManagedFieldsOperationApply)
}

func (e managedEntry) isStamped() bool { return e.stamped }

func (e managedEntry) String() string {
	return fmt.Sprintf("%s: %s at %s", e.manager, e.operation, e.time.UTC().Format(time.RFC3339))
}

// managedFields are the entries of one version.
type managedFields []managedEntry

func readManagedFields(o jsontree.Object, previous managedFields) managedFields {
	list, _ := jsontree.Child(o, "metadata")["managedFields"].([]any)
	var entries managedFields
	for _, element := range list {
		raw, _ := element.(jsontree.Object)
		entry := managedEntry{
			manager: jsontree.String(raw, "manager"), operation: jsontree.String(raw, "operation"),
			subresource: jsontree.String(raw, "subresource"), fieldsDigest: jsontree.Hash(raw["fieldsV1"]),
		}
		entry.time, _ = noise.ParseTime(raw["time"])
		before, known := previous.entryOf(entry)
		entry.stamped = !known || !before.time.Equal(entry.time)
		if known && before.fieldsDigest == entry.fieldsDigest {
			// A loop writes the same fields each time, so they are parsed once.
			entry.fields, entry.size, entry.unreadable = before.fields, before.size, before.unreadable
		} else {
			text := encode(raw["fieldsV1"])
			entry.fields, entry.size = &smd.Set{}, bytesPerFieldsByte*len(text)
			entry.unreadable = entry.fields.FromJSON(strings.NewReader(text)) != nil ||
				jsontree.String(raw, "apiVersion") != jsontree.String(o, "apiVersion")
		}
		entries = append(entries, entry)
	}
	return entries
}

// entryOf returns the entry that has the same writer as other.
func (m managedFields) entryOf(other managedEntry) (managedEntry, bool) {
	if i := slices.IndexFunc(m, other.sameWriter); i >= 0 {
		return m[i], true
	}
	return managedEntry{}, false
}

func (m managedFields) latest() (latest time.Time) {
	for _, entry := range m {
		if entry.time.After(latest) {
			latest = entry.time
		}
	}
	return latest
}

func (m managedFields) managers() []string {
	var names []string
	for _, entry := range m {
		if entry.manager != "" && !slices.Contains(names, entry.manager) {
			names = append(names, entry.manager)
		}
	}
	return names
}

func (m managedFields) where(keep func(managedEntry) bool) managedFields {
	return slices.DeleteFunc(slices.Clone(m), func(entry managedEntry) bool { return !keep(entry) })
}

// writers returns the entries of those who made a change which led to the object now.
//
// Whoever changes a value takes it over, so its owner wrote it. The times alone
// would not tell: they count whole seconds, and a loop is faster. A new value
// that is unowned was set by admission, which runs after ownership is worked out.
func (m managedFields) writers(change fieldpath.Change, now jsontree.Object) (writers managedFields, unowned bool) {
	if change.Op == fieldpath.Removed {
		return m.where(managedEntry.isStamped), false
	}
	var owners managedFields
	deepest := 1
	for _, entry := range m {
		switch depth := ownedDepth(entry.fields, now, change.Path); {
		case depth > deepest:
			owners, deepest = managedFields{entry}, depth
		case depth == deepest:
			owners = append(owners, entry)
		}
	}
	if len(owners) == 0 {
		return nil, len(m) > 0 && !slices.ContainsFunc(m, func(entry managedEntry) bool { return entry.unreadable })
	}
	if stamped := owners.where(managedEntry.isStamped); len(stamped) > 0 {
		return stamped, false
	}
	latest := owners.latest()
	return owners.where(func(entry managedEntry) bool { return entry.time.Equal(latest) }), false
}

// changeSince describes a version in which only managedFields can have changed.
func (m managedFields) changeSince(previous managedFields) (fieldpath.Change, []string) {
	change := fieldpath.Change{Path: managedFieldsPath, Old: notShown, New: notShown}
	moved := m.where(managedEntry.isStamped)
	if len(moved) == 0 {
		moved = m.where(func(entry managedEntry) bool {
			before, _ := previous.entryOf(entry)
			return before.fieldsDigest != entry.fieldsDigest
		})
	}
	if len(moved) > 0 {
		change.Old, change.New = absent, moved[0].String()
		if before, known := previous.entryOf(moved[0]); known {
			change.Old = before.String()
		}
		if change.Old == change.New {
			change.New = moved[0].String() + ", other fields"
		}
	}
	return change, moved.managers()
}

// ownedDepth returns how many steps of path set holds: all if it holds the field
// or something beneath it, fewer if it ends above the field, as at an atomic
// list, and none if it holds only other fields.
func ownedDepth(set *smd.Set, tree jsontree.Object, path fieldpath.Path) int {
	var v any = tree
	for i, step := range path {
		v = descend(v, step)
		element, found := smd.FieldNameElement(step.Name), true
		if step.InList {
			element, found = listElement(set, v)
		}
		if !found {
			return 0
		}
		if children, ok := set.Children.Get(element); ok {
			set = children
		} else if set.Members.Has(element) {
			return i + 1
		} else {
			return 0
		}
	}
	return len(path)
}

// listElement returns the name that the set of a list has for one of its
// elements: some of the element's fields, or its whole value.
func listElement(set *smd.Set, element any) (smd.PathElement, bool) {
	fields, _ := element.(jsontree.Object)
	differs := func(key value.Field) bool { return !jsontree.Equal(fields[key.Name], key.Value.Unstructured()) }
	for _, name := range slices.AppendSeq(slices.Collect(set.Children.All()), set.Members.All()) {
		hasKey := name.Key != nil && !slices.ContainsFunc(*name.Key, differs)
		hasValue := name.Value != nil && jsontree.Equal(element, (*name.Value).Unstructured())
		if hasKey || hasValue {
			return name, true
		}
	}
	return smd.PathElement{}, false
}
