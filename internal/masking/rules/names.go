package rules

import (
	"strings"

	"github.com/statusquo/statusquo/internal/masking/token"
)

const tempDirs = `tmp temp t tmpmounts tmpdir shm scratch`

var (
	inTempDir  = under(tempDirs, 0, 0)
	inTempTree = under(tempDirs, 0, 16)
	// saysTemporary holds for a name that says so itself, wherever it is.
	saysTemporary = either(right(".tmp"), leftOfToken(".tmp."), starts("temp-", "temp_", "go-build"), check(func(t *token.Text) bool {
		name := t.Prefix()
		return strings.Contains(name, "tmp") || strings.Contains(name, "TEMP_") || strings.Contains(name, "TMP_")
	}))

	last6, last8, last10 = token.Last(6), token.Last(8), token.Last(10)
)

// tempRules mask the random part of a temporary name, and leave the rest of the path.
var tempRules = []rule{
	{noise: tempPath, certain: true, token: token.UUID, when: all{either(inTempDir, saysTemporary)}},
	{noise: tempPath, token: token.UUID, when: all{inTempTree}, unless: all{inName}},

	// The usual libraries add a fixed number of characters, which may happen to spell a word.
	{noise: tempPath, certain: true, token: last6, when: all{left(".tmp", "tmp_pack_", "tmp_idx_", "tmp_obj_", "tmp_rev_")}},
	{noise: tempPath, certain: true, token: last6, when: all{left("/tmp", "tmp.", "/incoming-"), is(token.IsRandomPart)}},
	{noise: tempPath, certain: true, token: last10, when: all{left("tmp.")}},
	{noise: tempPath, certain: true, token: last8, when: all{left("/tmp", `\tmp`, ".tmp")}},
	{noise: tempPath, certain: true, token: last8, when: all{left("tmp"), starts("tmp"), is(token.IsRandomPart)}},
	// /tmp/payload_a7_k2xq9
	{noise: tempPath, certain: true, token: last8, when: all{left("_", "-"), inTempDir, is(isPythonSuffix)}},

	{noise: tempPath, certain: true, token: token.LastOf("pip-", 8), when: all{left("-")}},

	// /tmp/render-417024090
	{noise: tempPath, certain: true, token: token.LongNumber, when: all{either(inTempDir, saysTemporary)}, unless: all{endsInRandomSuffix}},
	{noise: tempPath, token: token.LongNumber, when: all{inTempTree}, unless: all{inTempDir, tokenHoldsUUID}},
	// .index.yaml1234567890, as os.CreateTemp names a file beside its target
	{noise: tempPath, certain: true, token: token.LongNumber, when: all{leftOfToken("."), length(8, 10), only(token.Digit), followsExtension}},

	// /tmp/build-Zq4hL8
	{noise: tempPath, certain: true, token: token.LastPart, when: all{either(follows(tempDirs), left(".")), inTempDir, is(token.IsRandomSuffix)}, unless: all{tokenHoldsUUID}},
	{noise: tempPath, token: token.LastPart, when: all{either(left("-", "_", "."), right(".tmp")), atLeast(6), saysTemporary,
		either(both(has(token.Lower), is(token.IsRandomSuffix)), both(atLeast(10), is(token.IsRandomPart)))},
		unless: all{tokenHoldsUUID}},
	{noise: tempPath, certain: true, token: token.LastPart, when: all{left("9-", ">-"), inTempDir, is(token.IsRandomPart)}, unless: all{tokenHoldsUUID}},
}

var tokenHoldsUUID = check(func(t *token.Text) bool { return token.HoldsUUID(t.Name()) })

// endsInRandomSuffix holds if the value is digits that a random suffix happens to hold.
var endsInRandomSuffix = check(func(t *token.Text) bool {
	start := token.SkipBack(t.S, t.Token.End, token.Alnum)
	return start <= t.Value.Start && t.Value.End <= t.Token.End && token.IsRandomSuffix(t.S[start:t.Token.End])
})

func isPythonSuffix(s string) bool {
	return !token.Holds(s, token.Upper) && !strings.Contains(s, "-") && token.IsRandomPart(s)
}

