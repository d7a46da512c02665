package learning_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// onEachEvent runs a controller with no manager and no retry of its own. It returns the number of its passes so far.
func onEachEvent(t *testing.T, env *harness.Env, cfg *rest.Config, edit func(*harness.Widget)) *atomic.Int64 {
	c, err := client.NewWithWatch(cfg, client.Options{Scheme: env.Scheme, Mapper: env.Mapper})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	t.Cleanup(func() {
		stop()
		wg.Wait()
	})
	// An informer also lists first, and watches from there.
	var list harness.WidgetList
	if err := c.List(ctx, &list, client.InNamespace(env.Namespace)); err != nil {
		t.Fatal(err)
	}
	from := &client.ListOptions{Namespace: env.Namespace, Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}}
	watch, err := c.Watch(ctx, &harness.WidgetList{}, from)
	if err != nil {
		t.Fatal(err)
	}
	var passes atomic.Int64
	wg.Go(func() {
		for event := range watch.ResultChan() {
			w, ok := event.Object.(*harness.Widget)
			if !ok {
				return
			}
			edit(w)
			if err := c.Status().Update(ctx, w); err != nil && ctx.Err() == nil {
				t.Errorf("Pass %d: %v", passes.Load()+1, err)
			}
			passes.Add(1)
		}
	})
	return &passes
}

func TestAQuickLoopBacksOffWithNoManager(t *testing.T) {
	t.Parallel()
	cases := map[string]func(*harness.Widget){
		"PythonTime": func(w *harness.Widget) {
			w.Status.Details = map[string]string{"lastSync": time.Now().Format("2006-01-02 15:04:05.000000-07:00")}
		},
		"OwnVersion": func(w *harness.Widget) { w.Status.Details = map[string]string{"seen": w.ResourceVersion} },
		"SetOrder": func(w *harness.Widget) {
			items := []string{"a", "b", "c", "d", "e"}
			for slices.Equal(items, w.Status.Items) {
				rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
			}
			w.Status.Items = items
		},
		"NewID": func(w *harness.Widget) {
			w.Status.Conditions = condition(metav1.ConditionTrue, "Retrying", withIDs(broken, 1)[0])
		},
	}
	for name, edit := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const fullSpeed = 50
			env := harness.New(t)
			passes := onEachEvent(t, env, env.Config, edit)
			env.CreateWidget("w")
			harness.Eventually(t, "the loop of the unwrapped controller", func() bool { return passes.Load() > fullSpeed })
		})
		t.Run(name+"/Wrapped", func(t *testing.T) {
			t.Parallel()
			env := harness.New(t)
			passes := onEachEvent(t, env, statusquo.WrapConfig(env.Config), edit)
			env.CreateWidget("w")

			// The loop stops at its first deferred write, and only the late write can start another pass.
			var last int64
			lastChange := time.Now()
			harness.Eventually(t, "a pass after a pause", func() bool {
				n := passes.Load()
				if n == last {
					return false
				}
				followsPause := last >= 4 && time.Since(lastChange) > 2*time.Second
				last = n
				lastChange = time.Now()
				return followsPause
			})
			// It takes 7 at most, but for a write that a busy machine delays by a second.
			if last > 15 {
				t.Errorf("It took %d passes to pause", last)
			}
		})
	}
}

func TestNewsThatLooksLikeNoiseIsStored(t *testing.T) {
	t.Parallel()
	addresses := []string{"11", "12", "13"}
	addresses = append(addresses, slices.Repeat([]string{"11"}, 20)...)
	for i, host := range addresses {
		addresses[i] = fmt.Sprintf("dial tcp 10.0.0.%s:443: connection refused", host)
	}
	cases := map[string]struct {
		status   metav1.ConditionStatus
		reason   string
		messages []string
		// isLate is set if the last message may wait for the late write.
		isLate bool
	}{
		"Backup": {status: metav1.ConditionTrue, reason: "Available", messages: []string{
			"Last backup completed at 2026-11-01T03:00:00Z", "Last backup completed at 2026-11-02T03:00:00Z",
		}},
		"AddressStays": {status: metav1.ConditionFalse, reason: "ReconcileError", messages: addresses},
		"FourCommits":  {status: metav1.ConditionFalse, reason: "BuildFailed", messages: withIDs("cannot build commit %s", 4), isLate: true},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := harness.New(t)
			p := &player{t: t, env: env, writer: byUpdate(wrappedConfig(t, env))}
			p.play(tc.status, tc.reason, tc.messages)
			isStored := func() bool {
				return env.GetWidget("w1").Status.Conditions[0].Message == tc.messages[len(tc.messages)-1]
			}
			if tc.isLate {
				harness.Eventually(t, "the late write", isStored)
			} else if !isStored() {
				t.Error("The last message is not stored")
			}
		})
	}
}
