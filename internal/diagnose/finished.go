package diagnose

import (
	"fmt"
	"slices"

	"github.com/statusquo/statusquo/internal/ledger"
)

// finishedObjects is what a Tracker keeps of the objects that get no more versions.
type finishedObjects struct {
	// otherChanged counts those that changed without churning. They are forgotten.
	otherChanged int
	// alike holds one set of findings for all objects that say the same, and size is what these take.
	alike map[string]*sharedFindings
	size  int
}

// sharedFindings are those of the busiest of some objects, which had so many changes.
type sharedFindings struct {
	findings []Finding
	changes  int
}

// Finish says that an object gets no more versions. t keeps only its diagnosis, by
// [ChurnsAfter], and nothing but a count if it does not churn.
func (t *Tracker) Finish(key ledger.Key) {
	t.mu.Lock()
	defer t.mu.Unlock()
	o := t.objects[key]
	if o == nil || o.finished != nil {
		return
	}
	findings := o.findings(ChurnsAfter)
	churns := len(findings) > 0 || o.isUnexplained(ChurnsAfter)
	t.unfollow(o)
	if churns {
		o.finished = t.finished.share(o, findings, t.budget/2)
		return
	}
	if o.changes > 0 {
		t.finished.otherChanged++
	}
	delete(t.objects, key)
}

// share returns where o's findings are kept. Once these take budget bytes, new ones are dropped.
func (f *finishedObjects) share(o *object, findings []Finding, budget int) *sharedFindings {
	const findingSize = 1024
	var causes []string
	for _, finding := range findings {
		causes = append(causes, finding.cause())
	}
	slices.Sort(causes)
	id := fmt.Sprint(o.kind, groupID(findings), causes)

	shared := f.alike[id]
	if shared == nil {
		shared = &sharedFindings{}
		if f.size >= budget {
			return shared
		}
		f.alike[id] = shared
		f.size += len(id) + findingSize*len(findings)
	}
	if o.changes > shared.changes {
		shared.findings = findings
		shared.changes = o.changes
	}
	return shared
}
