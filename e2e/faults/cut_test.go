package faults

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// longFailure returns a message of about this many bytes, which ends in its cause.
func longFailure(size int) string {
	const line = "the step went well; "
	return strings.Repeat(line, size/len(line)) + "the disk is full"
}

func failedWith(message string) []appsv1.DeploymentCondition {
	return []appsv1.DeploymentCondition{{Type: "Ready", Status: "False", Reason: "Failed", Message: message}}
}

// codes returns the server's answer to each write so far.
func (r *rig) codes() (codes []int) {
	for _, req := range r.Requests.List(harness.Write) {
		codes = append(codes, req.Code)
	}
	return codes
}

func TestALongMessageIsStoredWholeIfTheServerTakesIt(t *testing.T) {
	eachCase(t, map[string]int{"40KB": 40_000, "500KB": 500_000}, setup{}, func(r *rig, size int) {
		job := r.createTask(synced)
		job.Status.Conditions = failedWith(longFailure(size))
		r.must(r.c.Status().Update(r.ctx, job))
		if got := r.storedTask().Status.Conditions[0].Message; got != longFailure(size) {
			r.t.Errorf("The server stores %d bytes, want all %d", len(got), len(longFailure(size)))
		}
	})
}

// expectCut checks that the server refused the whole message with this code. Unwrapped that is
// the end. The library must have sent a shorter one in the same call.
func (r *rig) expectCut(code int, err error, stored string) {
	r.t.Helper()
	want := []int{code, http.StatusOK}
	if r.way == unwrapped {
		want = want[:1]
	}
	if got := r.codes(); !slices.Equal(got, want) {
		r.t.Fatalf("The server answered %v, want %v; the error is %.200v", got, want, err)
	}
	if r.way != unwrapped {
		r.must(err)
		if !strings.HasPrefix(stored, "the step went well") {
			r.t.Errorf("The server stores %.80q, want the start of the message", stored)
		}
	}
}

func TestAMessageIsCutAfterTheSchemaRefusesItsLength(t *testing.T) {
	eachCase(t, statusVerbs, setup{}, func(r *rig, verb statusVerb) {
		err := verb(r.ctx, r.c, r.read(), failing(longFailure(40_000)))
		r.expectCut(http.StatusUnprocessableEntity, err, messageOf(r.stored()))
	})
}

func TestAMessageIsCutAfterTheServerRefusesItsSize(t *testing.T) {
	type refusal struct{ size, code int }
	cases := map[string]refusal{
		"ByEtcd":         {size: 1_800_000, code: http.StatusInternalServerError},
		"ByEtcdsClient":  {size: 2_500_000, code: http.StatusInternalServerError},
		"ByTheAPIServer": {size: 3_300_000, code: http.StatusRequestEntityTooLarge},
	}
	eachCase(t, cases, setup{ways: []way{wrap, wrapConfig}}, func(r *rig, tc refusal) {
		job := r.createTask(synced)
		job.Status.Conditions = failedWith(longFailure(tc.size))
		err := r.c.Status().Update(r.ctx, job)
		r.expectCut(tc.code, err, r.storedTask().Status.Conditions[0].Message)
	})
}

func TestAMessageIsNotCutAfterAnotherRefusal(t *testing.T) {
	send := func(r *rig, attempts int64) error {
		job := r.createTask(synced)
		job.Status = taskStatus{Conditions: failedWith(longFailure(40_000)), Attempts: attempts}
		return r.c.Status().Update(r.ctx, job)
	}
	t.Parallel()
	t.Run("AnotherInvalidField", func(t *testing.T) {
		each(t, setup{}, func(r *rig) {
			if err := send(r, -1); err == nil || r.writes() != 1 {
				r.t.Errorf("Got the error %v after %d requests, want the refusal of the first", err, r.writes())
			}
		})
	})
	t.Run("AnotherInternalError", func(t *testing.T) {
		prepare := func(r *rig) {
			r.beneath = onWrite(1, refuse(http.StatusInternalServerError, "etcdserver: leader changed"))
		}
		each(t, setup{prepare: prepare}, func(r *rig) {
			if err := send(r, 1); err == nil || r.writes() != 0 {
				r.t.Errorf("Got the error %v after %d more requests, want the refusal of the first", err, r.writes())
			}
		})
	})
}
