package rules

import "github.com/statusquo/statusquo/internal/masking/token"

// code holds for a number that is a code or a flag.
var code = after(`code error errno status hresult result flags flag mask magic mode type value serial serial-number id
	key features offset size lsn zxid wwn`)

// afterClass holds after the name of a Java class and one mark. A class has a capital; repo@1a2b3c4 is a commit.
var afterClass = check(func(t *token.Text) bool {
	mark := t.Value.Start - 1
	name := token.SkipBack(t.S, mark, token.Alnum)
	return token.Holds(t.S[name:mark], token.Upper) || token.EndsWith(t.S, name, "$") || token.Fits(t.S, name, "0x") ||
		token.EndsWith(t.S, mark, ">", ";", "]")
})

// pointerRules mask addresses and identity hashes, and leave codes and flags of the same shape.
var pointerRules = []rule{
	{noise: pointer, certain: true, token: token.Hex, when: all{either(is(token.IsHeapAddress), both(is(token.IsAddress), not(code)))}},
	// (*T)(0x4a2f10), module @0x5eaf170
	{noise: pointer, certain: true, token: token.Hex, when: all{left(")(", "@"), atLeast(len("0x10000"))}, unless: all{starts("0x8999")}},
	// object at 0x10a2f40. Windows codes start with 8 or c0.
	{noise: pointer, certain: true, token: token.Hex, unless: all{both(length(10, 10), starts("0x8", "0xc0", "0xC0"))},
		when: all{after(`at addr address pointer ptr pc sp fp lr ip rip rsp this object instance handle`), length(8, 10)}},
	// Offsets and arguments in a stack trace
	{noise: pointer, certain: true, token: token.Hex, when: all{either(left("+"), right(" + 0x", "?,", "?)", "?}"),
		both(length(8, 10), right(",", ")", "}"), mentions(`goroutine`)))}},

	// com.acme.Job@c76f1ead, ordersFactory#4d4ef564:0, hashCode=96026b9d
	{noise: pointer, certain: true, token: token.Name, when: all{either(left("@"), both(left("#"), right(":"))), length(5, 10), afterClass, is(token.IsHex)},
		unless: all{hasExtension, right(".9")}},
	{noise: pointer, certain: true, token: token.Name, when: all{follows(`hash-code hashcode identity-hash`), length(6, 10), is(token.IsHex)}},
	// An address without its 0x, and one of Go's printed with %d
	{noise: pointer, certain: true, token: token.Name, when: all{length(16, 16), starts("0000"), is(token.IsHeapAddress)}, unless: all{code}},
	{noise: pointer, token: token.Name, when: all{length(12, 12), between(0xc000000000, 0xc003ffffff)}, unless: all{left(":"), after(idWords + ownedThings)}},

	// The JVM numbers the classes that it makes at run time.
	{noise: pointer, certain: true, token: token.Pair, when: all{left("Lambda$")}},
	{noise: pointer, certain: true, token: token.Integer, when: all{left("Lambda$")}},
	{noise: pointer, certain: true, token: token.EndNumber, when: all{left("$Proxy")}},
}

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
		after(phrases(`response reply answer read reading received receive fetch fetching pull pulling get download data metrics error disconnected`, `from`))}},
	// A server's log may name the client with no word at all: user@10.0.0.5:51234, "10.0.0.5:51234 - denied".
	{noise: port, token: token.HighPort, when: all{either(leftOfToken("@", "("), left("("), right(" - "))},
		unless: all{chosenPort, near(8, `connect-to connecting-to dial http https`)}},
	{noise: port, certain: true, token: token.Integer,
		when: all{after(`source-port src-port client-port remote-port peer-port local-port sport`), is(token.IsEphemeralPort)}},

	// An Erlang process, <0.123.0>. Other dotted numbers are addresses or versions.
	{noise: processID, certain: true, token: token.Dotted, when: all{left("<"), starts("0."), right(">")}},
	{noise: keep, token: token.Dotted},
}

const versionLabels = ` resource-version resourceversion resource-version-in-precondition rv at-term logterm seq-no
	resource-version-in-the-precondition resource-version-in-record resource-version-in-object-meta `

