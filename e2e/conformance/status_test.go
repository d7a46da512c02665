package conformance_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/statuswriter"
)

const shortHeartbeat = 100 * time.Millisecond

// updateStatus is a pass that reads obj, changes it and updates its status.
func updateStatus[T client.Object](r *run, obj T, change func(T)) {
	r.t.Helper()
	r.read(obj)
	change(obj)
	r.succeeded("update status", obj, r.client.Status().Update(r.ctx, obj))
}

func ready(status metav1.ConditionStatus, reason string, at int) []metav1.Condition {
	return []metav1.Condition{{Type: "Ready", Status: status, Reason: reason, LastTransitionTime: minute(at)}}
}

// deferredText writes text that differs from the stored one only in noise, and
// then makes a second write from the same object.
func deferredText(reason string, second func(w *harness.Widget)) scenario {
	return scenario{
		reason: reason, subject: widgets, noisy: true,
		steps: func(r *run) {
			updateStatus(r, &harness.Widget{}, func(w *harness.Widget) { w.Status.LastError = failure("denied", 1) })
			w := &harness.Widget{}
			updateStatus(r, w, func(w *harness.Widget) { w.Status.LastError = failure("denied", 2) })
			second(w)
			r.must(r.client.Status().Update(r.ctx, w))
			r.note("stored the newest text", stored(r, &harness.Widget{}).Status.LastError == failure("denied", 2))
		},
	}
}

// statusScenarios are about writes that must be neither held back nor rewritten.
var statusScenarios = map[string]scenario{
	"DeferredTextThatStays": deferredText("Text that stays for a second try is sent.", func(*harness.Widget) {}),
	"DeferredTextBeforeAChange": deferredText("The caller keeps its own text, so its next real write stores it.",
		func(w *harness.Widget) { w.Status.Counter++ }),
	"TwoHeartbeats": {
		reason:  "Each member's heartbeat is stored, although one follows the other at once.",
		subject: gadgets, options: []statusquo.Option{statusquo.WithStatus(statuswriter.HeartbeatInterval(shortHeartbeat))},
		steps: func(r *run) {
			updateStatus(r, &gadget{}, func(g *gadget) {
				g.Status.Members = []member{{Name: "a", LastHeartbeatTime: minute(0)}, {Name: "b", LastHeartbeatTime: minute(0)}}
			})
			for round := 1; round <= 4; round++ {
				time.Sleep(2 * shortHeartbeat)
				for i := range 2 {
					updateStatus(r, &gadget{}, func(g *gadget) { g.Status.Members[i].LastHeartbeatTime = minute(round) })
				}
			}
		},
	},
	"ZeroInAListElement": {
		reason:  "A Go type shows ready: false whether or not the server stores it, so the write is sent once.",
		subject: gadgets,
		steps: func(r *run) {
			r.foreignWrite(fields{"status": fields{"members": []fields{{"name": "a"}}}})
			r.settles(func() { updateStatus(r, &gadget{}, func(*gadget) {}) })
		},
	},
	"LongReport": {
		reason:  "A message that does not quote the one before it is stored whole.",
		subject: gadgets,
		steps: func(r *run) {
			report := func() {
				updateStatus(r, &gadget{}, func(g *gadget) { g.Status.Message = `{"nodes":"` + strings.Repeat("up ", 3500) + `"}` })
				updateStatus(r, &gadget{}, func(g *gadget) { g.Status.Message = `{"disks":"` + strings.Repeat("full ", 8400) + `"}` })
			}
			report()
			r.ctx = statuswriter.Force(r.ctx)
			report()
		},
	},
	"TwoByteCharacters": {
		reason:  "The limit of a condition's message counts characters, not bytes.",
		subject: widgets,
		steps: func(r *run) {
			updateStatus(r, &harness.Widget{}, func(w *harness.Widget) {
				w.Status.Conditions = ready(metav1.ConditionFalse, "Failed", 0)
				w.Status.Conditions[0].Message = strings.Repeat("é", 20_000)
			})
		},
	},
	"Forced": {
		reason:  "A forced write goes out as it is, with its noise, its times and all of a long message.",
		subject: gadgets,
		steps: func(r *run) {
			r.ctx = statuswriter.Force(r.ctx)
			for try := range 3 {
				updateStatus(r, &gadget{}, func(g *gadget) {
					g.Status.Conditions = ready(metav1.ConditionFalse, "Failed", try)
					g.Status.Conditions[0].Message = failure(strings.Repeat("long ", 8000), try)
				})
				r.rewrite(spec)
			}
			r.note("writes", r.env.Requests.Count(harness.Write))
		},
	},
	"TransitionTimeAsATimer": {
		reason:  "A new reason brings its own transition time, from which the controller may count.",
		subject: widgets,
		steps: func(r *run) {
			for at, reason := range []string{"Draining", "Waiting", "Deleting"} {
				updateStatus(r, &harness.Widget{}, func(w *harness.Widget) { w.Status.Conditions = ready(metav1.ConditionFalse, reason, at) })
			}
		},
	},
	"FlapBehindALaggingCache": {
		reason:  "True, False and True again ends with the newest transition time, although the cache shows the first.",
		subject: widgets,
		steps: func(r *run) {
			at := 0
			next := func(status metav1.ConditionStatus) []metav1.Condition { at++; return ready(status, "Probed", at) }
			updateStatus(r, &harness.Widget{}, func(w *harness.Widget) { w.Status.Conditions = next(metav1.ConditionTrue) })
			for _, send := range []func(before, after *harness.Widget) error{
				func(_, after *harness.Widget) error { return r.client.Status().Update(r.ctx, after) },
				func(before, after *harness.Widget) error {
					return r.client.Status().Patch(r.ctx, after, client.MergeFrom(before))
				},
			} {
				w := r.read(&harness.Widget{}).(*harness.Widget)
				r.lagging(func() {
					for _, status := range []metav1.ConditionStatus{metav1.ConditionFalse, metav1.ConditionTrue} {
						before := w.DeepCopy()
						w.Status.Conditions = next(status)
						r.succeeded(string(status), w, send(before, w))
					}
				})
			}
		},
	},
	"FlapByAnotherWriter": {
		reason:  "A patch without a resourceVersion keeps its own transition time: the cached one may be outdated.",
		subject: widgets,
		steps: func(r *run) {
			updateStatus(r, &harness.Widget{}, func(w *harness.Widget) { w.Status.Conditions = ready(metav1.ConditionTrue, "Probed", 1) })
			w := r.read(&harness.Widget{}).(*harness.Widget)
			r.lagging(func() {
				r.foreignWrite(fields{"status": fields{"conditions": ready(metav1.ConditionFalse, "Probed", 2)}})
				before := w.DeepCopy()
				w.Status.Conditions, w.Status.Phase = ready(metav1.ConditionTrue, "Probed", 3), "Running"
				r.succeeded("patch", w, r.client.Status().Patch(r.ctx, w, client.MergeFrom(before)))
			})
		},
	},
}

func TestStatusIsNeitherHeldBackNorRewritten(t *testing.T) {
	check(t, statusScenarios, typedCached, typedUncached, dynamicInformer)
}
