package diagnose

import (
	"slices"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// descend returns the value that one step leads to from v, or nil.
func descend(v any, step fieldpath.Step) any {
	switch v := v.(type) {
	case jsontree.Object:
		return v[step.Name]
	case []any:
		pattern := fieldpath.Patterns{{step}}
		for i, element := range v {
			if pattern.Element(i, element).Matched() {
				return element
			}
		}
	}
	return nil
}

// leadsInto reports whether path passes through an object that tree embeds, and that matches.
func leadsInto(tree jsontree.Object, path fieldpath.Path, matches func(jsontree.Object) bool) bool {
	var v any = tree
	for _, step := range path[:len(path)-1] {
		v = descend(v, step)
		if o, ok := v.(jsontree.Object); ok && matches(o) {
			return true
		}
	}
	return false
}

// isWholeObject is false for a mere reference to an object.
func isWholeObject(o jsontree.Object) bool {
	return o["apiVersion"] != nil && o["kind"] != nil && o["metadata"] != nil
}

// embeddedMetadata returns the index of "metadata" in a path that leads to one of
// these fields of an object within status, or -1.
func embeddedMetadata(path fieldpath.Path, fields ...string) int {
	for i := 2; i < len(path)-1 && path[0].Name == "status"; i++ {
		if path[i].Name == "metadata" && slices.Contains(fields, path[i+1].Name) {
			return i
		}
	}
	return -1
}

// withValue returns tree with a value at path. It shares memory with tree, which it does not change.
func withValue(tree jsontree.Object, path fieldpath.Path, value any) jsontree.Object {
	object, _ := replace(tree, path, value).(jsontree.Object)
	return object
}

// replace keeps of a list on the way only the element that path leads into.
func replace(v any, path fieldpath.Path, value any) any {
	if len(path) == 0 {
		return value
	}
	child := replace(descend(v, path[0]), path[1:], value)
	if path[0].InList {
		return []any{child}
	}
	object, _ := v.(jsontree.Object)
	return jsontree.With(object, path[0].Name, child)
}
