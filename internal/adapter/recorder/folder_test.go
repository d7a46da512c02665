package recorder_test

import (
	"fmt"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"

	"github.com/statusquo/statusquo/internal/adapter/recorder"
)

func noisy(cause string, try int) string {
	return fmt.Sprintf("%s, request id: 7f3a9c1e-52b8-4d06-9e47-%012x", cause, 0xa1b2c3d4e5f6+try)
}

func TestARepeatCostsOneRequestInFiveMinutes(t *testing.T) {
	onBothRecorders(t, func(t *testing.T, r *rig) {
		for try := range 50 * 6 {
			r.version++
			r.emit(noisy("AccessDenied", try))
			r.wantRequests(t, 3+try/30)
			time.Sleep(10 * time.Second)
		}
		if list, _ := r.shown(); len(list) != 1 || list[0].message != noisy("AccessDenied", 0) || list[0].count < 12 {
			t.Errorf("Want one Event with the first text, whose count goes on rising, but got %v", list)
		}
		time.Sleep(10 * time.Minute)
		r.emit(noisy("AccessDenied", 999))
		r.wantNewest(t, noisy("AccessDenied", 999)) // An hour on, the text is fresh.
	})
}

func TestANewCauseGoesOutAtOnce(t *testing.T) {
	cases := map[string]struct {
		passes int
		gap    time.Duration
		pass   func(try int) []string
	}{
		"AfterThree":   {3, time.Second, func(try int) []string { return []string{noisy("AccessDenied", try)} }},
		"AfterHotLoop": {500, 0, func(try int) []string { return []string{noisy("AccessDenied", try)} }},
		// At one request each in 5 minutes, these would use up client-go's allowance.
		"AfterADayOfThreeWarnings": {24 * 60, time.Minute, func(int) []string { return []string{"no disk", "no network", "no key"} }},
		"AfterManyNames": {200, 10 * time.Second, func(try int) []string {
			return []string{fmt.Sprintf("volume 7f3a9c1e-52b8-4d06-9e47-%012x is busy", try)}
		}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			onBothRecorders(t, func(t *testing.T, r *rig) {
				for try := range tc.passes {
					r.emit(tc.pass(try)...)
					time.Sleep(tc.gap)
				}
				r.emit(noisy("QuotaExceeded", 0))
				r.wantNewest(t, "QuotaExceeded")
			})
		})
	}
}

func TestANewCauseWaitsForAnAllowanceThatIsUsedUp(t *testing.T) {
	onBothRecorders(t, func(t *testing.T, r *rig) {
		for i := range 60 {
			r.emit("cause " + strings.Repeat("a", i))
		}
		r.emit("QuotaExceeded")
		r.wantRequests(t, 26)
		time.Sleep(5*time.Minute + 11*time.Second)
		r.wantNewest(t, "QuotaExceeded")
	})
}

func TestADifferentNameIsADifferentEvent(t *testing.T) {
	onBothRecorders(t, func(t *testing.T, r *rig) {
		names := []string{"ok, deleted pod: web-x7k2q", "ok, deleted pod: web-9fz4m", "ok, deleted pod: web-c8t5w"}
		r.emit(names...)
		r.wantNewest(t, names...)
	})
}

func TestATimeTellsOnlyNormalEventsApart(t *testing.T) {
	for name, tc := range map[string]struct {
		format string
		events int
	}{
		"Restore":  {"ok, restored to %s", 2},
		"Snapshot": {"ok, created snapshot db-%s", 2},
		"Path":     {"ok, uploaded s3://b/%s/dump", 2},
		"Warning":  {"denied at %s", 1},
	} {
		t.Run(name, func(t *testing.T) {
			onBothRecorders(t, func(t *testing.T, r *rig) {
				for _, at := range []string{"2026-12-01T03:00:00Z", "2026-11-01T03:00:00Z"} {
					r.version++
					r.emit(fmt.Sprintf(tc.format, at))
					time.Sleep(3 * time.Minute)
				}
				if list, _ := r.shown(); len(list) != tc.events {
					t.Errorf("Got %v, want %d Events", list, tc.events)
				}
			})
		})
	}
}

func TestANormalEventDoesNotBuryTheLatestWarning(t *testing.T) {
	onBothRecorders(t, func(t *testing.T, r *rig) {
		var warning string
		for i := range 20 {
			warning = fmt.Sprintf("volume 7f3a9c1e-52b8-4d06-9e47-%012x is lost", 0xa1b2c3d4e5f6+i)
			r.emit(warning, "ok, done")
		}
		time.Sleep(2 * time.Second)
		if list, _ := r.shown(); !slices.ContainsFunc(list, func(e stored) bool { return strings.Contains(e.message, warning) }) {
			t.Errorf("The latest Warning does not show: %v", list)
		}
	})
}

