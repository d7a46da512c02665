// Package goroutine carries a value through calls that take no context.
//
// A work queue's Add has no context, and neither has an informer's handler, which
// calls it. Yet the brake must know exactly which event an Add stands for: a guess
// from timing could take a user's edit for an echo, and withhold it. Both calls
// run on one goroutine, so that is what links them.
package goroutine

import (
	"bytes"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Local holds one value for each goroutine. Its zero value is ready for use.
type Local[T any] struct {
	mu     sync.RWMutex
	values map[uint64]*T
}

// Set makes value the calling goroutine's until restore is called.
func (l *Local[T]) Set(value *T) (restore func()) {
	id, ok := currentID()
	if !ok {
		return func() {}
	}
	earlier := l.swap(id, value)
	return func() { l.swap(id, earlier) }
}

func (l *Local[T]) swap(id uint64, value *T) (earlier *T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.values == nil {
		l.values = map[uint64]*T{}
	}
	earlier = l.values[id]
	if l.values[id] = value; value == nil {
		delete(l.values, id)
	}
	return earlier
}

// Get returns the calling goroutine's value, or nil if it has none.
func (l *Local[T]) Get() *T {
	l.mu.RLock()
	empty := len(l.values) == 0
	l.mu.RUnlock()
	if empty {
		return nil
	}
	id, _ := currentID()
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.values[id]
}

// currentID reads the first line of a stack trace: "goroutine 7 [running]:".
func currentID() (id uint64, ok bool) {
	var buffer [32]byte
	header := bytes.TrimPrefix(buffer[:runtime.Stack(buffer[:], false)], []byte("goroutine "))
	digits, _, _ := bytes.Cut(header, []byte(" "))
	id, err := strconv.ParseUint(string(digits), 10, 64)
	return id, err == nil
}

// CalledFrom reports whether a function of one of the packages, given by their
// import paths, is among the nearest callers.
func CalledFrom(packages ...string) bool {
	var callers [64]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if slices.ContainsFunc(packages, func(path string) bool { return strings.HasPrefix(frame.Function, path+".") }) {
			return true
		}
	}
	return false
}
