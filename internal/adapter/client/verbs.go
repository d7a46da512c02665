package client

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

// Create implements [client.Writer].
func (c *Client) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	options := (&client.CreateOptions{}).ApplyOptions(opts)
	return c.write(ctx, &call{
		Request: engine.Request{Verb: engine.Create, DryRun: len(options.DryRun) > 0, Opaque: options.Raw != nil},
		object:  obj, send: func(ctx context.Context) error { return c.Client.Create(ctx, obj, opts...) },
	})
}

// Delete implements [client.Writer].
func (c *Client) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	return c.write(ctx, &call{
		Request: engine.Request{Verb: engine.Delete, DryRun: len((&client.DeleteOptions{}).ApplyOptions(opts).DryRun) > 0},
		object:  obj, send: func(ctx context.Context) error { return c.Client.Delete(ctx, obj, opts...) },
	})
}

// DeleteAllOf implements [client.Writer].
func (c *Client) DeleteAllOf(ctx context.Context, obj client.Object, opts ...client.DeleteAllOfOption) error {
	namespace := (&client.DeleteAllOfOptions{}).ApplyOptions(opts).Namespace
	return c.write(ctx, &call{
		Request: engine.Request{Key: ledger.Key{Namespace: namespace}, Verb: engine.Delete, ManyObjects: true},
		object:  obj, send: func(ctx context.Context) error { return c.Client.DeleteAllOf(ctx, obj, opts...) },
	})
}

// Update implements [client.Writer].
func (c *Client) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	return c.write(ctx, updateCall(obj, (&client.UpdateOptions{}).ApplyOptions(opts),
		func(ctx context.Context, obj client.Object) error { return c.Client.Update(ctx, obj, opts...) }))
}

// Patch implements [client.Writer].
func (c *Client) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	return c.write(ctx, patchCall(obj, patch, (&client.PatchOptions{}).ApplyOptions(opts),
		func(ctx context.Context, obj client.Object, patch client.Patch) error {
			return c.Client.Patch(ctx, obj, patch, opts...)
		}))
}

// Apply implements [client.Writer].
func (c *Client) Apply(ctx context.Context, config runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	return c.write(ctx, applyCall(config, (&client.ApplyOptions{}).ApplyOptions(opts),
		func(ctx context.Context, config runtime.ApplyConfiguration) error {
			return c.Client.Apply(ctx, config, opts...)
		}))
}

// Status implements [client.StatusClient].
func (c *Client) Status() client.SubResourceWriter {
	inner := c.Client.Status()
	writer := &subResourceWriter{SubResourceWriter: inner, client: c, name: "status"}
	if reader, ok := inner.(client.SubResourceReader); ok {
		return subResourceClient{reader, writer}
	}
	return writer
}

// SubResource implements [client.SubResourceClientConstructor].
func (c *Client) SubResource(name string) client.SubResourceClient {
	inner := c.Client.SubResource(name)
	return subResourceClient{inner, &subResourceWriter{SubResourceWriter: inner, client: c, name: name}}
}

type subResourceClient struct {
	client.SubResourceReader
	*subResourceWriter
}

type subResourceWriter struct {
	client.SubResourceWriter
	client *Client
	name   string
}

// write takes hasBody, which is set if the caller sends another object than the one named.
func (w *subResourceWriter) write(ctx context.Context, call *call, hasBody bool) error {
	call.Subresource = w.name
	call.Opaque = call.Opaque || hasBody
	return w.client.write(ctx, call)
}

func (w *subResourceWriter) Create(ctx context.Context, obj, body client.Object, opts ...client.SubResourceCreateOption) error {
	// Older releases drop some of these options, so a dry run is not taken for one.
	return w.write(ctx, &call{
		Request: engine.Request{Verb: engine.Create},
		object:  obj, send: func(ctx context.Context) error { return w.SubResourceWriter.Create(ctx, obj, body, opts...) },
	}, true)
}

func (w *subResourceWriter) Update(ctx context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	options := (&client.SubResourceUpdateOptions{}).ApplyOptions(opts)
	call := updateCall(obj, &options.UpdateOptions,
		func(ctx context.Context, obj client.Object) error {
			return w.SubResourceWriter.Update(ctx, obj, opts...)
		})
	return w.write(ctx, call, options.SubResourceBody != nil)
}

func (w *subResourceWriter) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
	options := (&client.SubResourcePatchOptions{}).ApplyOptions(opts)
	call := patchCall(obj, patch, &options.PatchOptions,
		func(ctx context.Context, obj client.Object, patch client.Patch) error {
			return w.SubResourceWriter.Patch(ctx, obj, patch, opts...)
		})
	return w.write(ctx, call, options.SubResourceBody != nil)
}

func (w *subResourceWriter) Apply(ctx context.Context, config runtime.ApplyConfiguration, opts ...client.SubResourceApplyOption) error {
	options := (&client.SubResourceApplyOptions{}).ApplyOpts(opts)
	call := applyCall(config, &options.ApplyOptions,
		func(ctx context.Context, config runtime.ApplyConfiguration) error {
			return w.SubResourceWriter.Apply(ctx, config, opts...)
		})
	return w.write(ctx, call, options.SubResourceBody != nil)
}
