package masking

import "strings"

var (
	// exchangeWords before "id" name one exchange with a server, whatever the value looks like.
	exchangeWords = vocab(`request req rq trace tracing correlation corr correlator tracking span activity ray cf
		reconcile reconciliation invocation`)

	// occasionWords before "id" name something that happens once, if the value looks generated.
	occasionWords = vocab(`operation op session sess support incident error err errors exception fault diagnostic
		diagnostics debug log event message msg query statement transaction txn tx trans txid execution exec run call
		job task upload connection conn reference ref unique info instance-trace ticket case response rpc context
		attempt change batch workflow flow process thread stream lease lock command action audit troubleshooting
		troubleshooter parent-span id-# amz sid work-request edge problem failure report sync build retry occurrence
		interaction conversation delivery receipt dispatch submission crash panic dump evaluation eval scan insert work
		loop eagle apigw refresh-token topology-description jsession phpsess scroll`)

	// traceLabels introduce a request id by themselves, if the value looks generated.
	traceLabels = vocab(`request req trace traceparent tracestate correlation ray rid txid reference ref-no tracking
		cv trace-context amzn-trace-id-root msedge-ref azure-ref fd-ref served-by varnish logref reference-number
		tracking-number incident request-uuid trace-token request-token client-token idempotency-key idempotency-token
		operation session lock-token system-tracker correlation-vector x-timer unique-identifier *-parent ref error-ref
		error-reference error-instance diagnostic tracking-code request-number correlation-token uploadid query
		transaction txn execution upload run job incident-number case-number`)

	// collectionWords are path elements whose members last for one request.
	collectionWords = vocab(`operations operation operation-results operationresults operation-statuses
		operationstatuses operation-status operations-status async-operation asyncoperations async-operations uploads
		requests work-requests traces sessions transactions order orders authz chall challenge finalize queries
		executions tasks previews builds runs statements`)

	versionedCollections = vocab(`authz-v-# chall-v-#`)

	// standingRequests are requests that a user makes once and then refers to.
	standingRequests = vocab(`pull merge spot fleet instance certificate signing feature memory cpu storage`)

	// supportAsks ask the user to pass on the value after one of supportLabels.
	supportAsks   = vocab(`please-include please-provide please-quote please-mention contact-support contacting-support`)
	supportLabels = vocab(`include provide quote mention support following`)

	caseNumbers = vocab(`incident incident-number request-number reference-number tracking-number action task
		operation request`)
	ticketLabels      = vocab(`incident number`)
	numberedOccasions = vocab(`process thread stream`)
	// serialOccasions are counted up from one, whereas a small number after "error id" or "event id" is a code.
	serialOccasions  = vocab(`op operation rpc call query attempt run execution sync`)
	shortIDLabels    = vocab(`txn transaction trace request req correlation error-ref`)
	secondIDs        = vocab(`id-#`)
	transactionWords = vocab(`txn transaction`)
	workWords        = vocab(`query execution upload run job`)
	refWord          = vocab(`ref`)
	hostWord         = vocab(`host`)
)

// findLabelledRequestID masks the id of a request, a trace or an operation. The label decides, not the shape: the
// same GUID after "/subscriptions/" is identity.
func findLabelledRequestID(sc *scanner) match {
	n := sc.label()
	if n == noLabel || sc.continuesNumber() {
		return match{}
	}
	if sc.word(n).gap&^gapQuote == gapSlash && (sc.wordAt(n, collectionWords) || sc.wordAt(n, versionedCollections)) {
		return sc.findMember()
	}
	var accept idTest
	if sc.wordAt(n, idWords) {
		accept = sc.testAfterID(n)
	} else if sc.word(n).gap != gapJoin { // not part of a name, such as trace.v1
		accept = sc.testAfterWeakLabel(n)
	}
	if accept == nil {
		return match{}
	}
	value := sc.value()
	if isUUID := sc.uuid == 0 && len(value) == uuidLen; !isUUID && !accept(value) {
		return match{}
	}
	// Other rules mask the short numbers under these labels, and the mask must not depend on the value.
	if sc.wordAt(n, idWords) && sc.qualified(n, numberedOccasions) {
		sc.ownMask = idMask
	}
	if len(value) >= minLettersID {
		sc.remember(len(value))
	}
	return sc.maskValue(value)
}

