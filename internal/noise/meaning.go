package noise

import (
	"cmp"
	"slices"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// anyTime replaces a time. The field is not dropped, so that its first appearance counts.
const anyTime = "<time>"

// Meaning returns an object, or a part of one, less what can be told for noise without seeing any tries: all masks
// in messages, the clocks and the order of conditions, heartbeats and named paths. It shares memory with object.
func (r *Rules) Meaning(object jsontree.Object) jsontree.Object {
	return r.meaning(object, false)
}

// SameMeaning reports whether two objects have the same [Rules.Meaning] and the same heartbeats.
func (r *Rules) SameMeaning(a, b jsontree.Object) bool {
	return jsontree.Equal(r.meaning(a, true), r.meaning(b, true))
}

func (r *Rules) meaning(object jsontree.Object, keepHeartbeats bool) jsontree.Object {
	w := rewriter{Rules: r, normalizes: true, text: func(at position, text string) string {
		switch {
		case r.isMessage(at):
			return r.masks().String(text)
		case r.Exact || !at.isReport():
			return text
		case at.inCondition && IsClock(at.name):
			return anyTime
		case !keepHeartbeats && IsHeartbeat(at.name):
			if _, ok := APITime(text); ok {
				return anyTime
			}
		}
		return text
	}}
	meaning, _ := w.object(r.top(), object)
	return meaning
}

// MeaningfulPaths returns the paths at which the [Rules.Meaning] of two objects differs.
// A message that only wraps the stored one again, or that was cut to give it, does not.
func (r *Rules) MeaningfulPaths(stored, wanted jsontree.Object) []string {
	changes := fieldpath.Diff(r.Meaning(stored), r.Meaning(wanted))
	return fieldpath.Strings(slices.DeleteFunc(changes, func(change fieldpath.Change) bool {
		before, wasText := change.Old.(string)
		after, isText := change.New.(string)
		if !wasText || !isText || !r.leadsToMessage(change.Path) {
			return false
		}
		return cutLike(before, after) == before || r.wrapsAgain(after, before)
	}))
}

func (r *Rules) leadsToMessage(path fieldpath.Path) bool {
	if slices.ContainsFunc(r.Messages, path.Under) {
		return true
	}
	return path[0].Name == "status" && IsMessage(path[len(path)-1].Name)
}

// sortedByType leaves a list with a repeated type as it is, since that is a history.
func sortedByType(conditions []any) []any {
	sorted := slices.Clone(conditions)
	slices.SortFunc(sorted, func(a, b any) int { return cmp.Compare(typeOf(a), typeOf(b)) })
	for i := 1; i < len(sorted); i++ {
		if typeOf(sorted[i-1]) == typeOf(sorted[i]) {
			return conditions
		}
	}
	return sorted
}

func sortByDigest(list []any) {
	slices.SortFunc(list, func(a, b any) int { return cmp.Compare(jsontree.Hash(a), jsontree.Hash(b)) })
}

// observedGenerations returns what is left of an ignored value: the
// observedGeneration fields in it, or nil.
func observedGenerations(name string, v any) any {
	if name == ObservedGeneration {
		return v
	}
	switch v := v.(type) {
	case jsontree.Object:
		left := jsontree.Object{}
		for name, child := range v {
			if kept := observedGenerations(name, child); kept != nil {
				left[name] = kept
			}
		}
		if len(left) > 0 {
			return left
		}
	case []any:
		var left []any
		for _, element := range v {
			if kept := observedGenerations("", element); kept != nil {
				left = append(left, kept)
			}
		}
		if len(left) > 0 {
			sortByDigest(left)
			return left
		}
	}
	return nil
}
