package masking

import (
	"strings"
	"time"
	"unicode/utf8"
)

var (
	// measuredLabels introduce a time that was measured or that counts down, however round it is.
	measuredLabels = vocab(`took taken elapsed elapsed-time waited waited-for spent latency rtt uptime lag ago
		remaining left expired-by difference drift behind age ran-for lasted eta retry-after retry-in retrying-in
		retrying-after retried-in again-in again-after try-in attempt-in reset-in resets-in reset-after available-in
		expires-in expire-in requeue-after requeuing-after requeueing-after requeue-in reconnecting-in restarting-in
		backoff back-off backing-off backing-off-for backoff-for before-retry retry-delay please-wait sleeping
		sleeping-for wait-time time-left next-retry throttled-for cooldown blocked-for unblocked-in unlocked-in
		refresh-in retry-within sleep-for paused-for pausing-for next-try next-attempt next-run-in rescheduled-in
		rescheduling-in requeued-after requeuing-in requeueing-in reconnect-in in-up-to completed-in finished-in
		failed-in done-in round-trip running-for stuck-for pending-for idle-for inactive-for held-for unavailable-for
		down-for delayed-by delaying-for ahead-by behind-by off-by complete-after completed-after finished-after
		succeeded-after since-start time-since`)

	// measuredSuffixes follow such a time.
	measuredSuffixes = vocab(`ago elapsed remaining left old has-passed have-passed has-elapsed since behind late
		overdue before-retrying before-trying before-retry before-making until in-the-future in-the-past ahead earlier
		later passed done to-go before-next before-the-next before-reconnecting`)

	// vagueLabels introduce a time that may be measured or configured. People configure round ones.
	vagueLabels = vocab(`after for in duration time delay wait waiting by total since idle delta offset skew over`)

	// configuredLabels introduce a setting.
	configuredLabels = vocab(`timeout timeouts deadline limit threshold interval period window ttl max maximum min
		minimum within every than least most allowed exceeded exceeds configured default grace lifetime validity per
		expected requested not-finished-in not-completed-in not-done-in not-complete-after`)

	timeoutWords = vocab(`timeout timed timedout deadline giving gave`)
	watchWord    = vocab(`watch`)

	bareDurations = vocab(`retry-after elapsed elapsed-time took latency rtt backoff retry-delay reset-after uptime
		age service-time response-time time-taken round-trip-time time-spent query-time lock-time x-runtime retry-in
		retrying-in`)
	// phases are the keys of a breakdown of the time that something took.
	phases     = vocab(`initialization handshake authentication complete connect dns ttfb`)
	spentWords = vocab(`spent timings`)
	bareVague  = vocab(`duration time delay`)
)

// timeUnits are the words for units of time, and unitOf holds their lengths.
var timeUnits, unitOf = func() (*vocabulary, *[maxWords]time.Duration) {
	all, lengths := "", new([maxWords]time.Duration)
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
			lengths[dictionary.intern(name)] = unit
		}
		all += " " + names
	}
	return vocab(all), lengths
}()

// A duration is a span of time as a message spells it.
type duration struct {
	end      int
	whole    time.Duration // without any fraction
	unit     time.Duration // of the last part
	parts    int
	decimals int  // digits after the point, less trailing zeros
	padded   bool // it is written to two decimals or more, even if they are zeros
}

// findDuration masks a time that was measured or that counts down, and leaves one that was configured.
func findDuration(sc *scanner) match {
	if len(sc.token) > 20 || sc.continuesNumber() || is(sc.s, sc.start-1, joiner) && is(sc.s, sc.start-2, alnum) {
		return match{}
	}
	d := parseDuration(sc.s, sc.start)
	sc.readEnd = max(sc.readEnd, d.end)
	switch {
	case sc.isWatchTimeout():
		return sc.whole()
	case d.end == 0, is(sc.s, d.end, alnum), is(sc.s, d.end, joiner) && is(sc.s, d.end+1, alnum): // the start of a name or a hash
		return sc.findBareDuration()
	case sc.isMeasured(d):
		return mask(sc.start, d.end)
	case sc.token[len(sc.token)-1] == 'm':
		return match{} // perhaps millicores, for the gauge rule
	default:
		return keep(d.end)
	}
}

// isWatchTimeout reports whether the token is the timeout of a Kubernetes watch, which client-go picks at random.
func (sc *scanner) isWatchTimeout() bool {
	return sc.prev() == '=' && (endsAt(sc.s, sc.start, "timeoutSeconds=") || endsAt(sc.s, sc.start, "timeout=")) &&
		(sc.next() == '&' || sc.next() == '\\') && sc.mentions(watchWord) &&
		strings.Contains(sc.s[sc.end:min(len(sc.s), sc.end+48)], "watch=")
}

