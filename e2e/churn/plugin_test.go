//go:build cluster

package churn_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/internal/diagnose"
)

const pace = 100 * time.Millisecond

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

func TestClusterPlugin(t *testing.T) {
	plugin := buildPlugin(t)
	for name, test := range map[string]func(*testing.T, *harness.Env, shell){
		"BuiltInKinds":      testBuiltInKinds,
		"ManagedFieldsOnly": testManagedFieldsOnly,
		"Forbidden":         testForbidden,
		"Recordings":        testRecordings,
		"CtrlC":             testCtrlC,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := harness.New(t)
			test(t, env, newShell(t, plugin, env))
		})
	}
}

// testBuiltInKinds has a fight over a Deployment, a Secret that is rewritten, and a Lease.
func testBuiltInKinds(t *testing.T, env *harness.Env, sh shell) {
	labels := map[string]string{"app": "web"}
	meta := metav1.ObjectMeta{Namespace: env.Namespace, Name: "web"}
	deployment := &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:0"}}},
		},
	}}
	deployment.Labels = labels
	secret, lease := &corev1.Secret{ObjectMeta: meta}, &coordinationv1.Lease{ObjectMeta: meta}
	for _, o := range []client.Object{deployment, secret, lease} {
		must(t, env.Client.Create(t.Context(), o, client.FieldOwner("installer")))
	}
	repeat(t, pace/2, func(ctx context.Context, n int) error {
		patch := fmt.Appendf(nil, `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"app:%d"}]}}}}`, 1+n%2)
		return env.Client.Patch(ctx, deployment, client.RawPatch(types.StrategicMergePatchType, patch), client.FieldOwner([]string{"gitops", "updater"}[n%2]))
	})
	repeat(t, 3*pace, func(ctx context.Context, n int) error {
		return env.Client.Patch(ctx, secret, mergePatch(`{"stringData":{"password":"hunter-%d"},`+
			`"metadata":{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"hunter-%[1]d"}}}`, n))
	})
	repeat(t, 6*pace, func(ctx context.Context, _ int) error {
		return env.Client.Patch(ctx, lease, mergePatch(`{"spec":{"renewTime":%q}}`, time.Now().Format(metav1.RFC3339Micro)))
	})

	out := sh.kubectl(0, "churn", "-n", env.Namespace, "--for", "5s", "-o", "json")
	report := parseReport(t, out)
	if got := top(t, report); got.Path != "spec.template.spec.containers[app].image" || got.Diagnosis != diagnose.FlipFlop ||
		!slices.Equal(got.Managers, []string{"gitops", "updater"}) {
		t.Errorf("top finding = %+v, want the fight over the image", got)
	}
	if len(report.Loops) != 2 || len(report.Heartbeats) != 1 || report.Heartbeats[0].Kind != "Lease" || len(report.Warnings) > 0 {
		t.Errorf("want two loops, the Lease apart and no warning:\n%s", out)
	}
	wantText(t, out, "data.password", "(hidden)")
	if strings.Contains(out, "hunter") || strings.Contains(out, base64.StdEncoding.EncodeToString([]byte("hunter"))) {
		t.Errorf("the report shows the Secret:\n%s", out)
	}

	out = sh.kubectl(1, "churn", "deploy,secret", "-A", "-l", "app=web", "--for", "2s", "--fail-above", "10")
	wantText(t, out, "1 object churned", "flip-flop between managers", env.Namespace+"/web")
	// Heartbeats fail no build.
	wantText(t, sh.kubectl(0, "churn", "lease/web", "-n", env.Namespace, "--for", "4s", "--fail-above", "0"), "No churn", "Heartbeats")
}

// testManagedFieldsOnly claims and drops a field that another manager holds too, so that no value changes.
func testManagedFieldsOnly(t *testing.T, env *harness.Env, sh shell) {
	apply := func(ctx context.Context, manager string, data map[string]string) error {
		return env.Client.Apply(ctx, corev1ac.ConfigMap("a", env.Namespace).WithData(data), client.FieldOwner(manager))
	}
	intents := []map[string]string{{"a": "1", "b": "2"}, {"a": "1"}}
	must(t, apply(t.Context(), "installer", intents[0]))
	repeat(t, pace, func(ctx context.Context, n int) error { return apply(ctx, "wavering", intents[n%2]) })

	got := top(t, sh.report("cm", "-n", env.Namespace, "--for", "2s"))
	if got.Diagnosis != diagnose.ManagedFieldsOnly || !slices.Equal(got.Managers, []string{"wavering"}) || got.Before == got.After {
		t.Errorf("top finding = %+v", got)
	}
}

