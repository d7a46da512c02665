package engine

import (
	"context"

	"github.com/statusquo/statusquo/internal/builtin"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/noise"
)

// A statusChange is what a write to status would do to a trusted copy.
type statusChange struct {
	// before and after are the parts that the write can change. They are nil if that cannot be worked out.
	before, after jsontree.Object
	// status returns the whole status after the write.
	status func() any
	// repeats is set if a skip would rest on the accepted request, and not on the copy alone.
	repeats bool
	// isConfirmed is set if that request's response shows that the copy hides nothing.
	isConfirmed bool
	// obstacle, unless it is empty, is a reason to send the write whatever it changes.
	obstacle Reason
}

func (c statusChange) isNoOp() bool { return jsontree.Equal(c.before, c.after) }

// values returns a digest of the values that the change brings.
func (c statusChange) values() (values jsontree.Digest) {
	for _, field := range fieldpath.Diff(c.before, c.after) {
		values = values.Then(jsontree.HashString(field.Path.String())).Then(jsontree.Hash(field.New))
	}
	return values
}

// judgeStatus is the second step for any write to the status subresource.
func (d *Decision) judgeStatus(ctx context.Context, source Source, stored *storedObject) proof {
	req := d.Request
	var change statusChange
	if req.Verb == Apply {
		change = req.changeByApply(stored)
	} else {
		change = req.changeByResult(stored)
	}
	if change.after == nil {
		return mustSend(change.obstacle)
	}

	verdict := d.addToRun(stored, change)
	isNoOp := change.isNoOp()
	switch {
	case !isNoOp && !verdict.Defer, d.meansAnotherOrder():
		return mustSend(Changed)
	case change.obstacle != "":
		return mustSend(change.obstacle)
	case req.mayLackSubresource(stored):
		return mustSend(Unproven)
	}

	skip := d.statusSkip(stored, change, isNoOp)
	switch {
	case skip == nil:
		return mustSend(Unproven)
	case isNoOp:
		return d.skipNoOp(stored, change, skip)
	case verdict.Learnt:
		return d.deferWrite(ctx, source, stored, change, proof{reason: Learnt, skip: skip})
	default:
		return d.deferWrite(ctx, source, stored, change, proof{reason: OnlyNoise, skip: skip})
	}
}

// skipNoOp also decides whether the writer's late write is still wanted.
func (d *Decision) skipNoOp(stored *storedObject, change statusChange, skip *ledger.Skip) proof {
	p := proof{reason: Unchanged, skip: skip, answer: stored.Object}
	if change.repeats && stored.differsFromAsked() {
		p.reason = Remembered
	}
	pending := d.ownLateWrite()
	if pending == nil {
		return p
	}
	late := requestOf(pending)
	// A second read in the same pass would have shown the values, had they not been deferred.
	followsSecondRead := pending.PassHasReadAgain.Load() && d.Request.isInSamePassAs(late)
	switch {
	case d.replaces(late) && !followsSecondRead:
		return p
	case !followsSecondRead && !d.leavesAlone(late):
		return mustSend(Changed) // It takes back only some of the values, so both writes go out.
	}
	skip.Status.KeepsLate = true
	p.answer = late.appliedTo(stored)
	return p
}

// statusSkip describes the skip for the ledger. It returns nil if a cache or a Go type may hide a change.
func (d *Decision) statusSkip(stored *storedObject, change statusChange, isNoOp bool) *ledger.Skip {
	req := d.Request
	skip := &ledger.Skip{Status: &ledger.SkippedStatus{Writer: req.writer()}}

	// A controller that sends two patches in each pass never finds the object as either left it. But
	// the server has taken these fields before, and whatever the copy still hides would only be late.
	mayOnlyBeLate := !isNoOp && stored.wasReturned() && stored.Accepted.Status != nil
	if !change.isConfirmed && !mayOnlyBeLate && !stored.isKnownToBeExact() {
		skip.Fingerprint = stored.checkedFingerprint()
		if skip.Fingerprint == nil {
			return nil
		}
	}
	if change.repeats {
		skip.Repeats = &stored.Accepted
	}
	// Without a resourceVersion, only the write itself could show that a watch has stalled.
	cameFromServer := stored.verbatim || change.isConfirmed || stored.wasReturned()
	skip.Status.IsCertain = cameFromServer && req.precondition() != ""
	return skip
}

