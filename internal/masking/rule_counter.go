package masking

var (
	attemptLabels = vocab(`attempt try retry retries tries attempts retried retry-count attempt-count attempt-number
		retry-number attempt-no restart-count restarts failure-count fail-count error-count failures iteration
		retry-attempt retries-left attempts-left retries-remaining attempts-remaining receive-count num-retries
		reconciliation request-number retry-times retry-num attempt-num try-count try-number retry-total failed-count
		failed-attempts delivery-count redelivery-count dequeue-count requeues requeue-count reconnect-count reconnects
		num-dropped dropped-count num-failures num-attempts`)
	// attemptSuffixes follow a count of tries, which may be a limit that was reached.
	attemptSuffixes = vocab(`attempt attempts tries retries times failures failed-attempts restarts`)
	// runningSuffixes follow a count that is still going.
	runningSuffixes = vocab(`consecutive more-times more-attempts retries-left attempts-left retries-remaining
		attempts-remaining times-in-a-row tries-left more-tries more-retries remaining-attempts remaining-retries
		identical-error identical-errors similar-errors similar-messages successive update-failure update-failures
		sync-failures reconcile-failures install-failures upgrade-failures`)
	limitWords = vocab(`max maximum limit allowed exceeded exhausted reached min minimum most least only
		backoff-limit giving gave all total-of configured`)
	triesOutOf      = vocab(`attempts tries retries retrying`)
	retryWords      = vocab(`retry retrying again attempt`)
	nextTry         = vocab(`retrying trying-again will-retry will-try-again`)
	failureWord     = vocab(`failure`)
	partNumber      = vocab(`part-number`)
	timedOut        = vocab(`timed-out`)
	ofWord          = vocab(`of`)
	ordinalSuffixes = vocab(`attempt try retry time`)
	numberedPaths   = vocab(`updates builds runs attempts previews overlayfs-snapshots`)
)

// findCounter masks the count of tries so far, and leaves the limit beside it.
func findCounter(sc *scanner) match {
	s := sc.s
	if sc.shape != integer {
		digits, last := skip(s, sc.start, digit), skipBack(s, sc.end, digit)
		switch {
		case sc.token[0] == 'x' && only(sc.token[1:], digit) && startsAt(s, sc.end, " over "): // an Event's "x12 over 5m"
			return mask(sc.start+1, sc.end)
		case len(sc.token) > uuidLen+2 && at(s, last-1) == '_' && last < sc.end &&
			uuidAt(s, last-1-uuidLen): // CRI: name_pod_namespace_uid_attempt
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
		isStatus := n >= 400 && n < 600 && sc.word(0).gap&gapAssign != 0 && sc.prev() != '#' && sc.prev() != '='
		return sc.wholeIf(!isStatus && !sc.inClause(4, limitWords))
	case sc.wordAt(0, failureWord) && sc.word(0).gap == gapSpace && sc.word(1).gap&gapBreak != 0 && n < 100:
		return sc.whole()
	case sc.prev() == '=' && sc.labelled(partNumber): // where an upload happened to break
		return sc.whole()
	case startsAt(s, sc.end, " attempt(s)") && sc.near(6, timedOut): // the clock stopped it, and not a limit
		return sc.whole()
	case (sc.prev() == '[' || sc.prev() == '(') && sc.next() == '/' && limitEnd(s, sc.end) > sc.end &&
		sc.inClause(4, retryWords): // retry in 2s [1/5]
		return sc.whole()
	case sc.startsNextKey(sc.end):
	case sc.followedBy(sc.end, runningSuffixes):
		return sc.wholeIf(!sc.inClause(3, limitWords))
	case sc.followedBy(limitEnd(s, sc.end), triesOutOf) && limitEnd(s, sc.end) > sc.end: // 3/10 attempts
		return sc.whole()
	case sc.followedBy(sc.end, attemptSuffixes):
		return sc.wholeIf(!sc.inClause(4, limitWords) && sc.word(0).id != maskWord && sc.label() == 0 &&
			(n > 5 && n%5 != 0 || !sc.labelled(afterWord) || sc.goesOnTrying()))
	}
	return match{}
}

// goesOnTrying reports whether the clause after the token's, as in "after 2 tries, trying again", shows that the count
// is no limit.
func (sc *scanner) goesOnTrying() bool {
	_, end := sc.readForward(sc.end)
	return startsAt(sc.s, end, ", ") && sc.followedBy(end+len(", "), nextTry)
}

// limitEnd returns the end of the "/10" or " of 10" at i, or i.
func limitEnd(s string, i int) int {
	if limit := skipOne(s, i, "/", " of ", " out of "); limit > i && is(s, limit, digit) {
		return skip(s, limit, digit)
	}
	return i
}
