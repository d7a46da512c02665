package engine

import (
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/normalize"
)

func newStatusJudge(req *Request, options *StatusOptions) statusJudge {
	write := &statusWrite{req: req, options: options}
	if req.Verb == Apply {
		return statusApplyJudge{write}
	}
	return &statusUpdateJudge{statusWrite: write}
}

// A statusWrite is what the judges of status have in common.
type statusWrite struct {
	req     *Request
	options *StatusOptions

	// Comparing, rewriting and remembering need the same things, so these are kept.
	normalizedBody *normalize.Normalized
	// heartbeats has the places at which the write has a new heartbeat. It is
	// empty unless the write was compared with a stored object.
	heartbeats []jsontree.Digest
}

// writable returns the part of an object or a patch that a write to status can
// change. Built-in kinds take metadata that way too.
func writable(tree jsontree.Object) jsontree.Object {
	stripped := jsontree.Strip(tree, "resourceVersion", "uid", "generation", "creationTimestamp", "selfLink", "managedFields")
	part := jsontree.Object{"metadata": stripped["metadata"]}
	if status, present := tree["status"]; present {
		part["status"] = status
	}
	return part
}

// body returns the part of the request that counts, less its noise.
func (w *statusWrite) body() normalize.Normalized {
	if w.normalizedBody == nil {
		normalized := w.options.Rules.Normalize(writable(w.req.body))
		w.normalizedBody = &normalized
	}
	return *w.normalizedBody
}

// rewrite takes transition times over from stored only if the request carries its
// resourceVersion. Any other request may land on a version that is not known here.
func (w *statusWrite) rewrite(stored *storedObject) jsontree.Object {
	var tree jsontree.Object
	var keep normalize.Keep
	if stored != nil {
		tree, keep.TransitionTimes = stored.tree, w.req.precondition() != ""
	}
	if body, changed := w.options.Rules.ForStorage(w.req.body, tree, keep); changed {
		return body
	}
	return nil
}

// deferring returns the result for a write that is skipped although it has these changes.
func (w *statusWrite) deferring(reason Reason, changes []fieldpath.Change) comparison {
	return comparison{skip: true, reason: reason, write: ledger.SkippedWrite{Deferred: pathDigests(changes), Heartbeats: w.heartbeats}}
}

func pathDigests(changes []fieldpath.Change) []jsontree.Digest {
	digests := make([]jsontree.Digest, len(changes))
	for i, change := range changes {
		for _, step := range change.Path {
			digests[i] = digests[i].Then(jsontree.HashString(step.Name))
		}
	}
	return digests
}

// restartClocks tells the ledger which deferred values and heartbeats have now been sent.
func (w *statusWrite) restartClocks(entry *ledger.Response, stored *storedObject, changes func() []fieldpath.Change) {
	entry.Heartbeats, entry.HeartbeatInterval = w.heartbeats, w.options.HeartbeatInterval
	if stored != nil && stored.HasDeferred {
		entry.Written = pathDigests(changes())
	}
}

// StatusDiff returns the paths at which an update from stored to wanted is
// meaningful, heartbeats aside. It has no tries to learn from, so it uses all masks.
func StatusDiff(writerRules *normalize.Rules, stored, wanted jsontree.Object) []string {
	rules := *writerRules
	rules.CertainOnly = false
	stored = writable(stored)
	wanted, _ = rules.ForStorage(writable(wanted), stored, normalize.Keep{Messages: true})
	return fieldpath.Strings(fieldpath.Diff(rules.Normalize(stored).Tree, rules.Normalize(wanted).Tree))
}
