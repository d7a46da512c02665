package masking

import "strings"

var (
	connectionLabels = vocab(`connection conn stream transaction txn xid txid session sessionid fd channel cid rid
		descriptor correlation cursor seq sequence sequence-number call rpc query-id`)
	acceptedWords    = vocab(`connection-accepted accepted-connection`)
	hexSerials       = vocab(`cxid zxid`)
	sourceFiles      = vocab(`go`)
	dnsHeader        = vocab(`opcode`)
	connectionValues = vocab(`local-value server-value`)
)

// findConnectionID masks the number of a connection, a stream, a session or a transaction.
func findConnectionID(sc *scanner) match {
	s, token := sc.s, sc.token
	// PostgreSQL's session id: the start time and the pid, in hex.
	if end := skip(s, sc.end+1, digit|lowerHex); len(token) == 8 && sc.next() == '.' && end > sc.end+1 &&
		(sc.prev() == ',' && at(s, end) == ',' || endsAt(s, sc.start, "] ") && at(s, end) == ' ') && only(token, digit|lowerHex) {
		return mask(sc.start, end)
	}
	switch {
	case sc.shape == integer:
		return sc.wholeIf(sc.standsAlone() && !fits(s, sc.end, ":9") && !fits(s, sc.end, "/99/") && (sc.isNumberOf(connectionLabels) ||
			endsAt(s, sc.start, "[-") && sc.next() == ']' && is(s, sc.start-3, digit) || // MongoDB: host:27017[-62]
			endsAt(s, sc.start, ": *") && sc.word(0).id == maskWord || // nginx: pid#tid: *62
			sc.prev() == '#' && sc.word(0).id == maskWord && sc.near(9, acceptedWords) ||
			sc.prev() == ':' && sc.labelled(connectionValues) || sc.isSerialOfExchange()))
	case strings.HasPrefix(token, "0x"):
		return sc.wholeIf(sc.prev() == ':' && sc.labelled(hexSerials) ||
			len(token) >= 8 && (sc.isNumberOf(connectionLabels) || endsAt(s, sc.start, "[id: ")))
	case strings.HasPrefix(token, "conn") && only(token[4:], digit):
		return mask(sc.start+4, sc.end)
	}
	return match{}
}

// isSerialOfExchange reports whether the token is a bare "id" that numbers a DNS query, or a call in a log line.
func (sc *scanner) isSerialOfExchange() bool {
	if !sc.wordAt(0, idWords) || sc.word(0).gap&gapAssign == 0 {
		return false
	}
	return startsAt(sc.s, sc.end, " Req-ID") || sc.word(1).id == numberWord && sc.word(1).gap&(gapClose|gapBreak) == gapClose &&
		sc.wordAt(2, sourceFiles) ||
		sc.word(1).gap&gapBreak != 0 && sc.near(6, dnsHeader)
}
