package transport

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// A feed is a list and the watches that continue it, as an informer makes them. While
// one of the watches is open, the client learns of any change to an object that the
// feed has delivered.
type feed struct {
	instance *instance

	mu      sync.Mutex
	watches []*openWatch
	// position is the resourceVersion up to which the feed has shown every change.
	position string
}

// An openWatch stands for a watch, and does not keep its transport alive. Its feed's lock guards it.
type openWatch struct {
	owner owner
	// idleSince is zero while the client is waiting in Read.
	idleSince time.Time
}

// maxIdle is how long a watch counts while nobody reads it. A client that has
// abandoned a watch without closing it learns nothing from it.
const maxIdle = 10 * time.Second

func (w *openWatch) isBeingRead() bool {
	return w.idleSince.IsZero() || time.Since(w.idleSince) < maxIdle
}

func (f *feed) open(w *openWatch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.watches = append(f.watches, w)
}

func (f *feed) close(w *openWatch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.watches = slices.DeleteFunc(f.watches, func(other *openWatch) bool { return other == w })
}

func (f *feed) setIdleSince(w *openWatch, since time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	w.idleSince = since
}

func (f *feed) isWatched() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.ContainsFunc(f.watches, (*openWatch).isBeingRead)
}

// isWatchedFor reports whether the controller that o belongs to would learn of a change.
func (f *feed) isWatchedFor(o owner) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.ContainsFunc(f.watches, func(w *openWatch) bool { return w.isBeingRead() && w.owner.sharesWatchesWith(o) })
}

// reaches reports whether a watch from this version would leave no gap.
func (f *feed) reaches(resourceVersion string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return ledger.AtLeast(f.position, resourceVersion)
}

func (f *feed) isAt(resourceVersion string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.position == resourceVersion
}

func (f *feed) advance(resourceVersion string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !ledger.AtLeast(f.position, resourceVersion) {
		f.position = resourceVersion
	}
}

// A feedKey is the same for a list and the watches that may continue it. It leaves out the
// token, which is replaced every hour in a Pod while the informer goes on.
type feedKey struct {
	user                         jsontree.Digest
	target                       Target
	labelSelector, fieldSelector string
	metadataOnly                 bool
}

func (x *exchange) feedKey() feedKey {
	return feedKey{
		user: x.owner.user, target: x.target, labelSelector: x.query.Get("labelSelector"), fieldSelector: x.query.Get("fieldSelector"),
		metadataOnly: strings.Contains(x.req.Header.Get("Accept"), "as="),
	}
}

// feedAt returns the last feed with this key if it has got as far as from, or else a
// new one. After a gap, an object that the old feed delivered may have been deleted unseen.
func (x *exchange) feedAt(from string) *feed {
	if last, ok := x.feeds.Get(x.feedKey()); ok && last.(*feed).reaches(from) {
		return last.(*feed)
	}
	f := &feed{instance: x.instance}
	x.feeds.Add(x.feedKey(), f)
	return f
}

func (x *exchange) noteList(resp *http.Response, f format) {
	var data []byte
	data, resp.Body = x.store.lists.peek(resp.Body, resp.ContentLength, x.MaxStoredBytes/2)
	list, items, ok := f.scanList(data)
	if !ok {
		return
	}
	var from string
	if x.query.Get("continue") != "" {
		from = list.resourceVersion // All pages of a list have the same.
	}
	feed := x.feedAt(from)
	if feed.advance(list.resourceVersion); !feed.isAt(list.resourceVersion) {
		return // The feed is another list's, and this page is older.
	}
	for _, item := range items {
		if x.isTargetObject(item) {
			x.note(storedCopy{wireObject: item, format: f}, feed)
		}
	}
}
