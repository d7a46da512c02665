//go:build cluster

package events_test

import (
	"fmt"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// A rig records Events about one Widget, with one of a manager's recorders.
type rig struct {
	t             *testing.T
	env           *harness.Env
	core, wrapped bool
	widget        *harness.Widget
	record        func(eventType, reason, message string)
}

// onEveryRecorder runs test with both recorders, wrapped and as they are. The core recorder's spam filter has a burst of 100.
func onEveryRecorder(t *testing.T, test func(*rig)) {
	for name, r := range map[string]*rig{
		"Core/AsIs": {core: true}, "Core/Wrapped": {core: true, wrapped: true},
		"Series/AsIs": {}, "Series/Wrapped": {wrapped: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r.t = t
			r.env = harness.New(t)
			r.widget = r.env.CreateWidget("web")
			broadcaster := record.NewBroadcasterWithCorrelatorOptions(record.CorrelatorOptions{BurstSize: 100})
			t.Cleanup(broadcaster.Shutdown)
			mgr := r.env.NewManager(func(o *manager.Options) {
				o.EventBroadcaster = broadcaster //nolint:staticcheck // There is no other way to set the burst.
			})
			if r.wrapped {
				mgr = statusquo.Wrap(mgr)
			}
			core := mgr.GetEventRecorderFor("test") //nolint:staticcheck // Crossplane still uses it.
			series := mgr.GetEventRecorder("test")
			r.record = func(eventType, reason, message string) {
				if r.core {
					core.Event(r.widget, eventType, reason, message)
				} else {
					series.Eventf(r.widget, nil, eventType, reason, "Sync", "%s", message)
				}
			}
			r.env.Start(mgr)
			test(r)
		})
	}
}

func (r *rig) warn(message string) { r.record("Warning", "Failed", message) }

// touch gives the Widget a new resourceVersion, as a write of its status would.
func (r *rig) touch() {
	r.widget.Annotations = map[string]string{"after": r.widget.ResourceVersion}
	if err := r.env.Client.Update(r.t.Context(), r.widget); err != nil {
		r.t.Fatal(err)
	}
}

// counts returns how often the server says that each text has occurred.
func (r *rig) counts() map[string]int32 {
	var list corev1.EventList // Both APIs serve the same objects.
	if err := r.env.Client.List(r.t.Context(), &list, client.InNamespace(r.env.Namespace)); err != nil {
		r.t.Fatal(err)
	}
	counts := map[string]int32{}
	for _, e := range list.Items {
		if e.Series != nil {
			e.Count = e.Series.Count
		}
		counts[e.Message] += max(e.Count, 1)
	}
	return counts
}

func (r *rig) waitFor(want map[string]int32) {
	r.t.Helper()
	harness.Eventually(r.t, fmt.Sprint("the Events ", want), func() bool { return maps.Equal(r.counts(), want) })
}

func noisy(cause string, try int) string {
	return fmt.Sprintf("%s, request id: 7f3a9c1e-52b8-4d06-9e47-%012x", cause, 0xa1b2c3d4e5f6+try)
}

func TestClusterEachOccurrenceIsCounted(t *testing.T) {
	cases := map[string]struct {
		eventType string
		n         int
		// event returns the reason and the text of the i'th Event.
		event func(i int) (string, string)
	}{
		"SameWarning": {"Warning", 8, func(int) (string, string) { return "Failed", "access denied" }},
		"FailingPods": {"Warning", 6, func(i int) (string, string) { return "Failed", fmt.Sprintf("pod web-x7k2%c failed", "bcdfgh"[i]) }},
		"RollingUpdate": {"Normal", 18, func(i int) (string, string) {
			reason := []string{"Created", "Deleted"}[i%2]
			return reason, fmt.Sprintf("%s pod: web-x7k2%c", reason, "bcdfghjkl"[i/2])
		}},
		"MissedTimes": {"Warning", 3, func(i int) (string, string) {
			return "MissSchedule", fmt.Sprintf("Missed scheduled time to start a job: Sun, 01 Nov 2026 0%d:00:00 +0000", i)
		}},
		"ManyReasons": {"Warning", 40, func(i int) (string, string) { return fmt.Sprint("Reason", i), fmt.Sprint("check ", i) }},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onEveryRecorder(t, func(r *rig) {
				want := map[string]int32{}
				for i := range tc.n {
					reason, message := tc.event(i)
					r.record(tc.eventType, reason, message)
					r.touch()
					want[message]++
				}
				r.waitFor(want)
			})
		})
	}
}

func TestClusterNoisyRepeatsShareTheFirstText(t *testing.T) {
	onEveryRecorder(t, func(r *rig) {
		want := map[string]int32{}
		for try := range 8 {
			r.warn(noisy("AccessDenied", try))
			r.touch()
			if r.wrapped {
				want[noisy("AccessDenied", 0)]++
			} else {
				want[noisy("AccessDenied", try)]++
			}
		}
		r.waitFor(want)
	})
}

func TestClusterANewCauseShowsAtTheSameResourceVersion(t *testing.T) {
	onEveryRecorder(t, func(r *rig) {
		r.warn("AccessDenied")
		r.waitFor(map[string]int32{"AccessDenied": 1})
		r.warn("QuotaExceeded")
		if !r.core && !r.wrapped {
			r.waitFor(map[string]int32{"AccessDenied": 2})
			return
		}
		r.waitFor(map[string]int32{"AccessDenied": 1, "QuotaExceeded": 1})
	})
}
