package ledger

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// A renewal says which resourceVersions only late writes have outdated. A controller
// that holds one of them has missed nothing but its own values.
type renewal struct {
	// guards has the versions that a series of late writes required, the newest first.
	guards []string
	// current is the version that the last of them left.
	current string
}

// then returns r after a late write that moved the object from guard to version.
func (r *renewal) then(guard, version string) *renewal {
	const maxGuards = 8
	if guard == version {
		return r
	}
	next := &renewal{guards: []string{guard}, current: version}
	if r != nil && r.current == guard {
		next.guards = append(next.guards, r.guards[:min(len(r.guards), maxGuards-1)]...)
	}
	return next
}

// Renewed returns the resourceVersion to send in place of one that only late writes
// have outdated. It returns any other as it is.
func (w *Write) Renewed(uid types.UID, version string) string {
	s := w.ledger.lock(w.key)
	defer s.Unlock()
	if !w.isInSlot() {
		return version
	}
	// A patch may have no UID. The same name at the same version is then evidence enough.
	for _, r := range s.slots[w.key].records {
		mayBeTheObject := r.isReachableFrom(w.scope) && r.mayBe(target{uid: uid, scope: w.scope})
		if mayBeTheObject && r.renewal != nil && slices.Contains(r.renewal.guards, version) {
			return r.renewal.current
		}
	}
	return version
}
