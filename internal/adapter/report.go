package adapter

import (
	"context"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/metrics"
)

// maxLoggedPaths keeps a log line short when a whole status is new.
const maxLoggedPaths = 20

// A Reporter counts and logs decisions.
type Reporter struct {
	// Logger, if set, is used in place of the logger in a write's context.
	Logger *logr.Logger
	// Fallback, if set, is used in place of klog for a context without a logger.
	Fallback *logr.Logger
}

// LoggerFor returns the logger for a call with this context.
func (r Reporter) LoggerFor(ctx context.Context) logr.Logger {
	if r.Logger != nil {
		return *r.Logger
	}
	if _, err := logr.FromContext(ctx); err != nil && r.Fallback != nil {
		return *r.Fallback
	}
	return klog.FromContext(ctx)
}

// Report counts a write once it has been skipped or recorded, and logs one that the options
// cover. It logs paths and never values, which may be secret.
func (r Reporter) Report(ctx context.Context, req *engine.Request, d *engine.Decision) {
	if d.Effect != "" {
		CountSent(ctx, req, d.Effect, d.Reason)
	}
	if !d.Covered {
		return
	}
	target := "object"
	if req.Subresource == "status" {
		target = "status"
	}
	group, kind := metrics.Labels(req.GVK.GroupKind())
	metrics.Writes.WithLabelValues(group, kind, target, string(d.Outcome), string(d.Reason)).Inc()

	logger := r.LoggerFor(ctx).V(1)
	if !logger.Enabled() {
		return
	}
	details := []any{"outcome", string(d.Outcome), "reason", string(d.Reason), "target", target, "object", req.Key.String()}
	if d.Paths != nil {
		paths := d.Paths()
		details = append(details, "paths", paths[:min(len(paths), maxLoggedPaths)])
	}
	if len(d.Noise) > 0 {
		var noise []string
		for _, difference := range d.Noise[:min(len(d.Noise), maxLoggedPaths)] {
			noise = append(noise, difference.String())
		}
		details = append(details, "noise", noise)
	}
	logger.Info("statusquo judged a write", details...)
}
