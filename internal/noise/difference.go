package noise

import (
	"fmt"
	"time"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// A Class says how much evidence it takes to defer a difference. The package's comment defines each.
type Class byte

// The classes, from the surest noise to the least sure.
const (
	ClassA Class = 'A'
	ClassB Class = 'B'
	ClassC Class = 'C'
)

// String returns the letter of c.
func (c Class) String() string { return string(rune(c)) }

// A Shape is a sort of noise.
type Shape string

// The shapes.
const (
	// MaskedText is text in a message that a masking rule covers.
	MaskedText Shape = "masked text"
	// ID is a random-looking token in a message.
	ID Shape = "id"
	// Address is an IP address in a message.
	Address Shape = "address"
	// PresentTime is a field whose time was stamped anew.
	PresentTime Shape = "present time"
	// Order is the order of a list, in the object or in a message.
	Order Shape = "order"
	// OwnVersion is a field that holds one of the object's own resourceVersions.
	OwnVersion Shape = "own resourceVersion"
	// NamedPath is a change that the user has said to ignore.
	NamedPath Shape = "named path"
	// Repetition is a message that adds nothing to the stored one: it wraps it again, or is what was cut to give it.
	Repetition Shape = "repetition"
)

// A Difference is one place at which two objects differ in noise. A message may have several.
type Difference struct {
	Path  fieldpath.Path
	Class Class
	Shape Shape
	// Rule is the name of the masking rule, for [MaskedText].
	Rule string

	// field stands for Path, wherever in their lists its elements move. within tells apart the places of one message.
	field, within jsontree.Digest
	// from and to stand for the two values.
	from, to jsontree.Digest
	// isID is set for a value that is noise only if it is drawn at random, and so never comes back.
	isID bool
	// oldStamp and stamp are the two values of a [PresentTime] of class C.
	oldStamp, stamp time.Time
}

// String describes d for a log. It holds no value, and its wording may change.
func (d Difference) String() string {
	if d.Rule != "" {
		return fmt.Sprintf("%s: %s (%s)", d.Path, d.Shape, d.Rule)
	}
	return fmt.Sprintf("%s: %s", d.Path, d.Shape)
}

// IsTime reports whether d is a time, in a field of its own or in a message.
func (d Difference) IsTime() bool { return d.Shape == PresentTime || d.Rule == "timestamp" }

// IsCursor reports whether d moves a time of class C that was not read from a clock. Such a time
// was already past when the old value was written. So is that of a clock that is behind, but a clock keeps pace with time.
func (d Difference) IsCursor(oldWritten, now time.Time) bool {
	if d.stamp.IsZero() {
		return false
	}
	// This allows for a stamp that is cut to milliseconds or to seconds.
	precision := 10 * time.Millisecond
	if d.stamp.Nanosecond() == 0 {
		precision += time.Second
	}
	wasPast := d.stamp.Add(precision).Before(oldWritten)
	moved := d.stamp.Sub(d.oldStamp)
	elapsed := now.Sub(oldWritten)
	keepsPace := moved-precision <= 2*elapsed && moved+precision >= elapsed/4
	return wasPast && !keepsPace
}
