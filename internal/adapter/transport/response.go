package transport

import (
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/statusquo/statusquo/internal/builtin"
	"github.com/statusquo/statusquo/internal/engine"
)

// takeResponse stores the object in the response to a write, and returns what the engine is
// to record. That is only the object's metadata, unless the engine has judged the write.
func (w *write) takeResponse(resp *http.Response, err error, isJudged bool) engine.Response {
	if err != nil {
		return engine.Response{Err: err}
	}
	if !isSuccess(resp) {
		return engine.Response{Err: w.refusalIn(resp)}
	}
	f := formatOf(resp.Header)
	returnsStoredObject := w.target.isWholeObject() && w.request.Verb != engine.Delete && !w.request.DryRun
	if f == nil || !returnsStoredObject {
		return engine.Response{}
	}
	object, decoded := decodeResponse(f, peekResponse(w.ctx, resp), isJudged)
	if decoded == nil || !w.isTargetObject(object) {
		return engine.Response{}
	}
	c := storedCopy{wireObject: object, format: f, writtenAt: w.start}
	if _, isTyped := w.request.Object.(message); isTyped {
		c.updated = w.target.part()
	}
	w.keep(c, nil)
	return engine.Response{
		Object:   decoded,
		Rerouted: w.request.User != w.user() || !w.routeIsKnown,
		AsTyped:  func() engine.Object { return asBuiltIn(decoded) },
	}
}

// decodeResponse returns only the object's metadata, unless all of it is wanted and can be
// had. It returns nil if data is no object.
func decodeResponse(f format, data []byte, wantsAll bool) (wireObject, engine.Object) {
	if wantsAll {
		if object, decoded := f.decodeBody(data, true); decoded != nil && !object.isMetadataOnly() {
			return object, decoded
		}
	}
	object, ok := f.scanObject(data)
	metadata := &metav1.PartialObjectMetadata{}
	if !ok || f.decodeMetadata(object, metadata) != nil {
		return object, nil
	}
	return object, metadata
}

func isSuccess(resp *http.Response) bool {
	return resp.StatusCode >= http.StatusOK && resp.StatusCode < http.StatusMultipleChoices
}

// refusalIn returns the error that a response stands for.
func (w *write) refusalIn(resp *http.Response) error {
	refusal := apierrors.NewGenericServerResponse(resp.StatusCode, w.req.Method, w.target.Resource, w.target.Name, "", 0, false)
	if w.request.Subresource != "status" {
		return refusal
	}
	// The server's own words say which limit a status has exceeded. They stand as plain
	// text in JSON and in protobuf.
	return fmt.Errorf("%w: %s", refusal, peekResponse(w.ctx, resp))
}

// asBuiltIn returns an unstructured object as a watch in protobuf will show it, or nil.
func asBuiltIn(obj engine.Object) engine.Object {
	empty, _ := builtin.New(obj.GetObjectKind().GroupVersionKind())
	typed, ok := empty.(engine.Object)
	if !ok {
		return nil
	}
	content := obj.(runtime.Unstructured).UnstructuredContent()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, typed); err != nil {
		return nil
	}
	return typed
}
