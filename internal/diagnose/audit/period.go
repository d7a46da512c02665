package audit

import (
	"maps"
	"slices"
	"time"
)

// longestSilence is the most time without an Event that a log is taken to cover.
// A server logs its own requests every few seconds, but a filtered log has gaps.
const longestSilence = time.Hour

// A period holds the first and the last time of each hour that has an Event.
type period map[int64]span

type span struct{ first, last time.Time }

func (p period) add(at time.Time) {
	if at.IsZero() {
		return
	}
	hour := at.Truncate(longestSilence).Unix()
	s, known := p[hour]
	if !known || at.Before(s.first) {
		s.first = at
	}
	if !known || at.After(s.last) {
		s.last = at
	}
	p[hour] = s
}

// length returns the time that the log covers, or 0 if that is too short for a
// rate. gaps counts the silences that it leaves out.
func (p period) length() (covered time.Duration, gaps int) {
	hours := slices.Sorted(maps.Keys(p))
	for i, hour := range hours {
		covered += p[hour].last.Sub(p[hour].first)
		if i == 0 {
			continue
		}
		if silence := p[hour].first.Sub(p[hours[i-1]].last); silence > longestSilence {
			gaps++
		} else {
			covered += silence
		}
	}
	if covered < time.Second {
		return 0, gaps
	}
	return covered, gaps
}
