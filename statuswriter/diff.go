package statuswriter

import (
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/perkind"
)

// Diff returns the paths at which a status update from stored to wanted is
// meaningful, in the syntax of [IgnorePaths], or none if it is only noise. It is
// for tests. It sees no earlier tries, so it applies all masks and knows no random
// ids, and a writer may send what it calls noise.
//
// Heartbeat times are left out, since whether they count depends on the time of
// the last write. [ForKind] options apply if wanted's apiVersion and kind are set.
func Diff(stored, wanted client.Object, opts ...Option) ([]string, error) {
	if stored == nil || wanted == nil {
		return nil, errors.New("cannot diff a nil object")
	}
	before, err := jsontree.Of(stored)
	if err != nil {
		return nil, fmt.Errorf("cannot read the stored object: %w", err)
	}
	after, err := jsontree.Of(wanted)
	if err != nil {
		return nil, fmt.Errorf("cannot read the wanted object: %w", err)
	}
	options := engine.ResolveStatus(perkind.Unwrap[settings](opts), false).For(wanted.GetObjectKind().GroupVersionKind().GroupKind())
	return engine.StatusDiff(&options.Rules, before, after), nil
}
