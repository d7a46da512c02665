package transport

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

// storedObject is the engine's source. It offers the newest copy that this client was
// sent, but only if the client would learn of a foreign change that a skip may hide.
func (w *write) storedObject(bool) (engine.Object, engine.Reason) {
	c, watched, found := w.store.take(objectKey{w.target.Scope, w.target.Key}, w.owner, w.target.groupVersion().String())
	if !found || w.rerouted.Load() {
		return nil, engine.NotFound
	}
	mediaType := responseType(w.req.Header, c.format.mediaType())
	if mediaType == "" {
		return nil, engine.PassedThrough
	}
	if w.Cached != nil {
		if cached := w.Cached(w.request.GVK, w.target.Key); cached != nil && cached.GetUID() == c.uid {
			if !ledger.AtLeast(c.resourceVersion, cached.GetResourceVersion()) {
				return nil, engine.OtherVersion
			}
			// A cache that is behind proves nothing: after a restore of storage, it is right.
			watched = watched || cached.GetResourceVersion() == c.resourceVersion
		}
	}
	justRead := !c.readAt.IsZero() && (w.request.HasPrecondition() || time.Since(c.readAt) < engine.MaxReadAge)
	trusted := w.target.Subresource == "" && time.Since(c.writtenAt) < w.Engine.Objects.For(w.request.GVK.GroupKind()).TrustFor
	if !watched && !justRead && !trusted {
		return nil, engine.NotWatched
	}
	// An unknown field that is false or 0 may be one that a newer server always encodes, or
	// one that someone has set. JSON made from the Go type would lack it, and an update
	// would clear it, unless one has been seen to leave it there.
	mayLoseEmpty := mediaType == c.format.mediaType() && (w.request.Verb != engine.Update || c.updated&w.target.part() != 0)
	obj := c.format.decode(c.wireObject, mayLoseEmpty)
	if obj == nil {
		return nil, engine.ReadFailed
	}
	w.stored = c
	return obj, ""
}

// respondWith returns the response to a skipped write, or nil. decoded is the stored copy.
func (w *write) respondWith(decoded engine.Object) *http.Response {
	mediaType := responseType(w.req.Header, w.stored.format.mediaType())
	data, err := w.stored.format.encode(w.stored.wireObject)
	if mediaType != w.stored.format.mediaType() {
		data, err = json.Marshal(decoded)
	}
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
