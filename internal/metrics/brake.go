package metrics

import "github.com/prometheus/client_golang/prometheus"

var (
	// DelayedRequests is labelled by controller, cause and mode.
	DelayedRequests = register(prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "statusquo_delayed_requests_total",
		Help: "Reconciles that the brake or WrapQueue delayed (mode on) or would have delayed (mode observe), by their cause: empty_echo, spin or rate.",
	}, []string{"controller", "cause", "mode"}))

	// Mode is labelled by mode.
	Mode = register(prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "statusquo_mode",
		Help: "1 for the mode in which statusquo runs (on, observe or off), and 0 for the others.",
	}, []string{"mode"}))
)
