package main

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/internal/adapter/transport"
	"github.com/statusquo/statusquo/statuswriter"
)

// A proxy lets in the requests that carry its token, and sends them on with its own
// credentials. Whether a write is skipped is up to the transport.
type proxy struct {
	token        string
	upstream     *url.URL
	impersonates bool
	timeout      time.Duration
	neverSkip    resourceSet
	report       *report
	log          *slog.Logger

	requests, streams, upgrades *httputil.ReverseProxy
	// draining ends when endStreams is called.
	draining   context.Context
	endStreams context.CancelFunc
}

func newProxy(config *rest.Config, token string, o *options, log *slog.Logger) (*proxy, error) {
	upstream, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, fmt.Errorf("cannot use the cluster's address: %w", err)
	}
	library := append(o.library, statusquo.WithLogger(logr.FromSlogHandler(log.Handler())))
	wrapped := statusquo.WrapConfig(config, library...)
	skipping, skippingErr := rest.TransportFor(wrapped)
	// HTTP/2 cannot switch protocols, as exec and port-forward do. This config is wrapped
	// too, because an ordinary write may ask to switch, and must still be recorded.
	http1Config := rest.CopyConfig(wrapped)
	http1Config.NextProtos = []string{"http/1.1"}
	http1, http1Err := rest.TransportFor(http1Config)
	if err := cmp.Or(skippingErr, http1Err); err != nil {
		return nil, fmt.Errorf("cannot use the proxy's own credentials: %w", err)
	}

	p := &proxy{
		token: token, upstream: upstream, impersonates: impersonates(config), timeout: config.Timeout,
		neverSkip: o.neverSkip, report: newReport(o.observe), log: log,
	}
	p.draining, p.endStreams = context.WithCancel(context.Background())
	p.requests, p.streams, p.upgrades = p.over(skipping), p.over(skipping), p.over(http1)
	p.streams.ModifyResponse = func(resp *http.Response) error {
		resp.Body = streamBody{resp.Body, p.draining, isSet(resp.Request, "follow")}
		return nil
	}
	return p, nil
}

func (p *proxy) over(next http.RoundTripper) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Transport: next, BufferPool: &bufferPool{},
		ErrorHandler: p.upstreamFailed, ErrorLog: slog.NewLogLogger(p.log.Handler(), slog.LevelWarn),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(p.upstream)
			// client-go adds the proxy's credentials only to a request that has none.
			r.Out.Header.Del("Authorization")
			// The transport cannot read a compressed body. Without this header, net/http
			// asks for compression itself, and undoes it beneath the transport.
			r.Out.Header.Del("Accept-Encoding")
		},
	}
}

// ServeHTTP implements [http.Handler].
func (p *proxy) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if refusal := p.refuse(req.Header); refusal != nil {
		writeStatus(w, refusal)
		return
	}
	p.report.used.Store(true)
	switch {
	case req.Header.Get("Upgrade") != "":
		p.upgrades.ServeHTTP(w, req)
	case isStream(req):
		ctx, cancel := context.WithCancel(req.Context())
		defer cancel()
		defer context.AfterFunc(p.draining, cancel)()
		p.streams.ServeHTTP(w, req.WithContext(ctx))
	default:
		p.serveRequest(w, req)
	}
}

// refuse returns nil for a request that may pass.
func (p *proxy) refuse(header http.Header) *apierrors.StatusError {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(p.token)) != 1 {
		return apierrors.NewUnauthorized("statusquo-proxy accepts only the token in the kubeconfig that this run has written")
	}
	for name := range header {
		// The caller's header would replace the proxy's, or add to its groups.
		if p.impersonates && strings.HasPrefix(name, "Impersonate-") {
			return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("statusquo-proxy impersonates a user itself, so its callers cannot"))
		}
	}
	return nil
}

func (p *proxy) serveRequest(w http.ResponseWriter, req *http.Request) {
	ctx := req.Context()
	if p.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, p.timeout)
		defer cancel()
	}
	if target, ok := transport.ParseURL(req.URL); ok {
		if verb := writeVerb(req, target); verb != "" {
			if p.neverSkip.match(target) {
				ctx = statuswriter.Force(ctx)
			}
			var trace *transport.Trace
			ctx, trace = transport.WithTrace(ctx)
			// Deferred, because a response that breaks off ends the handler with a panic.
			defer func() { p.report.count(resourceName(target), verb, trace.Outcome) }()
		}
	}
	p.requests.ServeHTTP(w, req.WithContext(ctx))
}

// isStream is true for a watch and for a log that is followed. Neither ends by itself.
func isStream(req *http.Request) bool {
	return req.Method == http.MethodGet && (isSet(req, "watch") || isSet(req, "follow") || watchPath.MatchString(req.URL.Path))
}

func isSet(req *http.Request, name string) (set bool) {
	values := req.URL.Query()[name]
	_ = runtime.Convert_Slice_string_To_bool(&values, &set, nil) // It is the server's reading, and cannot fail.
	return set
}

// watchPath is the older way to ask for a watch.
var watchPath = regexp.MustCompile(`^/(api|apis/[^/]+)/[^/]+/watch/`)

// A streamBody ends without an error once the proxy drains, as a watch does that times out.
type streamBody struct {
	io.ReadCloser
	draining context.Context
	isLog    bool
}

func (b streamBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	// client-go resumes a watch whose connection has dropped, but takes a stream that the
	// proxy aborts for an ERROR event. A log that is cut short must not look complete.
	if err != nil && (b.draining.Err() != nil || !b.isLog && utilnet.IsProbableEOF(err)) {
		err = io.EOF
	}
	return n, err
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
