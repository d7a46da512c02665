package diagnose

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

const (
	// keptChanges is how many of a path's last changes its diagnosis rests on.
	keptChanges = 8
	// maxPaths bounds the paths that are kept for one object.
	maxPaths = 256
	// maxManagers bounds the writers that are kept for one path.
	maxManagers = 8
)

// serverMetadata is what the server changes along with any other field.
var serverMetadata = []string{"resourceVersion", "generation", "managedFields"}

// WithoutServerMetadata returns a shallow copy of an object without the fields that every write moves.
func WithoutServerMetadata(object jsontree.Object) jsontree.Object {
	return jsontree.Strip(object, serverMetadata...)
}

// A history is the recent past of one object.
type history struct {
	kind schema.GroupKind
	// last is the last full version, without its serverMetadata, or nil.
	last    jsontree.Object
	version string
	entries managedFields
	// agents holds the user agents of the managers, where an audit log shows them.
	agents map[string]string
	// lastWriter is the manager that was last seen to write, or "".
	lastWriter string
	// written is the latest time in the last version's managedFields.
	written time.Time
	paths   map[string]*pathHistory
	// compared counts the changes whose two sides were known.
	compared int
}

// A pathHistory is the recent past of one path.
type pathHistory struct {
	count  int
	recent series
	// sizes are those of the changes in recent.
	sizes  []int
	writes map[string]int // By field manager.
	// secret and copied are set if the path has led into an embedded Secret, or
	// into a copy of any object in status.
	secret, copied  bool
	namedAsProgress bool
	// turns counts the changes that reversed the direction of a number that is namedAsProgress.
	turns int
	// withProgress counts the changes that came with one to a path that is namedAsProgress.
	withProgress int
	// mutations counts the changes that the writer did not ask for.
	mutations int
	// anonymousRemovals counts the removals whose writer is not recorded.
	anonymousRemovals int
	// ownVersions counts the changes to the resourceVersion that the object had before.
	ownVersions int
	// bypassesStatus is set if the last change is known not to have come through /status.
	bypassesStatus bool
	// firstAt and lastAt are when the path changed, or zero if that is unknown.
	firstAt, lastAt time.Time
}

// add takes the object's next version. The one before it had oldUID.
func (h *history) add(v Version, oldUID string) {
	entries := readManagedFields(v.Object, h.entries)
	var next jsontree.Object
	if !v.MetadataOnly {
		next = WithoutServerMetadata(v.Object)
	}
	h.noteAgent(v.Write, entries)
	h.lastWriter = h.lastWriterOf(v.Write, entries)
	switch uid := v.meta("uid"); {
	case uid != oldUID:
		h.compared++
		h.record(fieldpath.Change{Path: uidPath, Old: oldUID, New: uid}, entries.managers())
	case h.last != nil && next != nil:
		h.compared++
		h.compare(next, entries, v.Write)
	}
	h.last = next
	h.version = v.ResourceVersion()
	h.entries = entries
	h.written = entries.latest()
}

// compare records what differs in the next version. write is nil if it is not known.
func (h *history) compare(next jsontree.Object, entries managedFields, write *Write) {
	changes := fieldpath.Diff(h.last, next)
	if len(changes) == 0 {
		h.record(entries.changeSince(h.entries))
	}
	var changed []*pathHistory
	for _, change := range slices.Concat(changes, newKeys(changes)) {
		// Finding a writer takes a search of each list on the way, so only for a path that is kept.
		if len(h.paths) >= maxPaths && h.paths[change.Path.String()] == nil {
			continue
		}
		actual := change
		if change.Path[len(change.Path)-1].Any {
			actual = changes[indexOfSibling(changes, fieldpath.Added, change.Path)]
		}
		owners, unowned := entries.writers(actual, next)
		writers := owners.managers()
		if len(writers) == 0 && !unowned && write != nil {
			writers = h.managersOf(write)
		}
		p := h.record(change, writers)
		p.noteWrite(write, owners, entries.latest())
		p.secret = p.secret || leadsInto(h.last, change.Path, isSecretObject) || leadsInto(next, change.Path, isSecretObject)
		p.copied = change.Path[0].Name == "status" && leadsInto(next, change.Path, isWholeObject)
		if unowned || (write != nil && write.Repeats) {
			p.mutations++
		}
		if change.Op == fieldpath.Removed && len(writers) == 0 {
			p.anonymousRemovals++
		}
		if version, isText := change.New.(string); isText && version == h.version {
			p.ownVersions++
		}
		changed = append(changed, p)
	}
	if slices.ContainsFunc(changed, func(p *pathHistory) bool { return p.namedAsProgress }) {
		for _, p := range changed {
			p.withProgress++
		}
	}
	if len(h.paths) >= maxPaths {
		maps.DeleteFunc(h.paths, func(_ string, p *pathHistory) bool { return p.count == 1 && len(h.paths) > maxPaths/2 })
	}
}

