package diagnose_test

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/fieldpath"
)

func ExampleExplain() {
	path := fieldpath.Path{}.Field("status").Field("attempts")
	finding := diagnose.Explain(schema.GroupKind{Group: "example.com", Kind: "Widget"}, nil, nil, []fieldpath.Change{
		{Path: path, Old: int64(41), New: int64(42)},
		{Path: path, Old: int64(42), New: int64(43)},
	})
	fmt.Println(finding.Path, finding.Diagnosis, finding.Before, finding.After)
	fmt.Println(finding.Fix)
	// Output:
	// status.attempts counter 42 43
	// mgr = statusquo.Wrap(mgr, statusquo.WithStatus(statuswriter.IgnorePaths("status.attempts")))
}
