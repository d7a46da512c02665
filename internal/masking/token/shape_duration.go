package token

import (
	"strings"
	"time"
)

var units = func() map[key]time.Duration {
	all := map[key]time.Duration{}
	for unit, names := range map[time.Duration]string{
		time.Nanosecond:  "ns nsec nano nanos nanosecond nanoseconds",
		time.Microsecond: "us usec micro micros microsecond microseconds",
		time.Millisecond: "ms msec msecs milli millis millisecond milliseconds",
		time.Second:      "s sec secs second seconds",
		time.Minute:      "m min mins minute minutes",
		time.Hour:        "h hr hrs hour hours",
		24 * time.Hour:   "d day days",
	} {
		for name := range strings.FieldsSeq(names) {
			all[keyOf(name)] = unit
		}
	}
	return all
}()

// Duration is a span of time with its units: 1m7.4s, 3099 ms, '287' seconds, "2 minutes and 5 seconds" or PT1M3.5S.
var Duration = &Shape{Kinds: withDigit, First: "0123456789P", find: func(t *Text) Range {
	s, start := t.S, t.Token.Start
	isOtherWord := t.Kind == LetterFirst && !Fits(s, start, "PT9")
	hasNoUnit := t.Kind == Digits && !oneOf(At(s, t.Token.End), " .,'µμ")
	if isOtherWord || hasNoUnit || t.continuesNumber() {
		return Range{}
	}
	end := start + ParseSpan(s[start:]).length
	return rangeIf(!Is(s, Skip(s, end, Joiner), Alnum), start, end) // not the start of a name or a hash
}}

// A Span is a span of time as a message spells it.
type Span struct {
	// Whole is its length without any fraction, and Unit the unit of its last part.
	Whole, Unit time.Duration
	// Parts is the number of its units.
	Parts int
	// Decimals is the number of digits after the point, less trailing zeros.
	Decimals int

	length int
}

// ParseSpan reads the span at the start of s. It returns the zero Span if there is none.
func ParseSpan(s string) (d Span) {
	iso := Fits(s, 0, "PT")
	for i := SkipAny(s, 0, "PT"); Is(s, i, Digit); i = SkipAny(s, d.length, " and ", ", ", " ") {
		number := decimalEnd(s, i)
		start := SkipAny(s, number, "' ", " ")
		end, unit := SkipAny(s, start, "µs", "μs"), time.Microsecond
		if end == start {
			end = Skip(s, start, Letter)
			if end == start {
				break
			}
			unit = units[keyOf(s[start:end])]
		}
		if unit == 0 || d.Parts > 0 && (unit >= d.Unit || start == number && s[d.length] == ',') ||
			!iso && end-start <= 2 && Holds(s[start:end], Upper) || // 5M is a quantity
			Fits(s, number, " nanos: ") { // the next key of a protobuf
			break
		}
		whole, fraction, _ := strings.Cut(s[i:number], ".")
		d = Span{
			Whole: d.Whole + time.Duration(Int(whole))*unit, Unit: unit, Parts: d.Parts + 1,
			Decimals: len(strings.TrimRight(fraction, "0")), length: SkipAny(s, end, "(s)"),
		}
	}
	return d
}

// IsRound reports whether a person might have chosen d.
func (d Span) IsRound() bool {
	every := func(step time.Duration) bool { return d.Whole%step == 0 }
	switch {
	case d.Decimals > 0:
		return d.Decimals == 1 && (d.Unit > time.Second || d.Unit == time.Second && d.Whole < 3*time.Second)
	case d.Unit < time.Millisecond:
		return every(time.Millisecond)
	case d.Unit == time.Millisecond:
		return every(50*time.Millisecond) && (d.Whole < 2*time.Second || every(500*time.Millisecond))
	case d.Unit == time.Second && d.Whole > time.Minute:
		return every(10*time.Second) || every(15*time.Second)
	}
	return d.Unit > time.Minute || d.Whole <= 10*d.Unit || every(5*d.Unit)
}
