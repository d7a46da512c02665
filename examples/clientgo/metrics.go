package main

import (
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	clientmetrics "k8s.io/client-go/tools/metrics"
	"k8s.io/client-go/util/workqueue"

	"github.com/statusquo/statusquo/clientgo"
)

// metricsHandler sets client-go's metrics providers, which a program can do only once, and
// serves their metrics beside statusquo's.
func metricsHandler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), clientgo.Collector())

	factory := promauto.With(registry)
	workqueue.SetProvider(queueMetrics{factory})
	clientmetrics.Register(clientmetrics.RegisterOpts{RequestResult: requestResults{factory.NewCounterVec(
		prometheus.CounterOpts{Name: "rest_client_requests_total", Help: "Requests, including those that statusquo has skipped."},
		[]string{"code", "method"},
	)}})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type requestResults struct{ counter *prometheus.CounterVec }

func (r requestResults) Increment(_ context.Context, code, method, _ string) {
	r.counter.WithLabelValues(code, method).Inc()
}

type queueMetrics struct{ factory promauto.Factory }

func queueOpts(queue, name, help string) prometheus.Opts {
	return prometheus.Opts{Subsystem: "workqueue", Name: name, Help: help, ConstLabels: prometheus.Labels{"name": queue}}
}

func (m queueMetrics) counter(queue, name, help string) prometheus.Counter {
	return m.factory.NewCounter(prometheus.CounterOpts(queueOpts(queue, name, help)))
}

func (m queueMetrics) gauge(queue, name, help string) prometheus.Gauge {
	return m.factory.NewGauge(prometheus.GaugeOpts(queueOpts(queue, name, help)))
}

func (m queueMetrics) histogram(queue, name, help string) prometheus.Histogram {
	opts := queueOpts(queue, name, help)
	return m.factory.NewHistogram(prometheus.HistogramOpts{Subsystem: opts.Subsystem, Name: name, Help: help, ConstLabels: opts.ConstLabels})
}

func (m queueMetrics) NewDepthMetric(queue string) workqueue.GaugeMetric {
	return m.gauge(queue, "depth", "Keys in the queue.")
}

func (m queueMetrics) NewAddsMetric(queue string) workqueue.CounterMetric {
	return m.counter(queue, "adds_total", "Keys that were added.")
}

func (m queueMetrics) NewRetriesMetric(queue string) workqueue.CounterMetric {
	return m.counter(queue, "retries_total", "Keys that were added with a delay.")
}

func (m queueMetrics) NewLatencyMetric(queue string) workqueue.HistogramMetric {
	return m.histogram(queue, "queue_duration_seconds", "How long a key was in the queue.")
}

func (m queueMetrics) NewWorkDurationMetric(queue string) workqueue.HistogramMetric {
	return m.histogram(queue, "work_duration_seconds", "How long a pass took.")
}

func (m queueMetrics) NewUnfinishedWorkSecondsMetric(queue string) workqueue.SettableGaugeMetric {
	return m.gauge(queue, "unfinished_work_seconds", "How long the running passes have taken in all.")
}

func (m queueMetrics) NewLongestRunningProcessorSecondsMetric(queue string) workqueue.SettableGaugeMetric {
	return m.gauge(queue, "longest_running_processor_seconds", "How long the oldest running pass has taken.")
}
