package gate

import (
	"slices"

	"github.com/statusquo/statusquo/internal/baseline"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/ownership"
)

// JudgeApply judges an apply whose intent has this digest.
func (r *Request) JudgeApply(base *Baseline, intent jsontree.Digest) Verdict {
	memo := base.Memo
	if base.Typed {
		memo.Owned = memo.OwnedTyped
	}
	switch {
	case memo.Intent != 0 && memo.Intent != intent:
		return Verdict{Reason: Changed}
	case memo.Intent == 0, memo.Owned == ledger.Ownership{}:
		return Verdict{Reason: Unproven}
	case base.LastAnswered != memo.ResourceVersion && !hasManagedFields(base.Object):
		// Another apply by this manager may have claimed fields that this one
		// would drop, and only managedFields could show that.
		return Verdict{Reason: Unproven}
	case !r.Applier.Holds(memo, base.applied()):
		return Verdict{Reason: Drifted}
	default:
		return Verdict{Skip: true, Reason: Remembered}
	}
}

// applied leaves managedFields out at the answer's own version. They are slow
// to decode, and no one can have changed them.
func (b *Baseline) applied() ownership.Object {
	if b.Answered() {
		return ownership.Object{Tree: b.Tree, Version: b.Version}
	}
	return b.Applied()
}

// AppliedPaths returns where intent holds other values than stored. What only
// stored has is left out, since that is mostly defaults.
func AppliedPaths(stored, intent jsontree.Object) []string {
	changes := fieldpath.Diff(jsontree.Without(stored, "apiVersion", "kind"), jsontree.Without(intent, "apiVersion", "kind"))
	return fieldpath.Strings(slices.DeleteFunc(changes, func(change fieldpath.Change) bool {
		return change.Op == fieldpath.Removed || change.Op == fieldpath.Added && jsontree.IsZero(change.New)
	}))
}

// inGoType returns an apply's unstructured answer as a typed cache will show
// it, or nil if such a copy must not stand in for the answer.
func (h *hearing) inGoType(answer *Snapshot) *Snapshot {
	like, err := h.gate.reader.Empty(baseline.Form{GVK: answer.gvk, Typed: true})
	if err != nil {
		return nil
	}
	obj, err := convert(answer.Object, like, answer.gvk)
	if err != nil {
		return nil
	}
	typed, err := snapshotOf(obj, answer.gvk)
	// A typed configuration has no place for unknown fields either. An
	// unstructured caller would lose them, and its next update would delete them.
	if err != nil || h.call.handBack == nil && lacksFields(typed.Tree, jsontree.Without(answer.Tree, "apiVersion", "kind")) {
		return nil
	}
	return typed
}
