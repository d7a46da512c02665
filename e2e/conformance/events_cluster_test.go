//go:build cluster

package conformance_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// storedMessages returns the messages of the namespace's Events, the one last written last.
func storedMessages(r *run) (messages []string) {
	var list corev1.EventList
	r.must(r.env.Client.List(r.ctx, &list, client.InNamespace(r.key.Namespace)))
	slices.SortFunc(list.Items, func(a, b corev1.Event) int {
		return cmp.Or(len(a.ResourceVersion)-len(b.ResourceVersion), strings.Compare(a.ResourceVersion, b.ResourceVersion))
	})
	for _, event := range list.Items {
		// A repeat is passed on with the first try's request id.
		cause, _, _ := strings.Cut(event.Message, ", RequestID")
		messages = append(messages, cause)
	}
	return messages
}

// warnings records each message as a Warning with the same reason, and writes the status between them.
func warnings(reason string, messages ...string) map[string]scenario {
	through := func(record func(r *run, w *harness.Widget, message string)) scenario {
		return scenario{reason: reason, subject: widgets, steps: func(r *run) {
			for i, message := range messages {
				w := newWidget()
				updateStatus(r, w, func(w *harness.Widget) { w.Status.Counter++ })
				record(r, w, message)
				// Recorders send in the background. A repeat costs a request too, which counts it.
				harness.Eventually(r.t, "the Event's request", func() bool {
					return r.env.Requests.Count(harness.Write, harness.Resource("events"), answered) > i
				})
				harness.Eventually(r.t, "the newest Event to say "+message, func() bool {
					stored := storedMessages(r)
					return len(stored) > 0 && strings.HasPrefix(message, stored[len(stored)-1])
				})
			}
			r.note("Events", slices.Compact(slices.Sorted(slices.Values(storedMessages(r)))))
		}}
	}
	return map[string]scenario{
		"Recorder": through(func(r *run, w *harness.Widget, message string) {
			r.mgr.GetEventRecorder("test").Eventf(w, nil, corev1.EventTypeWarning, "Failed", "Sync", "%s", message)
		}),
		"CoreRecorder": through(func(r *run, w *harness.Widget, message string) {
			r.mgr.GetEventRecorderFor("test").Event(w, corev1.EventTypeWarning, "Failed", message) //nolint:staticcheck // Most controllers still use it.
		}),
	}
}

func answered(r harness.Request) bool { return r.Code != 0 }

func TestClusterEvents(t *testing.T) {
	t.Parallel()
	for name, scenarios := range map[string]map[string]scenario{
		"NewCause": warnings("A new cause shows at once, although it has the reason of a Warning that keeps repeating.",
			failure("AccessDenied", 1), failure("AccessDenied", 2), failure("AccessDenied", 3), failure("QuotaExceeded", 4), failure("QuotaExceeded", 5)),
		"Flap": warnings("The newest Event tells the latest state.",
			"Down", "Recovered", "Down", "Recovered", "Down"),
		"Names": warnings("A different name is a different Event.",
			"Deleted pod: web-x7k2q", "Deleted pod: web-b9zr4", "Deleted pod: web-m5wtc"),
	} {
		t.Run(name, func(t *testing.T) { check(t, scenarios, typedCached) })
	}
}
