package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

// patience is how long a write waits for a whole body. An API server and its clients send
// theirs at once. A body that takes longer is passed on as it comes, and is not judged.
const patience = time.Second

// peekRequest returns the whole body of req, or nil, and leaves req fit to be sent.
func peekRequest(req *http.Request) []byte {
	if req.Body == nil || req.Body == http.NoBody {
		return nil
	}
	var data []byte
	data, req.Body = peek(req.Context(), req.Body, req.ContentLength)
	if data != nil && req.GetBody == nil {
		// net/http needs this to send the request again after a GOAWAY.
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	}
	return data
}

// peekResponse returns the whole body of resp, or nil, and leaves resp fit to be read.
func peekResponse(ctx context.Context, resp *http.Response) (data []byte) {
	data, resp.Body = peek(ctx, resp.Body, resp.ContentLength)
	return data
}

// peek returns all of body, or nil if that is over [MaxBodyBytes], fails, or has not arrived
// when ctx or [patience] ends. again yields what body would have, errors included.
//
// It takes a goroutine, because any layer may put in a body that stalls, and nothing
// can interrupt a read but closing the body, which its owner still needs.
func peek(ctx context.Context, body io.ReadCloser, length int64) (whole []byte, again io.ReadCloser) {
	if body == nil || length > MaxBodyBytes {
		return nil, body
	}
	ahead := &readAhead{ReadCloser: body, done: make(chan struct{})}
	go ahead.fill(length)
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case <-ahead.done:
	case <-ctx.Done():
	case <-timer.C:
	}
	return ahead.stop(), ahead
}

// A readAhead is a body whose start another goroutine reads, so that nobody has to wait for it.
type readAhead struct {
	io.ReadCloser
	// done is closed once fill has returned.
	done chan struct{}

	mu sync.Mutex
	// data is what fill has read, and taken is how much of that Read has returned.
	data    []byte
	taken   int
	err     error
	stopped bool
}

// fill reads until the body ends, is too long, or stop is called.
func (r *readAhead) fill(length int64) {
	defer close(r.done)
	// The byte beyond the length leaves room for the read that finds the end.
	buffer := make([]byte, 0, max(length+1, 4096))
	for len(buffer) <= MaxBodyBytes {
		if len(buffer) == cap(buffer) {
			size := min(2*len(buffer), MaxBodyBytes+1)
			buffer = append(make([]byte, 0, size), buffer...)
		}
		n, err := r.ReadCloser.Read(buffer[len(buffer):cap(buffer)])
		buffer = buffer[:len(buffer)+n]

		r.mu.Lock()
		r.data = buffer
		r.err = err
		stopped := r.stopped
		r.mu.Unlock()
		if err != nil || stopped {
			return
		}
	}
}

// stop returns the whole body if it has arrived.
func (r *readAhead) stop() []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
	if !errors.Is(r.err, io.EOF) || len(r.data) > MaxBodyBytes {
		return nil
	}
	return r.data
}

func (r *readAhead) Read(p []byte) (int, error) {
	if n := r.take(p); n > 0 {
		return n, nil
	}
	<-r.done // A read may still be under way.
	if n := r.take(p); n > 0 || len(p) == 0 {
		return n, nil
	}
	if r.err != nil {
		return 0, r.err
	}
	return r.ReadCloser.Read(p)
}

func (r *readAhead) take(p []byte) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	n := copy(p, r.data[r.taken:])
	r.taken += n
	return n
}
