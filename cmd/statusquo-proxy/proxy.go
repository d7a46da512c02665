package main

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/statusquo/statusquo/clientgo"
	"github.com/statusquo/statusquo/internal/adapter/transport"
)

// A proxy lets in the requests that carry its token, and sends them on with its own
// credentials. Whether a write is skipped is up to the library's transport.
type proxy struct {
	token        string
	server       *url.URL
	impersonates bool
	timeout      time.Duration
	neverSkip    resourceSet
	report       *report
	log          *slog.Logger

	forwarder httputil.ReverseProxy
	queue     *writeQueue
	// serving ends when stop is called, and so do streams and late writes.
	serving context.Context
	stop    context.CancelFunc
}

func newProxy(config *rest.Config, token string, o *options, log *slog.Logger) (*proxy, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, fmt.Errorf("cannot use the cluster's address: %w", err)
	}
	p := &proxy{
		token:        token,
		server:       server,
		impersonates: impersonates(config),
		timeout:      config.Timeout,
		neverSkip:    o.neverSkip,
		report:       newReport(o, log),
		log:          log,
		queue:        newWriteQueue(),
	}
	p.serving, p.stop = context.WithCancel(context.Background())
	upstream, err := newUpstream(p.serving, config, p.report)
	if err != nil {
		return nil, fmt.Errorf("cannot use the proxy's own credentials: %w", err)
	}
	p.forwarder = httputil.ReverseProxy{
		Rewrite:      p.rewrite,
		Transport:    withLibrary(upstream, o, log),
		BufferPool:   &bufferPool{},
		ErrorHandler: p.upstreamFailed,
		ErrorLog:     slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	return p, nil
}

// withLibrary puts the library's transport in front of next, unless STATUSQUO_MODE is off.
func withLibrary(next http.RoundTripper, o *options, log *slog.Logger) http.RoundTripper {
	opts := append(o.library, clientgo.WithLogger(logr.FromSlogHandler(log.Handler())))
	wrap := clientgo.WrapConfig(&rest.Config{}, opts...).WrapTransport
	if wrap == nil {
		return next
	}
	return wrap(next)
}

func (p *proxy) rewrite(r *httputil.ProxyRequest) {
	r.SetURL(p.server)
	// client-go adds the proxy's credentials only to a request that has none.
	r.Out.Header.Del("Authorization")
	// The transport cannot read a compressed body. Without this header, net/http
	// asks for compression itself, and undoes it beneath the transport.
	r.Out.Header.Del("Accept-Encoding")
	// The proxy's own server has answered it.
	r.Out.Header.Del("Expect")
}

// ServeHTTP implements [http.Handler].
func (p *proxy) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if refusal := p.refusal(req.Header); refusal != nil {
		writeStatus(w, refusal)
		return
	}
	p.report.requests.Add(1)
	p.report.inFlight.Add(1)
	defer p.report.inFlight.Add(-1)
	switch {
	case isUpgrade(req):
		p.forwarder.ServeHTTP(w, req)
	case isStream(req):
		p.serveStream(w, req)
	default:
		p.serveRequest(w, req)
	}
}

// refusal returns nil for a request that may pass.
func (p *proxy) refusal(header http.Header) *apierrors.StatusError {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(p.token)) != 1 {
		return apierrors.NewUnauthorized("statusquo-proxy accepts only the token that it has written for the controller")
	}
	for name := range header {
		// The caller's header would replace the proxy's, or add to its groups.
		if p.impersonates && strings.HasPrefix(name, "Impersonate-") {
			return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("statusquo-proxy impersonates a user itself, so its callers cannot"))
		}
	}
	return nil
}

// serveRequest serves a request that ends by itself.
func (p *proxy) serveRequest(w http.ResponseWriter, req *http.Request) {
	ctx := req.Context()
	if p.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, p.timeout)
		defer cancel()
	}
	req = req.WithContext(ctx)
	if req.Method != http.MethodGet {
		target, isResource := transport.ParseURL(p.server.JoinPath(req.URL.EscapedPath()))
		if verb := writeVerb(req, target); isResource && verb != "" {
			p.serveWrite(w, req, target, verb)
			return
		}
	}
	p.forwarder.ServeHTTP(w, req)
}

// A bufferPool spares each response an allocation of 32 KiB.
type bufferPool struct{ pool sync.Pool }

// bufferSize is enough for most events. Each open watch keeps a buffer.
const bufferSize = 8 << 10

func (p *bufferPool) Get() []byte {
	if buffer, ok := p.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (p *bufferPool) Put(buffer []byte) { p.pool.Put((*[bufferSize]byte)(buffer)) }
