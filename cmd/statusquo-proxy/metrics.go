package main

import (
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/statusquo/statusquo/clientgo"
	"github.com/statusquo/statusquo/internal/engine"
)

var (
	writesTotal = prometheus.NewDesc("statusquo_proxy_writes_total",
		"Writes that came through statusquo-proxy, by what became of them.", []string{"resource", "verb", "outcome"}, nil)
	requestsTotal = prometheus.NewDesc("statusquo_proxy_requests_total",
		"Requests of any verb that statusquo-proxy has let in.", nil, nil)
	requestsInFlight = prometheus.NewDesc("statusquo_proxy_requests_in_flight",
		"Requests that are open now, watches included.", nil, nil)
)

// Describe implements [prometheus.Collector].
func (*report) Describe(descs chan<- *prometheus.Desc) {
	descs <- writesTotal
	descs <- requestsTotal
	descs <- requestsInFlight
}

// Collect implements [prometheus.Collector].
func (r *report) Collect(metrics chan<- prometheus.Metric) {
	metrics <- prometheus.MustNewConstMetric(requestsTotal, prometheus.CounterValue, float64(r.requests.Load()))
	metrics <- prometheus.MustNewConstMetric(requestsInFlight, prometheus.GaugeValue, float64(r.inFlight.Load()))
	for _, row := range r.sortedRows() {
		for outcome, n := range map[engine.Outcome]int{engine.Sent: row.sent, engine.Skipped: row.skipped, engine.WouldSkip: row.wouldSkip} {
			metrics <- prometheus.MustNewConstMetric(writesTotal, prometheus.CounterValue, float64(n), row.resource, row.verb, string(outcome))
		}
	}
}

// metricsHandler serves the report, the library's own metrics, and a Pod's probes. Those do not
// ask the API server: a restart of the proxy would not end its outage.
func metricsHandler(r *report) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(r, clientgo.Collector(), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	return mux
}
