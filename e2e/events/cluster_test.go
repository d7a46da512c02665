//go:build cluster

package events_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// A rig records Events about one Widget, with one of a manager's recorders.
type rig struct {
	t             *testing.T
	env           *harness.Env
	client        client.Client
	core, wrapped bool
	widget        *harness.Widget
	record        func(w *harness.Widget, eventType, reason, message string)
}

// onEveryRecorder runs test with both recorders, wrapped and as they are.
func onEveryRecorder(t *testing.T, test func(*testing.T, *rig)) {
	for name, r := range map[string]*rig{
		"Core/AsIs": {core: true}, "Core/Wrapped": {core: true, wrapped: true},
		"Series/AsIs": {}, "Series/Wrapped": {wrapped: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r.t, r.env = t, harness.New(t)
			r.widget = r.env.CreateWidget("web")
			mgr := r.env.NewManager()
			if r.wrapped {
				mgr = statusquo.Wrap(mgr)
			}
			core, series := mgr.GetEventRecorderFor("test"), mgr.GetEventRecorder("test") //nolint:staticcheck // Crossplane still uses the first.
			r.client = mgr.GetClient()
			r.record = func(w *harness.Widget, eventType, reason, message string) {
				if r.core {
					core.Event(w, eventType, reason, message)
				} else {
					series.Eventf(w, nil, eventType, reason, "Sync", "%s", message)
				}
			}
			r.env.Start(mgr)
			test(t, r)
		})
	}
}

func (r *rig) warn(message string) { r.record(r.widget, "Warning", "Failed", message) }

// touch gives the Widget a new resourceVersion, as a write of its status would.
func (r *rig) touch() {
	r.widget.Annotations = map[string]string{"after": r.widget.ResourceVersion}
	if err := r.env.Client.Update(r.t.Context(), r.widget); err != nil {
		r.t.Fatal(err)
	}
}

// fail writes message to the Widget's status, in a pass of its own.
func (r *rig) fail(message string) {
	harness.Eventually(r.t, "the cache to catch up", func() bool {
		cached := &harness.Widget{}
		return r.client.Get(r.t.Context(), r.env.Key("web"), cached) == nil && cached.ResourceVersion == r.widget.ResourceVersion
	})
	r.widget.Status.LastError = message
	if err := r.client.Status().Update(r.t.Context(), r.widget); err != nil {
		r.t.Fatal(err)
	}
}

// messages returns the texts of the Events about the named Widget, the newest last.
func (r *rig) messages(name string) (texts []string) {
	var list corev1.EventList // Both APIs serve the same objects.
	if err := r.env.Client.List(r.t.Context(), &list, client.InNamespace(r.env.Namespace), client.MatchingFields{"involvedObject.name": name}); err != nil {
		r.t.Fatal(err)
	}
	last := func(e corev1.Event) time.Time {
		switch {
		case e.Series != nil:
			return e.Series.LastObservedTime.Time
		case r.core:
			return e.LastTimestamp.Time
		}
		return e.EventTime.Time
	}
	slices.SortFunc(list.Items, func(a, b corev1.Event) int { return last(a).Compare(last(b)) })
	for _, e := range list.Items {
		texts = append(texts, e.Message)
	}
	return texts
}

func (r *rig) shows(text string) bool {
	return slices.ContainsFunc(r.messages("web"), func(message string) bool { return strings.Contains(message, text) })
}

func (r *rig) waitFor(text string) {
	harness.Eventually(r.t, "an Event that says "+text, func() bool { return r.shows(text) })
}

// drain waits for an Event about another object, which is queued behind the others.
func (r *rig) drain() {
	r.record(r.env.CreateWidget("marker"), "Normal", "Marker", "marker")
	harness.Eventually(r.t, "the marker", func() bool { return len(r.messages("marker")) > 0 })
}

func (r *rig) requests() int { return r.env.Requests.Count(harness.Write, harness.Resource("events")) }

func noisy(cause string, try int) string {
	return fmt.Sprintf("%s, request id: 7f3a9c1e-52b8-4d06-9e47-%012x", cause, 0xa1b2c3d4e5f6+try)
}

