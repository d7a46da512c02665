package loops_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/looping"
)

// A bound is the most that wrapped loops may do in the window.
type bound struct {
	reason  string
	loops   []looping.Loop
	options []statusquo.Option
	most    figures
	// least shows that a wrapped controller keeps to its own schedule.
	least figures
}

func loops(l ...looping.Loop) []looping.Loop { return l }

// A controller that requeues a second after each pass fits 20 in the window, and
// one more if a pass falls on each edge. Slow passes make it fewer.
var (
	everySecond    = figures{reconciles: 21}
	keepsPolling   = figures{reconciles: 10}
	keepsWriting   = figures{reconciles: 10, writes: 10}
	pollingAndHeld = figures{reconciles: 35, writes: 35}
)

func TestLoopsAreBounded(t *testing.T) {
	checkBounds(t, map[string]bound{
		"ObservePointer": {
			reason: "A pointer is masked, so only the backoff and its late writes are left.",
			loops:  loops(looping.ObservePointer()), most: figures{reconciles: 5, writes: 2},
		},
		"ObserveRequestID": {
			reason: "A request id is masked, so only the backoff and its late writes are left.",
			loops:  loops(looping.ObserveRequestID()), most: figures{reconciles: 5, writes: 2},
		},
		"Healthy": {
			reason: "An unchanged status needs no request.",
			loops:  loops(looping.Healthy()), most: everySecond, least: keepsPolling,
		},
		"RebuiltConditions": {
			reason: "The order and the clock of conditions are noise.",
			loops:  loops(looping.RebuiltConditions()), most: everySecond, least: keepsPolling,
		},
		"ObserveRandomWords": {
			reason: "The echoes of a failure back off, whatever its words.",
			loops:  loops(looping.ObserveRandomWords()), most: figures{reconciles: 15, writes: 15},
		},
		"CreateRequestID": {
			reason: "The annotations must be written, so the brake holds their events.",
			loops:  loops(looping.CreateRequestID()), most: figures{reconciles: 15, writes: 35},
		},
		"Counter": {
			reason: "After its burst, a counter gets one pass a second.",
			loops:  loops(looping.Counter()), most: figures{reconciles: 25, writes: 25}, least: keepsWriting,
		},
		"MapOrderedList": {
			reason: "A list's order may be meaning, so each poll writes it. The pass of its echo does not.",
			loops:  loops(looping.MapOrderedList()), most: figures{reconciles: 44, writes: 35}, least: keepsWriting,
		},
		"FlippingConditions": {
			reason: "Each flip is meaning, so it is written and braked.",
			loops:  loops(looping.FlippingConditions()), most: pollingAndHeld, least: keepsWriting,
		},
		"StampedAnnotation": {
			reason: "Nothing outside status is masked, so it is written and braked.",
			loops:  loops(looping.StampedAnnotation()), most: pollingAndHeld, least: keepsWriting,
		},
		"TwoManagersFight": {
			reason: "Each of the two managers gets one pass a second.",
			loops:  loops(looping.Painter("red"), looping.Painter("blue")), most: figures{reconciles: 44, writes: 44},
			// In a short burst, neither gets far ahead of the other.
			options: []statusquo.Option{statusquo.WithBrake(statusquo.Budget(2))},
		},
	})
}

// checkBounds holds each case to its bound when wrapped, and shows that it
// breaks the bound when not.
func checkBounds(t *testing.T, cases map[string]bound) {
	t.Run("Wrapped", func(t *testing.T) {
		together(t, cases, func(t *testing.T, b bound) {
			r := startAlone(t, setup{wrap: true, options: b.options}, b.loops...)
			if len(b.loops) > 1 {
				waitUntilEachIsBraked(t, b.loops)
			}
			got, _ := r.measure(never)
			t.Logf("%v in %v (with the warm-up: %v)", got, window, r.total())
			if got.reconciles > b.most.reconciles || got.writes > b.most.writes {
				t.Errorf("Got %v, want at most %v\n%s", got, b.most, b.reason)
			}
			if got.reconciles < b.least.reconciles || got.writes < b.least.writes {
				t.Errorf("Got %v, want at least %v\nThe controller's own requeues must go on.", got, b.least)
			}
		})
	})

	// Each stops as soon as it has clearly broken its bound, which leaves the
	// processor to the rest. So a slow machine takes longer, and does not fail.
	unwrapped := func(t *testing.T, b bound) {
		broken := func(f figures) bool {
			// Where nothing churns, only the requests are too many.
			tooOften := b.loops[0].Path == "" || f.reconciles > b.most.reconciles
			return tooOften && f.writes > max(2*b.most.writes, 10)
		}
		enough := broken
		if *fullWindow {
			enough = never
		}
		got, elapsed := start(t, setup{}, b.loops...).measure(enough)
		t.Logf("%v in %v", got, elapsed)
		if !broken(got) {
			t.Errorf("Got only %v, so the bound of %v proves nothing", got, b.most)
		}
	}
	t.Run("Unwrapped", func(t *testing.T) {
		if !*fullWindow {
			together(t, cases, unwrapped)
			return
		}
		for _, name := range slices.Sorted(maps.Keys(cases)) {
			t.Run(name, func(t *testing.T) { unwrapped(t, cases[name]) })
		}
	})
}
