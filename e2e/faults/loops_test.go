package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// loopingWrites is how many writes show that a controller loops.
	loopingWrites = 50
	// settlingTime covers the first late write, and the pass that it starts.
	settlingTime = 8 * time.Second
	// quickLoopWrites bounds a loop over a time or an order in that while: four tries and two late
	// writes. A pass that a busy machine delays by a second is sent too, so each second may add one.
	quickLoopWrites = 6 + int(settlingTime/time.Second)
)

// expectSettles checks that the writes go on unwrapped, and that the library keeps them to at most limit.
func (r *rig) expectSettles(limit int, writes func() int) {
	r.t.Helper()
	if r.way == unwrapped {
		r.eventually("a loop", func() bool { return writes() >= loopingWrites })
		return
	}
	r.eventually("the first write", func() bool { return writes() > 0 })
	start := time.Now()
	// A busy machine slows a loop too, so wait for as many round trips as one would need.
	for range limit + loopingWrites/2 {
		r.stored()
	}
	time.Sleep(time.Until(start.Add(settlingTime)))
	if got := writes(); got > limit {
		r.t.Errorf("%d writes in %v, want at most %d", got, time.Since(start), limit)
	}
}

// controlWith starts a controller that writes the status that build returns, on each event.
func (r *rig) controlWith(verb statusVerb, build func() status) {
	r.control(&widget{}, func(ctx context.Context) (reconcile.Result, error) {
		w := &widget{}
		if err := r.c.Get(ctx, r.key, w); err != nil {
			return reconcile.Result{}, err
		}
		return reconcile.Result{}, verb(ctx, r.c, w, build())
	})
}

// shuffled stands for the keys of a map. A small map has so few orders that the loop would end by chance.
func shuffled() (names []string) {
	for _, i := range rand.Perm(10) {
		names = append(names, fmt.Sprintf("Part%c", 'A'+i))
	}
	return names
}

func TestConditionsThatAreRebuiltNowAndInMapOrderSettle(t *testing.T) {
	eachCase(t, statusVerbs, setup{}, func(r *rig, verb statusVerb) {
		r.controlWith(verb, func() (s status) {
			for _, name := range shuffled() {
				s.Conditions = append(s.Conditions, metav1.Condition{Type: name, Status: "True", Reason: "Available", LastTransitionTime: metav1.Now()})
			}
			return s
		})
		r.expectSettles(6, r.writes)
	})
}

// Slow passes that turn quick look as if the controller went by the time that was deferred.
func TestARestampLoopThatStartsSlowlyEnds(t *testing.T) {
	const slowPasses = 4
	each(t, setup{}, func(r *rig) {
		var passes atomic.Int64
		r.control(&widget{}, func(ctx context.Context) (reconcile.Result, error) {
			w := &widget{}
			if err := r.c.Get(ctx, r.key, w); err != nil {
				return reconcile.Result{}, err
			}
			if passes.Add(1) <= slowPasses {
				time.Sleep(2200 * time.Millisecond)
			}
			// The timer stands for the events of other writers, which start a pass after a deferral too.
			result := reconcile.Result{}
			if passes.Load() <= slowPasses {
				result.RequeueAfter = 10 * time.Millisecond
			}
			return result, applyRestamped(ctx, r.c, w, "Ready")
		})
		r.eventually("the quick passes", func() bool { return passes.Load() > slowPasses })
		r.expectSettles(slowPasses+quickLoopWrites, r.writes)
	})
}

func TestAQuickLoopEndsWithoutAManager(t *testing.T) {
	restamp := func(spell func(time.Time) string) func() status {
		return func() status { return status{Details: map[string]string{"lastSync": spell(time.Now())}} }
	}
	cases := map[string]func() status{
		"RFC3339":    restamp(func(now time.Time) string { return now.Format(time.RFC3339Nano) }),
		"Go":         restamp(time.Time.String),
		"Python":     restamp(func(now time.Time) string { return now.UTC().Format("2006-01-02 15:04:05.000000-07:00") }),
		"JavaScript": restamp(func(now time.Time) string { return now.UTC().Format("2006-01-02T15:04:05.000Z") }),
		"Epoch":      restamp(func(now time.Time) string { return fmt.Sprint(now.UnixMilli()) }),
		"SetOrder":   func() status { return status{Items: shuffled()} },
	}
	eachCase(t, cases, setup{ways: []way{wrapConfig, wrapClient}}, func(r *rig, build func() status) {
		r.controlWith(updateStatus, build)
		r.expectSettles(quickLoopWrites, r.writes)
	})
}
