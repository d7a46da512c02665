package ownership

import (
	"slices"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// vanished reports whether a value of intent has no field in the response. It
// may live on elsewhere, as a Secret's stringData does in data, where drift
// would show under none of the owned paths.
func vanished(intent, response any) bool {
	switch intent := intent.(type) {
	case nil:
		return false
	case jsontree.Object:
		object, _ := response.(jsontree.Object)
		for name, value := range intent {
			// The server drops a zero from its place. One whose place has gone too may have moved.
			if isDroppedZero := object != nil && isScalar(value) && jsontree.IsZero(value); !isDroppedZero && vanished(value, object[name]) {
				return true
			}
		}
		return false
	case []any:
		list, _ := response.([]any)
		for i, element := range intent {
			survivesAs := func(candidate any) bool { return !vanished(element, candidate) }
			// Others may add elements, but mostly each keeps its index.
			if (i >= len(list) || !survivesAs(list[i])) && !slices.ContainsFunc(list, survivesAs) {
				return true
			}
		}
		return false
	default:
		return response == nil
	}
}

func isScalar(value any) bool {
	switch value.(type) {
	case jsontree.Object, []any:
		return false
	default:
		return true
	}
}
