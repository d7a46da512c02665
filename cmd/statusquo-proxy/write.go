package main

import (
	"bytes"
	"io"
	"net/http"

	"github.com/statusquo/statusquo/internal/adapter"
	"github.com/statusquo/statusquo/internal/adapter/transport"
)

// serveWrite waits for room, reads the body, passes the write on and counts what became of it.
func (p *proxy) serveWrite(w http.ResponseWriter, req *http.Request, target transport.Target, verb string) {
	size, err := bodySize(req)
	if err != nil {
		panic(http.ErrAbortHandler) // The caller has broken off.
	}
	// A small patch of a large object costs as much as the object.
	done, err := p.queue.wait(req.Context(), max(size, transport.LikelySize(target)))
	if err != nil {
		p.upstreamFailed(w, req, err)
		return
	}
	defer done()
	if _, err := bufferBody(req, transport.MaxBodyBytes); err != nil {
		panic(http.ErrAbortHandler)
	}

	ctx, trace := transport.WithTrace(req.Context())
	if p.neverSkip.match(target) {
		ctx = adapter.Force(ctx)
	}
	// Deferred, because a response that breaks off ends the handler with a panic.
	defer func() {
		p.report.count(target, verb, trace)
		// A deferred write keeps its context, and would keep these objects with it.
		*trace = transport.Trace{}
	}()
	p.forwarder.ServeHTTP(w, req.WithContext(ctx))
}

// bodySize takes a body of unknown length for a large one, unless it turns out to be small.
func bodySize(req *http.Request) (int, error) {
	if req.ContentLength < 0 {
		if isWhole, err := bufferBody(req, smallWriteBytes); !isWhole {
			return transport.MaxBodyBytes, err
		}
	}
	return int(min(req.ContentLength, transport.MaxBodyBytes)), nil
}

// bufferBody reads a body of up to limit bytes into memory, so that the request can be sent again
// after a GOAWAY, as client-go's own can. A longer body stays a stream.
func bufferBody(req *http.Request, limit int64) (isWhole bool, err error) {
	if req.GetBody != nil || req.ContentLength == 0 {
		return true, nil
	}
	if req.ContentLength > limit {
		return false, nil
	}
	buffer := bytes.NewBuffer(make([]byte, 0, max(req.ContentLength, 0)+bytes.MinRead))
	size, err := buffer.ReadFrom(io.LimitReader(req.Body, limit+1))
	if err != nil {
		return false, err
	}
	if size > limit {
		req.Body = io.NopCloser(io.MultiReader(buffer, req.Body))
		return false, nil
	}
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(buffer.Bytes())), nil }
	req.ContentLength = size
	req.TransferEncoding = nil
	req.Body, err = req.GetBody()
	return true, err
}