func TestEventsThatClientGoWouldSendAreNotRationed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, false)
		for range 100 {
			r.version++
			r.emit("ok, deleted pod: web-" + rand.String(8))
		}
		if list, _ := r.shown(); len(list) != 100 {
			t.Errorf("Got %d Events, want 100", len(list))
		}
	})
}

func TestTheNewestEventTellsTheLatestState(t *testing.T) {
	for _, gap := range []time.Duration{0, 3 * time.Second, time.Minute, 7 * time.Minute} {
		for _, flaps := range []int{5, 6, 9, 40, 201} {
			t.Run(fmt.Sprintf("%dEvery%v", flaps, gap), func(t *testing.T) {
				onBothRecorders(t, func(t *testing.T, r *rig) {
					states := []string{"down", "ok again"}
					for i := range flaps {
						time.Sleep(gap)
						r.emit(states[i%2])
					}
					time.Sleep(2*gap + time.Second)
					if !r.core && time.Duration(flaps)*gap >= 30*time.Minute {
						// Its half-hourly update may catch the other state, until it closes the series.
						time.Sleep(12 * time.Minute)
					}
					r.wantNewest(t, states[(flaps-1)%2])
				})
			})
		}
	}
}

func TestAnEventOnEveryPassDoesNotHideTheState(t *testing.T) {
	onBothRecorders(t, func(t *testing.T, r *rig) {
		for _, cause := range []string{"no disk", "no network", "no disk", "no network"} {
			for range 20 {
				r.emit(cause, "ok, requeued")
				time.Sleep(3 * time.Second)
			}
			list, _ := r.shown()
			warnings := slices.DeleteFunc(list, func(e stored) bool { return e.message == "ok, requeued" })
			if warnings[len(warnings)-1].message != cause {
				t.Fatalf("The newest Warning is not %q: %v", cause, warnings)
			}
		}
	})
}

func TestEventsThatRecurTogetherFold(t *testing.T) {
	cases := map[string]struct {
		within, between time.Duration
		extra           int
	}{
		"HotLoop":  {between: 100 * time.Millisecond},
		"Polling":  {between: 20 * time.Second},
		"SlowPass": {within: 5 * time.Second, between: 20 * time.Second, extra: 8},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			onBothRecorders(t, func(t *testing.T, r *rig) {
				start := time.Now()
				for try := range 120 {
					r.version++
					r.emit("ok, started")
					time.Sleep(tc.within)
					r.emit(noisy("AccessDenied", try))
					time.Sleep(tc.between)
				}
				r.wantRequests(t, 2*(3+int(time.Since(start)/(5*time.Minute)))+tc.extra)
				if list, _ := r.shown(); len(list) > 2+tc.extra {
					t.Errorf("Got %d Events: %v", len(list), list)
				}
			})
		})
	}
}

func TestEachRecurringWarningIsKeptAlive(t *testing.T) {
	onBothRecorders(t, func(t *testing.T, r *rig) {
		causes := []string{"no disk", "no network", "no key"}
		for range 10 * 60 {
			r.emit(causes...)
			time.Sleep(time.Minute)
		}
		list, _ := r.shown()
		alive := map[string]bool{}
		for _, e := range list {
			if time.Since(e.last) < time.Hour {
				alive[e.message] = true
			}
		}
		if len(alive) != len(causes) {
			t.Errorf("The server would have expired all but %v", alive)
		}
	})
}

func TestStoppingSendsWhatWaits(t *testing.T) {
	onBothRecorders(t, func(t *testing.T, r *rig) {
		r.emit("down", "ok", "down", "ok", "down", "ok", "down", "ok", "down")
		r.stop()
		r.wantNewest(t, "down")
		time.Sleep(time.Second)
		r.version++
		r.emit(noisy("late", 1))
		r.wantNewest(t, noisy("late", 1))
	})
}

// A spy keeps the last Event and counts them all.
type spy struct {
	record.EventRecorder
	calls   int
	obj     runtime.Object
	message string
}

func (s *spy) Event(obj runtime.Object, _, _, message string) {
	s.calls, s.obj, s.message = s.calls+1, obj, message
}

