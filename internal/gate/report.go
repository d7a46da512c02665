package gate

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/statusquo/statusquo/internal/metrics"
)

// An outcome is what became of a write. It is a metric's label.
type outcome string

const (
	sent      outcome = "sent"
	skipped   outcome = "skipped"
	wouldSkip outcome = "would_skip"
)

// maxLoggedPaths keeps a log line short when a whole status is new.
const maxLoggedPaths = 20

// report counts and logs a write that a policy is responsible for. It logs
// paths and never values, which may be secret.
func (c *Client) report(ctx context.Context, call *call, t target, outcome outcome, verdict Verdict) {
	part, policy := "status", c.status
	if call.subresource != "status" {
		part, policy = "object", c.policyFor(call)
	}
	if policy == nil {
		return
	}
	if _, covered := policy.Terms(t.gvk.GroupKind(), call.verb); !covered {
		return
	}
	group, kind := metrics.Labels(t.gvk.GroupKind())
	metrics.Writes.WithLabelValues(group, kind, part, string(outcome), string(verdict.Reason)).Inc()

	logger := log.FromContext(ctx).V(1)
	if !logger.Enabled() {
		return
	}
	details := []any{"outcome", string(outcome), "reason", string(verdict.Reason), "target", part, "object", t.key.String()}
	if verdict.Paths != nil {
		paths := verdict.Paths()
		details = append(details, "paths", paths[:min(len(paths), maxLoggedPaths)])
	}
	logger.Info("statusquo judged a write", details...)
}
