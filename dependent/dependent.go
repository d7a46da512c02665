// Package dependent keeps a controller from rewriting the objects that it owns
// when nothing has changed, and from being woken by their noise.
//
// Comparing the desired object with the live one cannot work in general: the
// server adds defaults, drops empty fields and rewrites quantities, and webhooks
// mutate. So [WrapClient] does not predict the server. It remembers its responses,
// and has no code for any one kind.
//
// The environment variable STATUSQUO_MODE, if "off" or "observe", overrides the
// options. It is read when a client or a predicate is built.
package dependent

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clientadapter "github.com/statusquo/statusquo/internal/adapter/client"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/perkind"
	"github.com/statusquo/statusquo/internal/rollout"
)

// WrapClient returns c, skipping an apply, an update or a patch of an object (not of its
// status) if the server has accepted the same request, and nothing but the object's
// status has changed since. A JSON patch must also change nothing in the cached copy.
//
// Nothing is masked. A skip fills in the caller's object as a real write would,
// less what the cache leaves out. A typed apply configuration receives the response
// on every release of controller-runtime, so build a new one for each apply. After a skip
// that was judged by a typed cache, an unstructured object may lack the server's nulls,
// or spell a value as the Go type does.
//
// The promises of package statuswriter hold here too, and statuswriter.Force
// forces a write. After a restart, each write is sent once more.
//
// A skip needs the object as it is now, so the kind must have been read through
// the returned client, with Get or from a cache with List, or be watched under
// statusquo.Wrap. See [TrustFor] for other kinds.
//
// A skipped update raises no Conflict, so it does not act as a lock. An update with
// the current time in an annotation, which is how Crossplane locks, is always sent.
func WrapClient(c client.Client, opts ...Option) client.Client {
	mode := rollout.FromEnvironment()
	if mode == rollout.Off {
		return c
	}
	wrapped := clientadapter.Wrap(c)
	wrapped.Reading = clientadapter.InPlaceOfWrite
	wrapped.Engine.Objects = engine.ResolveObjects(perkind.Unwrap[settings](opts), mode == rollout.Observe)
	return wrapped.WithInterfaces()
}

// An Option adjusts [WrapClient]. One that makes no sense panics where it is built.
type Option perkind.Option[settings]

type settings = engine.ObjectOptions

func set(change func(*settings)) Option { return Option(perkind.Set(change)) }

// ForKind applies opts to one kind only, after the options for all kinds.
func ForKind(kind schema.GroupKind, opts ...Option) Option {
	return Option(perkind.For("dependent.ForKind", kind, perkind.Unwrap[settings](opts)))
}

// SkipUpdates says whether updates and patches may be skipped, besides applies.
// It is on by default.
func SkipUpdates(skip bool) Option { return set(func(s *settings) { s.SkipUpdates = skip }) }

// RefreshAfter sets how long a write may be skipped before it is sent again,
// since webhooks and CRDs change without touching the object. The default is 15
// minutes, and objects are spread over the last tenth.
func RefreshAfter(d time.Duration) Option {
	if d <= 0 {
		panic(fmt.Sprintf("dependent.RefreshAfter: %v is not positive", d))
	}
	return set(func(s *settings) { s.RefreshAfter = d })
}

// TrustFor lets the server's last response stand in, for d, for an object whose
// kind cannot be read. Drift and deletion by others go unrepaired for that long,
// and the whole response is kept in memory.
func TrustFor(d time.Duration) Option {
	if d < 0 {
		panic(fmt.Sprintf("dependent.TrustFor: %v is negative", d))
	}
	return set(func(s *settings) { s.TrustFor = d })
}

// ObserveOnly sends every write untouched, and counts those that would be skipped.
func ObserveOnly() Option { return set(func(s *settings) { s.ObserveOnly = true }) }