// An idTest reports whether a value looks enough like an id. The weaker the label, the stricter the test.
type idTest func(value string) bool

// testAfterID returns the test for a value whose label ends in the nth word, "id", or nil if it is a thing's id.
func (sc *scanner) testAfterID(n int) idTest {
	switch {
	case sc.qualified(n, exchangeWords) && !sc.qualified(n+1, standingRequests),
		sc.shape == integer && sc.word(0).gap&gapAssign != 0 && sc.qualified(n, serialOccasions):
		return notAWord
	case sc.qualified(n, occasionWords) && (sc.shape != integer || !sc.followedBy(sc.end, resourceStates)),
		sc.word(n).gap == gapAssign && len(sc.token) == 8 && sc.near(4, transactionWords): // "txn" meta={id=…
		return isGeneratedID
	case sc.word(n+1).gap&(gapOpen|gapBreak) == gapOpen && sc.wordAt(n+1, exchangeWords): // request: {id: …
		return isLongGeneratedID
	case sc.uuid == 0 && sc.word(n+1).gap == gapJoin && sc.word(n+2).gap == gapJoin && sc.wordAt(n+2, exchangeWords) &&
		!sc.wordAt(n+1, ownedThings), // reconciliation-loop-id
		sc.shape == integer && len(sc.token) >= 18 && sc.word(n).gap == gapAssign && sc.isBareKey(n): // 64 random bits
		return isGeneratedID
	case sc.qualified(n, hostWord):
		return isLongBlob
	}
	return nil
}

// testAfterWeakLabel returns the test for a value whose label is the nth word, which is not "id", or nil.
func (sc *scanner) testAfterWeakLabel(n int) idTest {
	inPath := sc.word(n).gap&^gapQuote == gapSlash
	switch {
	case sc.shape == integer && sc.wordAt(n, caseNumbers):
		// A shorter number may be an error's code, and a round one a size.
		if value := number(sc.token); !inPath && value%1024 != 0 && !sc.qualified(n, standingRequests) &&
			!sc.followedBy(sc.end, resourceStates) {
			if len(sc.token) >= 7 || len(sc.token) == 6 && sc.wordAt(n, ticketLabels) || sc.followedBy(sc.end, timedOut) {
				return notAWord
			}
		}
	case sc.word(n).id == numberWord:
		if sc.word(n).gap&gapAssign != 0 && sc.word(n+1).gap == gapJoin && sc.wordAt(n, secondIDs) { // x-amz-id-2
			return isLongBlob
		}
	case sc.wordAt(n, supportLabels) && sc.uuid < 0 && sc.near(8, supportAsks):
		return func(v string) bool { return isLongGeneratedID(v) && (holds(v, upper) || !readsAsName(v)) }
	case inPath || !sc.wordAt(n, traceLabels) || sc.qualified(n, standingRequests) || sc.isNameAfterWeakLabel(n):
	case sc.word(n).gap&gapAssign != 0 && sc.wordAt(n, shortIDLabels):
		return func(v string) bool { return len(v) == 8 && only(v, digit|lowerHex) || isLongGeneratedID(v) }
	default:
		return isLongGeneratedID
	}
	return nil
}

