package audit

import "github.com/statusquo/statusquo/internal/jsontree"

// generationSize is how many requests [stages] remembers at least. An API server
// has a few hundred writes in flight.
const generationSize = 10_000

// stages turns the events of a request, one for each stage that the policy logs,
// into one. That is the last, which alone has the result, the bodies, the name of
// a created object and an impersonated user.
type stages struct {
	// The maps hold the latest event of each recent request, or nil once it has been
	// passed on. When recent is full it becomes older, so memory is bounded.
	recent, older map[jsontree.Digest]*Event
}

// add calls emit for each request that is complete, or has been waited for long enough.
func (s *stages) add(e *Event, emit func(*Event)) {
	id := e.requestID()
	earlier, seen := s.recent[id]
	if !seen {
		earlier, seen = s.older[id]
	}
	if seen && earlier == nil {
		return // Files may overlap.
	}
	delete(s.older, id)
	if s.recent == nil || len(s.recent) >= generationSize {
		emitWaiting(s.older, emit)
		s.recent, s.older = map[jsontree.Digest]*Event{}, s.recent
		delete(s.older, id)
	}
	if e.isLastStage() {
		s.recent[id] = nil
		emit(e)
		return
	}
	e.RequestObject, e.ResponseObject = nil, nil
	s.recent[id] = e
}

// flush calls emit for each request whose last stage is not in the log.
func (s *stages) flush(emit func(*Event)) {
	emitWaiting(s.older, emit)
	emitWaiting(s.recent, emit)
}

func emitWaiting(requests map[jsontree.Digest]*Event, emit func(*Event)) {
	for id, e := range requests {
		if e != nil {
			requests[id] = nil
			emit(e)
		}
	}
}
