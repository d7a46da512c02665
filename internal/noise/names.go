package noise

import (
	"slices"
	"strings"

	"github.com/statusquo/statusquo/internal/jsontree"
)

const (
	// TransitionTime is the field that says when a condition last changed its status.
	TransitionTime = "lastTransitionTime"
	// ObservedGeneration is the one field that no option can hide: others wait on it.
	ObservedGeneration = "observedGeneration"
)

// IsMessage reports whether a field of this name holds text for people, such as message, lastError or failure_message.
func IsMessage(name string) bool {
	name = strings.TrimSuffix(name, "s")
	if name == "commitMessage" {
		return false // That is somebody's data, not the controller's report.
	}
	return endsInWord(name, "message", "Message") || endsInWord(name, "error", "Error") || endsInWord(name, "msg", "Msg")
}

// IsConditionList reports whether a list of this name holds conditions.
func IsConditionList(name string) bool { return endsInWord(name, "conditions", "Conditions") }

// endsInWord reports whether name ends in a word, in snake case or in camel case.
func endsInWord(name, lower, title string) bool {
	if rest, found := strings.CutSuffix(name, lower); found {
		return rest == "" || strings.HasSuffix(rest, "_")
	}
	return strings.HasSuffix(name, title)
}

// IsClock reports whether a condition's field of this name only says when the condition was set.
func IsClock(name string) bool {
	return name == TransitionTime || name == "lastUpdateTime" || name == "lastUpdatedTime"
}

// IsHeartbeat reports whether a time in a field of this name tells others that its writer is alive.
func IsHeartbeat(name string) bool {
	// The first letter is left out, since it is a capital in lastHeartbeatTime.
	return name == "lastProbeTime" || strings.Contains(name, "eartbeat") || strings.Contains(name, "eartBeat")
}

func typeOf(condition any) string {
	o, _ := condition.(jsontree.Object)
	return jsontree.String(o, "type")
}

func allHaveTypes(list []any) bool {
	return !slices.ContainsFunc(list, func(element any) bool { return typeOf(element) == "" })
}

// isWholeObject reports whether o is a Kubernetes object, as opposed to a reference to one.
func isWholeObject(o jsontree.Object) bool {
	if o["apiVersion"] == nil || o["kind"] == nil {
		return false
	}
	return o["metadata"] != nil || o["spec"] != nil || jsontree.Child(o, "status") != nil
}
