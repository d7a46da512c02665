package rules

import "github.com/statusquo/statusquo/internal/masking/token"

const (
	attemptLabels = `attempt try retry retries tries attempts retried retry-count attempt-count attempt-number
		retry-number attempt-no restart-count restarts failure-count fail-count error-count failures iteration
		retries-left attempts-left retries-remaining attempts-remaining receive-count reconciliation request-number
		retry-times retry-num attempt-num try-count try-number retry-total failed-count delivery-count redelivery-count
		dequeue-count requeues requeue-count reconnect-count reconnects num-dropped dropped-count part-number`

	// runningCounts follow a count that is still going.
	runningCounts = `consecutive more-times more-attempts retries-left attempts-left retries-remaining attempts-remaining
		times-in-a-row tries-left more-tries more-retries remaining-attempts remaining-retries identical-error
		identical-errors similar-errors similar-messages successive update-failure update-failures sync-failures
		reconcile-failures install-failures upgrade-failures #-attempts #-tries #-retries of-#-attempts of-#-tries
		of-#-retries out-of-#-attempts out-of-#-tries out-of-#-retries`
)

// beforeNextKey holds if the word after the value is the key of another, as in "delay: 10 retries: 3".
var beforeNextKey = check(func(t *token.Text) bool {
	return assigned.holds(t) && token.StartsWith(t.S, token.Skip(t.S, t.Value.End+1, token.InName), "=", ": 9", ": <")
})

// counterRules mask the count of tries so far, and leave the limit beside it.
var counterRules = []rule{
	// attempt 4/5. After a colon, 503 is more likely the status that the tries ended in.
	{noise: counter, token: token.Integer, when: all{follows(attemptLabels)},
		unless: all{unlabelled, inClause(4, limits), both(left(": "), between(400, 599))}},
	{noise: counter, token: token.Integer, when: all{after(`failure`), left("e "), opensClause, length(1, 2)}},
	{noise: counter, token: token.Integer, when: all{inPath, follows(`updates builds runs previews overlayfs-snapshots`)}},
	// will retry in 2s [1/5]
	{noise: counter, token: token.Integer, when: all{right("/9"), left("[", "("), inClause(4, `retry retrying again attempt`)}},
	// 17 retries left
	{noise: counter, token: token.Integer, when: all{before(runningCounts)}, unless: all{left("/"), inClause(3, limits), beforeNextKey}},
	// "failed 12 times". "After 3 attempts" is a limit, unless the number is odd or something else ended the tries.
	{noise: counter, token: token.Integer,
		when: all{before(`attempt attempts tries retries times failures failed-attempts restarts`)}, unless: all{
			unlabelled, left("/", "of "), inClause(4, limits), beforeNextKey,
			both(after(`after`), either(between(0, 5), multipleOf(5)), not(both(right(" attempt(s)"), near(6, `timed-out`))),
				not(mentions(`retrying trying-again will-retry will-try-again`)))}},
	{noise: counter, token: token.Ordinal, when: all{before(`attempt try retry time`)}},
	// An Event's "x12 over 5m", and a container's name_pod_namespace_uid_attempt
	{noise: counter, token: token.EndNumber, when: all{either(both(starts("x9"), right(" over ")), both(left("_"), tokenHoldsUUID))}},
}
