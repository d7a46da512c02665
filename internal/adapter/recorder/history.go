package recorder

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// A series is sent at once the first few times, and then once in each interval.
	firstFew = 3
	interval = 5 * time.Minute
	// seriesTimeout is how long the events.k8s.io recorder is sure to remember an Event.
	seriesTimeout = 6 * time.Minute
	// onePass is the time within which Events are taken to describe the same state.
	onePass = time.Second
	// maxSeries is how many different Events are remembered for one object.
	maxSeries = 32
)

// A channel is what client-go's spam filter keeps apart for one object.
type channel struct {
	core              bool // core/v1, and not events.k8s.io
	source, eventType string
}

// An event is one call of a recorder.
type event struct {
	channel
	reason, action, message string
	regarding, related      corev1.ObjectReference
	// send passes an event on after the call has returned.
	send func(event)
}

// digests identify an Event among those of its object, ever more closely.
type digests struct {
	// topic covers all but the message.
	topic uint64
	// cause adds the message, less any text that may be noise.
	cause uint64
	// text adds the message, less the text that is known to be noise.
	text uint64
}

// A series is an Event and its repeats, which have the same digests.
type series struct {
	digests
	// first is the event that the server shows for the series, from started on.
	first   event
	started time.Time
	// resourceVersion stands in first's reference, to make the events.k8s.io recorder count this series apart.
	resourceVersion string
	// isNewCause says that no other series had this cause when it came.
	isNewCause bool

	seen, sent time.Time
	requests   int
	// position is the series' place among the object's Events on the server: the newest has the highest.
	position int
}

// A history holds the recent Events of one object, and decides which are sent.
type history struct {
	object corev1.ObjectReference
	// series is in the order of their last occurrence.
	series     []*series
	allowances []*allowance
	requests   int

	// The Folder keeps these.
	bytes        int
	timer        *time.Timer
	delay        time.Duration
	lastOutdated time.Time
}

func (h *history) latest() *series { return h.series[len(h.series)-1] }

// add notes e. It returns the event to pass on in its place, and whether to pass on any.
func (h *history) add(e event, d digests, now time.Time) (event, bool) {
	s := &series{digests: d, first: e, started: now}
	if i := slices.IndexFunc(h.series, func(s *series) bool { return s.text == d.text }); i >= 0 {
		s = h.series[i]
		h.series = slices.Delete(h.series, i, i+1)
	} else {
		s.isNewCause = !slices.ContainsFunc(h.series, func(s *series) bool { return s.cause == d.cause })
		if len(h.series) == maxSeries {
			h.series = slices.Delete(h.series, 0, 1)
		}
	}
	h.series = append(h.series, s)

	decide := h.addSeries
	if e.core {
		decide = h.addCore
	}
	pass := decide(s, e, now)
	s.seen = now
	return s.outgoing(), pass
}

// addCore decides on an event for the core recorder, where each one costs a request.
func (h *history) addCore(s *series, e event, now time.Time) bool {
	// Series that recur together take turns, so that they spend no more than the allowance earns.
	turns := 0
	for _, other := range h.series {
		if other == s || other.first.channel == e.channel && other.requests >= firstFew && other.seen.After(s.sent) {
			turns++
		}
	}
	due := s.requests < firstFew || now.Sub(s.sent) >= time.Duration(turns)*interval
	if !due || !h.allowance(s).spend(s.reserve(routine), now) {
		return false
	}
	if now.Sub(s.started) >= maxAge { // A wrong mask must not hide a new text for ever.
		s.first, s.started = e, now
	}
	h.noteRequest(s, now)
	return true
}

// addSeries decides on an event for the events.k8s.io recorder, which counts repeats without a request.
func (h *history) addSeries(s *series, e event, now time.Time) bool {
	if s.requests > 0 && now.Sub(s.seen) < seriesTimeout && now.Sub(s.started) < maxAge {
		if s.requests == 1 {
			h.noteRequest(s, now)
		}
		return true
	}
	// If the recorder holds another text under this resourceVersion, it would
	// count e as a repeat of that. Showing e then costs a request that would not
	// be sent without us, so the allowance applies.
	taken := slices.ContainsFunc(h.series, func(other *series) bool {
		return other.topic == s.topic && (other != s || s.requests > 0) && other.first.regarding.ResourceVersion == e.regarding.ResourceVersion
	})
	if taken && !h.allowance(s).spend(s.reserve(routine), now) {
		return s.requests > 0
	}
	s.first = e
	h.restart(s, taken, now)
	return true
}

// restart makes the events.k8s.io recorder create a new Event for s.
func (h *history) restart(s *series, withSuffix bool, now time.Time) {
	s.started, s.requests = now, 0
	h.noteRequest(s, now)
	s.resourceVersion = s.first.regarding.ResourceVersion
	if withSuffix {
		s.resourceVersion += fmt.Sprintf("-%d", s.position)
	}
}

func (h *history) noteRequest(s *series, now time.Time) {
	h.requests++
	s.requests++
	s.sent, s.position = now, h.requests
}

// outdated returns the series that the server would show as older than they are.
// That is the latest if it is not the newest there, and any other that stands
// before one from an earlier pass. The latest of a channel also counts if it was never
// sent, so that a Normal Event after it does not bury a Warning.
func (h *history) outdated() []*series {
	var found []*series
	for i, s := range h.series {
		isLatest := s == h.latest()
		hides := func(earlier *series) bool {
			return (isLatest || s.seen.Sub(earlier.seen) >= onePass) && (earlier.position > s.position || slices.Contains(found, earlier))
		}
		overtakes := func(later *series) bool { return later.first.channel == s.first.channel }
		if s.requests == 0 && !slices.ContainsFunc(h.series[i+1:], overtakes) || s.requests > 0 && slices.ContainsFunc(h.series[:i], hides) {
			found = append(found, s)
		}
	}
	return found
}

// catchUp returns the events that put the outdated series in their places. If
// the allowance does not cover them all, it also says when to try again.
func (h *history) catchUp(now time.Time) (events []event, retry time.Duration) {
	for _, s := range h.outdated() {
		allowance, r := h.allowance(s), s.reserve(latestState)
		if s != h.latest() && allowance == h.allowance(h.latest()) {
			r++ // The latest comes last, and must not go short.
		}
		if !allowance.spend(r, now) {
			retry = allowance.wait(r, now)
			continue
		}
		if s.first.core {
			h.noteRequest(s, now)
		} else {
			h.restart(s, true, now)
		}
		events = append(events, s.outgoing())
	}
	return events, retry
}

func (h *history) allowance(s *series) *allowance {
	for _, a := range h.allowances {
		if a.channel == s.first.channel {
			return a
		}
	}
	a := &allowance{channel: s.first.channel}
	h.allowances = append(h.allowances, a)
	return a
}

func (h *history) stopTimer() {
	if h.timer != nil {
		h.timer.Stop()
		h.timer = nil
	}
}

// size estimates the bytes that h holds.
func (h *history) size() int {
	const overhead = 512 // of a history or a series, with their short strings
	n := overhead
	for _, s := range h.series {
		n += overhead + len(s.first.message)
	}
	return n
}

// reserve returns usual, unless s is a new cause that has yet to be sent.
func (s *series) reserve(usual reserve) reserve {
	if s.isNewCause && s.requests == 0 {
		return newCause
	}
	return usual
}

func (s *series) outgoing() event {
	e := s.first
	if !e.core {
		e.regarding.ResourceVersion = s.resourceVersion
	}
	return e
}
