package masking

import "strings"

var (
	epochLabels = vocab(`time timestamp ts at now current date deadline since until reset epoch unix created updated
		started start end iat than ms millis sec secs seconds nanos after before t heartbeat seen renewed acquired
		received sent clock`)
	// incrementWord labels the second half of a timestamp of MongoDB or of protobuf.
	incrementWord = vocab(`i inc increment nanos nsec`)
	packedTimes   = vocab(`timestamp timestamp-value ts`)
	byteUnits     = vocab(`b byte bytes`)
)

// findEpoch masks a Unix time in seconds, milliseconds, microseconds or nanoseconds, and the insides of Go's time.Time.
func findEpoch(sc *scanner) match {
	s := sc.s
	if sc.prev() == ':' && len(sc.token) > 3 && sc.wordAt(0, goTimeFields) || endsAt(s, sc.start, " m=+") {
		return mask(sc.start, max(sc.end, decimalEnd(s, sc.start)))
	}
	if sc.wordAt(0, incrementWord) && sc.word(1).id == maskWord && sc.wordAt(2, epochLabels) {
		return sc.whole()
	}
	if sc.shape == integer && len(sc.token) == 19 && sc.labelled(packedTimes) {
		return sc.whole()
	}
	if sc.shape != integer || sc.token[0] != '1' && sc.token[0] != '2' || sc.continuesNumber() {
		return match{}
	}
	end := decimalEnd(s, sc.start)
	if fits(s, sc.start, "1.9") && (startsAt(s, end, "e+09") || startsAt(s, end, "e+12")) && end-sc.start > 10 {
		return mask(sc.start, end+len("e+09"))
	}

	// From 2014 to 2036.
	n := len(sc.token)
	if n < 10 || n > 19 || n%3 != 1 || sc.token[:2] < "14" || sc.token[:2] > "20" {
		return match{}
	}
	if sc.isFixedTime() || sc.followedBy(end, byteUnits) {
		return keep(end)
	}
	unmistakable := end > sc.end || (n == 13 || n == 19) && !strings.HasSuffix(sc.token, "000") && sc.prev() != '/' &&
		sc.prev() != '@' && !sc.labelled(idWords) && !sc.labelled(ownedThings)
	// On a line of its own or under a key such as "starttime", a number that is no round size is hardly anything else.
	value := number(sc.token)
	likely := n == 10 && value%100 != 0 && value%1024 != 0 && (sc.label() == noLabel && sc.prev() != ' ' ||
		sc.word(0).gap&gapAssign != 0 && strings.Contains(s[max(0, sc.start-len(`time\": `)):sc.start], "time"))
	if second := skip(s, end+len(", "), digit); endsAt(s, sc.start, "Timestamp(") && fits(s, end, ", 9") && at(s, second) == ')' {
		return mask(sc.start, second) // MongoDB counts within the second
	}
	if unmistakable || likely || sc.labelled(epochLabels) {
		return mask(sc.start, end)
	}
	return match{}
}
