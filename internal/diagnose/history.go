package diagnose

import (
	"maps"
	"slices"
	"time"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

const (
	// keptChanges is how many of a path's last changes its diagnosis rests on.
	keptChanges = 8
	// maxTrails bounds the paths that are kept for one object.
	maxTrails = 256
	// maxManagers bounds the writers that are kept for one path.
	maxManagers = 8
)

// A history is what is kept of a followed object.
type history struct {
	// last is the last full version, less its bookkeeping, or nil.
	last    jsontree.Object
	records []writeRecord
	// written is the latest time in the last version's managedFields.
	written time.Time
	trails  map[string]*trail
	// compared counts the changes whose two sides were known.
	compared int
}

// A trail is the recent past of one path.
type trail struct {
	count  int
	recent series
	// weights are those of the changes in recent.
	weights []int
	writes  map[string]int // By field manager.
	// secret is set if the path has led into an embedded Secret.
	secret bool
}

// add takes the object's next version. The one before it had oldUID.
func (h *history) add(v Version, oldUID string) {
	entries := readManagedFields(v.Object, h.records)
	var next jsontree.Object
	if !v.MetadataOnly {
		next = withoutBookkeeping(v.Object)
	}
	switch uid := v.meta("uid"); {
	case uid != oldUID:
		h.compared++
		h.note(fieldpath.Change{Path: uidPath, Old: oldUID, New: uid}, entries.managers(), false)
	case h.last != nil && next != nil:
		h.compared++
		h.compare(next, entries)
	}
	h.last, h.records, h.written = next, entries.records(), entries.latest()
}

func (h *history) compare(next jsontree.Object, entries managedFields) {
	changes := fieldpath.Diff(h.last, next)
	if len(changes) == 0 {
		change, writers := entries.changeSince(h.records)
		h.note(change, writers, false)
	}
	turnover := map[string]bool{}
	for _, change := range changes {
		// Finding a writer takes a search of each list on the way, so not for nothing.
		if len(h.trails) >= maxTrails && h.trails[change.Path.String()] == nil {
			continue
		}
		writers := entries.writers(change, next)
		secret := leadsIntoSecret(h.last, change.Path) || leadsIntoSecret(next, change.Path)
		h.note(change, writers, secret)

		// Where each write brings a new key, no one path repeats, but their parent does.
		if parent := change.Path[:len(change.Path)-1]; change.Op == fieldpath.Added && len(parent) > 0 && !turnover[parent.String()] {
			turnover[parent.String()] = true
			change.Path = append(slices.Clip(parent), fieldpath.Step{Any: true, InList: change.Path[len(parent)].InList})
			if i := slices.IndexFunc(changes, func(c fieldpath.Change) bool {
				return c.Op == fieldpath.Removed && len(c.Path) == len(change.Path) && c.Path.Under(parent)
			}); i >= 0 {
				change.Op, change.Old = fieldpath.Replaced, changes[i].Old
				secret = secret || leadsIntoSecret(h.last, changes[i].Path)
			}
			h.note(change, writers, secret)
		}
	}
	if len(h.trails) >= maxTrails {
		maps.DeleteFunc(h.trails, func(_ string, t *trail) bool { return t.count == 1 && len(h.trails) > maxTrails/2 })
	}
}

func (h *history) note(change fieldpath.Change, writers []string, secret bool) {
	path := change.Path.String()
	t := h.trails[path]
	if t == nil {
		if len(h.trails) >= maxTrails {
			return
		}
		if h.trails == nil {
			h.trails = map[string]*trail{}
		}
		t = &trail{writes: map[string]int{}}
		h.trails[path] = t
	}
	t.count++
	t.secret = t.secret || secret
	if len(t.recent) == keptChanges {
		t.recent, t.weights = slices.Delete(t.recent, 0, 1), slices.Delete(t.weights, 0, 1)
	}
	t.recent = append(t.recent, change)
	t.weights = append(t.weights, changeOverhead+weigh(change.Old)+weigh(change.New))
	for _, writer := range writers {
		if t.writes[writer] > 0 || len(t.writes) < maxManagers {
			t.writes[writer]++
		}
	}
}

// withoutBookkeeping drops what the server changes along with any other field.
func withoutBookkeeping(o jsontree.Object) jsontree.Object {
	return jsontree.With(o, "metadata", jsontree.Without(jsontree.Child(o, "metadata"), "resourceVersion", "generation", "managedFields"))
}

// Rough costs in bytes, on the high side.
const (
	valueOverhead  = 32
	mapOverhead    = 352
	fieldOverhead  = 64
	changeOverhead = 256
	trailOverhead  = 512
)

// weight estimates the memory that h holds on to.
func (h *history) weight() int {
	weight := weigh(h.last) + len(h.records)*changeOverhead
	for _, t := range h.trails {
		weight += trailOverhead
		for _, w := range t.weights {
			weight += w
		}
	}
	return weight
}

func weigh(v any) int {
	weight := valueOverhead
	switch v := v.(type) {
	case jsontree.Object:
		weight += mapOverhead
		for name, child := range v {
			weight += fieldOverhead + len(name) + weigh(child)
		}
	case []any:
		for _, element := range v {
			weight += weigh(element)
		}
	case string:
		weight += len(v)
	}
	return weight
}
