package recorder_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/adapter/recorder"
)

func noisy(cause string, try int) string {
	return fmt.Sprintf("%s, request id: 7f3a9c1e-52b8-4d06-9e47-%012x", cause, 0xa1b2c3d4e5f6+try)
}

func TestRepeatsAreCounted(t *testing.T) {
	onBothRecorders(t, func(t *testing.T, r *rig) {
		for try := range 8 {
			r.emit(noisy("denied", try))
		}
		r.want(t, noisy("denied", 0)+" x8")
	})
}

func TestTwoCausesOfOneReasonAreCountedApart(t *testing.T) {
	onBothRecorders(t, func(t *testing.T, r *rig) {
		for try := range 4 {
			r.emit(noisy("denied", try), noisy("throttled", try))
		}
		r.want(t, noisy("denied", 0)+" x4", noisy("throttled", 0)+" x4")
	})
}

func TestNewsIsPassedOnAsItIs(t *testing.T) {
	cases := map[string][]string{
		"Names":  {"pod web-x7k2q failed", "pod web-9fz4m failed", "pod web-c8t5w failed"},
		"Times":  {"missed a start at 2026-11-01T03:00:00Z", "missed a start at 2026-11-01T04:00:00Z", "missed a start at 2026-11-01T05:00:00Z"},
		"Normal": {noisy("ok", 0), noisy("ok", 1), noisy("ok", 2)},
		"Verbs":  {"100%s full", "100%d full"},
	}
	for name, messages := range cases {
		t.Run(name, func(t *testing.T) {
			onBothRecorders(t, func(t *testing.T, r *rig) {
				var want []string
				for _, message := range messages {
					r.version++
					r.emit(message)
					want = append(want, message+" x1")
				}
				r.want(t, want...)
			})
		})
	}
}

// spy keeps the objects that Events are about.
type spy struct{ regarding []runtime.Object }

func (s *spy) Eventf(regarding, _ runtime.Object, _, _, _, _ string, _ ...any) {
	s.regarding = append(s.regarding, regarding)
}

func TestOnlyANewCauseInAnOldSeriesLosesItsResourceVersion(t *testing.T) {
	next := &spy{}
	r := recorder.Series[events.EventRecorder](recorder.NewFolder(scheme.Scheme, nil, logr.Discard()), "test", next)
	before, after := pod("web", 1), pod("web", 2)
	r.Eventf(before, nil, "Warning", "Failed", "Sync", "denied")
	r.Eventf(before, nil, "Warning", "Failed", "Sync", "throttled")
	r.Eventf(before, nil, "Warning", "Failed", "Delete", "throttled")
	r.Eventf(after, nil, "Warning", "Failed", "Sync", "throttled")
	r.Eventf(after, nil, "Normal", "Failed", "Sync", "retrying")

	want := corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: "default", Name: "web"}
	if got, ok := next.regarding[1].(*corev1.ObjectReference); !ok || *got != want {
		t.Errorf("The new cause is about %v, want %v", next.regarding[1], want)
	}
	if others := slices.Delete(next.regarding, 1, 2); !slices.Equal(others, []runtime.Object{before, before, after, after}) {
		t.Errorf("The other Events are about %v, want the caller's objects", others)
	}
}

// passOn records a Warning with a new core recorder, and returns the text that is passed on.
func passOn(f *recorder.Folder, obj runtime.Object, message string) string {
	sink := record.NewFakeRecorder(1)
	f.Core("test", sink).Event(obj, "Warning", "Failed", message)
	return strings.TrimPrefix(<-sink.Events, "Warning Failed ")
}

func TestWhatIsNotFolded(t *testing.T) {
	cases := map[string]struct {
		cleaner       *cleanerr.Cleaner
		first, second runtime.Object
	}{
		"OtherObject": {first: pod("a", 1), second: pod("b", 1)},
		"RuleIsOff":   {cleaner: cleanerr.New(cleanerr.Without("request-id")), first: pod("a", 1), second: pod("a", 1)},
		"NoObject":    {},
		"NilPointer":  {first: (*corev1.Pod)(nil), second: (*corev1.Pod)(nil)},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := recorder.NewFolder(scheme.Scheme, tc.cleaner, logr.Discard())
			passOn(f, tc.first, noisy("denied", 0))
			if got := passOn(f, tc.second, noisy("denied", 1)); got != noisy("denied", 1) {
				t.Errorf("Got %q, want the Warning's own text", got)
			}
		})
	}
}

func TestATextIsKeptOnlyWhileItRepeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := recorder.NewFolder(scheme.Scheme, nil, logr.Discard())
		for try := range 10 {
			if got := passOn(f, pod("web", 1), noisy("denied", try)); got != noisy("denied", 0) {
				t.Fatalf("Try %d: got %q, want the first text", try, got)
			}
			time.Sleep(17 * time.Minute)
		}
		time.Sleep(time.Hour)
		if got := passOn(f, pod("web", 1), noisy("denied", 10)); got != noisy("denied", 10) {
			t.Errorf("After a quiet hour: got %q, want the new text", got)
		}
	})
}

func TestMemoryIsBounded(t *testing.T) {
	f := recorder.NewFolder(scheme.Scheme, nil, logr.Discard())
	passOn(f, pod("web", 1), noisy("denied", 0))
	large := noisy(strings.Repeat("x", 1<<20), 0)
	for i := range 34 {
		passOn(f, pod(fmt.Sprint("other", i), 1), large)
	}
	if got := passOn(f, pod("web", 1), noisy("denied", 1)); got != noisy("denied", 1) {
		t.Errorf("Got %q, want the oldest text to be forgotten", got)
	}
}
