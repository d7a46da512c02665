package ledger

import (
	"maps"
	"time"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// clocks holds a due time for each of some paths in an object. With one clock for
// the whole object, a busy field would put off a quiet one for ever.
//
// It is nil while it is empty, since most objects need none.
type clocks map[jsontree.Digest]time.Time

func (c *clocks) set(path jsontree.Digest, due time.Time) {
	if *c == nil {
		*c = clocks{}
	}
	(*c)[path] = due
}

// earliest returns the first time at which one of paths is due, or limit if that comes sooner.
func (c clocks) earliest(paths []jsontree.Digest, limit time.Time) time.Time {
	for _, path := range paths {
		if due, ok := c[path]; ok && due.Before(limit) {
			limit = due
		}
	}
	return limit
}

func (c *clocks) remove(paths []jsontree.Digest) {
	for _, path := range paths {
		delete(*c, path)
	}
	if len(*c) == 0 {
		*c = nil
	}
}

// removeBefore drops the clocks of paths that may have left the object.
func (c *clocks) removeBefore(t time.Time) {
	if maps.DeleteFunc(*c, func(_ jsontree.Digest, due time.Time) bool { return due.Before(t) }); len(*c) == 0 {
		*c = nil
	}
}
