package brake

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

const (
	// emptyPassesAllowed is the length of the streak from which echoes are withheld.
	emptyPassesAllowed = 3
	// maxPasses is how many of the latest passes' echoes can be recognised.
	maxPasses = 3
	// maxEvents bounds what is kept during a long pass.
	maxEvents = 64
	// echoWait bounds the wait for a pass's last echo, which a broken watch may never bring.
	echoWait = 2 * time.Second
	// joinDelay lets the queue join the empty echoes of one pass. A worker could
	// otherwise take the first before the second is added, and run a pass for each.
	joinDelay = 100 * time.Millisecond
)

// echoes follows one request's writes to one object, and their watch events.
//
// Whether an echo is empty is known only when its pass has ended and the event of the
// pass's last write has come. Until then the adds that it causes are parked. That
// costs nothing during the pass, because a queue never runs a request twice at once.
type echoes struct {
	request *request
	key     ledger.Key
	// passes holds the latest, oldest first.
	passes []*passWrites

	// streak counts the passes in a row whose writes were empty.
	streak int
	// lastPaths holds what the streak's latest pass restamped or reordered, and lastBegan is when it began.
	lastPaths map[string]bool
	lastBegan time.Time
	// endReport is set from the first echo that is withheld.
	endReport func()
}

// passWrites are one pass's writes to one object.
type passWrites struct {
	pass *Pass
	uid  types.UID
	// versions holds the resourceVersion of each response. Once the writes are
	// judged, before is the one that the first of them replaced.
	versions []string
	before   string

	// events, parked and timeout are in use until the writes are judged.
	events  []*Event
	parked  []Add
	timeout *time.Timer
	judged  bool
	// empty is set if the echoes are, and withhold if they are to be withheld for it.
	// changes is then what they changed.
	empty, withhold bool
	changes         []fieldpath.Change
}

func (r *request) echoesOf(key ledger.Key) *echoes {
	if r.echoes == nil {
		r.echoes = map[ledger.Key]*echoes{}
	}
	if r.echoes[key] == nil {
		r.echoes[key] = &echoes{request: r, key: key}
		r.controller.brake.setWriter(key, r, true)
	}
	return r.echoes[key]
}

func (es *echoes) latest() *passWrites { return es.passes[len(es.passes)-1] }

func (es *echoes) writesOf(p *Pass) *passWrites {
	if len(es.passes) == 0 || es.latest().pass != p {
		if len(es.passes) == maxPasses {
			es.release(es.passes[0])
			es.passes = slices.Delete(es.passes, 0, 1)
		}
		es.passes = append(es.passes, &passWrites{pass: p})
	}
	return es.latest()
}

// wrote reports whether e is the event of one of the writes.
func (w *passWrites) wrote(e *Event) bool {
	return w.uid == e.New.GetUID() && slices.Contains(w.versions, e.New.GetResourceVersion())
}

// wrote reports whether e is the event of a write of one of the latest passes.
func (es *echoes) wrote(e *Event) bool {
	return slices.ContainsFunc(es.passes, func(w *passWrites) bool { return w.wrote(e) })
}

func (es *echoes) saw(e *Event) {
	if e.isMetadataOnly() {
		return // It does not show whether the write was empty.
	}
	for _, w := range es.passes {
		switch {
		case w.judged, slices.ContainsFunc(w.events, func(seen *Event) bool { return seen.New.GetResourceVersion() == e.New.GetResourceVersion() }):
		case len(w.events) == maxEvents:
			es.release(w)
		default:
			w.events = append(w.events, &Event{Kind: e.Kind, Old: e.Old, New: e.New}) // A holder may merge others into e.
			es.judgeIfComplete(w)
		}
	}
}

// add deals with an add that an event of this object has caused.
func (es *echoes) add(add Add) {
	i := slices.IndexFunc(es.passes, func(w *passWrites) bool { return w.wrote(add.Event) || !w.pass.ended })
	switch {
	case i < 0:
		es.request.enqueue(add)
	case es.passes[i].judged || add.Event.isMetadataOnly():
		es.carryOut(es.passes[i], add)
	default:
		es.passes[i].parked = append(es.passes[i].parked, add)
		es.limitWait(es.passes[i])
	}
}

func (es *echoes) carryOut(w *passWrites, add Add) {
	r, e := es.request, add.Event
	// An event that also spans earlier versions, as after a new list, may hold news.
	empty := w.empty && !r.failing && !add.RateLimited && w.wrote(e) && w.follows(e)
	switch {
	case empty && w.withhold && !w.pass.didMore:
		es.withhold(w, add)
	case empty && len(w.versions) > 1:
		r.enqueueAfter(add, joinDelay)
	default:
		r.enqueue(add)
	}
}

// withhold puts add off until the refresh.
func (es *echoes) withhold(w *passWrites, add Add) {
	r, e := es.request, add.Event
	b := r.controller.brake
	if es.endReport == nil {
		es.endReport = b.reports.emptyEcho(r.controller.name, e, w.changes)
	}
	b.reports.countDelayed(r.controller.name, causeEmptyEcho)
	refresh := b.config.Refresh(e.Kind)
	r.wakeAt, w.pass.withheld = time.Now().Add(refresh), true
	add.Enqueue(refresh)
}

// follows reports whether e begins where one of the writes began.
func (w *passWrites) follows(e *Event) bool {
	old := e.Old.GetResourceVersion()
	return old == w.before || slices.Contains(w.versions, old)
}

