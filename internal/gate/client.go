package gate

import (
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/baseline"
	"github.com/statusquo/statusquo/internal/ledger"
)

// A Client passes writes through the gate. It embeds the upstream interface,
// which grows between releases.
type Client struct {
	client.Client
	reader *baseline.Reader
	ledger *ledger.Ledger
	// objects and status judge writes to the object and to its status. Where one
	// is nil, those writes are only entered in the ledger.
	objects, status Policy
}

var _ client.Client = (*Client)(nil)

// New returns a client without policies that gets its baselines from reader.
func New(c client.Client, reader *baseline.Reader) *Client {
	if wrapped, ok := c.(*Client); ok {
		clone := *wrapped
		clone.reader = reader
		return &clone
	}
	return &Client{Client: c, reader: reader, ledger: ledger.Process}
}

// Wrap returns c, if it is a Client, so that policies are added side by side
// and share what is known about the controller's reads. Else it returns a new one.
func Wrap(c client.Client) *Client {
	if wrapped, ok := c.(*Client); ok {
		return wrapped
	}
	return New(c, baseline.NewReader(c, nil))
}

// WithObjects returns a copy of c in which policy judges writes to objects.
func (c Client) WithObjects(policy Policy) *Client {
	c.objects = policy
	return &c
}

// WithStatus returns a copy of c in which policy judges writes to status.
func (c Client) WithStatus(policy Policy) *Client {
	c.status = policy
	return &c
}

// WithLedger returns a copy of c that uses l, as if it ran in another process.
func (c Client) WithLedger(l *ledger.Ledger) *Client {
	c.ledger = l
	return &c
}

// Create implements [client.Writer].
func (c *Client) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	options := (&client.CreateOptions{}).ApplyOptions(opts)
	return c.write(ctx, &call{
		object: obj, creates: true, dryRun: len(options.DryRun) > 0, opaque: options.Raw != nil,
		send: func(ctx context.Context) error { return c.Client.Create(ctx, obj, opts...) },
	})
}

// Delete implements [client.Writer].
func (c *Client) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	return c.write(ctx, &call{
		object: obj, deletes: true, dryRun: len((&client.DeleteOptions{}).ApplyOptions(opts).DryRun) > 0,
		send: func(ctx context.Context) error { return c.Client.Delete(ctx, obj, opts...) },
	})
}

// DeleteAllOf implements [client.Writer].
func (c *Client) DeleteAllOf(ctx context.Context, obj client.Object, opts ...client.DeleteAllOfOption) error {
	if target, ok := c.identify(obj, client.ObjectKey{}); ok {
		defer c.ledger.BeginWide(target.key, target.scope).Unknown()
	}
	return c.Client.DeleteAllOf(ctx, obj, opts...)
}

// Update implements [client.Writer].
func (c *Client) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	call := updateCall(obj, (&client.UpdateOptions{}).ApplyOptions(opts),
		func(ctx context.Context, obj client.Object) error { return c.Client.Update(ctx, obj, opts...) })
	return c.write(ctx, call)
}

// Patch implements [client.Writer].
func (c *Client) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	call := patchCall(obj, patch, (&client.PatchOptions{}).ApplyOptions(opts),
		func(ctx context.Context, patch client.Patch) error { return c.Client.Patch(ctx, obj, patch, opts...) })
	return c.write(ctx, call)
}

// Apply implements [client.Writer].
func (c *Client) Apply(ctx context.Context, config runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	call := applyCall(config, (&client.ApplyOptions{}).ApplyOptions(opts),
		func(ctx context.Context, config runtime.ApplyConfiguration) error {
			return c.Client.Apply(ctx, config, opts...)
		})
	return c.write(ctx, call)
}

// Status implements [client.StatusClient].
func (c *Client) Status() client.SubResourceWriter {
	return &subResourceWriter{SubResourceWriter: c.Client.Status(), gate: c, name: "status"}
}

// SubResource implements [client.SubResourceClientConstructor].
func (c *Client) SubResource(name string) client.SubResourceClient {
	inner := c.Client.SubResource(name)
	return struct {
		client.SubResourceReader
		*subResourceWriter
	}{inner, &subResourceWriter{SubResourceWriter: inner, gate: c, name: name}}
}

// route returns what stands for the client beneath c, which may add a field
// manager or a dry run that c cannot see.
func (c *Client) route() any {
	if reflect.ValueOf(c.Client).Comparable() {
		return c.Client
	}
	return c.reader
}

type subResourceWriter struct {
	client.SubResourceWriter
	gate *Client
	name string
}

// write takes hasBody, which is set if the caller sends another object than the one named.
func (w *subResourceWriter) write(ctx context.Context, call *call, hasBody bool) error {
	call.subresource = w.name
	call.opaque = call.opaque || hasBody || w.name != "status"
	return w.gate.write(ctx, call)
}

func (w *subResourceWriter) Create(ctx context.Context, obj, body client.Object, opts ...client.SubResourceCreateOption) error {
	// Older releases drop some of these options, so a dry run is not taken for one.
	return w.write(ctx, &call{
		object: obj,
		send:   func(ctx context.Context) error { return w.SubResourceWriter.Create(ctx, obj, body, opts...) },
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
		func(ctx context.Context, patch client.Patch) error {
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
