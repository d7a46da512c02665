// Package metrics holds the library's Prometheus metrics. It puts them in no registry, because
// importing controller-runtime's takes client-go's hooks for metrics away from the program.
package metrics

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	// Writes is labelled by group, kind, target, outcome and reason.
	Writes = register(prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "statusquo_writes_total",
		Help: "Writes that statusquo judged, by what became of them and why.",
	}, []string{"group", "kind", "target", "outcome", "reason"}))

	// SentWrites is labelled by group, resource, subresource, verb, effect and reason. It goes by
	// resource, because no response tells the kind of an object that is not there.
	SentWrites = register(prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "statusquo_sent_writes_total",
		Help: "All writes that went out through statusquo, by what they did to their object and why they were sent.",
	}, []string{"group", "resource", "subresource", "verb", "effect", "reason"}))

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

// all is complete once the package's variables are initialized.
var all collectors

// Collector returns all of the library's metrics.
func Collector() prometheus.Collector { return &all }

// register adds a metric to [Collector].
func register[C prometheus.Collector](collector C) C {
	all = append(all, collector)
	return collector
}

type collectors []prometheus.Collector

func (c *collectors) Describe(descriptions chan<- *prometheus.Desc) {
	for _, collector := range *c {
		collector.Describe(descriptions)
	}
}

func (c *collectors) Collect(metrics chan<- prometheus.Metric) {
	for _, collector := range *c {
		collector.Collect(metrics)
	}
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
