package diagnose

import (
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// A Version is one state of an object, as a list, a watch or a recording gives it.
type Version struct {
	Kind schema.GroupKind
	// Object includes its managedFields. The Tracker keeps it, and does not change it.
	Object jsontree.Object
	// MetadataOnly is set if Object holds nothing but its metadata.
	MetadataOnly bool
	// Modified is set if this is known to be a change, though the version before may be unknown.
	Modified bool
	// Deleted is set for the last state of an object that is gone.
	Deleted bool
	// Write is the request that made this version, or nil if that is not known.
	Write *Write
}

// Key returns the key of v's object, which it keeps if it is deleted and created
// again. A recording names only the kind, so the resource is a guess from that.
func (v Version) Key() ledger.Key {
	resource, _ := meta.UnsafeGuessKindToResource(v.Kind.WithVersion(""))
	return ledger.Key{Resource: resource.GroupResource(), Namespace: v.meta("namespace"), Name: v.meta("name")}
}

// ResourceVersion returns that of v's object.
func (v Version) ResourceVersion() string { return v.meta("resourceVersion") }

func (v Version) meta(field string) string {
	return jsontree.String(jsontree.Child(v.Object, "metadata"), field)
}

// defaultBudget is how many bytes of objects and values a Tracker holds.
const defaultBudget = 48 << 20

// A Tracker counts every object's changes, and keeps the details of those that
// change most, within a fixed budget of memory. It is safe for concurrent use.
type Tracker struct {
	mu      sync.Mutex
	objects map[ledger.Key]*object
	// followed are the objects that have a history. They take used bytes in all.
	followed     map[*object]struct{}
	used, budget int
	clock        writeClock
	finished     finishedObjects
}

type object struct {
	kind                 schema.GroupKind
	uid, resourceVersion string
	changes              int
	// history is nil while the object is only counted.
	history *history
	size    int
	// finished is set, in place of history, once the object gets no more versions.
	finished *sharedFindings
}

// findings returns the object's diagnosis, if it has one.
func (o *object) findings(minChanges int) []Finding {
	switch {
	case o.finished != nil:
		return o.finished.findings
	case o.history != nil:
		return o.history.findings(minChanges)
	default:
		return nil
	}
}

// NewTracker returns a Tracker that has seen nothing.
func NewTracker() *Tracker {
	return &Tracker{
		objects:  map[ledger.Key]*object{},
		followed: map[*object]struct{}{},
		budget:   defaultBudget,
		finished: finishedObjects{alike: map[string]*sharedFindings{}},
	}
}

// Observe takes an object's next version. One that it has just seen counts for nothing.
func (t *Tracker) Observe(v Version) {
	t.mu.Lock()
	defer t.mu.Unlock()

	key := v.Key()
	o, known := t.objects[key]
	if !known {
		o = &object{kind: v.Kind, uid: v.meta("uid")}
		t.objects[key] = o
	}
	isRepeat := known && o.resourceVersion == v.ResourceVersion()
	if v.Deleted || isRepeat || o.finished != nil {
		return
	}
	oldUID := o.uid
	o.uid, o.resourceVersion = v.meta("uid"), v.ResourceVersion()
	changed := known || v.Modified
	if changed {
		o.changes++
	}

	isWorthFollowing := changed || !v.MetadataOnly
	if o.history == nil && isWorthFollowing && t.admits(o) {
		o.history = &history{kind: v.Kind, paths: map[string]*pathHistory{}, agents: map[string]string{}}
		t.followed[o] = struct{}{}
	}
	if o.history == nil {
		return
	}
	written := o.history.written
	o.history.add(v, oldUID)
	if changed {
		t.clock.observe(written, o.history.written, o.changes > 1)
	}
	t.resize(o)
	for t.used > t.budget {
		t.unfollow(t.quietest())
	}
}

// Restart forgets the changes so far, but not the objects' last versions.
func (t *Tracker) Restart() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, o := range t.objects {
		o.changes = 0
	}
	for o := range t.followed {
		clear(o.history.paths)
		o.history.compared = 0
		t.resize(o)
	}
	t.clock = writeClock{}
}

// Kinds returns the kinds that t has seen, sorted and safe to print.
func (t *Tracker) Kinds() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	kinds := sets.New[string]()
	for _, o := range t.objects {
		kinds.Insert(Escape(o.kind.String()))
	}
	return sets.List(kinds)
}

// admits reports whether o is worth following. Half of the budget is left for
// histories to grow into. Beyond that, o must be far busier than what it
// displaces, or equals would displace each other before any had a diagnosis.
func (t *Tracker) admits(o *object) bool {
	if t.used < t.budget/2 {
		return true
	}
	quietest := t.quietest()
	if o.changes <= 2*quietest.changes {
		return false
	}
	t.unfollow(quietest)
	return true
}

// quietest returns the object with the fewest changes among a few followed ones, in map order.
func (t *Tracker) quietest() *object {
	const candidates = 16
	var quietest *object
	seen := 0
	for o := range t.followed {
		if quietest == nil || o.changes < quietest.changes {
			quietest = o
		}
		if seen++; seen == candidates {
			break
		}
	}
	return quietest
}

func (t *Tracker) resize(o *object) {
	size := o.history.size()
	t.used += size - o.size
	o.size = size
}

func (t *Tracker) unfollow(o *object) {
	t.used -= o.size
	o.history, o.size = nil, 0
	delete(t.followed, o)
}
