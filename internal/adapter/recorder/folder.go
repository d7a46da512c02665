// Package recorder folds repeats of an Event into one Event with a count, and
// keeps them from crowding out the Events that say something new.
//
// It stands in front of client-go's recorders, and works by their rules:
//   - The core/v1 recorder counts Events that have the same text, at one request
//     each. It allows an object 25 requests for each source and type, then one
//     in 5 minutes, and drops the rest whatever they say.
//   - The events.k8s.io recorder counts Events that have the same resourceVersion
//     of their object, whatever their text. It sends the first two at once, and
//     after that only the count, every 30 minutes.
package recorder

import (
	"container/list"
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/reference"

	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/masking"
	"github.com/statusquo/statusquo/internal/metrics"
	"github.com/statusquo/statusquo/internal/normalize/learn"
)

const (
	// maxBytes holds about 50,000 objects with one Warning of 300 bytes each.
	// Past it, those with the oldest Events are forgotten, and start anew.
	maxBytes = 64 << 20
	// maxAge is how long the server keeps an Event by default.
	maxAge = time.Hour
)

// A Folder remembers the recent Events of each object. It is a Runnable of the
// manager, and safe for concurrent use.
type Folder struct {
	scheme  *runtime.Scheme
	cleaner *masking.Cleaner
	logger  logr.Logger
	seed    maphash.Seed

	mu      sync.Mutex
	objects map[corev1.ObjectReference]*list.Element
	// byAge holds each *history, the one with the oldest Event first.
	byAge   list.List
	bytes   int
	stopped bool
}

// NewFolder returns a folder that masks with cleaner, or with the default rules if that is nil.
func NewFolder(scheme *runtime.Scheme, cleaner *masking.Cleaner, logger logr.Logger) *Folder {
	return &Folder{
		scheme: scheme, cleaner: cleaner, logger: logger, seed: maphash.MakeSeed(),
		objects: map[corev1.ObjectReference]*list.Element{},
	}
}

// NeedLeaderElection returns false, because any replica may record Events.
func (*Folder) NeedLeaderElection() bool { return false }

// Start waits for ctx to end. It then sends the Events that are waiting and
// forgets everything. Later Events pass untouched.
func (f *Folder) Start(ctx context.Context) error {
	<-ctx.Done()
	var waiting []event
	f.mu.Lock()
	f.stopped = true
	for f.byAge.Len() > 0 {
		h := f.byAge.Front().Value.(*history)
		events, _ := h.catchUp(time.Now())
		waiting = append(waiting, events...)
		f.forget(h)
	}
	f.objects = nil
	f.mu.Unlock()
	sendAll(waiting)
	return nil
}

// fold returns the Event to pass on in place of e, and whether to pass on any.
// The result has no references if they cannot be made, which the recorder
// beneath will report.
func (f *Folder) fold(e event, regarding, related runtime.Object) (out event, pass bool) {
	out, pass = e, true
	defer func() {
		if r := recover(); r != nil {
			metrics.Recovered(f.logger, "recorder", r)
		}
	}()
	if e.regarding = f.reference(regarding); e.regarding == (corev1.ObjectReference{}) {
		return out, pass
	}
	e.related = f.reference(related)
	return f.add(e, f.digests(e))
}

func (f *Folder) reference(obj runtime.Object) corev1.ObjectReference {
	ref, err := reference.GetReference(f.scheme, obj)
	if err != nil || ref == nil {
		return corev1.ObjectReference{}
	}
	return *ref
}

func (f *Folder) digests(e event) digests {
	related := e.related
	related.ResourceVersion = ""
	topic := maphash.Comparable(f.seed, struct {
		channel
		reason, action, fieldPath string
		related                   corev1.ObjectReference
	}{e.channel, e.reason, e.action, e.regarding.FieldPath, related})
	return digests{
		topic: topic,
		cause: topic ^ learn.Cause(f.cleaner.String(e.message)),
		text:  topic ^ maphash.String(f.seed, f.cleaner.Certain(e.message)+f.timesThatMatter(e)),
	}
}

