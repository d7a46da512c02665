package fieldpath

import (
	"slices"
	"strconv"
)

// Patterns is a set of paths, part-way through a walk down a tree: each holds
// the steps that are still to be matched.
type Patterns []Path

// Matched reports whether a pattern ends where the walk now is.
func (ps Patterns) Matched() bool {
	return slices.ContainsFunc(ps, func(p Path) bool { return len(p) == 0 })
}

// Field returns the patterns that lead on through the named field.
func (ps Patterns) Field(name string) Patterns { return ps.through(name) }

// Element returns the patterns that lead on through a list's element, which
// they may name by its index or by its key.
func (ps Patterns) Element(index int, element any) Patterns {
	if len(ps) == 0 {
		return nil
	}
	names := []string{strconv.Itoa(index)}
	for _, field := range keyFields {
		if key := keyOf(element, field); key != "" {
			names = append(names, key)
		}
	}
	return ps.through(names...)
}

// through returns what is left of the patterns whose next step matches one of names.
func (ps Patterns) through(names ...string) Patterns {
	var out Patterns
	for _, p := range ps {
		if len(p) > 0 && slices.ContainsFunc(names, p[0].matches) {
			out = append(out, p[1:])
		}
	}
	return out
}
