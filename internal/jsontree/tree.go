// Package jsontree works on decoded JSON, the one form in which typed objects,
// unstructured objects and patches can be compared with each other.
//
// A tree holds only map[string]any, []any, string, bool, int64, float64 and
// nil. Trees may share memory with an informer's cache, so no function here
// changes its arguments.
package jsontree

import (
	"maps"
	"math"
	"slices"
)

// Object is a JSON object.
type Object = map[string]any

// Equal reports whether a and b encode to the same JSON.
// Absent, null and empty all differ.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case Object:
		b, ok := b.(Object)
		return ok && maps.EqualFunc(a, b, Equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case float64:
		return number(a) == wholeIfPossible(b)
	case string:
		b, ok := b.(string)
		return ok && a == b
	case bool, int64, nil:
		return a == wholeIfPossible(b)
	default:
		return false
	}
}

// number returns f as an int64 if it is whole, since JSON has one kind of number.
func number(f float64) any {
	if f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		return int64(f)
	}
	return f
}

func wholeIfPossible(v any) any {
	if f, ok := v.(float64); ok {
		return number(f)
	}
	return v
}

// IsZero reports whether v holds nothing but what a zero Go value encodes to:
// null, false, 0, "", empty lists and objects of such values.
func IsZero(v any) bool {
	switch v := v.(type) {
	case Object:
		for _, child := range v {
			if !IsZero(child) {
				return false
			}
		}
		return true
	case []any:
		return len(v) == 0
	case string:
		return v == ""
	case bool:
		return !v
	default:
		return v == nil || Equal(v, int64(0))
	}
}

// Child returns the object under key, or nil if there is none.
func Child(o Object, key string) Object {
	child, _ := o[key].(Object)
	return child
}

// String returns the string under key, or "" if there is none.
func String(o Object, key string) string {
	s, _ := o[key].(string)
	return s
}

// With returns a shallow copy of o in which key holds value.
func With(o Object, key string, value any) Object {
	out := Without(o)
	out[key] = value
	return out
}

// Without returns a shallow copy of o that lacks keys.
func Without(o Object, keys ...string) Object {
	if o == nil {
		return Object{}
	}
	out := maps.Clone(o)
	for _, key := range keys {
		delete(out, key)
	}
	return out
}

// Strip returns a shallow copy of a Kubernetes object without the named fields of
// its metadata. It also drops apiVersion and kind, which a typed object has or
// lacks depending on how it was read.
func Strip(object Object, metadataFields ...string) Object {
	out := Without(object, "apiVersion", "kind")
	out["metadata"] = Without(Child(object, "metadata"), metadataFields...)
	return out
}

// Merge returns target with a JSON merge patch (RFC 7386) applied.
func Merge(target, patch Object) Object {
	out := Without(target)
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(out, key)
		case Object:
			out[key] = Merge(Child(target, key), value)
		default:
			out[key] = value
		}
	}
	return out
}
