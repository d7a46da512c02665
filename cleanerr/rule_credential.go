package cleanerr

import "strings"

// findSessionName masks the session in the ARN of an assumed role, if an SDK made it up.
func findSessionName(sc *scanner) match {
	s := sc.s
	if sc.prev() != '/' || !endsAt(s, skipBack(s, sc.start-1, inToken), ":assumed-role/") {
		return match{}
	}
	start, end := sc.start, sc.end
	for at(s, end) == '.' && is(s, end+1, alnum) {
		end = skipAll(s, end+1, inToken)
	}
	// An instance's id or a person's address says who was refused.
	if startsAt(s, start, "i-0") || at(s, end) == '@' || !looksGenerated(s[start:end]) && randomSuffixStart(s[start:end]) < 0 {
		return keep(end)
	}
	return mask(start, end)
}

// signingParameters are the keys of a URL's query whose values are made anew for each request.
var signingParameters = vocab(`signature sig amz-date amz-credential goog-date goog-credential oss-date oss-credential
	token jwt hmac verify nonce state expires se st skt ske timestamp ts continue upload-id uploadid signature-nonce
	access-key-id session-id code-challenge policy regid t c s h`)

// findSignedParameter masks the signature of a URL, and what is signed along with it.
func findSignedParameter(sc *scanner) match {
	s, start := sc.s, sc.start
	if sc.prev() != '=' {
		if sc.word(0).gap&^(gapSlash|gapJoin) != gapAssign {
			return match{}
		}
		if start = skipBack(s, start, joiner|base64Mark); endsAt(s, start, "%2B") || endsAt(s, start, "%2F") {
			start -= len("%2B")
		}
		if at(s, start-1) != '=' {
			return match{}
		}
	}
	if !sc.wordAt(0, signingParameters) {
		return match{}
	}
	key := skipBack(s, start-1, inToken)
	if mark := at(s, key-1); mark != '?' && mark != '&' && !endsAt(s, key, "&amp;") && !startsAt(s, key-1, `\u0026`) {
		return match{}
	}
	end := skip(s, start, inBase64)
	if start-key == len("t=") && end-start < 16 || end-start < 8 && at(s, end) != '%' || !looksGenerated(s[start:end]) && !is(s, start, digit) && at(s, end) != '%' && !is(s, start, upper) {
		return match{} // a word: ?state=open
	}
	for end < len(s) && (classOf[s[end]]&inBase64 != 0 || strings.IndexByte("%=~", s[end]) >= 0 ||
		(s[end] == '.' || s[end] == ':') && is(s, end+1, inToken)) {
		end++
	}
	return mask(start, end)
}

var (
	// tokenLabels introduce a value that is issued for one use.
	tokenLabels = vocab(`token nonce signature sig challenge cursor continue ticket assertion bearer failure-message
		diagnostic-message encoded-message authorization-message authorization receipt-handle marker cookie csrf salt
		acme-challenge request-hash subtype-#-data signature-provided state inbox jti`)
	signedBytes = vocab(`sign-bytes request-bytes`)
	// keyLabels introduce base64 that is configuration or content.
	keyLabels = vocab(`key rsa ed-# nistp-# certificate cert ca bundle data pem secret password value`)
)

// findOpaqueToken masks nonces, signatures and encoded messages: under a label if they look random, and without one
// if they are long as well.
func findOpaqueToken(sc *scanner) match {
	const minLabelled, minUnlabelled = 16, 80
	s := sc.s
	// In a long path every element would start the same look at the rest. A blob is caught at its first or second.
	if sc.prev() == '/' && is(s, sc.start-2, alnum) && !sc.labelled(tokenLabels) && classes(sc.token)&upper == 0 {
		return match{}
	}
	// S3 echoes what it signed when a signature does not match: a hash, and then the same again as bytes.
	if sc.prev() == '>' && sc.labelled(signedBytes) {
		return mask(sc.start, skipAll(s, sc.start, hexDigit|space))
	}
	if len(sc.token) >= 40 && startsAt(s, skipOne(s, sc.end, `\n`, "\n"), "</StringToSign>") {
		return sc.whole()
	}
	if sc.uuid >= 0 && !sc.labelled(tokenLabels) {
		return match{}
	}
	value := sc.value()
	if len(value) < minLabelled || len(value) < minUnlabelled && value[0] != 'e' && !sc.labelled(tokenLabels) {
		return match{}
	}
	switch k := classes(value); {
	case sc.labelled(tokenLabels) && looksRandom(value):
	case strings.HasPrefix(value, "eyJ") && strings.Contains(value, ".eyJ"): // a JSON Web Token
	case len(value) >= minUnlabelled && k&upper != 0 && k&lower != 0 && flips(value)*3 >= len(value) && indexUUID(value) < 0:
		if sc.near(3, keyLabels) || sc.near(3, checksumWords) || skipOne(value, 0, "sha256-", "sha384-", "sha512-", "MII", "LS0t") > 0 {
			return keep(valueEnd(s, sc.start, len(s)))
		}
	default:
		return match{}
	}
	return sc.maskValue(value)
}
