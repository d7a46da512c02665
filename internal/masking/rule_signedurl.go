package masking

import "strings"

// signingParameters are the keys of a URL's query whose values are made anew for each request.
var signingParameters = vocab(`signature sig amz-date amz-credential goog-date goog-credential oss-date
	oss-credential token jwt hmac verify nonce state expires se st skt ske timestamp ts continue upload-id uploadid
	signature-nonce access-key-id session-id code-challenge policy regid t c s h`)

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
	if start-key == len("t=") && end-start < 16 || end-start < 8 && at(s, end) != '%' ||
		!looksGenerated(s[start:end]) && !isOpaque(s[start:end]) && !is(s, start, digit) && at(s, end) != '%' && !is(s, start, upper) {
		return match{} // a word: ?state=open
	}
	for end < len(s) && (classOf[s[end]]&inBase64 != 0 || strings.IndexByte("%=~", s[end]) >= 0 ||
		(s[end] == '.' || s[end] == ':') && is(s, end+1, inToken)) {
		end++
	}
	if sc.uuid == 0 && end == sc.end {
		sc.remember(len(sc.token))
	}
	return mask(start, end)
}
