package statuswriter

import (
	"slices"

	"github.com/statusquo/statusquo/internal/gate"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// An application is a server-side apply. It also claims and drops ownership, so
// it is judged by the answer to the last one, and not by its values.
type application struct{ *write }

func (a application) MemoKey() ledger.MemoKey { return a.Route }

// digest covers what the server checks, as well as what it stores.
func (a application) digest() jsontree.Digest {
	return a.intentDigest().Then(jsontree.Hash([]any{a.Body["apiVersion"], a.Body["kind"], jsontree.Child(a.Body, "metadata")["managedFields"]}))
}

func (a application) Judge(base *gate.Baseline) gate.Verdict {
	if verdict := a.JudgeApply(base, a.digest()); !verdict.Skip {
		verdict.Paths = func() []string {
			return gate.AppliedPaths(a.rules.Normalize(writable(base.Tree)).Tree, a.intentEssence().Tree)
		}
		return verdict
	}
	if holds(base.Tree["status"], a.intent["status"]) {
		// The stored status may have more than the intent because the intent has
		// dropped something ignored. Only a refresh removes that.
		return gate.Verdict{Skip: true, Reason: gate.Unchanged, Confirmed: base.Answered() && len(a.rules.Ignored) == 0}
	}
	if a.intentEssence().Heartbeats != base.Memo.Heartbeats && a.heartbeatIsDue(base) {
		return gate.Verdict{Reason: gate.Heartbeat}
	}
	return gate.Verdict{Skip: true, Reason: gate.OnlyNoise, Defers: true}
}

// holds reports whether stored has all of intent, to the letter. It may have
// more, from other managers.
func holds(stored, intent any) bool {
	switch intent := intent.(type) {
	case jsontree.Object:
		stored, isObject := stored.(jsontree.Object)
		for name, value := range intent {
			if !holds(stored[name], value) {
				return false
			}
		}
		return isObject
	case []any:
		rest, _ := stored.([]any)
		for _, element := range intent {
			i := slices.IndexFunc(rest, func(candidate any) bool { return holds(candidate, element) })
			if i < 0 {
				return false
			}
			rest = rest[i+1:]
		}
		return true
	default:
		return jsontree.Equal(stored, intent)
	}
}

func (a application) Learn(stored, answer *gate.Snapshot) gate.Lesson {
	lesson := a.lesson(a.digest(), stored, answer)
	lesson.Memo.Owned = a.Applier.Remember(a.intent, answer.Applied())
	return lesson
}
