package dependent

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/gate"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/perkind"
)

type policy struct{ settings perkind.Settings[settings] }

func (p policy) Terms(kind schema.GroupKind, verb gate.Verb) (gate.Terms, bool) {
	s := p.settings.For(kind)
	return s.terms, verb == gate.Apply || s.skipUpdates
}

func (policy) Open(req *gate.Request) gate.Case {
	w := write{Request: req, digest: jsontree.Hash(req.Body)}
	switch req.Verb {
	case gate.Apply:
		return application{w}
	case gate.Update:
		// An update can rewrite managedFields, which the body leaves out.
		managedFields, err := json.Marshal(req.Object.GetManagedFields())
		if err != nil {
			return nil
		}
		w.digest = w.digest.Then(jsontree.HashBytes(managedFields))
		return repetition{w, req.Object.GetResourceVersion()}
	default:
		return repetition{w, jsontree.String(jsontree.Child(req.Body, "metadata"), "resourceVersion")}
	}
}

type write struct {
	*gate.Request
	digest jsontree.Digest
}

func (w write) MemoKey() ledger.MemoKey { return w.Route }

func (write) Outgoing(*gate.Snapshot) jsontree.Object { return nil }

func (w write) explained(verdict gate.Verdict, base *gate.Baseline) gate.Verdict {
	if !verdict.Skip {
		verdict.Paths = func() []string { return gate.AppliedPaths(base.Tree, w.Body) }
	}
	return verdict
}

// An application is a server-side apply.
type application struct{ write }

func (a application) Judge(base *gate.Baseline) gate.Verdict {
	return a.explained(a.JudgeApply(base, a.digest), base)
}

func (a application) Learn(_, answer *gate.Snapshot) gate.Lesson {
	return gate.Lesson{Memo: ledger.Memo{Intent: a.digest, Owned: a.Applier.Remember(a.Body, answer.Applied())}}
}

// A repetition is an update or a merge patch, which is skipped only once the
// server has shown that it changes nothing.
type repetition struct {
	write
	// lock is the resourceVersion that the request carries, if any.
	lock string
}

func (r repetition) Judge(base *gate.Baseline) gate.Verdict {
	if base.Memo.Intent == r.digest && base.Answered() {
		if base.RestIsAnswered() && base.StatusIsAnswered() {
			return gate.Verdict{Skip: true, Reason: gate.Remembered}
		}
		return gate.Verdict{Reason: gate.Misleading}
	}
	return r.explained(gate.Verdict{Reason: gate.Unproven}, base)
}

func (r repetition) Learn(stored, answer *gate.Snapshot) gate.Lesson {
	if answer.Version == r.lock || stored != nil && answer.Version == stored.Version {
		return gate.Lesson{Memo: ledger.Memo{Intent: r.digest}}
	}
	return gate.Lesson{}
}
