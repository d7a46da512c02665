package masking

import "strings"

var (
	processLabels = vocab(`pid ppid pgid tid ospid process goroutine thread lwp spid backend-pid child subprocess
		nid proc thread-handle`)
	threadLabels = vocab(`thread goroutine`)
	// killedWords follow the pid in a shell's report.
	killedWords = vocab(`killed segmentation-fault aborted terminated bus-error illegal-instruction`)
	// workerLabels introduce a pid if one of endedWords follows it.
	workerLabels = vocab(`worker task command job plugin`)
	endedWords   = vocab(`exited died panicked killed terminated was-killed was-cancelled`)
	serialNumber = vocab(`serial-number`)
	logLevels    = vocab(`trace debug info notice note warn warning error err crit fatal emerg alert system log`)
	// notALabel words before "process" or "stream" make it a verb, and limit words make the number a setting.
	notALabel = vocab(`to cannot not t can could max maximum min minimum per limit`)

	countedThings = vocab(`of items records bytes times seconds rows`)
)

// findMarkedProcessID masks the id of a process or a thread that a runtime marks with punctuation of its own.
func findMarkedProcessID(sc *scanner) match {
	s := sc.s
	if sc.prev() == '<' && fits(s, sc.start, "0.9") { // an Erlang process or reference: <0.123.0>
		end := sc.end
		for fits(s, end, ".9") && end-sc.start < 48 {
			end = skip(s, end+1, digit)
		}
		if at(s, end) == '>' && (strings.Count(s[sc.start:end], ".") >= 2 || endsAt(s, sc.start, "#Port<")) {
			return mask(sc.start, end)
		}
	}
	if !sc.standsAlone() {
		return match{}
	}
	if end := skip(s, sc.end+1, digit); fits(s, sc.end, "#9") && at(s, end) == ':' { // nginx: pid#tid
		return mask(sc.start, end)
	}
	return sc.wholeIf(len(sc.token) >= 12 && startsAt(s, sc.end, ":error:") || // OpenSSL
		endsAt(s, sc.start, " m=") && sc.word(1).id == maskWord || // a crash of Go
		endsAt(s, sc.start, "(node:") || endsAt(s, sc.start, "[T#") || // Node.js, Elasticsearch
		endsAt(s, sc.start, "' (") && startsAt(s, sc.end, ") panicked") || // Rust
		endsAt(s, sc.start, "==") && startsAt(s, sc.end, "==") || // sanitizers
		len(sc.token) >= 7 && fits(s, sc.start-2, "9#") && sc.next() == ']') // the incarnation of an Akka actor
}

// findLabelledProcessID masks the id of a process, a goroutine or a thread that the words around it name as one.
func findLabelledProcessID(sc *scanner) match {
	return sc.rememberedIf(sc.standsAlone() && (sc.isNumberOf(processLabels) && (sc.token != "1" || sc.labelled(threadLabels)) ||
		len(sc.token) >= 4 && sc.followedBy(sc.end, endedWords) && sc.isNumberOf(workerLabels) ||
		sc.labelled(serialNumber) && sc.word(2).id == maskWord || // the second half of an Oracle session's id
		len(sc.token) > 1 && sc.word(0).gap&gapAssign != 0 && sc.word(0).id == numberWord &&
			sc.followedBy(sc.end, killedWords))) // "line 5: 1234 Killed"
}

// findProcessIDInLogPrefix masks a pid or a thread's number at the head of a log line.
func findProcessIDInLogPrefix(sc *scanner) match {
	if !sc.standsAlone() || !sc.isInLogPrefix() {
		return match{}
	}
	if sc.prev() == ' ' { // klog pads the pid to a fixed width
		return mask(skipBack(sc.s, sc.start, space)+1, sc.end)
	}
	return sc.whole()
}

// isNumberOf reports whether the token is the number of a thing in v: "process 12", "pid=12", "Thread ID: 12".
func (sc *scanner) isNumberOf(v *vocabulary) bool {
	n := sc.label()
	if sc.wordAt(n, idWords) && sc.qualified(n, v) {
		return true
	}
	// In "error on stream: 404" a colon and a space start the next clause of a wrapped error.
	if g := sc.word(0).gap; g&^gapJoin == gapAssign|gapSpace && at(sc.s, sc.start-2) == ':' && !sc.labelled(abbreviatedIDs) {
		return false
	}
	return n == 0 && sc.wordAt(n, v) && !sc.qualified(n, notALabel) && !sc.followedBy(sc.end, countedThings) &&
		(len(sc.token) > 2 || !sc.followedBy(sc.end, resourceStates))
}

var abbreviatedIDs = vocab(`pid ppid pgid tid spid ospid xid txid fd conn txn cid rid`)

func (sc *scanner) isInLogPrefix() bool {
	s := sc.s
	if sc.prev() == '[' && sc.next() == ']' {
		// "sshd[812]:" is syslog's only after a time: "spec.ports[1]:" is a field.
		return sc.afterTime(0) || sc.afterTime(1) ||
			(skipOne(s, sc.end+1, ":", " :") > sc.end+1 && len(sc.token) > 1 || len(sc.token) > 3 && is(s, sc.start-2, lower) ||
				len(sc.token) >= 12) &&
				(sc.afterTime(2) || sc.afterTime(3)) ||
			at(s, sc.end+1) == ':' && len(sc.token) >= 3 && is(s, sc.start-2, letter) &&
				at(s, skipBack(s, sc.start-1, inToken)-1) != '.' ||
			endsAt(s, sc.start, "][") && sc.wordAt(0, logLevels)
	}
	if time := skipOne(s, sc.end, " ", "|", ":M ", ":C ", ":S ", ":X "); time > sc.end &&
		startsAt(s, time, timeMask) { // before the time, as Redis has it
		return !isHTTPStatus(number(sc.token)) && (sc.label() == noLabel || sc.next() == '|' && sc.word(0).id == unknownWord)
	}
	if startsAt(s, sc.end, " --- ") && sc.afterTime(1) && sc.wordAt(0, logLevels) { // Spring
		return true
	}
	if !sc.afterTime(0) {
		return false
	}
	if endsAt(s, sc.start, "[ ") && startsAt(s, sc.end, " ]") ||
		endsAt(s, sc.start, " #") && (sc.next() == ']' || fits(s, sc.end, ":x")) { // Ruby
		return true
	}
	if endsAt(s, sc.start, ",,") { // PostgreSQL's csvlog
		return sc.next() == ','
	}
	// klog goes on with file.go:line, and others with the level.
	file := skip(s, sc.end+1, inToken)
	return sc.next() == ' ' && sc.word(0).gap == gapSpace &&
		(skipOne(s, file, ".go:", ".cc:", ".c:", ".cpp:", ".h:") > file || sc.followedBy(sc.end, logLevels))
}

func isHTTPStatus(n int64) bool { return n == 200 || n >= 400 && n < 432 || n >= 500 && n < 512 }

// afterTime reports whether the nth word before the token is a masked timestamp.
func (sc *scanner) afterTime(n int) bool { return sc.word(n).isTime }
