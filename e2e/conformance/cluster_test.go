//go:build cluster

package conformance_test

import (
	"fmt"
	"maps"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

func podSpec(n int64) fields {
	return fields{"containers": []any{fields{"name": "web", "image": fmt.Sprint("web:", n)}}}
}

// workloadSpec leaves out all that the server defaults.
func workloadSpec(n int64) fields {
	labels := fields{"app": "web"}
	return fields{"selector": fields{"matchLabels": labels}, "template": fields{"metadata": fields{"labels": labels}, "spec": podSpec(n)}}
}

var (
	deployments = &subject{
		gvk: appsv1.SchemeGroupVersion.WithKind("Deployment"), spec: workloadSpec, hasDefaults: true,
		applyConfiguration: func() runtime.ApplyConfiguration { return &appsv1ac.DeploymentApplyConfiguration{} },
	}
	statefulSets = &subject{
		gvk: appsv1.SchemeGroupVersion.WithKind("StatefulSet"), spec: workloadSpec, hasDefaults: true,
		applyConfiguration: func() runtime.ApplyConfiguration { return &appsv1ac.StatefulSetApplyConfiguration{} },
	}
	pods = &subject{gvk: corev1.SchemeGroupVersion.WithKind("Pod"), spec: func(n int64) fields {
		spec := podSpec(n)
		spec["nodeName"] = "node" // A Pod on no node has no grace period.
		return spec
	}}
)

func builtInVerbs() map[string]verb {
	all := maps.Clone(verbs)
	all["StrategicMergePatch"] = strategicMergePatch
	return all
}

// whileStatusMoves runs pass as someone else changes the status before each. Only the first two may write.
func whileStatusMoves(r *run, pass func()) {
	replicas := 0
	moved := func() {
		replicas++
		r.foreignWrite(fields{"status": fields{"replicas": replicas}})
		pass()
	}
	r.settles(moved)
	r.needless(func() { moved(); moved() })
}

var builtInScenarios = map[string]scenario{
	"CreateOrUpdateOverDefaults": {
		reason:  "Overwriting a defaulted pod template changes nothing, and a status that moves does not void the proof.",
		subject: deployments,
		steps: func(r *run) {
			pass := func() {
				d := r.read(&appsv1.Deployment{}).(*appsv1.Deployment)
				result, err := controllerutil.CreateOrUpdate(r.ctx, r.client, d, func() error {
					d.Spec.Template.Spec = corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web:1"}}}
					return nil
				})
				r.succeeded(string(result), d, err)
			}
			whileStatusMoves(r, pass)
			r.foreignWrite(fields{"spec": workloadSpec(9)})
			pass()
		},
	},
	"ApplyOfADroppedField": {
		reason:  "An apply with a field that the server drops changes nothing, and a status that moves does not void the proof.",
		subject: statefulSets,
		steps: func(r *run) {
			desired := workloadSpec(1)
			desired["updateStrategy"] = fields{"type": "RollingUpdate", "rollingUpdate": fields{"partition": 0, "maxUnavailable": 2}}
			pass := func() {
				result, err := applyTyped(write{run: r, obj: r.read(r.empty()), part: spec, value: desired})
				r.succeeded("apply", result, err)
			}
			whileStatusMoves(r, pass)
			r.t.Log("The server stores maxUnavailable:", stored(r, &appsv1.StatefulSet{}).Spec.UpdateStrategy.RollingUpdate.MaxUnavailable)
			r.foreignWrite(fields{"spec": workloadSpec(9)})
			pass()
		},
	},
	"BlindUpdate": {
		reason:  "An unstructured Update without a resourceVersion is skipped as a repeat, and still repairs drift.",
		subject: deployments,
		steps: func(r *run) {
			pass := func() {
				r.read(r.empty())
				obj := deployments.object(r.key, fields{"spec": workloadSpec(1)})
				r.succeeded("update", obj, r.client.Update(r.ctx, obj))
			}
			whileStatusMoves(r, pass)
			r.foreignWrite(fields{"metadata": fields{"labels": fields{"added": "by-hand"}}})
			pass()
		},
	},
	"MetadataThroughStatus": {
		reason:  "A built-in kind takes annotations through its status subresource.",
		subject: deployments,
		steps: func(r *run) {
			r.settles(func() { r.rewrite(status) })
			updateStatus(r, r.empty(), func(obj client.Object) { obj.SetAnnotations(map[string]string{"revision": "two"}) })
		},
	},
	"PodInItsGracePeriod": {
		reason:  "A Pod without finalizers outlives its deletion by its grace period, and noise in its status is still noise.",
		subject: pods, noisy: true,
		steps: func(r *run) {
			r.must(r.env.Client.Delete(r.ctx, stored(r, r.empty()), client.GracePeriodSeconds(3600)))
			try := 0
			r.settles(func() {
				try++
				updateStatus(r, &corev1.Pod{}, func(pod *corev1.Pod) {
					pod.Status.Conditions = []corev1.PodCondition{{Type: "example.com/Drained", Status: "False", Message: failure("denied", try)}}
				})
			})
		},
	},
}

func TestClusterEveryVerb(t *testing.T) {
	check(t, verbScenarios(deployments, builtInVerbs()), typedCached, protobufInformer)
}

func TestClusterCommonVerbs(t *testing.T) {
	check(t, verbScenarios(deployments, commonVerbs), unstructuredUncached, jsonClientset)
}

func TestClusterBuiltInKinds(t *testing.T) {
	check(t, builtInScenarios, typedCached, typedUncached, dynamicInformer, jsonClientset, jsonInformer, protobufClientset, protobufInformer)
}
