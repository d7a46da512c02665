package cleanerr

import "strings"

var (
	attemptLabels = vocab(`attempt try retry retries tries attempts retried retry-count attempt-count attempt-number
		retry-number attempt-no restart-count restarts failure-count fail-count error-count failures iteration
		retry-attempt retries-left attempts-left retries-remaining attempts-remaining receive-count num-retries reconciliation`)
	// attemptSuffixes follow a count of tries, which may be a limit that was reached.
	attemptSuffixes = vocab(`attempt attempts tries retries times failures failed-attempts restarts`)
	// runningSuffixes follow a count that is still going.
	runningSuffixes = vocab(`consecutive more-times more-attempts retries-left attempts-left retries-remaining
		attempts-remaining times-in-a-row tries-left`)
	limitWords = vocab(`max maximum limit allowed exceeded exhausted reached min minimum most least only backoff-limit
		giving gave all total-of configured`)
	numberedPaths = vocab(`updates builds runs attempts previews overlayfs-snapshots`)
)

// findCounter masks the count of tries so far, and leaves the limit beside it.
func findCounter(sc *scanner) match {
	s := sc.s
	if sc.shape != integer {
		digits, last := skip(s, sc.start, digit), skipBack(s, sc.end, digit)
		switch {
		case sc.token[0] == 'x' && only(sc.token[1:], digit) && startsAt(s, sc.end, " over "): // an Event's "x12 over 5m"
			return mask(sc.start+1, sc.end)
		case len(sc.token) > uuidLen+2 && at(s, last-1) == '_' && last < sc.end && uuidAt(s, last-1-uuidLen): // CRI: name_pod_namespace_uid_attempt
			return mask(last, sc.end)
		case digits > sc.start && skipOne(s, digits, "st", "nd", "rd", "th") == sc.end:
			return sc.wholeIf(sc.followedBy(sc.end, ordinalSuffixes))
		}
		return match{}
	}
	if !sc.standsAlone() || fits(s, sc.start-2, "9/") {
		return match{}
	}
	switch n := number(sc.token); {
	case sc.prev() == '/':
		return sc.wholeIf(sc.wordAt(0, numberedPaths))
	case sc.label() == 0 && sc.labelled(attemptLabels):
		// After a colon, 503 is more likely the status that the tries ended in.
		isStatus := n >= 400 && n < 600 && sc.word(0).gap&gapAssign != 0
		return sc.wholeIf(!isStatus && !sc.inClause(4, limitWords))
	case sc.followedBy(sc.end, runningSuffixes):
		return sc.wholeIf(!sc.inClause(3, limitWords))
	case sc.followedBy(sc.end, attemptSuffixes):
		return sc.wholeIf(!sc.inClause(4, limitWords) && sc.word(0).id != maskWord && sc.label() == 0 &&
			(n > 5 && n%5 != 0 || !sc.labelled(afterWord)))
	}
	return match{}
}

