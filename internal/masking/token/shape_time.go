package token

import "strings"

var (
	months = NewSet(`jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july
		august september october november december`)
	weekdays = NewSet(`mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday`)
	zones    = NewSet(`utc gmt z est edt cst cdt mst mdt pst pdt cet cest eet eest wet west bst ist jst kst msk aest
		aedt nzst nzdt hkt sgt brt am pm`)
)

// Time is a date with a time of day. If the date does not start with its year, the token is the hour.
var Time = &Shape{Kinds: Digits | DigitFirst, AfterDigits: ":%-/._", find: func(t *Text) Range {
	s, i := t.S, t.Token.Start
	switch Skip(s, i, Digit) - i {
	case 1, 2: // an hour
		end := Clock.find(t).End
		if end == 0 {
			break
		}
		if Fits(s, end, " 2099") && !Is(s, end+len(" 2099"), Alnum) { // The year may come last.
			end += len(" 2099")
		}
		start := dateStart(s, i)
		return rangeIf(start < i, start, end)
	case 4: // a year
		return Range{i, yearFirstEnd(s, i)}
	case 8: // a date with no separators
		if Fits(s, i, "20999999T999999") {
			return Range{i, zoneEnd(s, fractionEnd(s, i+len("20060102T150405")))}
		}
	}
	return Range{}
}}

// Clock is a time of day with no date, or a span that is written like one.
var Clock = &Shape{Kinds: Digits, Next: ":%", find: func(t *Text) Range {
	s, i := t.S, t.Token.Start
	end := clockEnd(s, i)
	// A MAC or an IPv6 address has more groups on one side. In "02/Jan/2006:15:04:05", that is the year.
	groupFollows := At(s, end) == ':' && Is(s, end+1, hexDigit)
	groupPrecedes := At(s, i-1) == ':' && Is(s, i-2, hexDigit) && Is(s, i-3, hexDigit) && !EndsWith(s, i, "/9999:")
	if end == 0 || groupFollows || groupPrecedes {
		return Range{}
	}
	return Range{i, zoneEnd(s, end)}
}}

// IsReading reports whether a time of day was read from a clock. People choose whole minutes.
func IsReading(clock string) bool {
	seconds := Skip(clock, 0, Digit) + len(":04")
	return Fits(clock, seconds, ":99") && Int(clock[seconds:fractionEnd(clock, seconds+len(":05"))]) > 0
}

// LogTime is the time that follows the level at the head of a line from klog: E0102 15:04:05.000000.
var LogTime = &Shape{Kinds: LetterFirst, MinLen: 5, Next: " ", First: "IWEF", find: func(t *Text) Range {
	s, i := t.S, t.Token.Start
	return rangeIf(Fits(s, i+1, "9999 99:99:99.9"), i+1, clockEnd(s, i+len("E0102 ")))
}}

// DateArguments is the arguments of a call that starts with a year: (2027, time.May, 3, 4, 5, 6, 0, time.UTC).
var DateArguments = &Shape{Kinds: Digits, MinLen: 4, Next: ",", Prev: "(", find: func(t *Text) Range {
	const maxLen = 80
	s, start := t.S, t.Token.Start
	length := strings.IndexByte(s[start:min(len(s), start+maxLen)], ')')
	return rangeIf(Fits(s, start-1, "(9999,"), start, start+length)
}}

// UnixTime is a time from 2014 to 2036 in seconds, milliseconds, microseconds or nanoseconds.
var UnixTime = &Shape{Kinds: Digits, First: "12", find: func(t *Text) Range {
	s, start, digits := t.S, t.Token.Start, t.Name()
	end := decimalEnd(s, start)
	if exponent := SkipAny(s, end, "e+09", "e+12"); exponent > end && digits == "1" && end-start > 10 {
		return Range{start, exponent} // 1.767323045e+09
	}
	n := len(digits)
	hasLength := n == 10 || n == 13 || n == 16 || n == 19
	inYears := digits > "14" && digits < "21"
	return rangeIf(hasLength && inYears && !t.continuesNumber(), start, end)
}}

