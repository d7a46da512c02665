package rules

import "github.com/statusquo/statusquo/internal/masking/token"

// gaugeLabels introduce a reading that moves by itself.
const gaugeLabels = ` used usage would-use in-use current currently available free remaining queued active completed
	busy idle pending measured observed inflight in-flight waiting allocated allocate reserved consumed running
	outstanding would-be chunk rss load backlog open freed score adding ingest totaling totalling total-size
	total-connections expiring reclaimed bytes-wanted currently-has currently-at now-at delta usage-is-at usage-at
	total-vm pgtables lag borrowed leased checked-out waiters `

var (
	// aboutLimit holds in a message about a limit.
	aboutLimit = mentions(`limit limits max maximum capacity threshold allowed exceeded exceeds exceed pool timeout full
		exhausted insufficient enough low pressure watermark throttled memory space garbage quota ratelimit expiring timed`)
	// aboutAllocation holds in a message about what the user has allocated, which changes only when the user acts.
	aboutAllocation = mentions(`quota quotas resourcequota resourcequotas replicas`)

	sized = is(token.HasUnit)
	// notReading holds for a limit, a figure from a spec, and a count that goes on: "nodes are available: 2 Insufficient cpu".
	notReading = either(inKey(limits), inPath, both(ends("Gi", "Ti"), not(decimals(1))), aboutAllocation,
		both(after(phrases(`is are was were be not`, gaugeLabels)), left(": "), not(sized)),
		both(after(`is-currently`), inClause(6, limits)))
)

// gaugeRules mask a live reading in a message about a limit, and leave the limit.
var gaugeRules = []rule{
	// 1924 bytes of body are still expected
	{noise: gauge, token: token.Integer, unless: all{after(`limit`)}, when: all{before(`bytes-of-body bytes-remaining bytes-received bytes-read
		bytes-written bytes-sent bytes-transferred slow-ops slow-requests connections-now-open connection-now-open
		more-expected out-of-#-bytes bytes-left`)}},
	// unexpected EOF after 95253 bytes
	{noise: gauge, token: token.Integer,
		unless: all{mentions(limits)},
		when: all{after(`after read wrote copied transferred downloaded uploaded`), before(`b byte bytes`),
			mentions(`eof reset broken closed interrupted aborted`)}},
	// too many clients (101/100), 98 of 100 in use, exceeded: (1048999/1048576)
	{noise: gauge, token: token.Integer, when: all{right("/9", " of 9", " out of 9"), either(
		after(phrases(`many simultaneous concurrent`, `connections clients requests queries sessions open-files`)),
		before(`#-in-use of-#-in-use out-of-#-in-use`), both(atLeast(6), after(`exceeded reached full`)))},
		unless: all{aboutAllocation}},
	{noise: gauge, token: token.Integer, when: all{after(`many-parts simultaneous-queries`), left("(")}},
	// The calls that are left, and a quota that its other users move
	{noise: gauge, token: token.Integer,
		when: all{after(`remaining used reads writes deletes requests tokens`), inKey(`limit-remaining limit-used ratelimit-remaining`)}},
	{noise: gauge, token: token.Integer, when: all{near(2, `retry-quota`), before(`available`)}},
	{noise: gauge, token: token.Quantity,
		when:   all{after(`already-used using`), either(assigned, sized, after(`used`)), aboutLimit},
		unless: all{ends("Gi", "Ti")}},

	// would use 3.23 GiB, idleConnections=4, qs: 74, 120 MB free
	{noise: gauge, token: token.Quantity, when: all{after(gaugeLabels), aboutLimit}, unless: all{notReading}},
	{noise: gauge, token: token.Quantity, unless: all{notReading}, when: all{assigned, either(
		after(`pool-size queue-size queue-length queue-depth inst qs qu aw in-pipe out-pipe local-cpu sync-ops async-ops conn-sec`),
		both(after(`in`), opensClause),
		both(after(`connections conns threads tasks requests operations items count size bytes cursors transactions sessions
			workers jobs messages memory space rate value`), inKey(gaugeLabels))), aboutLimit}},
	{noise: gauge, token: token.Quantity, unless: all{both(notReading, not(after(`only`))), aboutAllocation},
		when: all{either(sized, both(atLeast(4), right(" in use"))),
			before(`used in-use free available remaining left active idle queued pending`), aboutLimit}},
	// A size given twice, a reading's share, and a usage that is named further back
	{noise: gauge, token: token.Quantity, unless: all{notReading}, when: all{sized, either(is(isTwoSizes),
		both(ends("%"), either(both(left("[", "("), follows(`<n>`)), both(after(`at`), inClause(7, `usage utilization utilisation`)))),
		both(left("="), decimals(2), ends("B"), not(inKey(settings+`capacity`)))), aboutLimit}},
	// The speed of a transfer, and a figure with more decimals than anybody configures
	{noise: gauge, token: token.Quantity,
		when: all{right("/s"), sized, decimals(1), either(unlabelled, left("(", "| ", "at "))}, unless: all{near(4, limits)}},
	{noise: gauge, token: token.Quantity, when: all{left("="), decimals(8)}, unless: all{inKey(limits), after(rejectedInput)}},
}

func isTwoSizes(s string) bool { return token.At(s, token.Skip(s, 0, token.Digit)) == '/' }
