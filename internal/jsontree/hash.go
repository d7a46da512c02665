package jsontree

import (
	"hash/maphash"
	"math"
)

// A Digest stands for a tree. It is seeded anew in each process, so text from
// a cluster cannot be chosen to collide, and it must not be stored.
type Digest uint64

var seed = maphash.MakeSeed()

// Tags keep values of different JSON types apart.
const (
	tagNull Digest = iota + 1
	tagFalse
	tagTrue
	tagInt
	tagFloat
	tagList
	tagObject
)

// Then returns the digest of d followed by next. Order matters.
func (d Digest) Then(next Digest) Digest {
	return Digest(maphash.Comparable(seed, [2]Digest{d, next}))
}

// HashBytes returns the digest of raw bytes.
func HashBytes(b []byte) Digest { return Digest(maphash.Bytes(seed, b)) }

// HashString returns the digest of s.
func HashString(s string) Digest { return Digest(maphash.String(seed, s)) }

// Hash returns a digest that is the same for trees that are [Equal].
func Hash(v any) Digest {
	switch v := wholeIfPossible(v).(type) {
	case string:
		return HashString(v)
	case Object:
		var sum Digest // Addition does not depend on map order.
		for key, child := range v {
			sum += HashString(key).Then(Hash(child))
		}
		return tagObject.Then(sum)
	case []any:
		d := tagList
		for _, item := range v {
			d = d.Then(Hash(item))
		}
		return d
	case int64:
		return tagInt.Then(Digest(v))
	case float64:
		return tagFloat.Then(Digest(math.Float64bits(v)))
	case bool:
		if v {
			return tagTrue
		}
		return tagFalse
	default:
		return tagNull
	}
}