var followsExtension = check(func(t *token.Text) bool {
	extension := t.Prefix()
	return len(extension) <= 4 && token.Only(extension, token.Lower) && token.At(t.S, t.Value.End) != '.'
})

const (
	// ownedThings are what users own or configure, and know by an id.
	ownedThings = ` subscription subscriptions tenant client key keys volume volumes vol app application appid
		oid tid principal object identity user group role definition assignment policy rule project account organization
		org organisation directory domain realm workspace team space folder site zone region cluster node server
		instance machine vm host disk snapshot backup image template flavor network net subnet vpc vnet port router
		gateway balancer lb loadbalancer listener pool member monitor firewall interface nic ip address endpoint tunnel
		record certificate cert secret credential credentials vault database db table index bucket share filesystem fs
		fsid device partition dataset datastore store storage resource service plan offering binding broker connector
		provider stack deployment environment env pipeline repository repo registry function mapping queue topic
		dashboard datasource alert channel webhook integration license product sku scope permission audience issuer
		subject owner customer consumer route target source destination parent entity item document model catalog
		profile config configuration version name named namespace agent runner installation droplet attachment handle pv
		pvc claim lun kid grant detector schedule collection set list entry asset warehouse keyspace shard replica
		datacenter nodepool uuid guid serial mount osd opaque-ref val aadapp aaduser upstream backend aud sub iss azp
		for-id with-id by-id found-for found expected got want wanted actual `

	// actions take a resource as their object: "cannot delete widget <uuid>".
	actions = `get getting find finding create creating update updating delete deleting read reading fetch fetching
		attach attaching detach detaching describe describing retrieve retrieving remove removing lookup load loading
		unknown such import importing`
)

var (
	idLabels     = token.NewSet(idWords)
	prepositions = token.NewSet(`for of in on to from`)
)

// idOfThing holds after "<thing> id". The ids of requests and the like were taken by an earlier rule.
var idOfThing = check(func(t *token.Text) bool {
	// In "source=web id=…", the word before "id" is the value of another key.
	otherKey := t.Gap(0) == token.Assign && t.Gap(1) == token.Space && (t.Gap(2) == token.Assign || t.Gap(2) == token.Join && t.Gap(3) == token.Assign)
	return t.After(idLabels) && t.Gap(t.Label()+1)&^(token.Space|token.Join|token.Dot) == 0 && !otherKey
})

// afterNoun holds in "for widget <value>".
var afterNoun = check(func(t *token.Text) bool {
	return t.Gap(0)&^token.Quote == token.Space && t.Gap(1) == token.Space && t.WordIs(1, prepositions)
})

// inResourceName holds in a path, a query, an ARN, a host name or a file name.
var inResourceName = either(inPath, inName, startsName, right("/", "@", "::", "-9", "_", ".9", ":9-", ":99-"), check(func(t *token.Text) bool {
	// A colon may part a label from its value. Only in a row of them is it a separator.
	mark, key := token.At(t.S, t.Value.Start-1), token.SkipBack(t.S, t.Value.Start-1, token.InName)
	return mark == ':' && token.EndsWith(t.S, key, ":", "/") || mark == '=' && token.EndsWith(t.S, key, "?", "&")
}))

// uuidRules mask a UUID unless its surroundings show that it names something that the user owns or configured.
var uuidRules = []rule{
	{noise: uuid, token: token.UUID, when: all{after(`uid uids uid-in-precondition uid-in-object-meta uid-in-record uid-in-the-precondition member-id memberid`)}},
	// Programs put a fresh one in the name of a log, a network namespace, a client or a session.
	{noise: uuid, token: token.UUID, when: all{either(right(".log", ".part"), left("netns/", "netns/cni-", "netns/cnitest-", "://client-", "<random>_"),
		starts("consumer-"), near(3, `lsid`))}},
	// cannot attach volume: [<uuid>] is not available
	{noise: uuid, token: token.UUID, when: all{left(": [", "= ["), right("] ", "]:")}, unless: all{before(resourceStates), after(idWords)}},
	{noise: uuid, token: token.UUID, unless: all{
		inResourceName, starts("00000000-0000-"), after(ownedThings + rejectedInput), idOfThing,
		both(afterNoun, not(after(exchanges+occasions+works))),
		before(resourceStates + `to-be to-become to-reach`),
		both(not(assigned), inClause(2, actions)),
		both(left("("), right(")"), inClause(7, actions)),
		left(")=(", "[id=", "[{", "[{ "), // the value of a key, or a field of a request
		both(after(idWords), near(3, `lock-info dup-key duplicate-key`)),
		continuesListOfUUIDs,
	}},
	// A checksum looks like a UUID without hyphens, so only one that nothing introduces is masked.
	{noise: uuid, token: token.Name,
		when:   all{length(32, 32), either(left("]"), both(left("(", "["), either(unlabelled, after(`#`)))), is(token.IsHex)},
		unless: all{inResourceName, before(resourceStates), near(3, checksums), mentions(`checksum checksums digest hash etag fingerprint`)}},
}

