package masking

import "strings"

// The rules in this file mask a request id that has no label, because its own form or its place says what it is.

var (
	requestIDSetters = vocab(`request-id-to`)
	supportCode      = vocab(`support-code`)
)

// findPrefixedRequestID masks req-…, operation-… and the like, and the ids of W3C tracing, X-Ray and Swift.
func findPrefixedRequestID(sc *scanner) match {
	const traceparentLen, xrayLen = 55, 35
	token := sc.token
	prefix := skipOne(token, 0, "req-", "req_", "operation-", "bqjob_", "job_")
	return sc.wholeIf(prefix > 0 && isLongGeneratedID(token[prefix:]) ||
		len(token) == traceparentLen && fits(token, 0, "00-x") && fits(token, 35, "-xxxxxxxxxxxxxxxx-0") ||
		len(token) == xrayLen && fits(token, 0, "1-xxxxxxxx-x") && only(token[11:], hexDigit) ||
		strings.HasPrefix(token, "tx") && len(token) > 30 && only(token[2:22], hexDigit) && token[23] == '-')
}

// findIDAfterErrorCode masks the id in "(error_code, id)".
func findIDAfterErrorCode(sc *scanner) match {
	if n := len(sc.token); n != 16 && n != 32 || sc.next() != ')' || !endsAt(sc.s, sc.start, ", ") || !only(sc.token, hexDigit) {
		return match{}
	}
	code := skipBack(sc.s, sc.start-len(", "), lower|joiner)
	return sc.wholeIf(endsAt(sc.s, code, " (") && !sc.near(2, idWords))
}

// findQuotedRequestID masks an id that the message asks the user to copy.
func findQuotedRequestID(sc *scanner) match {
	if sc.word(0).gap&gapQuote == 0 || !sc.wordAt(0, supportCode) && (!sc.wordAt(0, requestIDSetters) || !looksRandom(sc.token)) {
		return match{}
	}
	return sc.maskValue(sc.value())
}

// findRequestIDInName masks the instance of a problem at the end of its URL, the OCID of a work request, and the name
// with which a resolver probes for loops.
func findRequestIDInName(sc *scanner) match {
	s, token := sc.s, sc.token
	if end := skip(s, sc.end+1, digit); sc.shape == integer && len(token) >= 15 && sc.next() == '.' && end-sc.end > 15 {
		return mask(sc.start, end)
	}
	return sc.wholeIf(sc.prev() == '#' && len(token) == 16 && only(token, digit|lowerHex) && is(s, sc.start-2, alnum) ||
		sc.prev() == '.' && len(token) >= 32 && strings.Contains(s[max(0, sc.start-48):sc.start], "workrequest."))
}

// findScopedID masks a generated id beside "::", as BuildKit and Vercel print them, and that of a BuildKit session.
func findScopedID(sc *scanner) match {
	const buildKitLen = 25
	if !endsAt(sc.s, sc.start, "::") && !startsAt(sc.s, sc.end, "::") && !endsAt(sc.s, sc.start, "session for ") {
		return match{}
	}
	return sc.wholeIf(len(sc.token) == buildKitLen && only(sc.token, lower|digit) && !readsAsWord(sc.token) ||
		fits(sc.token, skip(sc.token, 0, alnum), "-1999999999999-x"))
}

// findEdgeNode masks the node of a CDN that happened to answer. Varnish adds the time and the transaction.
func findEdgeNode(sc *scanner) match {
	if strings.HasPrefix(sc.token, "cache-") && fits(sc.s, sc.end, " 1999999999 9") {
		return mask(sc.start, skip(sc.s, sc.end+len(" 1999999999 "), digit))
	}
	return sc.wholeIf(endsAt(sc.s, sc.start, "Ref B: "))
}
