package rules

import (
	"strings"
	"time"

	"github.com/statusquo/statusquo/internal/masking/token"
)

const (
	// measuredLabels introduce a time that was measured or that counts down to the next try, however round it is.
	measuredLabels = `took taken elapsed elapsed-time waited waited-for spent latency rtt uptime ago expired-by
		difference drift age ran-for lasted retry-after retry-in retrying-in retrying-after retried-in again-in
		again-after try-in attempt-in reset-in resets-in reset-after available-in requeue-after requeuing-after
		requeueing-after requeue-in reconnecting-in restarting-in backoff back-off backing-off backing-off-for backoff-for
		before-retry retry-delay please-wait sleeping sleeping-for wait-time next-retry throttled-for cooldown blocked-for
		unblocked-in unlocked-in refresh-in retry-within sleep-for paused-for pausing-for next-try next-attempt next-run-in
		rescheduled-in rescheduling-in requeued-after requeuing-in requeueing-in reconnect-in in-up-to completed-in
		finished-in failed-in done-in round-trip running-for stuck-for pending-for idle-for inactive-for held-for
		unavailable-for down-for delayed-by delaying-for off-by complete-after completed-after finished-after
		succeeded-after since-start time-since <n>-over attempt-<n>-after`
	measuredSuffixes = `ago elapsed old has-passed have-passed has-elapsed since before-retrying before-trying
		before-retry before-making until in-the-future in-the-past earlier later passed done before-next
		before-the-next before-reconnecting`

	// vagueLabels introduce a time that may be measured or configured. People configure round ones.
	vagueLabels = `after for in duration time delay wait waiting by total since idle delta offset skew over`

	// settings introduce a time that was configured.
	settings = ` timeout timeouts deadline limit threshold interval period window ttl max maximum min minimum within
		every than least most allowed exceeded exceeds configured default grace lifetime validity per expected requested
		not-finished-in not-completed-in not-done-in not-complete-after `

	// bareLabels introduce a measured time whose unit is understood or in the key.
	bareLabels = ` retry-after elapsed elapsed-time took latency rtt backoff retry-delay reset-after uptime age
		service-time response-time time-taken round-trip-time time-spent query-time lock-time x-runtime retry-in retrying-in `
	smallUnits = ` ns nsec nano nanos nanoseconds us usec micros microseconds ms msec millis milliseconds `
	keyUnits   = smallUnits + `s sec secs seconds in-ms in-millis in-milliseconds in-sec in-seconds`
)

func span(test func(token.Span) bool) context {
	return is(func(v string) bool { return test(token.ParseSpan(v)) })
}

// precise holds for a duration with at least n decimals, not counting zeros at the end.
func precise(n int) context { return span(func(d token.Span) bool { return d.Decimals >= n }) }

var (
	round = span(token.Span.IsRound)
	zero  = between(0, 0)
	// subSecond holds for 317ms, and unusual for a figure that nobody would choose: 66968ms or 4m13s.
	subSecond = span(func(d token.Span) bool { return d.Unit < time.Second && d.Whole < time.Second })
	unusual   = span(func(d token.Span) bool {
		tooExact := d.Unit < time.Second && (d.Unit == time.Nanosecond || d.Decimals > 0 || d.Whole > time.Second)
		return !d.IsRound() && (d.Parts > 1 || tooExact)
	})
	timedOut = near(6, `timeout timed timedout deadline giving gave`)
	setting  = either(after(settings), both(inKey(settings), not(after(`after exceeded-by`))))
)

// inWatchURL holds in the query of a Kubernetes watch, whose timeout client-go picks at random.
var inWatchURL = check(func(t *token.Text) bool {
	rest := t.S[t.Value.End:min(len(t.S), t.Value.End+48)]
	return token.StartsWith(rest, 0, "&", `\u0026`) && strings.Contains(rest, "watch=")
})

