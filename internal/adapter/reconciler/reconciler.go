// Package reconciler lets the brake see a controller's passes and delay them, and names
// the controller in the context of its sources.
package reconciler

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/methods"
	"github.com/statusquo/statusquo/internal/metrics"
)

// An Adapter connects the controllers of one manager to its brake.
type Adapter struct {
	Brake  *brake.Brake
	Logger logr.Logger

	unsupported sync.Once
}

// managedController has the methods of controller-runtime's controllers.
type managedController interface {
	controller.Controller
	manager.LeaderElectionRunnable
	Warmup(context.Context) error
}

// Attach returns what to add to the manager in place of runnable, which must not have
// started. That is runnable itself, unless it is a controller that is not yet connected.
//
// It replaces the controller's exported field Do, which holds the reconciler. That
// field's struct is internal to controller-runtime, so this takes reflection.
func (a *Adapter) Attach(runnable manager.Runnable) manager.Runnable {
	if _, attached := runnable.(*namedController); attached || !isController(runnable) {
		return runnable
	}
	real, isManaged := runnable.(managedController)
	do := fieldOf[reconcile.Reconciler](runnable, "Do")
	if !isManaged || do == nil || *do == nil || len(methods.Hidden(real, &namedController{})) > 0 {
		a.unsupported.Do(func() {
			a.Logger.Info("A controller has no brake, because its request type is not reconcile.Request or it is not one of controller-runtime's",
				"type", reflect.TypeOf(runnable).String())
		})
		return runnable
	}
	if _, attached := (*do).(*brakedReconciler); attached {
		return runnable
	}

	var name string
	if field := fieldOf[string](runnable, "Name"); field != nil {
		name = *field
	}
	c := a.Brake.NewController(name)
	*do = &brakedReconciler{next: *do, controller: c, logger: a.Logger}
	return &namedController{managedController: real, controller: c}
}

// isController goes by the names of methods, because their types depend on the type of request.
func isController(runnable manager.Runnable) bool {
	value := reflect.ValueOf(runnable)
	return value.IsValid() && value.MethodByName("Watch").IsValid() && value.MethodByName("Reconcile").IsValid()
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

// A namedController starts a controller with a context that names it. The controller
// hands that to its sources, and they to the cache, which so learns whose handlers they add.
type namedController struct {
	managedController
	controller *brake.Controller
}

func (c *namedController) Start(ctx context.Context) error {
	return c.managedController.Start(brake.WithController(ctx, c.controller))
}

func (c *namedController) Warmup(ctx context.Context) error {
	return c.managedController.Warmup(brake.WithController(ctx, c.controller))
}

// A brakedReconciler asks the brake before each pass, and tells it the result.
type brakedReconciler struct {
	next       reconcile.Reconciler
	controller *brake.Controller
	logger     logr.Logger
}

func (r *brakedReconciler) Reconcile(ctx context.Context, req reconcile.Request) (result reconcile.Result, err error) {
	pass, ctx := r.controller.NewPass(ctx)
	var wait time.Duration
	r.guard(func() { wait = pass.Begin(req.NamespacedName) })
	if wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}

	// If the reconciler panics, the controller retries it as after an error.
	asked := brake.Result{Retries: true}
	defer r.guard(func() {
		requeueAfter := pass.End(asked)
		if requeueAfter == asked.RequeueAfter {
			return
		}
		if err != nil {
			// The controller would only log this terminal error, and ignore the displaced timer beside it.
			log.FromContext(ctx).Error(err, "Reconciler error")
			err = nil
		}
		result = reconcile.Result{RequeueAfter: requeueAfter}
	})
	result, err = r.next.Reconcile(ctx, req)
	asked = askedOfQueue(result, err)
	return result, err
}

// askedOfQueue reads a result as the controller does.
func askedOfQueue(result reconcile.Result, err error) brake.Result {
	switch {
	case err != nil:
		return brake.Result{Retries: !errors.Is(err, reconcile.TerminalError(nil))}
	case result.RequeueAfter > 0:
		return brake.Result{RequeueAfter: result.RequeueAfter}
	default:
		return brake.Result{Retries: result.Requeue} //nolint:staticcheck // Controllers still return it.
	}
}

// guard keeps a panic of the library's from failing the pass. It does not catch the reconciler's.
func (r *brakedReconciler) guard(f func()) {
	defer func() {
		if value := recover(); value != nil {
			metrics.Recovered(r.logger, "reconciler", value)
		}
	}()
	f()
}
