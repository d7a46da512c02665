// Package metrics holds the library's Prometheus metrics, in controller-runtime's registry.
package metrics

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	// Writes is labelled by group, kind, target, outcome and reason.
	Writes = register(prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "statusquo_writes_total",
		Help: "Writes that statusquo judged, by what became of them and why.",
	}, []string{"group", "kind", "target", "outcome", "reason"}))

	// HeldEvents is labelled by group, kind and mode.
	HeldEvents = register(prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "statusquo_held_events_total",
		Help: "Watch events that the brake delayed (mode on) or would have delayed (mode observe), once for each handler.",
	}, []string{"group", "kind", "mode"}))

	// BrakedObjects is labelled by group, kind and mode.
	BrakedObjects = register(prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "statusquo_braked_objects",
		Help: "Objects on which the brake is engaged now (mode on) or would be (mode observe).",
	}, []string{"group", "kind", "mode"}))
)

// register shares the metric of another copy of this library, if there is one.
// Any other clash leaves the metric unexported, which must not stop a controller.
func register[C prometheus.Collector](collector C) C {
	var clash prometheus.AlreadyRegisteredError
	if errors.As(ctrlmetrics.Registry.Register(collector), &clash) {
		if existing, ok := clash.ExistingCollector.(C); ok {
			return existing
		}
	}
	return collector
}

// maxKinds bounds the labels of controllers that take their kinds from users'
// manifests. The largest providers serve about 2,000.
const maxKinds = 4096

var (
	kinds     sync.Map
	kindCount atomic.Int32
)

// Labels returns the values of the labels group and kind. They are "other" for
// a name that no kind can have, and once there are too many.
func Labels(gk schema.GroupKind) (group, kind string) {
	if _, known := kinds.Load(gk); known {
		return gk.Group, gk.Kind
	}
	if !isName(gk.Group, 253) || !isName(gk.Kind, 63) || kindCount.Load() >= maxKinds {
		return "other", "other"
	}
	if _, known := kinds.LoadOrStore(gk, nil); !known {
		kindCount.Add(1)
	}
	return gk.Group, gk.Kind
}

func isName(s string, maxLength int) bool {
	return len(s) <= maxLength && strings.Trim(strings.ToLower(s), "abcdefghijklmnopqrstuvwxyz0123456789.-") == ""
}
