// Package adapter holds what the client and transport adapters share: how they
// talk to each other through a write's context, and how they report a decision.
//
// The packages beneath it translate between Kubernetes libraries and the packages
// that decide. None of them decides anything itself.
package adapter

import (
	"context"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

type (
	forceKey    struct{}
	decisionKey struct{}
)

// Force returns a context whose writes are sent untouched.
func Force(ctx context.Context) context.Context { return context.WithValue(ctx, forceKey{}, true) }

// IsForced reports whether ctx comes from [Force].
func IsForced(ctx context.Context) bool { return ctx.Value(forceKey{}) != nil }

// Sending returns the context with which to send a write. It tells adapters further
// down that the write is in the ledger: they would otherwise take it for another's.
func Sending(ctx context.Context, d *engine.Decision) context.Context {
	return context.WithValue(ctx, decisionKey{}, d)
}

// Outer returns the decision of an adapter further up that is sending this very
// write, or nil. If that one has judged it, it must not be judged again.
func Outer(ctx context.Context, key ledger.Key) *engine.Decision {
	if d, ok := ctx.Value(decisionKey{}).(*engine.Decision); ok && d.IsSending(key) {
		return d
	}
	return nil
}
