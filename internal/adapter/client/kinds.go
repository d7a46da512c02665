package client

import (
	"reflect"
	"strings"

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
