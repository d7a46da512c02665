package transport

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/statusquo/statusquo/internal/ledger"
)

// A FramedWatch is the body of a watch that has switched protocols, if a layer beneath the
// transport can read its frames. The proxy's does so for WebSocket. No Go client watches that way.
type FramedWatch interface {
	// ShowEventsTo is called at most once, before the first read. The events must be in JSON.
	ShowEventsTo(*Follower)
}

// A Follower takes note of the events of one watch. Whoever reads the watch for the client
// calls Waiting before each read, Received after it, and End when the watch is over.
type Follower struct {
	exchange *exchange
	format   format
	feed     *feed
	state    *openWatch
	tap      tap

	closeOnce sync.Once
	// stopAfterFunc takes the follower off its request's context, which may live much longer.
	stopAfterFunc func() bool
}

// followWatch makes resp count as an open watch, if its events can be read.
func (x *exchange) followWatch(resp *http.Response) {
	if x.target.Name != "" {
		return // The body may or may not be a stream.
	}
	if framed, ok := resp.Body.(FramedWatch); ok {
		framed.ShowEventsTo(x.newFollower(jsonFormat{}))
		return
	}
	if f := formatOfRead(resp); f != nil {
		resp.Body = &watchBody{ReadCloser: resp.Body, follower: x.newFollower(f)}
	}
}

// newFollower makes x count as an open watch.
func (x *exchange) newFollower(f format) *Follower {
	from := x.query.Get("resourceVersion")
	if x.isSet("sendInitialEvents") {
		from = "" // Like a watch from "0", it starts with the objects that exist.
	}
	w := &Follower{
		exchange: x,
		format:   f,
		feed:     x.feedAt(from),
		state:    &openWatch{owner: x.owner, idleSince: time.Now()},
	}
	w.tap.consume = w.consume
	w.feed.advance(from)
	w.feed.open(w.state)
	// A client that cancels a watch may never read or close it.
	w.stopAfterFunc = context.AfterFunc(x.ctx, w.close)
	return w
}

// Waiting notes that the client is waiting for the next event.
func (w *Follower) Waiting() { w.feed.setIdleSince(w.state, time.Time{}) }

// Received takes the next bytes of the stream of events, before the client gets them.
// It ends the watch if it may have missed an event.
func (w *Follower) Received(data []byte) {
	w.feed.setIdleSince(w.state, time.Now())
	understood := false
	w.exchange.guard(func() { understood = w.tap.write(data) })
	if !understood {
		w.End()
	}
}

// End stops the watch from counting as open. It may be called at any time, and more than once.
func (w *Follower) End() {
	w.stopAfterFunc()
	w.close()
}

func (w *Follower) close() {
	w.tap.release()
	w.closeOnce.Do(func() {
		w.feed.close(w.state)
		// The client is about to watch again, and another list may have taken the key.
		w.exchange.feeds.Add(w.exchange.feedKey(), w.feed)
	})
}

func (w *Follower) consume(stream []byte) (size int, more bool) {
	eventType, object, size, ok := w.format.scanEvent(stream)
	if !ok || size == 0 {
		return 0, ok
	}
	return size, w.note(watch.EventType(eventType), object)
}

// note returns false for an event that it does not understand.
func (w *Follower) note(eventType watch.EventType, object wireObject) bool {
	x := w.exchange
	switch {
	case eventType == watch.Bookmark:
	case eventType == watch.Error || !x.isTargetObject(object):
		return false
	case eventType == watch.Deleted:
		key := x.target.objectKey(object.namespace, object.name)
		x.store.noteDelete(key, object, w.feed)
		x.Engine.Ledger.Forget(ledger.Object{Key: key.Key, Scope: key.scope, UID: object.uid})
	default:
		x.note(storedCopy{wireObject: object, format: w.format}, w.feed)
	}
	w.feed.advance(object.resourceVersion)
	return true
}

// A watchBody is the body of a watch over plain HTTP.
type watchBody struct {
	io.ReadCloser
	follower *Follower
}

func (b *watchBody) Read(p []byte) (int, error) {
	b.follower.Waiting()
	n, err := b.ReadCloser.Read(p)
	b.follower.Received(p[:n])
	if err != nil {
		b.follower.End()
	}
	return n, err
}

func (b *watchBody) Close() error {
	b.follower.End()
	return b.ReadCloser.Close()
}
