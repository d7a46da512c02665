// Package conditions compares and sets conditions of any Go type, without
// taking noise for change.
//
// A condition is recognised by its shape: a struct, a pointer to one, or a map
// (as in an unstructured object) with the fields type, status and, optionally,
// message and lastTransitionTime. That covers metav1.Condition, Crossplane's
// conditions of every version, and core kinds such as PodCondition.
package conditions

import (
	"reflect"
	"slices"
	"time"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/noise"
)

// An Option adjusts [Equal] or [Set].
type Option struct{ cleaner *cleanerr.Cleaner }

// WithCleaner compares messages with c in place of the default rules.
// It panics if c is nil.
func WithCleaner(c *cleanerr.Cleaner) Option {
	if c == nil {
		panic("conditions.WithCleaner: the cleaner is nil")
	}
	return Option{cleaner: c}
}

func rulesOf(opts []Option) *noise.Rules {
	var rules noise.Rules
	for _, opt := range opts {
		if opt.cleaner != nil {
			rules.Cleaner = opt.cleaner
		}
	}
	return &rules
}

// Equal reports whether two lists of conditions say the same.
//   - Order does not matter, except among conditions that share a type.
//   - Messages are compared after cleaning.
//   - Transition, update, probe and heartbeat times are not compared.
//   - Every other field is, observedGeneration included.
//
// A nil list equals an empty one. A value that does not encode as a JSON
// object is compared with [reflect.DeepEqual].
func Equal[T any](a, b []T, opts ...Option) bool {
	if len(a) != len(b) {
		return false
	}
	rules := rulesOf(opts)
	return slices.EqualFunc(viewsByType(a), viewsByType(b), func(a, b view) bool { return a.means(b, rules) })
}

// Set puts c into the list, in place of the first condition of its type, and
// reports whether that changed the list.
//   - If the condition that is there is [Equal] to c, it stays as it is. But a
//     heartbeat or probe time that has moved by 5 seconds is a change, since
//     others rely on it.
//   - If the status stays the same, so does lastTransitionTime.
//   - Otherwise lastTransitionTime is c's, or the time now if c has none.
//
// Set does not modify c, even if it is a map or a pointer. If list or c is nil,
// it does nothing.
func Set[T any](list *[]T, c T, opts ...Option) (changed bool) {
	next := viewOf(c)
	if list == nil || next.isNil() {
		return false
	}
	for i, element := range *list {
		current := viewOf(element)
		if current.conditionType() != next.conditionType() || current.isNil() {
			continue
		}
		if current.means(next, rulesOf(opts)) && !next.beatsAfter(current) {
			return false
		}
		if current.hasTransitionTime() && jsontree.Equal(current.fields["status"], next.fields["status"]) {
			(*list)[i] = withTransitionTime(c, current.fields[noise.TransitionTime], reflect.ValueOf(element))
		} else {
			(*list)[i] = stamped(c, next)
		}
		return true
	}
	*list = append(*list, stamped(c, next))
	return true
}

func stamped[T any](c T, v view) T {
	if v.hasTransitionTime() {
		return c
	}
	return withTransitionTime(c, time.Now().UTC().Format(time.RFC3339), reflect.Value{})
}
