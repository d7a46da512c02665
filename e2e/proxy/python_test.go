//go:build cluster

package proxy_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestClusterPythonOperator(t *testing.T) {
	python := program(t, "PYTHON_ASSETS", "python")

	t.Run("LoopsDirectly", func(t *testing.T) {
		env := server.New(t)
		env.CreateWidget("a")
		operator := start(t, command(t, []string{"KUBECONFIG=" + env.Kubeconfig()}, python, "testdata/widget_operator.py", env.Namespace))
		operator.await(`(?:reconciled: AccessDenied.*\n){50}`)
	})

	t.Run("SettlesThroughTheProxy", func(t *testing.T) {
		env := server.New(t)
		env.CreateWidget("a")
		p := startProxy(t, env.Kubeconfig(), "--verbose", "--", python, "testdata/widget_operator.py", env.Namespace)
		// Only an event wakes the operator, so it has settled once a write is skipped.
		settlesOn := func(cause string, skips int) {
			harness.Eventually(t, "a skipped write", func() bool { return p.writes(`outcome="skipped"`) >= skips })
			if stored := env.GetWidget("a").Status.LastError; !strings.HasPrefix(stored, cause) {
				t.Errorf("the stored error is %q, want %s", stored, cause)
			}
		}
		settlesOn("AccessDenied", 1)
		widget := env.GetWidget("a")
		widget.Spec.Size = 11
		must(t, env.Client.Update(t.Context(), widget))
		settlesOn("QuotaExceeded", 2)

		p.stop()
		wantText(t, p.output.String(), "widgets.test.statusquo.example/status patch 2 2")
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
