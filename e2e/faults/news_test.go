package faults

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestANewTimeInAHealthyConditionIsStoredAtOnce(t *testing.T) {
	now := time.Now().UTC()
	messages := [][2]string{
		{"Last backup completed at " + now.Add(-24*time.Hour).Format(time.RFC3339), "Last backup completed at " + now.Format(time.RFC3339)},
		{"Next run at " + now.Format(time.RFC3339), "Next run at " + now.Add(time.Hour).Format(time.RFC3339)},
		{"Paused until 2031-01-01 10:00:00 +0000 UTC", "Paused until 2031-02-01 10:00:00 +0000 UTC"},
		{"Latency is 12.5ms", "Latency is 950.1ms"},
		{"Serving at 10.0.0.11:443", "Serving at 10.0.0.12:443"},
		{"Created by RequestID: 4442587FB7D0A2F9", "Created by RequestID: 9C1E5B7A03D84F62"},
	}
	eachCase(t, statusVerbs, setup{}, func(r *rig, verb statusVerb) {
		for _, pair := range messages {
			// A pass that says the same again ends whatever run the change of subject began.
			repeat(func() { r.setStatus(verb, healthy(pair[0])) })
			r.setStatus(verb, healthy(pair[1]))
			if got := messageOf(r.stored()); got != pair[1] {
				r.t.Errorf("The server stores %q, want %q", got, pair[1])
			}
		}
	})
}

func TestARealWriteCarriesTheTextOfTheDeferredOneBeforeIt(t *testing.T) {
	type texts struct {
		status        func(message string) status
		first, second string
	}
	cases := map[string]texts{
		"Time":      {healthy, "Last backup completed at 2026-01-01T00:00:00Z", "Last backup completed at 2026-01-02T00:00:00Z"},
		"RequestID": {failing, denial(), denial()},
	}
	t.Parallel()
	for name, verb := range map[string]statusVerb{"Update": updateStatus, "MergeFrom": mergeStatus} {
		t.Run(name, func(t *testing.T) {
			eachCase(t, cases, setup{}, func(r *rig, tc texts) {
				r.setStatus(verb, tc.status(tc.first))
				w := r.setStatus(verb, tc.status(tc.second))
				next := w.Status
				next.Phase = "Running"
				r.must(verb(r.ctx, r.c, w, next))
				if got := messageOf(r.stored()); got != tc.second {
					r.t.Errorf("The server stores %q, want %q", got, tc.second)
				}
			})
		})
	}
}

// kopf warns of an inconsistency if a patch's response differs from the patch.
func TestADeferredWriteIsAnsweredWithItsOwnValues(t *testing.T) {
	eachCase(t, statusVerbs, setup{}, func(r *rig, verb statusVerb) {
		d := r.deferNoise(verb)
		if got := messageOf(d.response); got != d.message {
			r.t.Errorf("The caller got %q, want its own %q", got, d.message)
		}
		// The resourceVersion is one that the server accepts.
		d.response.Spec.Size = 3
		r.must(r.c.Update(r.ctx, d.response))
	})
}

func TestABackoffThatCountsFromTheTransitionTimeOutlastsAnOutage(t *testing.T) {
	const outage, backoff, mostTries = 7 * time.Second, 3 * time.Second, 6
	each(t, setup{}, func(r *rig) {
		var firstTry time.Time
		r.control(&widget{}, func(ctx context.Context) (reconcile.Result, error) {
			w := &widget{}
			if err := r.c.Get(ctx, r.key, w); err != nil || w.Status.Phase != "" {
				return reconcile.Result{}, err
			}
			if len(w.Status.Conditions) == 0 {
				firstTry = time.Now()
			} else if left := backoff - time.Since(w.Status.Conditions[0].LastTransitionTime.Time); left > 0 {
				return reconcile.Result{RequeueAfter: left}, nil
			}
			next := failing("the cloud is down")
			next.Conditions[0].LastTransitionTime = metav1.Now()
			next.Counter = w.Status.Counter + 1
			if time.Since(firstTry) > outage {
				next.Phase = "Ready"
			} else if next.Counter == mostTries {
				next.Phase = "GivenUp"
			}
			return reconcile.Result{}, updateStatus(ctx, r.c, w, next)
		})
		r.eventually("the controller to finish", func() bool { return r.stored().Status.Phase != "" })
		if got := r.stored().Status; got.Phase != "Ready" {
			r.t.Errorf("The phase is %s after %d tries, want Ready", got.Phase, got.Counter)
		}
	})
}

// A stamp is one of a condition's times.
type stamp func(*appsv1.DeploymentCondition) *metav1.Time

func lastUpdateTime(c *appsv1.DeploymentCondition) *metav1.Time     { return &c.LastUpdateTime }
func lastTransitionTime(c *appsv1.DeploymentCondition) *metav1.Time { return &c.LastTransitionTime }

var synced = appsv1.DeploymentCondition{Type: "Synced", Status: "True", Reason: "Success", LastUpdateTime: longAgo, LastTransitionTime: longAgo}

func TestAnHourlyJobRunsOnce(t *testing.T) {
	stamps := map[string]stamp{"LastUpdateTime": lastUpdateTime, "LastTransitionTime": lastTransitionTime}
	eachCase(t, stamps, setup{}, func(r *rig, lastRun stamp) {
		r.createTask(synced)
		var runs atomic.Int64
		var labelSeen atomic.Value
		r.control(&task{}, func(ctx context.Context) (reconcile.Result, error) {
			job := &task{}
			if err := r.c.Get(ctx, r.key, job); err != nil {
				return reconcile.Result{}, err
			}
			defer labelSeen.Store(job.Labels["event"])
			at := lastRun(&job.Status.Conditions[0])
			if time.Since(at.Time) < time.Hour {
				return reconcile.Result{}, nil
			}
			runs.Add(1)
			*at = metav1.Now()
			return reconcile.Result{}, r.c.Status().Update(ctx, job)
		})
		r.eventually("the first pass", func() bool { return labelSeen.Load() != nil })
		for i := range 5 {
			label := fmt.Sprint(i)
			r.must(r.Client.Patch(r.ctx, &task{ObjectMeta: r.meta()}, mergePatch(`{"metadata":{"labels":{"event":"`+label+`"}}}`)))
			r.eventually("the event's pass", func() bool { return labelSeen.Load() == label })
		}
		if runs.Load() != 1 {
			r.t.Errorf("The job ran %d times, want once", runs.Load())
		}
	})
}

