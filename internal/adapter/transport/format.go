package transport

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/engine"
)

// A format is one of the two encodings of the Kubernetes API.
//
// Each watch event and each item of a list must be named, but few are ever judged. So
// the scanning methods read only an object's header: decoding all of it would double
// the cost of a watch. What they return shares memory with their argument.
type format interface {
	mediaType() string

	// scanObject returns false if data is not one complete object.
	scanObject(data []byte) (object wireObject, ok bool)
	newListScanner() listScanner
	// scanEvent reads the first event of a watch's stream. size is 0 if that is incomplete.
	scanEvent(stream []byte) (eventType string, object wireObject, size int, ok bool)

	// decode returns nil if the object cannot be decoded, or not without losing a field.
	// mayLoseEmpty allows losing one that is empty, false or 0.
	decode(object wireObject, mayLoseEmpty bool) engine.Object
	// decodeBody does the work of scanObject and decode, in one pass where the format allows it.
	decodeBody(data []byte, mayLoseEmpty bool) (wireObject, engine.Object)
	decodeMetadata(object wireObject, into *metav1.PartialObjectMetadata) error
	// encode returns the object as the server would send it.
	encode(object wireObject) ([]byte, error)
	// marshal is like encode for an object from decode, or for a changed copy of one.
	marshal(object engine.Object) ([]byte, error)

	// deleteAt returns the resourceVersion that the body of a delete requires, if any.
	deleteAt(options []byte) string
	withDeleteAt(options []byte, version string) ([]byte, error)
}

// A listScanner reads one list as it arrives.
type listScanner interface {
	// next reads the first piece of what is left of the list. size is 0 if that is
	// incomplete, and item is zero if it is no item. ok is false if the list is malformed.
	next(data []byte) (item wireObject, size int, ok bool)
	header() listHeader
}

// A listHeader is what has been read of a list, beside its items.
type listHeader struct {
	apiVersion, kind               string
	resourceVersion, continueToken string
	// complete is set once the whole list has been read.
	complete bool
}

func (l listHeader) header() listHeader { return l }

// itemKind is for items that do not state their own.
func (l listHeader) itemKind() string { return strings.TrimSuffix(l.kind, "List") }

// A wireObject is an object that has not been decoded.
type wireObject struct {
	apiVersion, kind string
	namespace, name  string
	uid              types.UID
	resourceVersion  string
	// raw is JSON, or a protobuf message without its envelope.
	raw []byte
}

func (o wireObject) gvk() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(o.apiVersion, o.kind)
}

func (o wireObject) isMetadataOnly() bool {
	return o.kind == "PartialObjectMetadata" && o.gvk().Group == "meta.k8s.io"
}
