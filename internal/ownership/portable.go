package ownership

import (
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// builtIn holds the API versions that typed clients read as protobuf. It does not
// come from client-go's own scheme, to which programs add their custom resources.
var builtIn = sync.OnceValue(func() map[string]bool {
	scheme := runtime.NewScheme()
	_ = clientgoscheme.AddToScheme(scheme) // A version that is missing costs only writes.
	versions := map[string]bool{}
	for gvk := range scheme.AllKnownTypes() {
		versions[gvk.GroupVersion().String()] = true
	}
	return versions
})

// portable returns value less what depends on how it was read. An answer may be
// JSON and the cached copy protobuf, which carries neither nulls nor the kind of an
// embedded object, such as a volume claim template. The server stores neither for
// a built-in kind, so they cannot drift.
func (a Applier) portable(value any) any {
	if !builtIn()[a.APIVersion] {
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
			if isTypeMeta := isEmbedded && (name == "apiVersion" || name == "kind"); child != nil && !isTypeMeta {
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
