// Package statuswriter sends a status write only if it changes something
// meaningful.
//
// It judges updates, patches of every type and server-side applies, and promises:
//
//  1. A meaningful change is written at once, in one request, with the caller's
//     own options and optimistic lock.
//  2. A write that changes nothing meaningful is not sent, and leaves the
//     caller's object as a real write would have: holding what the server stores.
//  3. When in doubt, it writes. A skip needs a copy of the object that matches
//     the request and is no older than this process's last write to it.
//  4. No skip lasts: see [RefreshAfter].
//  5. [WrapClient] starts no informer and needs no new permission.
//  6. Memory is bounded, and comes back when objects go away.
//
// Everything in status is meaningful except masked text in messages, the order
// of conditions, and a condition's times while its status stays the same.
//
// Only writes that go through a wrapper of this library are known to it. A write
// through a bare client is like one by another process: see [Force].
//
// The environment variable STATUSQUO_MODE, if "off" or "observe", overrides the
// options. It is read when a writer is built.
package statuswriter

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/adapter"
	clientadapter "github.com/statusquo/statusquo/internal/adapter/client"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/perkind"
	"github.com/statusquo/statusquo/internal/rollout"
)

// New returns a writer to use in place of c.Status(). It is cheap enough to
// build for each call.
//
// It gets each object through c, in the form in which it is written. A cached c
// starts an informer for that form if it has none, and writes are sent until that
// has synced. An uncached c sends a GET.
// Where that matters, or if the controller also updates or deletes the objects
// whose status it writes, use [WrapClient], which sees those calls too.
func New(c client.Client, opts ...Option) client.SubResourceWriter {
	mode := rollout.FromEnvironment()
	if mode == rollout.Off {
		return c.Status()
	}
	return wrap(c, clientadapter.Always, mode, opts).Status()
}

// WrapClient returns c with this package's writer behind Status() and
// SubResource("status"). Other writes pass through, and are taken note of.
//
// It skips only for kinds that have been read through it, with Get or from a
// cache with List, in the form and the namespace in which they are written. If c
// is wrapped already, opts replace its status options.
func WrapClient(c client.Client, opts ...Option) client.Client {
	mode := rollout.FromEnvironment()
	if mode == rollout.Off {
		return c
	}
	return wrap(c, clientadapter.InPlaceOfWrite, mode, opts).WithInterfaces()
}

func wrap(c client.Client, reading clientadapter.Reading, mode rollout.Mode, opts []Option) *clientadapter.Client {
	wrapped := clientadapter.Wrap(c)
	wrapped.Reading = reading
	wrapped.Engine.Status = engine.ResolveStatus(perkind.Unwrap[settings](opts), mode == rollout.Observe)
	return wrapped
}

// Force returns a context with which writes are always sent, byte for byte, by every
// wrapper of this library. Use it where a write serves as a lock, since a skip hides a
// Conflict with a foreign write that the cache has not seen yet, or where the write
// itself is the point, as in a storage migration by Update.
func Force(ctx context.Context) context.Context { return adapter.Force(ctx) }
