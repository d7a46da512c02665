package client

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// A source is a client as the engine sees it during one call.
type source struct {
	client *Client
	ctx    context.Context
	call   *call
}

func (s source) Copy(mayRequest bool) (engine.Copy, engine.Reason) {
	return s.client.find(s.ctx, s.call, mayRequest)
}

func (s source) Detach() engine.LateSender {
	original := s.call
	detached := call{
		Request:       engine.Request{Key: original.Key, GVK: original.GVK, Subresource: original.Subresource, Verb: original.Verb, User: original.User},
		object:        jsontree.Empty(original.object),
		routeIsKnown:  true,
		sendBody:      original.sendBody,
		isApplyConfig: original.isApplyConfig,
	}
	detached.object.GetObjectKind().SetGroupVersionKind(original.GVK)
	detached.object.SetNamespace(original.object.GetNamespace())
	detached.object.SetName(original.object.GetName())
	return &lateSender{client: s.client, call: detached}
}

// A lateSender sends a deferred write through the client that was given it.
type lateSender struct {
	client *Client
	// call has an object of the caller's Go type that holds only its name.
	call call
}

func (s *lateSender) Guard(ctx context.Context, part func()) { s.client.guard(ctx, part) }

func (s *lateSender) Copy(ctx context.Context) engine.Copy {
	found, _ := s.client.find(ctx, &s.call, false)
	return found
}

func (s *lateSender) Send(ctx context.Context, d *engine.Decision) {
	defer s.client.report(ctx, d)
	late := s.call
	late.object = late.object.DeepCopyObject().(client.Object)
	send := late.sendInstead(*d.Body)
	if send == nil {
		// The caller's Go type does not decode all that it encodes. Its write must not be lost for that.
		body := *d.Body
		body.Fields = jsontree.Without(body.Fields)
		body.Fields["apiVersion"], body.Fields["kind"] = late.GVK.ToAPIVersionAndKind()
		late.object = &unstructured.Unstructured{}
		send = late.sendInstead(body)
	}
	if send != nil {
		_ = s.client.sendAndRecord(ctx, &late, d, send) // The decision has the error.
	}
}
