package ownership

import (
	"slices"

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
	out := make(jsontree.Object, set.Members.Size())
	for _, step := range stepsOf(set) {
		if step.FieldName == nil {
			return object
		}
		if child, present := object[*step.FieldName]; present {
			out[*step.FieldName] = projectChild(set, step, child)
		}
	}
	return out
}

// projectList keeps the owned elements in their order, which an apply restores.
func projectList(set *fieldpath.Set, list []any) any {
	index := indexList(set)
	out := []any{}
	for i, element := range list {
		if step, found := index.find(i, element); found {
			out = append(out, projectChild(set, step, element))
		} else if index.lacksKey(element) {
			// A key can name a default that is not stored, so this may be ours.
			out = append(out, element)
		}
	}
	return out
}

// stepsOf returns each step that set owns, or owns something beneath.
func stepsOf(set *fieldpath.Set) []fieldpath.PathElement {
	steps := make([]fieldpath.PathElement, 0, set.Members.Size())
	set.Members.Iterate(func(step fieldpath.PathElement) { steps = append(steps, step) })
	set.Children.Iterate(func(step fieldpath.PathElement) {
		if !set.Members.Has(step) {
			steps = append(steps, step)
		}
	})
	return steps
}

// A listIndex finds the step that names a list's element in constant time. A
// step names an element by the values of its key fields, by its whole value, or
// by its position.
type listIndex struct {
	// keyFields has the names of the key fields, once for each combination in use.
	keyFields      [][]string
	byKey, byValue map[jsontree.Digest]fieldpath.PathElement
	byPosition     map[int]fieldpath.PathElement
}

func indexList(set *fieldpath.Set) listIndex {
	index := listIndex{
		byKey: map[jsontree.Digest]fieldpath.PathElement{}, byValue: map[jsontree.Digest]fieldpath.PathElement{},
		byPosition: map[int]fieldpath.PathElement{},
	}
	for _, step := range stepsOf(set) {
		switch {
		case step.Key != nil:
			var names []string
			key := jsontree.Object{}
			for _, field := range *step.Key {
				names, key[field.Name] = append(names, field.Name), field.Value.Unstructured()
			}
			if !slices.ContainsFunc(index.keyFields, func(known []string) bool { return slices.Equal(known, names) }) {
				index.keyFields = append(index.keyFields, names)
			}
			index.byKey[keyOf(key, names)] = step
		case step.Value != nil:
			index.byValue[jsontree.Hash((*step.Value).Unstructured())] = step
		case step.Index != nil:
			index.byPosition[*step.Index] = step
		}
	}
	return index
}

func keyOf(element jsontree.Object, names []string) (key jsontree.Digest) {
	for _, name := range names {
		key = key.Then(jsontree.HashString(name)).Then(jsontree.Hash(element[name]))
	}
	return key
}

func (index listIndex) find(position int, element any) (step fieldpath.PathElement, found bool) {
	object, _ := element.(jsontree.Object)
	for _, names := range index.keyFields {
		if step, found = index.byKey[keyOf(object, names)]; found {
			return step, true
		}
	}
	if len(index.byValue) > 0 {
		step, found = index.byValue[jsontree.Hash(element)]
		return step, found
	}
	step, found = index.byPosition[position]
	return step, found
}

func (index listIndex) lacksKey(element any) bool {
	object, _ := element.(jsontree.Object)
	return slices.ContainsFunc(index.keyFields, func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return object[name] == nil })
	})
}
