package fieldpath

import "strconv"

// Patterns is a set of paths, part-way through a walk down a tree: each holds
// the steps that are still to be matched.
type Patterns []Path

// Matched reports whether a pattern ends where the walk now is.
func (ps Patterns) Matched() bool {
	for _, p := range ps {
		if len(p) == 0 {
			return true
		}
	}
	return false
}

// Field returns the patterns that lead on through the named field.
func (ps Patterns) Field(name string) Patterns { return ps.through(name, name) }

// Element returns the patterns that lead on through a list's element, which
// they may name by its index or by its key.
func (ps Patterns) Element(index int, element any) Patterns {
	if len(ps) == 0 {
		return nil
	}
	position := strconv.Itoa(index)
	names := []string{position}
	for _, field := range keyFields {
		if key := keyOf(element, field); key != "" {
			names = append(names, key)
		}
	}
	return ps.through(names...)
}

func (ps Patterns) through(names ...string) Patterns {
	var out Patterns
	for _, p := range ps {
		for _, name := range names {
			if len(p) > 0 && (p[0].Any || p[0].Name == name) {
				out = append(out, p[1:])
				break
			}
		}
	}
	return out
}
