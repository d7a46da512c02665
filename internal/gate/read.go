package gate

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/baseline"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// Get implements [client.Reader].
func (c *Client) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	err := c.Client.Get(ctx, key, obj, opts...)
	if err == nil {
		c.reader.Note(obj, baseline.Get)
		c.sawUntyped(obj)
	} else if apierrors.IsNotFound(err) {
		c.reader.Note(obj, baseline.Get)
		// This is how a controller learns that an object has gone.
		if target, ok := c.identify(obj, key); ok {
			c.ledger.NotFound(target.key, target.scope)
		}
	}
	return err
}

// sawUntyped is for the forms that have a source of their own, which may be ahead
// of the typed cache that an apply is judged against. It does not allocate.
func (c *Client) sawUntyped(obj client.Object) {
	var kind metav1.TypeMeta
	o := ledger.Object{}
	switch obj := obj.(type) {
	case *metav1.PartialObjectMetadata:
		kind = obj.TypeMeta
		o.Namespace, o.Name, o.UID, o.ResourceVersion = obj.Namespace, obj.Name, obj.UID, obj.ResourceVersion
	case runtime.Unstructured:
		content := obj.UnstructuredContent()
		metadata := jsontree.Child(content, "metadata")
		kind = metav1.TypeMeta{APIVersion: jsontree.String(content, "apiVersion"), Kind: jsontree.String(content, "kind")}
		o.Namespace, o.Name = jsontree.String(metadata, "namespace"), jsontree.String(metadata, "name")
		o.UID, o.ResourceVersion = types.UID(jsontree.String(metadata, "uid")), jsontree.String(metadata, "resourceVersion")
	}
	if o.UID != "" {
		o.Resource, _ = ledger.MappingOf(c.RESTMapper(), kind.GroupVersionKind())
		c.ledger.Saw(o)
	}
}

// Observing returns r, whose gets keep c from judging against anything older.
func (c *Client) Observing(r client.Reader) client.Reader { return observedReader{r, c} }

type observedReader struct {
	client.Reader
	gate *Client
}

func (r observedReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	err := r.Reader.Get(ctx, key, obj, opts...)
	if err == nil {
		if t, ok := r.gate.identify(obj, key); ok {
			r.gate.ledger.Saw(ledger.Object{Key: t.key, Scope: t.scope, UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion()})
		}
	}
	return err
}

// List implements [client.Reader].
func (c *Client) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	err := c.Client.List(ctx, list, opts...)
	if err == nil {
		c.reader.Note(list, baseline.List)
	}
	return err
}
