package transport

import (
	"context"
	"io"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/statusquo/statusquo/internal/ledger"
)

// A follower takes note of the events of one watch. Whoever reads the watch for the client
// calls waiting before each read, received after it, and end when the watch is over.
type follower struct {
	exchange *exchange
	format   format
	feed     *feed
	state    *openWatch
	tap      tap
	// end stops the watch from counting as open. It may be called more than once.
	end func()
}

// newFollower makes x count as an open watch.
func (x *exchange) newFollower(f format) *follower {
	from := x.query.Get("resourceVersion")
	if x.isSet("sendInitialEvents") {
		from = "" // Like a watch from "0", it starts with the objects that exist.
	}
	w := &follower{exchange: x, format: f, feed: x.feedAt(from), state: &openWatch{owner: x.owner, idleSince: time.Now()}}
	w.tap.consume = w.consume
	w.feed.advance(from)
	w.feed.open(w.state)
	closeFeed := sync.OnceFunc(func() {
		w.feed.close(w.state)
		// The client is about to watch again, and another list may have taken the key.
		x.feeds.Add(x.feedKey(), w.feed)
	})
	// A client that cancels a watch may never read or close it.
	stop := context.AfterFunc(x.ctx, closeFeed)
	w.end = func() {
		stop()
		closeFeed()
		w.tap.release()
	}
	return w
}

// waiting notes that the client is waiting for the next event.
func (w *follower) waiting() { w.feed.setIdleSince(w.state, time.Time{}) }

// received takes the next bytes of the stream of events, before the client gets them.
// It ends the watch if it may have missed an event.
func (w *follower) received(data []byte) {
	w.feed.setIdleSince(w.state, time.Now())
	understood := false
	w.exchange.guard(func() { understood = w.tap.write(data) })
	if !understood {
		w.end()
	}
}

func (w *follower) consume(stream []byte) (size int, more bool) {
	eventType, object, size, ok := w.format.scanEvent(stream)
	if !ok || size == 0 {
		return 0, ok
	}
	return size, w.note(watch.EventType(eventType), object)
}

// note returns false for an event that it does not understand.
func (w *follower) note(eventType watch.EventType, object wireObject) bool {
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

// follow returns the body of a watch over plain HTTP.
func (x *exchange) follow(body io.ReadCloser, f format) io.ReadCloser {
	return &watchBody{ReadCloser: body, follower: x.newFollower(f)}
}

type watchBody struct {
	io.ReadCloser
	follower *follower
}

func (b *watchBody) Read(p []byte) (int, error) {
	b.follower.waiting()
	n, err := b.ReadCloser.Read(p)
	b.follower.received(p[:n])
	if err != nil {
		b.follower.end()
	}
	return n, err
}

func (b *watchBody) Close() error {
	b.follower.end()
	return b.ReadCloser.Close()
}
