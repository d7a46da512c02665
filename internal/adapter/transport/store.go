package transport

import (
	"container/list"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/lru"

	"github.com/statusquo/statusquo/internal/ledger"
)

var processStore = newStore()

const (
	// maxDeleted bounds the deletes that are remembered.
	maxDeleted = 4096
	// maxResources bounds the resources whose kinds are remembered. The largest providers serve about 2,000.
	maxResources = 8192
	// unlistedShare is the part of the budget, one in so many, that objects without a feed keep when it is full.
	unlistedShare = 16
)

// A store keeps the newest known version of the objects that have passed through
// the transports of this process, within a budget of bytes.
type store struct {
	mu      sync.Mutex
	entries map[objectKey]*entry
	// peak is the most entries that the map has held.
	peak int
	// listed has the entries that a list or a watch has delivered, and unlisted the others.
	// An entry that is dropped loses its feeds, and comes back unlisted with the response to
	// its next write. It must not push out a listed one, or soon no write would be skipped.
	listed, unlisted shelf
	resources        map[schema.GroupResource]resource
	// garbage is at least the number of bytes that only unreachable transports could use.
	garbage int
	// deleted maps the UID of an object to its [deletion].
	deleted *lru.Cache
	// warning is for the log line that says that the budget is too small.
	warning sync.Once
}

func newStore() *store {
	return &store{entries: map[objectKey]*entry{}, resources: map[schema.GroupResource]resource{}, deleted: lru.New(maxDeleted)}
}

// A shelf has the entries that matter most in front.
type shelf struct {
	list.List
	bytes int
}

type objectKey struct {
	scope ledger.Scope
	ledger.Key
}

type resource struct {
	kind    string
	written bool
	// latestSize is that of the last object to arrive, in bytes.
	latestSize int
}

// An instance stands for one transport, and does not keep it alive. The store's lock guards it.
type instance struct {
	origin uint64
	// added counts the bytes that the transport has ever put into the store.
	added    int
	released bool
}

// A delivery says how an object has arrived.
type delivery struct {
	// feed is its list or watch, if any.
	feed *feed
	// askedAt is when its request was sent.
	askedAt time.Time
	// isCurrent is set if the server has answered from its storage as it was then, or later.
	isCurrent bool
}

// put notes a version of an object. c.raw is kept if it is not nil.
func (s *store) put(key objectKey, c storedCopy, how delivery) {
	c.raw = slices.Clone(c.raw)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.predatesDelete(c.wireObject, how) {
		return
	}
	if c.raw != nil {
		s.noteObject(key.Resource, c.wireObject)
	}
	e := s.entries[key]
	if e == nil {
		e = s.add(key)
	}
	s.change(e, func() { e.receive(c, how) })
	// A controller watches much that it never writes, and that goes first.
	isOnlyWatched := len(e.feeds) > 0 && !s.resources[key.Resource].written
	if !isOnlyWatched {
		s.shelfOf(e).MoveToFront(e.element)
	}
	c.owner.instance.added += e.size()
}

func (s *store) noteObject(r schema.GroupResource, object wireObject) {
	info, isKnown := s.resources[r]
	if isKnown || len(s.resources) < maxResources {
		info.kind = object.kind
		info.latestSize = len(object.raw)
		s.resources[r] = info
	}
}

func (s *store) shelfOf(e *entry) *shelf {
	if len(e.feeds) == 0 {
		return &s.unlisted
	}
	return &s.listed
}

func (s *store) add(key objectKey) *entry {
	e := &entry{key: key}
	e.element = s.unlisted.PushBack(e)
	s.unlisted.bytes += e.size()
	s.entries[key] = e
	s.peak = max(s.peak, len(s.entries))
	return e
}

// change calls edit, which may alter an entry's size and its shelf. Nothing else may.
func (s *store) change(e *entry, edit func()) {
	from := s.shelfOf(e)
	from.bytes -= e.size()
	edit()
	to := s.shelfOf(e)
	to.bytes += e.size()
	if to != from {
		from.Remove(e.element)
		e.element = to.PushBack(e)
	}
}

