//go:build cluster

package churn_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/diagnose/audit"
)

var update = flag.Bool("update", false, "rewrite testdata/recordings/audit.log")

// auditPolicy logs every stage, and has each level for some resource.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
rules:
- level: Metadata
  resources: [{group: "", resources: [services]}]
- level: Request
  resources: [{group: "", resources: [serviceaccounts]}]
- level: RequestResponse
  verbs: [create, update, patch, delete]
- level: Metadata
`

const (
	managerAgent  = "manager/v0.0.0 (linux/amd64) kubernetes/$Format"
	clientGoAgent = "issuer/v1.2.0 (linux/amd64) kubernetes/$Format"
	kopfAgent     = "kopf/1.38.0"
	pythonAgent   = "OpenAPI-Generator/33.1.0/python"
)

// An auditedCluster is a kube-apiserver that writes an audit log.
type auditedCluster struct {
	*harness.Server
	log, plugin string
}

// An auditReport is what kubectl churn -o json prints for an audit log.
type auditReport struct {
	diagnose.Report
	Audit audit.Summary
}

func TestClusterAuditLog(t *testing.T) {
	dir := t.TempDir()
	c := auditedCluster{log: filepath.Join(dir, "audit.log"), plugin: buildPlugin(t)}
	policy := filepath.Join(dir, "policy.yaml")
	must(t, os.WriteFile(policy, []byte(auditPolicy), 0o600))
	var err error
	c.Server, err = harness.StartClusterWithFlags(os.Getenv("KUBEBUILDER_ASSETS"), map[string]string{"audit-policy-file": policy, "audit-log-path": c.log})
	must(t, err)
	t.Cleanup(func() { must(t, c.Stop()) })

	t.Run("Counts", c.testCounts)
	t.Run("LastFinalizer", c.testLastFinalizer)
	t.Run("FutileRequests", c.testFutileRequests)
	t.Run("FightWithKubernetes", c.testFightWithKubernetes)
	t.Run("Fixes", c.testFixes)
}

// linesOf returns the lines about env's namespace, once all requests so far are among them.
func (c auditedCluster) linesOf(t *testing.T, env *harness.Env) []byte {
	t.Helper()
	var lines []byte
	// The server logs a request's last stage after it has responded.
	harness.Eventually(t, "the log to be complete", func() bool {
		text, err := os.ReadFile(c.log)
		must(t, err)
		lines = nil
		for line := range bytes.Lines(text) {
			if bytes.Contains(line, []byte("/namespaces/"+env.Namespace+"/")) && !bytes.Contains(line, []byte(`"verb":"watch"`)) {
				lines = append(lines, line...)
			}
		}
		return bytes.HasSuffix(lines, []byte("\n")) &&
			bytes.Count(lines, []byte(`"stage":"RequestReceived"`)) == bytes.Count(lines, []byte(`"stage":"ResponseComplete"`))
	})
	return lines
}

// report runs the plugin on the lines about env's namespace.
func (c auditedCluster) report(t *testing.T, env *harness.Env) (report auditReport, text string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "audit.log")
	must(t, os.WriteFile(path, c.linesOf(t, env), 0o600))
	text = newShell(t, c.plugin, env).kubectl(0, "churn", "-f", path, "-o", "json")
	must(t, json.Unmarshal([]byte(text), &report))
	return report, text
}

func withAgent(config *rest.Config, agent string) *rest.Config {
	config = rest.CopyConfig(config)
	config.UserAgent = agent
	return config
}

// testCounts sends requests whose results are known.
func (c auditedCluster) testCounts(t *testing.T) {
	env, ctx := c.New(t), t.Context()
	as := func(agent string) client.Client { return clientAs(t, env, env.Config, agent) }
	installer, manager, clientGo, python := as("installer"), as(managerAgent), as(clientGoAgent), as(pythonAgent)
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: env.Namespace, Name: name} }
	settings := &corev1.ConfigMap{ObjectMeta: named("settings"), Data: map[string]string{"color": "blue"}}
	secret, lease := &corev1.Secret{ObjectMeta: named("login")}, &coordinationv1.Lease{ObjectMeta: named("leader")}
	account, widget := &corev1.ServiceAccount{ObjectMeta: named("worker")}, &harness.Widget{ObjectMeta: named("report"), Spec: harness.WidgetSpec{Size: 1}}
	service := &corev1.Service{ObjectMeta: named("web"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}
	for _, o := range []client.Object{settings, secret, lease, account, widget, service} {
		must(t, installer.Create(ctx, o))
	}
	for n := range 5 {
		must(t, manager.Update(ctx, settings))
		must(t, manager.Update(ctx, settings))
		must(t, manager.Patch(ctx, lease, mergePatch(`{"spec":{"renewTime":%q}}`, time.Now().Format(metav1.RFC3339Micro))))
		must(t, python.Status().Patch(ctx, widget, mergePatch(`{"status":{"lastError":"denied, RequestID: 4442587FB7D0A2F%d"}}`, n)))
		must(t, clientGo.Patch(ctx, secret, mergePatch(`{"stringData":{"password":"hunter-%d"}}`, n)))
		must(t, clientGo.Update(ctx, account))
		must(t, clientGo.Update(ctx, service))
		time.Sleep(time.Second) // Rates need some time to have passed.
	}
	must(t, manager.Patch(ctx, settings.DeepCopy(), mergePatch(`{"data":{"color":"red"}}`), client.DryRunAll))
	stale, invalid := settings.DeepCopy(), secret.DeepCopy()
	stale.ResourceVersion, invalid.Type = "1", "hunter"
	if conflict, refusal := manager.Update(ctx, stale), clientGo.Update(ctx, invalid); !apierrors.IsConflict(conflict) || !apierrors.IsInvalid(refusal) {
		t.Fatalf("want a conflict and a refusal, got %v and %v", conflict, refusal)
	}

	report, text := c.report(t, env)
	var got []string
	for _, w := range slices.Concat(report.Audit.Writers, report.Audit.Heartbeats) {
		if w.Verb != "create" {
			got = append(got, fmt.Sprintf("%s %s %s: %d = %d changed, %d unchanged, %d noise, %d conflicts, %d errors; %s",
				w.Verb, w.Target(), w.Objects[0].Name, w.Requests, w.Changed, w.Unchanged, w.Noise, w.Conflicts, w.Errors, w.Fix))
		}
	}
	want := []string{
		"update configmaps settings: 11 = 0 changed, 10 unchanged, 0 noise, 1 conflicts, 0 errors; " + diagnose.FixWrap,
		"patch widgets.test.statusquo.example/status report: 5 = 1 changed, 0 unchanged, 4 noise, 0 conflicts, 0 errors; " + diagnose.FixProxy,
		"patch secrets login: 5 = 5 changed, 0 unchanged, 0 noise, 0 conflicts, 0 errors; ",
		"update serviceaccounts worker: 5 = 0 changed, 4 unchanged, 0 noise, 0 conflicts, 0 errors; " + diagnose.FixClientGo,
		"update services web: 5 = 0 changed, 0 unchanged, 0 noise, 0 conflicts, 0 errors; ",
		"update secrets login: 1 = 0 changed, 0 unchanged, 0 noise, 0 conflicts, 1 errors; ",
		"patch configmaps settings: 1 = 0 changed, 0 unchanged, 0 noise, 0 conflicts, 0 errors; ",
		"patch leases.coordination.k8s.io leader: 5 = 5 changed, 0 unchanged, 0 noise, 0 conflicts, 0 errors; ",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("writers (-want +got):\n%s", diff)
	}
	wantText(t, text, "data.password", "(hidden)", "status.lastError", "request-id")
	if strings.Contains(text, "hunter") || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte("hunter"))) {
		t.Errorf("the report shows the Secret:\n%s", text)
	}

	// The whole log also has all that the server did to start.
	wantText(t, newShell(t, c.plugin, env).kubectl(1, "churn", "-f", c.log, "--fail-above", "0"), "update configmaps", "system:apiserver")
	if *update {
		must(t, os.WriteFile(filepath.Join("..", "..", "testdata", "recordings", "audit.log"), c.linesOf(t, env), 0o644))
	}
}
