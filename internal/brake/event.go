package brake

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/ledger"
)

// An Object is a Kubernetes object, typed or not.
type Object interface {
	metav1.Object
	runtime.Object
}

// An Event is a watch event on its way to one handler.
type Event struct {
	Key  ledger.Key
	Kind schema.GroupKind
	// Old is nil if the object was added, and New if it was deleted.
	Old, New Object
	// Wakeup is set for a resync that is raised because a refresh is due.
	Wakeup bool

	// origin is filled in when the brake first sees the event.
	origin origin
	// outlived is set if the object was deleted while the event was held.
	outlived bool
}

// object returns the latest state that e tells of.
func (e *Event) object() Object {
	if e.New != nil {
		return e.New
	}
	return e.Old
}

// isChange reports whether e is a change to an object, as opposed to a creation, a deletion or a resync.
func (e *Event) isChange() bool {
	return e.Old != nil && e.New != nil && e.Old.GetUID() == e.New.GetUID() &&
		e.Old.GetResourceVersion() != e.New.GetResourceVersion()
}

// Gone returns the object that e shows to be deleted, or nil. After a new list, an
// informer shows a deletion and a creation as one update.
func (e *Event) Gone() Object {
	if e.Old != nil && (e.New == nil || e.Old.GetUID() != e.New.GetUID()) {
		return e.Old
	}
	return nil
}

func (e *Event) isMetadataOnly() bool {
	_, partial := e.object().(*metav1.PartialObjectMetadata)
	return partial
}

func (e *Event) name() types.NamespacedName {
	return types.NamespacedName{Namespace: e.Key.Namespace, Name: e.Key.Name}
}
