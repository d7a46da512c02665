package brake

import (
	"maps"
	"slices"
	"time"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/normalize"
)

// churnsAfter is how many over-budget events must change a field before further
// changes to it are held.
const churnsAfter = diagnose.ChurnsAfter

// A field is something that may churn. This process's changes and other writers'
// are counted apart, so that a user can edit the very field that a controller loops on.
type field struct {
	path string
	// element stands for one element of the list at path, which comes and goes.
	// It is 0 for the value at path, and for elements that are new each time.
	element jsontree.Digest
	own     bool
}

type fieldHistory struct {
	// events counts those that changed the field, the latest of them at last.
	events int
	last   time.Time
	// lastEvent tells apart events that come at one instant.
	lastEvent int
}

// churn tracks which fields of one object keep changing.
type churn struct {
	// quietPeriod is how long a field must go unchanged to count as churning no more.
	quietPeriod time.Duration
	fields      map[field]fieldHistory
	events      int
	// changedAt holds when each path last changed, whether or not that counted as churn.
	changedAt map[field]time.Time
	// ownStatusChurn and ownSpecChurn are when a write of this process last counted as
	// churn: one that changed only status, and any other.
	ownStatusChurn, ownSpecChurn time.Time
	// samples holds changes for the log, by path. It is nil once they have been taken.
	samples map[string][]fieldpath.Change
}

func newChurn(quietPeriod time.Duration) churn {
	return churn{
		quietPeriod: quietPeriod, fields: map[field]fieldHistory{},
		changedAt: map[field]time.Time{}, samples: map[string][]fieldpath.Change{},
	}
}

// explains notes what e changes, and reports whether all of that was churning before.
func (c *churn) explains(e *Event) bool {
	changes, visible := changesIn(e)
	if !visible {
		return false
	}
	now, own := time.Now(), e.origin.own
	c.events++
	c.expire(now, len(changes))
	contested := c.touch(changes, own, now)
	onlyStatus := !slices.ContainsFunc(changes, outsideStatus)
	switch {
	case own && !contested && e.origin.prompt.justifies(onlyStatus):
		// The controller responds to a change from outside, as in a rollout. That is
		// progress, whatever the fields did before.
		c.forget(func(f field) bool { return f.own })
		c.noteOwnChurn(onlyStatus, time.Time{})
		return false
	case own:
		c.noteOwnChurn(onlyStatus, now)
	case !contested && !c.mayReplyToOwnChurn(changes, now):
		// Someone changes what this process leaves alone, and of their own accord. Those paths start anew.
		c.forget(func(f field) bool { return !f.own && c.changedAt[field{path: f.path}].Equal(now) })
		return false
	}

	explained := true
	for _, change := range changes {
		explained = c.note(change, own, now) && explained
	}
	return explained
}

// touch notes the paths that one side changes. It reports whether the other side has
// lately changed one of them too, so that the two may be fighting.
func (c *churn) touch(changes []fieldpath.Change, own bool, now time.Time) (contested bool) {
	for _, change := range changes {
		path, _ := comingsAndGoings(change)
		name := path.String()
		c.changedAt[field{path: name, own: own}] = now
		contested = contested || c.isRecent(c.changedAt[field{path: name, own: !own}], now)
	}
	return contested
}

func (c *churn) isRecent(t, now time.Time) bool { return now.Sub(t) <= c.quietPeriod }

func (c *churn) noteOwnChurn(onlyStatus bool, at time.Time) {
	if onlyStatus {
		c.ownStatusChurn = at
	} else {
		c.ownSpecChurn = at
	}
}

// mayReplyToOwnChurn is for someone else's changes. Nobody replies to a status with an edit.
func (c *churn) mayReplyToOwnChurn(changes []fieldpath.Change, now time.Time) bool {
	return c.isRecent(c.ownSpecChurn, now) || c.isRecent(c.ownStatusChurn, now) && !slices.ContainsFunc(changes, isEdit)
}

// forget drops the fields that match, and the samples of the paths that have no field left.
func (c *churn) forget(matches func(field) bool) {
	left := map[string]bool{}
	for f := range c.fields {
		if matches(f) {
			delete(c.fields, f)
		} else {
			left[f.path] = true
		}
	}
	maps.DeleteFunc(c.samples, func(path string, _ []fieldpath.Change) bool { return !left[path] })
}

func outsideStatus(change fieldpath.Change) bool {
	return change.Path[0].Name != "status" && !change.Path[0].Any
}

func isEdit(change fieldpath.Change) bool {
	return outsideStatus(change) && !isRestamp(change, time.Now())
}

// expire forgets fields that have become quiet. If an object keeps inventing fields,
// it also forgets those that changed once, but there is always room for several
// events as large as this one.
func (c *churn) expire(now time.Time, changes int) {
	room := 1024 + 8*changes
	full := len(c.fields) > room
	maps.DeleteFunc(c.fields, func(_ field, h fieldHistory) bool {
		return !c.isRecent(h.last, now) || full && h.events == 1 && h.lastEvent < c.events-1
	})
	if len(c.changedAt) > 2*room {
		clear(c.changedAt) // A fight shows again in its next round.
	}
}