// yearFirstEnd returns the end of a time that starts with the year at i, or 0.
func yearFirstEnd(s string, i int) int {
	date := SkipAny(s, i, "9999-99-99", "9999/99/99", "9999.99.99", "9999_99_99")
	clock := SkipAny(s, date, "T", " - ", ", ", " at ", " ", "_", "-", "t", "+", "%20")
	if date == i || clock == date {
		return 0
	}
	end := clockEnd(s, clock)
	if inName := SkipAny(s, clock, "99_99_99", "99-99-99", "99.99.99"); inName > clock {
		end = fractionEnd(s, inName)
		if StartsWith(s, end, "_999", "-999") {
			end = Skip(s, end+1, Digit)
		}
	}
	if end == 0 {
		return 0
	}
	return zoneEnd(s, end)
}

// clockEnd returns the end of a time of day such as 9:41, 09:41:07 or 09:41:07.123 at i, or 0.
func clockEnd(s string, i int) int {
	hours := Skip(s, i, Digit)
	if hours == i || hours-i > 2 || !OneOf(At(s, hours), ":%") {
		return 0
	}
	minutes := clockFieldEnd(s, hours)
	if minutes == hours {
		return 0
	}
	if seconds := clockFieldEnd(s, minutes); seconds > minutes {
		return fractionEnd(s, seconds)
	}
	return minutes
}

// clockFieldEnd returns the end of a colon, which may be escaped, and two digits at i, or i.
func clockFieldEnd(s string, i int) int {
	if end := SkipAny(s, i, ":99", "%3A99", "%3a99", "%253A99"); !Is(s, end, Digit) {
		return end
	}
	return i
}

// fractionEnd returns the end of the fraction of a second at i, or i.
func fractionEnd(s string, i int) int {
	isMillis := StartsWith(s, i, ",999", ":999") && !Is(s, i+len(",999"), Digit)
	if isMillis || Fits(s, i, ".9") {
		return Skip(s, i+1, Digit)
	}
	return i
}

// zoneEnd returns the end of what may follow a time of day at i: AM or PM, offsets, a zone's name and Go's monotonic
// reading, as in "+0000 UTC m=+12.5".
func zoneEnd(s string, i int) int {
	if At(s, i) == 'Z' && !Is(s, i+1, Letter) {
		return i + 1
	}
	const maxParts = 4
	for range maxParts {
		next := SkipAny(s, i, " ")
		if reading := SkipAny(s, next, "m=+", "m=-"); reading > next {
			return decimalEnd(s, reading)
		}
		sign := SkipAny(s, next, "+", "-", "%2B", `\u002B`)
		offsetEnd := SkipAny(s, sign, "99:99", "9999", "99")
		nameEnd := Skip(s, next, Upper)
		switch {
		case sign > next && offsetEnd > sign && !Is(s, offsetEnd, Digit):
			i = offsetEnd
		case !Is(s, nameEnd, Lower) && zones.Has(s[next:nameEnd]):
			i = nameEnd
		default:
			return i
		}
	}
	return i
}

// dateStart walks back from the time of day at clock over the parts of a date: "Mon, 02 Jan 2006", "Jan _2",
// "1/2/2006", "02/Jan/2006:". It returns clock if there is none.
func dateStart(s string, clock int) (start int) {
	const maxParts, maxSeparatorLen = 5, 3
	start = clock
	numbers, names := 0, 0
	for i := clock; numbers+names < maxParts; {
		end := i
		for end > max(0, i-maxSeparatorLen) && OneOf(s[end-1], " ,/-.:") {
			end--
		}
		if i == clock && EndsWith(s, end, " at") {
			end -= len(" at")
		}
		i = SkipBack(s, end, Alnum)
		part := s[i:end]
		isNumber := Only(part, Digit) && (len(part) <= 2 || len(part) == 4) // a day, a month or a year
		switch {
		case isNumber && numbers+names < 3:
			numbers++
		case months.Has(part):
			names++
		case weekdays.Has(part) && numbers > 0:
			return i
		default:
			return start
		}
		isNumericDate := numbers == 3 && s[end] != ' '
		isSpelledDate := names > 0 && numbers > 0
		if isNumericDate || isSpelledDate {
			start = i
		}
	}
	return start
}
