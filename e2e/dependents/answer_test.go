//go:build cluster

package dependents

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestClusterSkipFillsInTheCallersObject(t *testing.T) {
	t.Parallel()
	// Kubernetes 1.33 answers with this null in a Pod template, and a typed cache has no place for it.
	nullTime := cmpopts.IgnoreMapEntries(func(key string, value any) bool { return key == "creationTimestamp" && value == nil })
	r := newRig(t)
	for _, manifest := range []string{deployment, service, secret} {
		for name, write := range allWays {
			desired := r.desired(name, manifest)
			r.settle(r.wrapped, write, desired)
			// The skip must show this too, so the last answer will not do.
			r.edit(desired, `[{"op":"add","path":"/metadata/labels","value":{"added":"later"}}]`)
			r.settle(r.wrapped, write, desired)

			var skipped, sent map[string]any
			afterSkip, skips := r.send(r.wrapped, write, desired)
			afterWrite, writes := r.send(r.plain, write, desired)
			r.must(recode(afterSkip, &skipped))
			r.must(recode(afterWrite, &sent))
			if skips != 0 || writes != 1 {
				t.Fatalf("%s, %s: sent %d writes with statusquo and %d without, want 0 and 1", desired.GetKind(), name, skips, writes)
			}
			if diff := cmp.Diff(sent, skipped, nullTime); diff != "" {
				t.Errorf("%s, %s: the caller's object (-real write +skip):\n%s", desired.GetKind(), name, diff)
			}
		}
	}
}

func TestClusterSkipSharesNoMemoryWithTheCache(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for name, write := range map[string]way{"update": update, "apply-patch": applyPatch} {
		desired := r.desired(name, deployment)
		r.settle(r.wrapped, write, desired)
		result, writes := r.send(r.wrapped, write, desired)
		result.(*appsv1.Deployment).Spec.Template.Spec.Containers[0] = corev1.Container{}

		cached := &appsv1.Deployment{}
		r.must(r.plain.Get(r.ctx, client.ObjectKeyFromObject(desired), cached))
		if got := cached.Spec.Template.Spec.Containers[0].Image; writes != 0 || got != "web:1" {
			t.Errorf("%s: after %d writes and an edit of the result, the cache shows the image %q", name, writes, got)
		}
	}
}
