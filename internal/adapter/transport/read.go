package transport

import (
	"net/http"
	"strings"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

// read sends a GET. It takes note of the objects in the response as the client reads them.
func (x *exchange) read() (*http.Response, error) {
	resp, err := x.send(x.req)
	if err == nil && x.target.isWholeObject() {
		x.guard(func() { x.noteResponse(resp) })
	}
	return resp, err
}

func (x *exchange) noteResponse(resp *http.Response) {
	switch {
	case x.isSet("watch"):
		x.followWatch(resp)
	case x.target.Name == "":
		x.followList(resp)
	default:
		x.followObject(resp)
	}
	namesAnObject := x.target.Name != "" && x.target.Subresource == ""
	if namesAnObject && resp.StatusCode == http.StatusNotFound {
		x.store.forget(x.target.ownKey())
		x.Engine.Ledger.NotFound(x.target.Key, x.target.Scope, true)
	}
}

// isSet reads a boolean parameter as the server does.
func (x *exchange) isSet(name string) bool {
	value := x.query.Get(name)
	return x.query.Has(name) && value != "0" && !strings.EqualFold(value, "false")
}

// asksForCurrent reports whether the response shows the server's storage as it is now.
// With a resourceVersion, or for a later page of a list, it may show an earlier state.
func (x *exchange) asksForCurrent() bool {
	if x.req.Method != http.MethodGet {
		return true
	}
	return !x.isSet("watch") && x.query.Get("resourceVersion") == "" && x.query.Get("continue") == ""
}

// formatOfRead returns nil unless a read has succeeded, in a format that this package knows.
func formatOfRead(resp *http.Response) format {
	if resp.StatusCode != http.StatusOK {
		return nil
	}
	return formatOf(resp.Header)
}

// followObject takes note of the response to a get.
func (x *exchange) followObject(resp *http.Response) {
	x.Engine.Ledger.Reading(x.ctx, x.target.Key)
	f := formatOfRead(resp)
	if f == nil {
		return
	}
	consume := func(data []byte) (size int, more bool) {
		object, complete := f.scanObject(data)
		if complete && x.isTargetObject(object) {
			c := storedCopy{wireObject: object, format: f}
			if x.asksForCurrent() {
				c.readAt = x.start
			}
			x.note(c, nil)
		}
		return 0, !complete
	}
	resp.Body = &tappedBody{ReadCloser: resp.Body, exchange: x, tap: tap{consume: consume}}
}

// followList takes note of the response to a list, one item at a time.
func (x *exchange) followList(resp *http.Response) {
	x.Engine.Ledger.Reading(x.ctx, ledger.Key{Resource: x.target.Resource})
	f := formatOfRead(resp)
	if f == nil {
		return
	}
	feed := x.feedOfPage()
	scanner := f.newListScanner()
	consume := func(data []byte) (size int, more bool) {
		item, size, ok := scanner.next(data)
		if ok && x.isTargetObject(item) {
			x.note(storedCopy{wireObject: item, format: f}, feed)
		}
		list := scanner.header()
		if list.complete {
			x.endPage(feed, list)
		}
		return size, ok && !list.complete
	}
	resp.Body = &tappedBody{ReadCloser: resp.Body, exchange: x, tap: tap{consume: consume}}
}

// isTargetObject is false for a Status, a Table and anything else that the server does not store.
func (x *exchange) isTargetObject(o wireObject) bool {
	versionCanBeCompared := ledger.AtLeast(o.resourceVersion, o.resourceVersion)
	isStored := o.name != "" && o.uid != "" && versionCanBeCompared
	return isStored && (o.gvk().GroupVersion() == x.target.groupVersion() || o.isMetadataOnly())
}

// note tells the store and the ledger of an object that the client is about to read.
func (x *exchange) note(c storedCopy, from *feed) {
	key := x.keep(c, from)
	if x.asksForCurrent() {
		if cached := x.cached(c.gvk(), key.Key); cached != nil {
			inCache := ledger.Object{Key: key.Key, Scope: key.scope, UID: cached.GetUID(), ResourceVersion: cached.GetResourceVersion()}
			x.Engine.Ledger.CompareWithServer(inCache, c.uid, c.resourceVersion)
		}
	}
	x.Engine.Ledger.Saw(ledger.Object{Key: key.Key, Scope: key.scope, UID: c.uid, ResourceVersion: c.resourceVersion})
}

// keep puts an object from x's response into the store. from is its list or watch, if any.
func (x *exchange) keep(c storedCopy, from *feed) objectKey {
	key := x.target.objectKey(c.namespace, c.name)
	if x.target.Resource == engine.Definitions {
		x.noteDefinition(c)
	}
	if !x.routeIsKnown {
		return key
	}
	c.owner = x.owner
	if c.isMetadataOnly() {
		c.raw = nil
	}
	x.store.put(key, c, delivery{feed: from, askedAt: x.start, isCurrent: x.asksForCurrent()})
	x.keepWithinBudget()
	return key
}

// keepWithinBudget drops copies until the rest fit beside the ledger.
func (x *exchange) keepWithinBudget() {
	droppedListed := x.store.trim(x.MaxStoredBytes - x.Engine.Ledger.Bytes())
	if !droppedListed {
		return
	}
	x.store.warning.Do(func() {
		x.Reporter.LoggerFor(x.ctx).Info(
			"statusquo has no room for all watched objects, and sends every write to the others; raise MaxStoredBytes to skip more",
			"MaxStoredBytes", x.MaxStoredBytes)
	})
}
