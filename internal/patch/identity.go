package patch

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/jsontree"
)

const (
	uidPointer             = "/metadata/uid"
	resourceVersionPointer = "/metadata/resourceVersion"
)

// HoldsOnlyIdentity reports whether the patch has a UID or a resourceVersion, and
// sets nothing. A storage migration sends such a patch to have an object stored anew.
func (p Patch) HoldsOnlyIdentity() bool {
	if len(p.Operations) > 0 {
		return !slices.ContainsFunc(p.Operations, func(operation jsontree.Object) bool {
			return operation["path"] != uidPointer && operation["path"] != resourceVersionPointer
		})
	}
	metadata := jsontree.Child(p.Fields, "metadata")
	hasIdentity := metadata["uid"] != nil || metadata["resourceVersion"] != nil
	return hasIdentity && p.IsEmpty()
}

// IsEmpty reports whether the patch names no field but those that identify its object.
func (p Patch) IsEmpty() bool {
	// A Go type encodes an unset creationTimestamp as null.
	rest := jsontree.Strip(p.Fields, "name", "namespace", "uid", "resourceVersion", "creationTimestamp")
	return len(p.Operations) == 0 && setsNothing(rest)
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

// ResourceVersion returns the resourceVersion that the patch requires, if any.
func (p Patch) ResourceVersion() string {
	for _, operation := range p.Operations {
		if operation["path"] == resourceVersionPointer {
			return jsontree.String(operation, "value")
		}
	}
	return jsontree.String(jsontree.Child(p.Fields, "metadata"), "resourceVersion")
}

// WithResourceVersion returns p such that the server refuses it at any other resourceVersion.
func (p Patch) WithResourceVersion(version string) Patch {
	if p.Type != types.JSONPatchType {
		metadata := jsontree.With(jsontree.Child(p.Fields, "metadata"), "resourceVersion", version)
		p.Fields = jsontree.With(p.Fields, "metadata", metadata)
		return p
	}
	operations := slices.Clone(p.Operations)
	if p.ResourceVersion() == "" {
		// A failed test would be answered as a bad request, and this is answered with a Conflict.
		operations = append(operations, jsontree.Object{"op": "replace", "path": resourceVersionPointer})
	}
	for i, operation := range operations {
		if operation["path"] == resourceVersionPointer {
			operations[i] = jsontree.With(operation, "value", version)
		}
	}
	p.Operations = operations
	return p
}
