package rules

import "github.com/statusquo/statusquo/internal/masking/token"

var (
	jobNearby = near(3, `job jobs batch pod pods`)
	// lastingName holds for what keeps its name, however that was made: a node, a bucket, an image or a host.
	lastingName = either(leftOfToken("://"), imageTag,
		both(after(`node nodes namespace environment bucket cluster host image user database secret volume pvc claim machine`),
			not(assigned), not(inPath), not(after(`create-machine creating-machine created-machine`))))
	imageTag = both(leftOfToken(":"), either(near(3, `image`), check(func(t *token.Text) bool {
		return token.At(t.S, token.SkipBack(t.S, t.Token.Start-1, token.InName)-1) == '/'
	})))
)

// isShortID holds for one letter and a suffix, which make up the whole id of something lasting: c-7xq2m.
var isShortID = check(func(t *token.Text) bool { return len(t.Name()) == len("c-7xq2m") })

// nameRules mask the part of a name that a program made up for this try.
var nameRules = []rule{
	// A time in a name: 26 digits with a counter, nanoseconds, and for a job also milliseconds, seconds or minutes
	{noise: generatedName, token: token.NumberInName, unless: all{imageTag, leftOfToken("://"), right("/")}, when: all{either(
		length(26, 26), both(length(19, 19), between(15e16, 21e16)),
		both(jobNearby, either(between(15e11, 21e11), both(between(15e8, 21e8), multipleOf(60)), between(25e6, 36e6))),
		both(left("sync-"), between(15e8, 21e8)))}},
	// placeholder-9954, build-84 failed
	{noise: generatedName, token: token.NumberInName, unless: all{imageTag, is(token.IsDate), leftOfToken("://")}, when: all{either(
		afterPart(`placeholder run attempt try retry query`),
		both(either(afterPart(`task`), left("cli-")), atLeast(3)),
		both(afterPart(`build`), right(" "), atLeast(2), before(`failed failure error`)))}},

	// web-x7k2p
	{noise: generatedName, token: token.GeneratedSuffix, unless: all{lastingName, both(isShortID, not(jobNearby))}},

	// pod "runner-mpzom75wbbr4qmw2wxfo"
	{noise: generatedName, token: token.LastPart,
		when: all{after(`job jobs pod pods`), left("-"), atLeast(16), is(token.IsSecret)}, unless: all{is(token.IsHex)}},
	{noise: generatedName, token: token.LastPart, when: all{atLeast(24), left("-"), only(token.Lower), is(token.IsSecret)}},
	// A name that was refused for its random part: 'v-token-report-1zu9js9fdtss001tl' is too long
	{noise: generatedName, token: token.LastPart, when: all{before(`is-too-long`), left("-"), atLeast(12), is(token.IsRandomPart)}},
	// An Event is named for its object, and the time in hex.
	{noise: generatedName, token: token.LastPart,
		when: all{length(16, 16), left("."), starts("17", "18", "19", "1a"), is(token.IsHex), mentions(`warning normal event events`)}},
	// clientId=consumer-orders-12
	{noise: generatedName, token: token.EndNumber, when: all{after(`client-id`), left("-"), starts("consumer-", "producer-", "adminclient-")}},
}
