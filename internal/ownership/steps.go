package ownership

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// A set of paths is a tree of steps. One step names a field of an object, or an element of
// a list: by the values of its key fields, by its whole value, or by its position.

// stepsOf returns each step that set owns, or owns something beneath.
func stepsOf(set *fieldpath.Set) (steps []fieldpath.PathElement) {
	set.Members.Iterate(func(step fieldpath.PathElement) { steps = append(steps, step) })
	set.Children.Iterate(func(step fieldpath.PathElement) {
		if !set.Members.Has(step) {
			steps = append(steps, step)
		}
	})
	return steps
}

// hasStep reports whether [stepsOf] would return step.
func hasStep(set *fieldpath.Set, step fieldpath.PathElement) bool {
	_, hasChildren := set.Children.Get(step)
	return hasChildren || set.Members.Has(step)
}

// ownedElements are the elements of one list that a set names.
type ownedElements struct {
	set *fieldpath.Set
	// keys has the names of the key fields, once for each combination that the set uses.
	// Only the kind's schema would tell them otherwise.
	keys [][]string
}

func ownedElementsOf(set *fieldpath.Set) ownedElements {
	owned := ownedElements{set: set}
	for _, step := range stepsOf(set) {
		if step.Key == nil {
			continue
		}
		var names []string
		for _, field := range *step.Key {
			names = append(names, field.Name)
		}
		isKnown := slices.ContainsFunc(owned.keys, func(known []string) bool { return slices.Equal(known, names) })
		if !isKnown {
			owned.keys = append(owned.keys, names)
		}
	}
	return owned
}

// stepTo returns the step by which the set names an element. If it has none, that is the position.
func (o ownedElements) stepTo(position int, element any) (step fieldpath.PathElement, found bool) {
	object, _ := element.(jsontree.Object)
	for _, names := range o.keys {
		var key value.FieldList
		for _, name := range names {
			key = append(key, value.Field{Name: name, Value: value.NewValueInterface(object[name])})
		}
		if byKey := (fieldpath.PathElement{Key: &key}); hasStep(o.set, byKey) {
			return byKey, true
		}
	}
	whole := value.NewValueInterface(element)
	if byValue := (fieldpath.PathElement{Value: &whole}); hasStep(o.set, byValue) {
		return byValue, true
	}
	byPosition := fieldpath.PathElement{Index: &position}
	return byPosition, hasStep(o.set, byPosition)
}

// lacksKey reports whether one of the key fields is missing from an element.
func (o ownedElements) lacksKey(element any) bool {
	object, _ := element.(jsontree.Object)
	return slices.ContainsFunc(slices.Concat(o.keys...), func(name string) bool { return object[name] == nil })
}
