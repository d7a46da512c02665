package statuswriter

import (
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// Diff returns the paths at which a status update from stored to wanted is
// meaningful, in the syntax of [IgnorePaths], or none if it is only noise. It is
// for tests, and says what the debug log says of a write that went out.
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
	rules := &resolve(opts).For(wanted.GetObjectKind().GroupVersionKind().GroupKind()).rules
	before = writable(before)
	after, _ = rules.ForStorage(writable(after), before)
	return fieldpath.Strings(fieldpath.Diff(rules.Normalize(before).Tree, rules.Normalize(after).Tree)), nil
}

// writable returns the part of an object or a patch that a write to status can
// change. Built-in kinds take metadata that way too.
func writable(tree jsontree.Object) jsontree.Object {
	part := jsontree.Object{"metadata": jsontree.Without(jsontree.Child(tree, "metadata"),
		"resourceVersion", "uid", "generation", "creationTimestamp", "selfLink", "managedFields")}
	if status, present := tree["status"]; present {
		part["status"] = status
	}
	return part
}
