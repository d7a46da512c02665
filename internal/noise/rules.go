package noise

import (
	"time"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/masking"
)

// DefaultHeartbeatInterval is the [Rules.HeartbeatInterval] of a status writer that has no options.
const DefaultHeartbeatInterval = time.Second

// Rules are a user's adjustments. The zero value is the default, except that it never defers class C.
type Rules struct {
	// Cleaner masks messages. Nil is the default one.
	Cleaner *cleanerr.Cleaner
	// Exact takes nothing for noise but the paths that the user has named.
	Exact bool
	// Ignored, Unordered and Messages are the named paths. They start at the top of the object.
	Ignored, Unordered, Messages fieldpath.Patterns
	// StoreMasked makes [Rules.Masked] mask messages.
	StoreMasked bool
	// KeepTransitionTimes makes a new lastTransitionTime news.
	KeepTransitionTimes bool
	// HeartbeatInterval is how long after the last write that went out class C may be deferred.
	HeartbeatInterval time.Duration
}

func (r *Rules) masks() *masking.Cleaner { return (*masking.Cleaner)(r.Cleaner) }

// A position is where a walk down an object has got to.
type position struct {
	// ignored, unordered and messages hold what is left to match of the named paths.
	ignored, unordered, messages fieldpath.Patterns
	// name is that of the nearest field, so an element has its list's.
	name string
	// holder is the nearest object around the value.
	holder jsontree.Object
	// depth counts steps from the top of the object.
	depth int
	// inStatus is set at and beneath status.
	inStatus bool
	// inForeign is set within a whole object that the status embeds. Its messages are data.
	inForeign bool
	// inCondition is set for a condition, and for its own fields.
	inCondition bool
	// namedMessage is set at and beneath a path that the user called a message.
	namedMessage bool
}

func (r *Rules) top() position {
	return position{ignored: r.Ignored, unordered: r.Unordered, messages: r.Messages}
}

// enter notes that the value at p is the object o.
func (p position) enter(o jsontree.Object) position {
	p.holder = o
	if p.depth > 1 && isWholeObject(o) {
		p.inForeign = true
	}
	return p
}

func (p position) field(name string) position {
	if p.depth == 0 && name == "status" {
		p.inStatus = true
	}
	// A condition has the name of its list, so this holds for its own fields and not for those beneath them.
	p.inCondition = p.inCondition && IsConditionList(p.name)
	p.name = name
	p.ignored = p.ignored.Field(name)
	p.unordered = p.unordered.Field(name)
	p.messages = p.messages.Field(name)
	p.namedMessage = p.namedMessage || p.messages.Matched()
	p.depth++
	return p
}

func (p position) element(index int, element any, isCondition bool) position {
	p.inCondition = isCondition
	p.ignored = p.ignored.Element(index, element)
	p.unordered = p.unordered.Element(index, element)
	p.messages = p.messages.Element(index, element)
	p.namedMessage = p.namedMessage || p.messages.Matched()
	p.depth++
	return p
}

// isReport reports whether p is in what the controller itself says about the object.
func (p position) isReport() bool { return p.inStatus && !p.inForeign }

// nearsNamedPath reports whether a path that the user has named may lie at or beneath p.
func (p position) nearsNamedPath() bool {
	return p.namedMessage || len(p.ignored)+len(p.unordered)+len(p.messages) > 0
}

func (r *Rules) holdsConditions(p position, list []any) bool {
	return !r.Exact && p.isReport() && IsConditionList(p.name) && allHaveTypes(list)
}

func (r *Rules) isMessage(p position) bool {
	if p.namedMessage {
		return true
	}
	return !r.Exact && p.isReport() && IsMessage(p.name)
}
