package main

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/statusquo/statusquo/internal/ledger"
)

// streamWindow is how much of one HTTP/2 body a peer may send before the proxy has passed it
// on. With Go's default, each watch that nobody reads would hold 4 MiB.
const streamWindow = 64 << 10

// An upstream sends requests to the API server with the proxy's own credentials. It lies
// beneath the library's transport, which so sees the requests of both protocols as one client's.
type upstream struct {
	// preferred speaks HTTP/2 if the server does.
	preferred http.RoundTripper
	http1     http.RoundTripper
	// serving ends when the proxy begins to stop.
	serving context.Context
	report  *report
}

func newUpstream(serving context.Context, config *rest.Config, report *report) (*upstream, error) {
	config = rest.CopyConfig(config)
	// With a dialer of its own, a config does not get a transport that others share.
	config.Dial = (&net.Dialer{Timeout: 30 * time.Second, KeepAlive: 30 * time.Second}).DialContext
	config.Wrap(limitWindow)
	preferred, preferredErr := rest.TransportFor(config)

	config.NextProtos = []string{"http/1.1"}
	http1, http1Err := rest.TransportFor(config)
	return &upstream{preferred: preferred, http1: http1, serving: serving, report: report}, cmp.Or(preferredErr, http1Err)
}

// limitWindow sets streamWindow in the transport that client-go has built.
func limitWindow(built http.RoundTripper) http.RoundTripper {
	switch t := built.(type) {
	case *http.Transport:
		t.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: streamWindow}
	case utilnet.RoundTripperWrapper:
		limitWindow(t.WrappedRoundTripper())
	}
	return built
}

var errStopping = errors.New("statusquo-proxy is stopping")

// RoundTrip implements [http.RoundTripper].
func (u *upstream) RoundTrip(req *http.Request) (*http.Response, error) {
	if ledger.IsLate(req.Context()) {
		// By now the controller may have given up its Lease to another.
		if u.serving.Err() != nil {
			_ = req.Body.Close() // A transport must.
			return nil, errStopping
		}
		u.report.late.Add(1)
	}
	// HTTP/2 cannot switch protocols. Its server may also turn a request away with a
	// GOAWAY, after which the request must be sent again.
	canReplay := req.Body == nil || req.GetBody != nil
	if canReplay && !isUpgrade(req) {
		return u.preferred.RoundTrip(req)
	}
	resp, err := u.http1.RoundTrip(req)
	if err == nil && isWatch(req) {
		readFrames(resp)
	}
	return resp, err
}

func isUpgrade(req *http.Request) bool { return req.Header.Get("Upgrade") != "" }
