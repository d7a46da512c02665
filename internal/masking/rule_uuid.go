package masking

import (
	"slices"
	"strings"
)

var (
	uidWords = vocab(`uid uids uid-in-precondition uid-in-object-meta uid-in-record uid-in-the-precondition`)

	operationsWord = vocab(`operations`)
	comparedValues = vocab(`found expected got want wanted actual`)
	lastingRecords = vocab(`lock-info dup-key duplicate-key`)
	memberLabels   = vocab(`member-id`)
	sessionKeys    = vocab(`lsid`)
	buildPages     = vocab(`builds-region`)
	prepositions   = vocab(`for of in on to from`)

	// ownedThings are what users own or configure, and know by a UUID.
	ownedThings = vocab(`subscription subscriptions tenant client key keys volume volumes vol app application appid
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
		for-id with-id by-id found-for`)

	// actions take a resource as their object: "cannot delete widget <uuid>".
	actions = vocab(`get getting find finding create creating update updating delete deleting read reading fetch
		fetching attach attaching detach detaching describe describing retrieve retrieving remove removing lookup load
		loading unknown such import importing`)

	// resourceStates follow the name of a thing, and never the id of a request.
	resourceStates = vocab(`not-found was-not-found is-not-found does-not-exist doesn-t-exist already-exists
		could-not-be-found cannot-be-found is-in-use is-not-a-valid is-already is-still is-disabled is-not-authorized`)
	awaitedStates = vocab(`to-be to-become to-reach`)
)

// findUUID masks a UUID unless its surroundings show that it names something that the user owns or configured.
func findUUID(sc *scanner) match {
	i := sc.uuid
	if i < 0 {
		return match{}
	}
	start, end := sc.start+i, sc.start+i+uuidLen
	if is(sc.s, start-1, hexDigit) || is(sc.s, end, hexDigit) {
		return match{}
	}
	if i > 0 {
		sc.lookFrom(start)
		defer sc.lookFrom(sc.start)
	}
	switch {
	case sc.labelled(uidWords), sc.namesGeneratedThing(start), endsAt(sc.s, start, `("`) && sc.near(3, sessionKeys):
		return mask(start, end)
	case len(sc.token) > uuidLen:
		return match{}
	case strings.HasPrefix(sc.token, "00000000-0000-"), sc.inPathOrName(), sc.namesOwnedThing():
		return keep(end)
	}
	return mask(start, end)
}

// namesGeneratedThing reports whether the UUID at start follows a prefix that programs put before a fresh one.
func (sc *scanner) namesGeneratedThing(start int) bool {
	if start == sc.start {
		return endsAt(sc.s, start, "netns/") || sc.prev() == '/' && at(sc.s, skipBack(sc.s, start-1, inToken)-1) == '=' &&
			sc.near(5, buildPages) ||
			skipOne(sc.s, sc.end, ".log", ".part") > sc.end
	}
	return endsAt(sc.s, start, "://client-") || endsAt(sc.s, start, "netns/cni-") ||
		endsAt(sc.s, start, "netns/cnitest-") || (sc.prev() == '.' && sc.near(7, operationsWord) ||
		strings.HasPrefix(sc.token, "consumer-") || sc.isMemberID() ||
		sc.s[start-1] == '_' && start+uuidLen == sc.end && indexGeneratedSuffix(sc.token) >= 0) // a leader's identity
}

// isMemberID reports whether the token is the name that a group of consumers gave to a member when it joined.
func (sc *scanner) isMemberID() bool {
	sc.lookFrom(sc.start)
	return sc.labelled(memberLabels)
}

// inPathOrName reports whether the token is part of a path, an ARN, a host name or a file name.
func (sc *scanner) inPathOrName() bool {
	s := sc.s
	if w := sc.word(0); w.gap&gapSlash != 0 && w.gap&gapSpace == 0 || w.gap == gapJoin {
		return true
	}
	if fits(s, sc.end, ":9") && fits(s, skip(s, sc.end+1, digit), "-9") { // a MySQL server and its transactions
		return true
	}
	if next := sc.next(); next == '/' || next == '@' || next == '.' && is(s, sc.end+1, alnum) || sc.prev() == '\\' {
		return true
	}
	// A colon may part a label from its value. Only in a row of them is it a separator, as in an ARN.
	return sc.prev() == ':' && (at(s, skipBack(s, sc.start-1, inBase64)-1) == ':' || startsAt(s, sc.end, "::"))
}

