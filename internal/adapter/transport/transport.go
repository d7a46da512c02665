// Package transport adapts HTTP requests to the engine, and so serves every client
// that is built from a rest.Config.
//
// Its only requests are the client's own writes, late or cut. Whatever it cannot parse passes untouched.
//
// A get, a list or a watch goes out as it is. A [tap] shows the response to a [format] while
// the client reads it, and each object goes into the [store], still encoded. The store also
// notes which [feed] has delivered it, and so knows whether the client would learn of a change.
//
// A [write] is described to the engine, which asks for the stored copy in [write.Copy]. If it
// skips the write, the response is made from that copy. Otherwise the write is sent, and its
// response is stored like any other. A copy serves only its [owner].
package transport

import (
	"cmp"
	"net/http"
	"runtime"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/utils/lru"

	"github.com/statusquo/statusquo/internal/adapter"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/route"
)

const (
	// DefaultMaxStoredBytes bounds the ledger and the objects of all transports together.
	DefaultMaxStoredBytes = ledger.DefaultLimit
	// MaxBodyBytes is the size above which one object is passed on unread. The API
	// server refuses a request of over 3 MiB.
	MaxBodyBytes = 4 << 20
	// maxFeeds bounds the lists that a transport remembers for the watch that may follow.
	maxFeeds = 4096
)

// Config is shared by the transports that are made from one rest.Config.
type Config struct {
	Engine         engine.Engine
	Reporter       adapter.Reporter
	MaxStoredBytes int
	// Origin tells configs apart. The clients of one config share their watches, as far
	// as their requests differ in nothing but the token.
	Origin uint64
	// Certificate stands for the config's client certificate, which no request shows.
	Certificate jsontree.Digest
	// Cached, if set, returns the copy of an object that a running informer holds, or nil.
	Cached func(schema.GroupVersionKind, ledger.Key) engine.Object

	// credentials is nil unless client-go replaces the config's token from time to time.
	credentials *credentials
}

// origins counts the configs that have been made.
var origins atomic.Uint64

// NewConfig returns a Config with an origin of its own, and sets the ledger's budget. A limit
// of 0 stands for the default.
func NewConfig(e engine.Engine, reporter adapter.Reporter, limit int) Config {
	limit = cmp.Or(limit, DefaultMaxStoredBytes)
	e.Ledger.SetLimit(limit)
	return Config{Engine: e, Reporter: reporter, MaxStoredBytes: limit, Origin: origins.Add(1)}
}

// WrapConfig returns a copy of cfg whose clients use [Config.Wrap].
func (c Config) WrapConfig(cfg *rest.Config) *rest.Config {
	if cfg.CertFile != "" || len(cfg.CertData) > 0 {
		c.Certificate = hashValues(cfg.CertFile, string(cfg.CertData))
	}
	c.credentials = credentialsOf(cfg)
	cfg = rest.CopyConfig(cfg)
	cfg.Wrap(c.Wrap)
	return cfg
}

// Wrap returns a transport in front of next. If next comes from this package, the new
// one takes its place, so that no write is looked at twice.
func (c Config) Wrap(next http.RoundTripper) http.RoundTripper { return c.wrap(next, processStore) }

func (c Config) wrap(next http.RoundTripper, s *store) *transport {
	if inner, ok := next.(*transport); ok {
		next = inner.next
		c.Origin = inner.Origin
		if c.Cached == nil {
			c.Cached = inner.Cached
		}
	}
	t := &transport{Config: c, next: next, store: s, instance: &instance{origin: c.Origin}, feeds: lru.New(maxFeeds)}
	// Some controllers build a client for each reconcile, and none is ever closed.
	runtime.AddCleanup(t, t.store.release, t.instance)
	return t
}

type transport struct {
	Config
	next     http.RoundTripper
	store    *store
	instance *instance
	feeds    *lru.Cache // feedKey to *feed
	// keys are the context keys that the layers beneath consult.
	keys route.Keys
	// rerouted is set once a layer beneath has changed a request's URL. It may choose the
	// cluster by something that no request shows, so that a URL names more than one object.
	rerouted atomic.Bool
}

// WrappedRoundTripper lets client-go reach the transport beneath.
func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.next }

// RoundTrip implements [http.RoundTripper].
func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	target, ok := ParseURL(req.URL)
	isSession := isUpgrade(req) && target.isSession()
	isWrite := slices.Contains([]string{http.MethodPut, http.MethodPatch, http.MethodPost, http.MethodDelete}, req.Method)
	switch {
	case !ok || isSession:
	case isWrite && target.isEvent():
		return t.newExchange(req, target).writeEvent()
	case isWrite:
		return t.newExchange(req, target).write()
	case req.Method == http.MethodGet && !target.isEvent():
		return t.newExchange(req, target).read()
	}
	return t.next.RoundTrip(req)
}

// isUpgrade reports whether req asks to switch protocols. The server ignores that on an ordinary write.
func isUpgrade(req *http.Request) bool { return req.Header.Get("Upgrade") != "" }
