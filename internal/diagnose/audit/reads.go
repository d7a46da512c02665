package audit

import (
	"github.com/statusquo/statusquo/internal/diagnose/auditlog"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// maxReaders bounds the pairs of a user and a resource that [reads] keeps.
const maxReaders = 200_000

// reads remembers who gets or watches which resource. The library can skip a write
// only if it has a copy of the object, and that is where copies come from.
type reads struct {
	readers map[jsontree.Digest]bool
}

func readerID(user, resource string) jsontree.Digest {
	return jsontree.HashString(user).Then(jsontree.HashString(resource))
}

func (r *reads) add(e *auditlog.Event) {
	if e.Verb != "get" && e.Verb != "watch" {
		return
	}
	if r.readers == nil {
		r.readers = map[jsontree.Digest]bool{}
	}
	if len(r.readers) < maxReaders {
		r.readers[readerID(e.User.Username, resourceOf(e).String())] = true
	}
}

// areLogged reports whether a client that has no read here made none. Many policies log only writes.
func (r reads) areLogged() bool { return len(r.readers) > 0 && len(r.readers) < maxReaders }

func (r reads) includes(w writerKey) bool { return r.readers[readerID(w.User, w.Resource.String())] }
