package transport

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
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
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/patch"
)

// A write is an exchange that may change an object.
type write struct {
	*exchange
	request engine.Request
	// outgoing is the request to send. It is a copy, because its body may be replaced.
	outgoing *http.Request
	// stored is the copy that the engine was offered, and decoded is the same as an object.
	stored  storedCopy
	decoded engine.Object
}

// sendingKey finds the decision of a transport further up. Its options replace those of
// any transport beneath it, so even a write that it has not judged must be passed on.
type sendingKey struct{}

// write is the path of every write: describe it, let the engine decide, send it, record the result.
func (x *exchange) write() (*http.Response, error) {
	w := &write{exchange: x, request: x.describe(), outgoing: x.req.WithContext(x.ctx)}
	outer := w.request.Outer
	isDecided := outer != nil && (outer.Judged || x.ctx.Value(sendingKey{}) == outer)
	if isDecided && !w.request.DryRun {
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

	return w.sendAndRecord(d)
}

// sendAndRecord sends the write again, with shorter messages, if the server refuses its size.
func (w *write) sendAndRecord(d *engine.Decision) (*http.Response, error) {
	defer d.Record(engine.Response{}) // This counts only after a panic.
	ctx := context.WithValue(adapter.Sending(w.ctx, d), sendingKey{}, d)
	for {
		resp, err := w.send(w.outgoing.WithContext(ctx))
		again := false
		w.guard(func() {
			result := w.responseTo(resp, err, d.Judged)
			again = err == nil && d.Shorten(result.Err) && w.replaceBody(*d.Body)
			if !again {
				d.Record(result)
			}
		})
		if !again {
			return resp, err
		}
		_ = resp.Body.Close() // The refusal has been read.
	}
}

// create records a new object once the response has told its name.
func (w *write) create() (*http.Response, error) {
	ctx := adapter.CountOnce(w.ctx)
	resp, err := w.send(w.req.WithContext(ctx))
	w.guard(func() {
		created := w.responseTo(resp, err, false)
		effect := engine.EffectUnknown // A review, for one, is answered and not stored.
		if created.Err != nil {
			effect = engine.EffectFailed
		} else if created.Object != nil {
			effect = engine.EffectChanged
			w.request.Key.Name = created.Object.GetName()
			w.request.Outer = adapter.Outer(w.ctx, w.request.Key)
			w.Engine.Pass(w.ctx, &w.request).Record(created)
		}
		adapter.CountSent(ctx, &w.request, effect, engine.PassedThrough)
	})
	return resp, err
}

// describe returns all of the request that its method, URL and headers tell.
func (x *exchange) describe() engine.Request {
	req := engine.Request{
		Key:             x.target.Key,
		Scope:           x.target.Scope,
		GVK:             x.target.groupVersion().WithKind(x.store.kindOf(x.target.Resource)),
		Subresource:     x.target.Subresource,
		DryRun:          x.query.Has("dryRun"),
		FieldManager:    x.query.Get("fieldManager"),
		FieldValidation: x.query.Get("fieldValidation"),
		ForceOwnership:  x.isSet("force"),
		User:            x.user(),
		Pass:            ledger.ReconcileOf(x.ctx),
		Forced:          adapter.IsForced(x.ctx),
		Outer:           adapter.Outer(x.ctx, x.target.Key),
	}
	switch x.req.Method {
	case http.MethodPost:
		req.Verb = engine.Create
	case http.MethodDelete:
		req.Verb = engine.Delete
		req.ManyObjects = req.Key.Name == ""
		req.DryRun = false // The server ignores the query's options if the request has a body.
	case http.MethodPut:
		req.Verb = engine.Update
	default:
		req.Verb = engine.Patch
		if mediaTypeOf(x.req.Header) == string(types.ApplyPatchType) {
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
		d = w.Engine.Decide(w.ctx, &w.request, w)
		if d.Outcome == engine.Skipped {
			skip = w.respondWith(d.Answer) //nolint:bodyclose // The caller of RoundTrip closes it.
		} else if d.Body != nil {
			w.replaceBody(*d.Body)
		}
	})
	if d != nil && d.Outcome == engine.Skipped && skip == nil {
		d = nil
		w.request.Outer = nil // The skip has ended the outer entry in the ledger.
	}
	if d == nil {
		d = w.Engine.Pass(w.ctx, &w.request)
	}
	return d, skip
}

// readBody adds the body to the request, and reports whether all of it is understood.
func (w *write) readBody() bool {
	req := &w.request
	editsObject := w.target.isWholeObject() && req.Verb != engine.Create && req.Verb != engine.Delete
	if !editsObject || !w.hasPlainQuery() || isUpgrade(w.req) {
		return false
	}
	data := peekRequest(w.outgoing)
	if data == nil {
		return false
	}
	parse := w.parsePatch
	if req.Verb == engine.Update {
		parse = w.parseObject
	}
	stated, ok := parse(data)
	if !ok {
		return false
	}
	// Options go by kind, so a write whose kind is not known yet cannot be judged.
	req.GVK.Kind = cmp.Or(req.GVK.Kind, stated.Kind)
	kindAgrees := stated.Kind == "" || stated.Kind == req.GVK.Kind
	versionAgrees := stated.APIVersion == "" || stated.APIVersion == req.GVK.GroupVersion().String()
	return req.GVK.Kind != "" && kindAgrees && versionAgrees
}

// parseObject sets the request's object, and returns the type that the body states.
func (w *write) parseObject(data []byte) (stated metav1.TypeMeta, ok bool) {
	f := formatOf(w.req.Header)
	if f == nil {
		return stated, false
	}
	object, ok := f.scanObject(data)
	if !ok {
		return stated, false
	}
	w.request.Object = f.decode(object, false)
	return metav1.TypeMeta{APIVersion: object.apiVersion, Kind: object.kind}, w.request.Object != nil
}

// parsePatch is like parseObject for a patch or an apply.
func (w *write) parsePatch(data []byte) (stated metav1.TypeMeta, ok bool) {
	p, err := patch.Parse(types.PatchType(mediaTypeOf(w.req.Header)), data)
	if err != nil {
		return stated, false
	}
	w.request.Patch = p
	return metav1.TypeMeta{APIVersion: jsontree.String(p.Fields, "apiVersion"), Kind: jsontree.String(p.Fields, "kind")}, true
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

// replaceBody leaves the caller's own body, and returns false, if body cannot be encoded.
func (w *write) replaceBody(body patch.Patch) bool {
	var data []byte
	var err error
	if w.request.Object != nil {
		data, err = formatOf(w.req.Header).encodeBody(body.Fields, w.request.Object)
	} else {
		data, err = body.Encode()
	}
	if err != nil {
		return false
	}
	if w.outgoing.Body != nil {
		_ = w.outgoing.Body.Close() // It has been read to its end.
	}
	// The layer beneath may still hold the request that it was given before.
	w.outgoing = w.outgoing.WithContext(w.ctx)
	w.outgoing.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	w.outgoing.Body = io.NopCloser(bytes.NewReader(data))
	w.outgoing.ContentLength = int64(len(data))
	return true
}

// responseTo stores the object in a response, and decodes as much of it as the engine needs.
func (w *write) responseTo(resp *http.Response, err error, whole bool) engine.Response {
	if err == nil && !isSuccess(resp) {
		err = apierrors.NewGenericServerResponse(resp.StatusCode, w.req.Method, w.target.Resource, w.target.Name, "", 0, false)
		if w.request.Subresource == "status" {
			err = w.withReason(err, resp)
		}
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
	rerouted := w.request.User != w.user() || !w.routeIsKnown
	if whole && !object.isMetadataOnly() {
		if decoded := f.decode(object, true); decoded != nil {
			return engine.Response{Object: decoded, Rerouted: rerouted, AsTyped: func() engine.Object { return asBuiltIn(decoded) }}
		}
	}
	if metadata := (&metav1.PartialObjectMetadata{}); f.decodeMetadata(object, metadata) == nil {
		return engine.Response{Object: metadata}
	}
	return engine.Response{}
}

func isSuccess(resp *http.Response) bool {
	return resp.StatusCode >= http.StatusOK && resp.StatusCode < http.StatusMultipleChoices
}

// withReason adds the server's own words to a refusal, since they say which limit a status
// has exceeded. They stand as plain text in JSON and in protobuf.
func (w *write) withReason(refusal error, resp *http.Response) error {
	var text []byte
	text, resp.Body = peek(w.ctx, resp.Body, resp.ContentLength)
	return fmt.Errorf("%w: %s", refusal, text)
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
	if trace, ok := w.ctx.Value(traceKey{}).(*Trace); ok && d.Reason != engine.Late {
		*trace = Trace{Outcome: d.Outcome, Reason: d.Reason, Effect: d.Effect, Noise: d.Noise, News: d.News, Before: d.Before, After: d.After}
	}
	w.guard(func() {
		w.keepWithinBudget() // The ledger may have grown.
		w.request.GVK.Kind = cmp.Or(w.request.GVK.Kind, w.store.kindOf(w.target.Resource))
		w.Reporter.Report(w.ctx, &w.request, d)
	})
}
