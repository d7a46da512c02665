package metrics

import (
	"fmt"
	"runtime/debug"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
)

// Panics is labelled by adapter.
var Panics = register(prometheus.NewCounterVec(prometheus.CounterOpts{
	Name: "statusquo_panics_total",
	Help: "Panics that statusquo recovered from. The call or event was passed on untouched.",
}, []string{"adapter"}))

// Recovered logs and counts a panic that an adapter caught at its boundary. It
// logs only the value's type, because the value may quote a Secret.
func Recovered(logger logr.Logger, adapter string, value any) {
	Panics.WithLabelValues(adapter).Inc()
	logger.Error(fmt.Errorf("panic of type %T", value), "statusquo cannot handle this, and passes it on", "adapter", adapter, "stack", string(debug.Stack()))
}
