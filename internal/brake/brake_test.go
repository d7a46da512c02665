package brake

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/metrics"
	"github.com/statusquo/statusquo/internal/perkind"
)

var podKind = schema.GroupKind{Kind: "Pod"}

// A stage is a cache with one informer, one Pod and one handler, whose events
// the test raises itself.
type stage struct {
	cache.Cache
	cache.Informer
	t       *testing.T
	brake   *Brake
	wrapped cache.Informer
	handle  registration
	stop    func()
	entry   toolscache.ResourceEventHandler
	version int

	mu   sync.Mutex
	pod  *corev1.Pod
	seen []string
	log  []string
}

// manyHandles is like the handle of a cache with several namespaces: == panics on it.
type manyHandles struct {
	registration
	handles map[string]int
}

func (s *stage) GetInformer(context.Context, client.Object, ...cache.InformerGetOption) (cache.Informer, error) {
	return s, nil
}

func (s *stage) RemoveInformer(context.Context, client.Object) error { return nil }
func (s *stage) RemoveEventHandler(registration) error               { return nil }

func (s *stage) AddEventHandler(h toolscache.ResourceEventHandler) (registration, error) {
	s.entry = h
	return manyHandles{handles: map[string]int{}}, nil
}

func (s *stage) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pod.DeepCopyInto(obj.(*corev1.Pod))
	return nil
}

func (s *stage) note(event string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen = append(s.seen, event)
}

// take returns the events that the handler has seen since the last call.
func (s *stage) take() []string {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := s.seen
	s.seen = nil
	return seen
}

func (s *stage) want(when string, events ...string) {
	s.t.Helper()
	if got := s.take(); !slices.Equal(got, events) {
		s.t.Errorf("%s, the handler saw %q, want %q", when, got, events)
	}
}

func (s *stage) wrap(c cache.Cache) cache.Cache {
	return s.brake.WrapCache(c, scheme.Scheme, s)
}

func (*stage) InformerStarted(client.Object) {}
func (*stage) InformerRemoved(client.Object) {}

func play(t *testing.T, adjust func(*Config), script func(*stage)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &stage{t: t, version: 1, pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p", UID: "uid", ResourceVersion: "1"}}}
		config := Config{Ledger: &ledger.Ledger{}, Limits: perkind.Resolve(Defaults, nil)}
		config.Logger = funcr.New(func(_, line string) { s.log = append(s.log, line) }, funcr.Options{})
		if adjust != nil {
			adjust(&config)
		}
		s.brake = New(config)
		ctx, cancel := context.WithCancel(t.Context())
		go func() { _ = s.brake.Start(ctx) }()
		s.stop = func() { cancel(); synctest.Wait() }
		defer s.stop()

		s.wrapped, _ = s.wrap(s.wrap(s)).GetInformer(ctx, &corev1.Pod{}) // Twice, which must change nothing.
		var busy atomic.Bool
		s.handle, _ = s.wrapped.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			UpdateFunc: func(before, after any) {
				if !busy.CompareAndSwap(false, true) {
					t.Error("Two events were delivered at once")
				}
				defer busy.Store(false)
				s.note(before.(*corev1.Pod).Status.Reason + ">" + after.(*corev1.Pod).Status.Reason)
			},
			DeleteFunc: func(any) { s.note("delete") },
		})
		script(s)
	})
}

func (s *stage) object() ledger.Object {
	return ledger.Object{Key: ledger.Key{Resource: schema.GroupResource{Resource: "pods"}, Name: "p"}, UID: s.pod.UID, ResourceVersion: s.pod.ResourceVersion}
}

// change raises the event of a foreign write, or of this process's own.
func (s *stage) change(own bool, edit func(*corev1.Pod)) {
	before, after := s.pod, s.pod.DeepCopy()
	s.version++
	after.ResourceVersion = strconv.Itoa(s.version)
	edit(after)
	s.mu.Lock()
	s.pod = after
	s.mu.Unlock()
	if own {
		s.brake.Ledger.Begin(s.object().Key, ledger.Scope{}).Succeeded(ledger.Response{UID: after.UID, ResourceVersion: after.ResourceVersion})
	}
	s.entry.OnUpdate(before, after)
}

