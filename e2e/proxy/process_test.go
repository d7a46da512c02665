package proxy_test

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// A process is a program that runs until it ends by itself, or with the test.
type process struct {
	t      testing.TB
	cmd    *exec.Cmd
	output lockedBuffer
	done   chan struct{}
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// command returns a program that gets only PATH from the test's environment, so that
// it can find no cluster but the one that the test gives it.
func command(t testing.TB, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "LC_ALL=C.UTF-8"}, env...)
	return cmd
}

func start(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.output, &p.output, harness.Timeout
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // ProcessState has the result.
		close(p.done)
	}()
	t.Cleanup(func() {
		p.stop()
		if output := p.output.String(); t.Failed() || strings.Contains(output, "DATA RACE") {
			t.Errorf("%s printed:\n%s", filepath.Base(cmd.Path), output[max(0, len(output)-8000):])
		}
	})
	return p
}

// wait returns the exit status.
func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(harness.Timeout):
		p.t.Errorf("%s did not end", p.cmd.Path)
		_ = p.cmd.Process.Kill()
		<-p.done
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) stop() {
	p.t.Helper()
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // It may have ended already.
	p.wait()
}

// succeed waits for the end, and returns the output.
func (p *process) succeed() string {
	p.t.Helper()
	if status := p.wait(); status != 0 {
		p.t.Fatalf("%v exited with %d", p.cmd.Args, status)
	}
	return p.output.String()
}

// await waits for output that matches pattern, and returns the last group of the match.
func (p *process) await(pattern string) string {
	p.t.Helper()
	var match []string
	harness.Eventually(p.t, "output like "+pattern, func() bool {
		select {
		case <-p.done:
			if !regexp.MustCompile(pattern).MatchString(p.output.String()) {
				p.t.Fatalf("%s ended without output like %s", p.cmd.Path, pattern)
			}
		default:
		}
		match = regexp.MustCompile(pattern).FindStringSubmatch(p.output.String())
		return match != nil
	})
	return match[len(match)-1]
}

// A proxy is a running statusquo-proxy.
type proxy struct {
	*process
	// kubeconfig is the file that it has written, and config is what that holds.
	kubeconfig string
	config     *rest.Config
	metricsURL string
}

// startProxy serves the cluster in the kubeconfig upstream.
func startProxy(t testing.TB, upstream string, args ...string) *proxy {
	t.Helper()
	p := &proxy{kubeconfig: filepath.Join(t.TempDir(), "proxied.yaml")}
	p.process = start(t, command(t, nil, append([]string{
		binary, "--kubeconfig", upstream, "--write-kubeconfig", p.kubeconfig, "--metrics-address", "127.0.0.1:0",
	}, args...)...))
	p.metricsURL = "http://" + p.await(`metrics=(\S+)\n`)
	p.config = loadConfig(t, p.kubeconfig)
	return p
}

func loadConfig(t testing.TB, kubeconfig string) *rest.Config {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(t, err)
	config.QPS = -1
	return config
}

func newClient(t testing.TB, env *harness.Env, config *rest.Config) client.Client {
	t.Helper()
	c, err := client.New(config, client.Options{Scheme: env.Scheme, Mapper: env.Mapper})
	must(t, err)
	return c
}

// writes returns the proxy's own count of the writes with these labels.
func (p *proxy) writes(labels ...string) int {
	p.t.Helper()
	return sumOf(p.t, http.DefaultClient, p.metricsURL, "statusquo_proxy_writes_total", labels...)
}

// metric returns the value of a metric without labels, or "".
func (p *proxy) metric(name string) string {
	p.t.Helper()
	_, rest, _ := strings.Cut(scrape(p.t, http.DefaultClient, p.metricsURL), "\n"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func scrape(t testing.TB, c *http.Client, host string) string {
	t.Helper()
	resp, err := c.Get(host + "/metrics")
	must(t, err)
	defer func() { _ = resp.Body.Close() }()
	text, err := io.ReadAll(resp.Body)
	must(t, err)
	return string(text)
}

// sumOf adds up the series of a metric whose labels match every pattern.
func sumOf(t testing.TB, c *http.Client, host, metric string, patterns ...string) (sum int) {
	t.Helper()
series:
	for line := range strings.Lines(scrape(t, c, host)) {
		labels, value, _ := strings.Cut(line, "} ")
		if !strings.HasPrefix(labels, metric+"{") {
			continue
		}
		for _, pattern := range patterns {
			if !regexp.MustCompile(`\b` + pattern).MatchString(labels) {
				continue series
			}
		}
		n, err := strconv.Atoi(strings.TrimSpace(value))
		must(t, err)
		sum += n
	}
	return sum
}
