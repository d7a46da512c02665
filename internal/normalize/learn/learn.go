// Package learn finds the noise in a failure's message by how it behaves over
// successive tries: noise changes on every try, and news stays.
//
// No rule can tell that the id in "i-0fdafd346edadb4b5 failed" is noise and the one
// in "snapshot 4fff9c1a saved" is news. So [Compare] only finds the places at which
// two messages differ in something that could be noise, and a [Template] counts how
// often each place has changed. Words and small numbers are never such a place.
package learn

import "slices"

// changesToLearn is the number of changes that three tries show.
const changesToLearn = 2

// maxSeen is how many of a failure's latest values are remembered.
const maxSeen = 64

// A Template is what has been learnt about one message of one object. It holds
// digests only, within 1 KB. The zero value has learnt nothing.
type Template struct {
	// words stands for the failure, which was first seen on the try called first.
	words wordSet
	first uint32
	// changes counts the tries that have changed any place, of which last is the latest.
	changes uint8
	last    uint32
	places  []place
	// seen holds values that have been in any place, the oldest first.
	seen []uint32
}

// A place is one that has changed while the words stayed.
type place struct {
	id, value digest
	// try is the last one that changed the value.
	try     uint32
	changes uint8
	isID    bool
	// cameBack is set if the place had shown value before, and isNoise if value was last taken for noise.
	cameBack, isNoise bool
}

// Observe learns from the difference between the stored message and the one that a
// try wants to store, and reports whether all of it is noise. Writes of one pass
// give the same number as try, which is never 0.
//
//   - Once the message has changed on two tries after the first, the places that
//     varied are noise. An id must change on each try that changes anything.
//   - A new value that is still there on the next try is news. That does not hold
//     for an order: a short list often has the same one twice by chance.
//   - An address or a measure that comes back stays noise. An id that comes back
//     is news, and its place is learnt anew.
func (t *Template) Observe(d Difference, try uint32) bool {
	if len(d.changes) == 0 || len(d.changes) > maxChanges {
		*t = Template{first: try}
		return false
	}
	if t.words != d.words && t.places != nil {
		*t = Template{} // Someone else has stored another failure.
	}
	t.words = d.words
	isFull := len(t.places)+len(d.changes) > maxChanges
	t.places = slices.DeleteFunc(t.places, func(p place) bool {
		return (p.isID && p.try != try || isFull) && !d.changesPlace(p.id)
	})
	isNoise := true
	for _, c := range d.changes {
		isNoise = t.observe(c, try) && isNoise
	}
	if try != t.first && try != t.last {
		t.changes, t.last = min(t.changes+1, changesToLearn), try
	}
	return isNoise
}

func (d Difference) changesPlace(id digest) bool {
	return slices.ContainsFunc(d.changes, func(c change) bool { return c.place == id })
}

func (t *Template) observe(c change, try uint32) bool {
	p := t.place(c.place)
	if p == nil {
		t.places = append(t.places, place{id: c.place, try: t.first, isID: c.kind == ID})
		p = &t.places[len(t.places)-1]
	}
	isLearnt := t.hasLearnt(p)
	switch {
	case p.value != c.to:
		t.see(c.from)
		p.value, p.cameBack, p.isNoise = c.to, t.see(c.to), isLearnt
		if p.cameBack && p.isID {
			p.changes, p.isNoise = 0, false
		} else if p.try != try && !isLearnt {
			p.changes++
		}
		p.try = try
	case p.try != try:
		if p.isID && p.isNoise {
			p.changes = 0 // It stayed, so this may be progress after all.
		}
		p.isNoise = isLearnt && !p.isID && (p.cameBack || c.kind == Order)
	}
	return p.isNoise
}

// hasLearnt asks less of a place that is no id, since a pool may give the same value twice.
func (t *Template) hasLearnt(p *place) bool {
	return p.changes == changesToLearn || !p.isID && p.changes > 0 && t.changes == changesToLearn
}

func (t *Template) place(id digest) *place {
	if i := slices.IndexFunc(t.places, func(p place) bool { return p.id == id }); i >= 0 {
		return &t.places[i]
	}
	return nil
}

// see remembers a value, and reports whether it was known.
func (t *Template) see(value digest) bool {
	if slices.Contains(t.seen, uint32(value)) {
		return true
	}
	if len(t.seen) == maxSeen {
		t.seen = slices.Delete(t.seen, 0, 1)
	}
	t.seen = append(t.seen, uint32(value))
	return false
}

// Explains reports whether d, the difference between two Events, is all in places
// that t takes for noise. The Events must quote t's message, or be quoted by it.
func (t *Template) Explains(d Difference) bool {
	return len(d.changes) > 0 && (t.words.holds(d.words) || d.words.holds(t.words)) && !slices.ContainsFunc(d.changes, func(c change) bool {
		p := t.place(c.place)
		return p == nil || !t.hasLearnt(p)
	})
}
