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
		reason:   "A webhook makes every write a change. A request that does not carry the last stamp is still a repeat.",
		manifest: deployment, ways: union(applies, map[string]way{"update": update}),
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
				tc.run(newRig(t, cache), cacheName == strippedCache)
			})
		}
	}
}

// run takes all ways through the case in step, so that they share its one wait.
func (tc settlingCase) run(r *rig, cacheIsStripped bool) {
	if tc.webhook != nil {
		r.mutateDeployments(tc.webhook)
	}
	for name, write := range tc.ways {
		want := 2 // A create, and the one update that the others repeat.
		if applies[name] != nil {
			want = 1
		}
		if writes := r.settle(r.wrapped, write, r.desired(name, tc.manifest)); writes != want {
			r.t.Errorf("%s: settling took %d writes, want %d\n%s", name, writes, want, tc.reason)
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
			// A proof lasts while only status changes, which it takes managedFields to show.
			endsProof := tc.meddlesInSpec || cacheIsStripped
			// This way sends an empty status, which no longer repeats the stored one.
			isNewRequest := name == "update"
			want := 0
			if endsProof || isNewRequest {
				want = 1
			}
			if writes := r.settle(r.wrapped, write, desired); writes != want {
				r.t.Errorf("%s: the foreign write cost %d writes, want %d\n%s", name, writes, want, tc.reason)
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

// RabbitMQ's cluster operator writes its dependents like this. The update after a real
// one wipes the same defaults again, so CreateOrUpdate finds a difference.
func TestClusterCreateOrUpdateAfterARealChangeIsSkipped(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		manifest, from, to string
		// extra is how many updates follow the real one.
		extra int
	}{
		"statefulset": {manifest: statefulSet, from: "web:1", to: "web:2"},
		"service":     {manifest: service, from: "port: 80", to: "port: 81"},
		"secret":      {manifest: `{apiVersion: v1, kind: Secret, type: "", data: {password: YQ==}}`, from: "YQ==", to: "Yg=="},
		// The real update carries the old data beside stringData, so the next is another request.
		"string-data": {manifest: secret, from: "swordfish", to: "marlin", extra: 1},
	}
	for cacheName, cache := range caches {
		r := newRig(t, cache)
		for name, tc := range cases {
			r.reconcile(1, r.wrapped, createOrUpdate, r.desired(name, tc.manifest))
			created := r.stored(r.desired(name, tc.manifest))

			changed := r.desired(name, strings.Replace(tc.manifest, tc.from, tc.to, 1))
			writes := r.reconcile(1, r.wrapped, createOrUpdate, changed)
			version := r.stored(changed).GetResourceVersion()
			if writes != 1 || version == created.GetResourceVersion() {
				t.Errorf("%s, %s: the change sent %d writes and left %v", cacheName, name, writes, r.stored(changed))
			}
			if writes := r.reconcile(3, r.wrapped, createOrUpdate, changed); writes != tc.extra {
				t.Errorf("%s, %s: the same three times more sent %d writes, want %d", cacheName, name, writes, tc.extra)
			}
			writes = r.reconcile(1, r.plain, createOrUpdate, changed)
			if writes != 1 || r.stored(changed).GetResourceVersion() != version {
				t.Errorf("%s, %s: without statusquo it sent %d writes, want 1 that changes nothing", cacheName, name, writes)
			}
		}
	}
}
