package transport

import (
	"context"

	"github.com/statusquo/statusquo/internal/engine"
)

// A Trace says what became of a write. It stays zero for a request that the engine never saw.
type Trace struct {
	Outcome engine.Outcome
	Reason  engine.Reason
}

type traceKey struct{}

// WithTrace returns a context for one request. The trace is filled in when RoundTrip returns.
func WithTrace(ctx context.Context) (context.Context, *Trace) {
	trace := &Trace{}
	return context.WithValue(ctx, traceKey{}, trace), trace
}
