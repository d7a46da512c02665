package normalize

import (
	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/masking"
)

// Rules are a user's adjustments. The zero value is the default.
type Rules struct {
	// Cleaner masks messages. Nil is the default one.
	Cleaner *cleanerr.Cleaner
	// Exact switches off all that is recognised by name: messages, the order of
	// conditions, clocks and heartbeats. The user's own paths still hold.
	Exact bool
	// Ignored, Unordered and Messages start at the top of the object.
	Ignored, Unordered, Messages fieldpath.Patterns
	// StoreMasked makes [Rules.ForStorage] mask messages.
	StoreMasked bool
	// CallerTimes makes [Rules.ForStorage] leave transition times alone.
	CallerTimes bool

	// CertainOnly leaves doubtful masks out of [Rules.Normalize]. It is for a writer,
	// which can learn whether such text is noise.
	CertainOnly bool
	// Replacements maps a masked message to the one that [Rules.Normalize] takes it for.
	Replacements map[string]string
}

// Masks returns the Cleaner in its internal form.
func (r *Rules) Masks() *masking.Cleaner { return (*masking.Cleaner)(r.Cleaner) }

// certainOnly is false with StoreMasked, since what that masks is lost anyway.
func (r *Rules) certainOnly() bool { return r.CertainOnly && !r.StoreMasked }

// Mask returns a message as it is compared.
func (r *Rules) Mask(message string) string {
	if r.certainOnly() {
		message = r.Masks().Certain(message)
	} else {
		message = r.Masks().String(message)
	}
	if replacement, ok := r.Replacements[message]; ok {
		return replacement
	}
	return message
}

// RulesFor returns the names of the masking rules that [Rules.Mask] applies to a message.
func (r *Rules) RulesFor(message string) []string {
	if r.certainOnly() {
		return r.Masks().CertainRules(message)
	}
	return r.Masks().Rules(message)
}

// A place is where a walk down an object has got to.
type place struct {
	ignored, unordered, messages fieldpath.Patterns
	// name is that of the nearest field, so an element has its list's.
	name string
	// ours is set within status, outside any foreign object.
	ours bool
	// depth counts steps from the top of the object.
	depth int
	// inCondition is set for a condition, and for its own fields.
	inCondition bool
	// namedMessage is set at and beneath a path that the user called a message.
	namedMessage bool
}

func (r *Rules) top() place {
	return place{ignored: r.Ignored, unordered: r.Unordered, messages: r.Messages}
}

// enter notes that the value at p is the object o.
func (p place) enter(o jsontree.Object) place {
	if p.ours && p.depth > 1 && isForeign(o) {
		p.ours = false
	}
	return p
}

func (p place) field(name string) place {
	next := place{
		ignored: p.ignored.Field(name), unordered: p.unordered.Field(name), messages: p.messages.Field(name),
		name:        name,
		ours:        p.ours || p.depth == 0 && name == "status",
		depth:       p.depth + 1,
		inCondition: p.inCondition && IsConditionList(p.name),
	}
	next.namedMessage = p.namedMessage || next.messages.Matched()
	return next
}

func (p place) element(index int, element any, isCondition bool) place {
	next := place{
		ignored: p.ignored.Element(index, element), unordered: p.unordered.Element(index, element), messages: p.messages.Element(index, element),
		name:        p.name,
		ours:        p.ours,
		depth:       p.depth + 1,
		inCondition: isCondition,
	}
	next.namedMessage = p.namedMessage || next.messages.Matched()
	return next
}

// isPlain reports whether no rule can apply at or beneath p.
func (p place) isPlain() bool {
	return !p.ours && p.depth > 0 && !p.namedMessage && len(p.ignored)+len(p.unordered)+len(p.messages) == 0
}

// skips reports whether a field is plainly data, as most of a large status is.
// It spares the walk a step.
func (p *place) skips(name string, value any) bool {
	switch value.(type) {
	case jsontree.Object, []any:
		return false
	}
	return !p.inCondition && !p.namedMessage && len(p.ignored)+len(p.messages) == 0 && !IsMessage(name) && !IsHeartbeat(name)
}

func (p place) holdsConditions(list []any) bool {
	return p.ours && IsConditionList(p.name) && isConditions(list)
}

func (r *Rules) isMessage(p place) bool {
	return p.namedMessage || p.ours && !r.Exact && IsMessage(p.name)
}
