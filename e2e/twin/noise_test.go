//go:build cluster

package twin

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// noisyRefresh is short, because no late write waits longer than the refresh.
const noisyRefresh = time.Second

// A report is what a noisy controller has to say. Only its cause is news.
type report struct {
	cause     string
	requestID uint64
	address   int
	reversed  bool
	// restamps puts the present time in the conditions and in a detail.
	restamps bool
}

// now stands for the present time in a body, until the step is played.
const now = "NOW"

func (r report) body() string {
	synced := map[string]string{"type": "Synced", "status": "True", "reason": "Success", "message": ""}
	if r.cause != "" {
		synced["status"] = "False"
		synced["reason"] = "ReconcileError"
		synced["message"] = fmt.Sprintf("cannot reach 10.0.0.%d:443: %s, RequestID: %016X", r.address, r.cause, r.requestID)
	}
	conditions := []map[string]string{synced, {"type": "Ready", "status": "True", "reason": "Available", "message": ""}}
	if r.reversed {
		slices.Reverse(conditions)
	}
	stamp := "2020-01-01T00:00:00Z"
	if r.restamps {
		stamp = now
	}
	for _, c := range conditions {
		c["lastTransitionTime"] = stamp
	}
	status := map[string]any{"phase": "Running", "conditions": conditions, "details": map[string]string{"lastSync": stamp}}
	body, _ := json.Marshal(map[string]any{"status": status}) // Maps of strings cannot fail.
	return string(body)
}

func stampNow(body string) string {
	return strings.ReplaceAll(body, now, metav1.Now().UTC().Format(time.RFC3339))
}

// noisyRound has one controller that writes its whole status on each pass, among writes to the rest of the object.
func (g *generator) noisyRound() round {
	g.subject = &widgets
	// Applies and updates own fields apart, so a controller that mixed them would change owners with its noise.
	statusVerbs := pick(g, []verb{forcedApply}, []verb{update, update, mergePatch, mergeFrom, mergeFromWithLock})
	said := report{cause: "access denied", requestID: g.Uint64(), restamps: g.chance(50)}
	roams := g.chance(30)
	shuffles := g.chance(30)
	pass := func() step {
		oldCause := said.cause
		if g.chance(10) {
			said.cause = pick(g, "access denied", "bucket missing", "")
		}
		hasNewID := g.chance(85)
		if hasNewID {
			said.requestID = g.Uint64()
		}
		if roams {
			said.address = 11 + g.IntN(3)
		}
		said.reversed = shuffles && g.chance(50)
		w := write{
			verb:         pick(g, statusVerbs...),
			status:       true,
			body:         said.body(),
			manager:      "operator",
			base:         pick(g, fromCache, fromCache, fromCache, fromResponse),
			unstructured: g.chance(20),
			byHTTPClient: g.chance(10),
		}
		// MergeFrom leaves out a place that equals the cache, and one that equals the last response.
		// If a value is deferred there, the patch does not say which of the two the controller wants.
		if w.verb == mergeFrom || w.verb == mergeFromWithLock {
			namesConditions := hasNewID && said.cause != ""
			if !namesConditions {
				w.verb = mergePatch
			} else if said.cause == oldCause {
				w.base = fromCache
			}
		}
		return step{ownWrite, w}
	}

	r := round{subject: g.subject}
	for range stepsPerRound - 2 {
		var next step
		switch n := g.IntN(100); {
		case n < 8:
			next = step{foreignWrite, foreign(g.label())}
		case n < 12:
			body := fmt.Sprintf(`{"status":{"counter":%d}}`, 1+g.IntN(2))
			next = step{foreignWrite, foreign(write{verb: mergePatch, status: true, body: body, manager: "someone"})}
		case n < 22:
			w := write{verb: pick(g, update, mergePatch), manager: "operator", base: pick(g, fromCache, fromResponse)}
			next = step{ownWrite, g.withNewBody(w)}
		case n < 24:
			next = step{action: quiet}
		default:
			next = pass()
		}
		r.steps = append(r.steps, next)
	}
	r.steps = append(r.steps, pass(), step{action: quiet})
	return r
}

var noise = regexp.MustCompile(`RequestID: \w+|10\.0\.0\.\d+|\d{4}-\d\d-\d\dT[\d:]+Z`)

// withoutNoise is the model's own idea of what a report means. It shares no code with the library's.
func withoutNoise(obj *unstructured.Unstructured) *unstructured.Unstructured {
	if obj == nil {
		return nil
	}
	obj = obj.DeepCopy()
	status, _ := obj.Object["status"].(map[string]any)
	conditions, _ := status["conditions"].([]any)
	slices.SortFunc(conditions, func(a, b any) int {
		return strings.Compare(a.(map[string]any)["type"].(string), b.(map[string]any)["type"].(string))
	})
	for _, part := range append([]any{status["details"]}, conditions...) {
		fields, _ := part.(map[string]any)
		for name, value := range fields {
			fields[name] = noise.ReplaceAllString(fmt.Sprint(value), "noise")
		}
	}
	return obj
}

// awaitLateWrite waits until the twins hold the same, noise included. After a foreign
// change to status or a Conflict, nothing is owed until the controller writes status again.
func (p *pair) awaitLateWrite() error {
	difference := func() string { return diff(p.plain.stored(hub), p.wrapped.stored(hub)) }
	if difference() != "" && p.noiseOwed {
		p.lateWaits++
	}
	for deadline := time.Now().Add(harness.Timeout); p.noiseOwed && !p.wrapped.sawConflict.Load(); {
		d := difference()
		if d == "" {
			break
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the last write is not stored after %v (-unwrapped +wrapped):\n%s", harness.Timeout, d)
		}
		time.Sleep(50 * time.Millisecond)
	}
	return nil
}
