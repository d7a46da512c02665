//go:build cluster

package churn_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/audit"
)

// A passFunc reads the ConfigMap "a" and updates it, unchanged.
type passFunc func(context.Context) error

func managerPass(t *testing.T, env *harness.Env, fixed bool) passFunc {
	mgr := env.NewManager()
	if fixed {
		mgr = statusquo.Wrap(mgr)
	}
	env.Start(mgr)
	return func(ctx context.Context) error {
		var stored corev1.ConfigMap
		if err := mgr.GetClient().Get(ctx, env.Key("a"), &stored); err != nil {
			return err
		}
		return mgr.GetClient().Update(ctx, &stored)
	}
}

func clientsetPass(t *testing.T, env *harness.Env, config *rest.Config) passFunc {
	clientset, err := kubernetes.NewForConfig(config)
	must(t, err)
	return func(ctx context.Context) error {
		configMaps := clientset.CoreV1().ConfigMaps(env.Namespace)
		stored, err := configMaps.Get(ctx, "a", metav1.GetOptions{})
		if err == nil {
			_, err = configMaps.Update(ctx, stored, metav1.UpdateOptions{})
		}
		return err
	}
}

// startProxy runs statusquo-proxy until the test ends, and returns the config that it hands out.
func startProxy(t *testing.T, env *harness.Env) (config *rest.Config) {
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	proxy := exec.CommandContext(t.Context(), filepath.Join(build(t, audit.FixProxy), audit.FixProxy),
		"--kubeconfig", env.Kubeconfig(), "--write-kubeconfig", kubeconfig)
	must(t, proxy.Start())
	t.Cleanup(func() { _ = proxy.Wait() }) // The end of the test has killed it.
	harness.Eventually(t, "the proxy's kubeconfig", func() bool {
		text, err := os.ReadFile(kubeconfig)
		if err == nil {
			config, err = clientcmd.RESTConfigFromKubeConfig(text)
		}
		return err == nil
	})
	config.QPS = -1
	return config
}

// testFixes reads each fix from the log, follows it, and reads the log again.
func (c auditedCluster) testFixes(t *testing.T) {
	const passes = 20
	for name, tc := range map[string]struct {
		agent, fix string
		newPass    func(t *testing.T, env *harness.Env, fixed bool) passFunc
	}{
		"Wrap": {managerAgent, diagnose.FixWrap, managerPass},
		"WrapConfig": {clientGoAgent, diagnose.FixWrapConfig, func(t *testing.T, env *harness.Env, fixed bool) passFunc {
			if fixed {
				return clientsetPass(t, env, statusquo.WrapConfig(env.Config))
			}
			return clientsetPass(t, env, env.Config)
		}},
		"Proxy": {pythonAgent, audit.FixProxy, func(t *testing.T, env *harness.Env, fixed bool) passFunc {
			if fixed {
				return clientsetPass(t, env, withAgent(startProxy(t, env), pythonAgent))
			}
			return clientsetPass(t, env, env.Config)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			run := func(fixed bool) audit.Writer {
				env := c.New(t)
				env.Config.UserAgent = tc.agent
				must(t, env.Client.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "a"}}))
				pass := tc.newPass(t, env, fixed)
				for range passes {
					must(t, pass(t.Context()))
				}
				report, text := c.report(t, env)
				i := slices.IndexFunc(report.Audit.Writers, func(w audit.Writer) bool { return w.Verb == "update" })
				if i < 0 {
					t.Fatalf("not even the first update is in the report:\n%s", text)
				}
				return report.Audit.Writers[i]
			}
			if got := run(false); got.Unchanged != passes || got.Fix != tc.fix {
				t.Errorf("as it is: got %+v, want %d no-ops and the fix %s", got, passes, tc.fix)
			}
			if got := run(true); got.Requests >= diagnose.ChurnsAfter || got.Fix != "" {
				t.Errorf("with the fix: got %+v, want hardly a request", got)
			}
		})
	}
}
