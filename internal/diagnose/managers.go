package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// A writeRecord is an entry of managedFields, less its fields, which are large.
type writeRecord struct {
	manager, operation, subresource string
	time                            time.Time
	fieldsDigest                    jsontree.Digest
}

func (r writeRecord) sameWriter(other writeRecord) bool {
	return r.manager == other.manager && r.operation == other.operation && r.subresource == other.subresource
}

func (r writeRecord) String() string {
	return fmt.Sprintf("%s: %s at %s", r.manager, r.operation, r.time.UTC().Format(time.RFC3339))
}

type managedEntry struct {
	writeRecord
	fields jsontree.Object
	// stamped is set if the entry is new, or has a new time, in this version.
	stamped bool
}

// managedFields are the entries of one version.
type managedFields []managedEntry

func readManagedFields(o jsontree.Object, previous []writeRecord) managedFields {
	list, _ := jsontree.Child(o, "metadata")["managedFields"].([]any)
	var entries managedFields
	for _, element := range list {
		raw, _ := element.(jsontree.Object)
		entry := managedEntry{fields: jsontree.Child(raw, "fieldsV1")}
		entry.manager, entry.operation = jsontree.String(raw, "manager"), jsontree.String(raw, "operation")
		entry.subresource, entry.fieldsDigest = jsontree.String(raw, "subresource"), jsontree.Hash(entry.fields)
		entry.time, _ = timeOf(raw["time"])
		entry.stamped = !slices.ContainsFunc(previous, func(r writeRecord) bool { return r.sameWriter(entry.writeRecord) && r.time.Equal(entry.time) })
		entries = append(entries, entry)
	}
	return entries
}

func (m managedFields) records() []writeRecord {
	records := make([]writeRecord, len(m))
	for i, entry := range m {
		records[i] = entry.writeRecord
	}
	return records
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

func isStamped(entry managedEntry) bool { return entry.stamped }

// writers returns the managers that made a change which led to the object now.
//
// Who changes a value takes it over, so its owner wrote it. The times alone
// would not tell: they count whole seconds, and a loop is faster.
func (m managedFields) writers(change fieldpath.Change, now jsontree.Object) []string {
	if change.Op == fieldpath.Removed {
		return m.where(isStamped).managers()
	}
	owners := m.where(func(entry managedEntry) bool { return owns(entry.fields, now, change.Path) })
	if stamped := owners.where(isStamped); len(stamped) > 0 {
		return stamped.managers()
	}
	latest := owners.latest()
	return owners.where(func(entry managedEntry) bool { return entry.time.Equal(latest) }).managers()
}

// changeSince describes a version in which only managedFields can have changed.
func (m managedFields) changeSince(previous []writeRecord) (fieldpath.Change, []string) {
	change := fieldpath.Change{Path: managedFieldsPath, Old: notShown, New: notShown}
	moved := m.where(isStamped)
	if len(moved) == 0 {
		moved = m.where(func(entry managedEntry) bool {
			return !slices.ContainsFunc(previous, func(r writeRecord) bool {
				return r.sameWriter(entry.writeRecord) && r.fieldsDigest == entry.fieldsDigest
			})
		})
	}
	if len(moved) > 0 {
		change.Old, change.New = absent, moved[0].String()
		if i := slices.IndexFunc(previous, moved[0].sameWriter); i >= 0 {
			change.Old = previous[i].String()
		}
		if change.Old == change.New {
			change.New = moved[0].String() + ", other fields"
		}
	}
	return change, moved.managers()
}

// owns reports whether a FieldsV1 set holds path, something above it that is
// owned as a whole, or something beneath it.
func owns(set jsontree.Object, tree jsontree.Object, path fieldpath.Path) bool {
	var v any = tree
	for i, step := range path {
		if len(set) == 0 {
			return i > 0
		}
		v = descend(v, step)
		var found bool
		if step.InList {
			set, found = elementSet(set, v)
		} else {
			set, found = set["f:"+step.Name].(jsontree.Object)
		}
		if !found {
			return false
		}
	}
	return true
}

// elementSet returns the part of a list's set that is about element. Its key
// is "k:" and some of the element's fields, or "v:" and its whole value.
func elementSet(set jsontree.Object, element any) (jsontree.Object, bool) {
	fields, _ := element.(jsontree.Object)
	for key := range set {
		if value, ok := strings.CutPrefix(key, "v:"); ok && value == encode(element) {
			return jsontree.Child(set, key), true
		}
		if text, ok := strings.CutPrefix(key, "k:"); ok {
			if want, err := jsontree.Parse([]byte(text)); err == nil && hasFields(fields, want) {
				return jsontree.Child(set, key), true
			}
		}
	}
	return nil, false
}

func hasFields(o, want jsontree.Object) bool {
	for name, value := range want {
		if !jsontree.Equal(o[name], value) {
			return false
		}
	}
	return true
}