// findMember masks the token, which follows the name of a collection in a path, if it was generated.
func (sc *scanner) findMember() match {
	s, start, end := sc.s, sc.start, sc.end
	if skip(s, start, inToken) != end || !isGeneratedMember(sc.token) && !fits(s, end, "/99999999") {
		return match{}
	}
	if sc.shape != integer {
		if sc.uuid == 0 {
			sc.remember(len(sc.token))
		}
		return sc.whole()
	}
	if startsAt(s, end, "/<") { // the account, as below
		return match{}
	}
	// ACME puts the account before the member, and six random characters after it.
	if member := skip(s, end+1, inToken); fits(s, end, "/9999999") && only(s[end+1:member], digit) {
		start, end = end+1, member
	}
	if at(s, end) == '/' && skip(s, end+1, inToken) == end+1+6 && !readsAsWord(s[end+1:end+1+6]) {
		end += 1 + 6
	}
	return mask(start, end)
}

// isNameAfterWeakLabel reports whether the token names something, although the nth word, such as "request" or
// "reference", may also introduce an id.
func (sc *scanner) isNameAfterWeakLabel(n int) bool {
	value := sc.value()
	end := sc.start + len(value)
	switch {
	case fits(value, 0, "20999999_999999_"): // a time, a counter and a random part
		return false
	case sc.wordAt(n, refWord) && !sc.qualified(n, occasionWords): // a commit, a branch or a template's logical name
		return !only(value[min(3, len(value)):], digit|upperHex)
	case fits(value, skip(value, 0, digit), ".9") && len(value) < minLettersID: // a quantity
		return true
	case sc.wordAt(n, workWords) && (len(value) < 16 && sc.shape != integer || sc.followedBy(end, resourceStates)):
		return true
	case at(sc.s, end) == '.' && is(sc.s, end+1, letter), at(sc.s, end) == '@': // a host or an image
		return true
	}
	return !holds(value, upper) && readsAsName(value[skipOne(value, 0, "req", "txn"):])
}

// readsAsName reports whether s, in lower case, holds a word or has only short parts that are not all hex digits.
func readsAsName(s string) bool {
	longest := 0
	for i := 0; i < len(s); i++ {
		end := skipAll(s, i, alnum)
		if k := classes(s[i:end]); end-i >= 3 && k&digit == 0 && k&lowerRest != 0 {
			return true
		}
		longest, i = max(longest, end-i), end
	}
	return longest < 8 && holds(s, lowerRest)
}

func notAWord(v string) bool {
	if holds(v, digit) {
		return true
	}
	k := classes(v)
	return len(v) >= 12 && k&(lower|joiner) == 0 || looksRandom(v) || isOpaque(v) ||
		len(v) >= minLettersID && v[len(v)-1] == '=' ||
		len(v) >= 16 && k&(upper|joiner) == 0 || len(v) >= minLettersID && (k&joiner == 0 || k&upper != 0) && oddness(v) >= 3
}

func isGeneratedID(v string) bool {
	return len(v) >= 6 && looksGenerated(v) || len(v) >= 5 && only(v, digit|lowerHex) || isOpaque(v) ||
		fits(v, 0, "99999-") || len(v) >= 12 && v[len(v)-1] == '=' ||
		len(v) >= minLettersID && only(v, upper|digit) && holds(v, digit)
}

func isLongBlob(v string) bool {
	return len(v) >= 16 && !strings.Contains(v, ".") && (looksGenerated(v) || isOpaque(v))
}

// isLongGeneratedID is for weak labels, where a name that merely holds a number must not pass.
func isLongGeneratedID(v string) bool {
	return len(v) >= 10 && (looksRandom(v) || fits(v, 0, "20999999_999999_99999_") ||
		only(v, alnum) && oddness(v) >= 8 && !spellsWords(v) || indexUUID(v) >= 0 ||
		len(v) >= 16 && only(v[:16], hexDigit) ||
		!holds(v, lowerRest|upperRest) && looksGenerated(v) && !fits(v, 0, "9999-99-99"))
}

func isGeneratedMember(v string) bool { return len(v) >= 8 && only(v, digit) || isLongGeneratedID(v) }