func (s *stage) write(reason string) {
	s.change(true, func(p *corev1.Pod) { p.Status.Reason = reason })
}

// exhaust uses up the budget and the three events that show churn, ending on A.
func (s *stage) exhaust() {
	s.t.Helper()
	const free = 30 + churnsAfter
	for i := range free - 1 {
		s.write(strconv.Itoa(i))
	}
	s.write("A")
	if got := len(s.take()); got != free {
		s.t.Fatalf("%d of the first %d events passed at once", got, free)
	}
}

func TestHeldEventsArriveInOrder(t *testing.T) {
	play(t, nil, func(s *stage) {
		s.exhaust()
		s.write("B")
		s.write("A")
		time.Sleep(firstDelay - 1)
		s.want("Before the delay")
		time.Sleep(time.Nanosecond)
		s.want("After the delay", "A>B", "B>A")
	})
}

func TestOverflowMergesAndKeepsTheLastEvent(t *testing.T) {
	play(t, nil, func(s *stage) {
		s.exhaust()
		for i := range 100 {
			s.write(fmt.Sprint("n", i))
		}
		time.Sleep(firstDelay)
		if got := s.take(); len(got) != maxHeld || got[0] != "A>n0" || got[maxHeld-1] != "n14>n99" {
			t.Errorf("Saw %q", got)
		}
	})
}

func TestOtherChangesPassAtOnceAfterWhatWasHeld(t *testing.T) {
	now := metav1.Now()
	for name, edit := range map[string]func(*corev1.Pod){
		"Spec":       func(p *corev1.Pod) { p.Spec.NodeName = "n" },
		"Pause":      func(p *corev1.Pod) { p.Annotations = map[string]string{"crossplane.io/paused": "true"} },
		"Status":     func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed },
		"Condition":  func(p *corev1.Pod) { p.Status.Conditions = []corev1.PodCondition{{Type: "Ready"}} },
		"Deletion":   func(p *corev1.Pod) { p.DeletionTimestamp = &now },
		"Recreation": func(p *corev1.Pod) { p.UID = "another" },
	} {
		t.Run(name, func(t *testing.T) {
			play(t, nil, func(s *stage) {
				s.exhaust()
				s.write("B")
				s.change(false, func(p *corev1.Pod) { edit(p); p.Status.Reason = "C" })
				s.want("At once", "A>B", "B>C")
			})
		})
	}
}

func TestOccasionalEditsNeverCountAsChurn(t *testing.T) {
	play(t, nil, func(s *stage) {
		for edit := range 6 {
			for i := range 100 {
				s.write(strconv.Itoa(i))
				time.Sleep(time.Second)
			}
			s.write("before")
			s.change(false, func(p *corev1.Pod) { p.Spec.NodeName = strconv.Itoa(edit) })
			if got := s.take(); got[len(got)-1] != "before>before" {
				t.Errorf("Edit %d was held", edit+1)
			}
		}
	})
}

func TestDeleteAndResyncComeAfterWhatWasHeld(t *testing.T) {
	play(t, nil, func(s *stage) {
		s.exhaust()
		s.write("B")
		s.entry.OnUpdate(s.pod, s.pod)
		s.want("On a resync", "A>B", "B>B")
		s.write("C")
		s.entry.OnDelete(toolscache.DeletedFinalStateUnknown{Obj: s.pod})
		s.want("On a delete", "B>C", "delete")
		if pace := s.brake.Ledger.Pace(s.object(), 1); pace != (ledger.Pace{}) {
			t.Errorf("The ledger still knows the object: %+v", pace)
		}
	})
}

// advance runs a controller that takes one step for each event, and returns how long that took.
func (s *stage) advance(steps int) (took, longestWait time.Duration) {
	start := time.Now()
	for i := range steps {
		s.write(fmt.Sprint("step", i))
		sent := time.Now()
		for len(s.take()) == 0 {
			time.Sleep(50 * time.Millisecond)
		}
		longestWait = max(longestWait, time.Since(sent))
	}
	return time.Since(start), longestWait
}

