//go:build cluster

package dependents

import (
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/statusquo/statusquo/dependent"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// lifetime is long enough for a few requests on a busy machine. The exact limits
// are tested on a virtual clock, in package dependent.
const lifetime = 4 * time.Second

func TestClusterUnreadableKindIsWrittenUnlessTrusted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	trusting := dependent.WrapClient(r.plain, dependent.TrustFor(lifetime))
	doubted, trusted := r.desired("doubted", configMap), r.desired("trusted", configMap)
	for range 3 {
		if _, writes := r.send(r.wrapped, typedApply, doubted); writes != 1 {
			t.Fatal("An apply was skipped with no way to read the object")
		}
	}

	answer, _ := r.send(trusting, typedApply, trusted)
	r.edit(trusted, `[{"op":"replace","path":"/data/a","value":"drift"}]`)
	if remembered, writes := r.send(trusting, typedApply, trusted); writes != 0 || !reflect.DeepEqual(remembered, answer) {
		t.Errorf("A trusted apply sent %d writes and left %v, want 0 and %v", writes, remembered, answer)
	}
	time.Sleep(lifetime)
	if _, writes := r.send(trusting, typedApply, trusted); writes != 1 || at(r.stored(trusted), "data", "a") != "1" {
		t.Errorf("Once trust had run out, %d writes left %v", writes, r.stored(trusted))
	}

	// Trust does not cover what this process knows to have changed.
	changed := r.desired("trusted", changedConfigMap)
	if _, writes := r.send(trusting, typedApply, changed); writes != 1 {
		t.Error("A new intent was skipped")
	}
	r.must(trusting.Delete(r.ctx, named(changed)))
	if r.send(trusting, typedApply, changed); r.stored(changed) == nil {
		t.Error("An apply after our own delete was skipped")
	}
	if reads := r.Requests.List(func(req harness.Request) bool { return !harness.Write(req) }, harness.Resource("configmaps")); len(reads) > 0 {
		t.Errorf("The controller reads nothing, yet the server saw %v", reads)
	}
}

// A webhook changes its mind, and nothing about the object shows it.
func TestClusterNoSkipOutlastsRefreshAfter(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var upgraded atomic.Bool
	r.mutateDeployments(func(d *appsv1.Deployment) {
		if upgraded.Load() {
			d.Spec.MinReadySeconds = 7
		}
	})
	refreshing := dependent.WrapClient(r.plain, dependent.RefreshAfter(lifetime))
	for name, write := range allWays {
		r.settle(refreshing, write, r.desired(name, deployment))
		r.settle(r.wrapped, write, r.desired(name+"-by-default", deployment))
	}
	upgraded.Store(true)
	time.Sleep(lifetime)
	for name, write := range allWays {
		desired := r.desired(name, deployment)
		if writes := r.reconcile(1, refreshing, write, desired); writes != 1 || at(r.stored(desired), "spec", "minReadySeconds") != int64(7) {
			t.Errorf("%s: once the refresh was due, %d writes left %v", name, writes, r.stored(desired))
		}
		r.settle(refreshing, write, desired)
		if writes := r.reconcile(1, r.wrapped, write, r.desired(name+"-by-default", deployment)); writes != 0 {
			t.Errorf("%s: with the default of 15 minutes, %d writes were sent", name, writes)
		}
	}
}
