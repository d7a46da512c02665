package ledger

import "k8s.io/apimachinery/pkg/types"

// A target tells apart the objects of one name: in other clusters, or deleted and created
// again. A record has no UID only if a fake client holds its object. A write has none if
// neither its body nor its caller's object tells it.
//
// Which test to use depends on what a mistake would cost.
type target struct {
	uid   types.UID
	scope Scope
}

func (o Object) target() target { return target{uid: o.UID, scope: o.Scope} }

// isReachableFrom reports whether any write in scope could change the object. It is the
// test for raising doubt, so it rules out only the objects of another fake client. One
// cluster may have several URLs, and the server ignores the UID of most patches and deletes.
func (t target) isReachableFrom(scope Scope) bool { return t.uid != "" || t.scope == scope }

// mayBe reports whether nothing shows that the two are different objects. It is the test
// for waiting, so that a cluster that hangs does not hold up the others.
func (t target) mayBe(other target) bool {
	if t.uid != "" && other.uid != "" {
		return t.uid == other.uid
	}
	return !t.scope.isOtherServerThan(other.scope)
}

// is reports whether the two are taken for one object. It is the test for acting on
// a late write, which is none of a namesake's business.
func (t target) is(other target) bool {
	if t.uid != "" && other.uid != "" {
		return t.uid == other.uid
	}
	return t.scope == other.scope
}

// mayShareStorageWith reports whether one of the two objects may have replaced the other.
// Only then can their resourceVersions be compared.
func (t target) mayShareStorageWith(other target) bool {
	return t.uid != "" && other.uid != "" && !t.scope.isOtherServerThan(other.scope)
}
