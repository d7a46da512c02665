// Package conformance_test checks that a wrapped controller cannot be told from
// an unwrapped one, except by the writes that it leaves out.
//
// A [scenario] is one table entry. It runs three times, each in a namespace of
// its own: unwrapped, in observe mode and wrapped. The unwrapped run is the
// specification, and [compare] holds the other two against it. A [route] says
// which kind of client the scenario uses.
package conformance_test

import (
	"slices"
	"sync"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestMain(m *testing.M) {
	harness.Main(m, gadgetCRD(), gizmoCRD(), harness.WidgetCRDNamed(doodads.gvk.Kind))
}

// A scenario is what a controller and the world around it do to one object.
type scenario struct {
	// reason says what would go wrong. A failure prints it.
	reason string
	// subject is the kind of the object, which exists when the steps begin.
	subject *subject
	// options are passed to the library in the runs that use it.
	options []statusquo.Option
	// noisy says that the steps write noise. The wrapped run may then store other
	// request ids than the unwrapped one, and fewer versions. Its late writes are
	// held, so that they do not fall between the steps on a slow machine.
	noisy bool
	// manager adjusts the manager's options, on routes that have a manager.
	manager func(*run, *manager.Options)
	// steps must send the same requests every time that they run unwrapped.
	steps func(*run)
}

type mode string

const (
	unwrapped mode = "Unwrapped"
	observing mode = "Observing"
	wrapped   mode = "Wrapped"
)

// check runs every scenario on each of the routes that can reach its subject.
func check(t *testing.T, scenarios map[string]scenario, routes ...route) {
	t.Parallel()
	for name, s := range scenarios {
		for _, via := range routes {
			if via.only != nil && via.only != s.subject {
				continue
			}
			t.Run(name+"/"+via.name, func(t *testing.T) {
				t.Parallel()
				s.check(t, via)
			})
		}
	}
}

func (s scenario) check(t *testing.T, via route) {
	modes := []mode{unwrapped, observing, wrapped}
	outcomes := make([]*outcome, len(modes))
	// The runs mostly wait, so they go side by side.
	var runs sync.WaitGroup
	for i, m := range modes {
		runs.Go(func() {
			t.Run(string(m), func(t *testing.T) {
				r := start(t, s, via, m)
				s.steps(r)
				outcomes[i] = r.finish()
			})
		})
	}
	runs.Wait()

	if !slices.Contains(outcomes, nil) {
		for _, difference := range compare(outcomes[0], outcomes[1], outcomes[2], s.noisy) {
			t.Error(difference)
		}
	}
	if t.Failed() {
		t.Log(s.reason)
	}
}
