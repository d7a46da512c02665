package transport

import (
	"slices"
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
	began    time.Time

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
	informsOwner := func(w *openWatch) bool { return w.isBeingRead() && w.owner.sharesWatchesWith(o) }
	return slices.ContainsFunc(f.watches, informsOwner)
}

// reaches reports whether a watch from this version would leave no gap.
func (f *feed) reaches(resourceVersion string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return ledger.AtLeast(f.position, resourceVersion)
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
	// target includes the user, in its scope.
	target    Target
	selectors jsontree.Digest
	otherKind bool
	// nextPage is the continue token, in the key under which a list waits for its next page.
	nextPage jsontree.Digest
}

func (x *exchange) feedKey() feedKey {
	key := feedKey{target: x.target, otherKind: wantsOtherKind(x.req.Header)}
	for _, name := range selectors {
		key.selectors += hashValues(name, x.query[name]...)
	}
	return key
}

func (x *exchange) pageKey(token string) feedKey {
	key := x.feedKey()
	key.nextPage = jsontree.HashString(token)
	return key
}

func (x *exchange) newFeed() *feed { return &feed{instance: x.instance, began: x.start} }

// feedAt returns the last feed with x's key if it has got as far as from, or else a
// new one. After a gap, an object that the old feed delivered may have been deleted unseen.
func (x *exchange) feedAt(from string) *feed {
	last, ok := x.feeds.Get(x.feedKey())
	if ok && last.(*feed).reaches(from) {
		return last.(*feed)
	}
	f := x.newFeed()
	x.feeds.Add(x.feedKey(), f)
	return f
}

// feedOfPage returns the feed of the list that x continues, or else a new one.
func (x *exchange) feedOfPage() *feed {
	key := x.pageKey(x.query.Get("continue"))
	earlier, ok := x.feeds.Get(key)
	if !ok {
		return x.newFeed()
	}
	x.feeds.Remove(key)
	return earlier.(*feed)
}

// endPage lets a watch, or the next page, continue a list.
func (x *exchange) endPage(f *feed, list listHeader) {
	f.advance(list.resourceVersion)
	x.feeds.Add(x.feedKey(), f)
	if list.continueToken != "" {
		x.feeds.Add(x.pageKey(list.continueToken), f)
	}
}
