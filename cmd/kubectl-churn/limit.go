package main

import (
	"errors"
	"fmt"

	"github.com/statusquo/statusquo/internal/diagnose"
)

var errTooFast = errors.New("--fail-above is exceeded")

// A pace is how fast one object is written.
type pace struct {
	// what completes a sentence such as "Bucket invoices changes".
	what  string
	count int
	// perMinute is 0 if the time is unknown.
	perMinute float64
}

// checkRate applies --fail-above.
func (o outcome) checkRate(limit float64) error {
	for _, p := range o.paces() {
		switch {
		case p.perMinute > limit:
			return fmt.Errorf("%w: %s %.1f times a minute", errTooFast, p.what, p.perMinute)
		case p.perMinute > 0:
		case limit == 0:
			return fmt.Errorf("%w: %s %d times", errTooFast, p.what, p.count)
		default:
			return errors.New("this file gives no rate, so --fail-above can only be 0")
		}
	}
	return nil
}

// paces returns those of the busiest loop, and of each writer's objects in an audit log.
func (o outcome) paces() []pace {
	var paces []pace
	if len(o.Loops) > 0 {
		group, busiest := o.Loops[0], o.Loops[0].Objects[0]
		paces = append(paces, pace{group.Kind + " " + busiest.Name + " changes", busiest.Changes, busiest.PerMinute})
	}
	if o.Audit == nil {
		return paces
	}
	for _, w := range o.Audit.Writers {
		for _, object := range w.Objects {
			if count := w.Churn(object); count >= diagnose.ChurnsAfter && object.Name != "" {
				what := fmt.Sprintf("%s sends %s %s %s", w.User, w.Verb, w.Target(), object.Name)
				paces = append(paces, pace{what, count, object.PerMinute * float64(count) / float64(object.Requests)})
			}
		}
	}
	return paces
}
