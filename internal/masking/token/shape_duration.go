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
var Duration = &Shape{Kinds: withDigit, First: "0123456789P", AfterDigits: " .,'µμ", find: func(t *Text) Range {
	s, start := t.S, t.Token.Start
	isOtherWord := t.Kind == LetterFirst && !Fits(s, start, "PT9")
	if isOtherWord || t.continuesNumber() {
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
	isISO := Fits(s, 0, "PT")
	for i := SkipAny(s, 0, "PT"); Is(s, i, Digit); i = SkipAny(s, d.length, " and ", ", ", " ") {
		numberEnd := decimalEnd(s, i)
		unitStart := SkipAny(s, numberEnd, "' ", " ")
		unit, end := unitAt(s, unitStart)
		// The parts of one span get smaller, and "1m, 30s" is a list.
		startsAnother := d.Parts > 0 && (unit >= d.Unit || (s[d.length] == ',' && unitStart == numberEnd))
		isQuantity := !isISO && end-unitStart <= 2 && Holds(s[unitStart:end], Upper) // 5M
		isProtobufKey := Fits(s, numberEnd, " nanos: ")
		if unit == 0 || startsAnother || isQuantity || isProtobufKey {
			break
		}
		whole, fraction, _ := strings.Cut(s[i:numberEnd], ".")
		d.Whole += time.Duration(Int(whole)) * unit
		d.Unit = unit
		d.Parts++
		d.Decimals = len(strings.TrimRight(fraction, "0"))
		d.length = SkipAny(s, end, "(s)")
	}
	return d
}

// unitAt returns the unit of time at i and its end. The unit is 0 if there is none.
func unitAt(s string, i int) (unit time.Duration, end int) {
	if end := SkipAny(s, i, "µs", "μs"); end > i {
		return time.Microsecond, end
	}
	end = Skip(s, i, Letter)
	return units[keyOf(s[i:end])], end
}

// IsRound reports whether a person might have chosen d.
func (d Span) IsRound() bool {
	every := func(step time.Duration) bool { return d.Whole%step == 0 }
	switch {
	case d.Decimals > 0: // 1.5h, or 0.5s
		isFewSeconds := d.Unit == time.Second && d.Whole < 3*time.Second
		return d.Decimals == 1 && (d.Unit > time.Second || isFewSeconds)
	case d.Unit < time.Millisecond:
		return every(time.Millisecond)
	case d.Unit == time.Millisecond:
		return every(500*time.Millisecond) || (d.Whole < 2*time.Second && every(50*time.Millisecond))
	case d.Unit == time.Second && d.Whole > time.Minute:
		return every(10*time.Second) || every(15*time.Second)
	}
	return d.Unit > time.Minute || d.Whole <= 10*d.Unit || every(5*d.Unit)
}
