package client

import (
	"reflect"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/builtin"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// A form is a kind in one of the shapes that have informers of their own: typed,
// unstructured, or metadata only.
type form struct {
	gvk                 schema.GroupVersionKind
	typed, metadataOnly bool
}

// formOf returns the form of an object, or of a list, of this kind.
func formOf(obj runtime.Object, gvk schema.GroupVersionKind) form {
	switch obj.(type) {
	case *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		return form{gvk: gvk, metadataOnly: true}
	}
	_, isUnstructured := obj.(runtime.Unstructured)
	return form{gvk: gvk, typed: !isUnstructured}
}

// A kind is all that a read needs to know of the object that it fills.
type kind struct {
	form
	resource schema.GroupResource
	scope    meta.RESTScopeName
	uses     *uses
	builtIn  bool
}

func keyOf(resource schema.GroupResource, scope meta.RESTScopeName, name client.ObjectKey) ledger.Key {
	if scope == meta.RESTScopeNameRoot {
		name.Namespace = "" // The client ignores it.
	}
	return ledger.Key{Resource: resource, Namespace: name.Namespace, Name: name.Name}
}

// A shape is what can be had from an object or a list without allocating.
type shape struct {
	goType reflect.Type
	metav1.TypeMeta
}

func shapeOf(obj runtime.Object) shape {
	var content jsontree.Object
	switch obj := obj.(type) {
	case *metav1.PartialObjectMetadata:
		return shape{reflect.TypeOf(obj), obj.TypeMeta}
	case *unstructured.UnstructuredList:
		content = obj.Object
	case runtime.Unstructured:
		content = obj.UnstructuredContent()
	}
	return shape{reflect.TypeOf(obj), metav1.TypeMeta{APIVersion: jsontree.String(content, "apiVersion"), Kind: jsontree.String(content, "kind")}}
}

// kindOf returns nil if the client cannot tell the kind of obj, an object or a list.
func (c *copies) kindOf(obj runtime.Object) *kind {
	shape := shapeOf(obj)
	c.mu.RLock()
	found := c.kinds[shape]
	c.mu.RUnlock()
	if found != nil {
		return found
	}
	gvk, err := c.client.GroupVersionKindFor(obj)
	if err != nil || gvk.Kind == "" {
		return nil
	}
	if _, isObject := obj.(client.Object); !isObject {
		gvk.Kind = strings.TrimSuffix(gvk.Kind, "List")
	}
	found = &kind{form: formOf(obj, gvk), builtIn: builtin.Is(gvk)}
	found.resource, found.scope = ledger.MappingOf(c.client.RESTMapper(), gvk)
	found.uses = c.usesOf(found.form)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kinds[shape] = found
	return found
}

func (c *copies) usesOf(f form) *uses {
	if found, ok := c.uses.Load(f); ok {
		return found.(*uses)
	}
	found, _ := c.uses.LoadOrStore(f, &uses{})
	return found.(*uses)
}

// uses is how the controller is known to read one form.
type uses struct {
	// watched is set while the manager's cache has an informer for it.
	watched atomic.Bool
	// uncached is set once the client has turned out to send a request for each read.
	uncached atomic.Bool
	// missed is set once a write has found no copy of its object.
	missed atomic.Bool
	// forbidden is set once a get of the library's own has been refused.
	forbidden atomic.Bool
	// statusIsWritten is set once the controller has written the status of such an object.
	statusIsWritten atomic.Bool

	mu sync.RWMutex
	// byNamespace is needed because a cache of several namespaces starts an informer
	// for each on first use, and the controller may have no permission for that.
	byNamespace map[string]use
}

// A use is a set of bits.
type use uint8

const (
	gotten use = 1 << iota
	listed
)

// maxNamespaces bounds memory where namespaces come and go. The next read enters one again.
const maxNamespaces = 16384

func (u *uses) add(namespace string, how use) {
	if u.in(namespace)&how != 0 {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byNamespace == nil || len(u.byNamespace) >= maxNamespaces {
		u.byNamespace = map[string]use{}
	}
	u.byNamespace[namespace] |= how
}

// in returns how the form has been read in a namespace. A list of all namespaces counts for each.
func (u *uses) in(namespace string) use {
	u.mu.RLock()
	defer u.mu.RUnlock()
	return u.byNamespace[namespace] | u.byNamespace[""]&listed
}

func (u *uses) clear() {
	u.watched.Store(false)
	u.mu.Lock()
	defer u.mu.Unlock()
	u.byNamespace = nil
}
