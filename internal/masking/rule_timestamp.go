package masking

import "strings"

var (
	// fixedTimes introduce a moment that belongs to the thing, such as a certificate's expiry, and not to this try.
	fixedTimes = vocab(`expire expires expired expiry expiration expiring exp nbf not-after not-before notafter
		notbefore valid validity is-after is-before scheduled schedule maintenance retain retention restore restorable
		recovery released deprecated sunset retired revoked revocation issued mint maxt earliest deletion deleted
		effective creation modified point-in-time window`)

	// periodStarts introduce a fixed moment too, if the message goes on to one of periodEnds.
	periodStarts = vocab(`start starts start-time begin`)
	periodEnds   = vocab(`expiry expires expiration`)

	// presentTimes introduce the moment of this try, even with a word of expiry nearby.
	presentTimes = vocab(`current now currently today timestamp server-time request-time signature-expired ts`)

	// verdicts follow a time that the user gave.
	verdicts = vocab(`must-be-in is-invalid is-not-valid is-not-a is-in-the-past is-outside violates`)

	months = vocab(`jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july
		august september october november december`)
	weekdays = vocab(`mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday`)
	zones    = vocab(`utc gmt z est edt cst cdt mst mdt pst pdt cet cest eet eest wet west bst ist jst kst msk aest
		aedt nzst nzdt hkt sgt brt am pm`)

	clockLabels      = vocab(`at time timestamp now since until`)
	dateConstructors = vocab(`time-date datetime-datetime`)
	goTimeFields     = vocab(`wall ext`)
)

// findTimestamp masks a date with a time of day, unless the words before it show that it is fixed.
func findTimestamp(sc *scanner) match {
	start, end := sc.timestampBounds()
	if end == 0 {
		return match{}
	}
	if start != sc.start {
		start = max(start, sc.floor)
		sc.lookFrom(start)
	}
	if startsAt(sc.s, start, "0001-01-01") || startsAt(sc.s, start, "1970-01-01") || sc.isFixedTime() ||
		is(sc.s, end+1, lower|space) && sc.followedBy(end, verdicts) {
		return keep(end)
	}
	return mask(start, end)
}

// findLogHeaderTime masks the time that klog and logrus join to a line's level: "E0102 15:04:05.000000", "FATA[0012]".
func findLogHeaderTime(sc *scanner) match {
	s, i := sc.s, sc.start
	if fits(s, i+1, "9999 99:99:99.9") && strings.IndexByte("IWEF", s[i]) >= 0 {
		return mask(i+1, clockEnd(s, i+len("E0102 ")))
	}
	return sc.wholeIf(fits(s, i-1, "[9999]") && skipOne(s, i-5, "FATA", "ERRO", "WARN", "INFO", "DEBU", "PANI") == i-1)
}

// isFixedTime lets the nearest telling word of the clause decide.
func (sc *scanner) isFixedTime() bool {
	if sc.word(0).gap&gapBreak != 0 {
		return false
	}
	if sc.labelled(rejectedInput) {
		return true
	}
	for n, limit := 0, 4; n < limit; n++ {
		switch w := sc.word(n); {
		case w.gap&gapBreak != 0, w.id == maskWord, n > 1 && w.gap == gapAssign|gapSpace:
			return false
		case n == 0 && sc.wordAt(n, periodStarts):
			return sc.vetoedBy(periodEnds)
		case sc.wordAt(n, presentTimes):
			return sc.qualified(n, fixedTimes) && !sc.qualified(n, presentTimes) // expirationTimestamp
		case sc.wordAt(n, fixedTimes):
			return true
		case n > 0 && w.gap&gapAssign != 0:
			return false
		case fillers.words.has(w.id):
			limit++
		}
	}
	return false
}

// timestampBounds returns the timestamp that the token is part of. The end is 0 if there is none.
func (sc *scanner) timestampBounds() (start, end int) {
	s, i := sc.s, sc.start
	switch n := skip(s, i, digit) - i; {
	case n == 4:
		if end := isoEnd(s, i); end > 0 && !sc.inName(end) {
			return i, end
		}
		if sc.prev() == '(' && sc.next() == ',' && sc.wordAt(0, dateConstructors) {
			end := i
			for end-i < 80 && (is(s, end, alnum|space) || at(s, end) == ',' || at(s, end) == '.') {
				end++
			}
			if at(s, end) == ')' {
				return i, end
			}
		}
	case n == 8 && fits(s, i, "20999999T999999"):
		if end := zoneEnd(s, fractionEnd(s, i+15)); !sc.inName(end) && !is(s, end, alnum) {
			return i, end
		}
	case n <= 2 && at(s, i+n) == ':':
		return sc.boundsAroundClock()
	}
	return 0, 0
}

// inName reports whether the text from the token to end is part of the name of a file, an object or an image tag.
// The name of a log file does not count: each run has its own.
func (sc *scanner) inName(end int) bool {
	s := sc.s
	sc.readEnd = max(sc.readEnd, end)
	if rest := skip(s, end, inToken); startsAt(s, rest, ".log") {
		return false
	}
	return sc.prev() == '/' && !is(s, sc.start-2, space) || is(s, sc.start-1, joiner) && is(s, sc.start-2, alnum) ||
		at(s, end) == '.' && is(s, end+1, lower) || is(s, end, joiner) && is(s, end+1, letter)
}

