// Package baseline reads the copy of an object that a write is judged against,
// without starting an informer or needing a permission that the controller did
// not already use.
//
// Typed and unstructured reads use separate informers, and a read through a
// cached client starts the one that is missing. So a [Reader] reads a kind only
// in a form in which it has seen the controller get, list or watch it.
package baseline

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrUnreadable means that the controller is not known to read this form.
var ErrUnreadable = errors.New("this kind cannot be read")

// A Form is a kind in one of the two shapes that hold a whole object.
type Form struct {
	GVK   schema.GroupVersionKind
	Typed bool
}

// A Use is a way in which the controller reads a form.
type Use uint8

// The uses, as bits.
const (
	Get Use = 1 << iota
	List
	Watch
	// forbidden is set once a get of this package's own has been refused.
	forbidden
)

// A Reader is safe for concurrent use.
type Reader struct {
	client client.Client
	cache  client.Reader
	// assumed is added to the uses of every form.
	assumed Use

	mu   sync.RWMutex
	uses map[Form]Use
	// forms spares each of the controller's reads a look-up in the scheme.
	forms map[shape]Form
}

// NewReader returns a reader of what the controller reads through c, or watches
// in cache. If cache is nil, no watch may be noted.
func NewReader(c client.Client, cache client.Reader) *Reader {
	return &Reader{client: c, cache: cache, uses: map[Form]Use{}, forms: map[shape]Form{}}
}

// NewBoldReader returns a reader that gets any form through c, for a caller
// whose reads cannot be seen.
func NewBoldReader(c client.Client) *Reader {
	return &Reader{client: c, assumed: Get, uses: map[Form]Use{}}
}

// A shape is what can be had from an object or a list without allocating.
type shape struct {
	goType           reflect.Type
	apiVersion, kind string
}

func shapeOf(obj runtime.Object) shape {
	var content map[string]any
	switch obj := obj.(type) {
	case *unstructured.UnstructuredList:
		content = obj.Object
	case runtime.Unstructured:
		content = obj.UnstructuredContent()
	}
	apiVersion, _ := content["apiVersion"].(string)
	kind, _ := content["kind"].(string)
	return shape{reflect.TypeOf(obj), apiVersion, kind}
}

// FormAs returns the form of an object, or a list, of this kind. Metadata alone has none.
func FormAs(obj runtime.Object, gvk schema.GroupVersionKind) (Form, bool) {
	switch obj.(type) {
	case *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		return Form{}, false
	}
	_, isUnstructured := obj.(runtime.Unstructured)
	return Form{GVK: gvk, Typed: !isUnstructured}, true
}

// Note records that the controller has read obj's form in this way.
func (r *Reader) Note(obj runtime.Object, use Use) {
	if r.assumed != 0 {
		return
	}
	shape := shapeOf(obj)
	r.mu.RLock()
	form, resolved := r.forms[shape]
	noted := resolved && (form == Form{} || r.uses[form]&use != 0)
	r.mu.RUnlock()
	if noted {
		return
	}
	form, ok := r.resolve(obj)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.forms[shape] = form; ok {
		r.uses[form] |= use
	}
}

func (r *Reader) resolve(obj runtime.Object) (form Form, ok bool) {
	// A mock client may have nothing behind the methods that its test does not use.
	defer func() { _ = recover() }()
	gvk, err := r.client.GroupVersionKindFor(obj)
	if err != nil {
		return Form{}, false
	}
	if _, isObject := obj.(client.Object); !isObject {
		gvk.Kind = strings.TrimSuffix(gvk.Kind, "List")
	}
	return FormAs(obj, gvk)
}

// InformerStarted notes a watch.
func (r *Reader) InformerStarted(obj client.Object) { r.Note(obj, Watch) }

// InformerRemoved forgets the uses of obj's form.
func (r *Reader) InformerRemoved(obj client.Object) {
	if form, ok := r.resolve(obj); ok {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.uses, form)
	}
}

// Read returns the object as the controller would see it. The result may share
// memory with a cache, and must not be changed.
func (r *Reader) Read(ctx context.Context, form Form, key client.ObjectKey) (client.Object, error) {
	r.mu.RLock()
	uses := r.uses[form] | r.assumed
	r.mu.RUnlock()
	if uses == 0 {
		return nil, ErrUnreadable
	}
	obj, err := r.Empty(form)
	if err != nil {
		return nil, ErrUnreadable
	}
	if uses&(Get|forbidden) == Get {
		err = r.client.Get(ctx, key, obj, noWait{})
		if apierrors.IsForbidden(err) {
			// The controller's permission is for other objects.
			r.mu.Lock()
			defer r.mu.Unlock()
			r.uses[form] |= forbidden
		}
		return obj, err
	}
	// The controller may have no permission to get. A synced cache ignores the
	// context, and a client sends nothing with one that is cancelled.
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if uses&Watch != 0 {
		// Only here can the copy be spared: a client may edit what it has read.
		err = r.cache.Get(cancelled, key, obj, client.UnsafeDisableDeepCopy)
	} else {
		err = r.client.Get(cancelled, key, obj, noWait{})
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, ErrUnreadable
	}
	return obj, err
}

// Empty returns a new object of this form.
func (r *Reader) Empty(form Form) (client.Object, error) {
	if !form.Typed {
		u := &unstructured.Unstructured{}
		u.SetGroupVersionKind(form.GVK)
		return u, nil
	}
	made, err := r.client.Scheme().New(form.GVK)
	if err != nil {
		return nil, err
	}
	// A fake client registers unstructured kinds in its scheme as it meets them.
	_, isUnstructured := made.(runtime.Unstructured)
	obj, ok := made.(client.Object)
	if !ok || isUnstructured {
		return nil, ErrUnreadable
	}
	return obj, nil
}
