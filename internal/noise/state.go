package noise

import (
	"time"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// State returns a digest of a whole object, less its noise, the text of its failures, and its resourceVersion,
// generation and managedFields. A controller that keeps bringing an object to the same state makes no progress.
//
// now is when the object was written, and versions are its own recent resourceVersions. Times that were
// the present at since are left out too: a pass that writes twice shows, in its first write, the times that the
// pass before it stamped in its second.
func (r *Rules) State(object jsontree.Object, since, now time.Time, versions ...string) jsontree.Digest {
	d := digester{Rules: r, omits: func(at position, v any) bool {
		if text, isText := v.(string); isText && r.isMessage(at) {
			return at.isFailure(text)
		}
		if at.inCondition && at.name == TransitionTime {
			return !r.KeepTransitionTimes
		}
		return IsPresent(v, now) || IsPresent(v, since) || isAmong(v, versions)
	}}
	return d.digest(r.top(), jsontree.Strip(object, "resourceVersion", "generation", "managedFields"))
}

// identities returns a digest for each element of a list, by which it can be found again when its noise has changed.
func (r *Rules) identities(at position, list []any) []jsontree.Digest {
	d := digester{Rules: r, omits: func(at position, v any) bool {
		// The elements of a list of messages or of times have nothing else to go by.
		isField := at.holder != nil
		return isField && (r.isMessage(at) || isTime(v))
	}}
	at.holder = nil
	areConditions := r.holdsConditions(at, list)
	ids := make([]jsontree.Digest, len(list))
	for i, element := range list {
		ids[i] = d.digest(at.element(i, element, areConditions), element)
	}
	return ids
}

// A digester leaves out named paths, the order of lists, certain masks, and the scalars that omits picks.
type digester struct {
	*Rules
	omits func(at position, scalar any) bool
}

func (d digester) digest(at position, v any) (sum jsontree.Digest) {
	switch v := v.(type) {
	case jsontree.Object:
		at = at.enter(v)
		for name, child := range v {
			sum += d.member(at.field(name), child)
		}
		return sum
	case []any:
		areConditions := d.holdsConditions(at, v)
		keepsOrder := d.Exact && !at.unordered.Matched()
		for i, element := range v {
			if keepsOrder {
				sum = sum.Then(0)
			}
			sum += d.member(at.element(i, element, areConditions), element)
		}
		return sum
	}
	if !d.Exact && at.name != ObservedGeneration && d.omits(at, v) {
		return 0
	}
	if text, isText := v.(string); isText && d.isMessage(at) {
		return jsontree.HashString(d.masks().Certain(text))
	}
	return jsontree.Hash(v)
}

// member returns what a field or an element adds to the digest of its holder.
func (d digester) member(at position, v any) jsontree.Digest {
	if !at.ignored.Matched() {
		return jsontree.HashString(at.name).Then(d.digest(at, v))
	}
	if kept := observedGenerations(at.name, v); kept != nil {
		return jsontree.Hash(kept)
	}
	return 0
}
