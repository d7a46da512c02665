package masking

var (
	versionLabels = vocab(`resource-version resourceversion resource-version-in-precondition rv
		resource-version-in-the-precondition resource-version-in-record resource-version-in-object-meta at-term logterm
		seq-no`)
	// positionLabels introduce a position in a log that grows with every write, if the number is large.
	positionLabels = vocab(`revision rev raft-index commit-index applied-index log-index modify-index zxid lsn
		start-ts commit-ts read-ts update-ts last-committed seqno`)
	versionWord    = vocab(`version`)
	resourceWord   = vocab(`resource`)
	tupleWord      = vocab(`tuple`)
	secondVersions = vocab(`current index`)
)

// findResourceVersion masks a resourceVersion, and its like in etcd and Raft.
func findResourceVersion(sc *scanner) match {
	if end := skip(sc.s, sc.end+1, digit); endsAt(sc.s, sc.start, "tuple (") && sc.next() == ',' && at(sc.s, end) == ')' {
		return mask(sc.start, end) // PostgreSQL moves a row on each update
	}
	if sc.token == "0" || !sc.standsAlone() {
		return match{}
	}
	// "too old resource version: 1 (2)" and "Too large resource version: 1, current: 2" have a second one.
	second := sc.word(0).id == maskWord && sc.prev() == '(' && sc.wordAt(1, versionLabels) ||
		sc.wordAt(0, secondVersions) && sc.word(1).id == maskWord && sc.wordAt(2, versionLabels) ||
		sc.wordAt(0, versionWord) && sc.word(1).id == maskWord && sc.wordAt(2, uidWords) // beside an object's UID
	// It may be called just "version". Nobody numbers releases in the millions, unless by date.
	bare := len(sc.token) <= 9 && (len(sc.token) >= 7 || len(sc.token) >= 3 && endsAt(sc.s, sc.start, "}, version: ")) &&
		!isDate(sc.token) && sc.word(0).gap&gapAssign != 0 &&
		sc.wordAt(0, versionWord) && sc.mentions(resourceWord)
	return sc.wholeIf(bare || second || sc.labelled(versionLabels) || len(sc.token) >= 5 && sc.labelled(positionLabels))
}
