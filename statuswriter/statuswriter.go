// Package statuswriter sends a status write at once only if it changes something
// meaningful. It judges updates, patches of every type and server-side applies:
//
//  1. A change is sent at once, as the caller wrote it.
//  2. A write that would change nothing is not sent. When in doubt, it is.
//  3. A write that differs only in noise, such as a request id in an error, is deferred.
//     The caller gets its own values back. If it says no more, the write is sent a few
//     seconds later, or at the latest after [RefreshAfter].
//  4. [WrapClient] starts no informer and needs no new permission.
//  5. Memory is bounded, and comes back when objects go away.
//
// Only writes that go through a wrapper of this library are known to it. A write
// through a bare client is like one by another process: see [Force].
//
// The environment variable STATUSQUO_MODE, if "off" or "observe", overrides the
// options. It is read when a writer is built.
//
// # Deferred writes
//
// One request is kept for each object and writer, which is a field manager in one
// controller. That writer's next status write replaces it, even a no-op. A patch of
// other fields does not, nor does a no-op that the same pass makes from a second read.
//   - It is sent after four times the gap between the last two tries, and at least 3 seconds.
//     The wait never shrinks while the noise goes on.
//   - It is sent sooner if this process is about to cancel it, by a change to other fields of
//     status or by a write of the object that holds its values. A merge patch that is deferred too is
//     joined with it instead.
//   - It goes out with the caller's verb, options, identity and context values, and with a
//     resourceVersion as its guard. After a passing error it is tried again, for an hour.
//   - It causes no Conflict in this process: a write that was prepared before it went out
//     is given the new resourceVersion. Only an eviction that requires one may get a Conflict.
//   - It is dropped if someone else writes status, the object is gone, or the manager stops. It is
//     also dropped after a foreign change that no watch or cache shows, since it might undo that.
//
// # Long messages
//
// If the server refuses a status for its size, the long messages are cut to end in
// "... [truncated]", and the write is sent again in the same call. A JSON patch is never cut.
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

// Force returns a context with which writes are always sent at once, by every wrapper
// of this library. Use it where a write serves as a lock, since a skip hides a Conflict
// with a foreign write that the watch has yet to deliver.
func Force(ctx context.Context) context.Context { return adapter.Force(ctx) }
