// Package client adapts a controller-runtime client to the engine. It turns each
// write into an [engine.Request], finds a copy of the object for the engine to
// judge by, and then sends the write or fills in the caller's object.
package client

import (
	"context"

	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/adapter"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/metrics"
)

// A Client embeds the upstream interface, which grows between releases.
type Client struct {
	client.Client
	Engine   engine.Engine
	Reporter adapter.Reporter
	Reading  Reading

	copies *copies
	// live is set if every read of the embedded client is a request.
	live bool
}

// Reading says how far a client may go to get a copy of an object.
type Reading uint8

const (
	// Passive uses running informers, and what the controller has just read.
	Passive Reading = iota
	// InPlaceOfWrite may also get an object, if the controller gets that kind in that namespace.
	InPlaceOfWrite
	// Always gets any object. It is for a wrapper that cannot see the controller's reads.
	Always
)

// Wrap returns a Client over c, for the caller to adjust before its first use.
// Without options in its engine it only records writes.
//
// If c comes from this package, the result is a copy of it and not a second layer,
// so that both share what is known about the controller's reads.
func Wrap(c client.Client) *Client {
	if watching, ok := c.(watchingClient); ok {
		c = watching.Client
	}
	if wrapped, ok := c.(*Client); ok {
		clone := *wrapped
		return &clone
	}
	return &Client{Client: c, Engine: engine.Engine{Ledger: ledger.Process}, copies: newCopies(c, nil)}
}

// UseCache makes c judge by the informers of cache. It must be told which of
// them run: see [Client.InformerStarted].
func (c *Client) UseCache(cache client.Reader) { c.copies = newCopies(c.Client, cache) }

// APIReader returns r, which reads from the API server, such that c can judge
// by what it reads and never by anything older.
func (c *Client) APIReader(r client.Reader) client.Reader {
	// A manager's API reader is a whole client, and some controllers rely on that.
	whole, ok := r.(client.Client)
	if !ok {
		return r
	}
	reader := &Client{Client: whole, Engine: engine.Engine{Ledger: c.Engine.Ledger}, Reporter: c.Reporter, copies: c.copies, live: true}
	return reader.WithInterfaces()
}

// WithInterfaces returns c with the optional interfaces of the client beneath it.
func (c *Client) WithInterfaces() client.Client {
	if _, ok := c.Client.(client.WithWatch); ok {
		return watchingClient{c}
	}
	return c
}

type watchingClient struct{ *Client }

func (c watchingClient) Watch(ctx context.Context, list client.ObjectList, opts ...client.ListOption) (watch.Interface, error) {
	return c.Client.Client.(client.WithWatch).Watch(ctx, list, opts...)
}

// identity stands for the client beneath c. If that is no pointer, it stands for this wrapper of it.
func (c *Client) identity() ledger.Identity {
	identity, isPointer := ledger.IdentityOf(c.Client)
	if !isPointer {
		identity, _ = ledger.IdentityOf(c.copies)
	}
	return identity
}

// guard runs the library's own part of a call. A panic in it is logged and counted.
// The part runs code of the user's types and of mock clients, which may panic.
func (c *Client) guard(ctx context.Context, part func()) {
	defer func() {
		if r := recover(); r != nil {
			metrics.Recovered(c.Reporter.LoggerFor(ctx), "client", r)
		}
	}()
	part()
}
