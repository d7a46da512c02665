// Package route tells apart requests that look alike, but whose contexts send them to
// different clusters or as different users.
//
// A layer beneath a client, such as a wrapper of its transport, may choose either by a
// value in the context. A context cannot list its values, so this package notes which
// keys such layers look up during real requests. Two contexts with the same values for
// all of those keys take the same route.
package route

import (
	"context"
	"hash/maphash"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// maxKeys bounds the memory of a client beneath which a layer makes up new keys.
const maxKeys = 32

var seed = maphash.MakeSeed()

// Keys holds the context keys that the layers beneath one client consult. The zero
// value is ready for use, and safe for concurrent use.
type Keys struct {
	// mu guards changes to known. A change replaces the slice, so readers need no lock.
	mu    sync.Mutex
	known atomic.Pointer[[]any]
	// incomplete is set once a key could not be kept.
	incomplete atomic.Bool
}

// Record returns the context for a real request. It notes the keys that are looked up in
// it, except those of cancellation, logging, tracing, profiling and this library.
func (k *Keys) Record(ctx context.Context) context.Context {
	return &recorder{Context: ctx, keys: k}
}

// Of returns a digest of ctx's values for the noted keys, or 0 if it has none of them.
//
// ok is false if the route cannot be told, and then nothing may be skipped or kept. That
// is so for a value that holds a pointer, a map, a channel or a function.
//
// A request may add a key, so call Of again to learn which route its response came by.
func (k *Keys) Of(ctx context.Context) (route jsontree.Digest, ok bool) {
	if k.incomplete.Load() {
		return 0, false
	}
	for _, key := range k.list() {
		value := ctx.Value(key)
		if value == nil {
			continue
		}
		content, ok := digestOf(value)
		if !ok {
			return 0, false
		}
		// Addition does not depend on the order in which a client has learnt its keys.
		route += hashOf(reflect.TypeOf(key)).Then(hashOf(key)).Then(content)
	}
	return route, true
}

func (k *Keys) list() []any {
	if known := k.known.Load(); known != nil {
		return *known
	}
	return nil
}

func (k *Keys) note(key any) {
	if key == nil || isHarmless(key) {
		return
	}
	if !reflect.ValueOf(key).Comparable() {
		k.incomplete.Store(true)
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	known := k.list()
	switch {
	case slices.Contains(known, key):
	case len(known) == maxKeys:
		k.incomplete.Store(true)
	default:
		known = append(slices.Clone(known), key)
		k.known.Store(&known)
	}
}

type recorder struct {
	context.Context
	keys *Keys
}

func (r *recorder) Value(key any) any {
	r.keys.note(key)
	return r.Context.Value(key)
}

func hashOf(value any) jsontree.Digest { return jsontree.Digest(maphash.Comparable(seed, value)) }
