//go:build cluster

package proxy_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// awaitQuiet waits until an operator has printed line, and then nothing for a second and a half.
// It fails if that took the passes of a loop, or if a response did not hold what was sent.
func awaitQuiet(t *testing.T, operator *process, line string) {
	t.Helper()
	operator.await(line)
	var output string
	var changedAt time.Time
	harness.Eventually(t, "the operator to settle", func() bool {
		if now := operator.output.String(); now != output {
			output = now
			changedAt = time.Now()
		}
		return time.Since(changedAt) > 1500*time.Millisecond
	})
	if passes := strings.Count(output, line); passes > 30 || strings.Contains(output, "inconsistency") {
		t.Errorf("the operator has printed %q %d times, or an inconsistency", line, passes)
	}
}

// realServiceAccount returns the files and the variables that a Pod would have.
func realServiceAccount(t *testing.T, env *harness.Env) (dir string, variables []string) {
	meta := metav1.ObjectMeta{Namespace: env.Namespace, Name: "operator"}
	account := &corev1.ServiceAccount{ObjectMeta: meta}
	must(t, env.Client.Create(t.Context(), account))
	must(t, env.Client.Create(t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: meta,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: meta.Namespace, Name: meta.Name}},
	}))
	token := &authenticationv1.TokenRequest{}
	must(t, env.Client.SubResource("token").Create(t.Context(), account, token))
	dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "token"), []byte(token.Status.Token), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "ca.crt"), env.Config.CAData, 0o600))
	address, err := url.Parse(env.Config.Host)
	must(t, err)
	return dir, []string{"KUBERNETES_SERVICE_HOST=" + address.Hostname(), "KUBERNETES_SERVICE_PORT=" + address.Port()}
}