func (sc *scanner) isMeasured(d duration) bool {
	switch {
	case sc.labelled(rejectedInput):
		return false
	case d.decimals >= 4:
		return true
	case sc.labelled(excesses), startsAt(sc.s, d.end, " > "):
		return true
	case sc.labelled(configuredLabels),
		sc.qualified(sc.label(), configuredLabels) && sc.word(sc.label()+1).gap&gapQuote == 0 && !sc.labelled(afterWord):
		return d.decimals >= 3
	case sc.labelled(retryInterval) && endsAt(sc.s, d.end, "m0s"): // Flux repeats its setting
		return false
	case d.decimals >= 2, sc.labelled(measuredLabels), sc.followedBy(d.end, measuredSuffixes):
		return true
	case d.padded && (d.whole == 0 || sc.labelled(vagueLabels)):
		return d.decimals > 0 || at(sc.s, d.end) != ' ' || !sc.followedBy(d.end, configuredLabels) // "30.000 seconds timeout"
	case d.unit == time.Millisecond && sc.labelled(afterWord) && sc.near(7, poolWaits): // it is often round by chance
		return true
	case sc.labelled(afterWord) && sc.word(1).id == maskWord && sc.wordAt(2, attemptLabels): // attempt 6 after 8s
		return true
	case d.unit == time.Minute && startsAt(sc.s, d.end, "]:"): // goroutine 7 [select, 12 minutes]:
		return true
	case sc.labelled(waitWord) && sc.mentions(throttleWords) && !sc.near(5, timeoutWords):
		return true
	case startsAt(sc.s, d.end, " (x") && (is(sc.s, d.end+3, digit) || at(sc.s, d.end+3) == '<'), endsAt(sc.s, sc.start, "  ") &&
		startsAt(sc.s, d.end, "  ") && sc.near(6, eventTypes): // an Event's age
		return true
	case sc.prev() == '(' && at(sc.s, d.end) == ')' && sc.labelled(stepStates):
		return true
	case sc.prev() == '(' && at(sc.s, d.end) == ')' && d.unit <= time.Millisecond:
		return !d.isRound() && !sc.near(4, configuredLabels)
	case sc.labelled(overWord): // an Event's "x12 over 5m"
		return true
	case d.decimals == 1 && d.unit < time.Second:
		return true
	case d.whole == 0 && d.decimals == 0 && (sc.labelled(vagueLabels) || sc.prev() == '('):
		return true
	case sc.labelled(bareVague) && d.whole%time.Minute != 0:
		return d.whole%(5*time.Second) != 0 || sc.word(1).gap&gapBreak != 0
	case sc.labelled(vagueLabels):
		// "Failed to connect after 0 ms" gave up on its own, so even a round figure is a reading.
		return !d.isRound() || d.unit == time.Millisecond && d.whole < time.Second && sc.labelled(afterWord) &&
			!sc.near(6, timeoutWords)
	}
	// With no label to go by, it takes a figure that nobody would choose: 66968ms, 4m13s.
	return !d.isRound() && (d.unit == time.Nanosecond || d.unit <= time.Millisecond && d.whole > time.Second || d.parts > 1) &&
		!sc.inClause(4, configuredLabels) && !sc.followedBy(d.end, configuredLabels)
}

var (
	afterWord     = vocab(`after`)
	poolWaits     = vocab(`not-available`)
	retryInterval = vocab(`next-try-in next-run-in`)
	excesses      = vocab(`exceeded-by`)
	waitWord      = vocab(`wait wait-for waiting`)
	throttleWords = vocab(`rate ratelimit throttled throttling again retrying`)
	stepStates    = vocab(`creating created updating updated deleting deleted replacing replaced refreshing failed`)
	eventTypes    = vocab(`warning normal`)
	resetLabels   = vocab(`limit-reset ratelimit-reset`)
	overWord      = vocab(`x-*-over`)
)

// isRound reports whether a person might have chosen d.
func (d duration) isRound() bool {
	switch {
	case d.unit < time.Millisecond:
		return d.whole%time.Millisecond == 0
	case d.unit == time.Millisecond:
		return d.whole%(50*time.Millisecond) == 0 && (d.whole < 2*time.Second || d.whole%(500*time.Millisecond) == 0)
	case d.unit == time.Second && d.decimals > 0:
		return d.whole < 3*time.Second
	case d.unit == time.Second && d.whole > time.Minute:
		return d.whole%(10*time.Second) == 0 || d.whole%(15*time.Second) == 0
	case d.unit == time.Second:
		return d.whole <= 10*time.Second || d.whole%(5*time.Second) == 0
	case d.unit == time.Minute:
		return d.whole <= 10*time.Minute || d.whole%(5*time.Minute) == 0
	}
	return true
}

