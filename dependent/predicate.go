package dependent

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/meaning"
	"github.com/statusquo/statusquo/internal/rollout"
)

// Changed returns a predicate that drops an update event if it changes only
// resourceVersion, managedFields, or noise in status as package statuswriter
// defines it. It passes every other update, on any kind, and every other event.
//   - A resync changes nothing, and is dropped.
//   - A new heartbeat time is passed. [IgnorePaths] drops it.
//   - Metadata alone does not show what else changed, so with metadata-only
//     objects every new resourceVersion is passed.
//   - What it cannot read is passed.
//
// It does not modify the objects.
func Changed(opts ...PredicateOption) predicate.Predicate {
	if rollout.FromEnvironment() != rollout.On {
		return predicate.Funcs{}
	}
	var f filter
	for _, opt := range opts {
		if opt.change != nil {
			opt.change(&f)
		}
	}
	return predicate.Funcs{UpdateFunc: f.passes}
}

// A PredicateOption adjusts [Changed]. One that makes no sense panics where it is built.
type PredicateOption struct{ change func(*filter) }

// IgnoreStatus drops changes to status as well. An owner that reports on the
// health of its dependents then learns of it only when it polls.
func IgnoreStatus() PredicateOption {
	return PredicateOption{func(f *filter) { f.ignoreStatus = true }}
}

// IgnorePaths drops changes at and beneath these paths as well, such as
// metadata.annotations[example.com/stamp] or spec.replicas. The syntax is that of
// statuswriter.IgnorePaths, and a path may start anywhere.
func IgnorePaths(paths ...string) PredicateOption {
	patterns := make(fieldpath.Patterns, len(paths))
	for i, text := range paths {
		var err error
		if patterns[i], err = fieldpath.Parse(text); err != nil {
			panic(fmt.Sprintf("dependent.IgnorePaths: %v", err))
		}
	}
	return PredicateOption{func(f *filter) { f.rules.Ignored = append(f.rules.Ignored, patterns...) }}
}

// WithCleaner masks the messages in status with c in place of the default rules.
func WithCleaner(c *cleanerr.Cleaner) PredicateOption {
	if c == nil {
		panic("dependent.WithCleaner: the cleaner is nil")
	}
	return PredicateOption{func(f *filter) { f.rules.Cleaner = c }}
}

type filter struct {
	rules        meaning.Rules
	ignoreStatus bool
}

func (f *filter) passes(e event.UpdateEvent) (passes bool) {
	defer func() { passes = recover() != nil || passes }()
	if _, partial := e.ObjectNew.(*metav1.PartialObjectMetadata); partial && e.ObjectOld.GetResourceVersion() != e.ObjectNew.GetResourceVersion() {
		return true
	}
	before, err := f.essence(e.ObjectOld)
	if err != nil {
		return true
	}
	after, err := f.essence(e.ObjectNew)
	return err != nil || before.Heartbeats != after.Heartbeats || !jsontree.Equal(before.Tree, after.Tree)
}

func (f *filter) essence(obj client.Object) (meaning.Essence, error) {
	tree, err := jsontree.Of(obj)
	if err != nil {
		return meaning.Essence{}, err
	}
	// Typed objects come with and without their kind.
	tree = jsontree.Without(tree, "apiVersion", "kind")
	if f.ignoreStatus {
		delete(tree, "status")
	}
	metadata := jsontree.Without(jsontree.Child(tree, "metadata"), "resourceVersion")
	if len(f.rules.Ignored) > 0 {
		delete(metadata, "generation") // It moves with an ignored field of the spec.
	}
	tree["metadata"] = metadata
	return f.rules.Essence(tree), nil
}
