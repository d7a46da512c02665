// Package reconciler lets the brake see a controller's passes and the adds to its
// work queue, and gives wake-ups a way into that queue that passes no predicate.
package reconciler

import (
	"context"
	"reflect"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/goroutine"
	"github.com/statusquo/statusquo/internal/methods"
)

type (
	plainQueue  = workqueue.TypedRateLimitingInterface[reconcile.Request]
	rateLimiter = workqueue.TypedRateLimiter[reconcile.Request]
)

// An Adapter connects the controllers of one manager to its brake.
type Adapter struct {
	Brake  *brake.Brake
	Logger logr.Logger

	unsupported sync.Once
}

// Attach connects runnable if it is a controller, which must not have started. It
// leaves any other runnable, and a controller that is connected already, as it is.
//
// It replaces the controller's exported fields Do and NewQueue. Their struct is
// internal to controller-runtime, so it checks for them.
func (a *Adapter) Attach(runnable manager.Runnable) {
	if !isController(runnable) {
		return
	}
	do := fieldOf[reconcile.Reconciler](runnable, "Do")
	newQueue := fieldOf[func(string, rateLimiter) plainQueue](runnable, "NewQueue")
	if do == nil || newQueue == nil || *do == nil || *newQueue == nil {
		a.reportUnsupported("its request type is not reconcile.Request, or it lacks the fields Do and NewQueue", runnable)
		return
	}
	if _, attached := (*do).(passInContext); attached {
		return
	}
	newReal, throttled := *newQueue, isCrossplanesLimiter(*do)
	*do = passInContext{*do}
	*newQueue = func(name string, limiter rateLimiter) plainQueue {
		return a.wrapQueue(name, newReal(name, limiter), throttled)
	}
}

// isController goes by the names of methods, because their types depend on the type of request.
func isController(runnable manager.Runnable) bool {
	value := reflect.ValueOf(runnable)
	return value.IsValid() && value.MethodByName("Watch").IsValid() && value.MethodByName("Reconcile").IsValid()
}

func isCrossplanesLimiter(r reconcile.Reconciler) bool {
	path := methods.PackageOf(r)
	return strings.HasPrefix(path, "github.com/crossplane/crossplane-runtime/") && strings.HasSuffix(path, "/ratelimiter")
}

// fieldOf returns the address of a struct's exported field, or nil if it has none of type T.
func fieldOf[T any](pointer any, name string) *T {
	value := reflect.ValueOf(pointer)
	if value.Kind() != reflect.Pointer || value.Elem().Kind() != reflect.Struct {
		return nil
	}
	field, found := value.Elem().Type().FieldByName(name)
	if !found || len(field.Index) != 1 {
		return nil
	}
	address, _ := value.Elem().Field(field.Index[0]).Addr().Interface().(*T)
	return address
}

func (a *Adapter) reportUnsupported(reason string, value any) {
	a.unsupported.Do(func() {
		a.Logger.Info("The brake cannot see the passes of a controller, so it ends neither its empty echoes nor its spins",
			"reason", reason, "type", reflect.TypeOf(value).String())
	})
}

// running holds the pass of each worker.
var running goroutine.Local[brake.Pass]

type passKey struct{}

// PassOf returns the pass that a write belongs to, or nil. The context tells for a
// goroutine that a pass has started, and the calling goroutine for a reconciler that
// writes with a context of its own.
func PassOf(ctx context.Context) *brake.Pass {
	if pass, ok := ctx.Value(passKey{}).(*brake.Pass); ok && !pass.Ended() {
		return pass
	}
	return running.Get()
}

type passInContext struct{ next reconcile.Reconciler }

func (p passInContext) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	if pass := running.Get(); pass != nil {
		ctx = context.WithValue(ctx, passKey{}, pass)
	}
	return p.next.Reconcile(ctx, req)
}
