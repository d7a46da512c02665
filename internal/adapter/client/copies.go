package client

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

// copies knows where a copy of an object can be had without starting an informer,
// waiting for one, or needing a permission that the controller does not already use.
//
// A read through a cached client starts the informer that it lacks. So an object is
// read only in a form, and a namespace, in which the controller has been seen to read.
type copies struct {
	client client.Client
	// cache is the manager's. It is nil for a wrapper that has no manager.
	cache  client.Reader
	scope  func() ledger.Scope
	recent recentReads
	// applied has the responses to the latest applies of status.
	applied recentReads
	routes  *routes

	uses  sync.Map // form to *uses
	mu    sync.RWMutex
	kinds map[shape]*kind
}

func newCopies(c client.Client, cache client.Reader) *copies {
	scope := sync.OnceValue(func() ledger.Scope { return ledger.ScopeOf(c.RESTMapper()) })
	return &copies{client: c, cache: cache, scope: scope, routes: routesOf(c), kinds: map[shape]*kind{}}
}

var (
	errUnreadable = errors.New("the controller is not known to read this")
	errOtherRoute = errors.New("the write may go elsewhere than the copy came from")
)

// A source is a client as the engine sees it during one call.
type source struct {
	client *Client
	ctx    context.Context
	call   *call
}

// Copy implements [engine.Source].
func (s source) Copy(mayRequest bool) (engine.Copy, engine.Reason) {
	c, call := s.client, s.call
	if !call.routeIsKnown {
		return engine.Copy{}, engine.OtherRoute
	}
	reading := c.Reading
	if !mayRequest {
		reading = Passive
	}
	for _, f := range call.forms() {
		found, err := c.copies.read(s.ctx, f, call, reading)
		if err != nil {
			c.copies.usesOf(f).missed.Store(true)
		}
		switch {
		case errors.Is(err, errUnreadable):
			continue
		case errors.Is(err, errOtherRoute):
			return engine.Copy{}, engine.OtherRoute
		case apierrors.IsNotFound(err):
			return engine.Copy{}, engine.NotFound
		case err != nil:
			return engine.Copy{}, engine.ReadFailed
		case sharesMemory(call.object, found.Object):
			return engine.Copy{}, engine.Misleading
		default:
			return found, ""
		}
	}
	return engine.Copy{}, engine.Unreadable
}

// forms returns the forms in which a copy will do, best first.
func (c *call) forms() []form {
	own := formOf(c.object, c.GVK)
	typed := form{gvk: c.GVK, typed: true}
	switch {
	case c.Verb == engine.Apply:
		// An apply is checked path by path. The typed form is the more likely to be cached.
		return []form{typed, {gvk: c.GVK}}
	case c.Subresource == "" && own != typed:
		// The response to the same write shows whether the Go type can stand in.
		return []form{own, typed}
	default:
		return []form{own}
	}
}

// takesTypedCopy reports whether a repeat of the call may be compared with a copy in the kind's Go type.
func (c *call) takesTypedCopy() bool {
	return slices.Contains(c.forms(), form{gvk: c.GVK, typed: true})
}

// read returns the object as the controller would see it: from a cache, from the controller's
// own last read, or from a request. The result may share memory with a cache, and must not be changed.
func (c *copies) read(ctx context.Context, f form, call *call, reading Reading) (engine.Copy, error) {
	last, wasRead := c.recent.take(call.Key, f)
	uses := c.usesOf(f)
	use := uses.in(call.Key.Namespace)
	if reading == Always {
		use = gotten
	}
	unproven := !c.routes.learnt.Load()

	var cached client.Object
	cacheErr := errUnreadable
	if use != 0 || uses.watched.Load() {
		cached, cacheErr = c.fromCache(ctx, f, call.Key)
	}
	mayGet := reading != Passive && use&gotten != 0 && uses.uncached.Load() && !uses.forbidden.Load()
	switch {
	case cacheErr == nil && call.User == defaultRoute:
		if response := c.responseAheadOf(cached, call); response != nil {
			return engine.Copy{Object: response, Watched: true, Verbatim: true}, nil
		}
		return engine.Copy{Object: cached, Watched: true, RouteIsUnproven: unproven}, nil
	case wasRead && c.routes.takes(last.ctx, call.User):
		return engine.Copy{Object: last.object, ReadAt: last.at, Verbatim: true, RouteIsUnproven: unproven}, nil
	case cacheErr == nil:
		return engine.Copy{}, errOtherRoute
	case errors.Is(cacheErr, errUnreadable) && mayGet:
		return c.fromServer(ctx, f, call.Key)
	default:
		return engine.Copy{}, cacheErr
	}
}