// addToRun adds the write to its writer's run, and returns whether package noise lets it wait.
func (d *Decision) addToRun(stored *storedObject, change statusChange) noise.Verdict {
	req := d.Request
	verdict := d.write.Try(req.copyOf(stored), ledger.Try{
		Writer: req.writer(),
		Pass:   req.Pass,
		Rules:  d.rules,
		Stored: change.before,
		Wanted: change.after,
	})
	d.Noise = verdict.Noise
	d.News = verdict.News
	d.Before = change.before
	d.After = change.after
	if len(verdict.News) > 0 {
		d.Paths = func() (paths []string) {
			for _, path := range verdict.News {
				paths = append(paths, path.String())
			}
			return paths
		}
	}
	return verdict
}

// changeByResult applies an update or a patch to the copy.
func (r *Request) changeByResult(stored *storedObject) statusChange {
	result := r.resultOn(stored.snapshot)
	if result == nil {
		return statusChange{obstacle: PassedThrough}
	}
	change := statusChange{
		before:      stored.writablePart(stored.tree),
		after:       stored.writablePart(result),
		status:      func() any { return result["status"] },
		isConfirmed: stored.isAtAcceptedVersion() && stored.response() == stored.content(),
	}
	if !change.isConfirmed || !stored.differsFromAsked() {
		return change
	}
	isSameRequest := stored.Accepted.Status.Body == r.statusBody()
	if change.isNoOp() {
		// The server may have stored what was asked for, and only the Go type hides it.
		change.isConfirmed = isSameRequest || !stored.typed
		return change
	}
	// If the server pruned or defaulted a field last time, it would again. So the write
	// is compared with what was asked for then, and not with what that gave.
	asked, ok := r.lastAsked(stored)
	if !ok {
		return change
	}
	if lastResult, err := asked.ApplyTo(stored.tree, r.GVK); err == nil {
		change.before = stored.writablePart(lastResult)
		change.repeats = true
	}
	if change.isNoOp() && !isSameRequest {
		change.obstacle = Unproven // Another request gives the same only as far as the copy shows.
	}
	return change
}

// statusKey is the same for all updates of one sender, and for its patches of the same fields.
func (r *Request) statusKey() ledger.RequestKey {
	if r.Verb == Update {
		return r.keyFor(0)
	}
	fields := r.Patch.Fields
	metadata := jsontree.Child(fields, "metadata")
	checkedByServer := jsontree.Hash([]any{fields["apiVersion"], fields["kind"], metadata["name"], metadata["namespace"]})
	return r.keyFor(r.Patch.Shape().Then(checkedByServer))
}

func (r *Request) statusBody() jsontree.Digest { return jsontree.Hash(writable(r.Patch.Fields)) }

// writable returns the part of an object or a patch that a write to status can
// change. Built-in kinds take metadata that way too.
func writable(tree jsontree.Object) jsontree.Object {
	metadata := jsontree.Without(jsontree.Child(tree, "metadata"),
		"resourceVersion", "uid", "generation", "creationTimestamp", "selfLink", "managedFields")
	part := jsontree.Object{"metadata": metadata}
	if status, present := tree["status"]; present {
		part["status"] = status
	}
	return part
}

// writablePart returns the writable part of a tree that is made from s. The Go type of a
// built-in kind shows an unset time as null, and a patch leaves it out.
func (s *snapshot) writablePart(tree jsontree.Object) jsontree.Object {
	if !s.typed {
		return writable(tree)
	}
	return builtin.Portable(s.gvk, writable(tree)).(jsontree.Object)
}

// mayLackSubresource reports whether a write to status may be due a NotFound, because
// the kind has no such subresource. Some controllers then send the same as an update,
// with whatever else they have changed in the object.
func (r *Request) mayLackSubresource(stored *storedObject) bool {
	if stored.WroteStatus || stored.hasStatusWriter() {
		return false
	}
	if HasManagedFields(stored.Object) {
		return true
	}
	// Nothing shows it. The update would still be needless if the request changes nothing outside status.
	result := r.resultOn(stored.snapshot)
	return result == nil || !jsontree.Equal(restOf(result), restOf(stored.tree))
}

// StatusDiff returns the paths at which an update from stored to wanted is
// meaningful, heartbeats aside. It sees no earlier tries, so it uses all masks.
func StatusDiff(rules *noise.Rules, stored, wanted jsontree.Object) []string {
	return rules.MeaningfulPaths(writable(stored), writable(wanted))
}
