package rules

import (
	"strings"

	"github.com/statusquo/statusquo/internal/masking/token"
)

const (
	// exchanges before "id" name one exchange with a server, whatever the value looks like.
	exchanges = ` request req rq trace tracing correlation corr correlator tracking span activity ray cf reconcile
		reconciliation invocation `

	// occasions before "id" name something that happens once for each try, if the value looks generated.
	occasions = ` operation op session sess support incident error err errors exception fault diagnostic diagnostics
		debug query transaction txn tx trans txid exec call client-connection info
		response rpc attempt audit troubleshooting troubleshooter sid edge problem failure retry
		occurrence interaction crash panic dump loop refresh-token topology-description scroll `

	// works are like occasions, but may be something that a user owns, waits for or looks up.
	works = ` event message msg execution run job task upload ticket case change batch workflow flow lease lock command
		action report sync build conversation delivery receipt dispatch submission evaluation eval scan insert work
		log statement connection conn reference ref unique context `

	// traceLabels introduce a request's id without the word "id", if the value is long and random.
	traceLabels = `request req trace traceparent tracestate correlation ray rid txid ref-no tracking cv
		trace-context trace-id-root logref reference-number tracking-number
		incident trace-token request-token client-token idempotency-key idempotency-token operation session lock-token
		system-tracker correlation-vector error-ref error-reference error-instance diagnostic tracking-code
		request-number correlation-token incident-number case-number support-code request-id-to transaction txn`

	// collections are path elements whose members last for one request.
	collections = `operations operation operation-results operationresults operation-statuses operationstatuses
		operation-status operations-status asyncoperations uploads requests traces sessions transactions queries statements`

	// workCollections hold members that a user may be waiting for. In some, a member follows the number of its account.
	workCollections = `order orders authz chall challenge finalize executions tasks previews builds runs authz-v-#
		chall-v-# order-# authz-# chall-# finalize-#`

	// signingParameters are the keys of a URL's query whose values are made anew for each request.
	signingParameters = `signature sig amz-date amz-credential goog-date goog-credential token
		jwt hmac verify nonce state expires se st skt ske timestamp ts continue upload-id uploadid access-key-id
		session-id code-challenge policy`
)

var (
	// standingRequest holds for a request that a user makes once and then refers to, such as a pull request.
	standingRequest = after(phrases(`pull merge spot fleet instance certificate signing feature memory cpu storage`, `request request-id`))

	generated       = both(is(token.IsGenerated), not(is(isPath)))
	missingNumber   = both(only(token.Digit), before(resourceStates))
	generatedMember = either(both(atLeast(8), only(token.Digit)), is(token.IsRandom))
	// namesAThing holds for a random-looking value that is a name, a host, an image or a quantity after all.
	namesAThing = either(inPath, inName, left("@"), right("@"), hasExtension, both(is(token.IsName), not(starts("req", "txn", "99999999_"))))
)

// isPath reports whether s starts as a path of plain names does.
func isPath(s string) bool {
	first := token.Skip(s, 0, token.Lower)
	return first > 1 && token.At(s, first) == '/' && token.Skip(s, first+1, token.Lower) > first+3 && !token.Holds(s, token.Upper)
}

var hasExtension = both(right("."), precedesWord)

