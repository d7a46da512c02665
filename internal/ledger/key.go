package ledger

import (
	"path"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// A Key is an object's name. It has no version, since all versions are one
// object, and it holds the resource because a request's URL does not tell the kind.
type Key struct {
	Resource        schema.GroupResource
	Namespace, Name string
}

// String returns the key for a log, with any control characters escaped.
func (k Key) String() string {
	quoted := strconv.Quote(k.Resource.String() + " " + path.Join(k.Namespace, k.Name))
	return quoted[1 : len(quoted)-1]
}

// MappingOf returns the resource that serves gvk, and its scope. Without a
// mapping, as in a fake client, it guesses the resource and the scope is "".
func MappingOf(mapper meta.RESTMapper, gvk schema.GroupVersionKind) (schema.GroupResource, meta.RESTScopeName) {
	if mapper != nil {
		if mapping, err := mapper.RESTMapping(gvk.GroupKind(), gvk.Version); err == nil {
			return mapping.Resource.GroupResource(), mapping.Scope.Name()
		}
	}
	guess, _ := meta.UnsafeGuessKindToResource(gvk)
	return guess.GroupResource(), ""
}

// An Object is one copy of an object, such as a cache holds.
type Object struct {
	Key
	Scope           Scope
	UID             types.UID
	ResourceVersion string
}

// covers takes an empty name or namespace in k for every one.
func (k Key) covers(other Key) bool {
	inNamespace := k.Namespace == "" || k.Namespace == other.Namespace || other.Namespace == ""
	hasName := k.Name == "" || k.Name == other.Name
	return k.Resource == other.Resource && inNamespace && hasName
}