func TestClusterANewCauseShowsAfterManyRepeats(t *testing.T) {
	onEveryRecorder(t, func(t *testing.T, r *rig) {
		for try := range 40 {
			r.warn(noisy("AccessDenied", try))
		}
		r.waitFor("AccessDenied")
		r.warn(noisy("QuotaExceeded", 0))
		r.drain()
		if r.wrapped {
			r.waitFor("QuotaExceeded")
		} else if r.shows("QuotaExceeded") {
			t.Error("client-go shows the new cause by itself, so this proves nothing")
		}
	})
}

func TestClusterANewCauseShowsWhenTheStatusIsWrittenBetween(t *testing.T) {
	onEveryRecorder(t, func(_ *testing.T, r *rig) {
		for try := range 3 {
			r.warn(noisy("AccessDenied", try))
		}
		r.waitFor("AccessDenied")
		for try := range 5 {
			r.warn(noisy("QuotaExceeded", try))
			r.touch()
		}
		r.waitFor("QuotaExceeded")
	})
}

func TestClusterEventsOfEveryPassFold(t *testing.T) {
	onEveryRecorder(t, func(t *testing.T, r *rig) {
		const passes = 20
		for try := range passes {
			r.touch()
			r.record(r.widget, "Normal", "Started", "started")
			r.warn(noisy("AccessDenied", try))
		}
		if !r.wrapped {
			harness.Eventually(t, "a request for each Event", func() bool { return r.requests() >= 2*passes })
			return
		}
		r.waitFor("started")
		r.waitFor("AccessDenied")
		r.drain()
		if messages, requests := r.messages("web"), r.requests()-1; len(messages) != 2 || requests > 6 {
			t.Errorf("Got %d requests, want at most 6, for two Events: %q", requests, messages)
		}
	})
}

func TestClusterTheNewestEventTellsTheLatestState(t *testing.T) {
	onEveryRecorder(t, func(t *testing.T, r *rig) {
		for range 4 {
			r.warn("Down")
			r.touch()
			r.record(r.widget, "Normal", "Recovered", "Recovered")
			r.touch()
		}
		r.waitFor("Recovered")
		time.Sleep(time.Second) // The times of core Events are whole seconds.
		r.warn("Down")
		harness.Eventually(t, "Down to be the newest", func() bool {
			messages := r.messages("web")
			return messages[len(messages)-1] == "Down"
		})
	})
}

func TestClusterEachNameIsShown(t *testing.T) {
	onEveryRecorder(t, func(_ *testing.T, r *rig) {
		pods := []string{"web-x7k2q", "web-9fz4m", "web-c8t5w"}
		for _, pod := range pods {
			r.record(r.widget, "Normal", "Deleted", "Deleted pod: "+pod)
			if !r.wrapped {
				r.touch() // Without this, the newer recorder names only one.
			}
		}
		for _, pod := range pods {
			r.waitFor(pod)
		}
	})
}

func TestClusterWarningsFoldByWhatTheStatusTaught(t *testing.T) {
	for name, writesStatus := range map[string]bool{"WithStatus": true, "EventsAlone": false} {
		t.Run(name, func(t *testing.T) {
			onEveryRecorder(t, func(t *testing.T, r *rig) {
				const tries = 8
				for range tries {
					message := fmt.Sprintf("instance i-%016x is broken", rand.Uint64())
					r.warn(message) // Crossplane records the Event first, and wraps the error for the condition.
					if writesStatus {
						r.fail("create failed: " + message)
					} else {
						r.touch()
					}
				}
				r.warn("the quota is used up")
				want := tries + 1
				if r.wrapped && writesStatus {
					want = 3 + 1
				}
				harness.Eventually(t, fmt.Sprint(want, " Events"), func() bool { return len(r.messages("web")) >= want })
				r.drain()
				if messages := r.messages("web"); len(messages) != want {
					t.Errorf("Got %d Events, want %d: %q", len(messages), want, messages)
				}
			})
		})
	}
}
