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

// Shape is the same for patches that set the same fields, whatever their values and
// their order. Only a zero counts, because a Go type cannot show whether that is stored.
func (p Patch) Shape() jsontree.Digest {
	shape := shapeOf(jsontree.Strip(p.Fields, "resourceVersion"))
	for _, operation := range p.Operations {
		shape += jsontree.Hash(jsontree.Without(operation, "value")).Then(shapeOf(operation["value"]))
	}
	return shape
}

func shapeOf(value any) (shape jsontree.Digest) {
	switch value := value.(type) {
	case jsontree.Object:
		for name, child := range value {
			shape += jsontree.HashString(name).Then(shapeOf(child))
		}
	case []any:
		for _, element := range value {
			shape += shapeOf(element).Then(1)
		}
	default:
		if jsontree.IsZero(value) {
			return jsontree.Hash(value)
		}
	}
	return shape
}
