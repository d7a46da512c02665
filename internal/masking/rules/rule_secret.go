package rules

import "github.com/statusquo/statusquo/internal/masking/token"

// secretLabels introduce a value that is issued for one use.
const secretLabels = `token nonce signature sig challenge assertion bearer failure-message diagnostic-message
	encoded-message authorization-message authorization cookie csrf salt request-hash signature-provided jti`

// secretRules mask nonces, signatures and encoded messages. Keys and certificates are configuration, and stay.
var secretRules = []rule{
	// bad nonce jo071I2-JAfwKeu4xpm…
	{noise: secret, certain: true, token: token.Opaque, when: all{after(secretLabels), is(token.IsSecret)}, unless: all{after(`key-token`)}},
	// Set-Cookie: SID=6FFDCF35A60B5BCC…
	{noise: secret, certain: true, token: token.Opaque, when: all{left("="), atLeast(16), near(4, `set-cookie`), is(token.IsSecret)}},
	// A cursor moves on as work is done.
	{noise: secret, token: token.Opaque, when: all{after(`cursor continue marker ticket receipt-handle state inbox`), is(token.IsSecret)}},
	{noise: keep, token: token.Opaque, when: all{atLeast(72), either(
		near(3, `key rsa ed-# nistp-# certificate cert ca bundle data pem secret password`+checksums),
		both(assigned, after(`value`)), starts("sha999-", "MII", "LS0t")), is(token.IsBlob)}},
	{noise: secret, token: token.Opaque, when: all{either(atLeast(72), starts("eyJ")), is(token.IsBlob)}},

	// /acme-challenge/C0dzzBkzyUESd…, and a blob deep in a path
	{noise: secret, certain: true, token: token.Name, when: all{after(secretLabels), atLeast(16), inPath, is(token.IsSecret)}},
	{noise: secret, token: token.Name, when: all{atLeast(72), is(token.IsBlob)}},
	// The hash of the request, which a server shows when a signature does not match
	{noise: secret, certain: true, token: token.Name, when: all{follows(`#-request`), atLeast(40), is(token.IsHex)}},
	// The access key of one session
	{noise: secret, token: token.Name, when: all{length(20, 20), starts("ASIA"), only(token.Upper | token.Digit)}},
	// What was signed, once more as bytes
	{noise: secret, certain: true, token: token.HexDump, when: all{after(`sign-bytes request-bytes`)}},
}
