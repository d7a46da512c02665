package diagnose

import (
	"strings"
	"time"
)

// longestCreateBackoff is where the pause between Crossplane's tries stops
// growing: a minute by default, and half of that in some providers.
const longestCreateBackoff = 30 * time.Second

// isBackoff reports whether the field holds the time of the last try, and the
// tries are being spaced out. A loop keeps an even pace.
func (f *field) isBackoff() bool {
	var pauses []time.Duration
	for _, change := range f.changes {
		old, oldOK := timeOf(change.Old)
		now, nowOK := timeOf(change.New)
		if !oldOK || !nowOK {
			continue
		}
		// Times are in whole seconds as a rule, so a pause may seem one shorter than it was.
		pause := now.Sub(old)
		if len(pauses) > 0 && pause < pauses[len(pauses)-1]-time.Second {
			return false
		}
		pauses = append(pauses, pause)
	}
	if len(pauses) < 2 {
		return false
	}
	first, last := max(pauses[0], time.Second), pauses[len(pauses)-1]
	return last >= 3*first || f.isCreateAnnotation() && last >= longestCreateBackoff
}

// isCreateAnnotation reports whether the field is one that Crossplane stamps
// around each try to create a resource.
func (f *field) isCreateAnnotation() bool {
	return strings.HasPrefix(f.path[len(f.path)-1].Name, "crossplane.io/external-create-")
}
