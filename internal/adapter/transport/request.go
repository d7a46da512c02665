package transport

import (
	"bytes"
	"cmp"
	"io"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/adapter"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/patch"
)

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

// readBody adds the body to the request, and reports whether the engine can use it. Even a
// write that is always sent may need a new resourceVersion, if a late write has outdated its own.
func (w *write) readBody() bool {
	req := &w.request
	if req.Verb == engine.Create || isUpgrade(w.req) {
		return false
	}
	req.Opaque = !w.hasPlainQuery()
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
	if !w.target.isWholeObject() {
		return true // The body may be of another kind, such as a Scale.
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
	object, decoded := f.decodeBody(data, false)
	w.request.Object = decoded
	return metav1.TypeMeta{APIVersion: object.apiVersion, Kind: object.kind}, decoded != nil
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
	data, err := w.encodeBody(body)
	if err == nil {
		w.setBody(data)
	}
	return err == nil
}

func (w *write) setBody(data []byte) {
	if w.outgoing.Body != nil {
		_ = w.outgoing.Body.Close() // It has been read to its end.
	}
	// The layer beneath may still hold the request that it was given before.
	w.outgoing = w.outgoing.WithContext(w.ctx)
	w.outgoing.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	w.outgoing.Body = io.NopCloser(bytes.NewReader(data))
	w.outgoing.ContentLength = int64(len(data))
}

// encodeBody uses the format of the caller's own body.
func (w *write) encodeBody(body patch.Patch) ([]byte, error) {
	if w.request.Object == nil {
		return body.Encode()
	}
	object, err := jsontree.ExactlyLike(w.request.Object, body.Fields)
	if err != nil {
		return nil, err
	}
	return formatOf(w.req.Header).marshal(object)
}