func TestMemory(t *testing.T) {
	heap := func() int {
		var stats goruntime.MemStats
		goruntime.GC()
		goruntime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	synctest.Test(t, func(t *testing.T) {
		sink := &spy{}
		r := recorder.NewFolder(scheme.Scheme, nil, logr.Discard()).Core("test", sink)
		const objects = 20_000
		before := heap()
		for try := range 5 {
			for i := range objects {
				r.Event(pod(fmt.Sprint("web-", i), try), "Warning", "Failed", noisy("AccessDenied", try))
			}
		}
		if sink.calls != 3*objects {
			t.Errorf("Got %d Events for %d objects, want three for each", sink.calls, objects)
		}
		full := heap() - before
		t.Logf("%d bytes for each object", full/objects)
		if full > 1500*objects {
			t.Errorf("Each object takes %d bytes", full/objects)
		}
		time.Sleep(time.Hour)
		r.Event(pod("other", 1), "Warning", "Failed", "AccessDenied")
		if left := heap() - before; left > full/3 {
			t.Errorf("Of %d bytes, %d are left after an hour", full, left)
		}
		goruntime.KeepAlive(r)
	})
}

func TestWhatCannotBeFoldedPassesUntouched(t *testing.T) {
	for name, obj := range map[string]runtime.Object{"Nil": nil, "NilPointer": (*corev1.Pod)(nil), "UnknownKind": &struct{ corev1.Pod }{}} {
		t.Run(name, func(t *testing.T) {
			sink := &spy{}
			r := recorder.NewFolder(scheme.Scheme, nil, logr.Discard()).Core("test", sink)
			for try := range 5 {
				if r.Event(obj, "Warning", "Failed", noisy("100%", try)); sink.obj != obj || sink.message != noisy("100%", try) {
					t.Errorf("Try %d arrived as %q", try, sink.message)
				}
			}
		})
	}
}

type annotator interface {
	AnnotatedEventf(regarding, related runtime.Object, annotations map[string]string, eventType, reason, action, format string, args ...any)
}

type annotating struct{ got chan<- string }

func (a annotating) AnnotatedEventf(_, _ runtime.Object, annotations map[string]string, _, _, _, format string, args ...any) {
	a.got <- fmt.Sprint(fmt.Sprintf(format, args...), annotations)
}

func TestWrappersHaveTheInterfacesOfWhatTheyWrap(t *testing.T) {
	folder := recorder.NewFolder(scheme.Scheme, nil, logr.Discard())
	fake := events.NewFakeRecorder(1)
	for name, next := range map[string]events.EventRecorder{
		"Plain":  struct{ events.EventRecorder }{fake},
		"Logger": struct{ events.EventRecorderLogger }{fake},
		"Annotator": struct {
			events.EventRecorder
			annotating
		}{fake, annotating{fake.Events}},
		"Both": struct {
			events.EventRecorderLogger
			annotating
		}{fake, annotating{fake.Events}},
	} {
		wrapped := recorder.Series(folder, name, next)
		_, wantLogger := next.(events.EventRecorderLogger)
		_, wantAnnotator := next.(annotator)
		logger, isLogger := wrapped.(events.EventRecorderLogger)
		annotated, isAnnotator := wrapped.(annotator)
		if isLogger != wantLogger || isAnnotator != wantAnnotator {
			t.Fatalf("%s: WithLogger is %t and AnnotatedEventf is %t", name, isLogger, isAnnotator)
		}
		for try := 0; isLogger && try < 2; try++ {
			logger.WithLogger(logr.Discard()).Eventf(pod(name, 1), nil, "Warning", "Failed", "Sync", "%s", noisy("denied", try))
			if got := <-fake.Events; !strings.Contains(got, noisy("denied", 0)) {
				t.Errorf("%s: WithLogger does not fold: %q", name, got)
			}
		}
		if isAnnotator {
			annotated.AnnotatedEventf(pod(name, 1), nil, map[string]string{"k": "v"}, "Normal", "Synced", "Sync", "%d%%", 100)
			if got := <-fake.Events; got != "100%map[k:v]" {
				t.Errorf("%s: got %q", name, got)
			}
		}
	}

	core := record.NewFakeRecorder(1)
	if _, ok := folder.Core("test", struct{ record.EventRecorder }{core}).(record.EventRecorderLogger); ok {
		t.Error("The core recorder has gained WithLogger")
	}
	for try := range 2 {
		r := folder.Core("test", core).(record.EventRecorderLogger).WithLogger(logr.Discard())
		r.AnnotatedEventf(pod("web", 1), map[string]string{"k": "v"}, "Warning", "Failed", "%s", noisy("100%", try))
		if got, want := <-core.Events, "Warning Failed "+noisy("100%", 0)+" map[k:v]"; got != want {
			t.Errorf("Got %q, want %q", got, want)
		}
	}
}
