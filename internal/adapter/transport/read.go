package transport

import (
	"net/http"
	"strings"

	"github.com/statusquo/statusquo/internal/ledger"
)

// read sends a GET, and takes note of the objects in its response.
func (x *exchange) read() (*http.Response, error) {
	resp, err := x.send(x.req)
	if err != nil || !x.target.isWholeObject() {
		return resp, err
	}
	x.guard(func() {
		f := formatOf(resp.Header)
		switch {
		case resp.StatusCode == http.StatusNotFound && x.target.Name != "" && x.target.Subresource == "":
			x.store.forget(objectKey{x.target.Scope, x.target.Key})
			x.Engine.Ledger.NotFound(x.target.Key, x.target.Scope, true)
		case resp.StatusCode != http.StatusOK || f == nil:
		case x.isSet("watch") && x.target.Name != "": // The body may or may not be a stream.
		case x.isSet("watch"):
			resp.Body = x.follow(resp.Body, f)
		case x.target.Name == "":
			x.noteList(resp, f)
		default:
			if object, ok := x.objectIn(resp, f); ok {
				c := storedCopy{wireObject: object, format: f}
				if x.query.Get("resourceVersion") == "" {
					c.readAt = x.start // With a resourceVersion, the server may answer from its cache.
				}
				x.note(c, nil)
			}
		}
	})
	return resp, nil
}

// isSet reads a boolean parameter as the server does.
func (x *exchange) isSet(name string) bool {
	value := x.query.Get(name)
	return x.query.Has(name) && value != "0" && !strings.EqualFold(value, "false")
}

// objectIn reads the response, and leaves it readable.
func (x *exchange) objectIn(resp *http.Response, f format) (wireObject, bool) {
	var data []byte
	data, resp.Body = peek(resp.Body, resp.ContentLength, MaxBodyBytes)
	object, ok := f.scanObject(data)
	return object, ok && x.isTargetObject(object)
}

// isTargetObject is false for a Status, a Table and anything else that the server does not store.
func (x *exchange) isTargetObject(o wireObject) bool {
	return o.name != "" && o.uid != "" && ledger.AtLeast(o.resourceVersion, o.resourceVersion) &&
		(o.gvk().GroupVersion() == x.target.groupVersion() || o.isMetadataOnly())
}

// note tells the store and the ledger of an object that the client is about to read.
func (x *exchange) note(c storedCopy, from *feed) {
	key := x.keep(c, from)
	x.Engine.Ledger.Saw(ledger.Object{Key: key.Key, Scope: key.scope, UID: c.uid, ResourceVersion: c.resourceVersion})
}

func (x *exchange) keep(c storedCopy, from *feed) objectKey {
	key := x.target.objectKey(c.namespace, c.name)
	if c.owner = x.owner; c.isMetadataOnly() {
		c.raw = nil
	}
	x.store.put(key, c, from, x.MaxStoredBytes)
	return key
}
