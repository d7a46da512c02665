package engine_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/patch"
)

// withConditions returns a Widget whose conditions were applied by "us". noise varies their messages and times.
func withConditions(version string, count, noise int) *unstructured.Unstructured {
	conditions, fields := make([]any, count), make([]string, count)
	for i := range conditions {
		name := fmt.Sprintf("Type%05d", i)
		conditions[i] = jsontree.Object{
			"type": name, "status": "False", "reason": "Failed", "message": fmt.Sprintf("bad pointer 0xc00012345%d", noise), "observedGeneration": int64(0),
			"lastTransitionTime": fmt.Sprintf("2026-01-01T00:00:0%dZ", noise),
		}
		fields[i] = fmt.Sprintf(`"k:{\"type\":\"%s\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}`, name)
	}
	u := stripped(version, "")
	u.Object["status"] = jsontree.Object{"conditions": conditions}
	return owning(u, "us", "Apply", "status", `{"f:status":{"f:conditions":{`+strings.Join(fields, ",")+`}}}`)
}

func patchFrom(patchType types.PatchType, body any) engine.Request {
	req := request(engine.Patch)
	if req.Patch = must(patch.Parse(patchType, must(json.Marshal(body)))); patchType == types.ApplyPatchType {
		req.Verb, req.FieldManager = engine.Apply, "us"
	}
	return status(req)
}

// BenchmarkListGrowth reports how many times as long a decision takes for 10,000
// conditions as for 1,000. The two sizes take turns.
func BenchmarkListGrowth(b *testing.B) {
	onlyStatus := func(u *unstructured.Unstructured) any { return jsontree.Object{"status": u.Object["status"]} }
	for _, tc := range []struct {
		name  string
		write func(size int) engine.Request
		want  engine.Outcome
	}{
		{"unchanged", func(size int) engine.Request { return status(update(withConditions("2", size, 1))) }, engine.Skipped},
		{"noise", func(size int) engine.Request { return status(update(withConditions("2", size, 2))) }, engine.Skipped},
		{"changed", func(size int) engine.Request {
			u := withConditions("2", size, 2)
			jsontree.Child(u.Object, "status")["phase"] = "New"
			return status(update(u))
		}, engine.Sent},
		{"merge-patch", func(size int) engine.Request {
			return patchFrom(types.MergePatchType, onlyStatus(withConditions("", size, 2)))
		}, engine.Skipped},
		{"json-patch", func(size int) engine.Request {
			return patchFrom(types.JSONPatchType, []any{jsontree.Object{"op": "add", "path": "/status", "value": withConditions("", size, 2).Object["status"]}})
		}, engine.Skipped},
		{"apply", func(size int) engine.Request {
			return patchFrom(types.ApplyPatchType, onlyStatus(withConditions("", size, 2)))
		}, engine.Skipped},
	} {
		b.Run(tc.name, func(b *testing.B) {
			timer := func(size int) func() float64 {
				e, write, cached := newEngine(testCase{}), tc.write(size), withConditions("2", size, 1)
				source := watching(cached)
				first := write
				if first.Forced = true; write.Verb == engine.Apply {
					e.Decide(b.Context(), &first, source).Record(engine.Response{Object: withConditions("1", size, 1)})
				}
				return func() float64 {
					e := e
					if tc.want == engine.Sent {
						e = newEngine(testCase{})
					}
					req := write
					runtime.GC()
					start := time.Now()
					d := e.Decide(b.Context(), &req, source)
					if d.Record(engine.Response{Object: cached}); d.Outcome != tc.want {
						b.Fatalf("The write was %s because %s", d.Outcome, d.Reason)
					}
					return float64(time.Since(start))
				}
			}
			small, large := timer(1000), timer(10000)
			var times, ratios []float64
			for b.Loop() {
				times = append(times, small())
				ratios = append(ratios, large()/times[len(times)-1])
			}
			slices.Sort(times)
			slices.Sort(ratios)
			b.ReportMetric(times[len(times)/2], "ns/op")
			b.ReportMetric(ratios[len(ratios)/2], "10k/1k")
		})
	}
}

func TestAnOwnedObjectTakesUnderTwoKilobytes(t *testing.T) {
	const objects = 2000
	heap := func() int {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	e := newEngine(testCase{})
	stored := owning(at("1", "spec: {size: 1}"), "us", "Apply", "", `{"f:spec":{"f:size":{}}}`)
	source := watching(stored)
	writes := []engine.Request{apply("us", "spec: {size: 1}"), update(at("1", "spec: {size: 1}")), merge("")}
	response := engine.Response{Object: stored, AsTyped: func() engine.Object { return typed(stored) }}
	start := heap()
	for i := range objects {
		for _, want := range []engine.Outcome{engine.Sent, engine.Skipped} {
			for _, write := range writes {
				write.Key.Name = fmt.Sprint("an-owned-object-", i)
				d := e.Decide(t.Context(), &write, source)
				if d.Record(response); d.Outcome != want {
					t.Fatalf("A write was %s because %s", d.Outcome, d.Reason)
				}
			}
		}
	}
	each := (heap() - start) / objects
	if t.Logf("%d bytes for an object with three proofs", each); each > 2000 {
		t.Error("Want at most 2,000")
	}
	runtime.KeepAlive(e)
}
