package ownership

import (
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// project returns the part of value that set names. Where it cannot follow the
// set it returns all of value, which errs towards a write.
func project(set *fieldpath.Set, value any) any {
	switch value := value.(type) {
	case jsontree.Object:
		return projectObject(set, value)
	case []any:
		return projectList(set, value)
	default:
		return value
	}
}

// projectChild takes the whole of a value that is owned without owned children,
// as an atomic list or map is.
func projectChild(set *fieldpath.Set, step fieldpath.PathElement, value any) any {
	if children, ok := set.Children.Get(step); ok {
		return project(children, value)
	}
	return value
}

func projectObject(set *fieldpath.Set, object jsontree.Object) any {
	out := jsontree.Object{}
	for _, step := range stepsOf(set) {
		if step.FieldName == nil {
			return object // The set takes this for a list.
		}
		if child, present := object[*step.FieldName]; present {
			out[*step.FieldName] = projectChild(set, step, child)
		}
	}
	return out
}

// projectList keeps the owned elements in their order, which an apply restores.
func projectList(set *fieldpath.Set, list []any) any {
	owned := ownedElementsOf(set)
	out := []any{}
	for i, element := range list {
		if step, found := owned.stepTo(i, element); found {
			out = append(out, projectChild(set, step, element))
		} else if owned.lacksKey(element) {
			// A key can name a default that is not stored, so this may be ours.
			out = append(out, element)
		}
	}
	return out
}
