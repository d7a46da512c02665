package patch

import "github.com/statusquo/statusquo/internal/jsontree"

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

// Shape is the same for patches that set the same fields, whatever their values and
// their order. Only a zero counts, because a Go type cannot show whether that is stored.
func (p Patch) Shape() jsontree.Digest {
	shape := shapeOf(jsontree.Strip(p.Fields, "resourceVersion"))
	for _, operation := range p.Operations {
		shape += jsontree.Hash(jsontree.Without(operation, "value")).Then(shapeOf(operation["value"]))
	}
	return shape
}

// shapeOf adds up the digests of the children, so that their order does not count.
func shapeOf(value any) (shape jsontree.Digest) {
	switch value := value.(type) {
	case jsontree.Object:
		for name, child := range value {
			shape += jsontree.HashString(name).Then(shapeOf(child))
		}
	case []any:
		for _, element := range value {
			shape += shapeOf(element).Then(1) // An element counts even if its own shape is 0.
		}
	default:
		if jsontree.IsZero(value) {
			return jsontree.Hash(value)
		}
	}
	return shape
}
