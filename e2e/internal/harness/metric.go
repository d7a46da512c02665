package harness

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Metric sums the series of a counter or a gauge that have these labels, in the registry that a manager serves.
func Metric(t *testing.T, name string, labels map[string]string) (sum float64) {
	t.Helper()
	families, err := metrics.Registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			matches := 0
			for _, label := range m.GetLabel() {
				if value, found := labels[label.GetName()]; found && value == label.GetValue() {
					matches++
				}
			}
			if family.GetName() == name && matches == len(labels) {
				sum += m.GetGauge().GetValue() + m.GetCounter().GetValue()
			}
		}
	}
	return sum
}