// versionRules mask a resourceVersion, and other positions that grow with every write.
var versionRules = []rule{
	// while locking tuple (17,39)
	{noise: version, token: token.Pair, when: all{left("tuple (")}},
	{noise: version, token: token.Integer, when: all{after(versionLabels)}, unless: all{zero}},
	// too old resource version: 31374 (62822)
	{noise: version, token: token.Integer, when: all{either(left("("), after(`current index`)), near(2, `<version>`)}},
	{noise: version, token: token.Integer, when: all{after(`revision rev raft-index commit-index applied-index
		log-index modify-index zxid lsn start-ts commit-ts read-ts update-ts last-committed seqno`), atLeast(5)}},
	// Nobody numbers releases in the millions, unless by date.
	{noise: version, token: token.Integer, when: all{after(`version`), assigned, either(length(7, 9), near(2, `<uuid>`), left("}, version: ")), mentions(`resource uid`)},
		unless: all{is(token.IsDate)}},
}

const (
	processes   = ` pid ppid pgid tid ospid process goroutine thread lwp spid child subprocess nid proc thread-handle `
	connections = ` connection conn stream transaction txn xid txid session sessionid fd descriptor correlation `
	logLevels   = ` trace debug info notice note warn warning error err crit fatal emerg alert system log `
)

// numberOf holds for the number of one of things: "process 12", "pid=12", "Thread ID: 12".
func numberOf(things string) context {
	return either(after(idOf(things)), both(follows(things), after(things), not(either(
		// In "error on stream: 404", a colon and a space start the next clause of a wrapped error.
		both(left(": "), not(after(`pid ppid pgid tid spid ospid xid txid fd conn txn cid rid`))),
		// "failed to process 12 items", "max connection 100"
		follows(phrases(`to cannot not t can could max maximum min minimum per limit`, things)),
		before(`of items records bytes times seconds rows`),
		both(length(1, 2), before(resourceStates))))))
}

// inSourceLine holds before the file and line in a log header.
var inSourceLine = check(func(t *token.Text) bool {
	return token.StartsWith(t.S, token.Skip(t.S, t.Value.End+1, token.InName), ".go:", ".cc:", ".c:", ".cpp:", ".h:")
})

var afterTime = follows(`<time>`)

