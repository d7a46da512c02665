package transport

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/statusquo/statusquo/internal/engine"
)

// A lateSender sends a deferred write through the transport that was given it.
type lateSender struct {
	transport *transport
	// req has no body.
	req    *http.Request
	target Target
	// hasConfigsToken is set if client-go added the request's token, and may have a newer one by now.
	hasConfigsToken bool
}

// Detach implements [engine.Source].
func (w *write) Detach() engine.LateSender {
	req := w.req.Clone(context.Background())
	req.Body = nil
	req.GetBody = nil
	req.TransferEncoding = nil
	req.Header.Del("Content-Length")
	if w.request.Verb == engine.Update {
		req.Header.Set("Content-Type", runtime.ContentTypeJSON) // That is how the body is kept.
	}
	return &lateSender{
		transport:       w.transport,
		req:             req,
		target:          w.target,
		hasConfigsToken: w.credentials.gave(req.Header.Get("Authorization")),
	}
}

func (s *lateSender) newWrite(req *http.Request, request engine.Request) *write {
	return &write{exchange: s.transport.newExchange(req, s.target), request: request, outgoing: req}
}

// Guard implements [engine.LateSender].
func (s *lateSender) Guard(ctx context.Context, part func()) {
	(&exchange{transport: s.transport, ctx: ctx}).guard(part)
}

// Copy implements [engine.LateSender].
func (s *lateSender) Copy(ctx context.Context, request *engine.Request) engine.Copy {
	// The verb is left out, since this copy only renews a guard and need not prove a no-op.
	found, _ := s.newWrite(s.req.WithContext(ctx), engine.Request{GVK: request.GVK}).Copy(false)
	return found
}

// Send implements [engine.LateSender].
func (s *lateSender) Send(ctx context.Context, d *engine.Decision) {
	req := s.req.Clone(ctx)
	if s.hasConfigsToken {
		req.Header.Set("Authorization", s.transport.credentials.current())
	}
	w := s.newWrite(req, *d.Request)
	defer w.report(d)
	if !w.replaceBody(*d.Body) {
		return
	}
	if resp, err := w.sendAndRecord(d); err == nil {
		_ = resp.Body.Close() // The engine has had all of it.
	}
}
