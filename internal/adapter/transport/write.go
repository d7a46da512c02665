package transport

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/adapter"
	"github.com/statusquo/statusquo/internal/builtin"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/patch"
)

// A write is an exchange that may change an object.
type write struct {
	*exchange
	request engine.Request
	// outgoing is the request to send. It is a copy, because its body may be replaced.
	outgoing *http.Request
	// stored is the copy that the engine was offered.
	stored storedCopy
}

// sendingKey finds the decision of a transport further up. Its options replace those of
// any transport beneath it, so even a write that it has not judged must be passed on.
type sendingKey struct{}

// write is the path of every write: describe it, let the engine decide, send it, record the result.
func (x *exchange) write() (*http.Response, error) {
	w := &write{exchange: x, request: x.describe(), outgoing: x.req.WithContext(x.ctx)}
	if outer := w.request.Outer; outer != nil && (outer.Judged || x.ctx.Value(sendingKey{}) == outer) && !w.request.DryRun {
		return x.send(x.req)
	}
	if w.request.Verb == engine.Create && w.request.Key.Name == "" {
		return w.create()
	}

	d, skip := w.decide()
	defer w.report(d) // By then the response has told the kind.
	if skip != nil {
		if w.outgoing.Body != nil {
			_ = w.outgoing.Body.Close() // A transport must, and nothing more is read from it.
		}
		return skip, nil
	}

	defer d.Record(engine.Response{}) // This counts only after a panic.
	ctx := context.WithValue(adapter.Sending(x.ctx, d), sendingKey{}, d)
	resp, err := x.send(w.outgoing.WithContext(ctx))
	x.guard(func() { d.Record(w.responseTo(resp, err, d.Judged)) })
	return resp, err
}

// create records a new object once the response has told its name.
func (w *write) create() (*http.Response, error) {
	resp, err := w.send(w.req)
	w.guard(func() {
		if created := w.responseTo(resp, err, false); created.Object != nil {
			w.request.Key.Name = created.Object.GetName()
			w.request.Outer = adapter.Outer(w.ctx, w.request.Key)
			w.Engine.Pass(w.ctx, &w.request).Record(created)
		}
	})
	return resp, err
}

// describe returns all of the request that its method, URL and headers tell.
func (x *exchange) describe() engine.Request {
	req := engine.Request{
		Key: x.target.Key, Scope: x.target.Scope, Subresource: x.target.Subresource,
		GVK:    x.target.groupVersion().WithKind(x.store.kindOf(x.target.Resource)),
		DryRun: x.query.Has("dryRun"), FieldManager: x.query.Get("fieldManager"), FieldValidation: x.query.Get("fieldValidation"),
		User: x.owner.user, Pass: adapter.PassOf(x.ctx),
		ForceOwnership: x.isSet("force"), Forced: adapter.IsForced(x.ctx), Outer: adapter.Outer(x.ctx, x.target.Key),
	}
	switch x.req.Method {
	case http.MethodPost:
		req.Verb = engine.Create
	case http.MethodDelete:
		req.Verb, req.ManyObjects = engine.Delete, req.Key.Name == ""
		req.DryRun = false // The server ignores the query's options if the request has a body.
	case http.MethodPut:
		req.Verb = engine.Update
	default:
		if req.Verb = engine.Patch; mediaTypeOf(x.req.Header) == string(types.ApplyPatchType) {
			req.Verb = engine.Apply
		}
	}
	return req
}

// decide returns the engine's decision, and the response if that is to skip.
func (w *write) decide() (d *engine.Decision, skip *http.Response) {
	w.guard(func() {
		if !w.readBody() {
			return
		}
		d = w.Engine.Decide(w.ctx, &w.request, w.storedObject)
		if d.Outcome == engine.Skipped {
			skip = w.respondWith(d.Stored) //nolint:bodyclose // The caller of RoundTrip closes it.
		} else if d.Body != nil {
			w.replaceBody(d.Body)
		}
	})
	if d != nil && d.Outcome == engine.Skipped && skip == nil {
		d, w.request.Outer = nil, nil // The skip has ended the outer entry in the ledger.
	}
	if d == nil {
		d = w.Engine.Pass(w.ctx, &w.request)
	}
	return d, skip
}