// processRules mask the numbers of processes, threads and connections.
var processRules = []rule{
	// 881#881:
	{noise: processID, certain: true, token: token.Pair, when: all{right(": "), starts("9#", "99#", "999#", "9999#", "99999#", "999999#", "9999999#")}},
	// The header of a log line pads the pid to a fixed width.
	{noise: processID, certain: true, token: token.PaddedInteger, when: all{afterTime, right(" "), either(inSourceLine, before(logLevels))}},

	// Process 1 is always the same one.
	{noise: processID, certain: true, token: token.Integer, when: all{numberOf(processes)}, unless: all{both(between(1, 1), not(inKey(`thread goroutine`)))}},
	// worker 43043 exited, "line 5: 1234 Killed"
	{noise: processID, token: token.Integer, when: all{after(`worker task command job plugin`), atLeast(4), before(`exited died panicked killed terminated was-killed was-cancelled`)}},
	{noise: processID, certain: true, token: token.Integer, when: all{after(`line-#`), before(`killed segmentation-fault aborted terminated bus-error illegal-instruction`)}},
	// In a log line: "<time> sshd[812]:", "<time> [INFO][945]", "<time> #94]", "<time> ERROR 244 ---", "14:C <time>"
	{noise: processID, certain: true, token: token.Integer, when: all{either(left("["), both(afterTime, left("[ "))), right("]", " ]"),
		either(near(2, `<time>`), both(right("]:", "] :"), atLeast(2), near(4, `<time>`)), both(right("]:"), atLeast(3), followsProgram), both(left("]["), follows(logLevels)))}},
	{noise: processID, certain: true, token: token.Integer, when: all{either(left(" #"), both(left(",,"), right(",")), both(follows(logLevels), right(" --- "))), near(2, `<time>`)}},
	{noise: processID, certain: true, token: token.Integer, when: all{right(":M ", ":C ", ":S "), unlabelled}},
	// Runtimes mark a pid or a thread with punctuation: (node:89), ==812==, 1402…:error:, 'main' (812) panicked
	{noise: processID, certain: true, token: token.Integer, when: all{either(left("(node:", "[T#"), both(left("=="), right("==")),
		right(") panicked"), both(left(" m="), near(2, `<pointer>`)), after(`<id>-serial-number`))}},

	{noise: connectionID, certain: true, token: token.Integer, when: all{numberOf(connections)}, unless: all{right(":9", "/99/")}},
	// These numbers may also name a thing, or count up as work is done.
	{noise: connectionID, token: token.Integer, when: all{numberOf(`channel cid rid cursor seq sequence sequence-number call rpc`)},
		unless: all{right(":9", "/99/")}},
	// host:27017[-62], "881#881: *62", localValue:12
	{noise: connectionID, certain: true, token: token.Integer, when: all{either(left("9[-"), both(left(": *"), follows(`<id>`)),
		after(`local-value server-value query-id`), both(left("#"), near(9, `connection-accepted accepted-connection`)))}},
	// A bare "id" that numbers a DNS query, or a call in a log line
	{noise: connectionID, token: token.Integer, when: all{after(`id`), assigned, either(follows(`go-#-id`), near(6, `opcode`), before(`req-id`))}},

	{noise: processID, certain: true, token: token.Hex, when: all{numberOf(processes)}},
	{noise: connectionID, certain: true, token: token.Hex, when: all{either(after(`cxid zxid`), both(atLeast(8), either(numberOf(connections), left("[id: "))))}},

	// A thread's handle after the time or before ":error:", a pid with a line's number, and a session as start.pid
	{noise: processID, certain: true, token: token.Name, when: all{either(both(right(":error:"), length(12, 16)),
		both(afterTime, either(both(length(12, 12), starts("7f", "7e", "ffff"), is(token.IsHex)), both(left("["), right("]"), only(token.Digit|token.Joiner)))))}},
	{noise: processID, token: token.Name, when: all{after(idOf(`process thread stream`)), is(token.IsGenerated)}},
	{noise: connectionID, certain: true, token: token.DottedName, when: all{follows(`<id>`), length(10, 14), left(",", "] "), right(",", " "), is(isHexPair)}},

	// conn12, hs_err_pid12844, pool-3-thread-7, (Executor-61)
	{noise: connectionID, certain: true, token: token.EndNumber, when: all{afterPart(`conn`), starts("conn9")}},
	{noise: processID, certain: true, token: token.EndNumber, when: all{afterPart(`pid spid`), left("d"), atLeast(2)}},
	{noise: processID, certain: true, token: token.From("pool-"), when: all{starts("pool-9-thread-", "pool-99-thread-", "pool-999-thread-")}},
	{noise: processID, certain: true, token: token.EndNumber, when: all{left("thread-", "Thread-", "'Task-")}},
	{noise: processID, token: token.EndNumber, when: all{left("-"), either(
		both(right(")", "]"), either(namesPool, leftOfToken(" --- ["), both(leftOfToken("["), follows(phrases(`<time>`, logLevels)), either(atLeast(3), starts("qtp"))))),
		both(after(`thread`), leftOfToken(`"`, "'", "[")))},
		unless: all{tokenHoldsUUID}},
}

// followsProgram holds in "sshd[812]", and not for the index of a field: "spec.ports[100]".
var followsProgram = check(func(t *token.Text) bool {
	return token.Is(t.S, t.Value.Start-2, token.Letter) && token.At(t.S, token.SkipBack(t.S, t.Value.Start-1, token.InName)-1) != '.'
})

func isHexPair(s string) bool { return s[8] == '.' && token.IsHex(s[:8]) && token.IsHex(s[9:]) }

var poolWords = token.NewSet(`thread exec executor epoll nio eventloop elastic parallel dispatcher fork-join-pool common-pool async-handler`)

// namesPool holds for the name of a pooled thread.
var namesPool = check(func(t *token.Text) bool { return t.InToken(poolWords) })
