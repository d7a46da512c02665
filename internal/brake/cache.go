package brake

import (
	"context"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/statusquo/statusquo/internal/ledger"
)

// An Observer is told which informers run.
type Observer interface {
	InformerStarted(client.Object)
	InformerRemoved(client.Object)
}

// WrapCache returns c with the brake in front of every handler of its
// informers. It tells reader which forms are watched.
func (b *Brake) WrapCache(c cache.Cache, scheme *runtime.Scheme, reader Observer) cache.Cache {
	return &brakedCache{Cache: c, brake: b, scheme: scheme, reader: reader}
}

type brakedCache struct {
	cache.Cache
	brake  *Brake
	scheme *runtime.Scheme
	reader Observer
}

func (c *brakedCache) GetInformer(ctx context.Context, obj client.Object, opts ...cache.InformerGetOption) (cache.Informer, error) {
	informer, err := c.Cache.GetInformer(ctx, obj, opts...)
	if err != nil {
		return informer, err
	}
	return c.wrap(informer, obj), nil
}

func (c *brakedCache) GetInformerForKind(ctx context.Context, gvk schema.GroupVersionKind, opts ...cache.InformerGetOption) (cache.Informer, error) {
	informer, err := c.Cache.GetInformerForKind(ctx, gvk, opts...)
	if err != nil {
		return informer, err
	}
	if made, _ := c.scheme.New(gvk); made != nil {
		if obj, ok := made.(client.Object); ok {
			informer = c.wrap(informer, obj)
		}
	}
	return informer, nil
}

func (c *brakedCache) RemoveInformer(ctx context.Context, obj client.Object) error {
	c.reader.InformerRemoved(obj)
	if removed, ok := c.sourceOf(obj); ok {
		c.brake.remove(removed.resource, func(h *handler) bool { return h.source.sameAs(removed) })
	}
	return c.Cache.RemoveInformer(ctx, obj)
}

func (c *brakedCache) wrap(informer cache.Informer, obj client.Object) cache.Informer {
	source, ok := c.sourceOf(obj)
	if !ok {
		return informer
	}
	c.reader.InformerStarted(obj)
	braked := &brakedInformer{Informer: informer, brake: c.brake, source: source}
	if shared, ok := informer.(toolscache.SharedIndexInformer); ok {
		return &sharedInformer{brakedInformer: braked, promoted: promoted{promotedTwice{shared}}}
	}
	return braked
}

// sharedInformer is for an informer that is also one of client-go's, which
// Cluster API and others assert. Go selects the least deeply embedded method, so
// the real informer supplies only those that brakedInformer lacks.
type sharedInformer struct {
	*brakedInformer
	promoted
}

type (
	promoted      struct{ promotedTwice }
	promotedTwice struct{ toolscache.SharedIndexInformer }
)

var _ toolscache.SharedIndexInformer = &sharedInformer{}

// A source is an informer's kind and form.
type source struct {
	cache    client.Reader
	gvk      schema.GroupVersionKind
	goType   reflect.Type
	resource schema.GroupResource
}

func (c *brakedCache) sourceOf(obj client.Object) (*source, bool) {
	gvk, err := apiutil.GVKForObject(obj, c.scheme)
	goType := reflect.TypeOf(obj)
	resource, _ := ledger.MappingOf(c.brake.Mapper, gvk)
	return &source{resource: resource, cache: c.Cache, gvk: gvk, goType: goType}, err == nil && goType.Kind() == reflect.Pointer
}

func (s *source) sameAs(other *source) bool { return s.gvk == other.gvk && s.goType == other.goType }

func (s *source) get(key ledger.Key) (obj client.Object, found bool) {
	defer func() { _ = recover() }() // Some types are of no use until their constructor has run.
	obj = reflect.New(s.goType.Elem()).Interface().(client.Object)
	switch obj.(type) {
	case runtime.Unstructured, *metav1.PartialObjectMetadata:
		obj.GetObjectKind().SetGroupVersionKind(s.gvk)
	}
	// A synced cache ignores the context, and any other is not worth waiting for.
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return obj, s.cache.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, obj) == nil
}

type brakedInformer struct {
	cache.Informer
	brake  *Brake
	source *source
}

type registration = toolscache.ResourceEventHandlerRegistration

func (i *brakedInformer) AddEventHandler(next toolscache.ResourceEventHandler) (registration, error) {
	return i.add(next, i.Informer.AddEventHandler)
}

func (i *brakedInformer) AddEventHandlerWithResyncPeriod(next toolscache.ResourceEventHandler, period time.Duration) (registration, error) {
	return i.add(next, func(h toolscache.ResourceEventHandler) (registration, error) {
		return i.Informer.AddEventHandlerWithResyncPeriod(h, period)
	})
}

func (i *brakedInformer) AddEventHandlerWithOptions(next toolscache.ResourceEventHandler, options toolscache.HandlerOptions) (registration, error) {
	return i.add(next, func(h toolscache.ResourceEventHandler) (registration, error) {
		return i.Informer.AddEventHandlerWithOptions(h, options)
	})
}

func (i *brakedInformer) add(next toolscache.ResourceEventHandler, register func(toolscache.ResourceEventHandler) (registration, error)) (registration, error) {
	if _, braked := next.(*handler); braked {
		return register(next) // A second brake would double each delay.
	}
	kind := i.source.gvk.GroupKind()
	h := &handler{
		brake: i.brake, next: next, kind: kind, limits: *i.brake.Limits.For(kind), source: i.source,
		episodes: map[types.UID]*episode{},
	}
	if !i.brake.add(h) {
		return register(next)
	}
	handle, err := register(h)
	if err != nil {
		i.brake.remove(i.source.resource, func(other *handler) bool { return other == h })
		return handle, err
	}
	i.brake.mu.Lock()
	defer i.brake.mu.Unlock()
	h.registration = handle
	return handle, nil
}

func (i *brakedInformer) RemoveEventHandler(handle registration) error {
	if err := i.Informer.RemoveEventHandler(handle); err != nil {
		return err
	}
	i.brake.remove(i.source.resource, func(h *handler) bool { return sameHandle(reflect.ValueOf(h.registration), reflect.ValueOf(handle)) })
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
