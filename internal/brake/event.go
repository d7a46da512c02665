package brake

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/noise"
)

// An Object is a Kubernetes object, typed or not.
type Object interface {
	metav1.Object
	runtime.Object
}

// An Event is a watch event on its way to one handler.
type Event struct {
	Key ledger.Key
	// Old is nil if the object was added, and New if it was deleted.
	Old, New Object
}

// Gone returns the object that e shows to be deleted, or nil. After a new list, an
// informer shows a deletion and a creation as one update.
func (e Event) Gone() Object {
	if e.isUpdate() {
		return nil
	}
	return e.Old
}

func (e Event) isUpdate() bool {
	return e.Old != nil && e.New != nil && e.Old.GetUID() == e.New.GetUID()
}

func (e Event) isResync() bool {
	return e.isUpdate() && e.Old.GetResourceVersion() == e.New.GetResourceVersion()
}

func (e Event) isMetadataOnly() bool {
	_, isPartial := e.New.(*metav1.PartialObjectMetadata)
	return isPartial
}

const maxLoggedPaths = 5

// A change is what an update did to an object.
type change struct {
	key  ledger.Key
	kind schema.GroupKind
	// digest stands for the paths that changed and for the state that resulted, less noise.
	// Without the paths, steps that each restamp a time of their own would all look alike.
	digest uint32
	// paths holds the first few, with their shape of noise, and no values.
	paths []string
}

// A history is what an object may still show of the writes before an echo.
type history struct {
	versions []string
	// passBefore is when the pass before the echo's own began.
	passBefore time.Time
}

// changeOf compares the objects of an update. It returns nil if it sees no difference,
// as when the cache has trimmed what changed, or if a time has moved that is no stamp.
func changeOf(e Event, kind schema.GroupKind, rules noise.Rules, past history) *change {
	before, err := contentOf(e.Old)
	if err != nil {
		return nil
	}
	after, err := contentOf(e.New)
	if err != nil {
		return nil
	}
	now := time.Now()
	versions := append(past.versions, e.Old.GetResourceVersion())
	noisy, news := rules.CompareAnywhere(before, after, now, versions...)

	var paths, described []string
	for _, path := range news {
		paths = append(paths, path.String())
		described = append(described, path.String())
	}
	for _, difference := range noisy {
		if difference.IsCursor(past.passBefore, now) {
			return nil
		}
		paths = append(paths, difference.Path.String())
		described = append(described, difference.String())
	}
	if len(paths) == 0 {
		return nil
	}

	digest := rules.State(after, past.passBefore, now, versions...)
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		digest = digest.Then(jsontree.HashString(path))
	}
	first := described[:min(len(described), maxLoggedPaths)]
	return &change{key: e.Key, kind: kind, digest: uint32(digest), paths: slices.Clone(first)}
}

// contentOf returns an object without the metadata that the server keeps up.
func contentOf(obj Object) (jsontree.Object, error) {
	tree, err := jsontree.Of(obj)
	return jsontree.Strip(tree, "resourceVersion", "generation", "managedFields", "creationTimestamp"), err
}