// showProgressOf reports whether p changed this object, which is not known to get
// only empty writes. The object may be one that nothing watches.
func (es *echoes) showProgressOf(p *Pass) bool {
	w := es.latest()
	if w.pass != p || len(w.versions) == 0 || es.streak > 0 {
		return false
	}
	return len(es.passes) == 1 || !slices.Contains(es.passes[len(es.passes)-2].versions, w.versions[len(w.versions)-1])
}

func (es *echoes) passEnded(p *Pass) {
	w := es.latest()
	if w.pass != p {
		if !p.failed {
			es.drop() // The pass left the object alone, so there is no loop.
		}
		return
	}
	// Other writers' events need not wait for the judgement.
	w.parked = slices.DeleteFunc(w.parked, func(add Add) bool {
		foreign := !w.wrote(add.Event)
		if foreign {
			es.add(add)
		}
		return foreign
	})
	es.judgeIfComplete(w)
	es.limitWait(w)
}

func (es *echoes) limitWait(w *passWrites) {
	if w.pass.ended && len(w.parked) > 0 && w.timeout == nil {
		w.timeout = time.AfterFunc(echoWait, func() {
			es.request.mu.Lock()
			defer es.request.mu.Unlock()
			es.release(w)
		})
	}
}

// release ends the wait for w's events, and carries out the adds that were parked.
func (es *echoes) release(w *passWrites) {
	parked := w.parked
	if w.timeout != nil {
		w.timeout.Stop()
	}
	w.judged, w.events, w.parked, w.timeout = true, nil, nil, nil
	for _, add := range parked {
		es.carryOut(w, add)
	}
}

func (es *echoes) judgeIfComplete(w *passWrites) {
	if w.judged || !w.pass.ended {
		return
	}
	if len(w.versions) == 0 {
		es.release(w)
		return
	}
	last := w.versions[len(w.versions)-1]
	if !slices.ContainsFunc(w.events, func(e *Event) bool {
		return e.New.GetUID() == w.uid && (e.New.GetResourceVersion() == last || ledger.AtLeast(e.New.GetResourceVersion(), last))
	}) {
		return
	}
	defer es.release(w)
	if own := slices.DeleteFunc(w.events, func(e *Event) bool { return !w.wrote(e) }); len(own) > 0 && own[len(own)-1].New.GetResourceVersion() == last {
		es.judge(w, own)
	} else {
		es.endStreak()
	}
}

// judge compares where a pass's writes began with where they ended. own holds their events.
func (es *echoes) judge(w *passWrites, own []*Event) {
	first, last := own[0], own[len(own)-1]
	w.before = first.Old.GetResourceVersion()
	changes, empty := w.emptyChanges(first.Old, last.New)
	if !empty {
		es.endStreak()
		w.pass.noteProgress()
		return
	}
	paths, repeats := make(map[string]bool, len(changes)), true
	for _, change := range changes {
		path := change.Path.String()
		paths[path] = true
		switch {
		case change.Op == fieldpath.Reordered:
			// A write that changed nothing can be taken for a user's, who may reorder a spec.
			repeats = repeats && (es.lastPaths[path] || !outsideStatus(change))
		case isRestamp(change, w.pass.began):
			// A state machine sets another time at each step.
			repeats = repeats && (es.lastPaths[path] || holdsSecondOf(change.Old, es.lastBegan))
		}
	}
	if !repeats {
		es.endStreak()
		w.pass.noteProgress()
	}
	w.empty = repeats
	es.streak++
	es.lastPaths, es.lastBegan = paths, w.pass.began
	// A larger budget says that this kind needs more passes than it seems to.
	w.withhold = es.streak >= emptyPassesAllowed && !w.pass.failed &&
		es.request.controller.brake.limits(first.Kind).Budget <= Defaults.Budget
	if w.withhold && es.endReport == nil {
		w.changes = changes
	}
}

// emptyChanges returns what the writes changed, and whether an empty echo may change all of that.
func (w *passWrites) emptyChanges(before, after Object) (changes []fieldpath.Change, empty bool) {
	old, oldErr := contentOf(before)
	now, nowErr := contentOf(after)
	if oldErr != nil || nowErr != nil {
		return nil, false
	}
	versions := append([]string{w.before}, w.versions...)
	isNews := func(change fieldpath.Change) bool {
		return change.Op != fieldpath.Reordered && !isRestamp(change, w.pass.began) && !copiesVersion(change, versions)
	}
	changes = fieldpath.Diff(old, now)
	i := slices.IndexFunc(changes, isNews)
	if i >= 0 && slices.ContainsFunc(changes[i].Path, func(step fieldpath.Step) bool { return step.InList }) {
		// Elements without names are compared by index, so a new order with new times looks like news.
		changes = fieldpath.Diff(sortLists(old).(jsontree.Object), sortLists(now).(jsontree.Object))
		i = slices.IndexFunc(changes, isNews)
	}
	return changes, i < 0
}

func (es *echoes) endStreak() {
	if es.endReport != nil {
		es.endReport()
	}
	es.streak, es.lastPaths, es.endReport = 0, nil, nil
}

// drop forgets the object.
func (es *echoes) drop() {
	for _, w := range es.passes {
		es.release(w)
	}
	es.endStreak()
	delete(es.request.echoes, es.key)
	es.request.controller.brake.setWriter(es.key, es.request, false)
}
