package rules

import "github.com/statusquo/statusquo/internal/masking/token"

var (
	// fixedTimes introduce a moment that belongs to the thing, such as a certificate's expiry, and not to this try.
	fixedTimes = token.NewSet(`expire expires expired expiry expiration expiring exp nbf not-after not-before notafter
		notbefore valid validity is-after is-before scheduled schedule maintenance retain retention restore restorable
		recovery released deprecated sunset retired revoked revocation issued mint maxt earliest deletion deleted
		effective creation modified point-in-time window expiration-timestamp creation-timestamp deletion-timestamp
		expiry-timestamp`)

	// presentTimes introduce the moment of this try, even with a word of expiry further back.
	presentTimes = token.NewSet(`current now currently today timestamp server-time request-time signature-expired ts <time>`)
	articles     = token.NewSet(`is was of the a an`)
)

// fixedTime lets the nearest telling word of the clause say whether a time belongs to the thing.
var fixedTime = check(func(t *token.Text) bool {
	const maxWords = 8
	limit := 4 // Articles do not count.
	for n := 0; n < min(limit, maxWords); n++ {
		gap := t.Gap(n)
		switch {
		case gap.Has(token.Break), n >= 2 && gap == token.Assign|token.Space: // The clause starts here.
			return false
		case n == 0 && t.WordIs(n, signatureExpired):
			return false
		case t.WordIs(n, fixedTimes):
			return true
		case t.WordIs(n, presentTimes), n > 0 && gap.Has(token.Assign):
			return false
		case t.WordIs(n, articles):
			limit++
		}
	}
	return false
})

// A signature that has expired is that of this try.
var signatureExpired = token.NewSet(`signature-expired`)

// chosenTime holds for a time that is part of the cause.
var chosenTime = either(fixedTime, after(rejectedInput), starts("0001-01-01", "1970-01-01"),
	before(`must-be-in is-invalid is-not-valid is-not-a is-in-the-past is-outside violates`),
	both(follows(`start starts start-time begin`), mentions(`expiry expires expiration`)))

// startsName holds if a name or its extension goes on after the value.
var startsName = both(right(".", "-", "_"), precedesWord)

var namesLogFile = check(func(t *token.Text) bool {
	return token.Fits(t.S, token.Skip(t.S, t.Value.End, token.InName), ".log")
})

var opensLine = check(func(t *token.Text) bool {
	return t.Value.Start == 0 || token.EndsWith(t.S, t.Value.Start, "\n", "[")
})

var timeRules = []rule{
	{noise: keep, token: token.Time, when: all{chosenTime}},
	// A time in a name tells one backup or image from another. Only a log file is new for each try.
	{noise: timestamp, certain: true, token: token.Time, when: all{namesLogFile}},
	{noise: tempPath, certain: true, token: token.Time, when: all{left("/..")}},
	{noise: keep, token: token.Time, when: all{either(inPath, inName, startsName)}},
	{noise: timestamp, certain: true, token: token.Time},

	// By itself, 01:00:00 may be a configured span of time.
	{noise: timestamp, certain: true, token: token.Clock, unless: all{chosenTime}, when: all{is(token.IsReading),
		either(decimals(1), opensLine, has(token.Upper), after(`at time timestamp now since until`))}},
	// 5:08PM ERR, and "retrying attempt 3 at 3:04PM"
	{noise: timestamp, certain: true, token: token.Clock, unless: all{chosenTime},
		when: all{either(both(opensLine, has(token.Upper)), both(after(`at`), near(4, `attempt retry retrying`)))}},

	{noise: timestamp, certain: true, token: token.LogTime},
	{noise: timestamp, certain: true, token: token.DateArguments, when: all{follows(`time-date datetime-datetime`)}, unless: all{chosenTime}},
}

const unixTimeLabels = `time timestamp ts at now current date deadline since until reset epoch unix created updated
	started start end iat than ms millis sec secs seconds nanos after before t heartbeat seen renewed acquired
	received sent clock starttime endtime`

var unixTimeRules = []rule{
	// Timestamp(1767323045, 3)
	{noise: timestamp, certain: true, token: token.Pair, when: all{left("Timestamp(")}},
	{noise: keep, token: token.UnixTime, when: all{either(chosenTime, before(`b byte bytes`))}},
	{noise: timestamp, certain: true, token: token.UnixTime, when: all{either(decimals(1), after(unixTimeLabels))}},
	// With no word of time, it may be an id.
	{noise: timestamp, token: token.UnixTime, when: all{either(length(13, 13), length(19, 19))},
		unless: all{ends("000"), left("/", "@"), after(idWords + ownedThings)}},
	{noise: timestamp, token: token.UnixTime,
		when: all{length(10, 10), unlabelled}, unless: all{left(" "), multipleOf(100), multipleOf(1024)}},

	// The insides of Go's time.Time, and the second half of a time in two fields
	{noise: timestamp, certain: true, token: token.Number, when: all{either(left(" m=+"), both(after(`wall ext`), left(":"), atLeast(4)))}},
	{noise: timestamp, certain: true, token: token.Number,
		when: all{follows(phrases(`<time> <duration>`, `i inc increment nanos nsec`)), assigned}},
	// FATA[0012]
	{noise: timestamp, certain: true, token: token.Number, when: all{length(4, 4), left("FATA[", "ERRO[", "WARN[", "INFO[", "DEBU[")}},
}