func (sc *scanner) namesOwnedThing() bool {
	n := sc.label()
	switch {
	case sc.followedBy(sc.end, resourceStates), sc.followedBy(sc.end, awaitedStates):
		return true
	case endsAt(sc.s, sc.start, ")=("): // the value of a key, as PostgreSQL prints it
		return true
	case sc.prev() == '(' && sc.next() == ')' && sc.inClause(7, actions), endsAt(sc.s, sc.start, "[id="): // as Terraform names a resource
		return true
	case endsAt(sc.s, sc.start, "[{ "), endsAt(sc.s, sc.start, "[{"): // a field of a request, as %v prints it
		return true
	case sc.prev() == '=' && strings.IndexByte("?&", at(sc.s, skipBack(sc.s, sc.start-1, inToken)-1)) >= 0: // what a URL asks for
		return true
	case n == noLabel:
		// A later member of a list is what the first was.
		return sc.floor > 0 && sc.start-sc.floor <= len(`\", \"`) && uuidAt(sc.s, sc.floor-uuidLen) && sc.word(0).id != maskWord
	case sc.wordAt(n, rejectedInput), sc.wordAt(n, comparedValues), sc.wordAt(n, idWords) && sc.near(3, lastingRecords):
		return true
	case sc.wordAt(n, idWords) && sc.isBareKey(n) && sc.word(n).gap&gapSpace == 0 &&
		sc.word(n+1).gap&gapOpen == 0 && sc.isInLogLine():
		return false
	case sc.wordAt(n, idWords):
		// Any other "<thing> id" is a thing's: the ids of requests and the like were taken by an earlier rule.
		return sc.word(n+1).gap&^(gapSpace|gapJoin) == 0 && sc.word(n+1).id != maskWord ||
			sc.wordAt(n, ownedThings) && sc.word(n+1).id != noWord
	case sc.word(n).gap&(gapAssign|gapOpen) == gapAssign|gapOpen && sc.prev() == '[' && sc.next() == ']' &&
		sc.word(n).gap&gapQuote == 0:
		return false // "cannot attach volume: [<uuid>] …" tags the message that follows
	}
	return sc.wordAt(n, ownedThings) || sc.word(n).gap&gapAssign == 0 && (sc.wordAt(n, actions) || sc.qualified(n, actions)) ||
		sc.word(n).id == unknownWord && sc.word(n).gap&^gapQuote == gapSpace && sc.qualified(n, prepositions) // "for widget <uuid>"
}

// isInLogLine reports whether the scan has masked a time, as it has by now in a line of a log.
func (sc *scanner) isInLogLine() bool {
	return slices.ContainsFunc(sc.spans[:min(len(sc.spans), 4)], func(sp Span) bool { return sp.Mask == timeMask })
}

// findCompactUUID masks a UUID that is written without hyphens, where nothing introduces it.
// A checksum looks the same, so it takes less to keep one than to keep a UUID.
func findCompactUUID(sc *scanner) match {
	if len(sc.token) != compactUUIDLen || !only(sc.token, digit|lowerHex) || sc.inPathOrName() ||
		sc.followedBy(sc.end, resourceStates) {
		return match{}
	}
	n := sc.label()
	unlabelled := sc.prev() == ']' || (sc.prev() == '(' || sc.prev() == '[') && (n == noLabel || sc.word(n).id == numberWord)
	return sc.wholeIf(unlabelled && !sc.near(3, checksumWords) && !sc.vetoedBy(digestWords))
}

const compactUUIDLen = 32

var digestWords = vocab(`checksum checksums digest hash etag fingerprint`)