func TestStateMachines(t *testing.T) {
	play(t, nil, func(s *stage) {
		if took, _ := s.advance(25); took != 0 {
			t.Errorf("25 steps were slowed by %v", took)
		}
	})
	play(t, nil, func(s *stage) {
		took, longest := s.advance(100)
		t.Logf("100 steps took %v", took)
		// The steps beyond the budget go at the rate at which it refills.
		if took > 70*ledger.RefillInterval || longest != Defaults.MaxDelay {
			t.Errorf("100 steps took %v, and the longest wait was %v", took, longest)
		}
	})
}

func value(t *testing.T, metric prometheus.Metric) float64 {
	t.Helper()
	var m dto.Metric
	if err := metric.Write(&m); err != nil {
		t.Fatal(err)
	}
	return m.GetGauge().GetValue() + m.GetCounter().GetValue()
}

func TestEpisodeIsReportedOnceAndEnds(t *testing.T) {
	play(t, nil, func(s *stage) {
		gauge := s.brake.gauge(podKind)
		s.advance(60)
		if len(s.log) != 1 || !strings.Contains(s.log[0], `"path"="status.reason"`) || !strings.Contains(s.log[0], "step32") || value(t, gauge) != 1 {
			t.Errorf("The gauge is %v, and the log has %q", value(t, gauge), s.log)
		}
		time.Sleep(2*Defaults.MaxDelay + time.Second)
		if synctest.Wait(); value(t, gauge) != 0 {
			t.Error("The episode did not end")
		}
		time.Sleep(time.Hour)
		s.exhaust()
		s.write("B")
		time.Sleep(firstDelay)
		s.want("In a new episode, after the first delay", "A>B")
		if len(s.log) != 2 {
			t.Errorf("Two episodes logged %d lines", len(s.log))
		}
	})
}

func TestObserveOnlyReportsWithoutHolding(t *testing.T) {
	play(t, func(c *Config) { c.ObserveOnly = true }, func(s *stage) {
		counter := metrics.HeldEvents.WithLabelValues("", "Pod", "observe")
		before := value(t, counter)
		if took, _ := s.advance(40); took != 0 || value(t, counter)-before != 7 || len(s.log) != 1 {
			t.Errorf("Took %v, counted %v events and logged %q", took, value(t, counter)-before, s.log)
		}
	})
}

func TestLimitsAreByKind(t *testing.T) {
	limits := perkind.For("test", podKind, []perkind.Option[Limits]{perkind.Set(func(l *Limits) { *l = Limits{Budget: 2, MaxDelay: 100 * time.Millisecond} })})
	play(t, func(c *Config) { c.Limits = perkind.Resolve(Defaults, []perkind.Option[Limits]{limits}) }, func(s *stage) {
		if took, _ := s.advance(10); took != 500*time.Millisecond {
			t.Errorf("Took %v, want five waits of 100ms", took)
		}
	})
}

func TestNothingIsHeldUnlessThisProcessChurns(t *testing.T) {
	play(t, nil, func(s *stage) {
		for i := range 100 {
			s.change(false, func(p *corev1.Pod) { p.Status.Reason = strconv.Itoa(i) })
		}
		if got := len(s.take()); got != 100 {
			t.Errorf("%d of 100 foreign changes passed", got)
		}
	})
	play(t, func(c *Config) { c.Disabled = true }, func(s *stage) {
		if took, _ := s.advance(100); took != 0 {
			t.Errorf("A disabled brake took %v", took)
		}
	})
}

func TestEventWithinBudgetIsNotDiffed(t *testing.T) {
	play(t, nil, func(s *stage) {
		s.write("A")
		h := s.entry.(*handler)
		h.next = toolscache.ResourceEventHandlerFuncs{}
		before := s.pod.DeepCopy()
		before.ResourceVersion = "1"
		if allocations := testing.AllocsPerRun(100, func() { h.OnUpdate(before, s.pod) }); allocations != 0 {
			t.Errorf("An event allocates %v times", allocations)
		}
	})
}

