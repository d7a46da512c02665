//go:build cluster

package dependents

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type settlingCase struct {
	reason   string
	manifest string
	ways     map[string]way
	webhook  func(*appsv1.Deployment)
	// meddle is someone else's write, which is none of the controller's business.
	meddle        func(*rig, *unstructured.Unstructured)
	meddlesInSpec bool
	// rewritten reports whether the stored object shows what the case is about.
	rewritten func(stored *unstructured.Unstructured) bool
}

func container(u *unstructured.Unstructured, path ...any) any {
	return at(u, append([]any{"spec", "template", "spec", "containers", 0}, path...)...)
}

var settlingCases = map[string]settlingCase{
	"Quantities": {
		reason:   "The server stores quantities in their shortest form.",
		manifest: workload("Deployment", `resources: {limits: {cpu: 1000m, memory: 1024Mi}}`), ways: allWays,
		rewritten: func(u *unstructured.Unstructured) bool {
			return container(u, "resources", "limits", "cpu") == "1" && container(u, "resources", "limits", "memory") == "1Gi"
		},
	},
	"EmptyEnvValue": {
		reason:   "The server drops an empty value, and still lists it as ours.",
		manifest: workload("Deployment", `env: [{name: EMPTY, value: ""}]`), ways: allWays,
		rewritten: func(u *unstructured.Unstructured) bool {
			return container(u, "env", 0, "name") == "EMPTY" && container(u, "env", 0, "value") == nil
		},
	},
	"VolumeClaimTemplates": {
		reason:   "The server adds defaults, a status and a kind inside a list that we own as a whole.",
		manifest: statefulSet, ways: allWays,
		meddle: func(r *rig, u *unstructured.Unstructured) { r.editStatus(u, `{"replicas":1}`) },
		rewritten: func(u *unstructured.Unstructured) bool {
			return at(u, "spec", "volumeClaimTemplates", 0, "status", "phase") == "Pending"
		},
	},
	"EmptyFieldsInACustomResource": {
		reason:   "The server drops empty metadata, and takes each apply of it for a change.",
		manifest: restampedWidget, ways: map[string]way{"unstructured-apply": unstructuredApply},
		rewritten: func(u *unstructured.Unstructured) bool {
			return at(u, "spec", "color") == "a" && at(u, "metadata", "labels") == nil
		},
	},
	"StringData": {
		reason:   "The server moves stringData into data.",
		manifest: secret, ways: allWays,
		rewritten: func(u *unstructured.Unstructured) bool {
			return at(u, "stringData") == nil && at(u, "data", "password") != nil
		},
	},
	"AllocatedAddresses": {
		reason:   "The server allocates a clusterIP and nodePorts.",
		manifest: `{apiVersion: v1, kind: Service, spec: {type: NodePort, ports: [{name: a, port: 80}, {name: b, port: 443}]}}`, ways: allWays,
		rewritten: func(u *unstructured.Unstructured) bool {
			return at(u, "spec", "clusterIP") != nil && at(u, "spec", "ports", 1, "nodePort") != nil
		},
	},
	"MutatingWebhook": {
		reason:   "A webhook rewrites a field of ours and adds a container.",
		manifest: deployment, ways: allWays,
		webhook: func(d *appsv1.Deployment) {
			pod := &d.Spec.Template.Spec
			pod.Containers[0].Image = "mirror/" + strings.TrimPrefix(pod.Containers[0].Image, "mirror/")
			pod.Containers = append(pod.Containers[:1], corev1.Container{Name: "sidecar", Image: "sidecar:1"})
		},
		rewritten: func(u *unstructured.Unstructured) bool {
			return image(u) == "mirror/web:1" && at(u, "spec", "template", "spec", "containers", 1) != nil
		},
	},
	"StampingWebhook": {
		reason:   "A webhook makes every write a change. No update can then be proved a no-op, but an apply needs no such proof.",
		manifest: deployment, ways: applies,
		webhook:   stamp,
		rewritten: func(u *unstructured.Unstructured) bool { return u.GetAnnotations()["stamp"] != "" },
	},
	"ForeignStatusWrite": {
		reason:   "Status is not ours.",
		manifest: deployment, ways: allWays,
		meddle:    func(r *rig, u *unstructured.Unstructured) { r.editStatus(u, available) },
		rewritten: func(u *unstructured.Unstructured) bool { return at(u, "status", "availableReplicas") == int64(1) },
	},
	"Autoscaler": {
		reason:   "The autoscaler owns replicas. The ways that replace the whole spec would undo its work, with or without statusquo.",
		manifest: deployment, ways: union(applies, map[string]way{"merge-patch": mergePatch}),
		meddlesInSpec: true,
		meddle: func(r *rig, u *unstructured.Unstructured) {
			patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":5}}`))
			r.must(r.Client.SubResource("scale").Patch(r.ctx, named(u), patch, client.FieldOwner("autoscaler")))
		},
		rewritten: func(u *unstructured.Unstructured) bool { return at(u, "spec", "replicas") == int64(5) },
	},
}

func TestClusterSettles(t *testing.T) {
	t.Parallel()
	for name, tc := range settlingCases {
		for cacheName, cache := range caches {
			t.Run(name+"/"+cacheName, func(t *testing.T) {
				t.Parallel()
				tc.run(newRig(t, cache))
			})
		}
	}
}

// run takes all ways through the case in step, so that they share its one wait.
func (tc settlingCase) run(r *rig) {
	if tc.webhook != nil {
		r.mutateDeployments(tc.webhook)
	}
	for name, write := range tc.ways {
		if writes := r.settle(r.wrapped, write, r.desired(name, tc.manifest)); applies[name] != nil && writes != 1 {
			r.t.Errorf("%s: settling took %d applies, want 1\n%s", name, writes, tc.reason)
		}
	}
	crossSecond()
	for name, write := range tc.ways {
		desired := r.desired(name, tc.manifest)
		if writes := r.reconcile(2, r.wrapped, write, desired); writes != 0 {
			r.t.Errorf("%s: 2 settled reconciles sent %d writes, want 0\n%s", name, writes, tc.reason)
		}
		if tc.meddle != nil {
			tc.meddle(r, desired)
			// The proof of an update lasts while only status changes.
			if writes := r.settle(r.wrapped, write, desired); (writes > 0) != (tc.meddlesInSpec && applies[name] == nil) {
				r.t.Errorf("%s: the foreign write cost %d writes\n%s", name, writes, tc.reason)
			}
		}
		if stored := r.stored(desired); !tc.rewritten(stored) {
			r.t.Errorf("%s: the server stores %v\n%s", name, stored, tc.reason)
		}
		if writes := r.reconcile(2, r.plain, write, desired); writes != 2 {
			r.t.Errorf("%s: without statusquo, 2 reconciles sent %d writes, want 2", name, writes)
		}
	}
}
