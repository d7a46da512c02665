package masking

import "strings"

var (
	// threadNames end the name of a pooled thread, before its number.
	threadNames = vocab(`thread exec executor epoll nio eventloop elastic parallel dispatcher fork-join-pool
		common-pool pool-#-worker async-handler`)
	threadOwners = vocab(`thread process`)
	threadWord   = vocab(`thread`)
)

// findThreadName masks a thread's handle, or the number in the name of a pooled thread.
func findThreadName(sc *scanner) match {
	token := sc.token
	if len(token) == 12 && only(token, digit|lowerHex) && skipOne(token, 0, "7f", "7e", "ffff") > 0 && sc.afterTime(0) ||
		sc.prev() == '[' && sc.next() == ']' && only(token, digit|joiner) &&
			(sc.afterTime(0) || sc.word(0).id == maskWord && sc.afterTime(1)) || // PostgreSQL: [pid-line]
		len(token) == 16 && startsAt(sc.s, sc.end, ":error:") || strings.HasPrefix(token, "0x") && sc.isNumberOf(processLabels) {
		return sc.whole()
	}
	start := skipBack(sc.s, sc.end, digit)
	if digits := skipOne(sc.s, sc.start, "pid", "spid", "hs_err_pid"); digits > sc.start && fits(sc.s, digits, "99") {
		return mask(digits, sc.end) // the label and the number in one word
	}
	if start == sc.end || at(sc.s, start-1) != '-' || sc.uuid >= 0 {
		return match{}
	}
	// Java's loggers put the thread in brackets beside the level. A small number may be a replica's ordinal.
	opensLogLine := endsAt(sc.s, sc.start, " --- [") ||
		sc.prev() == '[' && sc.wordAt(0, logLevels) && sc.afterTime(1) && (sc.end-start > 2 || strings.HasPrefix(token, "qtp"))
	named := sc.labelled(threadOwners) && sc.word(0).gap&(gapQuote|gapOpen) != 0 && holds(token, upper) // thread "Worker-12"
	sc.lookFrom(start)
	defer sc.lookFrom(sc.start)
	bracketed := sc.next() == ')' || sc.next() == ']'
	if pooled := bracketed && (sc.inClause(4, threadNames) || opensLogLine); !pooled && !named && !sc.wordAt(0, threadWord) &&
		!endsAt(sc.s, start, "'Task-") {
		return match{}
	}
	if pool := strings.Index(token, "pool-"); pool >= 0 && is(token, pool+len("pool-"), digit) { // pool-3-thread-7
		start = sc.start + pool + len("pool-")
	}
	return mask(start, sc.end)
}
