// Package normalize decides what in a status is meaning and what is noise.
//
// It knows fields by their names and shapes, never by their Go types, so it
// serves every kind and every version of Crossplane without importing them.
package normalize

import (
	"strings"
	"time"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// DefaultHeartbeatInterval is how often a new heartbeat counts as news.
const DefaultHeartbeatInterval = 5 * time.Second

// TransitionTime is the field that says when a condition last changed its status.
const TransitionTime = "lastTransitionTime"

// IsMessage reports whether a field of this name holds text for people, such
// as message, lastError or failure_message.
func IsMessage(name string) bool {
	name = strings.TrimSuffix(name, "s")
	switch {
	case strings.HasSuffix(name, "essage"):
		// A commit's is somebody's data, not the controller's report.
		return endsInWord(name, "message", "Message") && name != "commitMessage"
	case strings.HasSuffix(name, "rror"):
		return endsInWord(name, "error", "Error")
	default:
		return strings.HasSuffix(name, "sg") && endsInWord(name, "msg", "Msg")
	}
}

// IsConditionList reports whether a list of this name holds conditions.
func IsConditionList(name string) bool { return endsInWord(name, "conditions", "Conditions") }

func endsInWord(name, lower, title string) bool {
	rest, found := strings.CutSuffix(name, lower)
	return found && (rest == "" || rest[len(rest)-1] == '_') || strings.HasSuffix(name, title)
}

// IsClock reports whether a condition's field of this name only says when the
// condition was set.
func IsClock(name string) bool {
	switch name {
	case TransitionTime, "lastUpdateTime", "lastUpdatedTime":
		return true
	default:
		return false
	}
}

// IsHeartbeat reports whether a time in a field of this name tells others that
// its writer is alive.
func IsHeartbeat(name string) bool {
	if !strings.Contains(name, "eart") {
		return name == "lastProbeTime"
	}
	return strings.Contains(name, "eartbeat") || strings.Contains(name, "eartBeat")
}

// Time returns the time that v holds, if it is one.
func Time(v any) (time.Time, bool) {
	text, _ := v.(string)
	t, err := time.Parse(time.RFC3339, text)
	return t, err == nil
}

// isConditions reports whether every element has the shape of a condition.
func isConditions(list []any) bool {
	for _, element := range list {
		if condition, _ := element.(jsontree.Object); jsontree.String(condition, "type") == "" {
			return false
		}
	}
	return true
}

// isForeign reports whether o is a whole object that a status embeds, as
// opposed to a reference to one.
func isForeign(o jsontree.Object) bool {
	return o["apiVersion"] != nil && o["kind"] != nil &&
		(o["metadata"] != nil || o["spec"] != nil || jsontree.Child(o, "status") != nil)
}
