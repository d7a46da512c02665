//go:build cluster

package proxy_test

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestClusterSidecarManifest(t *testing.T) {
	env, kubectl := server.New(t), program(t, "KUBEBUILDER_ASSETS", "kubectl")
	upstream := []string{"KUBECONFIG=" + env.Kubeconfig()}
	start(t, command(t, upstream, kubectl, "label", "namespace", env.Namespace, "pod-security.kubernetes.io/warn=restricted")).succeed()
	start(t, command(t, upstream, kubectl, "create", "-n", env.Namespace, "--validate=strict", "--warnings-as-errors", "-f", "../../deploy/sidecar.yaml")).succeed()

	deployment := &appsv1.Deployment{}
	must(t, env.Client.Get(t.Context(), env.Key("my-operator"), deployment))
	pod := deployment.Spec.Template.Spec
	sidecar, operator := pod.InitContainers[0], pod.Containers[0]
	mount, probe, port := sidecar.VolumeMounts[0], sidecar.StartupProbe.HTTPGet, sidecar.Ports[0]
	kubeconfig := path.Join(mount.MountPath, "kubeconfig")
	for want, holds := range map[string]bool{
		"a sidecar":                      sidecar.RestartPolicy != nil && *sidecar.RestartPolicy == corev1.ContainerRestartPolicyAlways,
		"one user for both containers":   pod.SecurityContext.RunAsUser != nil,
		"one volume, at the same path":   operator.VolumeMounts[0].Name == mount.Name && operator.VolumeMounts[0].MountPath == mount.MountPath,
		"KUBECONFIG in the operator":     slices.Contains(operator.Env, corev1.EnvVar{Name: "KUBECONFIG", Value: kubeconfig}),
		"the probe at the metrics' port": probe.Port.StrVal == port.Name && slices.Contains(sidecar.Args, fmt.Sprint("--metrics-address=:", port.ContainerPort)),
	} {
		if !holds {
			t.Errorf("want %s", want)
		}
	}

	// No kubelet runs here, so the test takes its steps: start the sidecar, probe it, start the operator.
	local := strings.NewReplacer(mount.MountPath, t.TempDir(), fmt.Sprint(":", port.ContainerPort), "127.0.0.1:0")
	args := []string{binary}
	for _, arg := range sidecar.Args {
		args = append(args, local.Replace(arg))
	}
	p := start(t, command(t, upstream, args...))
	resp, err := http.Get("http://" + p.await(`metrics=(\S+)\n`) + probe.Path)
	must(t, err)
	must(t, resp.Body.Close())
	if _, err := os.Stat(local.Replace(kubeconfig)); err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("the probe got %s, and the kubeconfig: %v", resp.Status, err)
	}
	var variables []string
	for _, variable := range operator.Env {
		variables = append(variables, variable.Name+"="+local.Replace(variable.Value))
	}
	wantText(t, start(t, command(t, variables, kubectl, "get", "deployments", "-n", env.Namespace)).succeed(), "my-operator")
}
