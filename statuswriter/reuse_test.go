package statuswriter

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/statusquo/statusquo/internal/gate"
	"github.com/statusquo/statusquo/internal/jsontree"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomObject(random *rand.Rand) jsontree.Object {
	const early, late = "2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z"
	message := func() string {
		return pick(random, "at 0xc000123456", "at 0xc000abcdef", "retrying: denied", "retrying: retrying: denied")
	}
	status := jsontree.Object{"lastError": message(), "lastHeartbeatTime": pick(random, early, late), "conditions": []any{
		jsontree.Object{"type": "Ready", "status": pick(random, "True", "False"), "message": message(), "lastTransitionTime": pick(random, early, late)},
	}}
	delete(status, pick(random, "", "lastError", "lastHeartbeatTime", "conditions"))
	return jsontree.Object{"metadata": jsontree.Object{"name": "n", "resourceVersion": "1"}, "spec": jsontree.Object{"message": message()}, "status": status}
}

// A write keeps what it has worked out while judging. Here each step is taken afresh beside it.
func TestKeptResultsAreThoseOfFreshWork(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		option := pick(random, Option{}, StoreMasked(), CompareExactly(), KeepTransitionTimes(), IgnorePaths("status.lastError"))
		request := &gate.Request{Verb: pick(random, gate.Update, gate.MergePatch), Body: randomObject(random)}
		r := replacement{&write{Request: request, settings: resolve([]Option{option}).For(request.GVK.GroupKind()), intent: writable(request.Body)}}
		base := &gate.Baseline{Snapshot: &gate.Snapshot{Tree: randomObject(random)}}
		rules, stored := r.rules, writable(base.Tree)

		outgoing, _ := rules.ForStorage(r.intent, stored)
		if got, want := r.essenceAfter(base, stored), rules.Normalize(r.result(outgoing, stored)); !reflect.DeepEqual(got, want) {
			t.Fatalf("%v over %v is judged as %v, want %v", request.Body, stored, got, want)
		}

		// After the verdict, the gate may doubt the baseline, or insist on the write.
		landsOn := pick(random, base.Snapshot, nil)
		request.Insisted = pick(random, false, true)
		rules.KeepRepeats = request.Insisted
		want, changed := rules.ForStorage(request.Body, treeOf(landsOn))
		if got := r.Outgoing(landsOn); (got != nil) != changed || changed && !jsontree.Equal(got, want) {
			t.Fatalf("%v over %v is sent as %v, want %v", request.Body, treeOf(landsOn), got, want)
		}
		if r.intentDigest() != jsontree.Hash(rules.Normalize(r.intent).Tree) {
			t.Fatalf("The digest of %v is not that of its essence", request.Body)
		}
	}
}
