package statusquotest

import (
	"fmt"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/noise"
)

// A corpusTry is one message of a sequence, with what must become of it.
type corpusTry struct {
	*corpusMessage
	condition corpusCondition
	written   bool
}

type corpusCondition struct{ conditionType, status, reason string }

var failingCondition = corpusCondition{"Ready", "False", "ReconcileError"}

// retryGap is the time between the tries of a sequence.
const retryGap = 10 * time.Second

// object returns an object whose only condition holds the try's message.
func (t corpusTry) object() jsontree.Object {
	condition := jsontree.Object{"type": t.condition.conditionType, "status": t.condition.status, "reason": t.condition.reason, "message": t.text}
	return jsontree.Object{"status": jsontree.Object{"conditions": []any{condition}}}
}

// checkSequence judges the tries as every status writer does, for a controller that retries by itself.
func (c Corpus) checkSequence(cs *corpusCase) (faults []error) {
	rules := &noise.Rules{Cleaner: c.Cleaner}
	var runs noise.Runs
	stored := corpusTry{corpusMessage: &corpusMessage{}}
	now := time.Now()
	for _, try := range cs.tries {
		now = now.Add(retryGap)
		verdict := runs.Observe(rules, noise.Try{Stored: stored.object(), Wanted: try.object(), Now: now})
		differs := len(verdict.Noise)+len(verdict.News) > 0
		written := differs && !verdict.Defer
		if written != try.written {
			faults = append(faults, errorAtLine(try.line, "sequence %q: this try %s the stored message (-stored +this):\n%s",
				cs.name, describeOutcome(written, verdict), cmp.Diff(stored.text, try.text)))
		}
		if written {
			stored = try
		}
	}
	return faults
}

func describeOutcome(written bool, verdict noise.Verdict) string {
	switch {
	case written:
		return "is written, since it differs from"
	case verdict.Defer:
		return fmt.Sprintf("is skipped %v, which leaves", verdict.Noise)
	default:
		return "is skipped, which leaves"
	}
}