// fromServer sends a get. That has the write's own context, and so its route.
func (c *copies) fromServer(ctx context.Context, f form, key ledger.Key) (engine.Copy, error) {
	obj := c.empty(f)
	start := time.Now()
	err := c.client.Get(ctx, nameOf(key), obj, noWait{})
	if apierrors.IsForbidden(err) {
		c.usesOf(f).forbidden.Store(true) // The controller's permission is for other objects.
	}
	return engine.Copy{Object: obj, ReadAt: start, Verbatim: true}, err
}

// responseAheadOf returns the response to the last apply of status, if the cache has yet to
// show it. Another applier's event often starts a pass that early, and if that pass's noise
// were sent, it would start the other's next pass in turn.
func (c *copies) responseAheadOf(cached client.Object, call *call) client.Object {
	if !call.isStatusApply() {
		return nil
	}
	last, found := c.applied.take(call.Key, formOf(call.object, call.GVK))
	if !found || last.object.GetUID() != cached.GetUID() {
		return nil
	}
	const maxLag = 5 * time.Second
	if time.Since(last.at) > maxLag || ledger.AtLeast(cached.GetResourceVersion(), last.object.GetResourceVersion()) {
		return nil
	}
	c.applied.keep(last)
	return last.object
}

// fromCache never waits and sends no request. It may start an informer, so the
// controller must be known to read the form. It fails with NotFound or errUnreadable.
func (c *copies) fromCache(ctx context.Context, f form, key ledger.Key) (client.Object, error) {
	obj := c.empty(f)
	if obj == nil {
		return nil, errUnreadable
	}
	uses := c.usesOf(f)
	err := errUnreadable
	switch {
	case uses.watched.Load():
		// Only here can the deep copy be spared: a client may edit what it has read.
		err = c.cache.Get(cancelled(ctx), nameOf(key), obj, client.UnsafeDisableDeepCopy)
	case !uses.uncached.Load():
		err = c.client.Get(cancelled(ctx), nameOf(key), obj, noWait{})
		// Only a client without a cache heeds the context.
		uses.uncached.Store(errors.Is(err, context.Canceled))
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, errUnreadable
	}
	return obj, err
}

func nameOf(key ledger.Key) client.ObjectKey {
	return client.ObjectKey{Namespace: key.Namespace, Name: key.Name}
}

// cancelled returns a context with which a synced cache still answers, any other cache
// gives up at once, and a client without a cache sends nothing.
func cancelled(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	return ctx
}

// Cached returns the copy of an object that one of the manager's informers holds, or
// nil. It shares memory with the cache, and must not be changed.
func (c *Client) Cached(gvk schema.GroupVersionKind, key ledger.Key) engine.Object {
	for _, f := range [...]form{{gvk: gvk, typed: true}, {gvk: gvk}, {gvk: gvk, metadataOnly: true}} {
		// The cache has an informer for what is watched, and for what is read through it.
		if uses := c.copies.usesOf(f); uses.watched.Load() || uses.in(key.Namespace) != 0 {
			if obj, err := c.copies.fromCache(context.Background(), f, key); err == nil {
				return obj
			}
		}
	}
	return nil
}

// empty returns a new object of this form, or nil if the kind has no Go type.
func (c *copies) empty(f form) client.Object {
	if f.metadataOnly {
		partial := &metav1.PartialObjectMetadata{}
		partial.SetGroupVersionKind(f.gvk)
		return partial
	}
	if !f.typed {
		u := &unstructured.Unstructured{}
		u.SetGroupVersionKind(f.gvk)
		return u
	}
	made, _ := c.client.Scheme().New(f.gvk)
	if _, isUnstructured := made.(runtime.Unstructured); isUnstructured {
		return nil // A fake client registers unstructured kinds in its scheme as it meets them.
	}
	obj, _ := made.(client.Object)
	return obj
}