// timesThatMatter returns the times in a Normal Event. In an error a time says when
// the try was, but here it may say what was done, as in "restored to 2026-11-01T03:00:00Z".
func (f *Folder) timesThatMatter(e event) string {
	if e.eventType == corev1.EventTypeWarning {
		return ""
	}
	var times []string
	for _, span := range f.cleaner.Explain(e.message) {
		if span.Rule == "timestamp" {
			times = append(times, e.message[span.Start:span.End])
		}
	}
	return strings.Join(times, "\n")
}

func (f *Folder) add(e event, d digests) (event, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stopped {
		return e, true
	}
	now := time.Now()
	h := f.historyOf(e.regarding)
	out, pass := h.add(e, f.learnt(h, e, d), now)
	f.schedule(h, now)

	size := h.size()
	f.bytes, h.bytes = f.bytes+size-h.bytes, size
	for {
		oldest := f.byAge.Front().Value.(*history)
		if oldest == h || f.bytes <= maxBytes && now.Sub(oldest.latest().seen) < maxAge {
			return out, pass
		}
		f.forget(oldest)
	}
}

// learnt returns the digests of the last Warning with e's cause, if e differs from it
// only in noise that was learnt from the object's status. Otherwise it returns d.
func (f *Folder) learnt(h *history, e event, d digests) digests {
	if e.eventType != corev1.EventTypeWarning || slices.ContainsFunc(h.series, func(s *series) bool { return s.text == d.text }) {
		return d
	}
	for _, s := range slices.Backward(h.series) {
		if s.cause != d.cause {
			continue
		}
		difference := learn.Compare(f.cleaner, f.cleaner.Certain(s.first.message), f.cleaner.Certain(e.message))
		name := types.NamespacedName{Namespace: h.object.Namespace, Name: h.object.Name}
		if ledger.Process.Explains(h.object.GroupVersionKind().Group, name, h.object.UID, difference) {
			return s.digests
		}
		break
	}
	return d
}

func (f *Folder) historyOf(object corev1.ObjectReference) *history {
	object.ResourceVersion, object.FieldPath = "", ""
	element, ok := f.objects[object]
	if !ok {
		element = f.byAge.PushBack(&history{object: object})
		f.objects[object] = element
	}
	f.byAge.MoveToBack(element)
	return element.Value.(*history)
}

func (f *Folder) forget(h *history) {
	h.stopTimer()
	f.byAge.Remove(f.objects[h.object])
	delete(f.objects, h.object)
	f.bytes -= h.bytes
}

// schedule keeps h's timer running for as long as the server shows its Events in a misleading order.
//
// Nothing tells a state that flaps from two Events that one pass records, except
// that the pass soon restores the order. So the timer starts at a second, and
// doubles each time it fires, until it outlasts even a slow pass.
func (f *Folder) schedule(h *history, now time.Time) {
	if len(h.outdated()) == 0 {
		h.stopTimer()
		return
	}
	if h.timer == nil {
		if now.Sub(h.lastOutdated) > 2*interval {
			h.delay = onePass
		}
		f.startTimer(h, h.delay)
	}
	h.lastOutdated = now
}

func (f *Folder) startTimer(h *history, wait time.Duration) {
	var timer *time.Timer
	timer = time.AfterFunc(wait, func() {
		var events []event
		f.mu.Lock()
		if h.timer == timer {
			var retry time.Duration
			events, retry = h.catchUp(time.Now())
			h.timer, h.delay = nil, min(2*h.delay, interval)
			if retry > 0 {
				f.startTimer(h, retry)
			}
		}
		f.mu.Unlock()
		sendAll(events)
	})
	h.timer = timer
}

func sendAll(events []event) {
	for _, e := range events {
		e.send(e)
	}
}
