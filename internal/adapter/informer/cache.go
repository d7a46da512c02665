// Package informer puts the brake between a cache's informers and their handlers.
// It also tells the ledger which versions the handlers have seen.
package informer

import (
	"context"
	"reflect"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/methods"
)

// An Observer is told which informers run, and what they deliver.
type Observer interface {
	InformerStarted(client.Object)
	InformerRemoved(client.Object)
	// Delivered is called for each add or update event, before any wrapped handler gets it.
	Delivered(client.Object)
}

// Config describes a [Cache].
type Config struct {
	Brake    *brake.Brake
	Ledger   *ledger.Ledger
	Observer Observer
	Scheme   *runtime.Scheme
	Mapper   meta.RESTMapper
	Logger   logr.Logger
}

// A Cache wraps the handlers of another cache's informers.
type Cache struct {
	config Config
	real   cache.Cache
	// unwrapped holds the types that the log has been told cannot be wrapped.
	unwrapped sync.Map

	mu       sync.Mutex
	handlers map[schema.GroupResource][]*handler
}

// New returns the wrapper of c.
func New(c cache.Cache, config Config) *Cache {
	return &Cache{config: config, real: c, handlers: map[schema.GroupResource][]*handler{}}
}

// WithInterfaces returns the cache to hand to controllers. It has every method of
// the real one. If no wrapper has, it is the real one, and the log says so.
func (c *Cache) WithInterfaces() cache.Cache {
	var wrapper cache.Cache = &wrappedCache{Cache: c.real, wrapper: c}
	if runnable, ok := c.real.(leaderElectionRunnable); ok {
		wrapper = &struct {
			cache.Cache
			leaderElectionRunnable
		}{wrapper, runnable}
	}
	if c.real == nil || c.wouldHideMethods(c.real, wrapper) {
		return c.real
	}
	return wrapper
}

type leaderElectionRunnable interface{ NeedLeaderElection() bool }

// wouldHideMethods is for values of a controller's own types. It may assert such a
// type's methods, and a failed assertion does more harm than a loop that is not braked.
func (c *Cache) wouldHideMethods(value, wrapper any) bool {
	hidden := methods.Hidden(value, wrapper)
	if len(hidden) == 0 {
		return false
	}
	if _, again := c.unwrapped.LoadOrStore(reflect.TypeOf(value), nil); !again {
		c.config.Logger.Info("The brake does not see the events of this cache or informer, because a wrapper would hide some of its methods",
			"type", reflect.TypeOf(value).String(), "methods", hidden)
	}
	return true
}

type wrappedCache struct {
	cache.Cache
	wrapper *Cache
}

func (c *wrappedCache) GetInformer(ctx context.Context, obj client.Object, opts ...cache.InformerGetOption) (cache.Informer, error) {
	informer, err := c.Cache.GetInformer(ctx, obj, opts...)
	if err != nil {
		return informer, err
	}
	return c.wrapper.wrap(ctx, informer, obj), nil
}

func (c *wrappedCache) GetInformerForKind(ctx context.Context, gvk schema.GroupVersionKind, opts ...cache.InformerGetOption) (cache.Informer, error) {
	informer, err := c.Cache.GetInformerForKind(ctx, gvk, opts...)
	if err != nil {
		return informer, err
	}
	if made, _ := c.wrapper.config.Scheme.New(gvk); made != nil {
		if obj, ok := made.(client.Object); ok {
			informer = c.wrapper.wrap(ctx, informer, obj)
		}
	}
	return informer, nil
}

func (c *wrappedCache) RemoveInformer(ctx context.Context, obj client.Object) error {
	c.wrapper.config.Observer.InformerRemoved(obj)
	if removed, ok := c.wrapper.formOf(obj); ok {
		c.wrapper.remove(removed.resource, func(h *handler) bool { return h.form == removed })
	}
	return c.Cache.RemoveInformer(ctx, obj)
}

// A form is what one informer watches: a kind as a Go type, unstructured or as metadata.
type form struct {
	gvk      schema.GroupVersionKind
	goType   reflect.Type
	resource schema.GroupResource
}

func (c *Cache) formOf(obj client.Object) (form, bool) {
	gvk, err := apiutil.GVKForObject(obj, c.config.Scheme)
	if err != nil || reflect.TypeOf(obj).Kind() != reflect.Pointer {
		return form{}, false
	}
	resource, _ := ledger.MappingOf(c.config.Mapper, gvk)
	return form{gvk: gvk, goType: reflect.TypeOf(obj), resource: resource}, true
}

func (c *Cache) add(h *handler) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.handlers[h.form.resource] = append(c.handlers[h.form.resource], h)
}

// remove detaches the chosen handlers of a resource, which get no further event.
func (c *Cache) remove(resource schema.GroupResource, chosen func(*handler) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var kept []*handler
	for _, h := range c.handlers[resource] {
		if chosen(h) {
			h.removed.Store(true)
		} else {
			kept = append(kept, h)
		}
	}
	c.handlers[resource] = kept
	if len(kept) == 0 {
		delete(c.handlers, resource)
	}
}
