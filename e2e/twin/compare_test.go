//go:build cluster

package twin

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// shared returns obj without what the server makes up for each object. Of
// managedFields it keeps who owns what, but not since when, and so not in which order.
func shared(obj *unstructured.Unstructured) map[string]any {
	if obj == nil {
		return nil
	}
	fields := obj.DeepCopy().Object
	metadata, _ := fields["metadata"].(map[string]any)
	for _, name := range []string{"namespace", "uid", "resourceVersion", "creationTimestamp"} {
		if text, _ := metadata[name].(string); text != "" {
			metadata[name] = "set"
		}
	}
	// Kubernetes 1.33 spells this absent time as null. Newer Go types, and so a typed cache, leave it out.
	unstructured.RemoveNestedField(fields, "spec", "template", "metadata", "creationTimestamp")
	if entries, ok := metadata["managedFields"].([]any); ok {
		owners := map[string]any{}
		for _, entry := range entries {
			e := entry.(map[string]any)
			owners[fmt.Sprintf("%v %v %v %v", e["manager"], e["operation"], e["subresource"], e["apiVersion"])] = e["fieldsV1"]
		}
		metadata["managedFields"] = owners
	}
	return fields
}

// diff returns "" if the twins are the same.
func diff(plain, wrapped *unstructured.Unstructured) string {
	want, got := shared(plain), shared(wrapped)
	if reflect.DeepEqual(want, got) { // Many times faster than cmp.
		return ""
	}
	return cmp.Diff(want, got)
}

// isEmptyVersion reports whether after is a new version with nothing new in it. The server makes one
// when a time in managedFields moves, and some built-in kinds raise their generation for each
// write of an empty list, which they compare with the absent one that they stored.
func isEmptyVersion(before, after *unstructured.Unstructured) bool {
	if before == nil || after == nil {
		return false
	}
	after = after.DeepCopy()
	after.SetGeneration(before.GetGeneration())
	return diff(before, after) == ""
}

// outcome returns the part of an error that does not name the object.
func outcome(err error) string {
	var refusal apierrors.APIStatus
	switch {
	case err == nil:
		return "success"
	case errors.As(err, &refusal):
		return fmt.Sprint(refusal.Status().Code, " ", refusal.Status().Reason)
	default:
		return "an error of the client's"
	}
}

// compareResults checks that both callers got the same.
func (p *pair) compareResults(w write, plain, wrapped result) error {
	if outcome(plain.err) != outcome(wrapped.err) {
		cause := errors.Join(wrapped.err, plain.err)
		return fmt.Errorf("the caller got %s, and unwrapped %s: %w", outcome(wrapped.err), outcome(plain.err), cause)
	}
	// A status write is answered with the caller's own noise. Any other shows the stored noise.
	hasOwnNoise := w.status && wrapped.err == nil
	if p.mode.noisy && !hasOwnNoise {
		plain.object = withoutNoise(plain.object)
		wrapped.object = withoutNoise(wrapped.object)
	}
	if d := diff(plain.object, wrapped.object); d != "" {
		return fmt.Errorf("after %s, the caller's object differs (-unwrapped +wrapped):\n%s", outcome(plain.err), d)
	}
	return nil
}

// compareStored checks that both clusters hold the same for both twins.
func (p *pair) compareStored() error {
	for at, name := range []string{hub: "hub", member: "member"} {
		plain, wrapped := p.plain.stored(place(at)), p.wrapped.stored(place(at))
		if p.mode.noisy {
			plain = withoutNoise(plain)
			wrapped = withoutNoise(wrapped)
		}
		if d := diff(plain, wrapped); d != "" {
			return fmt.Errorf("the %s stores something else (-unwrapped +wrapped):\n%s", name, d)
		}
	}
	return nil
}
