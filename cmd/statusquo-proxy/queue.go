package main

import (
	"context"
	"math"
	"time"
)

// A writeQueue bounds the memory of the writes in flight. To judge one, the library decodes its
// body, the stored object and the response, which takes many times their size.
//
// Writes wait only for others of their own size, so that a Lease is never behind a large object.
type writeQueue struct {
	classes []sizeClass
	// overflow lets one write in from time to time although its class is full. Those that
	// fill it may be stalled, or may wait for a webhook that is itself waiting to write.
	overflow <-chan time.Time
}

type sizeClass struct {
	maxBytes int
	// inFlight holds one element for each write.
	inFlight chan struct{}
}

const (
	smallWriteBytes  = 16 << 10
	overflowInterval = 2 * time.Second
)

// newWriteQueue gives each class about 4 MB, since etcd stores little more than 1 MB in an object.
func newWriteQueue() *writeQueue {
	return &writeQueue{
		classes: []sizeClass{
			{maxBytes: smallWriteBytes, inFlight: make(chan struct{}, 256)},
			{maxBytes: 256 << 10, inFlight: make(chan struct{}, 16)},
			{maxBytes: math.MaxInt, inFlight: make(chan struct{}, 3)},
		},
		overflow: time.Tick(overflowInterval),
	}
}

// wait returns once a write of this size may start. The caller must call done at its end.
func (q *writeQueue) wait(ctx context.Context, size int) (done func(), err error) {
	inFlight := q.classOf(size).inFlight
	done = func() { <-inFlight }
	select {
	case inFlight <- struct{}{}:
		return done, nil
	default:
	}
	select {
	case inFlight <- struct{}{}:
		return done, nil
	case <-q.overflow:
		return func() {}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (q *writeQueue) classOf(size int) sizeClass {
	i := 0
	for size > q.classes[i].maxBytes {
		i++
	}
	return q.classes[i]
}
