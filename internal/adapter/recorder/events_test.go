package recorder_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	clientevents "k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"

	"github.com/statusquo/statusquo/internal/adapter/recorder"
)

func pod(name, version string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: version}}
}

func TestCoreEventsFoldByTheirKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := record.NewFakeRecorder(1)
		r := recorder.NewFolder(scheme.Scheme, nil).Core("controller", sink)
		want := func(reason, text string) {
			t.Helper()
			if got := <-sink.Events; got != text {
				t.Errorf("Got %q, want %q\n%s", got, text, reason)
			}
		}
		r.Event(pod("a", "1"), "Warning", "Failed", "100% at 0xc000111111")
		want("The first is passed on.", "Warning Failed 100% at 0xc000111111")
		r.AnnotatedEventf(pod("a", "2"), map[string]string{"k": "v"}, "Warning", "Failed", "100%% at %s", "0xc000222222")
		want("Annotations are passed on, and do not separate.", "Warning Failed 100% at 0xc000111111 map[k:v]")
		r.Eventf(pod("b", "1"), "Warning", "Failed", "100%% at 0xc000333333")
		want("Objects separate.", "Warning Failed 100% at 0xc000333333")
		r.Event(pod("a", "1"), "Warning", "Other", "100% at 0xc000444444")
		want("Reasons separate.", "Warning Other 100% at 0xc000444444")
		r.Event(nil, "Warning", "Failed", "100% at 0xc000555555")
		want("A nil object is for the recorder to refuse.", "Warning Failed 100% at 0xc000555555")
		time.Sleep(time.Hour)
		r.Event(pod("a", "1"), "Warning", "Failed", "100% at 0xc000666666")
		want("A series ends after an hour.", "Warning Failed 100% at 0xc000666666")
	})
}

type printer struct{}

func (printer) Eventf(regarding, _ runtime.Object, _, _, _, format string, args ...any) {
	fmt.Printf("version %s: %s\n", regarding.(*corev1.ObjectReference).ResourceVersion, fmt.Sprintf(format, args...))
}

func ExampleSeries() {
	r := recorder.Series[clientevents.EventRecorder](recorder.NewFolder(scheme.Scheme, nil), "controller", printer{})
	r.Eventf(pod("a", "1"), nil, "Warning", "Failed", "Sync", "bad pointer 0xc000111111")
	r.Eventf(pod("a", "2"), nil, "Warning", "Failed", "Sync", "bad pointer 0xc000222222")
	r.Eventf(pod("a", "2"), nil, "Warning", "Failed", "Sync", "access denied")
	// Output:
	// version 1: bad pointer 0xc000111111
	// version 1: bad pointer 0xc000111111
	// version 2: access denied
}
