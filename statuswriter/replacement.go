package statuswriter

import (
	"bytes"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/gate"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/normalize"
)

// A replacement is an update or a merge patch. Its result can be worked out
// from the baseline, but for what the server prunes or defaults.
type replacement struct{ *write }

// MemoKey tells merge patches of different fields apart, so that a busy field
// does not put off the refresh of a quiet one.
func (r replacement) MemoKey() ledger.MemoKey {
	shape := jsontree.Digest(r.Verb)
	if r.Verb == gate.MergePatch {
		for name := range jsontree.Child(r.intent, "status") {
			shape += jsontree.HashString(name)
		}
	}
	return ledger.MemoKey{Shape: shape}
}

func (r replacement) result(intent, stored jsontree.Object) jsontree.Object {
	if r.Verb == gate.MergePatch {
		return jsontree.Merge(stored, intent)
	}
	return intent
}

func (r replacement) Judge(base *gate.Baseline) gate.Verdict {
	stored := writable(base.Tree)
	visible := func() bool { return !base.Typed || r.showsInType(base, stored) }
	if jsontree.Equal(r.result(r.intent, stored), stored) {
		switch {
		case visible(), r.repeatsLastWrite(base, stored):
			return gate.Verdict{Skip: true, Reason: gate.Unchanged, Confirmed: base.Answered() && base.StatusIsAnswered()}
		default:
			return gate.Verdict{Reason: gate.Unproven}
		}
	}

	before, after := r.rules.Normalize(stored), r.essenceAfter(base, stored)
	verdict := gate.Verdict{Skip: true, Defers: true}
	switch same := jsontree.Equal(before.Tree, after.Tree); {
	case same && visible():
		verdict.Reason = gate.OnlyNoise
	case r.repeatsLastWrite(base, stored):
		verdict.Reason = gate.Remembered
	case same:
		return gate.Verdict{Reason: gate.Unproven}
	default:
		return gate.Verdict{Reason: gate.Changed, Paths: func() []string {
			return fieldpath.Strings(fieldpath.Diff(before.Tree, after.Tree))
		}}
	}
	if before.Heartbeats != after.Heartbeats && r.heartbeatIsDue(base) {
		return gate.Verdict{Reason: gate.Heartbeat}
	}
	return verdict
}

// essenceAfter returns the essence of what the write would leave in place of stored.
func (r replacement) essenceAfter(base *gate.Baseline, stored jsontree.Object) normalize.Normalized {
	outgoing := r.intent
	if body := r.Outgoing(base.Snapshot); body != nil {
		outgoing = writable(body)
	} else if r.Verb == gate.Update {
		return r.intentEssence()
	}
	return r.rules.Normalize(r.result(outgoing, stored))
}

// repeatsLastWrite reports whether the same was sent last time, and the object
// is as that write left it. Whatever the server pruned or defaulted then, it
// would again.
func (r replacement) repeatsLastWrite(base *gate.Baseline, stored jsontree.Object) bool {
	if !base.Answered() || base.Memo.Intent != r.intentDigest() || !base.StatusIsAnswered() {
		return false
	}
	return jsontree.Equal(r.result(r.intent, stored)["metadata"], stored["metadata"]) || base.RestIsAnswered()
}

// showsInType reports whether a typed baseline shows all that the write would
// change. A Go type decodes absent and zero alike, and drops unknown fields.
func (r replacement) showsInType(base *gate.Baseline, stored jsontree.Object) bool {
	if r.Verb == gate.MergePatch {
		return !setsZero(jsontree.Child(r.intent, "status"), jsontree.Child(stored, "status"))
	}
	status, hasStatus := r.intent["status"].(jsontree.Object)
	if base.Memo.Intent != 0 && !jsontree.IsZero(stored["status"]) {
		return true // An earlier update has stored the type's zeroes.
	}
	var owned []byte
	for _, entry := range base.Object.GetManagedFields() {
		if entry.Subresource == "status" && entry.FieldsV1 != nil {
			fields, _ := entry.FieldsV1.MarshalJSON()
			owned = append(owned, fields...)
		}
	}
	switch {
	case !hasStatus:
		// The type leaves out a status of zeroes, but someone may have stored one.
		return owned == nil || stored["status"] != nil
	case owned == nil:
		// A status of nothing but zeroes may never have been written.
		return !jsontree.IsZero(stored["status"])
	default:
		return zeroesAreOwned(status, owned)
	}
}

// zeroesAreOwned reports whether each zero value in status has been written by
// someone. One that has not may be a field that an upgrade has just added.
func zeroesAreOwned(status jsontree.Object, owned []byte) bool {
	for name, value := range status {
		if child, isObject := value.(jsontree.Object); isObject {
			if !zeroesAreOwned(child, owned) {
				return false
			}
		} else if value != nil && jsontree.IsZero(value) && !bytes.Contains(owned, []byte(`"f:`+name+`"`)) {
			return false
		}
	}
	return true
}

// setsZero reports whether patch removes or zeroes a field that looks so already.
func setsZero(patch, stored jsontree.Object) bool {
	for name, value := range patch {
		if child, isObject := value.(jsontree.Object); isObject && len(child) > 0 {
			if setsZero(child, jsontree.Child(stored, name)) {
				return true
			}
		} else if jsontree.IsZero(value) && jsontree.IsZero(stored[name]) {
			return true
		}
	}
	return false
}

func (r replacement) Learn(stored, answer *gate.Snapshot) gate.Lesson {
	return r.lesson(r.intentDigest(), stored, answer)
}