// trim drops entries until the rest take at most limit bytes. It reports whether any was listed.
func (s *store) trim(limit int) (droppedListed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	limit = max(limit, 0)
	for s.bytes() > limit {
		from := &s.unlisted
		if s.unlisted.bytes <= limit/unlistedShare && s.listed.Len() > 0 {
			from = &s.listed
			droppedListed = true
		}
		s.remove(from.Back().Value.(*entry))
	}
	return droppedListed
}

func (s *store) bytes() int { return s.listed.bytes + s.unlisted.bytes }

// take returns the owner's copy of an object for a write, and whether an open watch has
// delivered that object. The copy's read counts for this write only: without a watch, the
// owner's next read is its only way to learn of a foreign change that a skip has hidden.
func (s *store) take(key objectKey, o owner, apiVersion string) (c storedCopy, watched, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if info := s.resources[key.Resource]; !info.written && info.kind != "" {
		info.written = true
		s.resources[key.Resource] = info
	}
	e := s.entries[key]
	if e == nil {
		return c, false, false
	}
	s.shelfOf(e).MoveToFront(e.element)
	i := e.indexOf(o, apiVersion)
	if i < 0 {
		return c, false, false
	}
	c = e.copies[i]
	e.copies[i].readAt = time.Time{}
	watched = slices.ContainsFunc(e.feeds, func(f *feed) bool { return f.isWatchedFor(o) })
	return c, watched, true
}

// kindOf returns the kind that a resource has been seen to serve, or "".
func (s *store) kindOf(r schema.GroupResource) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.resources[r].kind
}

func (s *store) forget(key objectKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.entries[key]; e != nil {
		s.remove(e)
	}
}

// A deletion is a watch's delete event.
type deletion struct {
	resourceVersion string
	seenAt          time.Time
}

// noteDelete drops the copies of an object for which a watch has shown a delete. It may only
// have left that watch's selector, so other feeds that have got as far still count.
func (s *store) noteDelete(key objectKey, last wireObject, from *feed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known, isKnown := s.deleted.Get(last.uid)
	if !isKnown || ledger.AtLeast(last.resourceVersion, known.(deletion).resourceVersion) {
		s.deleted.Add(last.uid, deletion{resourceVersion: last.resourceVersion, seenAt: time.Now()})
	}
	e := s.entries[key]
	if e == nil {
		return
	}
	s.change(e, func() {
		e.copies = nil
		e.feeds = slices.DeleteFunc(e.feeds, func(f *feed) bool { return f == from })
	})
	if len(e.feeds) == 0 || !ledger.AtLeast(e.resourceVersion, last.resourceVersion) {
		s.remove(e)
	}
}

// predatesDelete reports whether object comes from a watch or a read that lags behind its delete.
func (s *store) predatesDelete(object wireObject, how delivery) bool {
	value, ok := s.deleted.Get(object.uid)
	if !ok {
		return false
	}
	event := value.(deletion)
	isRestored := how.isCurrent && how.askedAt.After(event.seenAt)
	return !isRestored && !ledger.AtLeast(object.resourceVersion, event.resourceVersion)
}

func (s *store) remove(e *entry) {
	from := s.shelfOf(e)
	from.bytes -= e.size()
	from.Remove(e.element)
	delete(s.entries, e.key)
	if len(s.entries) < s.peak/2 {
		// A map keeps its room after deletes, and so does maps.Clone.
		s.entries = maps.Collect(maps.All(s.entries))
		s.peak = len(s.entries)
	}
}

// release frees the copies of a transport that has become unreachable. That takes a
// pass over all entries, so it waits until there is enough to free.
func (s *store) release(i *instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i.released = true
	s.garbage += i.added
	if s.garbage <= s.bytes()/4 {
		return
	}
	s.garbage = 0
	for _, e := range slices.Collect(maps.Values(s.entries)) {
		s.change(e, func() {
			e.copies = slices.DeleteFunc(e.copies, func(c storedCopy) bool { return c.owner.instance.released })
			e.feeds = slices.DeleteFunc(e.feeds, func(f *feed) bool { return f.instance.released })
		})
		if len(e.copies)+len(e.feeds) == 0 {
			s.remove(e)
		}
	}
}
