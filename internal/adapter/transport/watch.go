package transport

import (
	"io"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/statusquo/statusquo/internal/ledger"
)

// follow returns the body of a watch, which takes note of each event before the client can read it.
func (x *exchange) follow(body io.ReadCloser, f format) io.ReadCloser {
	from := x.query.Get("resourceVersion")
	if x.query.Has("sendInitialEvents") {
		from = "" // Like a watch from "0", it starts with the objects that exist.
	}
	w := &watchBody{ReadCloser: body, exchange: x, format: f, feed: x.feedAt(from)}
	w.feed.advance(from)
	w.feed.watches.Add(1)
	return w
}

type watchBody struct {
	io.ReadCloser
	exchange *exchange
	format   format
	feed     *feed
	// pending is the start of an event that has not arrived whole.
	pending []byte
	// ended is set once the watch no longer counts as open.
	ended atomic.Bool
}

func (w *watchBody) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	understood := false
	if !w.ended.Load() {
		w.exchange.guard(func() { understood = w.scan(p[:n]) })
	}
	if err != nil || !understood {
		w.pending = nil
		w.end()
	}
	return n, err
}

func (w *watchBody) Close() error {
	w.end()
	return w.ReadCloser.Close()
}

func (w *watchBody) end() {
	if w.ended.CompareAndSwap(false, true) {
		w.feed.watches.Add(-1)
		// The client is about to watch again, and another list may have taken the key.
		w.exchange.feeds.Add(w.exchange.feedKey(), w.feed)
	}
}

// scan returns false if it may have missed an event.
func (w *watchBody) scan(stream []byte) bool {
	if len(w.pending) > 0 {
		w.pending = append(w.pending, stream...)
		stream = w.pending
	}
	for {
		eventType, object, size, ok := w.format.scanEvent(stream)
		if !ok || size > 0 && !w.note(watch.EventType(eventType), object) {
			return false
		}
		if size == 0 {
			break
		}
		stream = stream[size:]
	}
	if len(stream) != len(w.pending) { // Otherwise it is there already.
		w.pending = append(w.pending[:0], stream...)
	}
	return len(w.pending) <= MaxBodyBytes
}

func (w *watchBody) note(eventType watch.EventType, object wireObject) bool {
	x := w.exchange
	switch {
	case eventType == watch.Bookmark:
	case eventType == watch.Error || !x.isTargetObject(object):
		return false
	case eventType == watch.Deleted:
		key := x.target.objectKey(object.namespace, object.name)
		x.store.forget(key)
		x.Engine.Ledger.Forget(ledger.Object{Key: key.Key, Scope: key.scope, UID: object.uid})
	default:
		x.note(storedCopy{wireObject: object, format: w.format}, w.feed)
	}
	w.feed.advance(object.resourceVersion)
	return true
}
