package ownership

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// overlay returns stored, with the values of applied at the paths that set names.
func overlay(set *fieldpath.Set, stored, applied any) any {
	switch stored := stored.(type) {
	case jsontree.Object:
		if applied, ok := applied.(jsontree.Object); ok {
			return overlayObject(set, stored, applied)
		}
	case []any:
		if applied, ok := applied.([]any); ok {
			return overlayList(set, stored, applied)
		}
	}
	return applied
}

func overlayChild(set *fieldpath.Set, step fieldpath.PathElement, stored, applied any) any {
	if children, ok := set.Children.Get(step); ok {
		return overlay(children, stored, applied)
	}
	if set.Members.Has(step) {
		return applied
	}
	return stored
}

func overlayObject(set *fieldpath.Set, stored, applied jsontree.Object) jsontree.Object {
	out := jsontree.Without(stored)
	for name, value := range applied {
		if old, present := stored[name]; present {
			out[name] = overlayChild(set, fieldpath.PathElement{FieldName: &name}, old, value)
		}
	}
	return out
}

// overlayList puts the applied elements, in their order, into the places of the owned ones.
func overlayList(set *fieldpath.Set, stored, applied []any) []any {
	elements := ownedElementsOf(set)
	var places []int
	owned := map[string]any{}
	for i, element := range stored {
		if step, found := elements.stepTo(i, element); found {
			places = append(places, i)
			owned[step.String()] = element
		}
	}
	out := slices.Clone(stored)
	for i, element := range applied {
		if step, found := elements.stepTo(i, element); found && len(places) > 0 {
			out[places[0]] = overlayChild(set, step, owned[step.String()], element)
			places = places[1:]
		}
	}
	return out
}
