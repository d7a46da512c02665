package client

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

// Get implements [client.Reader].
func (c *Client) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	start := time.Now()
	err := c.Client.Get(ctx, key, obj, opts...)
	if err == nil || apierrors.IsNotFound(err) {
		c.guard(ctx, func() { c.noteGet(ctx, key, obj, err == nil, start) })
	}
	return err
}

// noteGet does not allocate for a cached read of a version that has been read before.
func (c *Client) noteGet(ctx context.Context, name client.ObjectKey, obj client.Object, found bool, start time.Time) {
	kind := c.copies.kindOf(obj)
	if kind == nil {
		return
	}
	key := keyOf(kind.resource, kind.scope, name)
	c.Engine.Ledger.Reading(ctx, key)
	if !c.live {
		kind.uses.add(key.Namespace, gotten)
	}
	if !found {
		// This is how a controller learns that an object has gone.
		c.copies.recent.forget(key)
		c.compareWithCache(ctx, kind, key, &metav1.ObjectMeta{})
		c.Engine.Ledger.NotFound(key, c.copies.scope(), c.readsLive(kind))
		return
	}
	c.compareWithCache(ctx, kind, key, obj)
	c.noteShown(kind, key, obj, ledger.ReconcileOf(ctx))

	// The next write is judged by this read if it is likely to find no cached copy.
	cacheHasMissed := c.live && kind.uses.missed.Load()
	if kind.uses.uncached.Load() || cacheHasMissed {
		clone := obj.DeepCopyObject().(client.Object)
		c.copies.recent.keep(recentRead{key: key, form: kind.form, object: clone, at: start, ctx: ctx})
	}
}

// noteShown is for an object that the controller is about to get, from a read or an event.
func (c *Client) noteShown(kind *kind, key ledger.Key, obj client.Object, pass ledger.Reconcile) {
	shown := c.copyOf(key, obj)
	hasFingerprint := c.Engine.Ledger.Read(shown, pass)
	if kind.resource == engine.Definitions {
		c.Engine.SawDefinition(obj)
		return
	}
	// The controller may edit the cache's own object, and its write would then look like a
	// no-op. Most built-in objects that it watches are ones whose status it never writes.
	mayWriteStatus := c.Engine.Status != nil && (!kind.builtIn || kind.uses.statusIsWritten.Load())
	if hasFingerprint || !mayWriteStatus || c.readsLive(kind) {
		return
	}
	if content, ok := engine.ContentOf(obj, kind.gvk); ok {
		c.Engine.Ledger.SetFingerprint(shown, content)
	}
}

// compareWithCache voids the cached copy if the API server has shown something else. live is empty if it has no such object.
func (c *Client) compareWithCache(ctx context.Context, kind *kind, key ledger.Key, live metav1.Object) {
	if !c.readsLive(kind) || !c.copies.routes.takes(ctx, defaultRoute) {
		return
	}
	if cached := c.Cached(kind.gvk, key); cached != nil {
		c.Engine.Ledger.CompareWithServer(c.copyOf(key, cached), live.GetUID(), live.GetResourceVersion())
	}
}

// List implements [client.Reader].
func (c *Client) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	err := c.Client.List(ctx, list, opts...)
	if err == nil {
		c.guard(ctx, func() { c.noteList(ctx, list, opts) })
	}
	return err
}

func (c *Client) noteList(ctx context.Context, list client.ObjectList, opts []client.ListOption) {
	kind := c.copies.kindOf(list)
	if kind == nil {
		return
	}
	c.Engine.Ledger.Reading(ctx, ledger.Key{Resource: kind.resource})
	if !c.live {
		kind.uses.add(namespaceOf(opts), listed)
	}
	if !c.readsLive(kind) && kind.resource != engine.Definitions {
		return // The items are the cache's own.
	}
	// This fails only for a list without items.
	_ = meta.EachListItem(list, func(item runtime.Object) error {
		if obj, ok := item.(client.Object); ok {
			key := keyOf(kind.resource, kind.scope, client.ObjectKeyFromObject(obj))
			c.compareWithCache(ctx, kind, key, obj)
			c.noteShown(kind, key, obj, ledger.Reconcile{})
		}
		return nil
	})
}

// readsLive reports whether reads of kind are known to go to the API server.
func (c *Client) readsLive(kind *kind) bool { return c.live || kind.uses.uncached.Load() }

func (c *Client) copyOf(key ledger.Key, obj client.Object) ledger.Object {
	return ledger.Object{Key: key, Scope: c.copies.scope(), UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion()}
}

// namespaceOf spares the common options from being applied, which allocates.
func namespaceOf(opts []client.ListOption) (namespace string) {
	for _, opt := range opts {
		switch opt := opt.(type) {
		case client.InNamespace:
			namespace = string(opt)
		case client.MatchingLabels, client.MatchingFields, client.HasLabels, client.MatchingLabelsSelector, client.MatchingFieldsSelector:
		default:
			options := &client.ListOptions{Namespace: namespace}
			opt.ApplyToList(options)
			namespace = options.Namespace
		}
	}
	return namespace
}

// InformerStarted notes that the cache has an informer for obj's form, in all of its namespaces.
func (c *Client) InformerStarted(obj client.Object) {
	c.guard(context.Background(), func() {
		if kind := c.copies.kindOf(obj); kind != nil {
			kind.uses.watched.Store(true)
		}
	})
}

// InformerRemoved notes that reading obj's form would start an informer again.
func (c *Client) InformerRemoved(obj client.Object) {
	c.guard(context.Background(), func() {
		if kind := c.copies.kindOf(obj); kind != nil {
			kind.uses.clear()
		}
	})
}

// Delivered notes an informer's object that a handler is about to get.
func (c *Client) Delivered(obj client.Object) {
	c.guard(context.Background(), func() {
		if kind := c.copies.kindOf(obj); kind != nil {
			c.noteShown(kind, keyOf(kind.resource, kind.scope, client.ObjectKeyFromObject(obj)), obj, ledger.Reconcile{})
		}
	})
}
