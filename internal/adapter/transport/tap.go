package transport

import (
	"io"
	"slices"
	"sync/atomic"
)

const (
	// chunkSize bounds what a tap copies out of one large read.
	chunkSize = 16 << 10
	// maxKeptBuffer bounds the buffer that a tap keeps from one object for the next.
	maxKeptBuffer = 32 << 10
	// maxLargeBuffers bounds all larger buffers together. Many responses may be incomplete
	// at once, and a watch that nobody reads stays so.
	maxLargeBuffers = 32_000_000
)

// largeBuffers is the memory that counts towards maxLargeBuffers.
var largeBuffers atomic.Int64

// A tap shows a stream to a function, piece by piece. It holds back nothing from the
// client, and keeps no more of the stream than the piece that is incomplete.
type tap struct {
	// consume handles the first piece of data and returns its size, or 0 if it is
	// incomplete. more is false if it wants no more of the stream.
	consume func(data []byte) (size int, more bool)
	pending []byte
	closed  bool
	// charged is the tap's part of largeBuffers.
	charged atomic.Int64
}

// charge makes the tap's part of largeBuffers size bytes, and returns the sum of all parts.
func (t *tap) charge(size int) int64 {
	return largeBuffers.Add(int64(size) - t.charged.Swap(int64(size)))
}

// release is for the end of the stream. It may be called during a write.
func (t *tap) release() { t.charge(0) }

// reserve accounts for the tap's buffer, and reports whether the tap may keep it.
func (t *tap) reserve() bool {
	if cap(t.pending) <= maxKeptBuffer {
		t.release()
		return true
	}
	total := t.charge(cap(t.pending))
	return total <= maxLargeBuffers && len(t.pending) <= MaxBodyBytes
}

// write reports whether the tap still follows the stream.
func (t *tap) write(data []byte) bool {
	if t.closed {
		return false
	}
	t.closed = true // It stays so if consume panics.
	for chunk := range slices.Chunk(data, chunkSize) {
		more := t.writeChunk(chunk)
		if !more || !t.reserve() {
			t.pending = nil
			t.release()
			return false
		}
	}
	t.closed = false
	return true
}

func (t *tap) writeChunk(data []byte) bool {
	if len(t.pending) > 0 {
		t.pending = append(t.pending, data...)
		data = t.pending
	}
	for len(data) > 0 {
		size, more := t.consume(data)
		if !more {
			return false
		}
		if size == 0 {
			break
		}
		data = data[size:]
	}
	if len(data) != len(t.pending) { // Otherwise it is there already.
		if cap(t.pending) > maxKeptBuffer {
			t.pending = nil
		}
		t.pending = append(t.pending[:0], data...)
	}
	return true
}

// A tappedBody shows each read to a tap before the client gets it.
type tappedBody struct {
	io.ReadCloser
	exchange *exchange
	tap      tap
}

func (b *tappedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.exchange.guard(func() { b.tap.write(p[:n]) })
	if err != nil {
		b.tap.release()
	}
	return n, err
}

func (b *tappedBody) Close() error {
	b.tap.release()
	return b.ReadCloser.Close()
}
