package rules

import "github.com/statusquo/statusquo/internal/masking/token"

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
	{noise: processID, certain: true, token: token.Pair,
		when: all{right(": "), starts("9#", "99#", "999#", "9999#", "99999#", "999999#", "9999999#")}},
	// The header of a log line pads the pid to a fixed width.
	{noise: processID, certain: true, token: token.PaddedInteger, when: all{afterTime, right(" "), either(inSourceLine, before(logLevels))}},

	// Process 1 is always the same one.
	{noise: processID, certain: true, token: token.Integer,
		when: all{numberOf(processes)}, unless: all{both(between(1, 1), not(inKey(`thread goroutine`)))}},
	// worker 43043 exited, "line 5: 1234 Killed"
	{noise: processID, token: token.Integer,
		when: all{after(`worker task command job plugin`), atLeast(4), before(`exited died panicked killed terminated was-killed was-cancelled`)}},
	{noise: processID, certain: true, token: token.Integer,
		when: all{after(`line-#`), before(`killed segmentation-fault aborted terminated bus-error illegal-instruction`)}},
	// <time> sshd[812]:, and [INFO][945]
	{noise: processID, certain: true, token: token.Integer, when: all{left("["), right("]"), either(
		near(2, `<time>`), both(right("]:", "] :"), atLeast(2), near(4, `<time>`)),
		both(right("]:"), atLeast(3), followsProgram), both(left("]["), follows(logLevels)))}},
	// "<time> #94]", "<time> [ 812 ]", "<time>,,,812," and "<time> ERROR 244 ---"
	{noise: processID, certain: true, token: token.Integer, when: all{afterTime, left(" #", "[ ", ",,"), right("]", " ]", ",", ":")}},
	{noise: processID, certain: true, token: token.Integer, when: all{follows(phrases(`<time>`, logLevels)), right(" --- ")}},
	// 14:C <time>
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
	{noise: connectionID, token: token.Integer,
		when: all{after(`id`), assigned, either(follows(`go-#-id`), near(6, `opcode`), before(`req-id`))}},

	{noise: processID, certain: true, token: token.Hex, when: all{numberOf(processes)}},
	{noise: connectionID, certain: true, token: token.Hex,
		when: all{either(after(`cxid zxid`), both(atLeast(8), either(numberOf(connections), left("[id: "))))}},

	// A thread's handle before ":error:" or after the time, and a pid with the number of a line: [812-3]
	{noise: processID, certain: true, token: token.Name, when: all{right(":error:"), length(12, 16)}},
	{noise: processID, certain: true, token: token.Name, when: all{afterTime, length(12, 12), starts("7f", "7e", "ffff"), is(token.IsHex)}},
	{noise: processID, certain: true, token: token.Name, when: all{afterTime, left("["), right("]"), only(token.Digit | token.Joiner)}},
	{noise: processID, token: token.Name, when: all{after(idOf(`process thread stream`)), is(token.IsGenerated)}},
	// A session, as its start time and its pid in hex
	{noise: connectionID, certain: true, token: token.DottedName,
		when: all{follows(`<id>`), length(10, 14), left(",", "] "), right(",", " "), is(isHexPair)}},

	// conn12, hs_err_pid12844, pool-3-thread-7, (Executor-61)
	{noise: connectionID, certain: true, token: token.EndNumber, when: all{afterPart(`conn`), starts("conn9")}},
	{noise: processID, certain: true, token: token.EndNumber, when: all{afterPart(`pid spid`), left("d"), atLeast(2)}},
	{noise: processID, certain: true, token: token.From("pool-"), when: all{starts("pool-9-thread-", "pool-99-thread-", "pool-999-thread-")}},
	{noise: processID, certain: true, token: token.EndNumber, when: all{left("thread-", "Thread-", "'Task-")}},
	// A thread's name in a log line, or in quotes. A small number may be a replica's ordinal.
	{noise: processID, token: token.EndNumber, when: all{right(")", "]"), left("-"), either(namesPool, leftOfToken(" --- ["))},
		unless: all{tokenHoldsUUID}},
	{noise: processID, token: token.EndNumber, unless: all{tokenHoldsUUID},
		when: all{follows(phrases(`<time>`, logLevels)), leftOfToken("["), left("-"), right("]"), either(atLeast(3), starts("qtp"))}},
	{noise: processID, token: token.EndNumber, when: all{after(`thread`), leftOfToken(`"`, "'", "["), left("-")}, unless: all{tokenHoldsUUID}},
}

// followsProgram holds in "sshd[812]", and not for the index of a field: "spec.ports[100]".
var followsProgram = both(not(leftOfKey(".")), check(func(t *token.Text) bool { return token.Is(t.S, t.Value.Start-2, token.Letter) }))

// isHexPair reports whether s, which has ten bytes or more, is eight hex digits, a dot and more hex digits.
func isHexPair(s string) bool { return s[8] == '.' && token.IsHex(s[:8]) && token.IsHex(s[9:]) }

var poolWords = token.NewSet(`thread exec executor epoll nio eventloop elastic parallel dispatcher fork-join-pool common-pool async-handler`)

// namesPool holds for the name of a pooled thread.
var namesPool = check(func(t *token.Text) bool { return t.InToken(poolWords) })
