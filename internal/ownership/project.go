package ownership

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// project returns the part of value that set, in the FieldsV1 format, names.
// Where it cannot follow the set it returns all of value, which errs towards
// a write.
func project(set jsontree.Object, value any) any {
	if len(set) == 0 {
		return value
	}
	switch value := value.(type) {
	case jsontree.Object:
		return projectObject(set, value)
	case []any:
		return projectList(set, value)
	default:
		return value
	}
}

func projectObject(set, object jsontree.Object) any {
	out := make(jsontree.Object, len(set))
	for member := range set {
		name, isField := strings.CutPrefix(member, "f:")
		if !isField && member != "." {
			return object
		}
		if child, present := object[name]; present && isField {
			out[name] = project(jsontree.Child(set, member), child)
		}
	}
	return out
}

// A selector picks list elements by key fields (k:), value (v:) or index (i:).
type selector struct {
	by      string
	operand any
	fields  jsontree.Object
}

func (s selector) matches(index int, element any) bool {
	switch s.by {
	case "k":
		keys, _ := s.operand.(jsontree.Object)
		object, _ := element.(jsontree.Object)
		for name, key := range keys {
			// A key can name a default that is not stored.
			if value, present := object[name]; present && !jsontree.Equal(key, value) {
				return false
			}
		}
		return true
	case "v":
		return jsontree.Equal(s.operand, element)
	default:
		return s.operand == int64(index)
	}
}

// projectList keeps the owned elements in their order, which an apply restores.
func projectList(set jsontree.Object, list []any) any {
	selectors := make([]selector, 0, len(set))
	for member := range set {
		if member == "." {
			continue
		}
		by, operand, _ := strings.Cut(member, ":")
		s := selector{by: by, fields: jsontree.Child(set, member)}
		if by != "k" && by != "v" && by != "i" || json.Unmarshal([]byte(operand), &s.operand) != nil {
			return list
		}
		selectors = append(selectors, s)
	}
	out := make([]any, 0, len(selectors))
	for i, element := range list {
		var owned any
		matches := 0
		for _, s := range selectors {
			if s.matches(i, element) {
				owned = project(s.fields, element)
				matches++
			}
		}
		switch {
		case matches == 1:
			out = append(out, owned)
		case matches > 1:
			out = append(out, element)
		}
	}
	return out
}
