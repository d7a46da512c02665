package patch

import "github.com/statusquo/statusquo/internal/jsontree"

// After returns one merge patch that does to status what earlier and then p do. Both must be
// merge patches. It returns false if there is none, because p fills an object that earlier removes.
func (p Patch) After(earlier Patch) (Patch, bool) {
	fields, ok := compose(jsontree.Object{"status": earlier.Fields["status"]}, p.Fields)
	return Patch{Type: p.Type, Fields: fields}, ok
}

func compose(earlier, later jsontree.Object) (both jsontree.Object, ok bool) {
	both = jsontree.Without(earlier)
	for name, value := range later {
		laterChild, isObject := value.(jsontree.Object)
		if _, isInBoth := earlier[name]; !isInBoth || !isObject {
			both[name] = value
			continue
		}
		earlierChild, wasObject := earlier[name].(jsontree.Object)
		if both[name], ok = compose(earlierChild, laterChild); !ok || !wasObject {
			return nil, false
		}
	}
	return both, true
}
