package churn_test

import (
	"context"
	_ "embed"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/e2e/internal/looping"
	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/live"
	"github.com/statusquo/statusquo/internal/diagnose/render"
	"github.com/statusquo/statusquo/statusquotest"
	"github.com/statusquo/statusquo/statuswriter"
)

// A scene is one of the project's loops, and what must be said of it.
type scene struct {
	loops     []looping.Loop
	diagnosis diagnose.Diagnosis
	// path is the top finding, where the loop's own Path is one of several that churn.
	path string

	// wrap is the suggested line of Go, spelled here as it is printed. It is nil
	// where the advice is only in words: see TestEachRewriteEndsItsLoop.
	wrap func(mgr manager.Manager) manager.Manager
	// stillWrites is set where the fix leaves the controller's own retries, which write.
	stillWrites bool
}

func plainWrap(mgr manager.Manager) manager.Manager {
	mgr = statusquo.Wrap(mgr)
	return mgr
}

func scenes() map[string]scene {
	one := func(loop looping.Loop) []looping.Loop { return []looping.Loop{loop} }
	return map[string]scene{
		"ObservePointer":   {loops: one(looping.ObservePointer()), diagnosis: diagnose.NoisyMessage, wrap: plainWrap},
		"ObserveRequestID": {loops: one(looping.ObserveRequestID()), diagnosis: diagnose.NoisyMessage, wrap: plainWrap},
		"CreateRequestID":  {loops: one(looping.CreateRequestID()), diagnosis: diagnose.NoisyMessage, wrap: plainWrap, stillWrites: true},
		"LastError":        {loops: one(looping.LastErrorWithEvents()), diagnosis: diagnose.NoisyMessage, wrap: plainWrap},
		"RebuiltConditions": {loops: one(looping.RebuiltConditions()), diagnosis: diagnose.ReorderedList, path: "status.conditions",
			wrap: plainWrap},
		"ObserveRandomWords": {loops: one(looping.ObserveRandomWords()), diagnosis: diagnose.NoisyMessage},
		"Counter": {loops: one(looping.Counter()), diagnosis: diagnose.Counter,
			wrap: func(mgr manager.Manager) manager.Manager {
				mgr = statusquo.Wrap(mgr, statusquo.WithStatus(statuswriter.IgnorePaths("status.counter")))
				return mgr
			}},
		"MapOrderedList": {loops: one(looping.MapOrderedList()), diagnosis: diagnose.ReorderedList,
			wrap: func(mgr manager.Manager) manager.Manager {
				mgr = statusquo.Wrap(mgr, statusquo.WithStatus(statuswriter.UnorderedPaths("status.items")))
				return mgr
			}},
		"FlippingConditions": {loops: one(looping.FlippingConditions()), diagnosis: diagnose.FlipFlop, path: "status.conditions[Progressing].status"},
		"StampedAnnotation": {loops: one(looping.StampedAnnotation()), diagnosis: diagnose.RestampedTime,
			wrap: plainWrap, stillWrites: true},
		"TwoPainters": {loops: []looping.Loop{looping.Painter("blue"), looping.Painter("red")}, diagnosis: diagnose.FlipFlop},
	}
}

// start runs the scene in a namespace of its own, and returns once it has reconciled.
func (s scene) start(t *testing.T, fixed bool, filters ...predicate.Predicate) (*harness.Env, schema.GroupVersionKind) {
	t.Helper()
	env := harness.New(t)
	var managers []manager.Manager
	var controllers []*looping.Controller
	for _, loop := range s.loops {
		mgr := env.NewManager()
		if fixed {
			mgr = s.wrap(mgr)
		}
		controller, err := loop.AddTo(mgr, filters...)
		must(t, err)
		managers, controllers = append(managers, mgr), append(controllers, controller)
	}
	object := s.loops[0].Object(env.Key("a"))
	object.SetLabels(map[string]string{"has": "managedFields"})
	must(t, env.Client.Create(t.Context(), object))
	for i, mgr := range managers {
		env.Start(mgr)
		harness.Eventually(t, "a reconcile", func() bool { return controllers[i].Reconciles() > 0 })
	}
	kind, err := apiutil.GVKForObject(object, env.Scheme)
	must(t, err)
	return env, kind
}

// check returns the report's top finding, which must be the scene's.
func (s scene) check(t *testing.T, report diagnose.Report) diagnose.Finding {
	t.Helper()
	path, managers := s.path, []string{}
	if path == "" {
		path = s.loops[0].Path
	}
	for _, loop := range s.loops {
		managers = append(managers, loop.FieldManager)
	}
	got := top(t, report)
	if got.Path != path || got.Diagnosis != s.diagnosis || !slices.Equal(got.Managers, managers) {
		t.Errorf("want %s, %s, by %q on top of:\n%s", path, s.diagnosis, managers, render.Report(report))
	}
	return got
}

//go:embed loops_test.go
var thisFile string

// TestEachLoopIsNamedAndItsFixEndsIt pastes each fix, in effect: the line must
// be in this file, where it is compiled and run.
func TestEachLoopIsNamedAndItsFixEndsIt(t *testing.T) {
	fixed := map[string]func(*testing.T){}
	for name, s := range scenes() {
		t.Run("Named/"+name, func(t *testing.T) {
			env, kind := s.start(t, false)
			fix := s.check(t, observe(t, env, kind)).Fix
			if (fix == "") != (s.wrap == nil) || !strings.Contains(thisFile, fix) {
				t.Errorf("no scene tries the fix %q", fix)
			}
		})
		if s.wrap == nil {
			continue
		}
		fixed["Fixed/"+name] = func(t *testing.T) {
			env, kind := s.start(t, true)
			limit := statusquotest.QuietFor(3 * time.Second)
			if s.stillWrites {
				limit = statusquotest.AtMost(5, 3*time.Second)
			}
			statusquotest.AssertSettles(t, env.Config, kind, statusquotest.InNamespace(env.Namespace), limit, statusquotest.Within(30*time.Second))
			// The brake would quieten any loop in the end, but only after its budget of 30 writes.
			if writes := env.Requests.Count(harness.StatusWrite); !s.stillWrites && writes >= 10 {
				t.Errorf("it took %d status writes to settle", writes)
			}
		}
	}
	together(t, fixed)
}

// observe does what the plugin does, for 30 changes. The plugin itself needs a
// full server, since it asks for a list of all kinds.
func observe(t *testing.T, env *harness.Env, kind schema.GroupVersionKind) diagnose.Report {
	t.Helper()
	return observeUntil(t, env, kind, "30 changes", func(tracker *diagnose.Tracker) bool {
		changes, _ := tracker.Changes()
		return changes >= 30
	})
}

func observeUntil(t *testing.T, env *harness.Env, kind schema.GroupVersionKind, what string, enough func(*diagnose.Tracker) bool) diagnose.Report {
	t.Helper()
	cluster, err := live.Connect(env.Config)
	must(t, err)
	resource, err := live.Find(cluster.Discovery, kind)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tracker := diagnose.NewTracker()
	stream, err := cluster.Open(ctx, live.Target{Resource: resource, Namespace: env.Namespace}, live.WhatMoves, tracker.Observe)
	must(t, err)
	done := make(chan error, 1)
	go func() { done <- stream.Run(ctx) }()
	harness.Eventually(t, what, func() bool { return enough(tracker) })
	cancel()
	must(t, <-done)
	return tracker.Report(diagnose.Criteria{MinChanges: diagnose.ChurnsAfter})
}
