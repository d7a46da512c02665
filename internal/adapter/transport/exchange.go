package transport

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/metrics"
)

// An exchange is one request to a Kubernetes resource, and its response.
type exchange struct {
	*transport
	req    *http.Request
	ctx    context.Context
	target Target
	query  url.Values
	start  time.Time

	owner owner
	// route stands for the context's values that the layers beneath consult.
	route jsontree.Digest
	// routeIsKnown is false if the request cannot be told from one that goes elsewhere,
	// or as someone else. Then nothing is kept from it, and it is never skipped.
	routeIsKnown bool
}

func (t *transport) newExchange(req *http.Request, target Target) *exchange {
	x := &exchange{transport: t, req: req, ctx: req.Context(), target: target, start: time.Now()}
	x.identify()
	return x
}

// identify works out where the request goes, and as whom.
func (x *exchange) identify() {
	var err error
	x.query, err = url.ParseQuery(x.req.URL.RawQuery)
	x.route, x.routeIsKnown = x.keys.Of(x.ctx)
	if err != nil || !x.routeIsKnown {
		x.route = unknownRoute
		x.routeIsKnown = false
	}
	x.owner = ownerOf(x.req, x.query)
	x.owner.instance = x.instance
	x.owner.user += x.route
	// Whatever tells users apart may also choose another cluster, where the same name is another object.
	x.target.Scope = ledger.ScopeOfServer(x.target.server, x.owner.user)
}

// unknownRoute keeps the requests whose route cannot be told out of the scopes of all others.
var unknownRoute = jsontree.HashString("unknown route")

// user stands for where the request goes, and as whom. A proof serves no other.
func (x *exchange) user() jsontree.Digest {
	return x.Certificate + x.owner.user + x.owner.secrets + x.owner.view
}

// send passes a request to the layer beneath. That may look at a context key for the
// first time, so the owner and the scope of x may be different afterwards.
func (x *exchange) send(req *http.Request) (*http.Response, error) {
	sent := *req.URL
	resp, err := x.next.RoundTrip(req.WithContext(x.keys.Record(req.Context())))
	if route, ok := x.keys.Of(x.ctx); route != x.route || !ok {
		x.identify()
	}
	if err == nil && resp.Request != nil && !isSamePlace(resp.Request.URL, &sent) {
		x.rerouted.Store(true)
	}
	return resp, err
}

func isSamePlace(a, b *url.URL) bool { return a.Host == b.Host && a.Path == b.Path }

// guard runs the library's own part of an exchange. A panic in it is logged and counted.
func (x *exchange) guard(part func()) {
	defer func() {
		if r := recover(); r != nil {
			metrics.Recovered(x.Reporter.LoggerFor(x.ctx), "transport", r)
		}
	}()
	part()
}