// newKeys returns a change at parent[*] for each map or list that gained a key.
// Where each write brings a new key, no one path repeats, but that one does.
func newKeys(changes []fieldpath.Change) (wildcards []fieldpath.Change) {
	seen := map[string]bool{}
	for _, change := range changes {
		parent := change.Path[:len(change.Path)-1]
		if change.Op != fieldpath.Added || len(parent) == 0 || seen[parent.String()] {
			continue
		}
		seen[parent.String()] = true
		change.Path = append(slices.Clip(parent), fieldpath.Step{Any: true, InList: change.Path[len(parent)].InList})
		if i := indexOfSibling(changes, fieldpath.Removed, change.Path); i >= 0 {
			change.Op, change.Old = fieldpath.Replaced, changes[i].Old
		}
		wildcards = append(wildcards, change)
	}
	return wildcards
}

// indexOfSibling returns the index of the first change of this sort at parent[*], or -1.
func indexOfSibling(changes []fieldpath.Change, op fieldpath.Op, wildcard fieldpath.Path) int {
	return slices.IndexFunc(changes, func(c fieldpath.Change) bool {
		return c.Op == op && len(c.Path) == len(wildcard) && c.Path.Under(wildcard)
	})
}

// record adds a change to the history of its path, and returns that.
func (h *history) record(change fieldpath.Change, writers []string) *pathHistory {
	path := change.Path.String()
	p := h.paths[path]
	if p == nil {
		f := field{kind: h.kind, path: change.Path, changes: series{change}}
		p = &pathHistory{writes: map[string]int{}, namedAsProgress: f.isNamedAsProgress()}
		h.paths[path] = p
	}
	p.count++
	if p.namedAsProgress && len(p.recent) > 0 && isTurn(p.recent.last(), change) {
		p.turns++
	}
	if len(p.recent) == keptChanges {
		p.recent, p.sizes = slices.Delete(p.recent, 0, 1), slices.Delete(p.sizes, 0, 1)
	}
	p.recent = append(p.recent, change)
	p.sizes = append(p.sizes, changeOverhead+sizeOf(change.Old)+sizeOf(change.New))
	for _, writer := range writers {
		if p.writes[writer] > 0 || len(p.writes) < maxManagers {
			p.writes[writer]++
		}
	}
	return p
}

func (p *pathHistory) path() fieldpath.Path { return p.recent[0].Path }

// isNewKeys reports whether the path is one that [newKeys] made.
func (p *pathHistory) isNewKeys() bool { return p.path()[len(p.path())-1].Any }

// noteWrite keeps when and how the path last changed. Without the write, that
// comes from managedFields: the path's owners, and the latest time of all.
func (p *pathHistory) noteWrite(write *Write, owners managedFields, latest time.Time) {
	if write != nil {
		p.lastAt = write.Time
		p.bypassesStatus = !write.ToStatus
	} else {
		p.lastAt = latest
		p.bypassesStatus = len(owners) > 0 && owners[0].subresource != "status"
	}
	if p.firstAt.IsZero() {
		p.firstAt = p.lastAt
	}
}

// pause returns the mean time between the path's changes, or 0 if that is unknown.
func (p *pathHistory) pause() time.Duration {
	if p.count < 2 || p.firstAt.IsZero() {
		return 0
	}
	// The times in managedFields have whole seconds.
	return (p.lastAt.Sub(p.firstAt) + time.Second) / time.Duration(p.count-1)
}

func (h *history) field(p *pathHistory) *field {
	return &field{
		kind:             h.kind,
		path:             p.path(),
		changes:          p.recent,
		latest:           h.last,
		count:            p.count,
		turns:            p.turns,
		written:          p.lastAt,
		pause:            p.pause(),
		managers:         p.managers(),
		possibleRemovers: h.possibleRemovers(p),
		clientOf:         h.clientOf,
		client:           h.clientToAdvise(p),
		secret:           p.secret || isSecret(h.kind, p.recent),
		copied:           p.copied,
		holdsOwnVersion:  2*p.ownVersions > p.count,
		bypassesStatus:   p.bypassesStatus,
		applied:          slices.ContainsFunc(h.entries, managedEntry.isApply),
		mutated:          2*p.mutations > p.count,
	}
}

// managers returns the path's writers by name, without any that seldom wrote it.
func (p *pathHistory) managers() []string {
	most := 0
	for _, writes := range p.writes {
		most = max(most, writes)
	}
	var managers []string
	for _, name := range slices.Sorted(maps.Keys(p.writes)) {
		if 4*p.writes[name] > most {
			managers = append(managers, Escape(name))
		}
	}
	return managers
}
