package informer

import (
	"context"
	"reflect"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/brake"
)

// wrap returns an informer that wraps the handlers that are added to it, and has
// every other method of the real one.
func (c *Cache) wrap(ctx context.Context, real cache.Informer, obj client.Object) cache.Informer {
	f, ok := c.formOf(obj)
	if !ok || real == nil {
		return real
	}
	c.config.Observer.InformerStarted(obj)
	wrapped := &informer{Informer: real, cache: c, form: f, controller: brake.ControllerOf(ctx)}
	var wrapper cache.Informer = wrapped
	switch real := real.(type) {
	case clientGoInformer:
		wrapper = &clientGoWrapper{informer: wrapped, clientGoRest: clientGoRest{clientGoMethods{real}}}
	case toolscache.SharedIndexInformer:
		wrapper = &sharedWrapper{informer: wrapped, sharedRest: sharedRest{sharedMethods{real}}}
	case doneChecker:
		wrapper = &multiNamespaceWrapper{wrapped, real}
	}
	if c.wouldHideMethods(real, wrapper) {
		return real
	}
	return wrapper
}

// Cluster API, Argo CD and OpenKruise assert that an informer is one of client-go's.
// Go selects the least deeply embedded method, so in these wrappers the real informer
// is nested until it supplies only the methods that the type informer lacks.
type (
	sharedWrapper struct {
		*informer
		sharedRest
	}
	sharedRest    struct{ sharedMethods }
	sharedMethods struct{ toolscache.SharedIndexInformer }

	clientGoWrapper struct {
		*informer
		clientGoRest
	}
	clientGoRest    struct{ clientGoMethods }
	clientGoMethods struct{ clientGoInformer }

	multiNamespaceWrapper struct {
		*informer
		doneChecker
	}
)

// clientGoInformer has the methods of client-go's own implementation that all its releases share.
type clientGoInformer interface {
	toolscache.SharedIndexInformer
	toolscache.ResourceEventHandler
	HasStarted() bool
}

// doneChecker is client-go's DoneChecker, which its older releases lack.
type doneChecker interface {
	Name() string
	Done() <-chan struct{}
}

var _, _ toolscache.SharedIndexInformer = &sharedWrapper{}, &clientGoWrapper{}

type informer struct {
	cache.Informer
	cache *Cache
	form  form
	// controller is the one whose source has asked for the informer, or nil.
	controller *brake.Controller
}

type registration = toolscache.ResourceEventHandlerRegistration

func (i *informer) AddEventHandler(next toolscache.ResourceEventHandler) (registration, error) {
	return i.add(next, nil, i.Informer.AddEventHandler)
}

func (i *informer) AddEventHandlerWithResyncPeriod(next toolscache.ResourceEventHandler, period time.Duration) (registration, error) {
	return i.add(next, nil, func(h toolscache.ResourceEventHandler) (registration, error) {
		return i.Informer.AddEventHandlerWithResyncPeriod(h, period)
	})
}

// AddEventHandlerWithOptions is the method that source.Kind calls, so only here is a handler
// taken for the controller's. Others may get the same context from a map function. One is
// the client's own, for read-your-writes: holding its events would block reads.
func (i *informer) AddEventHandlerWithOptions(next toolscache.ResourceEventHandler, options toolscache.HandlerOptions) (registration, error) {
	return i.add(next, i.controller, func(h toolscache.ResourceEventHandler) (registration, error) {
		return i.Informer.AddEventHandlerWithOptions(h, options)
	})
}

// add returns the real informer's registration, which thus keeps all its methods.
func (i *informer) add(next toolscache.ResourceEventHandler, controller *brake.Controller, register func(toolscache.ResourceEventHandler) (registration, error)) (registration, error) {
	// A second brake would double each delay.
	if _, wrapped := next.(*handler); wrapped || next == nil {
		return register(next)
	}
	h := newHandler(i.cache, i.form, controller, next)
	i.cache.add(h)
	handle, err := register(h)
	if err != nil {
		i.cache.remove(i.form.resource, func(other *handler) bool { return other == h })
		return handle, err
	}
	i.cache.mu.Lock()
	defer i.cache.mu.Unlock()
	h.registration = handle
	return handle, nil
}

func (i *informer) RemoveEventHandler(handle registration) error {
	if err := i.Informer.RemoveEventHandler(handle); err != nil {
		return err
	}
	i.cache.remove(i.form.resource, func(h *handler) bool { return sameHandle(reflect.ValueOf(h.registration), reflect.ValueOf(handle)) })
	return nil
}

// sameHandle is ==, but also for the handle of a cache with several namespaces,
// which is a struct around a map.
func sameHandle(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return false
	}
	switch a.Kind() {
	case reflect.Map, reflect.Slice, reflect.Func:
		return a.UnsafePointer() == b.UnsafePointer()
	case reflect.Struct:
		for i := range a.NumField() {
			if !sameHandle(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	default:
		return a.Comparable() && a.Equal(b)
	}
}
