//go:build cluster

package loops_test

import (
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/statusquo/statusquo/e2e/internal/looping"
)

func TestClusterLoopsAreBounded(t *testing.T) {
	checkBounds(t, map[string]bound{"NonceConfigMap": {
		reason: "A nonce may be progress, so it gets one pass a second.",
		loops:  loops(looping.NonceConfigMap()), most: figures{reconciles: 22, writes: 22},
	}})
}

func TestClusterEventsFoldIntoOne(t *testing.T) {
	type eventCase struct {
		loop  looping.Loop
		setup setup
		// several is true where the object should get more than one Event.
		several bool
		// most is how many it may get otherwise.
		most int
	}
	core, series := looping.ObserveRequestID(), looping.LastErrorWithEvents()
	together(t, map[string]eventCase{
		"GetEventRecorderFor/AsIs":      {loop: core, several: true},
		"GetEventRecorderFor/Predicate": {loop: core, setup: setup{filters: []predicate.Predicate{resource.DesiredStateChanged()}}, several: true},
		"GetEventRecorderFor/Wrapped":   {loop: core, setup: setup{wrap: true}, most: 1},
		// The newer recorder starts an Event for each resourceVersion, whatever the note says.
		"GetEventRecorder/AsIs":      {loop: series, several: true},
		"GetEventRecorder/Predicate": {loop: series, setup: setup{filters: []predicate.Predicate{predicate.GenerationChangedPredicate{}}}, several: true},
		"GetEventRecorder/Wrapped":   {loop: series, setup: setup{wrap: true}, most: 2},
	}, func(t *testing.T, tc eventCase) {
		r := start(t, tc.setup, tc.loop)
		time.Sleep(window)
		r.stop()

		// Both APIs serve the same objects.
		var events corev1.EventList
		if err := r.env.Client.List(t.Context(), &events, client.InNamespace(r.env.Namespace)); err != nil {
			t.Fatal(err)
		}
		t.Logf("%d Event objects from %d reconciles in %v", len(events.Items), r.total().reconciles, window)
		if tc.several {
			if len(events.Items) < 2 {
				t.Errorf("Got %d Events, so folding them into one proves nothing", len(events.Items))
			}
			return
		}
		if len(events.Items) == 0 || len(events.Items) > tc.most {
			t.Fatalf("Got %d Events, want 1 to %d: %v", len(events.Items), tc.most, events.Items)
		}
		var highest int32
		for _, event := range events.Items {
			highest = max(highest, event.Count)
			if event.Series != nil {
				highest = max(highest, event.Series.Count)
			}
			if want := r.controllers[0].FirstError(); event.Message != want {
				t.Errorf("An Event says %q, want the first error: %q", event.Message, want)
			}
		}
		if t.Logf("The highest count is %d", highest); highest < 2 {
			t.Error("Want the repeats counted")
		}
	})
}