func TestASyncWhoseOwnEventSetsItsTimerKeepsSyncing(t *testing.T) {
	const interval, syncs = 3 * time.Second, 7
	each(t, setup{}, func(r *rig) {
		r.createTask(synced)
		var done, unsent atomic.Int64
		r.control(&task{}, func(ctx context.Context) (reconcile.Result, error) {
			job := &task{}
			if err := r.c.Get(ctx, r.key, job); err != nil {
				return reconcile.Result{}, err
			}
			at := lastUpdateTime(&job.Status.Conditions[0])
			if left := interval - time.Since(at.Time); left > 0 {
				return reconcile.Result{RequeueAfter: left}, nil
			}
			*at = metav1.Now()
			var err error
			if r.sent(func() { err = r.c.Status().Update(ctx, job) }) == 0 {
				unsent.Add(1)
			}
			done.Add(1)
			return reconcile.Result{}, err
		})
		r.eventually("the syncs", func() bool { return done.Load() >= syncs || unsent.Load() > 0 })
		if unsent.Load() > 0 {
			r.t.Errorf("The stamp of sync %d was not sent", done.Load())
		}
	})
}

func TestEachHeartbeatIsStored(t *testing.T) {
	intervals := map[string]time.Duration{"TwoSeconds": 2 * time.Second, "JustUnderFive": 4900 * time.Millisecond}
	eachCase(t, intervals, setup{}, func(r *rig, interval time.Duration) {
		for beat := range 6 {
			if beat > 0 {
				time.Sleep(interval)
			}
			now := time.Now().UTC().Format(time.RFC3339)
			r.setStatus(updateStatus, status{Details: map[string]string{"lastHeartbeatTime": now}})
			if got := r.stored().Status.Details["lastHeartbeatTime"]; got != now {
				r.t.Fatalf("After heartbeat %d the server stores %s, want %s", beat+1, got, now)
			}
		}
	})
}

func TestTheLastFailureOfASeriesIsStored(t *testing.T) {
	series := func(format string, values ...string) (messages []string) {
		for _, value := range values {
			messages = append(messages, fmt.Sprintf(format, value))
		}
		return messages
	}
	backToTheFirst := append([]string{"11", "12", "13"}, slices.Repeat([]string{"11"}, 20)...)
	cases := map[string][]string{
		"Commits": series("build of commit %s failed",
			"9fceb02d0ae598e95dc970b74767f19372d61af8", "1a410efbd13591db07496601ebc7a059dd55cfe9",
			"cac0cab538b970a37ea1e769cbbde608743bc96d", "fdf4fc3344e67ab068f836878b6c4951e3b15f3d"),
		"Pods":               series("pod web-7d9f8b6c5d-%s failed", "x2k9p", "q7m4z", "b8n3w", "t5r6v", "h4j7c"),
		"AnAddressThatStays": series("cannot reach 10.0.0.%s:443: connection refused", backToTheFirst...),
	}
	eachCase(t, cases, setup{}, func(r *rig, messages []string) {
		w := r.read()
		for _, message := range messages {
			r.must(updateStatus(r.ctx, r.c, w, failing(message)))
			w = r.read()
		}
		r.awaitMessage(messages[len(messages)-1])
	})
}

func TestANewCauseIsStoredAtOnce(t *testing.T) {
	eachCase(t, statusVerbs, setup{}, func(r *rig, verb statusVerb) {
		for range 6 {
			r.setStatus(verb, failing(denial()))
		}
		const cause = "bucket missing, RequestID: 4442587FB7D0A2F9"
		r.setStatus(verb, failing(cause))
		if got := messageOf(r.stored()); got != cause {
			r.t.Errorf("The server stores %q, want %q", got, cause)
		}
	})
}

func TestAHandlerWhoseOnlyRetryIsItsEventBacksOffAndRecovers(t *testing.T) {
	eachCase(t, statusVerbs, setup{}, func(r *rig, verb statusVerb) {
		var tries atomic.Int64
		var recovered atomic.Bool
		r.control(&widget{}, func(ctx context.Context) (reconcile.Result, error) {
			w := &widget{}
			if err := r.c.Get(ctx, r.key, w); err != nil {
				return reconcile.Result{}, client.IgnoreNotFound(err)
			}
			next := failing(denial())
			if recovered.Load() {
				next = healthy("recovered")
			}
			tries.Add(1)
			// An error would bring the queue's retry, which such a handler does not have.
			_ = verb(ctx, r.c, w, next)
			return reconcile.Result{}, nil
		})

		if r.way == unwrapped {
			r.eventually("a loop", func() bool { return tries.Load() >= loopingWrites })
		} else {
			// The first try is stored, the second is deferred, and only its late write starts the third.
			r.eventually("a retry", func() bool { return tries.Load() >= 3 })
			time.Sleep(2 * time.Second)
			if tries.Load() > 4 {
				r.t.Errorf("The handler has tried %d times, want it to back off", tries.Load())
			}
		}
		recovered.Store(true)
		r.awaitMessage("recovered")
	})
}
