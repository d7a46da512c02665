package statusquotest

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/perkind"
)

// A corpusTry is one message of a sequence, with what must become of it.
type corpusTry struct {
	*corpusMessage
	condition corpusCondition
	written   bool
}

type corpusCondition struct{ conditionType, status, reason string }

var failingCondition = corpusCondition{"Ready", "False", "ReconcileError"}

// object returns an object whose only condition holds the try's message.
func (t corpusTry) object(version int) *unstructured.Unstructured {
	condition := jsontree.Object{"type": t.condition.conditionType, "status": t.condition.status, "reason": t.condition.reason, "message": t.text}
	return &unstructured.Unstructured{Object: jsontree.Object{
		"metadata": jsontree.Object{"name": "sequence", "resourceVersion": strconv.Itoa(version)},
		"status":   jsontree.Object{"conditions": []any{condition}},
	}}
}

// checkSequence plays the tries through the engine that every status writer uses,
// as updates of an object that is stored as it is sent.
func (c Corpus) checkSequence(cs *corpusCase) (faults []error) {
	e := engine.Engine{Ledger: &ledger.Ledger{}, Status: engine.ResolveStatus([]perkind.Option[engine.StatusOptions]{
		perkind.Set(func(o *engine.StatusOptions) { o.Rules.Cleaner = c.Cleaner }),
	}, false)}
	stored, version := corpusTry{corpusMessage: &corpusMessage{}}, 1
	for _, try := range cs.tries {
		req := &engine.Request{Subresource: "status", Verb: engine.Update, Object: try.object(version)}
		d := e.Decide(context.Background(), req, func(bool) (engine.Object, engine.Reason) { return stored.object(version), "" })
		if written := d.Outcome == engine.Sent; written != try.written {
			fault := "is written, since it differs from"
			if !written {
				fault = "is skipped" + noiseOf(d) + ", which leaves"
			}
			faults = append(faults, errorAtLine(try.line, "sequence %q: this try %s the stored message (-stored +this):\n%s",
				cs.name, fault, cmp.Diff(stored.text, try.text)))
		}
		if d.Outcome == engine.Sent {
			stored, version = try, version+1
			d.Record(engine.Response{Object: stored.object(version)})
		}
	}
	return faults
}

func noiseOf(d *engine.Decision) string {
	if d.Noise == nil {
		return ""
	}
	return fmt.Sprintf(" (%s)", strings.Join(d.Noise(), "; "))
}
