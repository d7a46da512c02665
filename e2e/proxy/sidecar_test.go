//go:build cluster

package proxy_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// deploy renders a kustomization with kubectl, and has the server check it at its strictest.
// It returns the Pod of each Deployment.
func deploy(t *testing.T, env *harness.Env, kustomization string) map[string]corev1.PodSpec {
	kubectl := program(t, "KUBEBUILDER_ASSETS", "kubectl")
	upstream := []string{"KUBECONFIG=" + env.Kubeconfig()}
	start(t, command(t, upstream, kubectl, "label", "namespace", env.Namespace, "pod-security.kubernetes.io/warn=restricted")).succeed()
	start(t, command(t, upstream, kubectl, "create", "-n", env.Namespace, "--validate=strict", "--warnings-as-errors", "-k", kustomization)).succeed()
	pods := map[string]corev1.PodSpec{}
	for _, name := range []string{"plain", "busy", "opted-out"} {
		deployment := &appsv1.Deployment{}
		must(t, env.Client.Get(t.Context(), env.Key(name), deployment))
		pods[name] = deployment.Spec.Template.Spec
	}
	return pods
}

func valueOf(c corev1.Container, variable string) string {
	if i := slices.IndexFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == variable }); i >= 0 {
		return c.Env[i].Value
	}
	return ""
}

func wantAll(t *testing.T, checks map[string]bool) {
	t.Helper()
	for want, holds := range checks {
		if !holds {
			t.Errorf("want %s", want)
		}
	}
}

func TestClusterSidecarComponent(t *testing.T) {
	env := server.New(t)
	pods := deploy(t, env, "testdata/with-sidecar")
	busy := pods["busy"]
	wantAll(t, map[string]bool{
		"a Deployment with the label to be left alone": len(pods["opted-out"].InitContainers)+len(pods["opted-out"].Containers[0].Env) == 0,
		"the controller's own settings to stay":        valueOf(busy.Containers[0], "LOG_LEVEL") == "debug" && busy.Containers[0].VolumeMounts[0].Name == "scratch",
		"other containers to be left alone":            len(busy.Containers[1].Env) == 0 && busy.InitContainers[1].Name == "migrate",
		"an overlay's flag":                            slices.Contains(pods["plain"].InitContainers[0].Args, "--trust-for=5m"),
	})

	for _, pod := range []corev1.PodSpec{pods["plain"], busy} {
		container := pod.InitContainers[0]
		operator := pod.Containers[0]
		mount := operator.VolumeMounts[len(operator.VolumeMounts)-1]
		port := "--port=" + valueOf(operator, "KUBERNETES_SERVICE_PORT")
		metricsPort := container.Ports[0]
		wantAll(t, map[string]bool{
			"a sidecar":                                 container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways,
			"the proxy's address in the env":            valueOf(operator, "KUBERNETES_SERVICE_HOST") == "127.0.0.1" && slices.Contains(container.Args, port),
			"the proxy's volume as the service account": mount.MountPath == serviceAccountDir && mount.Name == container.VolumeMounts[0].Name,
			"metrics at their port":                     slices.Contains(container.Args, fmt.Sprint("--metrics-address=:", metricsPort.ContainerPort)),
		})

		// No kubelet runs here, so the test takes its steps: start the sidecar, probe it, mount the volume.
		volume := t.TempDir()
		local := strings.NewReplacer(container.VolumeMounts[0].MountPath, volume, fmt.Sprint(":", metricsPort.ContainerPort), "127.0.0.1:0", port, "--port=0")
		var args []string
		for _, arg := range container.Args {
			args = append(args, local.Replace(arg))
		}
		s := startSidecar(t, env.Kubeconfig(), filepath.Join(volume, mount.SubPath), args...)
		for _, probe := range []*corev1.Probe{container.StartupProbe, container.ReadinessProbe, container.LivenessProbe} {
			resp, err := http.Get(s.metricsURL + probe.HTTPGet.Path)
			must(t, err)
			must(t, resp.Body.Close())
			if resp.StatusCode != http.StatusOK || probe.HTTPGet.Port.StrVal != metricsPort.Name {
				t.Errorf("the probe %v got %s", probe.HTTPGet, resp.Status)
			}
		}
		wantMode(t, 0o644, s.dir, "token")

		// The alert needs its metrics to be there before any request has come.
		for _, name := range regexp.MustCompile(`statusquo_proxy_\w+`).FindAllString(readFile(t, "../../deploy/alerts.yaml"), -1) {
			if got := s.metric(name); got != "0" {
				t.Errorf("%s is %q, want 0", name, got)
			}
		}
		wantText(t, s.send(s.request(http.MethodGet, "/apis/apps/v1/namespaces/"+env.Namespace+"/deployments", nil)).text(t), "opted-out")
		if got := s.metric("statusquo_proxy_requests_total"); got != "1" {
			t.Errorf("the metric shows %s requests, want 1", got)
		}
	}
}

func TestClusterServiceNameComponent(t *testing.T) {
	pod := deploy(t, server.New(t), "testdata/with-service-name")["busy"]
	alias := pod.HostAliases[0]
	wantAll(t, map[string]bool{
		"the name to lead to loopback": alias.IP == "127.0.0.1" && slices.Contains(alias.Hostnames, "kubernetes.default.svc"),
		"the default port of HTTPS":    slices.Contains(pod.InitContainers[0].Args, "--port=443") && valueOf(pod.Containers[0], "KUBERNETES_SERVICE_PORT") == "443",
		"the right to listen there":    pod.SecurityContext.Sysctls[0].Value == "443" && *pod.SecurityContext.RunAsUser == 1000,
	})
}