func TestMetadataWatchHoldsOnlyOwnWrites(t *testing.T) {
	partial := func(version string) update {
		return update{&metav1.PartialObjectMetadata{}, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ResourceVersion: version}}}
	}
	e := &episode{paths: map[string]history{}, quietPeriod: time.Hour}
	for range churnsAfter {
		e.onlyChurn(partial("2"), true)
	}
	if !e.onlyChurn(partial("3"), true) || e.onlyChurn(partial("4"), false) {
		t.Error("Want the own write held, and the foreign one passed")
	}
}

func TestLogOfAMetadataWatchGuessesNoFix(t *testing.T) {
	for name, generation := range map[string]int64{"Status": 0, "Spec": 1} {
		t.Run(name, func(t *testing.T) {
			play(t, nil, func(s *stage) {
				e := &episode{object: s.object(), paths: map[string]history{}, quietPeriod: time.Hour}
				after := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Generation: generation}}
				for range churnsAfter {
					e.onlyChurn(update{&metav1.PartialObjectMetadata{}, after}, true)
				}
				s.brake.explain(e)
				if log := strings.Join(s.log, "\n"); strings.Contains(log, "IgnorePaths") || strings.Contains(log, "null") || !strings.Contains(log, "kubectl churn") {
					t.Errorf("Want no made-up value, no option that ignores everything, and a way to learn more; got %s", log)
				}
			})
		})
	}
}

func TestLogSaysWhatToDoWhereWrapIsTheOnlyFix(t *testing.T) {
	play(t, nil, func(s *stage) {
		for i := range 40 {
			stamp := time.Now().Add(time.Duration(i) * time.Second).Format(time.RFC3339)
			s.change(true, func(p *corev1.Pod) { p.Annotations = map[string]string{"crossplane.io/external-create-failed": stamp} })
		}
		if len(s.log) != 1 || !strings.Contains(s.log[0], "Mend the failure") {
			t.Errorf("The log has %q", s.log)
		}
	})
}

func (s *stage) holdBack() {
	if doubt := s.brake.Ledger.Skip(s.t.Context(), s.object(), ledger.SkippedWrite{Key: ledger.RequestKey{Digest: 1}, RefreshAfter: 15 * time.Minute, Deferred: []jsontree.Digest{1}}, nil); doubt != "" {
		s.t.Fatal(doubt)
	}
}

func TestHeldBackTextWakesTheControllerOnce(t *testing.T) {
	play(t, nil, func(s *stage) {
		s.holdBack()
		time.Sleep(13 * time.Minute)
		s.holdBack()
		s.want("Before the refresh time")
		time.Sleep(2 * time.Minute)
		s.want("At the refresh time", ">")
		time.Sleep(24 * time.Hour)
		s.want("Later")
	})
	play(t, nil, func(s *stage) {
		s.holdBack()
		s.brake.Ledger.Begin(s.object().Key, ledger.Scope{}).Succeeded(ledger.Response{UID: "uid", ResourceVersion: "1", RequestKey: ledger.RequestKey{Digest: 1}, Written: []jsontree.Digest{1}})
		time.Sleep(time.Hour)
		s.want("After the text was written")
	})
}

func TestNothingIsLeftBehind(t *testing.T) {
	for name, tc := range map[string]struct {
		end  func(*stage)
		want []string
	}{
		"HandlerRemoved":  {end: func(s *stage) { _ = s.wrapped.RemoveEventHandler(s.handle) }},
		"InformerRemoved": {end: func(s *stage) { _ = s.wrap(s).RemoveInformer(s.t.Context(), &corev1.Pod{}) }},
		"ManagerStopped":  {end: func(s *stage) { s.stop() }, want: []string{"A>B"}},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, nil, func(s *stage) {
				s.exhaust()
				s.write("B")
				s.holdBack()
				timers := []*time.Timer{s.entry.(*handler).episodes["uid"].timer, s.brake.alarms[types.UID("uid")].timer}
				tc.end(s)
				s.want("At the end", tc.want...)
				if slices.ContainsFunc(timers, (*time.Timer).Stop) || value(t, s.brake.gauge(podKind)) != 0 {
					t.Error("A timer still runs, or the object still counts as braked")
				}
				s.holdBack()
				time.Sleep(time.Hour)
				s.want("Later")
			})
		})
	}
}
