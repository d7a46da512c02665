package transport

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// A format is one of the two encodings of the Kubernetes API.
//
// Each watch event and each item of a list must be named, but few are ever judged. So
// the scanning methods read only an object's header: decoding all of it would double
// the cost of a watch. What they return shares memory with their argument.
type format interface {
	mediaType() string

	scanObject(data []byte) (object wireObject, ok bool)
	// scanList returns the list's own header, and its items.
	scanList(data []byte) (list wireObject, items []wireObject, ok bool)
	// scanEvent reads the first event of a watch's stream. size is 0 if that is incomplete.
	scanEvent(stream []byte) (eventType string, object wireObject, size int, ok bool)

	// decode returns nil if the object cannot be decoded, or not without losing a field.
	// mayLoseEmpty allows losing one that is empty, false or 0.
	decode(object wireObject, mayLoseEmpty bool) engine.Object
	decodeMetadata(object wireObject, into *metav1.PartialObjectMetadata) error
	// encode returns the object as the server would send it.
	encode(object wireObject) ([]byte, error)
	// encodeBody returns a request with body in place of all of original but its managedFields.
	encodeBody(body jsontree.Object, original engine.Object) ([]byte, error)
}

// A wireObject is an object that has not been decoded.
type wireObject struct {
	apiVersion, kind string
	namespace, name  string
	uid              types.UID
	resourceVersion  string
	// raw is JSON, or a protobuf message without its envelope.
	raw []byte
	// untagged is set for JSON that lacks its apiVersion and kind, as a list's items may.
	untagged bool
}

func (o wireObject) gvk() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(o.apiVersion, o.kind)
}

func (o wireObject) isMetadataOnly() bool {
	return o.kind == "PartialObjectMetadata" && o.gvk().Group == "meta.k8s.io"
}
