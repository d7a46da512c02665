package ledger

import (
	"hash/maphash"
	"sync/atomic"
)

// A nameFilter is a Bloom filter: a set of fixed size that never loses a name,
// and may claim one that it was not given. Such a claim costs one write, after
// which the object has a record.
type nameFilter struct{ words [1 << 14]atomic.Uint64 }

type scopedKey struct {
	Key
	scope Scope
}

func (f *nameFilter) probe(name scopedKey) (word *atomic.Uint64, mask uint64) {
	h := maphash.Comparable(seed, name)
	// The low bits choose the word, and three groups of six high bits each choose a bit in it.
	mask = 1<<(h>>58) | 1<<(h>>52&63) | 1<<(h>>46&63)
	return &f.words[h%uint64(len(f.words))], mask
}

// add enters key for all objects with a UID, and for those without one in scope.
func (f *nameFilter) add(key Key, scope Scope) {
	for _, name := range [...]scopedKey{{Key: key}, {key, scope}} {
		word, mask := f.probe(name)
		word.Or(mask)
	}
}

func (f *nameFilter) has(o Object) bool {
	var scope Scope
	if o.UID == "" {
		scope = o.Scope
	}
	// All but the first are what wide writes enter.
	names := [...]Key{
		o.Key,
		{Resource: o.Resource, Name: o.Name},
		{Resource: o.Resource, Namespace: o.Namespace},
		{Resource: o.Resource},
	}
	for _, key := range names {
		if word, mask := f.probe(scopedKey{key, scope}); word.Load()&mask == mask {
			return true
		}
	}
	return false
}
