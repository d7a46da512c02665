package client

import (
	"sync"
	"sync/atomic"
)

func (c *copies) usesOf(f form) *uses {
	if found, ok := c.uses.Load(f); ok {
		return found.(*uses)
	}
	found, _ := c.uses.LoadOrStore(f, &uses{})
	return found.(*uses)
}

// uses is how the controller is known to read one form.
type uses struct {
	// watched is set while the manager's cache has an informer for it.
	watched atomic.Bool
	// uncached is set once the client has turned out to send a request for each read.
	uncached atomic.Bool
	// missed is set once a write has found no copy of its object.
	missed atomic.Bool
	// forbidden is set once a get of the library's own has been refused.
	forbidden atomic.Bool
	// statusIsWritten is set once the controller has written the status of such an object.
	statusIsWritten atomic.Bool

	mu sync.RWMutex
	// byNamespace is needed because a cache of several namespaces starts an informer
	// for each on first use, and the controller may have no permission for that.
	byNamespace map[string]use
}

// A use is a set of bits.
type use uint8

const (
	gotten use = 1 << iota
	listed
)

// maxNamespaces bounds memory where namespaces come and go. The next read enters one again.
const maxNamespaces = 16384

func (u *uses) add(namespace string, how use) {
	if u.in(namespace)&how != 0 {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byNamespace == nil || len(u.byNamespace) >= maxNamespaces {
		u.byNamespace = map[string]use{}
	}
	u.byNamespace[namespace] |= how
}

// in returns how the form has been read in a namespace. A list of all namespaces counts for each.
func (u *uses) in(namespace string) use {
	u.mu.RLock()
	defer u.mu.RUnlock()
	return u.byNamespace[namespace] | u.byNamespace[""]&listed
}

func (u *uses) clear() {
	u.watched.Store(false)
	u.mu.Lock()
	defer u.mu.Unlock()
	u.byNamespace = nil
}
