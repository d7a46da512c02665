package adapter

import (
	"context"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/metrics"
)

// maxLoggedPaths keeps a log line short when a whole status is new.
const maxLoggedPaths = 20

// A Reporter counts and logs decisions.
type Reporter struct {
	// Logger, if set, is used in place of the logger in a write's context.
	Logger *logr.Logger
}

// LoggerFor returns the logger for a call with this context.
func (r Reporter) LoggerFor(ctx context.Context) logr.Logger {
	if r.Logger != nil {
		return *r.Logger
	}
	return log.FromContext(ctx)
}

// Report counts and logs a write that the options cover. It logs paths and never
// values, which may be secret.
func (r Reporter) Report(ctx context.Context, req *engine.Request, d *engine.Decision) {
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
	if d.Noise != nil {
		if noise := d.Noise(); len(noise) > 0 {
			details = append(details, "noise", noise[:min(len(noise), maxLoggedPaths)])
		}
	}
	logger.Info("statusquo judged a write", details...)
}
