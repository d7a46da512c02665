package rules

import "github.com/statusquo/statusquo/internal/masking/token"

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
	followsValue := t.Gap(2) == token.Assign || (t.Gap(2) == token.Join && t.Gap(3) == token.Assign)
	otherKey := t.Gap(0) == token.Assign && t.Gap(1) == token.Space && followsValue
	return t.After(idLabels) && t.Gap(t.Label()+1).Only(inPhrase) && !otherKey
})

// afterNoun holds in "for widget <value>".
var afterNoun = check(func(t *token.Text) bool {
	return t.Gap(0)&^token.Quote == token.Space && t.Gap(1) == token.Space && t.WordIs(1, prepositions)
})

// inResourceName holds in a path, a query, an ARN, a host name or a file name.
var inResourceName = either(inPath, inName, startsName, right("/", "@", "::", "-9", "_", ".9", ":9-", ":99-"),
	both(left(":"), leftOfKey(":", "/")), // A colon may part a label from its value. Only in a row of them is it a separator.
	both(left("="), leftOfKey("?", "&")))

// uuidRules mask a UUID unless its surroundings show that it names something that the user owns or configured.
var uuidRules = []rule{
	{noise: uuid, token: token.UUID,
		when: all{after(`uid uids uid-in-precondition uid-in-object-meta uid-in-record uid-in-the-precondition member-id memberid`)}},
	// Programs put a fresh one in the name of a log, a network namespace, a client or a session.
	{noise: uuid, token: token.UUID,
		when: all{either(right(".log", ".part"), left("netns/", "netns/cni-", "netns/cnitest-", "://client-", "<random>_"),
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
	return t.Gap(0).Has(token.Break) && token.HoldsUUID(t.S[max(0, t.Value.Start-reach):t.Value.Start]) && !t.WordIs(0, idMasks)
})

var idMasks = token.NewSet(`<uuid> <random>`)
