package transport

import (
	"container/list"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

var processStore = newStore()

// A store keeps the newest known version of the objects that have passed through
// the transports of this process, within a budget of bytes.
type store struct {
	mu      sync.Mutex
	entries map[objectKey]*entry
	// byUse has the entries that matter most in front.
	byUse     list.List
	resources map[schema.GroupResource]resource
	bytes     int
	// garbage is at least the part of bytes that only unreachable transports could use.
	garbage int
	// deleted maps the UID of an object to the version at which a watch has shown its delete.
	deleted *lru.Cache

	// lists is for the lists that are on their way to a client. It comes on top of the budget.
	lists allowance
}

func newStore() *store {
	return &store{entries: map[objectKey]*entry{}, resources: map[schema.GroupResource]resource{}, deleted: lru.New(maxDeleted)}
}

type objectKey struct {
	scope ledger.Scope
	ledger.Key
}

type resource struct {
	kind    string
	written bool
}

// An instance stands for one transport, and does not keep it alive. The store's lock guards it.
type instance struct {
	origin uint64
	// added counts the bytes that the transport has ever put into the store.
	added    int
	released bool
}

// An owner is who may be given a stored object. Client certificates and token sources
// lie beneath a transport, which cannot see them. So an object goes only to the
// transport that fetched it, under the same headers.
type owner struct {
	instance *instance
	// user is whom a request acts for, and at which virtual host. secrets is its token
	// and its cookies, which change while the client stays the same. Each is 0 for none.
	user, secrets jsontree.Digest
}

// sharesWatchesWith reports whether two owners are taken for one controller. Without a
// token, equal headers prove nothing: the client certificates may differ.
func (o owner) sharesWatchesWith(other owner) bool {
	return o.instance.origin == other.instance.origin || o.secrets != 0 && o.secrets == other.secrets && o.user == other.user
}

// An entry is one version of one object.
type entry struct {
	key             objectKey
	uid             types.UID
	resourceVersion string
	// since is when that version became known.
	since time.Time
	// feeds have delivered the object, at this version or an earlier one.
	feeds   []*feed
	copies  []storedCopy
	element *list.Element
}

// A storedCopy is the object as one owner was sent it.
type storedCopy struct {
	wireObject
	owner  owner
	format format
	// readAt is when the owner asked the server for the current object, unless it has
	// tried to write since. writtenAt is when it sent the write that returned this copy.
	readAt, writtenAt time.Time
	// updated has the parts for which an update without unknown fields has returned this version.
	updated parts
}

const (
	// These two are the memory that an entry and a copy take beside the object's own bytes.
	entryOverhead = 480
	copyOverhead  = 350
	// maxPerEntry bounds an entry's copies, and its feeds without a watch.
	maxPerEntry = 4
	// maxDeleted bounds the deletes that are remembered.
	maxDeleted = 4096
)

func (e *entry) size() int {
	size := entryOverhead + len(e.key.Namespace) + len(e.key.Name)
	for i := range e.copies {
		size += copyOverhead + cap(e.copies[i].raw)
	}
	return size
}

// put notes a version of an object, unless a newer one is known. c.raw is kept if it
// is not nil. from is the list or watch that delivered it, if any.
func (s *store) put(key objectKey, c storedCopy, from *feed, limit int) {
	c.raw = slices.Clone(c.raw)
	s.mu.Lock()
	defer s.mu.Unlock()
	if deletedAt, ok := s.deleted.Get(c.uid); ok && !ledger.AtLeast(c.resourceVersion, deletedAt.(string)) {
		return
	}
	info := s.resources[key.Resource]
	if c.raw != nil && info.kind != c.kind {
		info.kind = c.kind
		s.resources[key.Resource] = info
	}
	e := s.entries[key]
	if e != nil && !ledger.AtLeast(c.resourceVersion, e.resourceVersion) {
		if !c.readAt.After(e.since) && !c.writtenAt.After(e.since) {
			return // It was on its way while the object changed.
		}
		// The server has gone back to an older version, so its storage was restored.
		s.remove(e)
		e = nil
	}
	if e == nil {
		e = &entry{key: key}
		e.element = s.byUse.PushBack(e)
		s.entries[key] = e
	} else {
		s.bytes -= e.size()
	}
	if info.written {
		// A controller watches much that it never writes, and that goes first.
		s.byUse.MoveToFront(e.element)
	}
	e.update(c, from)
	s.bytes += e.size()
	c.owner.instance.added += e.size()
	for s.bytes > limit && s.byUse.Len() > 0 {
		s.remove(s.byUse.Back().Value.(*entry))
	}
}

func (e *entry) update(c storedCopy, from *feed) {
	if e.uid != c.uid {
		e.feeds = nil
	}
	if e.uid != c.uid || e.resourceVersion != c.resourceVersion {
		e.uid, e.resourceVersion, e.since = c.uid, c.resourceVersion, time.Now()
		e.copies = slices.Delete(e.copies, 0, len(e.copies))
	}
	if from != nil && !slices.Contains(e.feeds, from) {
		if i := slices.IndexFunc(e.feeds, func(f *feed) bool { return !f.isWatched() }); i >= 0 && len(e.feeds) >= maxPerEntry {
			e.feeds = slices.Delete(e.feeds, i, i+1)
		}
		e.feeds = append(e.feeds, from)
	}
	if c.raw == nil {
		return
	}
	switch i := e.indexOf(c.owner, c.apiVersion); {
	case i >= 0 && from != nil: // A watch's copy adds nothing to the owner's own.
	case i >= 0:
		c.updated |= e.copies[i].updated
		e.copies[i] = c
	default:
		e.copies = append(slices.Delete(e.copies, 0, max(0, len(e.copies)+1-maxPerEntry)), c)
	}
}

func (e *entry) indexOf(o owner, apiVersion string) int {
	return slices.IndexFunc(e.copies, func(c storedCopy) bool { return c.owner == o && c.apiVersion == apiVersion })
}

// take returns the owner's copy of an object for a write, and whether an open watch has
// delivered that object. The copy's read counts for this write only: without a watch, the
// owner's next read is its only way to learn of a foreign change that a skip has hidden.
func (s *store) take(key objectKey, o owner, apiVersion string) (c storedCopy, watched, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if info := s.resources[key.Resource]; !info.written && info.kind != "" {
		s.resources[key.Resource] = resource{kind: info.kind, written: true}
	}
	e := s.entries[key]
	if e == nil {
		return c, false, false
	}
	s.byUse.MoveToFront(e.element)
	i := e.indexOf(o, apiVersion)
	if i < 0 {
		return c, false, false
	}
	c, e.copies[i].readAt = e.copies[i], time.Time{}
	return c, slices.ContainsFunc(e.feeds, func(f *feed) bool { return f.isWatchedFor(o) }), true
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

// forgetDeleted also keeps a watch that lags from storing the object again. Later versions
// stay welcome, because a watch shows a delete for an object that has only left its selector.
func (s *store) forgetDeleted(key objectKey, last wireObject) {
	s.mu.Lock()
	if known, ok := s.deleted.Get(last.uid); !ok || ledger.AtLeast(last.resourceVersion, known.(string)) {
		s.deleted.Add(last.uid, last.resourceVersion)
	}
	s.mu.Unlock()
	s.forget(key)
}

func (s *store) remove(e *entry) {
	s.bytes -= e.size()
	s.byUse.Remove(e.element)
	if delete(s.entries, e.key); len(s.entries) == 0 {
		s.entries = map[objectKey]*entry{} // A map keeps its room after deletes.
	}
}

// release frees the copies of a transport that has become unreachable. That takes a
// pass over all entries, so it waits until there is enough to free.
func (s *store) release(i *instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i.released = true
	if s.garbage += i.added; s.garbage <= s.bytes/4 {
		return
	}
	s.garbage = 0
	for _, e := range s.entries {
		s.bytes -= e.size()
		e.copies = slices.DeleteFunc(e.copies, func(c storedCopy) bool { return c.owner.instance.released })
		e.feeds = slices.DeleteFunc(e.feeds, func(f *feed) bool { return f.instance.released })
		if s.bytes += e.size(); len(e.copies)+len(e.feeds) == 0 {
			s.remove(e)
		}
	}
}
