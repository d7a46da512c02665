package adapter

import (
	"context"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/metrics"
)

// verbs has the values of the label verb.
var verbs = map[engine.Verb]string{
	engine.Create: "create",
	engine.Update: "update",
	engine.Patch:  "patch",
	engine.Apply:  "apply",
	engine.Delete: "delete",
}

type countedKey struct{}

// CountOnce returns a context with which only the first [CountSent] counts. It is for a
// create, which adapters above one another cannot match by its name: the URL has none.
func CountOnce(ctx context.Context) context.Context {
	if counted, ok := ctx.Value(countedKey{}).(*atomic.Bool); ok && !counted.Load() {
		return ctx
	}
	return context.WithValue(ctx, countedKey{}, &atomic.Bool{})
}

// CountSent counts a write that went out. A dry run is none.
func CountSent(ctx context.Context, req *engine.Request, effect engine.Effect, reason engine.Reason) {
	if req.DryRun {
		return
	}
	if counted, ok := ctx.Value(countedKey{}).(*atomic.Bool); ok && counted.Swap(true) {
		return
	}
	group, resource := metrics.Labels(schema.GroupKind{Group: req.Key.Resource.Group, Kind: req.Key.Resource.Resource})
	_, subresource := metrics.Labels(schema.GroupKind{Kind: req.Subresource})
	metrics.SentWrites.WithLabelValues(group, resource, subresource, verbs[req.Verb], string(effect), string(reason)).Inc()
}
