// Package looping holds controllers that loop on their own writes, each in a way
// that real controllers do. None knows about statusquo: a test passes a plain or
// a wrapped manager.
package looping

import (
	"context"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
)

// A Loop is a controller, and what it does to its objects.
type Loop struct {
	// FieldManager is the name that the controller writes under.
	FieldManager string
	// Path is a field that churns, or "" if none does.
	Path string
	// For is an empty object of the kind that the controller reconciles.
	For client.Object
	// Owns, if not nil, is an empty object of the kind that the controller owns.
	// Path is then a field of that kind.
	Owns client.Object

	options       controller.Options
	newReconciler func(manager.Manager, *Controller) reconcile.Reconciler
}

// A Controller is a [Loop] that has been added to a manager.
type Controller struct {
	// AfterReconcile, if set before the manager starts, is called at the end of
	// each reconcile with the cause that the reconcile began with.
	AfterReconcile func(cause string)

	reconciles, creates atomic.Int64
	cause, firstError   atomic.Pointer[string]
}

// Reconciles returns how many reconciles have started.
func (c *Controller) Reconciles() int64 { return c.reconciles.Load() }

// Creates returns how often a Crossplane loop has called its cloud's Create.
func (c *Controller) Creates() int64 { return c.creates.Load() }

// SetCause makes later reconciles fail for a new reason, which the loops that
// write conditions put in a message. It does not start a reconcile.
func (c *Controller) SetCause(cause string) { c.cause.Store(&cause) }

// FirstError returns the text of the first failure that a loop with a failing
// Observe or with Events met, or "" if there was none.
func (c *Controller) FirstError() string {
	if text := c.firstError.Load(); text != nil {
		return *text
	}
	return ""
}

// failed notes err for FirstError and returns it.
func (c *Controller) failed(err error) error {
	c.firstError.CompareAndSwap(nil, new(err.Error()))
	return err
}

type causeKey struct{}

// causeOf returns the cause that this reconcile began with, or else fallback.
func causeOf(ctx context.Context, fallback string) string {
	if cause, _ := ctx.Value(causeKey{}).(string); cause != "" {
		return cause
	}
	return fallback
}

// Object returns an object for the loop to reconcile, ready to be created.
func (l Loop) Object(key client.ObjectKey) client.Object {
	obj := l.For.DeepCopyObject().(client.Object)
	obj.SetNamespace(key.Namespace)
	obj.SetName(key.Name)
	return obj
}

// AddTo adds the controller to mgr, with filters on all its watches. The
// Crossplane loops need the example provider's Bucket CRD on the server.
func (l Loop) AddTo(mgr manager.Manager, filters ...predicate.Predicate) (*Controller, error) {
	if err := v1alpha1.AddToScheme(mgr.GetScheme()); err != nil {
		return nil, err
	}
	c := &Controller{}
	c.SetCause("")
	reconciler := l.newReconciler(ownedManager{mgr, l.FieldManager}, c)

	b := builder.ControllerManagedBy(mgr).Named(l.FieldManager).WithOptions(l.options).For(l.For)
	if l.Owns != nil {
		b = b.Owns(l.Owns)
	}
	for _, filter := range filters {
		b = b.WithEventFilter(filter)
	}
	return c, b.Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		c.reconciles.Add(1)
		cause := *c.cause.Load()
		if c.AfterReconcile != nil {
			defer c.AfterReconcile(cause)
		}
		return reconciler.Reconcile(context.WithValue(ctx, causeKey{}, cause), req)
	}))
}

// An ownedManager's client writes under one field manager.
type ownedManager struct {
	manager.Manager
	fieldManager string
}

func (m ownedManager) GetClient() client.Client {
	return client.WithFieldOwner(m.Manager.GetClient(), m.fieldManager)
}
