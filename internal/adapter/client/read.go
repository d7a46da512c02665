package client

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/adapter"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// Get implements [client.Reader].
func (c *Client) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	err := c.Client.Get(ctx, key, obj, opts...)
	if err == nil || apierrors.IsNotFound(err) {
		c.guard(ctx, func() { c.noteGet(key, obj, err == nil) })
	}
	return err
}

// noteGet does not allocate for a cached read of an object that exists.
func (c *Client) noteGet(name client.ObjectKey, obj client.Object, found bool) {
	kind := c.copies.kindOf(obj)
	if kind == nil {
		return
	}
	key := keyOf(kind.resource, kind.scope, name)
	if !c.live {
		kind.uses.add(key.Namespace, gotten)
	}
	if !found {
		// This is how a controller learns that an object has gone.
		c.copies.recent.forget(key)
		c.Engine.Ledger.NotFound(key, c.copies.scope(), c.readsLive(kind))
		return
	}
	c.Engine.Ledger.Read(c.copyOf(key, obj))
	if kind.uses.uncached.Load() || c.live && kind.uses.missed.Load() {
		c.copies.recent.keep(key, kind.form, obj)
	}
}

// List implements [client.Reader].
func (c *Client) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	err := c.Client.List(ctx, list, opts...)
	if err == nil {
		c.guard(ctx, func() { c.noteList(list, opts) })
	}
	return err
}

func (c *Client) noteList(list client.ObjectList, opts []client.ListOption) {
	kind := c.copies.kindOf(list)
	if kind == nil {
		return
	}
	if !c.live {
		kind.uses.add(namespaceOf(opts), listed)
		kind.uses.lists.Add(1)
	}
	if c.readsLive(kind) {
		// The items may be newer than any cache's. This fails only for a list without items.
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			if obj, ok := item.(client.Object); ok {
				c.Engine.Ledger.Saw(c.copyOf(keyOf(kind.resource, kind.scope, client.ObjectKeyFromObject(obj)), obj))
			}
			return nil
		})
	}
}

// readsLive reports whether reads of kind are known to go to the API server.
func (c *Client) readsLive(kind *kind) bool { return c.live || kind.uses.uncached.Load() }

func (c *Client) copyOf(key ledger.Key, obj client.Object) ledger.Object {
	return ledger.Object{Key: key, Scope: c.copies.scope(), UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion()}
}

// passOf tells which writes are one try: those of one reconcile, or else those with
// no read between them. If the controller reads elsewhere, each write is a try.
func (c *Client) passOf(ctx context.Context, call *call) ledger.Pass {
	pass := adapter.PassOf(ctx)
	if pass != (ledger.Pass{}) {
		return pass
	}
	for _, f := range call.forms() {
		if uses := c.copies.usesOf(f); uses.in(call.Key.Namespace) != 0 {
			pass = ledger.Pass{ID: pass.ID + jsontree.Digest(uses.lists.Load()), EndsAtRead: true}
		}
	}
	return pass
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
