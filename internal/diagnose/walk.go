package diagnose

import (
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

// leadsIntoSecret reports whether path passes through a Secret that tree embeds.
func leadsIntoSecret(tree jsontree.Object, path fieldpath.Path) bool {
	var v any = tree
	for _, step := range path {
		if o, ok := v.(jsontree.Object); ok && isSecretObject(o) {
			return true
		}
		v = descend(v, step)
	}
	return false
}
