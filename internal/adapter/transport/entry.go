package transport

import (
	"container/list"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/ledger"
)

// An entry is the newest known version of one object.
type entry struct {
	key             objectKey
	uid             types.UID
	resourceVersion string
	// since is when that version became known.
	since time.Time
	// feeds have delivered the object, at this version or an earlier one.
	feeds  []*feed
	copies []storedCopy

	// element is the entry's place on its shelf in the store.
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
)

func (e *entry) size() int {
	size := entryOverhead + len(e.key.Namespace) + len(e.key.Name)
	for i := range e.copies {
		size += copyOverhead + cap(e.copies[i].raw)
	}
	return size
}

// receive takes in a version that the server has sent.
func (e *entry) receive(c storedCopy, how delivery) {
	isOlder := e.resourceVersion != "" && !ledger.AtLeast(c.resourceVersion, e.resourceVersion)
	if isOlder {
		if !how.askedAt.After(e.since) {
			return // It was on its way while the object changed.
		}
		if !how.isCurrent {
			// Either a cache in the server is behind, or its storage was restored. The
			// next write is sent, and its response tells which.
			e.copies = nil
			if c.uid == e.uid {
				e.addFeed(how.feed)
			}
			return
		}
		// The storage was restored. Watches from before that are at versions yet to come.
		e.feeds = slices.DeleteFunc(e.feeds, func(f *feed) bool { return !f.began.After(e.since) })
	}
	e.moveTo(c.wireObject)
	e.addFeed(how.feed)
	if c.raw != nil {
		e.addCopy(c, how.feed != nil)
	}
}

// moveTo makes e stand for the version of object, and drops the copies of any other.
func (e *entry) moveTo(object wireObject) {
	if e.uid == object.uid && e.resourceVersion == object.resourceVersion {
		return
	}
	if e.uid != object.uid {
		e.feeds = nil
	}
	e.uid = object.uid
	e.resourceVersion = object.resourceVersion
	e.since = time.Now()
	e.copies = slices.Delete(e.copies, 0, len(e.copies)) // The next copy takes its room.
}

func (e *entry) addFeed(from *feed) {
	if from == nil || slices.Contains(e.feeds, from) {
		return
	}
	if len(e.feeds) >= maxPerEntry {
		if i := slices.IndexFunc(e.feeds, func(f *feed) bool { return !f.isWatched() }); i >= 0 {
			e.feeds = slices.Delete(e.feeds, i, i+1)
		}
	}
	e.feeds = append(e.feeds, from)
}

// addCopy keeps c, which is of e's version. isFromFeed is set if a list or a watch has delivered it.
func (e *entry) addCopy(c storedCopy, isFromFeed bool) {
	i := e.indexOf(c.owner, c.apiVersion)
	switch {
	case i < 0:
		if len(e.copies) == maxPerEntry {
			e.copies = slices.Delete(e.copies, 0, 1)
		}
		e.copies = append(e.copies, c)
	case !isFromFeed:
		c.updated |= e.copies[i].updated
		e.copies[i] = c
	case c.format == e.copies[i].format:
		// The content of a version can change, as it does when a CRD gains a default.
		e.copies[i].wireObject = c.wireObject
	}
}

func (e *entry) indexOf(o owner, apiVersion string) int {
	return slices.IndexFunc(e.copies, func(c storedCopy) bool { return c.owner == o && c.apiVersion == apiVersion })
}
