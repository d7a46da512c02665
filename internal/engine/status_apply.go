package engine

import (
	"slices"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// A statusApplyJudge judges a server-side apply of status as an [applyJudge] does
// one of the main resource, but with the noise taken out.
type statusApplyJudge struct{ *statusWrite }

func (j statusApplyJudge) key(*snapshot) ledger.RequestKey { return j.req.senderKey() }

func (j statusApplyJudge) result() jsontree.Object { return j.req.body }

// intent covers what the server checks, as well as what it stores.
func (j statusApplyJudge) intent() jsontree.Digest {
	body := j.req.body
	return jsontree.Hash([]any{j.body().Tree, body["apiVersion"], body["kind"], jsontree.Child(body, "metadata")["managedFields"]})
}

func (j statusApplyJudge) compare(stored *storedObject) comparison {
	rules := &j.options.Rules
	if heartbeats := j.body().Heartbeats; len(heartbeats) > 0 {
		j.heartbeats = heartbeats.NewSince(rules.Normalize(writable(stored.tree)).Heartbeats)
	}
	if reason := compareApply(j.req, stored, j.intent()); reason != Remembered {
		return comparison{reason: reason, paths: func() []string {
			return fieldpath.Strings(changesBy(j.body().Tree, rules.Normalize(writable(stored.tree)).Tree))
		}}
	}
	if contains(stored.tree["status"], j.req.body["status"]) {
		// The stored status may have more than the request because the request has
		// dropped something ignored. Only a refresh removes that.
		confirmed := stored.isAtLastWrite() && len(rules.Ignored) == 0
		return comparison{skip: true, reason: Unchanged, write: ledger.SkippedWrite{Confirmed: confirmed}}
	}
	return j.deferring(OnlyNoise, j.changes(stored))
}

func (j statusApplyJudge) changes(stored *storedObject) []fieldpath.Change {
	return changesBy(writable(j.req.body), writable(stored.tree))
}

// contains reports whether stored has all of intent, to the letter. It may have
// more, from other managers.
func contains(stored, intent any) bool {
	switch intent := intent.(type) {
	case jsontree.Object:
		stored, isObject := stored.(jsontree.Object)
		for name, value := range intent {
			if !contains(stored[name], value) {
				return false
			}
		}
		return isObject
	case []any:
		rest, _ := stored.([]any)
		for _, element := range intent {
			i := slices.IndexFunc(rest, func(candidate any) bool { return contains(candidate, element) })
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

func (j statusApplyJudge) remember(entry *ledger.Response, stored *storedObject, response *response) {
	rememberApply(j.req, entry, j.intent(), response)
	j.restartClocks(entry, stored, func() []fieldpath.Change { return j.changes(stored) })
}
