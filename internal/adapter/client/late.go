package client

import (
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// A lateSender sends a deferred write through the client that was given it. It holds
// the parts of the original call that are not the caller's objects.
type lateSender struct {
	client        *Client
	goType        reflect.Type
	sendBody      bodySender
	isApplyConfig bool
}

// Detach implements [engine.Source].
func (s source) Detach() engine.LateSender {
	original := s.call
	return &lateSender{
		client:        s.client,
		goType:        reflect.TypeOf(jsontree.Empty(original.object)).Elem(),
		sendBody:      original.sendBody,
		isApplyConfig: original.isApplyConfig,
	}
}

// newCall returns a call whose object is of the caller's Go type, and holds only its name.
func (s *lateSender) newCall(req *engine.Request) *call {
	obj := reflect.New(s.goType).Interface().(client.Object)
	obj.GetObjectKind().SetGroupVersionKind(req.GVK)
	obj.SetNamespace(req.Key.Namespace)
	obj.SetName(req.Key.Name)
	return &call{Request: *req, object: obj, routeIsKnown: true, sendBody: s.sendBody, isApplyConfig: s.isApplyConfig}
}

// Guard implements [engine.LateSender].
func (s *lateSender) Guard(ctx context.Context, part func()) { s.client.guard(ctx, part) }

// Copy implements [engine.LateSender].
func (s *lateSender) Copy(ctx context.Context, req *engine.Request) engine.Copy {
	found, _ := source{s.client, ctx, s.newCall(req)}.Copy(false)
	return found
}

// Send implements [engine.LateSender].
func (s *lateSender) Send(ctx context.Context, d *engine.Decision) {
	defer s.client.report(ctx, d)
	late := s.newCall(d.Request)
	send := late.senderOf(*d.Body)
	if send == nil {
		// The caller's Go type does not decode all that it encodes. Its write must not be lost for that.
		body := *d.Body
		body.Fields = withKind(body.Fields, late.GVK)
		late.object = &unstructured.Unstructured{}
		send = late.senderOf(body)
	}
	if send != nil {
		_ = s.client.sendAndRecord(ctx, late, d, send) // The decision has the error.
	}
}
