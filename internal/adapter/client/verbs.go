package client

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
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
	options := (&client.DeleteOptions{}).ApplyOptions(opts)
	required := ptr.Deref(options.Preconditions, metav1.Preconditions{})
	version := ptr.Deref(required.ResourceVersion, "")
	call := &call{Request: engine.Request{Verb: engine.Delete, DryRun: len(options.DryRun) > 0, DeleteAt: version}, object: obj}
	call.send = func(ctx context.Context) error {
		if call.DeleteAt == version {
			return c.Client.Delete(ctx, obj, opts...)
		}
		renewed := client.Preconditions{UID: required.UID, ResourceVersion: &call.DeleteAt}
		return c.Client.Delete(ctx, obj, append(slices.Clip(opts), renewed)...)
	}
	return c.write(ctx, call)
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

func (w *subResourceWriter) write(ctx context.Context, call *call) error {
	call.Subresource = w.name
	return w.client.write(ctx, call)
}

func (w *subResourceWriter) Create(ctx context.Context, obj, body client.Object, opts ...client.SubResourceCreateOption) error {
	// Older releases drop some of these options, so a dry run is not taken for one.
	return w.write(ctx, &call{
		Request: engine.Request{Verb: engine.Create, Opaque: true},
		object:  obj,
		send:    func(ctx context.Context) error { return w.SubResourceWriter.Create(ctx, obj, body, opts...) },
	})
}

func (w *subResourceWriter) Update(ctx context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	options := (&client.SubResourceUpdateOptions{}).ApplyOptions(opts)
	if options.SubResourceBody == nil {
		return w.write(ctx, updateCall(obj, &options.UpdateOptions, func(ctx context.Context, obj client.Object) error {
			return w.SubResourceWriter.Update(ctx, obj, opts...)
		}))
	}
	call := updateCall(options.SubResourceBody, &options.UpdateOptions, func(ctx context.Context, body client.Object) error {
		return w.SubResourceWriter.Update(ctx, obj, append(slices.Clip(opts), client.WithSubResourceBody(body))...)
	})
	call.parent = obj
	return w.write(ctx, call)
}

func (w *subResourceWriter) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
	options := (&client.SubResourcePatchOptions{}).ApplyOptions(opts)
	if options.SubResourceBody == nil {
		return w.write(ctx, patchCall(obj, patch, &options.PatchOptions, func(ctx context.Context, obj client.Object, patch client.Patch) error {
			return w.SubResourceWriter.Patch(ctx, obj, patch, opts...)
		}))
	}
	call := patchCall(options.SubResourceBody, patch, &options.PatchOptions, func(ctx context.Context, _ client.Object, patch client.Patch) error {
		return w.SubResourceWriter.Patch(ctx, obj, patch, opts...)
	})
	call.parent = obj
	return w.write(ctx, call)
}

func (w *subResourceWriter) Apply(ctx context.Context, config runtime.ApplyConfiguration, opts ...client.SubResourceApplyOption) error {
	options := (&client.SubResourceApplyOptions{}).ApplyOpts(opts)
	call := applyCall(config, &options.ApplyOptions, func(ctx context.Context, config runtime.ApplyConfiguration) error {
		return w.SubResourceWriter.Apply(ctx, config, opts...)
	})
	if options.SubResourceBody != nil {
		call.Opaque = true
		call.readPatch = nil // config only names the target.
	}
	return w.write(ctx, call)
}
