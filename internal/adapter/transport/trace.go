package transport

import (
	"context"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/noise"
)

// A Trace says what became of a write. It stays zero for a request that the engine never saw.
type Trace struct {
	Outcome engine.Outcome
	Reason  engine.Reason
	Effect  engine.Effect
	// Noise is what a write to status changed that may be noise, and News is the rest.
	Noise []noise.Difference
	News  []fieldpath.Path
	// Before and After are what was compared to find those. They must not be changed.
	Before, After jsontree.Object
}

type traceKey struct{}

// WithTrace returns a context for one request. The trace is filled in when RoundTrip returns.
func WithTrace(ctx context.Context) (context.Context, *Trace) {
	trace := &Trace{}
	return context.WithValue(ctx, traceKey{}, trace), trace
}

// fillTrace leaves out a late write, which has the context of a request that has long returned.
func fillTrace(ctx context.Context, d *engine.Decision) {
	trace, isTraced := ctx.Value(traceKey{}).(*Trace)
	if isTraced && d.Reason != engine.Late {
		*trace = Trace{Outcome: d.Outcome, Reason: d.Reason, Effect: d.Effect, Noise: d.Noise, News: d.News, Before: d.Before, After: d.After}
	}
}
