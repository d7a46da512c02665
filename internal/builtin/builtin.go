// Package builtin knows the kinds that Kubernetes itself serves. Unlike custom
// resources, they take strategic merge patches, and typed clients read them as protobuf.
package builtin

import (
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// scheme is not client-go's own, because programs add their custom resources to that.
var scheme = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	_ = clientgoscheme.AddToScheme(s) // A kind that is missing only costs writes.
	return s
})

// Is reports whether a kind is built in.
func Is(gvk schema.GroupVersionKind) bool { return scheme().Recognizes(gvk) }

// New returns an empty object of a built-in kind, or false for any other kind.
func New(gvk schema.GroupVersionKind) (runtime.Object, bool) {
	obj, err := scheme().New(gvk)
	return obj, err == nil
}

// Portable returns a part of a typed object of this kind, less what depends on how it
// was read. A response may be JSON while the cached copy is protobuf, which carries
// neither nulls nor the kind of an embedded object, such as a volume claim template.
// The server stores neither for a built-in kind, so they cannot drift.
func Portable(gvk schema.GroupVersionKind, value any) any {
	if !Is(gvk) {
		return value
	}
	return asProtobuf(value)
}

func asProtobuf(value any) any {
	switch value := value.(type) {
	case jsontree.Object:
		_, isEmbedded := value["metadata"].(jsontree.Object)
		out := make(jsontree.Object, len(value))
		for name, child := range value {
			isTypeMeta := isEmbedded && (name == "apiVersion" || name == "kind")
			if child != nil && !isTypeMeta {
				out[name] = asProtobuf(child)
			}
		}
		return out
	case []any:
		out := make([]any, len(value))
		for i, element := range value {
			out[i] = asProtobuf(element)
		}
		return out
	default:
		return value
	}
}
