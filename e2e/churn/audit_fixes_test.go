//go:build cluster

package churn_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/clientgo"
	"github.com/statusquo/statusquo/dependent"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/audit"
	"github.com/statusquo/statusquo/statuswriter"
)

// A passFunc is one pass of a writer over a Widget, of which it is given only the name.
type passFunc func(context.Context, client.Client, *harness.Widget) error

// afterReading makes a pass that reads the Widget first, as one with an informer has.
func afterReading(write passFunc) passFunc {
	return func(ctx context.Context, c client.Client, w *harness.Widget) error {
		if err := c.Get(ctx, client.ObjectKeyFromObject(w), w); err != nil {
			return err
		}
		return write(ctx, c, w)
	}
}

func patchStatus(format string, value func(*harness.Widget) any) passFunc {
	return afterReading(func(ctx context.Context, c client.Client, w *harness.Widget) error {
		return c.Status().Patch(ctx, w, mergePatch(`{"status":`+format+`}`, value(w)))
	})
}

func clientAs(t *testing.T, env *harness.Env, config *rest.Config, agent string) client.Client {
	c, err := client.New(withAgent(config, agent), client.Options{Scheme: env.Scheme, Mapper: env.Mapper})
	must(t, err)
	return c
}

// startProxy runs a command line of statusquo-proxy until the test ends, and returns the config that it hands out.
func startProxy(t *testing.T, env *harness.Env, dir, command string) (config *rest.Config) {
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	proxy := exec.CommandContext(t.Context(), "sh", "-c", `exec "$0"/`+command+` "$@"`, dir,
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

// linesOfGo holds, as the plugin prints it, what each line for a config stands for.
var linesOfGo = map[string][]clientgo.Option{
	`cfg = clientgo.WrapConfig(cfg)`: nil,
	`cfg = clientgo.WrapConfig(cfg, clientgo.WithDependents(dependent.TrustFor(1*time.Minute)))`: {
		clientgo.WithDependents(dependent.TrustFor(1 * time.Minute))},
	`cfg = clientgo.WrapConfig(cfg, clientgo.WithStatus(statuswriter.IgnorePaths("status.details.lastSync")))`: {
		clientgo.WithStatus(statuswriter.IgnorePaths("status.details.lastSync"))},
}

// clientWithFix follows a fix.
func clientWithFix(t *testing.T, env *harness.Env, proxyDir, agent, fix string) client.Client {
	options, isForConfig := linesOfGo[fix]
	switch {
	case fix == "":
		return clientAs(t, env, env.Config, agent)
	case isForConfig:
		return clientAs(t, env, clientgo.WrapConfig(env.Config, options...), agent)
	case diagnose.IsCommand(fix):
		return clientAs(t, env, startProxy(t, env, proxyDir, fix), agent)
	case fix != diagnose.FixWrap:
		t.Fatalf("no test follows %s", fix)
	}
	env.Config.UserAgent = agent
	mgr := statusquo.Wrap(env.NewManager())
	env.Start(mgr)
	return mgr.GetClient()
}

// busiestWriter returns the first of a report's writers that has a user agent.
func busiestWriter(report auditReport, agent string) audit.Writer {
	for _, w := range report.Audit.Writers {
		if w.UserAgent == agent {
			return w
		}
	}
	return audit.Writer{}
}

// testFixes reads each fix from the log, follows it, and reads the log again.
func (c auditedCluster) testFixes(t *testing.T) {
	var (
		noOp       = afterReading(func(ctx context.Context, c client.Client, w *harness.Widget) error { return c.Update(ctx, w) })
		blindPatch = func(ctx context.Context, c client.Client, w *harness.Widget) error {
			return c.Patch(ctx, w, mergePatch(`{"spec":{"size":1}}`))
		}
		restamp = patchStatus(`{"details":{"lastSync":%q}}`, func(*harness.Widget) any {
			return time.Now().UTC().Format("2006-01-02 15:04:05.000000-07:00")
		})
		requestID = func(*harness.Widget) any { return "denied, RequestID: " + rand.Text()[:16] }
		instance  = func(*harness.Widget) any { return fmt.Sprintf("instance i-0%016x failed", mathrand.Uint64()) }
		reversed  = func(w *harness.Widget) any {
			if slices.Equal(w.Status.Items, []string{"a", "b"}) {
				return `["b","a"]`
			}
			return `["a","b"]`
		}
	)
	const proxy = diagnose.FixProxy
	proxyDir := build(t, proxy)
	tests := map[string]func(*testing.T){}
	for name, tc := range map[string]struct {
		agent  string
		pass   passFunc
		isSlow bool
		// ifSlowed is the fix for a quick loop that a busy machine has made a slow one.
		ifSlowed string
		fix      string
	}{
		"Wrap":         {agent: managerAgent, pass: noOp, fix: diagnose.FixWrap},
		"ClientGo":     {agent: clientGoAgent, pass: noOp, fix: diagnose.FixClientGo},
		"Proxy":        {agent: kopfAgent, pass: noOp, fix: proxy},
		"UnreadInGo":   {agent: clientGoAgent, pass: blindPatch, fix: "cfg = clientgo.WrapConfig(cfg, clientgo.WithDependents(dependent.TrustFor(1*time.Minute)))"},
		"Unread":       {agent: kopfAgent, pass: blindPatch, fix: proxy + " --trust-for 1m"},
		"RequestID":    {agent: kopfAgent, pass: patchStatus(`{"lastError":%q}`, requestID), fix: proxy},
		"RandomID":     {agent: kopfAgent, pass: patchStatus(`{"lastError":%q}`, instance), fix: proxy},
		"OddMessage":   {agent: kopfAgent, pass: patchStatus(`{"details":{"a/note":%q}}`, requestID), fix: proxy + " --message-path 'status.details[a/note]'"},
		"Order":        {agent: kopfAgent, pass: patchStatus(`{"items":%s}`, reversed), fix: proxy + " --unordered-path status.items"},
		"QuickRestamp": {agent: kopfAgent, pass: restamp, fix: proxy, ifSlowed: proxy + " --ignore-path status.details.lastSync"},
		"SlowRestamp":  {agent: kopfAgent, pass: restamp, isSlow: true, fix: proxy + " --ignore-path status.details.lastSync"},
		"SlowRestampInGo": {agent: clientGoAgent, pass: restamp, isSlow: true,
			fix: `cfg = clientgo.WrapConfig(cfg, clientgo.WithStatus(statuswriter.IgnorePaths("status.details.lastSync")))`},
	} {
		passes, pause := 24, time.Duration(0)
		if tc.isSlow {
			passes, pause = 7, 1100*time.Millisecond
		}
		run := func(t *testing.T, fix string) auditReport {
			env := c.New(t)
			createWidget(t, env, "a")
			// Some read must show that the policy logs reads.
			must(t, client.IgnoreNotFound(env.Client.Get(t.Context(), env.Key("a"), &corev1.Secret{})))
			writer := clientWithFix(t, env, proxyDir, tc.agent, fix)
			for range passes {
				w := &harness.Widget{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "a"}}
				must(t, tc.pass(t.Context(), writer, w))
				time.Sleep(pause)
			}
			report, _ := c.report(t, env)
			return report
		}
		tests[name] = func(t *testing.T) {
			report := run(t, "")
			writer := busiestWriter(report, tc.agent)
			fix := writer.Fix
			if len(report.Loops) > 0 {
				fix = top(t, report.Report).Fix
			}
			wasSlowed := tc.ifSlowed != "" && fix == tc.ifSlowed && report.Seconds > float64(passes)/3
			if writer.Requests != passes || (fix != tc.fix && !wasSlowed) {
				t.Fatalf("as it is: got the fix %q and %+v, want %d requests and %q", fix, writer, passes, tc.fix)
			}

			fixed := run(t, fix)
			limit := passes / 2
			if tc.ifSlowed != "" {
				// After its first tries, a quick loop still writes once a second.
				limit = max(limit, 7+int(fixed.Seconds))
			}
			if got := busiestWriter(fixed, tc.agent); got.Requests > limit {
				t.Errorf("with the fix, %d of %d passes still write", got.Requests, passes)
			}
		}
	}
	together(t, tests)
}

// testLastFinalizer removes objects by their last finalizers. Each response has the old resourceVersion.
func (c auditedCluster) testLastFinalizer(t *testing.T) {
	env, ctx := c.New(t), t.Context()
	operator := clientAs(t, env, env.Config, kopfAgent)
	for i := range 5 {
		w := &harness.Widget{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: fmt.Sprint("w", i), Finalizers: []string{"example.com/a"}}}
		must(t, env.Client.Create(ctx, w))
		must(t, env.Client.Delete(ctx, w))
		must(t, operator.Patch(ctx, w, mergePatch(`{"metadata":{"finalizers":null}}`)))
	}
	report, text := c.report(t, env)
	if got := busiestWriter(report, kopfAgent); got.Changed != 5 || got.Advice != "" || len(report.Loops) > 0 {
		t.Errorf("want five changes and no advice:\n%s", text)
	}
}

