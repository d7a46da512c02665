package cleanerr

var (
	versionLabels = vocab(`resource-version resourceversion resource-version-in-precondition rv
		resource-version-in-the-precondition resource-version-in-record resource-version-in-object-meta at-term logterm`)
	// positionLabels introduce a position in a log that grows with every write, if the number is large.
	positionLabels = vocab(`revision rev raft-index commit-index applied-index log-index modify-index zxid seq-no lsn`)
	currentWord    = vocab(`current`)
)

// findResourceVersion masks a resourceVersion, and its like in etcd and Raft.
func findResourceVersion(sc *scanner) match {
	if sc.token == "0" || !sc.standsAlone() {
		return match{}
	}
	// "too old resource version: 1 (2)" and "Too large resource version: 1, current: 2" have a second one.
	second := sc.word(0).id == maskWord && sc.prev() == '(' && sc.wordAt(1, versionLabels) ||
		sc.wordAt(0, currentWord) && sc.word(1).id == maskWord && sc.wordAt(2, versionLabels)
	return sc.wholeIf(second || sc.labelled(versionLabels) || len(sc.token) >= 5 && sc.labelled(positionLabels))
}