// durationRules mask a time that was measured or that counts down, and leave one that was configured.
var durationRules = []rule{
	{noise: keep, token: token.Duration, when: all{after(rejectedInput)}},
	{noise: duration, certain: true, token: token.Duration, when: all{left("timeout="), inWatchURL}},
	// How far something is behind, or has to go, is progress.
	{noise: duration, token: token.Duration, unless: all{setting}, when: all{either(
		after(`lag behind behind-by ahead-by eta remaining left expires-in expire-in`), before(`remaining left behind ahead late overdue to-go`))}},
	// 30.0012s, and "took 1.2s > 1s"
	{noise: duration, certain: true, token: token.Duration, when: all{either(precise(3), right(" > "))}},
	// timeout of 30s, and an interval that is given as the time of the next try
	{noise: keep, token: token.Duration, when: all{either(setting, both(after(`next-try-in next-run-in`), ends("m0s")))}},
	{noise: duration, certain: true, token: token.Duration,
		when: all{either(precise(2), after(measuredLabels+` exceeded-by`), before(measuredSuffixes))}},
	// after 317 ms, after 3.00 seconds, in 0s
	{noise: duration, certain: true, token: token.Duration,
		when: all{after(vagueLabels), either(not(round), decimals(2), zero)}, unless: all{both(round, before(settings))}},
	// "Failed to connect after 100 ms" gave up by itself, so even a round figure was measured.
	{noise: duration, certain: true, token: token.Duration, when: all{after(`after`), subSecond}, unless: all{timedOut}},
	{noise: duration, certain: true, token: token.Duration, when: all{after(`after`), ends("ms"), near(7, `not-available`)}},
	// rate limit reached, wait 20 seconds
	{noise: duration, certain: true, token: token.Duration, unless: all{timedOut},
		when: all{after(`wait wait-for waiting`), mentions(`rate ratelimit throttled throttling again retrying`)}},
	// Duration: 45s
	{noise: duration, token: token.Duration,
		when:   all{after(`duration time delay`), assigned, either(opensClause, decimals(1))},
		unless: all{ends("m0s", "m", "h")}},
	// The age of an Event, of a goroutine or of a step: "10s (x55 over 6m)", "[select, 12 minutes]:", "creating (3s)"
	{noise: duration, certain: true, token: token.Duration, when: all{either(right(" (x9", " (x<"), both(ends("minutes"), right("]:")),
		both(left("  "), right("  "), near(6, `warning normal`)),
		both(left("("), right(")"), after(`creating created updating updated deleting deleted replacing replaced refreshing failed`)))}},
	// With no label to go by, it takes a figure that nobody would choose.
	{noise: duration, token: token.Duration, unless: all{inClause(4, settings), before(settings)},
		when: all{either(unusual, both(left("("), right(")"), either(zero, both(subSecond, not(round)))))}},
	// 500m may be millicores, which are for the gauge rules.
	{noise: keep, token: token.Duration, unless: all{ends("9m")}},

	{noise: duration, certain: true, token: token.Number, when: all{after(`timeout-seconds`), inWatchURL}},
	// Retry-After: 30, "elapsed_ms": 12
	{noise: duration, certain: true, token: token.Number, when: all{after(`limit-reset ratelimit-reset`)}},
	{noise: duration, certain: true, token: token.Number,
		when: all{after(bareLabels + phrases(bareLabels, keyUnits) + phrases(`duration time delay`, smallUnits))},
		unless: all{inKey(settings), both(not(assigned), precedesWord),
			both(inKey(`duration time delay`), not(inKey(bareLabels)), atLeast(3), multipleOf(50))}},
	// duration=0.482, TimeSinceStarted=2440.631
	{noise: duration, certain: true, token: token.Number,
		when: all{atLeast(4), decimals(2), inKey(`duration time delay`)}, unless: all{inKey(settings)}},
	// queued_nanos=412870300
	{noise: duration, token: token.Number, when: all{after(keyUnits), assigned, atLeast(4)},
		unless: all{multipleOf(1000), both(length(4, 7), multipleOf(50)), inKey(settings), fixedTime}},
	{noise: duration, token: token.Number,
		when: all{after(phrases(`duration time delay`, keyUnits)), assigned}, unless: all{multipleOf(5), inKey(settings)}},
	// time spent: handshake=512; authentication=25
	{noise: duration, certain: true, token: token.Number,
		when: all{after(`initialization handshake authentication complete connect dns ttfb`), left("="), mentions(`spent timings`)}},
	// The seconds after the number of a build's step: "#12 61.42 error"
	{noise: duration, certain: true, token: token.Number, when: all{atLeast(4), left("#9 ", "#99 "), decimals(1), right(" ")}},
}

// opensClause holds if the value's label is the first word of its clause.
var opensClause = check(func(t *token.Text) bool { return t.Gap(1).Has(token.Break) })

// precedesWord holds if one byte parts the value from a letter.
var precedesWord = check(func(t *token.Text) bool { return token.Is(t.S, t.Value.End+1, token.Letter) })
