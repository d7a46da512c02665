package transport

import (
	"bytes"
	"io"
	"net/http"
	"sync"
)

// An allowance bounds the memory of the lists that are buffered at one time.
type allowance struct {
	mu   sync.Mutex
	used int
}

// take returns how many of the wanted bytes it grants.
func (a *allowance) take(want, limit int) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	granted := max(0, min(want, limit-a.used))
	a.used += granted
	return granted
}

func (a *allowance) giveBack(size int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.used -= size
}

// peek is like the function [peek], but limit is for all buffers together. A buffer
// counts until the client has read it, or has closed the body.
func (a *allowance) peek(body io.ReadCloser, length int64, limit int) (whole []byte, again io.ReadCloser) {
	if body == nil || length > int64(limit) {
		return nil, body
	}
	var buffer []byte
	var err error
	for err == nil {
		if len(buffer) == cap(buffer) {
			// The byte beyond the length leaves room for the read that finds the end.
			more := a.take(max(int(length)+1-len(buffer), len(buffer)/2, 4096), limit)
			if more == 0 {
				break
			}
			buffer = append(make([]byte, 0, len(buffer)+more), buffer...)
		}
		var n int
		n, err = body.Read(buffer[len(buffer):cap(buffer)])
		buffer = buffer[:len(buffer)+n]
	}
	var rest io.Reader = body
	if err == io.EOF {
		whole, rest = buffer, http.NoBody
	} else if err != nil {
		rest = failingReader{err}
	}
	size := cap(buffer)
	release := sync.OnceFunc(func() { a.giveBack(size) })
	return whole, &bufferedBody{io.MultiReader(bytes.NewReader(buffer), callWhenRead(release), rest), body, release}
}

type bufferedBody struct {
	io.Reader
	original io.Closer
	release  func()
}

func (b *bufferedBody) Close() error {
	b.release()
	return b.original.Close()
}

// callWhenRead is an empty reader that marks a place in an [io.MultiReader].
type callWhenRead func()

func (f callWhenRead) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}
