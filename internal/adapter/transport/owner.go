package transport

import (
	"net/http"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// An owner is who may be given a stored object. Client certificates lie beneath a
// transport, which cannot see them. So an object goes only to the transport that fetched
// it, for a request that is the same in all that may choose the cluster or the user.
type owner struct {
	instance *instance
	// user stands for the request's unknown headers, unknown parameters and context values.
	user jsontree.Digest
	// secrets stands for its token and its cookies, which change while the user stays the same.
	secrets jsontree.Digest
	// view stands for what its Accept header asks the server to leave out of an object.
	view jsontree.Digest
}

// sharesWatchesWith reports whether a watch by one owner is evidence for the other's writes.
// Without a token, equal headers prove nothing across configs: the certificates may differ.
func (o owner) sharesWatchesWith(other owner) bool {
	sameConfig := o.instance.origin == other.instance.origin
	sameToken := o.secrets != 0 && o.secrets == other.secrets
	return o.user == other.user && (sameConfig || sameToken)
}

// secretHeaders hold credentials that are replaced from time to time.
var secretHeaders = sets.New("Authorization", "Cookie", "Proxy-Authorization", "Sec-Websocket-Protocol")

// harmlessHeaders choose neither the cluster nor the user. Any other header may.
var harmlessHeaders = sets.New(
	// The encoding of a body.
	"Accept", "Accept-Charset", "Accept-Encoding", "Accept-Language", "Content-Encoding", "Content-Length", "Content-Type",
	// The connection.
	"Cache-Control", "Connection", "Expect", "Http2-Settings", "Keep-Alive", "Origin", "Te", "Transfer-Encoding", "Upgrade",
	"Sec-Fetch-Dest", "Sec-Fetch-Mode", "Sec-Fetch-Site", "Sec-Websocket-Extensions", "Sec-Websocket-Key", "Sec-Websocket-Version",
	// Logs and traces.
	"Audit-Id", "Kubectl-Command", "Kubectl-Session", "User-Agent", "X-Request-Id",
	"Traceparent", "Tracestate", "Uber-Trace-Id", "X-Amzn-Trace-Id", "X-Cloud-Trace-Context",
	"B3", "X-B3-Flags", "X-B3-Parentspanid", "X-B3-Sampled", "X-B3-Spanid", "X-B3-Traceid",
)

// selectors are the parameters that say which objects a list or a watch covers.
var selectors = []string{"labelSelector", "fieldSelector", "shardSelector"}

// harmlessParameters are the API's own, which choose neither the cluster nor the user.
var harmlessParameters = sets.New(
	"pretty", "timeout",
	"allowWatchBookmarks", "continue", "limit", "resourceVersion", "resourceVersionMatch", "sendInitialEvents", "timeoutSeconds", "watch",
	"dryRun", "fieldManager", "fieldValidation", "force", "gracePeriodSeconds", "orphanDependents", "propagationPolicy",
).Insert(selectors...)

// ownerOf returns what a request's URL and headers say about its owner.
func ownerOf(req *http.Request, query url.Values) owner {
	o := owner{view: viewOf(req.Header)}
	for name, values := range req.Header {
		name = http.CanonicalHeaderKey(name)
		switch {
		case len(values) == 0 || harmlessHeaders.Has(name):
		case secretHeaders.Has(name):
			o.secrets += hashValues(name, values...)
		default:
			o.user += hashValues(name, values...)
		}
	}
	for name, values := range query {
		if !harmlessParameters.Has(name) {
			o.user += hashValues("?"+name, values...)
		}
	}
	if req.Host != "" && req.Host != req.URL.Host {
		o.user += hashValues("Host", req.Host)
	}
	return o
}

// hashValues returns a digest for adding to others, so that their order does not matter.
func hashValues(name string, values ...string) jsontree.Digest {
	return jsontree.HashString(name + "\n" + strings.Join(values, "\n"))
}
