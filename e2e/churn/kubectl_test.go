//go:build cluster

package churn_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/internal/diagnose"
)

func buildPlugin(t testing.TB) string { return build(t, "kubectl-churn") }

// build builds a program as go install would, and returns its directory.
func build(t testing.TB, program string) string {
	t.Helper()
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "go", "build", "-o", dir, "./cmd/"+program)
	cmd.Dir = filepath.Join("..", "..")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return dir
}

// A shell has the real kubectl, the plugin on its PATH, and a kubeconfig for the test server.
type shell struct {
	t   testing.TB
	env []string
}

func newShell(t testing.TB, pluginDir string, env *harness.Env) shell {
	return shell{t, []string{"PATH=" + pluginDir, "HOME=" + t.TempDir(), "KUBECONFIG=" + env.Kubeconfig()}}
}

func (s shell) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl"), args...)
	cmd.Env = s.env
	return cmd
}

// kubectl returns standard output, and fails the test on another exit status.
func (s shell) kubectl(status int, args ...string) string {
	s.t.Helper()
	cmd := s.command(args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if exit := (*exec.ExitError)(nil); err != nil && !errors.As(err, &exit) {
		s.t.Fatal(err)
	}
	complains := status == 0 && stderr.Len() > 0
	if got := cmd.ProcessState.ExitCode(); got != status || complains {
		s.t.Fatalf("kubectl %q: exit status %d, want %d\n%s%s", args, got, status, out, &stderr)
	}
	return string(out)
}

// report runs kubectl churn -o json.
func (s shell) report(args ...string) diagnose.Report {
	s.t.Helper()
	return parseReport(s.t, s.kubectl(0, append([]string{"churn", "-o", "json"}, args...)...))
}

func parseReport(t testing.TB, text string) (report diagnose.Report) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &report))
	return report
}
