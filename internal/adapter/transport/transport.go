// Package transport adapts HTTP requests to the engine, and so serves every client
// that is built from a rest.Config.
//
// It sends no request of its own. It keeps the objects that pass through it, in
// reads, watches and the responses to writes, and offers one to the engine only if
// the client would learn of a foreign change that a skip may hide: see
// [write.storedObject].
// Whatever it cannot parse passes untouched.
package transport

import (
	"context"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/lru"

	"github.com/statusquo/statusquo/internal/adapter"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/metrics"
)

const (
	// DefaultMaxStoredBytes bounds the objects that all transports of a process keep.
	DefaultMaxStoredBytes = 64_000_000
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
	// Origin tells configs apart. The clients of one config are taken for one controller,
	// so that a watch by any of them is evidence for the writes of all.
	Origin uint64
	// Cached, if set, returns the copy of an object that a running informer holds, or nil.
	Cached func(schema.GroupVersionKind, ledger.Key) engine.Object
}

// Wrap returns a transport in front of next. If next comes from this package, the new
// one takes its place, so that no write is looked at twice.
func (c Config) Wrap(next http.RoundTripper) http.RoundTripper { return c.wrap(next, processStore) }

func (c Config) wrap(next http.RoundTripper, s *store) *transport {
	if inner, ok := next.(*transport); ok {
		if next, c.Origin = inner.next, inner.Origin; c.Cached == nil {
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
	// rerouted is set once a wrapper beneath this one has changed a request's URL. It
	// may choose the cluster by the context, so that a URL names more than one object.
	rerouted atomic.Bool
}

// WrappedRoundTripper lets client-go reach the transport beneath.
func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.next }

// RoundTrip implements [http.RoundTripper].
func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	target, ok := ParseURL(req.URL)
	if !ok || target.isEvent() || isUpgrade(req) && (req.Method == http.MethodGet || target.isSession()) {
		return t.next.RoundTrip(req)
	}
	x := &exchange{transport: t, req: req, ctx: req.Context(), target: target, query: req.URL.Query(), start: time.Now()}
	x.owner = t.ownerOf(req)
	switch req.Method {
	case http.MethodGet:
		return x.read()
	case http.MethodPut, http.MethodPatch, http.MethodPost, http.MethodDelete:
		return x.write()
	default:
		return t.next.RoundTrip(req)
	}
}

// isUpgrade reports whether req asks to switch protocols. The server ignores that on an ordinary write.
func isUpgrade(req *http.Request) bool { return req.Header.Get("Upgrade") != "" }

// ownerOf returns who may be given the objects that a request fetches.
func (t *transport) ownerOf(req *http.Request) owner {
	var user, secrets jsontree.Digest
	for name, values := range req.Header {
		switch name := http.CanonicalHeaderKey(name); {
		case name == "Authorization" || name == "Cookie":
			secrets += hashHeader(name, values...)
		case strings.HasPrefix(name, "Impersonate-") || strings.HasPrefix(name, "X-Remote-"):
			user += hashHeader(name, values...)
		}
	}
	if req.Host != "" && req.Host != req.URL.Host {
		user += hashHeader("Host", req.Host)
	}
	return owner{instance: t.instance, user: user, secrets: secrets}
}

func hashHeader(name string, values ...string) jsontree.Digest {
	return jsontree.HashString(name + "\n" + strings.Join(values, "\n"))
}

// An exchange is one request to a Kubernetes resource, and its response.
type exchange struct {
	*transport
	req    *http.Request
	ctx    context.Context
	target Target
	query  url.Values
	owner  owner
	start  time.Time
}

func (x *exchange) send(req *http.Request) (*http.Response, error) {
	resp, err := x.next.RoundTrip(req)
	if err == nil && resp.Request != nil && (resp.Request.URL.Host != req.URL.Host || resp.Request.URL.Path != req.URL.Path) {
		x.rerouted.Store(true)
	}
	return resp, err
}

// guard runs the library's own part of an exchange. A panic in it is logged and counted.
func (x *exchange) guard(part func()) {
	defer func() {
		if r := recover(); r != nil {
			metrics.Recovered(x.Reporter.LoggerFor(x.ctx), "transport", r)
		}
	}()
	part()
}
