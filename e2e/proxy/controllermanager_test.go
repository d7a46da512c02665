//go:build cluster

package proxy_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestClusterControllerManager(t *testing.T) {
	program := program(t, "KUBEBUILDER_ASSETS", "kube-controller-manager")
	// kube-controller-manager takes its kubeconfig from a flag only.
	args := func(env *harness.Env) []string {
		return []string{
			"sh", "-c", `exec "$@" --kubeconfig "$KUBECONFIG"`, "sh", program, "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=200",
			"--controllers=deployment,replicaset,job,garbagecollector,namespace", "--leader-elect-resource-name=" + env.Namespace,
			"--leader-elect-lease-duration=2m", "--leader-elect-renew-deadline=1m",
		}
	}

	env := server.New(t)
	direct := start(t, command(t, []string{"KUBECONFIG=" + env.Kubeconfig()}, args(env)...))
	want := runWorkloads(t, env)
	direct.stop()

	env = server.New(t)
	p := startProxy(t, env.Kubeconfig(), append([]string{"--verbose", "--"}, args(env)...)...)
	got := runWorkloads(t, env)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the end state differs (-direct +proxied):\n%s", diff)
	}
	for _, resource := range []string{"leases", "deployments.apps/status", "jobs.batch/status", "pods", "namespaces/finalize"} {
		harness.Eventually(t, "a write to "+resource+" through the proxy", func() bool { return p.writes(`resource="`+resource) > 0 })
	}
	// Its clients speak protobuf. Equal end states would prove little if the proxy had passed that on unread.
	if sumOf(t, http.DefaultClient, p.metricsURL, "statusquo_writes_total", `kind="Deployment"`, `target="status"`, `reason="changed"`) == 0 {
		t.Error("no status of the Deployment was compared with the stored one")
	}
}

// An endState holds nothing that differs from run to run, such as a name or a time.
type endState struct {
	Deployment  appsv1.DeploymentStatus
	ReplicaSets map[string]appsv1.ReplicaSetStatus
	Job         batchv1.JobStatus
	Pods        []string
}

// runWorkloads rolls a Deployment and runs a Job. It returns their end state, once
// they and their namespace have been collected.
func runWorkloads(t *testing.T, env *harness.Env) endState {
	ctx, c := t.Context(), client.NewNamespacedClient(env.Client, env.Namespace)
	template := func(app string, restart corev1.RestartPolicy) corev1.PodTemplateSpec {
		return corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": app}},
			Spec:       corev1.PodSpec{RestartPolicy: restart, Containers: []corev1.Container{{Name: app, Image: app + ":1"}}},
		}
	}
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(3)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}, Template: template("web", corev1.RestartPolicyAlways),
	}}
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "backup"}, Spec: batchv1.JobSpec{
		Completions: new(int32(2)), Parallelism: new(int32(2)), Template: template("backup", corev1.RestartPolicyNever),
	}}
	pods, replicaSets := &corev1.PodList{}, &appsv1.ReplicaSetList{}
	await := func(what string, done func() bool) {
		t.Helper()
		harness.Eventually(t, what, func() bool {
			must(t, client.IgnoreNotFound(c.Get(ctx, env.Key("web"), deployment)))
			must(t, client.IgnoreNotFound(c.Get(ctx, env.Key("backup"), job)))
			must(t, c.List(ctx, replicaSets))
			must(t, c.List(ctx, pods))
			playKubelet(t, c, pods.Items)
			return done()
		})
	}
	rolledOut := func() bool {
		s := deployment.Status
		return s.ObservedGeneration == deployment.Generation && s.Replicas == 3 && s.UpdatedReplicas == 3 && s.AvailableReplicas == 3 &&
			slices.ContainsFunc(s.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Reason == "NewReplicaSetAvailable" })
	}

	must(t, c.Create(ctx, deployment))
	must(t, c.Create(ctx, job))
	await("the first rollout", rolledOut)
	newImage := `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"web:2"}]`
	must(t, c.Patch(ctx, deployment, client.RawPatch(types.JSONPatchType, []byte(newImage))))
	await("the second rollout and the Job", func() bool {
		return rolledOut() && job.Status.CompletionTime != nil &&
			!slices.ContainsFunc(replicaSets.Items, func(rs appsv1.ReplicaSet) bool { return rs.Status.ObservedGeneration != rs.Generation })
	})
	state := endStateOf(deployment, replicaSets, job, pods)

	must(t, c.Delete(ctx, deployment, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	must(t, c.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	await("the garbage to be collected", func() bool { return len(replicaSets.Items)+len(pods.Items) == 0 })

	env.CreateWidget("left-behind")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: env.Namespace}}
	must(t, c.Delete(ctx, namespace))
	harness.Eventually(t, "the namespace to be collected", func() bool {
		return apierrors.IsNotFound(c.Get(ctx, client.ObjectKeyFromObject(namespace), namespace))
	})

	lease := &coordinationv1.Lease{}
	must(t, env.Client.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: env.Namespace}, lease))
	if !lease.Spec.RenewTime.After(lease.Spec.AcquireTime.Add(time.Second)) {
		t.Errorf("the Lease has not been renewed: %v", lease.Spec)
	}
	return state
}

// playKubelet makes a Deployment's new Pods ready, and a Job's succeed.
func playKubelet(t *testing.T, c client.Client, pods []corev1.Pod) {
	for _, pod := range pods {
		status := `{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`
		if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
			status = `{"status":{"phase":"Succeeded"}}`
		}
		if pod.Status.Phase == corev1.PodPending {
			must(t, client.IgnoreNotFound(c.Status().Patch(t.Context(), &pod, client.RawPatch(types.MergePatchType, []byte(status)))))
		}
	}
}

func endStateOf(deployment *appsv1.Deployment, replicaSets *appsv1.ReplicaSetList, job *batchv1.Job, pods *corev1.PodList) endState {
	s := endState{Deployment: *deployment.Status.DeepCopy(), ReplicaSets: map[string]appsv1.ReplicaSetStatus{}, Job: *job.Status.DeepCopy()}
	for i := range s.Deployment.Conditions {
		c := &s.Deployment.Conditions[i]
		c.LastUpdateTime, c.LastTransitionTime = metav1.Time{}, metav1.Time{}
	}
	slices.SortFunc(s.Deployment.Conditions, func(a, b appsv1.DeploymentCondition) int { return strings.Compare(string(a.Type), string(b.Type)) })
	for _, rs := range replicaSets.Items {
		rs.Status.ObservedGeneration = 0
		s.ReplicaSets[rs.Name] = rs.Status
	}
	s.Job.StartTime, s.Job.CompletionTime = nil, nil
	for i := range s.Job.Conditions {
		c := &s.Job.Conditions[i]
		c.LastProbeTime, c.LastTransitionTime = metav1.Time{}, metav1.Time{}
	}
	for _, pod := range pods.Items {
		s.Pods = append(s.Pods, fmt.Sprint(pod.Spec.Containers[0].Image, " ", pod.Status.Phase, pod.Finalizers))
	}
	slices.Sort(s.Pods)
	return s
}
