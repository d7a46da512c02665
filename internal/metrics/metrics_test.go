package metrics_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/metrics"
)

var deployment = schema.GroupKind{Group: "apps", Kind: "Deployment"}

func TestLabelsAreBounded(t *testing.T) {
	metrics.Labels(deployment)
	labels := map[string]bool{}
	for i := range 10_000 {
		_, kind := metrics.Labels(schema.GroupKind{Kind: fmt.Sprint("Kind", i)})
		labels[kind] = true
	}
	if _, kind := metrics.Labels(deployment); len(labels) > 4097 || !labels["other"] || kind != deployment.Kind {
		t.Errorf("There are %d labels, and an early kind is now %q", len(labels), kind)
	}
}

func ExampleLabels() {
	fmt.Println(metrics.Labels(deployment))
	fmt.Println(metrics.Labels(schema.GroupKind{Kind: "No\xffKind"}))
	// Output:
	// apps Deployment
	// other other
}
