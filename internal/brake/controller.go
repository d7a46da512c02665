package brake

import (
	"context"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/ledger"
)

// lastID numbers the controllers and passes of the process. A later pass has a higher ID.
var lastID atomic.Uint64

// A Controller is the brake's view of one controller.
type Controller struct {
	brake *Brake
	id    uint64
	name  string

	// watched holds the resources for which the controller has a [Watch].
	watched map[schema.GroupResource]schema.GroupKind
	// subject is the resource that the controller's requests name, as far as that is known.
	subject schema.GroupResource
}

// NewController returns the view of the controller with this name.
func (b *Brake) NewController(name string) *Controller {
	return &Controller{brake: b, id: lastID.Add(1), name: name, watched: map[schema.GroupResource]schema.GroupKind{}}
}

func (c *Controller) watches(resource schema.GroupResource) bool {
	_, found := c.watched[resource]
	return found
}

func (c *Controller) subjectKind() schema.GroupKind { return c.watched[c.subject] }

func (c *Controller) limits() Limits { return c.brake.limits(c.subjectKind()) }

type controllerKey struct{}

// WithController returns the context with which to start c, and thus its sources.
func WithController(ctx context.Context, c *Controller) context.Context {
	return context.WithValue(ctx, controllerKey{}, c)
}

// ControllerOf returns the controller whose source has this context, or nil. It is nil
// within a pass, since a handler that a pass adds need not feed the controller's queue.
func ControllerOf(ctx context.Context) *Controller {
	if ledger.ReconcileOf(ctx).ID != 0 {
		return nil
	}
	c, _ := ctx.Value(controllerKey{}).(*Controller)
	return c
}