// findBareDuration masks a number whose unit is in its label or understood: Retry-After: 30, "elapsed_ms": 12.
func (sc *scanner) findBareDuration() match {
	n := sc.label()
	if sc.next() == '.' && sc.prev() == ' ' && sc.followsBuildStep() {
		if end := decimalEnd(sc.s, sc.start); at(sc.s, end) == ' ' {
			return mask(sc.start, end)
		}
	}
	if sc.shape != integer || n == noLabel {
		return match{}
	}
	for sc.word(0).gap&gapAssign != 0 && (sc.wordAt(n, timeUnits) && unitOf[sc.word(n).id] < time.Minute ||
		n > sc.label() && sc.wordAt(n, inWord)) {
		n++
	}
	end := decimalEnd(sc.s, sc.start)
	if sc.next() == ':' {
		end = max(end, clockEnd(sc.s, sc.start))
	}
	value := number(sc.token)
	assigned, hasUnit, odd := sc.word(0).gap&gapAssign != 0, n > sc.label(), value%5 != 0 || value%50 != 0 && value > 100
	if hasUnit && unitOf[sc.word(sc.label()).id] == time.Nanosecond {
		odd = !duration{whole: time.Duration(value), unit: time.Nanosecond}.isRound() // some clocks tick in hundreds
	}
	var measured bool
	switch {
	case sc.wordAt(n, resetLabels), sc.wordAt(n, bareDurations):
		measured = sc.word(sc.label()).gap&gapAssign != 0 || !is(sc.s, end+1, letter)
	case sc.wordAt(n, bareVague):
		measured = end-sc.end > 2 && !endsAt(sc.s, end, ":00") ||
			hasUnit && (odd || value < 100 && unitOf[sc.word(sc.label()).id] < time.Second)
	default:
		measured = hasUnit && odd && len(sc.token) > 3 && !sc.isFixedTime() ||
			assigned && end-sc.end > 3 && sc.inClause(3, bareVague) || // TimeSinceStarted=2440.631
			sc.prev() == '=' && sc.labelled(phases) && sc.mentions(spentWords)
	}
	if !measured || fits(sc.s, end, ".9") || sc.inKey(configuredLabels) && !sc.wordAt(n, resetLabels) {
		return match{}
	}
	return mask(sc.start, end)
}

// followsBuildStep reports whether the line so far is the number of a step, after which BuildKit puts the seconds.
func (sc *scanner) followsBuildStep() bool {
	step := skipBack(sc.s, sc.start-1, digit)
	return step < sc.start-1 && (step == 1 && sc.s[0] == '#' || endsAt(sc.s, step, "\n#") || endsAt(sc.s, step, `\n#`))
}

var inWord = vocab(`in`)

// parseDuration reads 1m7.4s, 3099 ms, '287' seconds or "2 minutes and 5 seconds" at i. The end is 0 if it is none.
func parseDuration(s string, i int) (d duration) {
	for range 4 {
		numberEnd := decimalEnd(s, i)
		unitStart := numberEnd
		if at(s, unitStart) == '\'' {
			unitStart++
		}
		if at(s, unitStart) == ' ' {
			unitStart++
		}
		unit, end := parseUnit(s, unitStart)
		if unit == 0 || d.unit != 0 && unit >= d.unit || startsAt(s, numberEnd, " nanos: ") { // the next key of a protobuf
			break
		}
		whole, fraction, _ := strings.Cut(s[i:numberEnd], ".")
		d = duration{
			end: end, unit: unit, parts: d.parts + 1, whole: d.whole + time.Duration(number(whole))*unit,
			decimals: len(strings.TrimRight(fraction, "0")), padded: len(fraction) >= 2,
		}
		if i = skipOne(s, end, " and ", ", ", " "); !is(s, i, digit) || i > end && unitStart == numberEnd && s[end] == ',' {
			break
		}
	}
	return d
}

func parseUnit(s string, i int) (unit time.Duration, end int) {
	if at(s, i) >= utf8.RuneSelf && skipOne(s, i, "µs", "μs") > i {
		return time.Microsecond, i + len("µs")
	}
	if !is(s, i, letter) {
		return 0, 0
	}
	id, end := dictionary.read(s, i, letter)
	if end-i <= 2 && !only(s[i:end], lower) { // 5M is a quantity
		return 0, 0
	}
	return unitOf[id], skipPrefix(s, end, "(s)")
}

// findISODuration masks a measured time as Java prints it: PT1M3.596S.
func findISODuration(sc *scanner) match {
	if !fits(sc.token, 0, "PT9") {
		return match{}
	}
	end := fractionEnd(sc.s, sc.end)
	fraction := end - sc.end - 1
	if fraction > 0 && at(sc.s, end) == 'S' {
		end++
	}
	if is(sc.s, end, alnum) || sc.labelled(rejectedInput) || sc.labelled(configuredLabels) ||
		fraction < 2 && !sc.labelled(measuredLabels) {
		return match{}
	}
	return mask(sc.start, end)
}
