package rules

import "github.com/statusquo/statusquo/internal/masking/token"

const versionLabels = ` resource-version resourceversion resource-version-in-precondition rv at-term logterm seq-no
	resource-version-in-the-precondition resource-version-in-record resource-version-in-object-meta `

// versionRules mask a resourceVersion, and other positions that grow with every write.
var versionRules = []rule{
	// while locking tuple (17,39)
	{noise: version, token: token.Pair, when: all{left("tuple (")}},
	{noise: version, token: token.Integer, when: all{after(versionLabels)}, unless: all{zero}},
	// too old resource version: 31374 (62822)
	{noise: version, token: token.Integer, when: all{either(left("("), after(`current index`)), near(2, `<version>`)}},
	{noise: version, token: token.Integer, when: all{after(`revision rev raft-index commit-index applied-index
		log-index modify-index zxid lsn start-ts commit-ts read-ts update-ts last-committed seqno`), atLeast(5)}},
	// Nobody numbers releases in the millions, unless by date.
	{noise: version, token: token.Integer,
		when:   all{after(`version`), assigned, either(length(7, 9), near(2, `<uuid>`), left("}, version: ")), mentions(`resource uid`)},
		unless: all{is(token.IsDate)}},
}
