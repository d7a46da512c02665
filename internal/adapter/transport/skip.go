package transport

import (
	"bytes"
	"io"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

// Copy implements [engine.Source]. It offers the newest copy that this client was sent.
func (w *write) Copy(bool) (engine.Copy, engine.Reason) {
	if !w.routeIsKnown || w.rerouted.Load() {
		return engine.Copy{}, engine.OtherRoute
	}
	c, watched, found := w.store.take(w.target.ownKey(), w.owner, w.target.groupVersion().String())
	if !found {
		return engine.Copy{}, engine.NotFound
	}
	mediaType := responseType(w.req.Header, c.format.mediaType())
	if mediaType == "" {
		return engine.Copy{}, engine.PassedThrough
	}
	cached := w.cached(w.request.GVK, w.target.Key)
	if cached != nil && cached.GetUID() == c.uid {
		if !ledger.AtLeast(c.resourceVersion, cached.GetResourceVersion()) {
			return engine.Copy{}, engine.OtherVersion
		}
		// A cache that is behind proves nothing: after a restore of storage, it is right.
		watched = watched || cached.GetResourceVersion() == c.resourceVersion
	}
	// An unknown field that is false or 0 may be one that a newer server always encodes, or
	// one that someone has set. JSON made from the Go type would lack it, and an update
	// would clear it, unless one has been seen to leave it there.
	mayClearIt := w.request.Verb == engine.Update && c.updated&w.target.part() == 0
	isConverted := mediaType != c.format.mediaType()
	w.decoded = c.format.decode(c.wireObject, !isConverted && !mayClearIt)
	if w.decoded == nil {
		return engine.Copy{}, engine.ReadFailed
	}
	w.stored = c
	return engine.Copy{Object: w.decoded, Watched: watched, ReadAt: c.readAt, WrittenAt: c.writtenAt, Verbatim: true}, ""
}

// cached returns the manager's copy of an object, or nil. It serves only requests that
// go where the cache's own do, and those have no route in their context.
func (x *exchange) cached(gvk schema.GroupVersionKind, key ledger.Key) engine.Object {
	if x.Cached == nil || x.route != 0 {
		return nil
	}
	return x.Cached(gvk, key)
}

// encodeAnswer returns the engine's answer in mediaType.
func (w *write) encodeAnswer(answer engine.Object, mediaType string) ([]byte, error) {
	f := w.stored.format
	switch {
	case mediaType != f.mediaType():
		return jsonFormat{}.marshal(answer)
	case answer == w.decoded:
		return f.encode(w.stored.wireObject)
	default:
		return f.marshal(answer)
	}
}

// respondWith returns the response to a skipped write, or nil.
func (w *write) respondWith(answer engine.Object) *http.Response {
	mediaType := responseType(w.req.Header, w.stored.format.mediaType())
	data, err := w.encodeAnswer(answer, mediaType)
	if err != nil {
		return nil
	}
	return &http.Response{
		Status: "200 OK", StatusCode: http.StatusOK, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{"Content-Type": {mediaType}},
		Body:   io.NopCloser(bytes.NewReader(data)), ContentLength: int64(len(data)),
		Request: w.req,
	}
}