var (
	ordinalSuffixes = vocab(`attempt try retry time`)

	// gaugeLabels introduce a reading that moves by itself.
	gaugeLabels = vocab(`used usage would-use in-use using current currently available free remaining queued active completed busy idle
		pending measured observed inflight in-flight waiting allocated allocate reserved consumed running outstanding
		would-be chunk queued-tasks completed-tasks active-threads pool-size queue-size queue-length queue-depth
		measured-request-count current-count current-rate current-size current-value rss load backlog open
		current-connections active-connections inst qs qu aw in-pipe out-pipe last-in cur-in queued-items completed-items
		local-cpu sync-ops async-ops conn-sec idle-in freed score adding ingest totaling totalling total-size total-connections expiring reclaimed bytes-wanted`)
	remainingWord   = vocab(`limit-remaining limit-used`)
	verbs           = vocab(`is are was were be not`)
	settingsInProse = vocab(`using pool-size queue-size queue-length queue-depth`)
	// countedNouns end a key that is a gauge's if one of gaugeLabels comes earlier in it: "idle connections".
	countedNouns = vocab(`connections conns threads tasks requests operations items count size bytes cursors transactions
		sessions workers jobs messages memory space rate value`)
	// gaugeSuffixes follow one.
	gaugeSuffixes = vocab(`used in-use free available remaining left active idle queued pending`)
	// progressSuffixes follow the count of bytes at which a transfer happened to break.
	progressSuffixes = vocab(`bytes-of-body bytes-remaining bytes-received bytes-read bytes-written bytes-sent
		bytes-transferred more-expected out-of-#-bytes bytes-left`)
	// capacityWords show that a message is about a limit.
	capacityWords = vocab(`limit limits max maximum capacity threshold allowed exceeded exceeds exceed pool timeout full
		exhausted insufficient enough low pressure watermark throttled memory space garbage ratelimit expiring timed`)
	// quotaWord shows that it is about what the user has allocated, which changes only when the user acts.
	quotaWord = vocab(`quota quotas replicas`)
	sizeUnits = vocab(`b byte bytes kb mb gb tb kib mib gib tib ki mi gi ti k m g`)
)

// findGauge masks a live reading in a message about a limit, and leaves the limit.
func findGauge(sc *scanner) match {
	s := sc.s
	if sc.continuesNumber() {
		return match{}
	}
	end, sized := quantityEnd(s, sc.start)
	if end == 0 {
		return match{}
	}
	if sc.next() == ' ' && sc.followedBy(sc.end, progressSuffixes) && !fits(s, sc.start-5, "t of ") {
		return sc.whole()
	}
	if sc.next() == '.' && end-sc.end > 8 && !sized && sc.prev() == '=' && !sc.inKey(limitWords) && !sc.labelled(rejectedInput) {
		return mask(sc.start, end) // nobody configures eight decimals
	}
	// Elasticsearch gives a size twice, in bytes and rounded: 1234567/1.1mb.
	twice := false
	if !sized && at(s, end) == '/' {
		if second, sized := quantityEnd(s, end+1); sized && s[second-1] == 'b' {
			end, twice = second, true
		}
	}
	labelled := (twice || sc.labelled(gaugeLabels) || sc.labelled(countedNouns) && sc.word(0).gap&gapAssign != 0 && sc.inKey(gaugeLabels)) &&
		(!sc.inKey(limitWords) || sc.labelled(remainingWord)) && sc.word(0).gap != gapSlash
	if labelled && !sized && sc.word(0).gap == gapAssign|gapSpace && sc.qualified(sc.label(), verbs) {
		return match{} // "nodes are available: 2 Insufficient cpu" goes on to count something else
	}
	if sized && end == sc.end && (strings.HasSuffix(sc.token, "Gi") || strings.HasSuffix(sc.token, "Ti")) ||
		!sized && sc.word(0).gap&gapAssign == 0 && sc.labelled(settingsInProse) {
		return match{} // a figure from a spec
	}
	if !labelled && (!sized || !sc.followedBy(end, gaugeSuffixes) || sc.labelled(limitWords)) {
		return match{}
	}
	if !sc.mentions(capacityWords) || sc.mentions(quotaWord) {
		return match{}
	}
	return mask(sc.start, end)
}

// quantityEnd returns the end of a number at i with its unit of size, if it has one. The end is 0 if the number is
// only the start of something else.
func quantityEnd(s string, i int) (end int, sized bool) {
	end = decimalEnd(s, i)
	if end == i {
		return 0, false
	}
	if at(s, end) == '%' {
		return end + 1, true
	}
	unit := skipOne(s, end, " ")
	if unitEnd := skip(s, unit, letter); unitEnd > unit && unitEnd-unit <= len("bytes") && sizeUnits.words.has(dictionary.lookup(s[unit:unitEnd])) {
		end, sized = unitEnd, true
	}
	if is(s, end, inToken) || strings.IndexByte(".:", at(s, end)) >= 0 && is(s, end+1, digit) {
		return 0, false
	}
	return end, sized
}