// isoEnd returns the end of a timestamp that starts with the year at i, or 0.
func isoEnd(s string, i int) int {
	sep := at(s, i+4)
	if sep != '-' && sep != '/' && sep != '.' || !twoDigits(s, i+5) || at(s, i+7) != sep || !twoDigits(s, i+8) {
		return 0
	}
	if b := at(s, i+10); (b == 'T' || b == ' ') && twoDigits(s, i+11) && at(s, i+13) == ':' && twoDigits(s, i+14) &&
		at(s, i+16) == ':' && twoDigits(s, i+17) && !is(s, i+19, digit) { // by far the commonest forms
		return zoneEnd(s, fractionEnd(s, i+19))
	}
	clock := skipOne(s, i+10, "T", " - ", ", ", " at ", " ", "_", "-", "t", "+", "%20")
	if fits(s, clock, "99_99_99") || fits(s, clock, "99-99-99") || fits(s, clock, "99.99.99") {
		end := clock + 8
		if is(s, end, joiner) && fits(s, end+1, "999") {
			end = skip(s, end+1, digit)
		}
		return zoneEnd(s, fractionEnd(s, end))
	}
	end := clockEnd(s, clock)
	if end == 0 || clock == i+10 {
		return 0
	}
	return zoneEnd(s, end)
}

func twoDigits(s string, i int) bool { return i+1 < len(s) && isDigit(s[i]) && isDigit(s[i+1]) }

// clockEnd returns the end of a time of day such as 9:41, 09:41:07 or 09:41:07.123 at i, or 0.
func clockEnd(s string, i int) int {
	end := skip(s, i, digit)
	if end == i || end-i > 2 {
		return 0
	}
	fields := 1
	for ; fields < 3; fields++ {
		next := skipOne(s, end, ":", "%3A", "%3a", "%253A")
		if next == end || !fits(s, next, "99") || is(s, next+2, digit) {
			break
		}
		end = next + 2
	}
	switch fields {
	case 1:
		return 0
	case 2:
		return end
	}
	return fractionEnd(s, end)
}

func fractionEnd(s string, i int) int {
	if b := at(s, i); b == '.' && is(s, i+1, digit) || (b == ',' || b == ':') && skip(s, i+1, digit) == i+4 {
		return skip(s, i+1, digit)
	}
	return i
}

// zoneEnd returns the end of what may follow a time of day at i: AM or PM, offsets, a zone's name and Go's monotonic
// reading, as in "+0000 UTC m=+12.5".
func zoneEnd(s string, i int) int {
	if at(s, i) == 'Z' && !is(s, i+1, letter) {
		return i + 1
	}
	for range 4 {
		next := i
		if at(s, next) == ' ' {
			next++
		}
		if sign := skipOne(s, next, "+", "-", "%2B", `\u002B`); sign > next {
			end := skip(s, sign, digit)
			if end-sign == 2 && fits(s, end, ":99") {
				end += 3
			} else if end-sign != 2 && end-sign != 4 {
				break
			}
			i = end
		} else if startsAt(s, next, "m=+") || startsAt(s, next, "m=-") {
			return decimalEnd(s, next+3)
		} else if end := skip(s, next, upper); end > next && !is(s, end, lower) && zones.words.has(dictionary.lookup(s[next:end])) {
			i = end
		} else {
			break
		}
	}
	return i
}

// boundsAroundClock finds the timestamps that do not start with the year by their time of day, and takes in the date
// before it: "Mon, 02 Jan 2006", "Jan _2", "1/2/2006", "02/Jan/2006:".
func (sc *scanner) boundsAroundClock() (start, end int) {
	s := sc.s
	clock := clockEnd(s, sc.start)
	if clock == 0 || fits(s, clock, ":x") || fits(s, sc.start-3, "xx:") && !fits(s, sc.start-6, "/9999:") {
		return 0, 0 // a MAC or an IPv6 address
	}
	end = zoneEnd(s, clock)
	start, dated := dateStart(s, sc.start)
	if dated {
		if fits(s, end, " 2099") && !is(s, end+5, alnum) {
			end += 5
		}
		return start, end
	}
	if sc.wordAt(0, clockLabels) && sc.near(4, attemptLabels) { // "retrying attempt 3 at 3:04PM"
		return sc.start, end
	}
	// By itself 01:00:00 may be a configured span of time, so it takes a sign that this is a reading of the clock.
	hasSeconds := clock-sc.start >= len("9:99:99")
	hasFraction := clock-sc.start > len("99:99:99") && number(s[sc.start+len("99:99:99"):clock]) > 0
	opensLine := sc.word(0).id == noWord || sc.prev() == '\n' || sc.prev() == '['
	chosen := !hasSeconds || endsAt(s, clock, ":00")
	if hasFraction || opensLine && (end > clock || !chosen) || !chosen && (end > clock || sc.labelled(clockLabels)) {
		return sc.start, end
	}
	return 0, 0
}

// dateStart walks back from the time of day at clock over the parts of a date.
func dateStart(s string, clock int) (start int, ok bool) {
	start = clock
	var numbers, names int
	for i := clock; numbers+names < 5; {
		end := i
		for end > max(0, i-3) && strings.IndexByte(" ,/-.:", s[end-1]) >= 0 {
			end--
		}
		if i == clock && endsAt(s, end, " at") {
			end = skipBack(s, end-2, space)
		}
		if i = skipBack(s, end, digit); i < end && end-i <= 4 && end-i != 3 && numbers < 3 && !is(s, i-1, letter) &&
			(numbers < 2 || names == 0) {
			numbers++
		} else if i = skipBack(s, end, letter); i == end {
			break
		} else if id := dictionary.lookup(s[i:end]); months.words.has(id) {
			names++
		} else if weekdays.words.has(id) && numbers > 0 {
			return i, true
		} else {
			break
		}
		if numbers == 3 && !strings.Contains(s[i:skip(s, i, digit)+1], " ") || names > 0 && numbers > 0 {
			start, ok = i, true
		}
	}
	return start, ok
}
