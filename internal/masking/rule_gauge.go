package masking

import "strings"

var (
	// gaugeLabels introduce a reading that moves by itself.
	gaugeLabels = vocab(`used usage would-use in-use using current currently available free remaining queued active
		completed busy idle pending measured observed inflight in-flight waiting allocated allocate reserved consumed
		running outstanding would-be chunk queued-tasks completed-tasks active-threads pool-size queue-size queue-length
		queue-depth measured-request-count current-count current-rate current-size current-value rss load backlog open
		current-connections active-connections inst qs qu aw in-pipe out-pipe last-in cur-in queued-items
		completed-items local-cpu sync-ops async-ops conn-sec idle-in freed score adding ingest totaling totalling
		total-size total-connections expiring reclaimed bytes-wanted currently-has currently-at now-at delta usage-is-at
		usage-at total-vm pgtables lag borrowed leased checked-out waiters`)
	remainingWord   = vocab(`limit-remaining limit-used ratelimit-remaining`)
	remainingCalls  = vocab(`reads writes deletes requests tokens`)
	verbs           = vocab(`is are was were be not`)
	settingsInProse = vocab(`using pool-size queue-size queue-length queue-depth`)
	// countedNouns end a key that is a gauge's if one of gaugeLabels comes earlier in it: "idle connections".
	countedNouns = vocab(`connections conns threads tasks requests operations items count size bytes cursors
		transactions sessions workers jobs messages memory space rate value`)
	// gaugeSuffixes follow one.
	gaugeSuffixes = vocab(`used in-use free available remaining left active idle queued pending`)
	// progressSuffixes follow a count that is live in any message, such as the bytes at which a transfer happened to break.
	progressSuffixes = vocab(`bytes-of-body bytes-remaining bytes-received bytes-read bytes-written bytes-sent
		bytes-transferred slow-ops slow-requests connections-now-open connection-now-open more-expected out-of-#-bytes
		bytes-left`)
	// capacityWords show that a message is about a limit.
	capacityWords = vocab(`limit limits max maximum capacity threshold allowed exceeded exceeds exceed pool timeout
		full exhausted insufficient enough low pressure watermark throttled memory space garbage quota ratelimit
		expiring timed`)
	// sharedUse introduces the use of a quota that its other users move.
	sharedUse = vocab(`already-used using`)
	onlyWord  = vocab(`only`)
	// crowds come and go by themselves, unlike the tags or rules of a spec.
	crowds = vocab(`many-connections many-clients many-requests many-queries many-sessions many-parts
		many-open-files simultaneous-queries concurrent-requests`)
	currentSetting = vocab(`is-currently`)
	boundWords     = vocab(`max maximum min minimum limit`)
	usageWords     = vocab(`usage utilization utilisation`)
	atWord         = vocab(`at`)
	overruns       = vocab(`exceeded reached full`)
	backlogs       = vocab(`parts queries`)
	retryQuota     = vocab(`retry-quota`)
	inUse          = vocab(`in-use`)
	transferVerbs  = vocab(`after read wrote copied transferred downloaded uploaded`)
	brokenWords    = vocab(`eof reset broken closed interrupted aborted`)
	sizeUnits      = vocab(`b byte bytes kb mb gb tb kib mib gib tib ki mi gi ti k m g`)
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
	if sc.shape == integer && (sc.isLiveCount() || sc.labelled(remainingCalls) && sc.inKey(remainingWord)) {
		return sc.whole()
	}
	if sized && sc.next() == '.' && skipOne(s, end, "/s", "/sec") > end &&
		(sc.label() == noLabel || sc.labelled(sizeUnits) || sc.prev() == '(' || sc.labelled(atWord)) && !sc.near(4, limitWords) {
		return mask(sc.start, end) // the speed of a transfer
	}
	if s[end-1] == '%' && (sc.prev() == '[' || sc.prev() == '(') && sc.word(0).id == maskWord && !sc.afterTime(0) &&
		sc.wordAt(1, gaugeLabels) {
		return mask(sc.start, end) // the reading before it, as a share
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
	labelled := (twice || sc.labelled(gaugeLabels) ||
		sc.labelled(countedNouns) && sc.word(0).gap&gapAssign != 0 && sc.inKey(gaugeLabels) ||
		sized && sc.isReading(end)) &&
		(!sc.inKey(limitWords) || sc.labelled(remainingWord)) && sc.word(0).gap != gapSlash
	if labelled && !sized && sc.word(0).gap == gapAssign|gapSpace && sc.qualified(sc.label(), verbs) {
		return match{} // "nodes are available: 2 Insufficient cpu" goes on to count something else
	}
	if sized && end == sc.end && (strings.HasSuffix(sc.token, "Gi") || strings.HasSuffix(sc.token, "Ti")) ||
		!sized && sc.word(0).gap&gapAssign == 0 && sc.labelled(settingsInProse) ||
		sc.labelled(currentSetting) && sc.inClause(6, boundWords) {
		return match{} // a figure from a spec
	}
	if !labelled && (!sized && (len(sc.token) < 4 || !sc.followedBy(end, inUse)) || !sc.followedBy(end, gaugeSuffixes) ||
		sc.labelled(limitWords) && !sc.labelled(onlyWord)) {
		return match{}
	}
	if !sc.mentions(capacityWords) || sc.isAboutQuota() && !sc.labelled(sharedUse) {
		return match{}
	}
	return mask(sc.start, end)
}

// isReading reports whether a quantity that ends at end was measured, by a word further back or by its decimals.
func (sc *scanner) isReading(end int) bool {
	if sc.s[end-1] == '%' {
		return sc.labelled(atWord) && sc.inClause(7, usageWords) && !sc.inClause(3, capacityWords)
	}
	return sc.prev() == '=' && fits(sc.s, sc.end, ".99") && sc.s[end-1] != 'i' && !sc.inKey(capacityWords) &&
		!sc.inKey(configuredLabels)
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
	unit := skipPrefix(s, end, " ")
	if unitEnd := skip(s, unit, letter); unitEnd > unit && unitEnd-unit <= len("bytes") &&
		sizeUnits.words.has(dictionary.lookup(s[unit:unitEnd])) {
		end, sized = unitEnd, true
	}
	if startsAt(s, end, "-byte") {
		return end + len("-byte"), true
	}
	if is(s, end, inToken) || strings.IndexByte(".:", at(s, end)) >= 0 && is(s, end+1, digit) {
		return 0, false
	}
	return end, sized
}

// isLiveCount reports whether the token is a reading that its place shows, with no label of its own.
func (sc *scanner) isLiveCount() bool {
	switch limit := limitEnd(sc.s, sc.end); {
	case sc.labelled(crowds): // too many clients (101/100)
		return limit > sc.end || sc.prev() == '(' && sc.next() == ')' && sc.labelled(backlogs) // elsewhere, an error code
	case sc.next() == '/' && len(sc.token) >= 6 && limit > sc.end && sc.labelled(overruns): // exceeded: (1048999/1048576)
		return !sc.isAboutQuota()
	case limit > sc.end: // 98 of 100 in use
		return sc.followedBy(limit, inUse) && !sc.isAboutQuota()
	case sc.next() != ' ':
		return false
	case sc.followedBy(sc.end, gaugeSuffixes): // the tokens left in an SDK's bucket
		return sc.near(2, retryQuota)
	}
	return sc.labelled(transferVerbs) && sc.followedBy(sc.end, byteUnits) && sc.mentions(brokenWords) && !sc.vetoedBy(limitWords)
}

// isAboutQuota reports whether the message is about what the user has allocated, which changes only when the user acts.
func (sc *scanner) isAboutQuota() bool {
	if !sc.quotaSought {
		sc.quotaSought, sc.quotaFound = true, containsFold(sc.s, "quota", 0) || containsFold(sc.s, "replicas", 2)
	}
	sc.vetoed = sc.vetoed || sc.quotaFound
	return sc.quotaFound
}

// containsFold reports whether s holds word in any case, also inside a name such as "resourcequotas", where
// [context.mentions] would not see it. It leaps between the places of word[rare], a rare letter.
func containsFold(s, word string, rare int) bool {
	for _, letter := range [...]byte{word[rare], word[rare] &^ caseBit} {
		for i := indexFrom(s, 0, letter); i < len(s); i = indexFrom(s, i+1, letter) {
			if start := i - rare; start >= 0 && start+len(word) <= len(s) && s[i+1]|caseBit == word[rare+1] &&
				strings.EqualFold(s[start:start+len(word)], word) {
				return true
			}
		}
	}
	return false
}