// note counts change, and reports whether it was churning before this event.
func (c *churn) note(change fieldpath.Change, own bool, now time.Time) bool {
	path, elements := comingsAndGoings(change)
	whole := field{path: path.String(), own: own}
	c.sample(whole.path, fieldpath.Change{Path: path, Op: change.Op, Old: change.Old, New: change.New})
	if len(elements) == 0 {
		return c.count(whole, now) >= churnsAfter
	}
	// One element that is toggled says nothing about another. Only if the elements
	// are new each time is it the list that churns.
	churning := true
	for _, element := range elements {
		earlier := c.count(field{whole.path, element, own}, now)
		newcomers := c.before(whole)
		if earlier == 0 {
			c.count(whole, now)
		}
		churning = churning && max(earlier, newcomers) >= churnsAfter
	}
	return churning
}

// before returns how many events before the current one changed f.
func (c *churn) before(f field) int {
	h := c.fields[f]
	if h.lastEvent == c.events {
		return h.events - 1
	}
	return h.events
}

// count notes that the current event changes f, and returns how many did before.
func (c *churn) count(f field, now time.Time) int {
	earlier := c.before(f)
	c.fields[f] = fieldHistory{events: earlier + 1, last: now, lastEvent: c.events}
	return earlier
}

// comingsAndGoings returns the list elements that change adds or removes, and the
// path that stands for them all. For any other change it returns the change's own
// path. A condition is a field of its own, since a new one is always news.
func comingsAndGoings(change fieldpath.Change) (fieldpath.Path, []jsontree.Digest) {
	path, last := change.Path, len(change.Path)-1
	if last > 0 && path[last].InList && (change.Op == fieldpath.Added || change.Op == fieldpath.Removed) &&
		!normalize.IsConditionList(path[last-1].Name) {
		return append(slices.Clip(path[:last]), fieldpath.Step{Any: true}), []jsontree.Digest{jsontree.HashString(path[last].Name)}
	}
	// A list whose elements have no names changes as a whole, and is left out while empty.
	surplus := map[jsontree.Digest]int{}
	for sign, value := range map[int]any{-1: change.Old, 1: change.New} {
		list, _ := value.([]any)
		for _, element := range list {
			surplus[jsontree.Hash(element)] += sign
		}
	}
	maps.DeleteFunc(surplus, func(_ jsontree.Digest, n int) bool { return n == 0 })
	return path, slices.Collect(maps.Keys(surplus))
}

func (c *churn) sample(path string, change fieldpath.Change) {
	const maxPaths = 64
	if earlier, known := c.samples[path]; c.samples != nil && (known || len(c.samples) < maxPaths) {
		c.samples[path] = append(earlier[max(0, len(earlier)-churnsAfter):], change)
	}
}

// takeSamples returns what [churn.churning] does, and collects no more: samples keep whole objects alive.
func (c *churn) takeSamples() [][]fieldpath.Change {
	samples := c.churning()
	c.samples = nil
	return samples
}

// churning returns the latest changes of the fields that churn.
func (c *churn) churning() [][]fieldpath.Change {
	var samples [][]fieldpath.Change
	for _, path := range slices.Sorted(maps.Keys(c.samples)) {
		if len(c.samples[path]) > churnsAfter {
			samples = append(samples, c.samples[path])
		}
	}
	return samples
}

// changesIn returns what e changes, which is never nothing. It returns false if the
// objects do not show that.
func changesIn(e *Event) (changes []fieldpath.Change, visible bool) {
	changes, err := diff(e.Old, e.New)
	partial := e.isMetadataOnly()
	switch {
	case err != nil, partial && !e.origin.own:
		// Metadata does not show what else another writer changed, which may be urgent.
		return nil, false
	case partial && e.Old.GetGeneration() != e.New.GetGeneration():
		return append(changes, fieldpath.Change{Path: fieldpath.Path{}.Field("spec")}), true
	case len(changes) > 0:
		return changes, true
	case partial:
		return []fieldpath.Change{{Path: fieldpath.Path{{Any: true}}}}, true
	default:
		return []fieldpath.Change{{Path: fieldpath.Path{}.Field("metadata").Field("managedFields")}}, true
	}
}

func diff(before, after Object) ([]fieldpath.Change, error) {
	old, err := contentOf(before)
	if err != nil {
		return nil, err
	}
	now, err := contentOf(after)
	if err != nil {
		return nil, err
	}
	return fieldpath.Diff(old, now), nil
}

// contentOf returns obj without the fields that the server moves on every change.
func contentOf(obj Object) (jsontree.Object, error) {
	tree, err := jsontree.Of(obj)
	return jsontree.Strip(tree, "resourceVersion", "generation"), err
}
