package harness

import (
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/ledger"
)

// HoldLateWrites keeps the deferred writes to one object from falling due, until release is
// called or the test ends. A test can then count requests however slowly its steps follow each other.
//
// It relies on a late write giving way to any write that has begun, even one that is never sent.
func (e *Env) HoldLateWrites(l *ledger.Ledger, gvk schema.GroupVersionKind, name client.ObjectKey) (release func()) {
	resource, _ := ledger.MappingOf(e.Mapper, gvk)
	key := ledger.Key{Resource: resource, Namespace: name.Namespace, Name: name.Name}
	release = sync.OnceFunc(l.Begin(e.t.Context(), ledger.Object{Key: key}, true).Abandon)
	e.t.Cleanup(release)
	return release
}