func TestClusterPythonOperator(t *testing.T) {
	python := program(t, "PYTHON_ASSETS", "python")
	// The operator's cloud works once the file exists.
	operatorIn := func(env *harness.Env, serviceAccount, cloudFile string) []string {
		return []string{python, "testdata/in_pod.py", serviceAccount, "testdata/widget_operator.py", env.Namespace, cloudFile}
	}
	behind := func(t *testing.T, s *sidecar, env *harness.Env, cloudFile string) *process {
		variables := []string{"KUBERNETES_SERVICE_HOST=127.0.0.1", "KUBERNETES_SERVICE_PORT=" + s.port}
		return start(t, command(t, variables, operatorIn(env, s.dir, cloudFile)...))
	}

	t.Run("LoopsDirectly", func(t *testing.T) {
		env := server.New(t)
		env.CreateWidget("restamp")
		env.CreateWidget("failing")
		dir, variables := realServiceAccount(t, env)
		operator := start(t, command(t, variables, operatorIn(env, dir, "")...))
		operator.await(`(?s)(reconciled: restamp none.*){50}`)
		operator.await(`(?s)(reconciled: failing Failed.*){50}`)
	})

	t.Run("GoesAroundAsACommand", func(t *testing.T) {
		env := server.New(t)
		env.CreateWidget("restamp")
		dir, variables := realServiceAccount(t, env)
		p := start(t, command(t, variables, append([]string{binary, "--kubeconfig", env.Kubeconfig(), "--"}, operatorIn(env, dir, "")...)...))
		p.await("reconciled: restamp")
		p.stop()
		wantText(t, p.output.String(), "went around the proxy")
	})

	t.Run("GoesThroughAsACommandWithCredentials", func(t *testing.T) {
		if _, err := os.Stat(serviceAccountDir); err == nil {
			t.Skip("The test itself runs in a Pod, where the command would keep the real address.")
		}
		env := server.New(t)
		env.CreateWidget("restamp")
		dir := filepath.Join(t.TempDir(), "serviceaccount")
		s := startSidecar(t, env.Kubeconfig(), dir, append([]string{"--"}, operatorIn(env, dir, "")...)...)
		harness.Eventually(t, "a write through the proxy", func() bool { return s.writes() > 0 })
	})

	t.Run("StopsRestampingAndSurvivesARestart", func(t *testing.T) {
		env := server.New(t)
		widget := env.CreateWidget("restamp")
		s := startSidecar(t, env.Kubeconfig(), filepath.Join(t.TempDir(), "serviceaccount"), "--verbose")
		operator := behind(t, s, env, "")
		awaitQuiet(t, operator, "reconciled: restamp none")

		must(t, s.cmd.Process.Kill())
		operator.await("disconnected")
		must(t, env.Client.Patch(t.Context(), widget, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"color":"blue"}}`))))
		s.wait()
		startSidecar(t, env.Kubeconfig(), s.dir, "--verbose", "--port", s.port)
		awaitQuiet(t, operator, "reconciled: restamp blue")
		if got := env.GetWidget("restamp").Status.Phase; got != "blue" {
			t.Errorf("after the restart, the stored phase is %q, want blue", got)
		}
	})

	t.Run("RecoversWithoutARetryOfItsOwn", func(t *testing.T) {
		env := server.New(t)
		env.CreateWidget("failing")
		cloudFile := filepath.Join(t.TempDir(), "cloud")
		s := startSidecar(t, env.Kubeconfig(), filepath.Join(t.TempDir(), "serviceaccount"), "--verbose")
		operator := behind(t, s, env, cloudFile)
		// The cloud recovers at once after a skip, so that only the late write can wake the operator.
		harness.Eventually(t, "a skipped write", func() bool { return s.writes(`outcome="skipped"`) > 0 })
		must(t, os.WriteFile(cloudFile, nil, 0o600))
		awaitQuiet(t, operator, "reconciled: failing Ready")
		if got := env.GetWidget("failing").Status; got.Phase != "Ready" || got.LastError != "" {
			t.Errorf("the stored status is %+v, want Ready", got)
		}
	})
}

func TestClusterAnsible(t *testing.T) {
	ansible := program(t, "PYTHON_ASSETS", "ansible-playbook")
	env := server.New(t)
	// play returns how many writes the server got.
	play := func(kubeconfig string) int {
		writes := func() int {
			return served(t, env, `resource="(deployments|services|configmaps)"`, `verb="(POST|PUT|PATCH|APPLY)"`)
		}
		before := writes()
		start(t, command(t, []string{"KUBECONFIG=" + kubeconfig, "ANSIBLE_PIPELINING=true"},
			ansible, "testdata/playbook.yaml", "--extra-vars", "target="+env.Namespace)).succeed()
		return writes() - before
	}

	play(env.Kubeconfig())
	if sent := play(env.Kubeconfig()); sent != 3 {
		t.Errorf("directly, an unchanged playbook sent %d writes, want 3", sent)
	}

	p := startProxy(t, env.Kubeconfig(), "--verbose")
	if sent := play(p.kubeconfig); sent != 3 {
		t.Errorf("the first run through the proxy sent %d writes, want 3: nothing shows yet that they are needless", sent)
	}
	// A patch is skipped only within a second of the read before it, which a busy machine may miss.
	for run := 2; play(p.kubeconfig) > 0; run++ {
		if run == 4 {
			t.Fatal("the fourth run through the proxy still sent writes")
		}
	}

	deployment, configMap := &appsv1.Deployment{}, &corev1.ConfigMap{}
	read := func() {
		must(t, env.Client.Get(t.Context(), env.Key("web"), deployment))
		must(t, env.Client.Get(t.Context(), env.Key("web"), configMap))
	}
	read()
	deployment.Spec.Replicas, deployment.Spec.Template.Spec.HostNetwork, configMap.Data["note"] = new(int32(5)), true, "edited"
	must(t, env.Client.Update(t.Context(), deployment))
	must(t, env.Client.Update(t.Context(), configMap))
	play(p.kubeconfig)
	read()
	if *deployment.Spec.Replicas != 2 || deployment.Spec.Template.Spec.HostNetwork || configMap.Data["note"] != "" {
		t.Errorf("the drift is not repaired: %v, %v", deployment.Spec, configMap.Data)
	}
}