// testFutileRequests follows the advice on deletes and creates, which is to look first.
func (c auditedCluster) testFutileRequests(t *testing.T) {
	for _, looksFirst := range []bool{false, true} {
		env, ctx := c.New(t), t.Context()
		operator := clientAs(t, env, env.Config, kopfAgent)
		named := func(name string) *corev1.ConfigMap {
			return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: name}}
		}
		isMissing := func(name string) bool { return apierrors.IsNotFound(operator.Get(ctx, env.Key(name), named(name))) }
		for range 5 {
			if !looksFirst || !isMissing("old") {
				must(t, client.IgnoreNotFound(operator.Delete(ctx, named("old"))))
			}
			if !looksFirst || isMissing("new") {
				must(t, client.IgnoreAlreadyExists(operator.Create(ctx, named("new"))))
			}
		}
		report, text := c.report(t, env)
		if !looksFirst {
			wantText(t, text, `"absent": 5`, "deleting an object that is not there", "creating an object that is there already")
		} else if report.Audit.Requests != 1 {
			t.Errorf("want only one create:\n%s", text)
		}
	}
}

// testFightWithKubernetes has an operator replace a Deployment, and so drop the annotation that
// kube-controller-manager puts back. The test plays that part too, with the same request.
func (c auditedCluster) testFightWithKubernetes(t *testing.T) {
	const revision = "deployment.kubernetes.io/revision"
	for _, changesStored := range []bool{false, true} {
		env, ctx := c.New(t), t.Context()
		operator := clientAs(t, env, env.Config, kopfAgent)
		kubernetes := clientAs(t, env, env.Config, "kube-controller-manager/v1.34.0 (linux/amd64) kubernetes/abc/deployment-controller")
		desired := func() *appsv1.Deployment {
			labels := map[string]string{"app": "web"}
			d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "web"}}
			d.Spec.Selector = &metav1.LabelSelector{MatchLabels: labels}
			d.Spec.Template.Labels = labels
			d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web", Image: "web"}}
			return d
		}
		stored := desired()
		must(t, operator.Create(ctx, stored))
		var recording strings.Builder
		record := func() {
			stored.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("Deployment"))
			must(t, json.NewEncoder(&recording).Encode(stored))
		}
		for range 5 {
			if stored.Annotations[revision] == "" {
				stored.Annotations = map[string]string{revision: "1"}
				stored.Status.ObservedGeneration = stored.Generation
				must(t, kubernetes.Status().Update(ctx, stored))
				record()
			}
			if changesStored {
				stored.Spec = desired().Spec
			} else {
				stored = desired()
			}
			must(t, operator.Update(ctx, stored))
			record()
		}

		fromLog, _ := c.report(t, env)
		path := filepath.Join(t.TempDir(), "recording.json")
		must(t, os.WriteFile(path, []byte(recording.String()), 0o600))
		fromWatch := newShell(t, c.plugin, env).report("-f", path)
		for _, report := range []diagnose.Report{fromLog.Report, fromWatch} {
			if changesStored {
				if len(report.Loops) > 0 {
					t.Errorf("with the advice followed: %+v", report.Loops)
				}
				continue
			}
			got := top(t, report)
			wantText(t, got.Advice, "Make kopf leave the field to Kubernetes: change the stored object")
			if !slices.Equal(got.Managers, []string{"kopf", "kube-controller-manager"}) || len(report.Loops[0].Findings) != 1 {
				t.Errorf("want one finding that names both, got %+v", report.Loops[0].Findings)
			}
		}
	}
}
