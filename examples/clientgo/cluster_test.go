//go:build cluster

package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/statusquo/statusquo/internal/testcluster"
)

// A rig runs the example as a program of its own. This test's binary could not show that
// the metrics providers work, because it links controller-runtime's.
type rig struct {
	user               kubernetes.Interface
	binary, kubeconfig string
}

func newRig(t *testing.T) rig {
	cluster := testcluster.Start(t)
	dir := t.TempDir()
	r := rig{kubernetes.NewForConfigOrDie(cluster.Config), filepath.Join(dir, "example"), filepath.Join(dir, "kubeconfig")}
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", r.binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("Cannot build the example: %v\n%s", err, output)
	}
	must(t, os.WriteFile(r.kubeconfig, cluster.KubeConfig, 0o600))
	return r
}

// A process is the running example, as its log shows it.
type process struct {
	t         *testing.T
	namespace string

	mu      sync.Mutex
	address string
	// writes has the number of writes in each pass that has succeeded. There is one worker,
	// so a pass's writes come before its last line.
	writes []int
}

// start runs the example in a namespace of its own, with one ConfigMap.
func (r rig) start(t *testing.T, mode string, args ...string) *process {
	namespace, err := r.user.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}, metav1.CreateOptions{})
	must(t, err)
	p := &process{t: t, namespace: namespace.Name}
	_, err = r.user.CoreV1().ConfigMaps(p.namespace).Create(t.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "hello", Labels: map[string]string{label: "true"}},
		Data:       map[string]string{"image": "nginx"},
	}, metav1.CreateOptions{})
	must(t, err)

	cmd := exec.CommandContext(t.Context(), r.binary, append(args, "-namespace", p.namespace, "-metrics-address", "127.0.0.1:0")...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+r.kubeconfig, "STATUSQUO_MODE="+mode)
	log, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test's context has killed it.
	go p.read(log)
	return p
}

func (p *process) read(log io.Reader) {
	writes := 0
	for lines := bufio.NewScanner(log); lines.Scan(); {
		p.mu.Lock()
		if _, address, found := strings.Cut(lines.Text(), "Serving metrics address="); found {
			p.address = address
		} else if strings.Contains(lines.Text(), "INFO Sending") {
			writes++
		} else if strings.Contains(lines.Text(), "INFO Synced") {
			p.writes = append(p.writes, writes)
			writes = 0
		}
		p.mu.Unlock()
	}
}

func (p *process) passes() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.writes)
}

func (p *process) await(what string, done func() bool) {
	p.t.Helper()
	condition := func(context.Context) (bool, error) { return done(), nil }
	if wait.PollUntilContextTimeout(p.t.Context(), 20*time.Millisecond, 2*time.Minute, true, condition) != nil {
		p.t.Fatalf("Waited two minutes for %s, and saw %d passes", what, len(p.passes()))
	}
}

func (p *process) awaitPasses(count int) {
	p.t.Helper()
	p.await("more passes", func() bool { return len(p.passes()) >= count })
}

// hasCounted reports whether the endpoint shows a series above 0 that matches pattern.
func (p *process) hasCounted(pattern string) bool {
	p.mu.Lock()
	address := p.address
	p.mu.Unlock()
	resp, err := http.Get("http://" + address + "/metrics")
	must(p.t, err)
	defer func() { _ = resp.Body.Close() }()
	text, err := io.ReadAll(resp.Body)
	must(p.t, err)
	return regexp.MustCompile(`(?m)^` + pattern + `.* [1-9]`).Match(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestClusterExample(t *testing.T) {
	r := newRig(t)
	for _, mode := range []string{"off", "on"} {
		t.Run("Resync/"+mode, func(t *testing.T) { r.testResync(t, mode) })
	}
	t.Run("Restamp", r.testRestamp)
	t.Run("Requeue", r.testRequeue)
}

func (r rig) testResync(t *testing.T, mode string) {
	p := r.start(t, mode, "-resync=1s")
	wantWrites := map[string]int{"off": 1, "on": 0}[mode]
	deployments := r.user.AppsV1().Deployments(p.namespace)
	checkSettles := func() {
		t.Helper()
		p.await("the Deployment to have the ConfigMap's image", func() bool {
			d, err := deployments.Get(t.Context(), "hello", metav1.GetOptions{})
			return err == nil && d.Spec.Template.Spec.Containers[0].Image == "nginx"
		})
		// One pass may still be making the change, and the next shows that a repeat changes nothing.
		first := len(p.passes()) + 2
		p.awaitPasses(first + 2)
		if passes := p.passes(); slices.ContainsFunc(passes[first:], func(writes int) bool { return writes != wantWrites }) {
			t.Fatalf("The passes sent %v writes, want %d each from index %d on", passes, wantWrites, first)
		}
	}
	checkSettles()
	drift := `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"edited-by-hand"}]`
	_, err := deployments.Patch(t.Context(), "hello", types.JSONPatchType, []byte(drift), metav1.PatchOptions{})
	must(t, err)
	checkSettles()

	for _, own := range []string{`workqueue_adds_total{name="web"`, `rest_client_requests_total{code="200",method="PUT"`} {
		if !p.hasCounted(own) {
			t.Errorf("The program's own %s} has not counted", own)
		}
	}
	if skipped := p.hasCounted(`statusquo_writes_total{.*outcome="skipped"`); skipped != (mode == "on") {
		t.Errorf("The endpoint shows skips: %t", skipped)
	}
}

func (r rig) testRestamp(t *testing.T) {
	const loop = 100
	args := []string{"-bug=restamp", "-resync=1h"}
	wrapped := r.start(t, "on", args...)
	wrapped.await("a skip of noise", func() bool {
		return len(wrapped.passes()) > 0 && wrapped.hasCounted(`statusquo_writes_total{.*outcome="skipped",reason=".*noise"`)
	})
	before := len(wrapped.passes())
	r.start(t, "off", args...).awaitPasses(loop)
	if more := len(wrapped.passes()) - before; more > loop/5 {
		t.Errorf("It made %d more passes while the unwrapped controller made %d", more, loop)
	}
}

func (r rig) testRequeue(t *testing.T) {
	const loop = 1100
	args := []string{"-bug=requeue", "-resync=1h"}
	wrapped := r.start(t, "on", args...)
	wrapped.awaitPasses(1)
	wrapped.await("a delay", func() bool { return wrapped.hasCounted(`statusquo_delayed_requests_total`) })
	before := len(wrapped.passes())
	start := time.Now()
	r.start(t, "off", args...).awaitPasses(loop)
	// A few lines of the log may have been unread at the start.
	if more := len(wrapped.passes()) - before; more > int(time.Since(start).Seconds())+10 {
		t.Errorf("It made %d more passes in the %s in which the unwrapped controller made %d", more, time.Since(start), loop)
	}
}
