package faults

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// expectDoneSoon allows many times what the unwrapped controller takes.
func (r *rig) expectDoneSoon(done func() bool, progress func() string) {
	r.t.Helper()
	start := time.Now()
	for !done() && time.Since(start) < 20*time.Second {
		time.Sleep(10 * time.Millisecond)
	}
	r.t.Logf("After %v: %s", time.Since(start).Round(time.Millisecond), progress())
	if !done() {
		r.t.Error("The work is not done")
	}
}

// The controller takes one node after another through the same phases, and marks each when it is done.
func TestARollingUpgradeKeepsItsPace(t *testing.T) {
	const nodes = 8
	phases := []string{"Cordon", "Drain", "Backup", "Stop", "Install", "Start", "Verify", "Uncordon"}
	each(t, setup{ways: []way{wrap}, alone: true}, func(r *rig) {
		for i := range nodes {
			node := &task{ObjectMeta: r.meta()}
			node.Name = fmt.Sprint("node-", i)
			r.must(r.Client.Create(r.ctx, node))
		}
		var upgraded atomic.Int64
		r.control(&widget{}, func(ctx context.Context) (reconcile.Result, error) {
			w := &widget{}
			if err := r.c.Get(ctx, r.key, w); err != nil || upgraded.Load() == nodes {
				return reconcile.Result{}, err
			}
			next := (slices.Index(phases, w.Status.Phase) + 1) % len(phases)
			w.Status.Phase = phases[next]
			if err := r.c.Status().Update(ctx, w); err != nil || next < len(phases)-1 {
				return reconcile.Result{}, err
			}
			node := &task{ObjectMeta: r.meta()}
			node.Name = fmt.Sprint("node-", upgraded.Add(1)-1)
			return reconcile.Result{}, r.c.Patch(ctx, node, mergePatch(`{"metadata":{"labels":{"version":"2"}}}`))
		})
		r.expectDoneSoon(func() bool { return upgraded.Load() == nodes }, func() string { return fmt.Sprint(upgraded.Load(), " nodes") })
	})
}

var nextPass = map[string]reconcile.Result{"ByEvent": {}, "ByTimer": {RequeueAfter: 10 * time.Millisecond}}

// eachStepOnce runs a controller whose status alone says which step is next. step returns false at the end.
func (r *rig) eachStepOnce(steps int64, result reconcile.Result, step func(*status) bool) {
	var ran atomic.Int64
	var done atomic.Bool
	r.control(&widget{}, func(ctx context.Context) (reconcile.Result, error) {
		w := &widget{}
		if err := r.c.Get(ctx, r.key, w); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		if !step(&w.Status) {
			done.Store(true)
			return reconcile.Result{}, nil
		}
		err := r.c.Status().Update(ctx, w)
		if err == nil {
			ran.Add(1)
		}
		return result, err
	})
	r.expectDoneSoon(done.Load, func() string {
		return fmt.Sprintf("%d steps have succeeded; stored: %+v", ran.Load(), r.stored().Status)
	})
	if ran.Load() != steps {
		r.t.Errorf("%d steps have succeeded, want %d", ran.Load(), steps)
	}
}

// The cursor is the time of the last record that was handled. All 40 arrived in the last 20 seconds.
func TestACursorThatIsARecentTimeKeepsItsPace(t *testing.T) {
	const records, apart = 40, 500
	for name, result := range nextPass {
		t.Run(name, func(t *testing.T) {
			each(t, setup{alone: true}, func(r *rig) {
				last := time.Now().UnixMilli()
				r.setStatus(updateStatus, status{Details: map[string]string{"cursor": fmt.Sprint(last - records*apart)}})
				r.eachStepOnce(records, result, func(s *status) bool {
					cursor, _ := strconv.ParseInt(s.Details["cursor"], 10, 64)
					s.Details["cursor"] = fmt.Sprint(cursor + apart)
					return cursor < last
				})
			})
		})
	}
}
