package patch

import (
	"github.com/statusquo/statusquo/internal/jsontree"
)

const (
	uidPointer             = "/metadata/uid"
	resourceVersionPointer = "/metadata/resourceVersion"
)

// HoldsOnlyIdentity reports whether the patch has a UID or a resourceVersion, and
// sets nothing. A storage migration sends such a patch to have an object stored anew.
func (p Patch) HoldsOnlyIdentity() bool {
	for _, operation := range p.Operations {
		if path := operation["path"]; path != uidPointer && path != resourceVersionPointer {
			return false
		}
	}
	if len(p.Operations) > 0 {
		return true
	}
	metadata := jsontree.Child(p.Fields, "metadata")
	return (metadata["uid"] != nil || metadata["resourceVersion"] != nil) &&
		setsNothing(jsontree.Strip(p.Fields, "name", "namespace", "uid", "resourceVersion", "creationTimestamp"))
}

// setsNothing allows the empty objects that a Go type encodes.
func setsNothing(fields jsontree.Object) bool {
	for _, value := range fields {
		if child, isObject := value.(jsontree.Object); !isObject || !setsNothing(child) {
			return false
		}
	}
	return true
}

// Digest stands for the patch less its resourceVersion, which is only a precondition.
func (p Patch) Digest() jsontree.Digest {
	digest := jsontree.Hash([]any{p.Fields["apiVersion"], p.Fields["kind"], jsontree.Strip(p.Fields, "resourceVersion")})
	for _, operation := range p.Operations {
		if operation["path"] != resourceVersionPointer {
			digest = digest.Then(jsontree.Hash(operation))
		}
	}
	return digest
}
