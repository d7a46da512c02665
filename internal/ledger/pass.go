package ledger

import "context"

type (
	reconcileKey struct{}
	lateKey      struct{}
)

// A Reconcile names one call of a controller's Reconcile method. It is zero where
// that is not known.
type Reconcile struct {
	// Controller is the same for all passes of one controller, or 0 if that is not known.
	Controller uint64
	// ID differs for each pass in the process.
	ID uint64
}

// WithReconcile returns the context of a pass.
func WithReconcile(ctx context.Context, r Reconcile) context.Context {
	return context.WithValue(ctx, reconcileKey{}, r)
}

// ReconcileOf returns the pass that ctx belongs to.
func ReconcileOf(ctx context.Context) Reconcile {
	r, _ := ctx.Value(reconcileKey{}).(Reconcile)
	return r
}

// Late returns the context with which a deferred write is sent in the end.
func Late(ctx context.Context) context.Context { return context.WithValue(ctx, lateKey{}, true) }

// IsLate reports whether ctx comes from [Late]. Such a context still has the values
// of the pass that made the write, although that pass has usually ended.
func IsLate(ctx context.Context) bool { return ctx.Value(lateKey{}) != nil }
