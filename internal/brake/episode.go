package brake

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/normalize"
)

const (
	// churnsAfter is how many over-budget events must change a path before
	// further changes to it are held.
	churnsAfter = diagnose.ChurnsAfter
	firstDelay  = 250 * time.Millisecond
	// maxHeld keeps enough transitions for a predicate to see A, B, A.
	maxHeld = 16
	// maxPaths bounds what is remembered of an object that keeps inventing fields.
	maxPaths = 1024
)

type update struct{ old, new client.Object }

// A history is what has happened to one path.
type history struct {
	// changes holds up to churnsAfter. Their values are dropped once they have been logged.
	changes []fieldpath.Change
	last    time.Time
}

// An episode is one handler's view of an object that has gone over its budget.
type episode struct {
	object ledger.Object
	kind   schema.GroupKind
	paths  map[string]history
	// quietPeriod is how long a path must go unchanged to count as churning no more.
	quietPeriod time.Duration
	// engaged is set from the first event that is held.
	engaged bool
	held    []update
	delay   time.Duration
	// timer delivers what is held or, while nothing is, ends the episode.
	timer *time.Timer
}

// onlyChurn notes what u changes, and reports whether all of that was churning
// before. own is set if this process made the change.
func (e *episode) onlyChurn(u update, own bool) (only bool) {
	defer func() { only = recover() == nil && only }()
	changes, ok := changesOf(u, own)
	if !ok {
		return false
	}
	now := time.Now()
	maps.DeleteFunc(e.paths, func(_ string, h history) bool { return now.Sub(h.last) > e.quietPeriod })
	only = true
	counted := map[string]bool{}
	for _, change := range changes {
		path := churnPath(change).String()
		if counted[path] {
			continue
		}
		counted[path] = true
		h, known := e.paths[path]
		if len(h.changes) < churnsAfter {
			only = false
			if e.engaged {
				change = fieldpath.Change{} // The log has been written, so only the count matters.
			}
			h.changes = append(h.changes, change)
		}
		if h.last = now; known || len(e.paths) < maxPaths {
			e.paths[path] = h
		}
	}
	return only
}

// churnPath is the change's own path, except for an element that comes or goes:
// if elements have fresh names each time, it is the list that churns. A new
// condition is always news.
func churnPath(change fieldpath.Change) fieldpath.Path {
	path := change.Path
	if last := len(path) - 1; last > 0 && path[last].InList && (change.Op == fieldpath.Added || change.Op == fieldpath.Removed) &&
		!normalize.IsConditionList(path[last-1].Name) {
		return append(slices.Clip(path[:last]), fieldpath.Step{Any: true})
	}
	return path
}

// changesOf returns false if the objects do not show what changed.
func changesOf(u update, own bool) ([]fieldpath.Change, bool) {
	before, err := comparableTree(u.old)
	if err != nil {
		return nil, false
	}
	after, err := comparableTree(u.new)
	if err != nil {
		return nil, false
	}
	changes := fieldpath.Diff(before, after)
	_, partial := u.new.(*metav1.PartialObjectMetadata)
	switch {
	case partial && !own:
		// Metadata does not show what else changed, and it may be something that
		// must not wait.
		return nil, false
	case partial && u.old.GetGeneration() != u.new.GetGeneration():
		return append(changes, fieldpath.Change{Path: fieldpath.Path{}.Field("spec")}), true
	case len(changes) > 0:
		return changes, true
	case partial:
		return []fieldpath.Change{{Path: fieldpath.Path{{Any: true}}}}, true
	default:
		return []fieldpath.Change{{Path: fieldpath.Path{}.Field("metadata").Field("managedFields")}}, true
	}
}

func comparableTree(obj client.Object) (jsontree.Object, error) {
	tree, err := jsontree.Of(obj)
	if err != nil {
		return nil, err
	}
	tree = jsontree.Without(tree, "apiVersion", "kind")
	tree["metadata"] = jsontree.Without(jsontree.Child(tree, "metadata"), "resourceVersion", "generation")
	return tree, nil
}

func (e *episode) hold(u update) {
	if len(e.held) == maxHeld {
		e.held[maxHeld-1].new = u.new
		return
	}
	e.held = append(e.held, u)
}

func (e *episode) nextDelay(limit time.Duration) time.Duration {
	e.delay = min(max(2*e.delay, firstDelay), limit)
	return e.delay
}
