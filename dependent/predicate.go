package dependent

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/metrics"
	"github.com/statusquo/statusquo/internal/noise"
	"github.com/statusquo/statusquo/internal/rollout"
)

// Changed returns a predicate that drops an update event if it changes only
// resourceVersion, managedFields, or noise in status: masked text in a message, the
// times and the order of conditions. It passes every other update, on any kind, and
// every other event.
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
// statuswriter.IgnorePaths, and a path may start anywhere. The generation that
// such a change raises is dropped with it, but an observedGeneration never is.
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
	rules        noise.Rules
	ignoreStatus bool
}

func (f *filter) passes(e event.UpdateEvent) (passes bool) {
	defer func() {
		if r := recover(); r != nil {
			metrics.Recovered(log.Log.WithName("statusquo"), "predicate", r)
			passes = true
		}
	}()
	if _, partial := e.ObjectNew.(*metav1.PartialObjectMetadata); partial && e.ObjectOld.GetResourceVersion() != e.ObjectNew.GetResourceVersion() {
		return true
	}
	before, err := f.treeOf(e.ObjectOld)
	if err != nil {
		return true
	}
	after, err := f.treeOf(e.ObjectNew)
	if err != nil || !f.rules.SameMeaning(before, after) {
		return true
	}
	// A new generation is news unless an ignored path accounts for it: the change
	// may be in a field that the Go type lacks, or that the cache strips.
	withoutPaths := noise.Rules{Cleaner: f.rules.Cleaner}
	return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() && withoutPaths.SameMeaning(before, after)
}

// treeOf returns what is compared of obj.
func (f *filter) treeOf(obj client.Object) (jsontree.Object, error) {
	tree, err := jsontree.Of(obj)
	if err != nil {
		return nil, err
	}
	tree = jsontree.Strip(tree, "resourceVersion", "generation")
	if f.ignoreStatus {
		delete(tree, "status")
	}
	metadata := jsontree.Child(tree, "metadata") // Strip has made a copy.
	// These come and go with their only key, which may be ignored.
	for _, name := range [...]string{"annotations", "labels"} {
		if metadata[name] == nil {
			metadata[name] = jsontree.Object{}
		}
	}
	return tree, nil
}