func testForbidden(t *testing.T, env *harness.Env, sh shell) {
	w := createWidget(t, env, "a")
	repeat(t, pace, func(ctx context.Context, n int) error { return setCounter(ctx, env.Client, w, n) })
	sh.kubectl(0, "create", "role", "reader", "-n", env.Namespace, "--verb=list,watch", "--resource=widgets")
	sh.kubectl(0, "create", "rolebinding", "reader", "-n", env.Namespace, "--role=reader", "--user=reader")

	path := env.Kubeconfig()
	config, err := clientcmd.LoadFromFile(path)
	must(t, err)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo].Impersonate = "reader"
	must(t, clientcmd.WriteToFile(*config, path))
	harness.Eventually(t, "the role to hold", func() bool {
		return sh.command("get", "widgets", "-n", env.Namespace, "--kubeconfig", path).Run() == nil
	})

	report := sh.report("--kubeconfig", path, "-n", env.Namespace, "--for", "2s")
	if got := top(t, report); got.Path != "status.counter" {
		t.Errorf("top finding = %+v", got)
	}
	wantText(t, strings.Join(report.Warnings, "\n"), "Skipped (forbidden):", "deployments.apps", "secrets")
}

// testRecordings reads what kubectl really prints, in each of its forms.
func testRecordings(t *testing.T, env *harness.Env, sh shell) {
	w := createWidget(t, env, "a")
	var writes atomic.Int64
	repeat(t, pace, func(ctx context.Context, n int) error {
		writes.Add(1)
		return setCounter(ctx, env.Client, w, n)
	})
	tests := map[string]func(*testing.T){}
	for _, flags := range []string{
		"-ojson", "-ojson --show-managed-fields", "-ojson --show-managed-fields --output-watch-events",
		"-oyaml", "-oyaml --show-managed-fields", "-oyaml --show-managed-fields --output-watch-events",
	} {
		tests[flags] = func(t *testing.T) {
			sh := shell{t, sh.env}
			path := filepath.Join(t.TempDir(), "recording")
			file, err := os.Create(path)
			must(t, err)
			get := sh.command(append([]string{"get", "widgets", "-w", "-n", env.Namespace}, strings.Fields(flags)...)...)
			get.Stdout = file
			must(t, get.Start())
			start, before := time.Now(), writes.Load()
			harness.Eventually(t, "50 recorded versions", func() bool {
				text, _ := os.ReadFile(path)
				return bytes.Count(text, []byte("resourceVersion")) >= 50
			})
			trueRate := float64(writes.Load()-before) / time.Since(start).Minutes()
			must(t, get.Process.Kill())
			_ = get.Wait() // It was killed.
			must(t, file.Close())

			report := sh.report("-f", path)
			got, rate := top(t, report), report.Loops[0].Objects[0].PerMinute
			if got.Path != "status.counter" || got.Diagnosis != diagnose.Counter {
				t.Errorf("top finding = %+v", got)
			}
			if !strings.Contains(flags, "managed-fields") {
				wantText(t, strings.Join(report.Warnings, "\n"), "add --show-managed-fields")
			} else if !slices.Equal(got.Managers, []string{"counting"}) || rate < trueRate/2 || rate > trueRate*2 {
				t.Errorf("managers = %q and rate = %g, want counting and about %g", got.Managers, rate, trueRate)
			}
		}
	}
	together(t, tests)
}

func testCtrlC(t *testing.T, env *harness.Env, sh shell) {
	w := createWidget(t, env, "a")
	repeat(t, pace, func(ctx context.Context, n int) error { return setCounter(ctx, env.Client, w, n) })
	var out bytes.Buffer
	cmd := sh.command("churn", "widgets", "-n", env.Namespace, "--for", "1h")
	cmd.Stdout, cmd.Stderr = &out, &out
	must(t, cmd.Start())
	// Nothing shows when it has started, so give it as long as a whole second run takes.
	sh.report("widgets", "-n", env.Namespace, "--for", "3s")
	must(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); err != nil {
		t.Errorf("after Ctrl-C: %v", err)
	}
	wantText(t, out.String(), "1 object churned", "status.counter")
}
