package diagnose_test

import (
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/diagnose"
)

func ExampleTracker() {
	tracker := diagnose.NewTracker()
	for attempts := range 5 {
		tracker.Observe(diagnose.Version{
			Kind: schema.GroupKind{Group: "example.com", Kind: "Widget"},
			Object: map[string]any{
				"metadata": map[string]any{"name": "a", "resourceVersion": strconv.Itoa(100 + attempts)},
				"status":   map[string]any{"attempts": int64(attempts)},
			},
		})
	}
	finding := tracker.Report(diagnose.Criteria{MinChanges: diagnose.ChurnsAfter}).Loops[0].Findings[0]
	fmt.Println(finding.Path, finding.Diagnosis, finding.Before, finding.After)
	fmt.Println(finding.Fix)
	// Output:
	// status.attempts counter 3 4
	// mgr = statusquo.Wrap(mgr, statusquo.WithStatus(statuswriter.IgnorePaths("status.attempts")))
}