// continuesListOfUUIDs holds for a UUID that follows one that was kept.
var continuesListOfUUIDs = check(func(t *token.Text) bool {
	const reach = len(`\", \"`) + 36
	return t.Gap(0)&token.Break != 0 && token.HoldsUUID(t.S[max(0, t.Value.Start-reach):t.Value.Start]) && !t.WordIs(0, idMasks)
})

var idMasks = token.NewSet(`<uuid> <random>`)

const containers = ` container containers sandbox task exec containerd docker cri-o crio libpod shim compute-system pod endpoint `

// containerRules mask the ids and names that a container runtime makes up for each try. Digests and commits stay.
var containerRules = []rule{
	{noise: containerID, token: token.LastPart, when: all{length(64, 64), is(token.IsHex),
		either(left("docker-", "containerd-", "crio-", "libpod-", "conmon-"), not(inName)),
		either(near(4, containers), mentions(`container containers containerd sandbox docker crio runc cgroup kubepods oci cni
			netns hcs podman ctr cri kubelet shim overlay pod`))},
		unless: all{both(near(2, checksums), not(after(containers))), near(3, `sha-# blobs layers`)}},
	{noise: containerID, token: token.LastPart, unless: all{inName, both(only(token.Digit), not(length(12, 12)))},
		when: all{after(containers + idOf(containers) + `running-in`), length(10, 13), is(token.IsHex)}},

	// run-r8e436e5e.scope
	{noise: runtimeName, token: token.From("run-", "session-"), when: all{right(".scope", ".service"), has(token.Digit)}},
	// A pod's end of a virtual Ethernet pair, its chain in iptables, and the key of a layer that is being unpacked
	{noise: runtimeName, token: token.From("veth", "lxc", "CNI-DN-", "CNI-SN-", "CNI-", "extract-"),
		when: all{atLeast(7), either(is(token.IsHex), starts("extract-99999"))}},
}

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

func isHashAndSuffix(s string) bool { return token.At(s, 8) == '-' && token.IsHex(s[:8]) }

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
	{noise: generatedName, token: token.LastPart, when: all{after(`job jobs pod pods`), left("-"), atLeast(16), is(token.IsSecret)}, unless: all{is(token.IsHex)}},
	{noise: generatedName, token: token.LastPart, when: all{atLeast(24), left("-"), only(token.Lower), is(token.IsSecret)}},
	// A name that was refused for its random part: 'v-token-report-1zu9js9fdtss001tl' is too long
	{noise: generatedName, token: token.LastPart, when: all{before(`is-too-long`), left("-"), atLeast(12), is(token.IsRandomPart)}},
	// An Event is named for its object, and the time in hex.
	{noise: generatedName, token: token.LastPart,
		when: all{length(16, 16), left("."), starts("17", "18", "19", "1a"), is(token.IsHex), mentions(`warning normal event events`)}},
	// An instance that could not be created gets a new name on the next try.
	{noise: generatedName, token: token.Last(len("e6bd6eda-nb0t")), when: all{before(`creation-failed`), left("-"), is(isHashAndSuffix)}},
	// clientId=consumer-orders-12
	{noise: generatedName, token: token.EndNumber, when: all{after(`client-id`), left("-"), starts("consumer-", "producer-", "adminclient-")}},
}
