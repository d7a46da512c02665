package gate

import (
	"slices"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// JudgeApply judges an apply whose intent has this digest.
func (r *Request) JudgeApply(base *Baseline, intent jsontree.Digest) Verdict {
	switch {
	case base.Memo.Intent == 0:
		return Verdict{Reason: Unproven}
	case base.Memo.Intent != intent:
		return Verdict{Reason: Changed}
	case !r.Applier.Holds(base.Memo, base.Applied()):
		return Verdict{Reason: Drifted}
	default:
		return Verdict{Skip: true, Reason: Remembered}
	}
}

// AppliedPaths returns where intent holds other values than stored. What only
// stored has is left out, since that is mostly defaults.
func AppliedPaths(stored, intent jsontree.Object) []string {
	changes := fieldpath.Diff(jsontree.Without(stored, "apiVersion", "kind"), jsontree.Without(intent, "apiVersion", "kind"))
	return fieldpath.Strings(slices.DeleteFunc(changes, func(change fieldpath.Change) bool {
		return change.Op == fieldpath.Removed || change.Op == fieldpath.Added && jsontree.IsZero(change.New)
	}))
}
