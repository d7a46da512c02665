package route

import (
	"math"
	"reflect"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// maxParts bounds the work for one value, which may also be a slice that holds itself.
const maxParts = 1000

// digestOf returns the digest of a value's type and content, if it is plain data.
//
// Nothing can stand for a pointer or a map. Its address does not, because the target may
// change, and a new target may get an old address. Its content does not, because a layer
// may go by the address, and another goroutine may be writing there.
func digestOf(value any) (jsontree.Digest, bool) {
	w := walker{digest: hashOf(reflect.TypeOf(value))}
	ok := w.walk(reflect.ValueOf(value))
	return w.digest, ok
}

type walker struct {
	digest jsontree.Digest
	parts  int
}

func (w *walker) add(d jsontree.Digest) { w.digest = w.digest.Then(d) }

// walk adds v to the digest, and reports whether v is plain data.
func (w *walker) walk(v reflect.Value) bool {
	w.parts++
	switch {
	case w.parts > maxParts:
		return false
	case v.Kind() == reflect.String:
		w.add(jsontree.HashString(v.String()))
	case v.Kind() == reflect.Bool:
		w.add(hashOf(v.Bool()))
	case v.CanInt():
		w.add(jsontree.Digest(v.Int()))
	case v.CanUint() && v.Kind() != reflect.Uintptr:
		w.add(jsontree.Digest(v.Uint()))
	case v.CanFloat():
		w.add(jsontree.Digest(math.Float64bits(v.Float())))
	case v.Kind() == reflect.Struct:
		return w.walkEach(v.NumField(), v.Field)
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		return w.walkEach(v.Len(), v.Index)
	case v.IsZero():
		w.add(0) // A nil pointer, map or interface has no target.
	case v.Kind() == reflect.Interface:
		w.add(hashOf(v.Elem().Type()))
		return w.walk(v.Elem())
	default:
		return false
	}
	return true
}

func (w *walker) walkEach(count int, part func(int) reflect.Value) bool {
	w.add(jsontree.Digest(count))
	for i := range count {
		if !w.walk(part(i)) {
			return false
		}
	}
	return true
}
