package cleanerr

import "strings"

// firstEphemeralPort is where Linux starts to pick ports for the client's end of a connection.
const firstEphemeralPort = 32768

var (
	clientEnds = vocab(`from client peer remote remote-addr remote-address local local-addr local-address laddr source src
		l by caller client-ip client-addr client-address remote-ip remoteaddr localaddr clientaddr peeraddr peer-address
 peer-addr source-address source-ip downstream`)
	serverReplies = vocab(`response reply answer read reading received receive fetch fetching pull pulling get
		download data metrics error disconnected`)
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
			return sc.whole()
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
	// An address alone in brackets, or at their end, notes who was calling. gRPC servers listen near 50051.
	if (sc.next() == ')' && at(s, host-1) == '(' || sc.next() == ']' && endsAt(s, host, " ") && s[host] == '[') && port/100 != 500 {
		return sc.whole()
	}
	return sc.wholeIf(at(s, host-1) == '@' && !strings.Contains(s[max(0, host-64):host], "://") || sc.isClientEnd(host))
}

// isClientEnd reports whether the words before the address at host say that it is the client's.
func (sc *scanner) isClientEnd(host int) bool {
	sc.lookFrom(host)
	defer sc.lookFrom(sc.start)
	// A "response from" is the server's, but a "handshake error from" is a client's.
	fromServer := sc.labelled(fromWord) && sc.qualified(sc.label(), serverReplies) && !sc.wordAt(sc.label()+2, handshakeWord)
	return !endsAt(sc.s, host, "://") && sc.labelled(clientEnds) && !fromServer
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
		from := max(0, end-48)
		if i := strings.LastIndexByte(s[from:end], '['); i >= 0 && strings.Contains(s[from+i:end], ":") {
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
		i += max(0, strings.IndexByte(s[i:min(len(s), i+48)], ']'))
	}
	colon := strings.IndexByte(s[i:min(len(s), i+48)], ':')
	if colon < 0 {
		return 0
	}
	return number(s[i+colon+1 : skip(s, i+colon+1, digit)])
}
