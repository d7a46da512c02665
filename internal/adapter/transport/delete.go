package transport

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// A delete may require a resourceVersion that a late write has outdated since. It is then
// given the new one, and its other options stay as they are, even those that are not known here.

func (jsonFormat) deleteAt(options []byte) string {
	tree, _ := jsontree.Parse(options) // The server refuses what cannot be read.
	return jsontree.String(jsontree.Child(tree, "preconditions"), "resourceVersion")
}

func (jsonFormat) withDeleteAt(options []byte, version string) ([]byte, error) {
	tree, err := jsontree.Parse(options)
	if err != nil {
		return nil, err
	}
	tree["preconditions"] = jsontree.With(jsontree.Child(tree, "preconditions"), "resourceVersion", version)
	return json.Marshal(tree)
}

func (f protobufFormat) deleteAt(options []byte) string {
	const preconditionsField, resourceVersionField = 2, 2
	object, _ := f.scanObject(options)
	return string(field(field(object.raw, preconditionsField), resourceVersionField))
}

func (f protobufFormat) withDeleteAt(options []byte, version string) ([]byte, error) {
	renewal, err := (&metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &version}}).Marshal()
	if err != nil {
		return nil, err
	}
	// In protobuf, one message after another reads as the two merged, and the later value wins.
	object, _ := f.scanObject(options)
	object.raw = slices.Concat(object.raw, renewal)
	return f.encode(object)
}

// decideDelete returns nil if the delete has no options that can be read.
func (w *write) decideDelete() *engine.Decision {
	f := formatOf(w.req.Header)
	if f == nil {
		return nil
	}
	options := peekRequest(w.outgoing)
	required := f.deleteAt(options)
	w.request.DeleteAt = required
	d := w.Engine.Decide(w.ctx, &w.request, w)
	if w.request.DeleteAt != required {
		if renewed, err := f.withDeleteAt(options, w.request.DeleteAt); err == nil {
			w.setBody(renewed)
		}
	}
	return d
}
