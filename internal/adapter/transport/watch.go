package transport

import (
	"context"
	"io"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/statusquo/statusquo/internal/ledger"
)

// follow returns the body of a watch, which takes note of each event before the client can read it.
func (x *exchange) follow(body io.ReadCloser, f format) io.ReadCloser {
	from := x.query.Get("resourceVersion")
	if x.query.Has("sendInitialEvents") {
		from = "" // Like a watch from "0", it starts with the objects that exist.
	}
	feed, key, state := x.feedAt(from), x.feedKey(), &openWatch{owner: x.owner, idleSince: time.Now()}
	feed.advance(from)
	feed.open(state)
	end := sync.OnceFunc(func() {
		feed.close(state)
		// The client is about to watch again, and another list may have taken the key.
		x.feeds.Add(key, feed)
	})
	// A client that cancels a watch may never read or close it.
	stop := context.AfterFunc(x.ctx, end)
	return &watchBody{ReadCloser: body, exchange: x, format: f, feed: feed, state: state, end: func() { stop(); end() }}
}

type watchBody struct {
	io.ReadCloser
	exchange *exchange
	format   format
	feed     *feed
	state    *openWatch
	// end stops the watch from counting as open.
	end func()
	// pending is the start of an event that has not arrived whole.
	pending []byte
	// broken is set once the rest of the stream cannot be followed.
	broken bool
}

func (w *watchBody) Read(p []byte) (int, error) {
	if w.broken {
		return w.ReadCloser.Read(p)
	}
	w.feed.setIdleSince(w.state, time.Time{})
	n, err := w.ReadCloser.Read(p)
	w.feed.setIdleSince(w.state, time.Now())
	understood := false
	w.exchange.guard(func() { understood = w.scan(p[:n]) })
	if err != nil || !understood {
		w.pending, w.broken = nil, true
		w.end()
	}
	return n, err
}

func (w *watchBody) Close() error {
	w.end()
	return w.ReadCloser.Close()
}

// maxKeptBuffer bounds the buffer that a watch keeps from one event for the next.
const maxKeptBuffer = 32 << 10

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
		if cap(w.pending) > maxKeptBuffer {
			w.pending = nil
		}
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
		x.store.forgetDeleted(key, object)
		x.Engine.Ledger.Forget(ledger.Object{Key: key.Key, Scope: key.scope, UID: object.uid})
	default:
		x.note(storedCopy{wireObject: object, format: w.format}, w.feed)
	}
	w.feed.advance(object.resourceVersion)
	return true
}