// readBody adds the body to the request, and reports whether all of it is understood.
func (w *write) readBody() bool {
	req := &w.request
	if !w.target.isWholeObject() || req.Verb == engine.Create || req.Verb == engine.Delete || !w.hasPlainQuery() || isUpgrade(w.req) {
		return false
	}
	var data []byte
	if data, w.outgoing.Body = peek(w.req.Body, w.req.ContentLength, MaxBodyBytes); data == nil {
		return false
	}
	var apiVersion, kind string
	if req.Verb == engine.Update {
		f := formatOf(w.req.Header)
		if f == nil {
			return false
		}
		object, ok := f.scanObject(data)
		if req.Object = f.decode(object, false); !ok || req.Object == nil {
			return false
		}
		apiVersion, kind = object.apiVersion, object.kind
	} else {
		p, err := patch.Parse(types.PatchType(mediaTypeOf(w.req.Header)), data)
		if err != nil {
			return false
		}
		req.Patch, apiVersion, kind = p, jsontree.String(p.Fields, "apiVersion"), jsontree.String(p.Fields, "kind")
	}
	// Options go by kind, so a write whose kind is not known yet cannot be judged.
	req.GVK.Kind = cmp.Or(req.GVK.Kind, kind)
	return req.GVK.Kind != "" && (kind == "" || kind == req.GVK.Kind) && (apiVersion == "" || apiVersion == req.GVK.GroupVersion().String())
}

// hasPlainQuery is false for a parameter whose effect is not known, or that the server would refuse.
func (w *write) hasPlainQuery() bool {
	for name := range w.query {
		switch name {
		case "fieldManager", "fieldValidation", "timeout", "pretty":
		case "force":
			if w.request.Verb != engine.Apply {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func (w *write) replaceBody(body jsontree.Object) {
	var f format = jsonFormat{}
	if w.request.Verb == engine.Update {
		f = formatOf(w.req.Header)
	}
	data, err := f.encodeBody(body, w.request.Object)
	if err != nil {
		return
	}
	_ = w.outgoing.Body.Close() // It has been read to its end.
	w.outgoing.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	w.outgoing.Body, w.outgoing.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
}

// responseTo stores the object in a response, and decodes as much of it as the engine needs.
func (w *write) responseTo(resp *http.Response, err error, whole bool) engine.Response {
	if err == nil && (resp.StatusCode < http.StatusOK || resp.StatusCode >= http.StatusMultipleChoices) {
		err = apierrors.NewGenericServerResponse(resp.StatusCode, w.req.Method, w.target.Resource, w.target.Name, "", 0, false)
	}
	if err != nil || w.request.DryRun || w.request.Verb == engine.Delete || !w.target.isWholeObject() || formatOf(resp.Header) == nil {
		return engine.Response{Err: err}
	}
	f := formatOf(resp.Header)
	object, ok := w.objectIn(resp, f)
	if !ok {
		return engine.Response{}
	}
	c := storedCopy{wireObject: object, format: f, writtenAt: w.start}
	if _, isTyped := w.request.Object.(message); isTyped {
		c.updated = w.target.part()
	}
	w.keep(c, nil)
	if whole && !object.isMetadataOnly() {
		if decoded := f.decode(object, true); decoded != nil {
			return engine.Response{Object: decoded, AsTyped: func() engine.Object { return asBuiltIn(decoded) }}
		}
	}
	if metadata := (&metav1.PartialObjectMetadata{}); f.decodeMetadata(object, metadata) == nil {
		return engine.Response{Object: metadata}
	}
	return engine.Response{}
}

// asBuiltIn returns an unstructured object as a watch in protobuf will show it, or nil.
func asBuiltIn(obj engine.Object) engine.Object {
	empty, _ := builtin.New(obj.GetObjectKind().GroupVersionKind())
	typed, ok := empty.(engine.Object)
	if !ok || runtime.DefaultUnstructuredConverter.FromUnstructured(obj.(runtime.Unstructured).UnstructuredContent(), typed) != nil {
		return nil
	}
	return typed
}

func (w *write) report(d *engine.Decision) {
	if trace, ok := w.ctx.Value(traceKey{}).(*Trace); ok {
		trace.Outcome, trace.Reason = d.Outcome, d.Reason
	}
	w.guard(func() {
		w.request.GVK.Kind = cmp.Or(w.request.GVK.Kind, w.store.kindOf(w.target.Resource))
		w.Reporter.Report(w.ctx, &w.request, d)
	})
}
