package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"text/tabwriter"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/rollout"
)

// maxRows bounds the report and its metric, since a caller can put any name into a URL.
const maxRows = 10_000

// A report counts writes by resource and verb.
type report struct {
	observe bool
	// used is set once any request has been let in.
	used atomic.Bool

	mu   sync.Mutex
	rows map[rowKey]row
}

type rowKey struct{ resource, verb string }

type row struct {
	rowKey
	sent, skipped, wouldSkip int
}

func newReport(observe bool) *report {
	return &report{observe: observe || rollout.FromEnvironment() == rollout.Observe, rows: map[rowKey]row{}}
}

// count takes a write without an outcome, such as an Event's, as sent.
func (r *report) count(resource, verb string, outcome engine.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := rowKey{resource, verb}
	if _, known := r.rows[key]; !known && (len(r.rows) >= maxRows || !isResourceName(resource)) {
		key.resource = "other"
	}
	counts := r.rows[key]
	counts.rowKey = key
	switch outcome {
	case engine.Skipped:
		counts.skipped++
	case engine.WouldSkip:
		counts.wouldSkip++
	default:
		counts.sent++
	}
	r.rows[key] = counts
}

// sortedRows puts the greatest savings first.
func (r *report) sortedRows() []row {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.rows), func(a, b row) int {
		return cmp.Or(cmp.Compare(b.needless(), a.needless()), cmp.Compare(b.sent, a.sent), cmp.Compare(a.resource, b.resource), cmp.Compare(a.verb, b.verb))
	})
}

func (r row) needless() int { return r.skipped + r.wouldSkip }

// print writes a table for people. Programs should read the metric.
func (r *report) print(out io.Writer) {
	rows := r.sortedRows()
	switch {
	case !r.used.Load():
		fmt.Fprintln(out, "No request came through statusquo-proxy. Check that the controller uses the kubeconfig that the proxy writes.")
		return
	case len(rows) == 0:
		fmt.Fprintln(out, "No write came through statusquo-proxy.")
		return
	}
	column, did := "SKIPPED", "skipped"
	if r.observe {
		column, did = "WOULD SKIP", "would have skipped"
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "RESOURCE\tVERB\tSENT\t%s\n", column)
	var all, needless int
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\n", row.resource, row.verb, row.sent+row.wouldSkip, row.needless())
		all, needless = all+row.sent+row.needless(), needless+row.needless()
	}
	_ = table.Flush() // Terminal output has nowhere to report its own failure.
	fmt.Fprintf(out, "statusquo-proxy %s %d of %d writes (%d%%).\n", did, needless, all, 100*needless/all)
}

var writesTotal = prometheus.NewDesc("statusquo_proxy_writes_total",
	"Writes that came through statusquo-proxy, by what became of them.", []string{"resource", "verb", "outcome"}, nil)

// Describe implements [prometheus.Collector].
func (*report) Describe(descs chan<- *prometheus.Desc) { descs <- writesTotal }

// Collect implements [prometheus.Collector].
func (r *report) Collect(metrics chan<- prometheus.Metric) {
	for _, row := range r.sortedRows() {
		for outcome, n := range map[engine.Outcome]int{engine.Sent: row.sent, engine.Skipped: row.skipped, engine.WouldSkip: row.wouldSkip} {
			metrics <- prometheus.MustNewConstMetric(writesTotal, prometheus.CounterValue, float64(n), row.resource, row.verb, string(outcome))
		}
	}
}

// metricsHandler serves the report, the library's own metrics, and a Pod's startup probe.
func metricsHandler(r *report) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(r)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{registry, ctrlmetrics.Registry}, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	return mux
}
