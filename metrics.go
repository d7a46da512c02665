package statusquo

import (
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/statusquo/statusquo/internal/metrics"
)

// A manager serves controller-runtime's registry.
func init() {
	// A clash of names leaves the metrics unexported, which must not stop a controller.
	_ = ctrlmetrics.Registry.Register(metrics.Collector())
}
