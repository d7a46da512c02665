package normalize

import (
	"cmp"
	"slices"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// Normalized is an object with its noise taken out. Two objects mean the same
// if their trees are equal.
type Normalized struct {
	// Tree shares memory with the object where nothing was taken out.
	Tree jsontree.Object
	// Heartbeats are the heartbeat times that were taken out. Each is noise or
	// news, depending on when the last one at its place was sent.
	Heartbeats Heartbeats
}

// A time is replaced rather than dropped, so that its first appearance counts.
const anyTime = "<time>"

// Normalize takes the noise out of an object, or out of a part of one such as a patch.
func (r *Rules) Normalize(object jsontree.Object) Normalized {
	n := normalizer{Rules: r}
	tree, _ := n.object(r.top(), object)
	return Normalized{Tree: tree, Heartbeats: collect(n.heartbeats)}
}

// A normalizer's methods copy only what they change, and report whether they did.
type normalizer struct {
	*Rules
	heartbeats []heartbeat
}

func (n *normalizer) value(at place, v any) (any, bool) {
	if at.isPlain() {
		return nil, false
	}
	switch v := v.(type) {
	case jsontree.Object:
		return n.object(at.enter(v), v)
	case []any:
		return n.list(at, v)
	case string:
		if text := n.text(at, v); text != v {
			return text, true
		}
	}
	return nil, false
}

func (n *normalizer) text(at place, text string) string {
	switch {
	case n.isMessage(at):
		return n.Mask(text)
	case !at.ours || n.Exact:
		return text
	case at.inCondition && IsClock(at.name):
		return anyTime
	case IsHeartbeat(at.name):
		if _, ok := Time(text); ok {
			n.heartbeats = append(n.heartbeats, heartbeat{time: jsontree.HashString(text)})
			return anyTime
		}
	}
	return text
}

func (n *normalizer) object(at place, o jsontree.Object) (jsontree.Object, bool) {
	out, changed := o, false
	for name, child := range o {
		if at.skips(name, child) {
			continue
		}
		next := at.field(name)
		var normal any
		var differs bool
		drop := false
		if next.ignored.Matched() {
			normal, differs = observedGenerations(name, child), true
			drop = normal == nil
		} else {
			found := len(n.heartbeats)
			normal, differs = n.value(next, child)
			locate(n.heartbeats[found:], name)
		}
		if !differs {
			continue
		}
		if !changed {
			out, changed = jsontree.Without(o), true
		}
		if out[name] = normal; drop {
			delete(out, name)
		}
	}
	return out, changed
}

func (n *normalizer) list(at place, list []any) ([]any, bool) {
	conditions := !n.Exact && at.holdsConditions(list)
	unordered := at.unordered.Matched()
	var out []any
	if conditions || unordered {
		out = make([]any, 0, len(list))
	}
	for i, element := range list {
		next := at.element(i, element, conditions)
		ignored := next.ignored.Matched()
		normal, differs := any(nil), ignored
		if ignored {
			normal = observedGenerations("", element)
		} else {
			found := len(n.heartbeats)
			if normal, differs = n.value(next, element); !differs {
				normal = element
			}
			locate(n.heartbeats[found:], normal)
		}
		if differs && out == nil {
			out = append(make([]any, 0, len(list)), list[:i]...)
		}
		if out != nil && (!ignored || normal != nil) {
			out = append(out, normal)
		}
	}
	switch {
	case unordered:
		sortByDigest(out)
	case conditions:
		out = sortedByType(out)
	}
	return out, out != nil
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

func typeOf(condition any) string {
	o, _ := condition.(jsontree.Object)
	return jsontree.String(o, "type")
}

func sortByDigest(list []any) {
	type entry struct {
		digest  jsontree.Digest
		element any
	}
	entries := make([]entry, len(list))
	for i, element := range list {
		entries[i] = entry{jsontree.Hash(element), element}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.digest, b.digest) })
	for i, e := range entries {
		list[i] = e.element
	}
}

// ObservedGeneration is the one field that no option can hide: others wait on it.
const ObservedGeneration = "observedGeneration"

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
