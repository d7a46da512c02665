package brake

import (
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/metrics"
)

const maxLoggedFields = 5

func (b *Brake) labels(gk schema.GroupKind) []string {
	group, kind := metrics.Labels(gk)
	if b.ObserveOnly {
		return []string{group, kind, "observe"}
	}
	return []string{group, kind, "on"}
}

func (b *Brake) gauge(kind schema.GroupKind) prometheus.Gauge {
	return metrics.BrakedObjects.WithLabelValues(b.labels(kind)...)
}

func (b *Brake) countHeld(kind schema.GroupKind) {
	metrics.HeldEvents.WithLabelValues(b.labels(kind)...).Inc()
}

func (b *Brake) engage(e *episode) {
	e.engaged = true
	b.mu.Lock()
	b.engaged[e.object.UID]++
	first := b.engaged[e.object.UID] == 1
	b.mu.Unlock()
	if first {
		b.gauge(e.kind).Inc()
		b.explain(e)
	}
	for _, h := range e.paths {
		clear(h.changes) // They keep whole objects alive.
	}
}

func (b *Brake) disengage(e *episode) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.engaged[e.object.UID]--; b.engaged[e.object.UID] == 0 {
		delete(b.engaged, e.object.UID)
		b.gauge(e.kind).Dec()
	}
}

// A field is what the log says of one churning path.
type field struct {
	Path      string `json:"path"`
	Diagnosis string `json:"diagnosis"`
	Before    string `json:"before"`
	After     string `json:"after"`
	Advice    string `json:"advice"`
	Fix       string `json:"fix"`
}

func (b *Brake) explain(e *episode) {
	defer func() { _ = recover() }() // An explanation is not worth an informer.
	var fields []field
	for _, path := range slices.Sorted(maps.Keys(e.paths)) {
		history := e.paths[path].changes
		if len(history) < churnsAfter || len(fields) == maxLoggedFields {
			continue
		}
		changes := make([]fieldpath.Change, len(history))
		for i, change := range history {
			change.Path = churnPath(change)
			changes[i] = change
		}
		found := diagnose.Explain(e.kind, b.Cleaner, changes)
		fields = append(fields, field{found.Path, string(found.Diagnosis), found.Before, found.After, found.Advice, found.Fix})
	}
	message := "An object keeps changing; its events are delayed"
	if b.ObserveOnly {
		message = "An object keeps changing; its events would be delayed"
	}
	b.Logger.Info(message, "object", e.object.String(), "fields", fields)
}
