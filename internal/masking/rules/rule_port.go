package rules

import "github.com/statusquo/statusquo/internal/masking/token"

const clientEnds = `from client peer remote remote-addr remote-address local local-addr local-address laddr source src
	l by caller client-ip client-addr client-address remote-ip remoteaddr localaddr clientaddr peeraddr peer-address
	peer-addr source-address source-ip downstream serving server-handshake accepted accept incoming inbound requester
	client-host sender`

// chosenPort holds for a high port that servers listen on: a round one, or one of gRPC's.
var chosenPort = either(multipleOf(1000), between(50051, 50059))

// portRules mask the port of the client's end of a connection, and leave the server's.
var portRules = []rule{
	// read tcp 10.0.0.5:51234->10.0.0.9:5432, and the same as the server sees it
	{noise: port, certain: true, token: token.LocalPort},
	{noise: port, certain: true, token: token.HighPort, when: all{follows(`#`), leftOfToken("->", "->[", "->[::", `\u003e`, "-&gt;")}},
	// A "handshake error from" is a client's, but a "response from" is the server's.
	{noise: port, certain: true, token: token.HighPort, when: all{after(`handshake-error-from`)}},
	{noise: port, certain: true, token: token.HighPort, when: all{after(clientEnds)}, unless: all{
		leftOfToken("://"), both(chosenPort, inClause(2, `remote remoteaddr peer peeraddr`)),
		after(phrases(`response reply answer read reading received receive fetch fetching pull pulling get download
			data metrics error disconnected`, `from`))}},
	// A server's log may name the client with no word at all: user@10.0.0.5:51234, "10.0.0.5:51234 - denied".
	{noise: port, token: token.HighPort, when: all{either(leftOfToken("@", "("), left("("), right(" - "))},
		unless: all{chosenPort, near(8, `connect-to connecting-to dial http https`)}},
	{noise: port, certain: true, token: token.Integer,
		when: all{after(`source-port src-port client-port remote-port peer-port local-port sport`), is(token.IsEphemeralPort)}},

	// An Erlang process, <0.123.0>. Other dotted numbers are addresses or versions.
	{noise: processID, certain: true, token: token.Dotted, when: all{left("<"), starts("0."), right(">")}},
	{noise: keep, token: token.Dotted},
}
