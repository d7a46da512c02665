package masking

import "strings"

// firstEphemeralPort is where Linux starts to pick ports for the client's end of a connection.
const firstEphemeralPort = 32768

// maxAddressLen leaves room for an IPv6 address in brackets.
const maxAddressLen = 48

var (
	clientEnds = vocab(`from client peer remote remote-addr remote-address local local-addr local-address laddr
		source src l by caller client-ip client-addr client-address remote-ip remoteaddr localaddr clientaddr peeraddr
		peer-address peer-addr source-address source-ip downstream serving server-handshake accepted accept incoming
		inbound requester client-host sender`)
	serverReplies = vocab(`response reply answer read reading received receive fetch fetching pull pulling get
		download data metrics error disconnected`)
	// eitherEnds name the server when a client speaks.
	eitherEnds  = vocab(`remote remoteaddr peer peeraddr`)
	dialWords   = vocab(`connect-to connecting-to dial`)
	clientPorts = vocab(`source-port src-port client-port remote-port peer-port local-port sport`)
)

// findEphemeralPort masks the port of the client's end of a connection, and leaves the server's.
func findEphemeralPort(sc *scanner) match {
	s, port := sc.s, number(sc.token)
	if len(sc.token) > 5 || port > 65535 {
		return match{}
	}
	if sc.prev() != ':' || at(s, sc.start-2) == '"' || endsAt(s, sc.start, "ort:") {
		if port < firstEphemeralPort {
			return match{}
		}
		if sc.labelled(clientPorts) {
			return sc.rememberedIf(true)
		}
		// "from 10.0.0.5 port 51234", "('10.0.0.5', 51234)", "10.0.0.5(51234)"
		for _, sep := range [...]string{" port ", "', ", "(", "#"} {
			if host := ipStart(s, sc.start-len(sep)); endsAt(s, sc.start, sep) && host >= 0 {
				return sc.wholeIf(sep[0] == '(' || sc.isClientEnd(host))
			}
		}
		return match{}
	}

	// In local->remote the client's end is on the left, unless the message comes from the server.
	if arrow := skipOne(s, sc.end, "->", " -> ", " --> ", "-->", `-\u003e`, "-&gt;", `-\\u003e`, " => ", " <-> "); arrow > sc.end {
		other := portAfter(s, arrow)
		sc.readEnd = max(sc.readEnd, min(len(s), arrow+maxAddressLen))
		return sc.wholeIf(port >= firstEphemeralPort || 0 < other && other < firstEphemeralPort && s[sc.end] == '-')
	}
	host := ipStart(s, sc.start-1)
	if port < firstEphemeralPort || host < 0 {
		return match{}
	}
	for _, arrow := range [...]string{"->", `-\u003e`, "-&gt;"} {
		if endsAt(s, host, arrow) {
			return sc.wholeIf(is(s, host-len(arrow)-1, digit) && sc.floor != host-len(arrow))
		}
	}
	// An address alone in brackets, or at their end, notes who was calling.
	if sc.next() == ')' && at(s, host-1) == '(' || sc.next() == ']' && endsAt(s, host, " ") && s[host] == '[' {
		return sc.wholeIf(!isChosenPort(port) && !sc.near(8, dialWords))
	}
	return sc.rememberedIf(at(s, host-1) == '@' && !strings.Contains(s[max(0, host-64):host], "://") || sc.isClientEnd(host))
}

// isChosenPort reports whether a high port is one that servers listen on: a round one, or one of gRPC's.
func isChosenPort(port int64) bool { return port%1000 == 0 || port >= 50051 && port <= 50059 }

// isClientEnd reports whether the words before the address at host say that it is the client's.
func (sc *scanner) isClientEnd(host int) bool {
	sc.lookFrom(host)
	defer sc.lookFrom(sc.start)
	// A "response from" is the server's, but a "handshake error from" is a client's.
	fromServer := sc.labelled(fromWord) && sc.qualified(sc.label(), serverReplies) && !sc.wordAt(sc.label()+2, handshakeWord)
	if endsAt(sc.s, host, "://") || fromServer {
		return false
	}
	if sc.inClause(2, eitherEnds) && isChosenPort(number(sc.token)) {
		return false
	}
	// A server's log may name the client with no word at all: "10.0.0.5:51234 - denied".
	return sc.labelled(clientEnds) || startsAt(sc.s, sc.end, " - ") && !isChosenPort(number(sc.token)) && !sc.near(3, dialWords)
}

var (
	fromWord      = vocab(`from`)
	handshakeWord = vocab(`handshake`)
)

// ipStart returns the start of the IPv4 address, bracketed IPv6 address or "localhost" that ends at end, or -1.
func ipStart(s string, end int) int {
	if end <= 0 {
		return -1
	}
	if endsAt(s, end, "localhost") {
		return end - len("localhost")
	}
	if s[end-1] == ']' {
		from := max(0, end-maxAddressLen)
		if i := strings.LastIndexByte(s[from:end], '['); i >= 0 && at(s, skip(s, from+i+1, hexDigit)) == ':' {
			return from + i
		}
		return -1
	}
	for octet := 1; ; octet++ {
		start := skipBack(s, end, digit)
		if start == end || octet < 4 && at(s, start-1) != '.' {
			return -1
		}
		if octet == 4 {
			return start
		}
		end = start - 1
	}
}

// portAfter returns the port of the address that starts at i, or 0.
func portAfter(s string, i int) int64 {
	if at(s, i) == '[' {
		i += max(0, strings.IndexByte(s[i:min(len(s), i+maxAddressLen)], ']'))
	}
	colon := strings.IndexByte(s[i:min(len(s), i+maxAddressLen)], ':')
	if colon < 0 {
		return 0
	}
	return number(s[i+colon+1 : skip(s, i+colon+1, digit)])
}

// findPortWithSerial masks the end of Kafka's name for a connection: server:port-client:port-serial.
func findPortWithSerial(sc *scanner) match {
	return sc.wholeIf(fits(sc.token, 0, "99999-9") && only(sc.token, digit|joiner) && at(sc.s, ipStart(sc.s, sc.start-1)-1) == '-')
}
