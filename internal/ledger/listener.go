package ledger

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
)

// A Listener follows the writes of every wrapper in the process, to any cluster.
// Its methods run on the writer's goroutine with the writer's context, so they
// must be quick and safe for concurrent use.
type Listener interface {
	// Sending is called before a write to the named object is sent. Unless the
	// function that it returns is nil, that is called once, when the write has
	// ended. The write's watch event may arrive between the two calls.
	Sending(ctx context.Context, key Key) func(Outcome)
	// Reading is called for each get or list through a wrapped client. For a list,
	// key has no name.
	Reading(ctx context.Context, key Key)
	// Skipping is called for a write that is not sent now. deferred is set if it
	// differs in noise, and so may be sent late.
	Skipping(ctx context.Context, key Key, deferred bool)
}

// Reading tells the listeners of a get or a list.
func (l *Ledger) Reading(ctx context.Context, key Key) {
	l.eachListener(func(listener Listener) {
		listener.Reading(ctx, key)
	})
}

// Skipping tells the listeners of a write that is not sent now.
func (l *Ledger) Skipping(ctx context.Context, key Key, deferred bool) {
	l.eachListener(func(listener Listener) {
		listener.Skipping(ctx, key, deferred)
	})
}

// An Outcome is how a write ended.
type Outcome struct {
	// Failed is set if the caller got an error.
	Failed bool
	// AlreadyDone is set beside Failed if a delete found no object, or a create found
	// one. Controllers expect these errors, and nothing has changed.
	AlreadyDone bool
	// Unchanged is set if the write succeeded, and is known to have left the object at its resourceVersion.
	Unchanged bool
	// UID and ResourceVersion are the response's. They are empty if the response
	// was not the object, as after a failure or a delete.
	UID             types.UID
	ResourceVersion string
}

// Subscribe adds listener until stop is called.
func (l *Ledger) Subscribe(listener Listener) (stop func()) {
	l.listeners.Store(&listener, nil)
	return func() { l.listeners.Delete(&listener) }
}

func (l *Ledger) eachListener(visit func(Listener)) {
	l.listeners.Range(func(listener, _ any) bool {
		visit(*listener.(*Listener))
		return true
	})
}

// Sending tells the listeners of a write, and returns the function that tells them its outcome.
func (l *Ledger) Sending(ctx context.Context, key Key) func(Outcome) {
	var waiting []func(Outcome)
	l.eachListener(func(listener Listener) {
		if done := listener.Sending(ctx, key); done != nil {
			waiting = append(waiting, done)
		}
	})
	return func(outcome Outcome) {
		for _, done := range waiting {
			done(outcome)
		}
	}
}
