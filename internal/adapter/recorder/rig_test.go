package recorder_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"

	"github.com/statusquo/statusquo/internal/adapter/recorder"
)

func pod(name string, version int) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, ResourceVersion: strconv.Itoa(version)}}
}

// A rig runs client-go's own broadcasters on a virtual clock, and keeps what they send.
type rig struct {
	// version is the resourceVersion of the object that the Events are about.
	version int
	core    bool
	record  func(eventType, reason, message string)

	mu     sync.Mutex
	stored map[string]stored
}

type stored struct {
	message string
	count   int32
	last    time.Time
}

// onBothRecorders runs test with each of client-go's recorders, wrapped.
func onBothRecorders(t *testing.T, test func(*testing.T, *rig)) {
	for name, core := range map[string]bool{"Core": true, "Series": false} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, newRig(t, core)) })
		})
	}
}

func newRig(t *testing.T, core bool) *rig {
	r := &rig{core: core, stored: map[string]stored{}}
	folder := recorder.NewFolder(scheme.Scheme, nil, logr.Discard())
	if core {
		broadcaster := record.NewBroadcaster()
		broadcaster.StartRecordingToSink(coreSink{r})
		t.Cleanup(func() { synctest.Wait(); broadcaster.Shutdown() })
		wrapped := folder.Core("test", broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "test"}))
		r.record = func(eventType, reason, message string) {
			wrapped.Event(pod("web", r.version), eventType, reason, message)
		}
		return r
	}
	broadcaster := events.NewBroadcaster(seriesSink{r})
	if err := broadcaster.StartRecordingToSinkWithContext(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { synctest.Wait(); broadcaster.Shutdown() })
	wrapped := recorder.Series(folder, "test", broadcaster.NewRecorder(scheme.Scheme, "test"))
	r.record = func(eventType, reason, message string) {
		wrapped.Eventf(pod("web", r.version), nil, eventType, reason, "Sync", "%s", message)
	}
	return r
}

// emit records each message a millisecond after the last: as a Normal Event if it starts with "ok".
func (r *rig) emit(messages ...string) {
	for _, message := range messages {
		if strings.HasPrefix(message, "ok") {
			r.record("Normal", "Synced", message)
		} else {
			r.record("Warning", "Failed", message)
		}
		time.Sleep(time.Millisecond)
	}
}

// want checks the stored Events, the newest last, each as its text and its count.
func (r *rig) want(t *testing.T, events ...string) {
	t.Helper()
	// The newer recorder sends a count only once its series has ended.
	time.Sleep(15 * time.Minute)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	var got []string
	for _, e := range slices.SortedFunc(maps.Values(r.stored), func(a, b stored) int { return a.last.Compare(b.last) }) {
		got = append(got, fmt.Sprintf("%s x%d", e.message, e.count))
	}
	if !slices.Equal(got, events) {
		t.Errorf("Got Events %q, want %q", got, events)
	}
}

func (r *rig) store(name string, event stored) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stored[name+event.message] = event // Names hold the time, which stands still here.
}

type coreSink struct{ *rig }

func (s coreSink) Create(e *corev1.Event) (*corev1.Event, error) {
	s.store(e.Name, stored{e.Message, e.Count, e.LastTimestamp.Time})
	return e, nil
}
func (s coreSink) Update(e *corev1.Event) (*corev1.Event, error)          { return s.Create(e) }
func (s coreSink) Patch(e *corev1.Event, _ []byte) (*corev1.Event, error) { return s.Create(e) }

type seriesSink struct{ *rig }

func (s seriesSink) Create(_ context.Context, e *eventsv1.Event) (*eventsv1.Event, error) {
	if e.Series == nil {
		s.store(e.Name, stored{e.Note, 1, e.EventTime.Time})
	} else {
		s.store(e.Name, stored{e.Note, e.Series.Count, e.Series.LastObservedTime.Time})
	}
	return e, nil
}

func (s seriesSink) Update(ctx context.Context, e *eventsv1.Event) (*eventsv1.Event, error) {
	return s.Create(ctx, e)
}

func (s seriesSink) Patch(ctx context.Context, e *eventsv1.Event, _ []byte) (*eventsv1.Event, error) {
	return s.Create(ctx, e)
}