// requestRules mask what is made anew for each request. The label decides, not the shape: the same UUID after
// "/subscriptions/" names a thing.
var requestRules = []rule{
	{noise: compressed, certain: true, token: token.Gzip},

	// ?X-Amz-Signature=fb3a28…
	{noise: signedURL, certain: true, token: token.QueryValue,
		when: all{follows(signingParameters), atLeast(8), either(starts("9"), is(token.IsGenerated), is(token.IsSecret), is(isEncoded))}},
	{noise: signedURL, certain: true, token: token.QueryValue, when: all{follows(`t c s h`), atLeast(16), is(token.IsGenerated)}},

	// x-request-id: 7Q2M4X9K1B
	{noise: requestID, certain: true, token: token.Opaque,
		when: all{after(idOf(exchanges)), is(token.IsNotWords)}, unless: all{standingRequest}},
	// "opId": 41
	{noise: requestID, certain: true, token: token.Opaque,
		when: all{after(idOf(`op operation rpc call query attempt`)), assigned, only(token.Digit)}},
	// "errorId": "E0000042" says which error it is, and not which occurrence.
	{noise: keep, token: token.Opaque, when: all{after(idOf(`error err exception fault failure problem`)), is(isCode)}},
	// errorId=oaeAtRFotAeTYS0U
	{noise: requestID, certain: true, token: token.Opaque, when: all{after(idOf(occasions)), generated},
		unless: all{missingNumber, both(starts("0x"), after(`sessionid`))}},
	// job id 8812734
	{noise: requestID, token: token.Opaque, when: all{after(idOf(works)), generated}, unless: all{missingNumber}},
	{noise: requestID, token: token.Opaque, when: all{after(idOf(`run execution sync`)), assigned, only(token.Digit)}},
	// HostId: gVhVgS2jGizC06ufUBZRtL9p… In long base64 it is the second half of a request's id. Any other may name a host.
	{noise: requestID, certain: true, token: token.Opaque,
		when:   all{after(`host-id hostid id-#`), atLeast(40), has(token.Upper), has(token.Lower), is(token.IsSecret)},
		unless: all{is(isHostName), inName, is(token.HoldsUUID)}},
	{noise: requestID, token: token.Opaque,
		when:   all{after(`host-id hostid id-#`), atLeast(16), either(is(token.IsSecret), is(token.HoldsUUID))},
		unless: all{is(isHostName), inName, is(token.IsName)}},
	// request "04a03e9f-…"
	{noise: requestID, certain: true, token: token.Opaque, when: all{after(traceLabels), is(token.IsRandom)},
		unless: all{standingRequest, namesAThing, both(only(token.Digit), multipleOf(1024)), missingNumber}},
	{noise: requestID, token: token.Opaque, when: all{after(`reference`), is(token.IsRandom)}, unless: all{namesAThing, missingNumber}},
	// Query 20260301_103768_52684_0wyoj failed
	{noise: requestID, token: token.Opaque,
		when:   all{after(`query execution upload run job`), either(atLeast(16), only(token.Digit)), is(token.IsRandom)},
		unless: all{namesAThing, before(resourceStates)}},
	// [txn: a80b21ea]
	{noise: requestID, certain: true, token: token.Opaque,
		when: all{either(after(`txn transaction trace request req correlation error-ref`), follows(`txn-meta-id`)),
			length(8, 8), assigned, is(token.IsHex)}},
	// Ref A: 2179837DE27B9A61. In lower case it is a commit.
	{noise: requestID, certain: true, token: token.Opaque,
		when: all{after(`ref`), is(token.IsRandom)}, unless: all{has(token.Lower), inPath, left("<")}},
	// Please include D137:1C171:49D4395 in your report
	{noise: requestID, certain: true, token: token.Opaque,
		when:   all{after(`include provide quote mention support following`), near(8, `please contact contacting`), is(token.IsRandom)},
		unless: all{namesAThing, is(token.HoldsUUID)}},
	// contact Support. (Code: '60E1A2B3C4D5E.A1B2C3'), and the parent of a span
	{noise: requestID, certain: true, token: token.Opaque,
		when: all{either(both(follows(`code`), near(2, `support`), atLeast(12)), both(after(`parent`), near(4, `trace-id`))), generated}},
	// request: { id: a4c123b1…
	{noise: requestID, certain: true, token: token.Opaque,
		when: all{after(`id`), inClause(2, exchanges), is(token.IsRandom)}, unless: all{standingRequest}},
	// incident 2895559. A shorter number may be an error's code, and a round one a size.
	{noise: requestID, token: token.Opaque,
		when: all{after(`incident incident-number request-number reference-number tracking-number action task operation request`),
			atLeast(7), only(token.Digit)},
		unless: all{inPath, inName, left("@"), multipleOf(1024), standingRequest, missingNumber}},

	// /operations/8e95798c-…
	{noise: requestID, certain: true, token: token.Name, when: all{follows(collections), inPath, generatedMember}},
	{noise: requestID, token: token.Name, when: all{follows(workCollections), inPath, generatedMember}, unless: all{right("/9999999", "/<")}},
	// /builds;region=west/8e95798c-…?project=
	{noise: requestID, token: token.UUID, when: all{right("?"), inPath, near(6, `builds`)}},
	{noise: requestID, token: token.Name,
		when: all{length(6, 6), left("<request-id>/"), near(5, `chall challenge`)}, unless: all{is(token.IsWord)}},
	// req-7e7bd3d2-…, and the ids of W3C tracing and its like
	{noise: requestID, certain: true, token: token.Name,
		when: all{starts("req-", "req_", "operation-", "00-", "1-", "tx"), atLeast(14), is(isPrefixedID)}},
	{noise: requestID, token: token.Name, when: all{starts("job_"), atLeast(14), is(isPrefixedID)}},
	// (locked, b5aa666347428c3d) and https://api.test/rules#611088d013782257
	{noise: requestID, token: token.Name,
		when:   all{either(length(16, 16), length(32, 32)), either(both(left(", "), right(")")), left("#")), is(token.IsHex)},
		unless: all{near(3, idWords+checksums)}},
	// region::e27e7-1760000099484-d25967580541
	{noise: requestID, token: token.Name,
		when:   all{either(left("::"), right("::")), atLeast(25), is(token.IsRandom)},
		unless: all{is(token.HoldsUUID), has(token.Upper)}},

	// assumed-role/deploy/sdk-1801628078486315915. An instance's id or a person's address says who was refused.
	{noise: sessionName, certain: true, token: token.DottedName,
		when: all{left("/"), under(`assumed-role`, 1, 1), is(token.IsGenerated)}, unless: all{starts("i-0"), right("@")}},
}

func isEncoded(s string) bool { return strings.Contains(s, "%") }

// isCode reports whether s is a number of up to seven digits, with or without capitals before it: 10054, ERR-200417.
func isCode(s string) bool {
	number := s[token.Skip(s, 0, token.Upper|token.Joiner):]
	return len(number) <= 7 && token.Only(number, token.Digit)
}

func isHostName(s string) bool { return token.At(s, token.Skip(s, 0, token.InName)) == '.' }

// isPrefixedID reports whether what follows the short prefix of s is random.
func isPrefixedID(s string) bool {
	if prefix := token.Skip(s, 0, token.Lower); token.Is(s, prefix, token.Joiner) {
		return token.IsRandom(s[prefix+1:])
	}
	return len(s) > 30 && token.IsHex(s[3:10]) && token.IsHex(s[11:22])
}
