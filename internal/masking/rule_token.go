package masking

import "strings"

var (
	// tokenLabels introduce a value that is issued for one use.
	tokenLabels = vocab(`token nonce signature sig challenge cursor continue ticket assertion bearer failure-message
		diagnostic-message encoded-message authorization-message authorization receipt-handle marker cookie csrf salt
		acme-challenge request-hash subtype-#-data signature-provided state inbox jti`)
	lastingTokens = vocab(`key-token`)
	cookieHeader  = vocab(`set-cookie`)
	valueWord     = vocab(`value`)
	signingScope  = vocab(`aws-#-request goog-#-request`)
	nonceWord     = vocab(`nonce`)
	signedBytes   = vocab(`sign-bytes request-bytes`)
	// keyLabels introduce base64 that is configuration or content.
	keyLabels = vocab(`key rsa ed-# nistp-# certificate cert ca bundle data pem secret password`)
)

// findOpaqueToken masks nonces, signatures and encoded messages: under a label if they look random, and without one
// if they are long as well.
func findOpaqueToken(sc *scanner) match {
	const minLabelled, minUnlabelled = 16, 72
	s := sc.s
	// In a long path every element would start the same look at the rest. A blob is caught at its first or second.
	if sc.prev() == '/' && is(s, sc.start-2, alnum) && !sc.labelled(tokenLabels) && !holds(sc.token, upper) {
		return match{}
	}
	// S3 echoes what it signed when a signature does not match: a hash, and then the same again as bytes.
	if sc.prev() == '>' && sc.labelled(signedBytes) {
		return mask(sc.start, skipAll(s, sc.start, hexDigit|space))
	}
	if len(sc.token) >= 40 && (startsAt(s, skipOne(s, sc.end, `\n`, "\n"), "</StringToSign>") || sc.wordAt(0, signingScope)) {
		return sc.whole()
	}
	if sc.uuid >= 0 && !sc.labelled(tokenLabels) {
		return match{}
	}
	if len(sc.token) == 20 && strings.HasPrefix(sc.token, "ASIA") && only(sc.token, upper|digit) { // the key of one STS session
		return sc.whole()
	}
	if prefix := skipOne(sc.token, 0, "BECOME-SUCCESS-", "SUDO-SUCCESS-"); prefix > 0 { // Ansible's marker
		return mask(sc.start+prefix, sc.end)
	}
	value := sc.value()
	if len(value) < minLabelled {
		return match{}
	}
	labelled := sc.labelled(tokenLabels) && !sc.labelled(lastingTokens) || sc.prev() == '=' && sc.near(4, cookieHeader)
	if len(value) < minUnlabelled && value[0] != 'e' && !labelled {
		return match{}
	}
	switch {
	case labelled && (looksRandom(value) || sc.uuid < 0 &&
		(isOpaque(value) || len(value) >= 32 && holds(value, upper) &&
			(oddness(value) >= 3 && !spellsWords(value) || sc.labelled(nonceWord)))):
	case sc.next() == '=' && is(s, sc.end+1, alnum): // a key, whose value is judged by itself
		return match{}
	case strings.HasPrefix(value, "eyJ") && strings.Contains(value, ".eyJ"): // a JSON Web Token
	case len(value) >= minUnlabelled && holds(value, upper) && holds(value, lower) &&
		(flips(value)*3 >= len(value) || sc.prev() != '/' && oddness(value) >= 9) && indexUUID(value) < 0:
		if sc.near(3, keyLabels) || sc.word(0).gap&gapAssign != 0 && sc.wordAt(0, valueWord) || sc.near(3, checksumWords) ||
			skipOne(value, 0, "sha256-", "sha384-", "sha512-", "MII", "LS0t") > 0 {
			return keep(valueEnd(s, sc.start, sc.end, len(s)))
		}
	default:
		return match{}
	}
	return sc.maskValue(value)
}
