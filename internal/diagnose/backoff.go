package diagnose

import (
	"math"
	"strings"
	"time"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/noise"
)

const (
	// shortestBackoff is the least pause that a backoff starts with.
	shortestBackoff = time.Millisecond
	// longestCreateBackoff is where the pause between Crossplane's tries stops
	// growing: a minute by default, and half of that in some providers.
	longestCreateBackoff = 30 * time.Second
)

// isBackoff reports whether the field holds the time of the last try, and the
// tries are being spaced out. A loop keeps an even pace, though it may stall once.
func (f *field) isBackoff() bool {
	var pauses []time.Duration
	growths := 0
	for _, change := range f.changes {
		pause, ok := pauseOf(change)
		if !ok {
			continue
		}
		if len(pauses) > 0 {
			switch previous := pauses[len(pauses)-1]; {
			case pause < previous-time.Second:
				// Times are in whole seconds as a rule, so a pause may seem one shorter than it was.
				return false
			case pause > previous+previous/4: // Less than that is jitter.
				growths++
			}
		}
		pauses = append(pauses, pause)
	}
	if len(pauses) < 2 {
		return false
	}
	if f.isCreateAnnotation() && f.changes.advancesBy(longestCreateBackoff) {
		return true
	}
	first, last := max(pauses[0], time.Second), pauses[len(pauses)-1]
	// The changes that are no longer kept must fit into a doubling that led up to the first pause.
	doublings := int(math.Log2(float64(first / shortestBackoff)))
	return growths >= 2 && last >= 3*first && f.count <= doublings+keptChanges
}

// pauseOf returns how far a change moved a time.
func pauseOf(change fieldpath.Change) (pause time.Duration, ok bool) {
	old, oldOK := noise.ParseTime(change.Old)
	now, nowOK := noise.ParseTime(change.New)
	return now.Sub(old), oldOK && nowOK
}

// isCreateAnnotation reports whether the field is one that Crossplane stamps
// around each try to create a resource.
func (f *field) isCreateAnnotation() bool {
	return strings.HasPrefix(f.path[len(f.path)-1].Name, "crossplane.io/external-create-")
}
