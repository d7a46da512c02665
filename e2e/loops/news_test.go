package loops_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/e2e/internal/looping"
	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
)

func TestNewCauseIsStoredByTheNextReconcile(t *testing.T) {
	const newCause = "QuotaExceeded"
	together(t, map[string]looping.Loop{
		"ObservePointer":     looping.ObservePointer(),
		"ObserveRequestID":   looping.ObserveRequestID(),
		"ObserveRandomWords": looping.ObserveRandomWords(),
		"CreateRequestID":    looping.CreateRequestID(),
		"Healthy":            looping.Healthy(),
		"RebuiltConditions":  looping.RebuiltConditions(),
	}, func(t *testing.T, loop looping.Loop) {
		// The server is read inside the reconcile's turn, so no later one can have helped.
		stored := make(chan string, 1)
		var first sync.Once
		r := startAlone(t, setup{wrap: true, prepare: func(env *harness.Env, c *looping.Controller) {
			c.AfterReconcile = func(cause string) {
				if cause != newCause {
					return
				}
				first.Do(func() {
					obj := loop.Object(env.Key(objectName))
					if err := env.Client.Get(context.Background(), env.Key(objectName), obj); err != nil {
						stored <- err.Error()
						return
					}
					text, _ := json.Marshal(obj)
					stored <- string(text)
				})
			}
		}}, loop)

		// In mid-burst the cache is stale, and a write conflicts with or without Wrap.
		time.Sleep(warmUp)
		r.waitForLull(time.Now().Add(harness.Timeout))
		r.controllers[0].SetCause(newCause)
		select {
		case got := <-stored:
			if !strings.Contains(got, newCause) {
				t.Errorf("After the first reconcile that failed with %s, the server has %s", newCause, got)
			}
		case <-time.After(2 * harness.Timeout):
			t.Fatal("The controller did not reconcile again")
		}
	})
}

// Crossplane records each attempt in two annotations, so that it never leaks a cloud resource.
func TestCreateAnnotationsAreAlwaysWritten(t *testing.T) {
	together(t, map[string]bool{"Wrapped": true, "Unwrapped": false}, func(t *testing.T, wrap bool) {
		r := start(t, setup{wrap: wrap, prepare: func(env *harness.Env, c *looping.Controller) {
			var creates int64
			var began time.Time
			c.AfterReconcile = func(string) {
				since, attempted := began, c.Creates() > creates
				creates, began = c.Creates(), time.Now()
				if attempted {
					checkAttemptIsRecorded(t, env, since)
				}
			}
		}}, looping.CreateRequestID())

		// Several seconds, because the annotations' times are no finer than that.
		time.Sleep(3 * warmUp)
		harness.Eventually(t, "three attempts to create", func() bool { return r.controllers[0].Creates() >= 3 })
		t.Logf("Checked %d attempts", r.controllers[0].Creates())
	})
}

// checkAttemptIsRecorded checks the reconcile that has just ended, and began after since.
func checkAttemptIsRecorded(t *testing.T, env *harness.Env, since time.Time) {
	var b v1alpha1.Bucket
	err := env.Client.Get(t.Context(), env.Key(objectName), &b)
	if t.Context().Err() != nil {
		return // The test is over, and its end may have cut this reconcile short.
	}
	if err != nil {
		t.Errorf("Cannot read the Bucket: %v", err)
		return
	}

	pending, failed := meta.GetExternalCreatePending(&b), meta.GetExternalCreateFailed(&b)
	if pending.IsZero() || pending.Before(since.Truncate(time.Second)) || failed.Before(pending) {
		t.Errorf("After an attempt made since %v, the annotations are %v", since, b.Annotations)
	}
	// An Update that changes nothing is still Crossplane's lock.
	accepted := env.Requests.Count(harness.Write, notEvent, func(r harness.Request) bool {
		return !harness.StatusWrite(r) && r.Time.After(since) && r.Code == http.StatusOK
	})
	if accepted < 2 {
		t.Errorf("An attempt made %d updates, want one for each annotation", accepted)
	}
}
